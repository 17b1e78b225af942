local components = require "mori.forecast.components"
local mori = require "mori"

---Error bars and trust, from the errors of held-out forecasts.
---
---A forecast's standard deviation is a scale, which says how hard its start is, times a shape, which says when and
---in which channel its opinions disagree, times a profile that all forecasts share. The profile is set so that two
---standard deviations covered 95% of the held-out errors, and of those of the less familiar half: new starts, as
---between the points of a grid, are mostly like these.
local calibration = {}

local COVERAGE, USUAL = 0.95, 0.97
---A start is unfamiliar if its predictive variance passes every held-out start's by this factor.
local NOVEL = 2
---The fewest trajectories whose errors say enough.
local FEWEST = 8
---The default `tol` lies between these shares of the data's range.
local TIGHTEST, LOOSEST = 0.004, 0.05
---The powers that few trajectories are drawn towards, and how strongly.
local PRIOR_POWERS, PRIOR_WEIGHT = { 0.4, 0.4 }, 4
---A shape is averaged over this share of the times, since opinions that cross agree by chance, and has this floor.
local SMOOTHED, FLATTEST = 1 / 8, 1e-3

---The scale is a product of powers of the predictive variance and of the spread among opinions.
---@class mori.forecast.ErrorLaw
---@field floor number Added to the spread.
---@field centre mori.Array The mean of their logarithms.
---@field powers mori.Array

---@class mori.forecast.Calibration
---@field law mori.forecast.ErrorLaw
---@field profile mori.Array For each output: the channels of each time.
---@field familiar number The largest predictive variance among the held-out starts.
---@field usual number The widest error bar but for a few.
---@field count integer How many forecasts were held out.
---@field error number Their mean absolute error.

---The value that this share of new draws will not pass, for each column or of a list.
---@param values mori.Array
---@param share number
---@return mori.Array|number
local function quantile(values, share)
  return values:sort{ axis = 1 }[math.min(math.ceil(share * (#values + 1)), #values)]
end

---The logarithms of the variance and of the whole spread, a row a start.
---@param floor number
---@param variance mori.Array
---@param spread mori.Array
---@return mori.Array
local function signs(floor, variance, spread)
  return mori.stack({ variance, components.rms(spread:reshape{ #spread, -1 }) + floor }, { axis = 2 }):log()
end

---The running root mean square of each spread, as a share of its whole.
---@param spread mori.Array
---@return mori.Array [start][output]
local function shapes(spread)
  local count, steps, channels = table.unpack(spread.shape)
  local times, reach = mori.range(1, steps), math.ceil(SMOOTHED * steps / 2)
  local first, after = mori.maximum(times - reach, 1), mori.minimum(times + reach, steps) + 1
  local sums = mori.concat({ mori.zeros{ count, 1, channels }, spread * spread }, { axis = 2 }):cumsum{ axis = 2 }
  local means = (sums:take(after, { axis = 2 }) - sums:take(first, { axis = 2 })) / (after - first):reshape{ -1, 1 }
  local running = mori.sqrt(mori.maximum(means, 0)):reshape{ count, -1 }
  return running / (components.rms(running):reshape{ -1, 1 } + 1e-300) + FLATTEST
end

---Scale times shape.
---@param law mori.forecast.ErrorLaw
---@param variance mori.Array
---@param spread mori.Array
---@return mori.Array [start][output]
local function scales(law, variance, spread)
  return (signs(law.floor, variance, spread) - law.centre):matmul(law.powers):exp():reshape{ -1, 1 } * shapes(spread)
end

---Regresses the logarithm of each forecast's error on its signs.
---@param errors mori.Array The size of each.
---@param variance mori.Array
---@param spread mori.Array
---@return mori.forecast.ErrorLaw
local function error_law(errors, variance, spread)
  local floor = 1e-3 * errors:median() + 1e-150
  local x, y = signs(floor, variance, spread), (errors + floor):log()
  local centre = x:mean{ axis = 1 }
  local powers = mori.linalg.lstsq(mori.concat{ x - centre, PRIOR_WEIGHT * mori.eye(2) },
    mori.concat{ y - y:mean(), PRIOR_WEIGHT * mori.array(PRIOR_POWERS) })
  return { floor = floor, centre = centre, powers = powers:clip(0, 1) }
end

---Here and below, a spread is the disagreement among opinions, as [start][time][channel].
---@param held { errors: mori.Array, variance: mori.Array, spread: mori.Array }
---@return mori.forecast.Calibration
function calibration.fit(held)
  local law = error_law(components.rms(held.errors), held.variance, held.spread)
  local sizes, scale = held.errors:abs(), scales(law, held.variance, held.spread)
  local ratios, harder = sizes / scale, held.variance:argsort():slice{ #sizes // 2 + 1, #sizes }
  local profile = mori.maximum(quantile(ratios, COVERAGE), quantile(ratios:take(harder), COVERAGE)) / 2
  return {
    law = law,
    profile = profile,
    familiar = held.variance:max(),
    usual = 2 * quantile((scale * profile):max{ axis = 2 }, USUAL),
    count = #sizes,
    error = sizes:mean(),
  }
end

---Widens the error bars until they would have covered these errors too. The errors of one trajectory go together,
---so it is the trajectories that count, and the next one may be worse than any of these.
---@param fitted mori.forecast.Calibration
---@param misses mori.Array In standard deviations, a row a trajectory.
function calibration.widen(fitted, misses)
  local share = math.min(COVERAGE * (#misses + 1) / #misses, 0.995)
  fitted.profile = fitted.profile * math.max(quantile(misses:flatten(), share) --[[@as number]] / 2, 1)
end

---@param fitted mori.forecast.Calibration
---@param variance mori.Array
---@param spread mori.Array
---@return mori.Array std [start][output]
function calibration.std(fitted, variance, spread)
  return scales(fitted.law, variance, spread) * fitted.profile
end

---The widest error bar that is trusted by default.
---@param fitted mori.forecast.Calibration
---@param growth number How much wider bars get, past the horizon.
---@param range number Of the data.
---@return number
function calibration.tol(fitted, growth, range)
  return math.min(growth * math.max(fitted.usual, TIGHTEST * range), LOOSEST * range)
end

---Why the error bars of a start with this predictive variance cannot be believed, if they cannot.
---@param fitted mori.forecast.Calibration
---@param variance number
---@return string?
function calibration.doubt(fitted, variance)
  if fitted.count < FEWEST then
    return ("only %d training trajectories calibrate the error bars; give %d or more"):format(fitted.count, FEWEST)
  end
  if variance > NOVEL * fitted.familiar then
    return ("this lies outside the training set, %.2g times as far from it as any of its own trajectories; "
      .. "train on some like it"):format(math.sqrt(variance / fitted.familiar))
  end
end

return calibration
