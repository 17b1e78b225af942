---Comparisons of data with surrogates: series simulated from a model, of any kind, and measured alike.
---
---A surrogate series is PARTS equal parts, end to end, each a stand-in for the data. Their scatter
---says how far chance alone would take the data from the model.
local correlation = require "mori.langevin.checks.correlation"
local evidence = require "mori.langevin.checks.evidence"
local mori = require "mori"
local stationarity = require "mori.langevin.checks.stationarity"
local stochastic = require "mori.native.stochastic"
local surrogate = require "mori.langevin.checks.surrogate"

local checks = {
  surrogate_plan = surrogate.plan,
  stationarity = stationarity.check,
  autocorrelation = correlation.check,
  whiteness = correlation.whiteness,
  echo = correlation.echo,
  judge = evidence.judge,
}

---The discrepancy that is tolerated in a cumulative probability.
local DENSITY_LIMIT = 0.04
local DENSITY_BINS = 48
---The bins reach no further from the mean of the data than this many standard deviations.
local REACH = 6

---@param data mori.Series
---@param model mori.Series
---@return mori.native.Bins
local function common_bins(data, model)
  local low, high = data:range()
  if not data.period then
    local reach = REACH * math.sqrt(data.variance)
    low = math.max(math.min(low, model.min), data.mean - reach)
    high = math.min(math.max(high, model.max), data.mean + reach)
  end
  return { count = DENSITY_BINS, low = low, high = high }
end

---Compares the cumulative distributions.
---@param data mori.Series
---@param model mori.Series
---@return mori.langevin.Check
function checks.density(data, model)
  local bins, shares = common_bins(data, model), {}
  for k, part in ipairs(surrogate.parts(model.values)) do
    local samples = { values = part, period = data.period } --[[@as table]]
    shares[k] = stochastic.histogram(samples, bins) / #part
  end
  local simulated, measured = mori.stack(shares), stochastic.histogram(data, bins) / data.count
  -- Averaging over neighbours smooths the stairs of coarsely rounded samples.
  local offset = mori.range(1, bins.count) - mori.range(1, bins.count):reshape{ -1, 1 }
  local accumulate = ((offset + 2) / 3):clip(0, 1)
  local cumulative = measured:matmul(accumulate)
  local expected, error = surrogate.expect(simulated:matmul(accumulate), data, model)
  local check, worst = evidence.judge{ name = "density", difference = cumulative - expected,
    error = mori.full(bins.count, math.sqrt(error:max() ^ 2 + 0.25 / data.count)), limit = DENSITY_LIMIT }

  local width = (bins.high - bins.low) / bins.count
  local x = mori.linspace(bins.low + width / 2, bins.high - width / 2, bins.count)
  check.panel = { { x, measured / width, style = "bars", label = "data" },
    { x, simulated:mean{ axis = 1 } / width, label = "model" }, xlabel = "x", ylabel = "density" }
  return evidence.word(check,
    ("The density differs: %.1f%% of the data lie below %.4g, and %.1f%% of the model"):format(
      100 * cumulative[worst], x[worst] + width / 2, 100 * expected[worst]),
    "The density agrees")
end

return checks
