---The time scales of a series, and a ladder of lags that spans them. Lags and times are in samples.
local door = require "mori.door"
local mori = require "mori"
local native = require "mori.native.langevin"

local lags = {}

---About this many pairs, spread over the series, measure a correlation while the scales are sought.
local PROBE_PAIRS = 8192
local FEWEST_PAIRS = 16
---With less than this share of its samples, as at uneven times, a series has few pairs at any one lag.
---Its ladder then has closer rungs.
local SPARSE = 0.35
local FEWEST_LAGS = 3
---The ladder ends at this multiple of the relaxation time.
local TOP = 1.6

---@class mori.langevin.Scales
---@field ladder integer[] Those of 1, 2, 3, 4, 6, 8, 12 ... that have pairs, to beyond the relaxation time.
---@field relaxation? number In which the correlation falls by e; nil if it does not within the series.
---@field correlated integer At how many lags, from the first, the correlation is significantly positive.
---@field first_correlation number
---@field first_decay number The logarithm of the factor by which it falls from the first lag to the second.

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
  local stride = math.floor(size * math.max((series.count / size) ^ 2, SPARSE / 8) / PROBE_PAIRS) | 1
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
---@param series mori.Series
---@return integer
local function next_rung(lag, series)
  if series.count < SPARSE * #series.values then
    return math.max(lag + 1, lag * 11 // 10)
  end
  return lag == 1 and 2 or lag & (lag - 1) == 0 and lag // 2 * 3 or lag // 3 * 4
end

---Climbs the ladder of lags until the correlation has decayed. Its fall is counted from the first
---lag, since measurement noise acts before that.
---@param series mori.Series
---@return mori.langevin.Scales
function lags.scales(series)
  local longest = math.min(series.longest - 1, math.max(series.longest // 2, FEWEST_LAGS),
    math.max(#series.values // 16, FEWEST_LAGS))
  local scales = { ladder = {}, correlated = 0, first_correlation = 0, first_decay = 0 }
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
      if #ladder == 2 then
        scales.first_decay = math.log(math.abs(previous) / math.max(correlation, previous ^ 2, 1e-9))
      end
      previous = correlation
    end
    lag = next_rung(lag, series)
  end
  return scales
end

---Refuses a series whose relaxation is over within one step, since any faster rate would fit it as well.
---@param series mori.Series
---@param scales? mori.langevin.Scales Its own, if they are known.
---@param name? string Of the variable, if there are several.
function lags.require_correlation(series, scales, name)
  scales = scales or lags.scales(series)
  if scales.correlated == 0 and #scales.ladder > 0 then
    door.fail("successive samples%s show no positive correlation beyond chance (%.2f), so no rate can be measured: "
      .. "the series is too short, or it relaxes within dt = %g. Give more samples, or closer ones.",
      name and " of " .. name or "", scales.first_correlation, series.dt)
  end
end

return lags
