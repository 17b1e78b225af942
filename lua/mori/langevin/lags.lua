---The time scales of a series, and the lags that lie between them. Lags and times are in samples.
local mori = require "mori"
local native = require "mori.native.langevin"

local lags = {}

---About this many pairs, spread over the series, measure a correlation while the scales are sought.
local PROBE_PAIRS = 8192
local FEWEST_PAIRS = 16
---A window of lags reaches from its first to this multiple of it, where there is room.
local WINDOW_SPAN = 8
local FEWEST_LAGS = 3
---The ladder ends at this multiple of the relaxation time.
local TOP = 1.6

---@class mori.langevin.Scales
---@field ladder integer[] Those of 1, 2, 3, 4, 6, 8, 12 ... that have pairs, to beyond the relaxation time.
---@field relaxation? number In which the correlation falls by e; nil if it does not within the series.
---@field correlated integer At how many lags, from the first, the correlation is significantly positive.
---@field first_correlation number

---The real variables whose correlation is that of the series: itself, or an angle's cosine and sine.
---@param values mori.Array
---@param period? number
---@return mori.Array[]
function lags.components(values, period)
  if not period then
    return { values }
  end
  local angle = values * (2 * math.pi / period)
  return { mori.cos(angle), mori.sin(angle) }
end

---@param series mori.Series
---@param lag integer
---@return number correlation
---@return integer pairs
local function probe(series, lag)
  local size = #series.values
  local stride = math.floor(size * (series.count / size) ^ 2 / PROBE_PAIRS) | 1
  local line = { values = series.values, tracks = series.tracks, ends = series.ends }
  local pairs = native.pairs{ series = line, lag = lag, stride = stride, bins = 1 }
  local product, square, count = 0, 0, 0
  for _, x in ipairs(lags.components(pairs, series.period)) do
    local present = (x[1] + x[2]):isfinite()
    count = present:sum()
    x = mori.where(present, x - mori.where(present, x, 0):sum() / (2 * count), 0)
    product, square = product + 2 * x[1]:matmul(x[2]), square + x[1]:matmul(x[1]) + x[2]:matmul(x[2])
  end
  return square > 0 and product / square or 1, count
end

---Whether enough pairs of samples lie this far apart.
---@param series mori.Series
---@param lag integer
---@return boolean
function lags.sampled(series, lag)
  return select(2, probe(series, lag)) >= FEWEST_PAIRS
end

---@param lag integer
---@return integer
local function next_rung(lag)
  return lag == 1 and 2 or lag & (lag - 1) == 0 and lag // 2 * 3 or lag // 3 * 4
end

---Climbs the ladder of lags until the correlation has decayed. Its fall is counted from the first
---lag, since measurement noise acts before that.
---@param series mori.Series
---@return mori.langevin.Scales
function lags.scales(series)
  local longest = math.min(series.longest - 1, math.max(series.longest // 2, FEWEST_LAGS),
    math.max(#series.values // 16, FEWEST_LAGS))
  local scales = { ladder = {}, correlated = 0, first_correlation = 0 }
  local ladder, lag, previous, most = scales.ladder, 1, 1, 0
  while lag <= longest and (#ladder < FEWEST_LAGS or lag <= TOP * (scales.relaxation or lag)) do
    local correlation, count = probe(series, lag)
    most = math.max(most, count)
    if count >= math.max(FEWEST_PAIRS, most / 20) then
      ladder[#ladder + 1] = lag
      if scales.correlated == #ladder - 1 and correlation > 3 / math.sqrt(count) then
        scales.correlated = #ladder
      end
      local level = scales.first_correlation / math.exp(1)
      if #ladder == 1 then
        scales.first_correlation = correlation
        scales.relaxation = scales.correlated == 0 and lag / 2 or nil
      elseif correlation < level and not scales.relaxation then
        local before = ladder[#ladder - 1]
        scales.relaxation = lag - (lag - before) * (level - correlation) / (previous - correlation) - ladder[1]
      end
      previous = correlation
    end
    lag = next_rung(lag)
  end
  return scales
end

---The position in the ladder of the last lag of the window that starts at position `first`.
---@param ladder integer[]
---@param first integer
---@return integer
function lags.window_end(ladder, first)
  local last = math.min(first + FEWEST_LAGS - 1, #ladder)
  while ladder[last + 1] and ladder[last + 1] <= WINDOW_SPAN * ladder[first] do
    last = last + 1
  end
  return last
end

---Whether a window from this position would have its full span below the relaxation time.
---@param ladder integer[]
---@param first integer
---@param time number
---@return boolean
local function roomy(ladder, first, time)
  return ladder[first + FEWEST_LAGS - 1] ~= nil and WINDOW_SPAN * ladder[first] <= time
end

---The first lag over which the motion outweighs the measurement noise, as shown by a scatter that grows
---nearly in step with the lag; or the last that leaves room.
---@param ladder integer[]
---@param scatter mori.Array
---@param time number
---@return integer position
local function past_noise(ladder, scatter, time)
  local first = 1
  while roomy(ladder, first + 1, time)
    and scatter[first + 2] / scatter[first] - 1 < 0.7 * (ladder[first + 2] / ladder[first] - 1) do
    first = first + 1
  end
  return first
end

---Moves a window up the ladder until its fit predicts the increments at all the longer lags too: that
---is, past the Markov-Einstein time. If none does, the last that may be tried is kept.
---
---Only a series that is too smooth, and so shows no noise, may crowd the window against the relaxation
---time. Any other could pass a second, faster process off as measurement noise there.
---@generic Fit
---@param ladder integer[]
---@param scatter mori.Array The variance of the increments at each lag.
---@param time number The relaxation time.
---@param attempt fun(first: integer, last: integer): Fit?, boolean?, boolean? The fit, or nil if there is
---none; whether it predicts the longer lags; and whether it found measurement noise.
---@return Fit?
function lags.choose(ladder, scatter, time, attempt)
  local first, chosen = past_noise(ladder, scatter, time), nil
  repeat
    local fit, predicts, noisy = attempt(first, lags.window_end(ladder, first))
    chosen, first = fit or chosen, first + 1
  until predicts or not ladder[first + FEWEST_LAGS - 1] or (noisy and not roomy(ladder, first, time))
  return chosen
end

return lags
