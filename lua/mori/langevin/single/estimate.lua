---From the increments in a window of lags to a drift, a diffusion and the measurement noise.
local basis = require "mori.langevin.basis"
local curve = require "mori.langevin.single.curve"
local door = require "mori.door"
local grid = require "mori.langevin.single.grid"
local increments = require "mori.langevin.single.increments"
local mori = require "mori"
local native = require "mori.native.langevin"

local estimate = {}

---What is to be fitted.
---@class mori.langevin.Ansatz
---@field drift mori.langevin.Basis
---@field diffusion mori.langevin.Basis
---@field kept? table<string, integer[]> For "drift" and "diffusion", the only terms that may differ from 0.
---@field noise? number A known standard deviation of the measurement noise.
---@field blurred? boolean Lets the variance of the noise be negative, as the blur of an exposure makes it.
---@field loud? number If noise makes up much of the variance of the series, its share of it, roughly.
---@field time number The relaxation time in samples, or a time that it exceeds.

---@class mori.langevin.Estimate
---@field drift mori.langevin.Curve
---@field diffusion mori.langevin.Curve
---@field noise number The variance of the measurement noise; negative for a blur.
---@field noise_error number Its standard error.
---@field lags integer[]
---@field smooth? boolean Whether the data would have the variance of the noise negative.
---@field ansatz mori.langevin.Ansatz What was fitted.

---One curve's part in a native problem.
---@class mori.langevin.Design
---@field terms mori.Array [parameter][node]
---@field back mori.Array From the parameters to the coefficients, in the units of the series.
---@field penalty mori.Array

