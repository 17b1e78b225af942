local mori = require "mori"

---Continuing a trajectory by a few exponentials, none of which grows.
---
---The poles come from the shift invariance of a Hankel matrix (ESPRIT), and are shared by the channels. It is the
---increments that are fitted, so the limit needs no term of its own and the continuation starts without a jump.
local exponentials = {}

local MOST_POLES = 12
---The most rows and columns of the Hankel matrix.
local MOST_LAGS, MOST_SHIFTS = 40, 80
---A mode below this share of the strongest is not fitted.
local WEAKEST = 1e-7

---@param increments mori.Array [time][channel]
---@return mori.Array
local function hankel(increments)
  local length, channels = table.unpack(increments.shape)
  local shifts = math.min(length - math.min(MOST_LAGS, (length + 1) // 2) + 1, MOST_SHIFTS)
  local rows = {}
  for lag = 1, math.min(length - shifts + 1, MOST_LAGS) do
    rows[lag] = increments:slice{ lag, lag + shifts - 1 }
  end
  return mori.stack(rows):reshape{ #rows, shifts * channels }
end

---The poles, inside the unit circle, of the modes that stand above the noise; nil if there are none.
---@param increments mori.Array [time][channel]
---@param most integer
---@return mori.Array?
local function poles_of(increments, most)
  local vectors, singular = mori.linalg.svd(hankel(increments))
  local lags = #vectors
  local noise = #singular >= 8 and 4 * singular[#singular * 3 // 4] or 0
  local order = math.min(singular:gt(math.max(WEAKEST * singular[1], noise)):sum() // 1 | 0, most, lags // 2)
  if order == 0 then
    return nil
  end
  local modes = vectors:slice({}, { 1, order })
  local shift = mori.linalg.lstsq(modes:slice{ 1, lags - 1 }, modes:slice{ 2, lags })
  local poles = mori.linalg.eig(shift)
  return poles / mori.maximum(poles:abs(), 1) + 1e-100
end

---The poles' powers from `first` to `last`, a row a power.
---@param poles mori.Array
---@param first integer
---@param last integer
---@return mori.Array
local function powers(poles, first, last)
  local count = last - first + 1
  return mori.exp(mori.range(first, last):reshape{ count, 1 } * mori.log(poles))
end

---@param values mori.Array [time][channel]
---@param share number How much of the end is fitted.
---@param most integer
---@param steps integer
---@return mori.Array
local function continue(values, share, most, steps)
  local last = #values
  local count = math.min(math.floor(share * (last - 1)), MOST_LAGS + MOST_SHIFTS - 1)
  local level = mori.full({ steps, values.shape[2] }, values[last])
  if count < 4 then
    return level
  end
  local increments = values:slice{ last - count + 1, last } - values:slice{ last - count, last - 1 }
  local poles = poles_of(increments, most)
  if not poles then
    return level
  end
  local amplitudes = mori.linalg.lstsq(powers(poles, 0, count - 1), increments)
  return level + mori.linalg.matmul(powers(poles, count, count + steps - 1), amplitudes):real():cumsum{ axis = 1 }
end

---The next points of a trajectory, and how far a second fit, of fewer points and poles, lies from them.
---@param values mori.Array [time][channel]
---@param steps integer
---@return mori.Array continuation [step][channel]
---@return mori.Array doubt [step][channel]
function exponentials.continue(values, steps)
  local best = continue(values, 3 / 4, MOST_POLES, steps)
  return best, mori.abs(best - continue(values, 1 / 2, MOST_POLES * 2 // 3, steps))
end

return exponentials
