local components = require "mori.forecast.components"
local mori = require "mori"

---Error bars and trust, from the errors of held-out forecasts.
---
---A forecast's standard deviation is a scale, which says how hard its start is, times a profile over time and
---channel. The profile is set so that two of them covered 95% of the held-out errors.
local calibration = {}

local COVERAGE, USUAL = 0.95, 0.985
---A start is unfamiliar if its predictive variance passes every held-out start's by this factor.
local NOVEL = 2
---The fewest trajectories whose errors say enough.
local FEWEST = 8
---The default `tol` lies between these shares of the data's range.
local TIGHTEST, LOOSEST = 0.004, 0.05

---@class mori.forecast.Calibration
---@field gain number The typical error, over the root of the predictive variance.
---@field profile mori.Array For each output.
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

---@param gain number
---@param variance mori.Array
---@param spread mori.Array
---@return mori.Array column
local function scales(gain, variance, spread)
  return (mori.sqrt(gain ^ 2 * variance + spread ^ 2) + 1e-150):reshape{ #variance, 1 }
end

---@param held { errors: mori.Array, kernel_errors: mori.Array, variance: mori.Array, spread: mori.Array }
---@return mori.forecast.Calibration
function calibration.fit(held)
  local gain = quantile(components.rms(held.kernel_errors) / mori.sqrt(held.variance), 0.5) --[[@as number]]
  local sizes, scale = mori.abs(held.errors), scales(gain, held.variance, held.spread)
  local profile = quantile(sizes / scale, COVERAGE) / 2 --[[@as mori.Array]]
  return {
    gain = gain,
    profile = profile,
    familiar = held.variance:max(),
    usual = 2 * profile:max() * quantile(scale:flatten(), USUAL),
    count = #sizes,
    error = sizes:mean(),
  }
end

---Widens the error bars until they would have covered these errors too.
---@param fitted mori.forecast.Calibration
---@param misses mori.Array In standard deviations.
function calibration.widen(fitted, misses)
  fitted.profile = fitted.profile * math.max(quantile(misses:flatten(), COVERAGE) --[[@as number]] / 2, 1)
end

---@param fitted mori.forecast.Calibration
---@param variance mori.Array
---@param spread mori.Array
---@return mori.Array std [start][output]
function calibration.std(fitted, variance, spread)
  return scales(fitted.gain, variance, spread) * fitted.profile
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
