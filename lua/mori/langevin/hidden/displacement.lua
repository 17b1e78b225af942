---The mean square displacement over all the scales of a series, at lags that grow in proportion.
local door = require "mori.door"
local mori = require "mori"
local native = require "mori.native.stochastic"

local displacement = {}

---@class mori.langevin.Displacements
---@field lags mori.Array In samples.
---@field values mori.Array
---@field errors mori.Array As shares of the values.
---@field resampled mori.Array [group][lag]: the values with each group of the data left out in turn.

local BLOCKS, GROUPS = 32, 8
displacement.GROUPS = GROUPS
---Lags up to SCALE^2 are taken from the series, then as many from the series thinned by SCALE, and so on.
local SCALE, LAGS_AN_OCTAVE = 16, 6
---No lag is longer than the data over this.
local FEWEST_SPANS = 16
local FEWEST_PAIRS, FEWEST_LAGS = 32, 4

---The lags from `first` to `last` that have enough pairs, and at least a fixed ratio between them.
---@param pairs mori.Array [block][lag + 1]
---@param first integer
---@param last integer
---@return integer[]
local function spread_lags(pairs, first, last)
  local lags, counts, due = {}, pairs:sum{ axis = 1 }, 0
  local filled = pairs:gt(0):sum{ axis = 1 }
  for lag = first, last do
    if lag >= due and counts[lag + 1] >= FEWEST_PAIRS and filled[lag + 1] > BLOCKS // GROUPS then
      lags[#lags + 1], due = lag, lag * 2 ^ (1 / LAGS_AN_OCTAVE) - 0.5
    end
  end
  return lags
end

---@param s mori.Series Not wrapped.
---@param most number The last lag, unless the series is too short for it.
---@return mori.langevin.Displacements
function displacement.measure(s, most)
  local lags, sums, pairs, stride = {}, {}, {}, 1
  local longest = math.floor(math.min(s.longest * 3 // 4, #s.values // FEWEST_SPANS, math.max(most, SCALE)))
  while longest // stride >= (stride == 1 and 1 or SCALE + 1) do
    local last = math.min(longest // stride, SCALE * SCALE)
    local own_sums, own_pairs = native.displacements(s, last, BLOCKS)
    for _, lag in ipairs(spread_lags(own_pairs, stride == 1 and 1 or SCALE + 1, last)) do
      lags[#lags + 1] = lag * stride
      sums[#lags], pairs[#lags] = own_sums:transpose()[lag + 1], own_pairs:transpose()[lag + 1]
    end
    s, stride = s:thinned(SCALE), stride * SCALE
  end
  if #lags < FEWEST_LAGS then
    door.fail("too few samples: only %d lags have enough pairs, and %d are needed. Give longer tracks, or more.",
      #lags, FEWEST_LAGS)
  end
  sums, pairs = mori.stack(sums):transpose(), mori.stack(pairs):transpose()
  local values, errors = native.block_mean(sums, pairs)
  if values:min() <= 0 then
    door.fail("the series repeats itself exactly after %d samples, so it has no noise to model.", lags[values:argmin()])
  end
  local function leave_out(blocks)
    return blocks:sum{ axis = 1 } - blocks:reshape{ GROUPS, -1, #lags }:sum{ axis = 2 }
  end
  return { lags = mori.array(lags), values = values, errors = errors / values,
    resampled = leave_out(sums) / leave_out(pairs) }
end

---The part of a curve between two lags; nil if too little is left.
---@param curve mori.langevin.Displacements
---@param low number
---@param high number
---@return mori.langevin.Displacements?
function displacement.between(curve, low, high)
  local range = { curve.lags:lt(low):sum() + 1, curve.lags:le(high):sum() }
  return range[2] - range[1] + 1 >= FEWEST_LAGS and {
    lags = curve.lags:slice(range), values = curve.values:slice(range), errors = curve.errors:slice(range),
    resampled = curve.resampled:slice({}, range),
  } or nil
end

---How far a prediction lies from a curve beyond what its errors explain, as the logarithm of a ratio.
---@param curve mori.langevin.Displacements
---@param predicted mori.Array
---@return number
function displacement.mismatch(curve, predicted)
  return math.max((mori.abs(mori.log(predicted / curve.values)) - 3 * curve.errors):max(), 0)
end

return displacement
