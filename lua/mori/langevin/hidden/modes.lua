---Stationary Gaussian processes that are sums of decays and damped oscillators, fitted to displacements.
---
---Times are in samples. Every such sum is a valid covariance, so the search needs no constraints.
local displacement = require "mori.langevin.hidden.displacement"
local mori = require "mori"
local native = require "mori.native.sde"
local numerics = require "mori.native.numerics"

local modes = {}

---An oscillator is z' = -g sin(a)^2 z + w y, y' = -w z - g cos(a)^2 y; a smooth one has a = 0.
---@alias mori.langevin.ModeKind "decay"|"oscillator"|"smooth"

---@class mori.langevin.Modes
---@field kinds mori.langevin.ModeKind[]
---@field parameters number[] For each mode the logarithms of its variance, g and w, then a; last, the noise's.
---@field cost? number

---What the modes are fitted to.
---@class mori.langevin.Target
---@field curve mori.langevin.Displacements
---@field order 1|2 Whether the modes add up to the variable or to its velocity.
---@field variance? number That of the variable, noise included, if it is to be matched.
---@field variances? mori.Array The same with each group of the data left out.
---@field noise number|"free"|"signed" Its variance. A signed one also takes up what smoothing removes.

---dz = A z dt + noise, where the variables have unit variance and no correlation at equal times.
---@class mori.langevin.Process
---@field A number[][]
---@field weights number[] What is measured is their product with z.
---@field noise number A variance.

local PARAMETERS = { decay = 2, smooth = 3, oscillator = 4 }
---No displacement is trusted to better than this share, since no model is exact.
local FLOOR = 0.01
---A share of the first displacement.
local FAINT = 0.03
---Rates lie between SLOWEST over the last lag and FASTEST over the first.
local SLOWEST, FASTEST = 0.01, 8
local TRIED_RATES = 5
---A logarithm beyond which its number, squared, would overflow.
local OVERFLOW = 300

---@param size integer
---@return number[][]
local function square_of_zeros(size)
  local matrix = {}
  for i = 1, size do
    matrix[i] = {}
    for j = 1, size do
      matrix[i][j] = 0
    end
  end
  return matrix
end

---@param kinds mori.langevin.ModeKind[]
---@return integer
function modes.size(kinds)
  local size = 0
  for _, kind in ipairs(kinds) do
    size = size + (kind == "decay" and 1 or 2)
  end
  return size
end

