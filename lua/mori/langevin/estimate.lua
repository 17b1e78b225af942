---From the increments in a window of lags to a drift, a diffusion and the measurement noise.
local basis = require "mori.langevin.basis"
local door = require "mori.door"
local grid = require "mori.langevin.grid"
local increments = require "mori.langevin.increments"
local mori = require "mori"
local native = require "mori.native.langevin"

local estimate = {}

---What is to be fitted.
---@class mori.langevin.Ansatz
---@field drift mori.langevin.Basis
---@field diffusion mori.langevin.Basis
---@field kept? table<string, integer[]> For "drift" and "diffusion", the only terms that may differ from 0.
---@field noise? number A known standard deviation of the measurement noise.
---@field time number The relaxation time in samples, or a time that it exceeds.

---@class mori.langevin.Estimate
---@field drift mori.langevin.Curve
---@field diffusion mori.langevin.Curve
---@field noise number The variance of the measurement noise.
---@field noise_error number Its standard error.
---@field lags integer[]
---@field ansatz mori.langevin.Ansatz What was fitted.

---One curve's part in a native problem.
---@class mori.langevin.Design
---@field terms mori.Array [parameter][node]
---@field back mori.Array From the parameters to the coefficients, in the units of the series.
---@field penalty mori.Array
---@field one mori.Array The parameters that come nearest to the constant 1.

---Terms whose Gram matrix is this ill-conditioned cannot be told apart.
local DEPENDENT = 1e-13
---A prior of D to this power keeps a binned diffusion positive where the data say little.
local BARRIER = 0.5

---A matrix S with S S^T equal to the given symmetric one, whose rows may be of any scales.
---@param matrix mori.Array
---@return mori.Array root
---@return number least The least eigenvalue, once the diagonal is scaled to 1.
local function square_root(matrix)
  local scale = mori.sqrt(mori.linalg.diag(matrix))
  scale = mori.where(scale:gt(0), scale, 1)
  local column = scale:reshape{ #scale, 1 }
  local values, vectors = mori.linalg.eigh((matrix + matrix:transpose()) / (2 * scale * column))
  return column * vectors * mori.sqrt(mori.maximum(values, 0)), values[1]
end

---Makes the terms orthonormal over the data. Values at knots need no such help, but a weak prior on
---their second differences, of this size, carries them over stretches without data.
---@param role "drift"|"diffusion"
---@param ansatz mori.langevin.Ansatz
---@param from mori.langevin.Increments
---@param bend number
---@return mori.langevin.Design
local function design(role, ansatz, from, bend)
  local b, kept = ansatz[role], ansatz.kept and ansatz.kept[role]
  local terms, back = basis.evaluate(b, grid.nodes(from.grid)), mori.eye(#b.names)
  local unit = grid.width(from.grid) ^ (role == "drift" and 1 or 2) / from.dt
  if b.kind == "knots" then
    return { terms = terms, back = unit * back, penalty = basis.roughness(b) / bend ^ 2, one = mori.ones(#terms) }
  elseif kept then
    terms, back = terms:take(kept), back:take(kept)
  end
  local share, inner = from.count[1] / from.count[1]:sum(), { 2, from.grid.bins + 1 }
  local sampled = terms:slice({}, inner)
  local root, least = square_root((sampled * share):matmul(sampled:transpose()))
  if not (least > DEPENDENT) then
    door.fail("the terms of the %s (%s) cannot be told apart over the range of the data, %g to %g. Use fewer.",
      role, table.concat(b.names, ", "), from.grid.low, from.grid.high)
  end
  local whiten = mori.linalg.inv(root)
  terms = whiten:matmul(terms)
  return { terms = terms, back = unit * whiten:matmul(back):transpose(), penalty = mori.zeros{ #terms, #terms },
    one = terms:slice({}, inner):matmul(share) }
end

---@param from mori.langevin.Increments
---@param ansatz mori.langevin.Ansatz
---@param diffusion number A rough value, in bins and samples.
---@return mori.langevin.Design drift
---@return mori.langevin.Design diffusion
local function designs(from, ansatz, diffusion)
  local spread = from.grid.bins / 8
  local bend = 3 * math.max(3 * diffusion / spread, spread / ansatz.time)
  local drift
  if ansatz.kept and #ansatz.kept.drift == 0 then
    drift = { terms = mori.zeros{ 0, from.grid.bins + 1 }, back = mori.zeros{ #ansatz.drift.names, 0 },
      penalty = mori.zeros{ 0, 0 }, one = mori.zeros(0) }
  end
  return drift or design("drift", ansatz, from, bend), design("diffusion", ansatz, from, diffusion)
end

---The same ansatz, with noise of a known size.
---@param ansatz mori.langevin.Ansatz
---@param noise number
---@return mori.langevin.Ansatz
function estimate.with_noise(ansatz, noise)
  return { drift = ansatz.drift, diffusion = ansatz.diffusion, kept = ansatz.kept, time = ansatz.time, noise = noise }
end

---Fits the mean and the variance that the equation predicts for the measured increments.
---@param from mori.langevin.Increments
---@param ansatz mori.langevin.Ansatz
---@return mori.langevin.Estimate? estimate
---@return string? failure
function estimate.likelihood(from, ansatz)
  local area = grid.width(from.grid) ^ 2
  local rough = from.scatter[1] / (2 * from.lags[1])
  local drift, diffusion = designs(from, ansatz, rough)
  local count = #drift.terms + #diffusion.terms + 1
  local of_drift, of_diffusion = { 1, #drift.terms }, { #drift.terms + 1, count - 1 }

  local penalty = mori.zeros{ count, count }
  penalty:slice(of_drift, of_drift):assign(drift.penalty)
  penalty:slice(of_diffusion, of_diffusion):assign(diffusion.penalty)
  local barrier = mori.zeros(count)
  barrier:slice(of_diffusion):assign(ansatz.diffusion.kind == "knots" and BARRIER or 0)
  local parameters, covariance = native.fit(increments.pose(from, {
    sums = from.sums, weights = from.weights / #from.lags, penalty = penalty, barrier = barrier,
    basis = mori.concat{ drift.terms, diffusion.terms }, drift_terms = #drift.terms,
    fixed_noise = ansatz.noise ~= nil,
    guess = mori.concat{ 0 * drift.one, rough * diffusion.one, { (ansatz.noise or 0) ^ 2 / area } },
  }))
  if not parameters then
    return nil, covariance
  end

  local spread = square_root(covariance)
  local function fitted(b, part, range)
    return { basis = b, coefficients = part.back:matmul(parameters:slice(range)),
      spread = part.back:matmul(spread:slice(range)) }
  end
  return {
    drift = fitted(ansatz.drift, drift, of_drift),
    diffusion = fitted(ansatz.diffusion, diffusion, of_diffusion),
    noise = parameters[count] * area,
    noise_error = math.sqrt(covariance[count][count]) * area,
    lags = from.lags,
    ansatz = ansatz,
  }
end

return estimate
