---The autocorrelation of data against a model's, and that of the residual noise.
local evidence = require "mori.langevin.checks.evidence"
local lags = require "mori.langevin.lags"
local mori = require "mori"
local stochastic = require "mori.native.stochastic"
local surrogate = require "mori.langevin.checks.surrogate"

local correlation = {}

---The discrepancies that are tolerated in the correlation of a series, and in that of its noise.
local LIMIT, WHITENESS_LIMIT = 0.05, 0.1
local FEWEST_PAIRS = 30
local MOST_LAGS, WHITENESS_LAGS = 4096, 12
---The tail is averaged from the decay time to these multiples of it. So few numbers need less significance.
local TAILS, TAIL_SIGNIFICANCE = { 3, 6, 12 }, 3.5
---Single lags are many, and need more.
local LAG_SIGNIFICANCE = 5
---In decay times, how long a correlation's first swing may last.
local EARLY = 6
---A residual is a jump if it is this many standard deviations, and twice the largest of the model's.
local JUMP = 8
---In the search for echoes, residuals are held within this multiple of their mean size.
local CLIP = 2
local RESIDUAL_LABEL = "correlation of the residuals"

---Two autocorrelations, each from lag 0.
---@class mori.langevin.Correlations
---@field times mori.Array
---@field data mori.Array
---@field model mori.Array
---@field error mori.Array Of their difference.
---@field decay integer The index at which that of the data has fallen to 1/e.

---Sums of products at the lags 0 to `last`, and the pairs in them, each [block][lag].
---@param series mori.Series
---@param last integer
---@param centre fun(values: mori.Array): mori.Array, number The values to correlate, and their centre.
---@return mori.Array
---@return mori.Array
local function products(series, last, centre)
  local total, count
  for _, component in ipairs(lags.components(series.values, series.period)) do
    local values, mean = centre(component)
    local x = { values = values, tracks = series.tracks, ends = series.ends }
    local sums, pairs = stochastic.correlate(x, mean, x, mean, last, surrogate.PARTS)
    total, count = total and total + sums or sums, pairs
  end
  return total --[[@as mori.Array]], count --[[@as mori.Array]]
end

---The autocorrelation of data at the lags 0 to `last`, and its error from their own scatter.
---@param data mori.Series
---@param last integer
---@return mori.Array values
---@return mori.Array error No less than for independent pairs; NaN where there are too few of them.
local function measured(data, last)
  local sums, pairs = products(data, last, function(values)
    return values, data.period and data:with(values).mean or data.mean
  end)
  local variances = sums:slice({}, { 1, 1 }) / mori.maximum(pairs:slice({}, { 1, 1 }), 1)
  local values, scatter = stochastic.block_mean(sums, pairs * variances)
  local count = pairs:sum{ axis = 1 }
  return values, mori.where(count:ge(FEWEST_PAIRS), mori.maximum(scatter, count ^ -0.5), 0 / 0)
end

---The autocorrelation of each part of a surrogate about its own mean, as [part][lag].
---@param model mori.Series
---@param last integer
---@return mori.Array
local function simulated(model, last)
  local sums, pairs = products(model, last, function(values)
    local parts = surrogate.parts(values)
    return (parts - parts:mean{ axis = 2 }:reshape{ -1, 1 }):reshape(-1), 0
  end)
  local covariances = sums / pairs
  return covariances / covariances:slice({}, { 1, 1 })
end