---@param target mori.langevin.Target
---@param found mori.langevin.Modes
---@return mori.langevin.Process
function modes.process(target, found)
  local p, lags, at, i = found.parameters, target.curve.lags, 0, 1
  local function rate(k)
    return math.min(math.exp(p[at + k]) + SLOWEST / lags[#lags], FASTEST / lags[1])
  end
  local A, weights = square_of_zeros(modes.size(found.kinds)), {}
  for _, kind in ipairs(found.kinds) do
    weights[i], A[i][i] = math.exp(p[at + 1] / 2), -rate(2)
    if kind ~= "decay" then
      local seen = kind == "oscillator" and math.sin(p[at + 4]) ^ 2 or 0
      A[i][i], A[i][i + 1], A[i + 1][i], A[i + 1][i + 1] = -seen * rate(2), rate(3), -rate(3), (seen - 1) * rate(2)
      weights[i + 1] = 0
    end
    at, i = at + PARAMETERS[kind], #weights + 1
  end
  local noise = target.noise
  if type(noise) == "string" then
    noise = target.curve.values[1] / 2 * (noise == "free" and p[#p] ^ 2 or p[#p] - 1)
  end
  return { A = A, weights = weights, noise = noise }
end

---The mean square displacement of weights . z, or of its integral, for dz = A z dt + noise.
---@param process mori.langevin.Process
---@param covariances number[] Of each variable with weights . z.
---@param order 1|2
---@param lags mori.Array
---@return mori.Array
function modes.displacement(process, covariances, order, lags)
  if order == 1 then
    return 2 * (process.noise - native.response(process.A, covariances, 1, lags):matmul(process.weights))
  end
  local size = #covariances
  local A, start = square_of_zeros(size + 2), { table.unpack(covariances) }
  for i = 1, size do
    table.move(process.A[i], 1, size, 1, A[i])
  end
  table.move(process.weights, 1, size, 1, A[size + 1])
  A[size + 2][size + 1], start[size + 1], start[size + 2] = 1, 0, 0
  return 2 * (process.noise + native.response(A, start, 1, lags):transpose()[size + 2])
end

---@param target mori.langevin.Target
---@param found mori.langevin.Modes
---@return mori.Array displacements
---@return number variance
local function predict(target, found)
  local process = modes.process(target, found)
  local variance = process.noise
  for _, weight in ipairs(process.weights) do
    variance = variance + weight ^ 2
  end
  return modes.displacement(process, process.weights, target.order, target.curve.lags), variance
end

---@param target mori.langevin.Target
---@param found mori.langevin.Modes
---@return number
function modes.mismatch(target, found)
  return displacement.mismatch(target.curve, (predict(target, found)))
end

---@param target mori.langevin.Target
---@param guess mori.langevin.Modes
---@param group? integer Of the data, to leave out.
---@return mori.langevin.Modes
function modes.refine(target, guess, group)
  local values = group and target.curve.resampled[group] or target.curve.values
  local measured = group and target.variances and target.variances[group] or target.variance
  local weights, failed = 1 / mori.sqrt(target.curve.errors ^ 2 + FLOOR ^ 2), mori.ones(#values + 1) * 1e10
  local function residuals(parameters)
    if not parameters:abs():lt(OVERFLOW):all() then
      return failed
    end
    local predicted, variance = predict(target, { kinds = guess.kinds, parameters = parameters:totable() })
    local total = measured and math.log(math.abs(variance) / measured) / FLOOR or 0
    local misses = mori.log(mori.maximum(predicted / values, 1e-30))
    return mori.concat{ misses * weights, { total } }
  end
  local result = numerics.least_squares(residuals, mori.array(guess.parameters), { iterations = 60, tol = 1e-5 })
  return { kinds = guess.kinds, parameters = result.parameters:totable(), cost = result.cost }
end

---A guess with one more mode, which accounts for a share of the displacement at its own time.
---@param target mori.langevin.Target
---@param found mori.langevin.Modes
---@param kind mori.langevin.ModeKind
---@param at integer The position of that time among the lags.
---@return mori.langevin.Modes
local function extended(target, found, kind, at)
  local lag, share = target.curve.lags[at], #found.kinds == 0 and 1 or 0.2
  local variance = share * target.curve.values[at] / (target.order == 2 and lag ^ 2 or 1)
  local added = { math.log(variance), -math.log(lag) - 0.1, 0.1 - math.log(lag), 0.5 }
  local guess = { kinds = { kind, table.unpack(found.kinds) },
    parameters = { table.unpack(added, 1, PARAMETERS[kind]) } }
  table.move(found.parameters, 1, #found.parameters, #guess.parameters + 1, guess.parameters)
  guess.parameters[#guess.parameters] = target.noise == "signed" and 1 or 0.3
  return guess
end

---Fits again with no noise, for good, if the noise that was found is too faint to be told from a misfit.
---@param target mori.langevin.Target
---@param found mori.langevin.Modes
---@return mori.langevin.Modes
function modes.without_faint_noise(target, found)
  if target.noise ~= "free" or 2 * modes.process(target, found).noise >= FAINT * target.curve.values[1] then
    return found
  end
  target.noise = 0
  return modes.refine(target, found)
end

---Whether any mode lasts long enough for the sampling to show its rate.
---@param target mori.langevin.Target
---@param found mori.langevin.Modes
---@return boolean
function modes.resolved(target, found)
  local A = mori.array(modes.process(target, found).A)
  return -mori.linalg.diag(A):max() < FASTEST / target.curve.lags[1]
end

modes.NONE = { kinds = {}, parameters = { 0 } }

---The best fit with one more mode of a kind, from guesses across the scales of the curve.
---@param target mori.langevin.Target
---@param found mori.langevin.Modes
---@param kind mori.langevin.ModeKind
---@return mori.langevin.Modes
function modes.add(target, found, kind)
  local best
  for _, at in ipairs(mori.linspace(2, #target.curve.lags - 1, TRIED_RATES)) do
    local trial = modes.refine(target, extended(target, found, kind, math.floor(at)))
    best = best and best.cost <= trial.cost and best or trial
  end
  return best
end

return modes