---Terms whose Gram matrix is this ill-conditioned cannot be told apart.
local DEPENDENT = 1e-13
---A prior of the geometric mean of D to this power keeps a binned diffusion positive where the data say little.
local BARRIER = 0.25
---In standard errors.
local NOISE_SIGNIFICANCE = 2
local FALSE_PULL = 4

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
    return { terms = terms, back = unit * back, penalty = basis.roughness(b) / bend ^ 2 }
  elseif kept then
    terms, back = terms:take(kept), back:take(kept)
  end
  local share, inner = from.count[1] / from.count[1]:sum(), { 2, from.grid.bins + 1 }
  local sampled = terms:slice({}, inner)
  local root, least = square_root((sampled * share):matmul(sampled:transpose()))
  if least <= DEPENDENT then
    door.fail("the terms of the %s (%s) cannot be told apart over the range of the data, %g to %g. Use fewer.",
      role, table.concat(b.names, ", "), from.grid.low, from.grid.high)
  end
  local whiten = mori.linalg.inv(root)
  terms = whiten:matmul(terms)
  return { terms = terms, back = unit * whiten:matmul(back):transpose(), penalty = mori.zeros{ #terms, #terms } }
end

---@param from mori.langevin.Increments
---@param ansatz mori.langevin.Ansatz
---@param diffusion number A rough value, in bins and samples.
---@return mori.langevin.Design drift
---@return mori.langevin.Design diffusion
local function designs(from, ansatz, diffusion)
  local spread = from.grid.bins / 8
  local bend = math.max(3 * diffusion / spread, spread / ansatz.time)
  local drift
  if ansatz.kept and #ansatz.kept.drift == 0 then
    drift = { terms = mori.zeros{ 0, from.grid.bins + 1 }, back = mori.zeros{ #ansatz.drift.names, 0 },
      penalty = mori.zeros{ 0, 0 } }
  end
  return drift or design("drift", ansatz, from, bend), design("diffusion", ansatz, from, diffusion / 2)
end

---The parameters whose curve comes nearest to some values, each given times the count of its bin.
---@param part mori.langevin.Design
---@param from mori.langevin.Increments
---@param sums mori.Array
---@return mori.Array
local function nearest(part, from, sums)
  if #part.terms == 0 then
    return mori.zeros(0)
  end
  local terms = (part.terms:slice({}, { 1, -2 }) + part.terms:slice({}, { 2, -1 })) / 2
  local gram = (terms * from.count[1]):matmul(terms:transpose()) + from.scatter[1] / from.lags[1] ^ 2 * part.penalty
  return (mori.linalg.lstsq(gram, terms:matmul(sums)))
end

---Where the search starts, in bins and samples: from the moments at the first lag or, under loud noise,
---from an equilibrium that relaxes as the data do.
---@param from mori.langevin.Increments
---@param ansatz mori.langevin.Ansatz
---@return number diffusion
---@return mori.Array drift In each bin, times its count.
---@return number noise
local function first_guess(from, ansatz)
  local count, lag = from.count[1], from.lags[1]
  if not ansatz.loud then
    return from.scatter[1] / (2 * lag), increments.sum(from.sums, "first"):slice({}, 1):sum{ axis = 1 } / lag, 0
  end
  local variance = count:sum() / count:matmul(from.score[1] ^ 2)
  local rate = variance / ansatz.time
  return (1 - ansatz.loud) * rate, rate * count * from.score[1], ansatz.loud * variance
end

---Noise that is not significant is more likely absent, and then only spoils the other parameters. So they
---are fitted again without it. Their errors still allow for it, and for the distance between the two fits.
---@param problem table
---@return mori.Array? parameters
---@return any covariance Or the reason for a failure.
---@return boolean? smooth
local function solve(problem)
  local free, covariance = native.fit(problem)
  local last = #problem.guess
  if not free or problem.fixed_noise or problem.signed_noise or free[last] == 0 then
    return free, covariance, free and free[last] == 0
  elseif free[last] > NOISE_SIGNIFICANCE * math.sqrt(covariance[last][last]) then
    return free, covariance, false
  end
  problem.fixed_noise, problem.guess = true, free:copy()
  problem.guess[last] = 0
  local quiet = native.fit(problem) or free
  return quiet, covariance + mori.linalg.outer(quiet - free, quiet - free), false
end

---A path that merely wanders looks as if it were pulled towards its own mean, at a rate of some 4 / duration.
---This gives the change in the drift's parameters that undoes that pull. It is less where the spread comes
---from a deterministic relaxation, and not from the noise.
---@param drift mori.langevin.Design
---@param from mori.langevin.Increments
---@param parameters mori.Array Of the drift.
---@param diffusion number A rough value.
---@return mori.Array
local function false_pull(drift, from, parameters, diffusion)
  if from.grid.winds or #parameters == 0 then
    return 0 * parameters
  end
  local count = from.count[1]
  local offset = from.start[1] - count:matmul(from.start[1]) / count:sum()
  local restoring = -parameters:matmul(drift.terms):slice{ 1, -2 }:matmul(count * offset) / count:sum()
  local rate = FALSE_PULL / from.duration * diffusion / math.max(restoring, diffusion)
  return nearest(drift, from, rate * count * offset)
end

---The same curves, seen through another measurement.
---@param ansatz mori.langevin.Ansatz
---@param measurement { noise: number?, blurred: boolean? }
---@return mori.langevin.Ansatz
function estimate.measured(ansatz, measurement)
  return { drift = ansatz.drift, diffusion = ansatz.diffusion, kept = ansatz.kept, time = ansatz.time,
    noise = measurement.noise, blurred = measurement.blurred }
end

---The mean of a diffusion over the samples.
---@param diffusion mori.langevin.Curve
---@param s { grid: mori.langevin.Grid, count: mori.Array }
---@return number
function estimate.mean_diffusion(diffusion, s)
  return s.count:matmul(curve.values(diffusion, grid.centres(s.grid))) / s.count:sum()
end

---The time over which each sample is an average. That takes D exposure / 3 off its variance.
---@param found mori.langevin.Estimate
---@param s mori.langevin.Study
---@return number
function estimate.exposure(found, s)
  return found.noise < 0 and -3 * found.noise / estimate.mean_diffusion(found.diffusion, s) or 0
end

---Fits the mean and the variance that the equation predicts for the measured increments.
---@param from mori.langevin.Increments
---@param ansatz mori.langevin.Ansatz
---@return mori.langevin.Estimate? estimate
---@return string? failure
function estimate.likelihood(from, ansatz)
  local area = grid.width(from.grid) ^ 2
  local rough, pull, noise = first_guess(from, ansatz)
  local drift, diffusion = designs(from, ansatz, rough)
  local count = #drift.terms + #diffusion.terms + 1
  local of_drift, of_diffusion = { 1, #drift.terms }, { #drift.terms + 1, count - 1 }

  local penalty = mori.zeros{ count, count }
  penalty:slice(of_drift, of_drift):assign(drift.penalty)
  penalty:slice(of_diffusion, of_diffusion):assign(diffusion.penalty)
  local barrier = mori.zeros(count)
  barrier:slice(of_diffusion):assign(ansatz.diffusion.kind == "knots" and BARRIER / #diffusion.terms or 0)
  local parameters, covariance, smooth = solve(increments.pose(from, {
    sums = from.sums, weights = from.weights / #from.lags, penalty = penalty, barrier = barrier,
    basis = mori.concat{ drift.terms, diffusion.terms }, drift_terms = #drift.terms,
    fixed_noise = ansatz.noise ~= nil, signed_noise = ansatz.blurred,
    guess = mori.concat{ nearest(drift, from, pull), nearest(diffusion, from, rough * from.count[1]),
      { ansatz.noise and ansatz.noise ^ 2 / area or noise } },
  }))
  if not parameters then
    return nil, covariance
  end

  -- The correction is only a mean, so its size counts as an error too.
  local correction = mori.zeros(count)
  correction:slice(of_drift):assign(false_pull(drift, from, parameters:slice(of_drift), rough))
  parameters, covariance = parameters + correction, covariance + mori.linalg.outer(correction, correction)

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
    smooth = smooth,
  }
end

return estimate