---Says how the autocorrelations differ, and names the way.
---@param c mori.langevin.Correlations
---@param worst integer
---@return string text
---@return ("negative"|"revival"|"slow tail")? finding
local function describe(c, worst)
  local function at(k)
    return ("%.2f at t = %.3g, where the model's is %.2f"):format(c.data[k], c.times[k], c.model[k])
  end
  local early = { 1, math.min(EARLY * c.decay, #c.data) }
  local dip = c.data:slice(early):argmin()
  local depth = math.min(c.model[dip], 0) - c.data[dip]
  if depth > LIMIT and depth > 3 * c.error[dip] then
    return "The autocorrelation of the data goes negative: it is " .. at(dip), "negative"
  elseif worst > early[2] and math.abs(c.data[worst]) > 2 * mori.abs(c.data:slice{ c.decay, worst }):mean() then
    return "The autocorrelation of the data comes back after it has decayed, like an echo: it is " .. at(worst),
      "revival"
  elseif worst > c.decay and c.data[worst] > c.model[worst] then
    return "The autocorrelation of the data has a slow tail that the model misses: it is " .. at(worst), "slow tail"
  end
  return "The autocorrelation of the data is " .. at(worst)
end

---@param c mori.langevin.Correlations
---@param last integer
---@return table
local function panel(c, last)
  local shown = { 1, math.min(last, #c.times) }
  local times, model, band = c.times:slice(shown), c.model:slice(shown), 2 * c.error:slice(shown)
  return {
    { times, lower = model - band, upper = model + band, color = 2 },
    { times, c.data:slice(shown), style = #times > 150 and "lines" or "points", label = "data", color = 1 },
    { times, model, label = "model", color = 2 },
    xlabel = "t", ylabel = "autocorrelation",
  }
end

---The matrix [lag][tail] that averages over each tail.
---@param decay integer
---@param count integer
---@return mori.Array
local function tail_averages(decay, count)
  local index = mori.linspace(1, count, count):reshape{ -1, 1 }
  local inside = mori.where(((index - decay) * (decay * mori.array(TAILS) - index)):ge(0), 1, 0)
  return inside / inside:sum{ axis = 1 }
end

---Errors at successive lags, none left below the root mean square of its neighbours. Among thousands of
---errors that are each estimated from a few parts, some are far too small.
---@param error mori.Array
---@return mori.Array
local function pooled(error)
  local index, running = mori.range(1, #error), mori.concat{ { 0 }, (error * error):cumsum() }
  local first, last = mori.ceil(0.7 * index), mori.minimum(mori.floor(1.3 * index), #error)
  return mori.maximum(error, ((running:take(last + 1) - running:take(first)) / (last - first + 1)):sqrt())
end

---Compares the autocorrelations at each lag, far beyond the decay too, where an echo would show; and
---on average over their tails, where a slow process shows before any one lag gives it away.
---@param data mori.Series
---@param model mori.Series A surrogate.
---@return mori.langevin.Check
function correlation.check(data, model)
  local length = math.min(data.longest, model.longest)
  local last = math.max(math.min(data.tracks > 1 and 3 * length // 4 or length // 2, MOST_LAGS), 1)
  local all_values, all_scatter = measured(data, last)
  local known = all_values:isfinite() & all_scatter:isfinite()
  local parts = simulated(model, last)
  all_values, all_scatter = mori.where(known, all_values, parts:mean{ axis = 1 }), mori.where(known, all_scatter, 0)
  -- A surrogate has no gaps, so it understates the scatter of data that have.
  local function compare(pick, steady, significant)
    local values, scatter = pick(all_values), pick(all_scatter)
    local expected, error = surrogate.expect(pick(parts), data, model)
    error = steady((data.ends or data.count < #data.values) and mori.maximum(scatter, error) or error)
    local check, worst = evidence.judge{ name = "autocorrelation", difference = values - expected,
      error = error + 1e-9, limit = LIMIT, significant = significant }
    return check, worst, { data = values, model = expected, error = error }
  end

  local function same(x) return x end
  local check, worst, c = compare(same, pooled, LAG_SIGNIFICANCE)
  local decayed = c.data:lt(math.exp(-1))
  c.times, c.decay = mori.linspace(0, last * data.dt, last + 1), decayed:any() and decayed:argmax() or last + 1
  local averages = tail_averages(c.decay, last + 1)
  local tail, which = compare(function(x) return x:matmul(averages) end, same, TAIL_SIGNIFICANCE)
  if tail.significant and (not check.significant or tail.size > check.size) then
    check, worst = tail, (mori.abs(c.data - c.model) * averages:slice({}, which)):argmax()
  end

  local text, finding = describe(c, worst)
  check.finding = check.significant and finding or nil
  check.panel = panel(c, math.max(EARLY * c.decay, check.significant and worst * 5 // 4 or 0))
  return evidence.word(check, text, "The autocorrelation agrees")
end

---The distance of the furthest value from the mean, in standard deviations.
---@param s mori.Series
---@return number
local function extreme(s)
  return math.max(s.max - s.mean, s.mean - s.min) / math.sqrt(s.variance)
end

---Tests that residuals over one lag are uncorrelated with those that follow, and hold no jump.
---Measurement noise correlates them a little; the model's own residuals then say by how much.
---@param residuals mori.Series
---@param lag integer In samples of the residuals.
---@param model? mori.Series Residuals of a simulation, one lag apart.
---@return mori.langevin.Check
function correlation.whiteness(residuals, lag, model)
  local apart = residuals:thinned(lag)
  local last = math.min(WHITENESS_LAGS, apart.longest - 1)
  local times = mori.linspace(0, last * apart.dt, last + 1)
  local values, scatter = measured(apart, last)
  local expected = model and measured(model, last) or mori.where(times:eq(0), 1, 0)
  local error = (scatter ^ 2 + (model and 1 / model.count or 0)):sqrt()
  local check, worst =
    evidence.judge{ name = "residuals", difference = values - expected, error = error, limit = WHITENESS_LIMIT }
  check.panel = { { times, values, error = 2 * error, style = "points", label = "data" },
    { times, expected, label = "model" }, xlabel = "t", ylabel = RESIDUAL_LABEL }
  evidence.word(check,
    ("The residual noise has memory: its correlation is %.2f at t = %.3g, where %.2f is due"):format(
      values[worst], times[worst], math.abs(expected[worst]) < 0.005 and 0 or expected[worst]),
    ("The residual noise over t = %.3g is white"):format(apart.dt))

  local furthest = extreme(residuals)
  if furthest > math.max(JUMP, model and 2 * extreme(model) or 0) then
    local jump = ("The series has a jump or an outlier of %.0f standard deviations of the noise."):format(furthest)
    check.ok, check.text = false, check.ok and jump or check.text .. " " .. jump
  end
  return check
end

---Looks for an echo: noise that comes back long after the series has relaxed. Residuals show one far more
---clearly than the series does, since each of them is new.
---@param residuals mori.Series One lag apart.
---@param time number The relaxation time.
---@param duration number That of the longest track, since the residuals of all lie end to end.
---@return mori.langevin.Check? check Nil if the tracks end too soon.
function correlation.echo(residuals, time, duration)
  local first = math.ceil(EARLY * time / residuals.dt)
  local last = math.floor(math.min(duration / residuals.dt - 1, residuals.longest - 1, MOST_LAGS))
  if first >= last then
    return nil
  end
  -- Two rare and large residuals would make an echo of their own.
  local x = residuals.values - residuals.mean
  local bound = CLIP * mori.where(x:isfinite(), x, 0):abs():sum() / residuals.count
  local values, error = measured(residuals:with(x:clip(-bound, bound)), last)
  local far, times = { first + 1, last + 1 }, mori.range(first, last) * residuals.dt
  values = mori.where(error:isfinite(), values, 0):slice(far)
  local check, worst = evidence.judge{ name = "echo", difference = values, error = error:slice(far),
    limit = WHITENESS_LIMIT, significant = LAG_SIGNIFICANCE }
  check.panel = not check.ok and { { times, values }, xlabel = "t", ylabel = RESIDUAL_LABEL } or nil
  return evidence.word(check,
    ("The noise comes back, like an echo: its correlation is %.2f at t = %.3g"):format(values[worst], times[worst]),
    ("The noise does not come back up to t = %.3g"):format(times[#times]))
end

return correlation
