---Statistics of a series, each with a standard error from the scatter between long blocks of it.
local door = require "mori.door"
local native = require "mori.native.stochastic"
local series = require "mori.series"

---@class mori
local mori = door.namespace "mori"

---Blocks are eight spans long and no shorter than SHORT_BLOCK, or two spans if there would be too few.
local MOST_BLOCKS, USEFUL_BLOCKS, SHORT_BLOCK = 32, 8, 512
local MOST_BINS, USUAL_LAGS = 1000000, 10000
---Blocks are merged until their sums number fewer than this.
local MOST_SUMS = 1 << 22
local FEWEST_SAMPLES = 10

---@param s mori.Series
---@param span integer The samples that one term of a sum covers.
---@param sums integer How many sums a block has.
---@return integer
local function block_count(s, span, sums)
  local fitting = #s.values // (2 * span)
  local long = math.max(math.min(fitting // 4, #s.values // SHORT_BLOCK), math.min(fitting, USEFUL_BLOCKS), 1)
  return math.min(MOST_BLOCKS, long, math.max(2, MOST_SUMS // sums))
end

---@class mori.Binned: mori.SeriesOptions
---@field bins? mori.Count How many equal bins. Default 50.
---@field range? [number, number] What they cover. Default: all the samples, or one period.

---@param s mori.Series
---@param options mori.Binned
---@return mori.native.Bins
---@return mori.Array edges
---@return mori.Array centres
local function make_bins(s, options)
  local count, low, high = options.bins or 50, s:range()
  if count > MOST_BINS then
    door.fail("bins = %d is more than the limit of %d.", count, MOST_BINS)
  elseif options.range then
    low, high = options.range[1], options.range[2]
  elseif low == high then
    local half = low == 0 and 0.5 or math.abs(low) / 2
    low, high = low - half, high + half
  end
  local edges = mori.linspace(low, high, count + 1)
  return { count = count, low = low, high = high }, edges, edges:slice{ 1, count } + (high - low) / (2 * count)
end

---@param found number
---@param s mori.Series
local function require_samples_in_range(found, s)
  if found == 0 then
    door.fail("no sample lies in the range; the series runs from %g to %g.", s.min, s.max)
  end
end

---@class mori.Histogram
---@field x mori.Array The centres of the bins.
---@field edges mori.Array
---@field counts mori.Array
---@field density mori.Array Normalised by all the samples, whether in the range or not.

---Counts samples in equal bins. It needs no `dt`.
---@param options mori.Binned
---@return mori.Histogram
function mori.histogram(options)
  local s = series.samples(options)
  local bins, edges, x = make_bins(s, options)
  local counts = native.histogram(s, bins)
  require_samples_in_range(counts:sum(), s)
  return { x = x, edges = edges, counts = counts, density = counts * (bins.count / (bins.high - bins.low) / s.count) }
end

---@class mori.MomentOptions: mori.Binned
---@field lags? mori.Count[]|mori.Array In samples. Default { 1 }.

---The arrays that depend on the lag are [lag][bin], and NaN where a bin has no pair.
---@class mori.Moments
---@field x mori.Array The centres of the bins.
---@field mean mori.Array The mean of x in each bin.
---@field count mori.Array The pairs of samples in each bin, at the first lag.
---@field lags mori.Array
---@field times mori.Array The lags as times.
---@field pairs mori.Array
---@field drift mori.Array The mean of x(t + tau) - x(t), over tau.
---@field diffusion mori.Array The mean of its square, over 2 tau.
---@field drift_error mori.Array
---@field diffusion_error mori.Array

---@param given mori.ArrayLike
---@return mori.Array
local function read_lags(given)
  local lags = mori.array(given)
  if #lags.shape ~= 1 or #lags == 0 then
    door.fail("lags must be a list of at least one lag.")
  end
  for _, lag in ipairs(lags) do
    if type(lag) ~= "number" or lag < 1 or lag % 1 ~= 0 then
      door.fail("a lag counts samples, from 1 up, and %s does not.", door.show(lag))
    end
  end
  return lags
end

---Conditional moments of the increments, at any number of lags in one pass. They tend to the drift
---and the diffusion as the lag shrinks; `langevin.fit` corrects for a finite lag and for noise.
---@param options mori.MomentOptions
---@return mori.Moments
function mori.moments(options)
  local s, lags = series.read(options), read_lags(options.lags or { 1 })
  if s.count < FEWEST_SAMPLES then
    door.fail("too few samples: the series has %d, and moments need at least %d.", s.count, FEWEST_SAMPLES)
  end
  local bins, _, x = make_bins(s, options)
  local span = math.floor(math.min(lags:max(), s.longest))
  local sums = native.moments(s, bins, lags, block_count(s, span, #lags * bins.count)):transpose{ 4, 1, 2, 3 }
  local weights = mori.array(sums[1])
  local pairs = weights:sum{ axis = 1 }
  for k, found in ipairs(pairs:sum{ axis = 2 }) do
    if found == 0 then
      require_samples_in_range(native.histogram(s, bins):sum(), s)
      door.fail("no two samples lie %d steps of %g apart. Take other lags, or a longer dt.", lags[k], s.dt)
    end
  end
  local first, first_error = native.block_mean(sums[3], weights)
  local second, second_error = native.block_mean(sums[4], weights)
  local times = lags * s.dt
  local tau = times:reshape{ -1, 1 }
  return {
    x = x,
    mean = native.block_mean(sums[2], weights)[1] + bins.low,
    count = pairs[1],
    lags = lags,
    times = times,
    pairs = pairs,
    drift = first / tau,
    drift_error = first_error / tau,
    diffusion = second / (2 * tau),
    diffusion_error = second_error / (2 * tau),
  }
end

---@class mori.Lagged: mori.SeriesOptions
---@field lags? mori.Count The last lag, in samples. Default: a sixteenth of the data, at most 10,000.
---@field to? mori.Positive The last lag, as a time.

---A function of the lag. Element 1 is at lag 0.
---@class mori.Curve
---@field times mori.Array
---@field values mori.Array NaN at a lag that no two samples have.
---@field errors mori.Array NaN if the lags are too long for the series to be cut into blocks.
---@field pairs mori.Array
---@field variance? number Of a correlation: what `normalise` divides by.

---@param s mori.Series
---@param options mori.Lagged
---@return integer last
---@return integer blocks
local function lag_range(s, options)
  if options.lags and options.to then
    door.fail("give the last lag as lags or as to, not as both.")
  elseif options.to and not (options.to >= s.dt * (1 - 1e-9) and options.to < s.longest * s.dt) then
    door.fail("to = %g must lie between dt = %g and %g, the length of the longest track.",
      options.to, s.dt, (s.longest - 1) * s.dt)
  end
  local last = options.lags or options.to and math.floor(options.to / s.dt * (1 + 1e-9))
    or math.min(s.longest - 1, math.max(#s.values // 16, FEWEST_SAMPLES), USUAL_LAGS)
  local span = math.min(last, s.longest)
  return last, block_count(s, span, span)
end

---@param s mori.Series
---@param values mori.Array
---@param errors mori.Array
---@param pairs mori.Array
---@return mori.Curve
local function curve(s, values, errors, pairs)
  local times = mori.linspace(0, (#values - 1) * s.dt, #values)
  return { times = times, values = values, errors = errors, pairs = pairs:sum{ axis = 1 } }
end

---What is correlated: a variable itself, or the cosine and sine of an angle.
---@param s mori.Series
---@return mori.Series[]
---@return number variance
local function components(s)
  if not s.period then
    return { s }, s.variance
  end
  local phase = s.values * (2 * math.pi / s.period)
  local cosine, sine = s:with(mori.cos(phase)), s:with(mori.sin(phase))
  return { cosine, sine }, cosine.variance + sine.variance
end

---@class mori.CorrelationOptions: mori.Lagged
---@field with? mori.SeriesLike A second series y, sampled with the first, for <x(t) y(t + tau)>.
---@field normalise? boolean Whether to divide by the variance. Default true.

---<x(t) x(t + tau)> about the mean of all tracks, each lag averaged over the pairs that it has. For
---an angle it is the real part of that of exp(2 pi i x / period).
---@param options mori.CorrelationOptions
---@return mori.Curve
function mori.autocorrelation(options)
  local s = series.read(options)
  local last, blocks = lag_range(s, options)
  local x, variance = components(s)
  local y = x
  if options.with then
    local other = series.read{ series = options.with, dt = s.dt, times = options.times, period = s.period or false }
    local other_variance
    y, other_variance = components(other)
    variance = math.sqrt(variance) * math.sqrt(other_variance)
  end
  local sums, pairs = native.correlate(x[1], x[1].mean, y[1], y[1].mean, last, blocks)
  if x[2] and y[2] then
    sums = sums + native.correlate(x[2], x[2].mean, y[2], y[2].mean, last, blocks)
  end
  local values, errors = native.block_mean(sums, pairs)
  if options.normalise ~= false then
    values = values / variance
    if not options.with then
      -- A block that varies more than the rest does so at every lag, and that cancels in the ratio.
      local spread = sums:slice({ 1, blocks }, { 1, 1 }) / mori.maximum(pairs:slice({ 1, blocks }, { 1, 1 }), 1)
      errors = select(2, native.block_mean(sums - spread * pairs * values, pairs))
    end
    errors = errors / variance
  end
  local result = curve(s, values, errors, pairs)
  result.variance = variance
  return result
end

---The mean square displacement <(x(t + tau) - x(t))^2>. An angle is unwrapped, and its pairs do not
---reach across a gap.
---@param options mori.Lagged
---@return mori.Curve
function mori.msd(options)
  local s = series.read(options):unwrapped()
  local sums, pairs = native.displacements(s, lag_range(s, options))
  local values, errors = native.block_mean(sums, pairs)
  return curve(s, values, errors, pairs)
end

---@class mori.SpectrumOptions: mori.SeriesOptions
---@field segment? mori.Count Samples in a segment, an even number. Default: about a sixteenth of the data.
---@field derivative? boolean Take the spectrum of (x(t + dt) - x(t)) / dt, as for a velocity from positions.

---@class mori.Spectrum
---@field frequencies mori.Array In cycles per unit of time, from 0 to 1 / (2 dt).
---@field values mori.Array The one-sided density, whose integral is the variance.
---@field errors mori.Array

---@param s mori.Series
---@return integer
local function default_segment(s)
  local wanted = 1 << math.floor(math.log(math.max(#s.values / 16, 16), 2))
  return math.min(wanted, 1 << 16, s.longest - s.longest % 2)
end

---The power spectrum about the mean, by Welch's method with Hann windows that overlap by half.
---@param options mori.SpectrumOptions
---@return mori.Spectrum
function mori.spectrum(options)
  local s = series.read(options)
  local scale = s.dt
  if options.derivative then
    s, scale = s:increments(1), 1 / s.dt
  elseif s.period then
    door.fail("a wrapped angle has no spectrum of its own. Say derivative = true for that of its velocity.")
  end
  local segment = options.segment or default_segment(s)
  local span = math.min(segment, s.longest)
  local values, errors = native.block_mean(native.spectrum(s, s.mean, segment, block_count(s, span, span)))
  return { frequencies = mori.linspace(0, 0.5 / s.dt, #values), values = values * scale, errors = errors * scale }
end

return mori
