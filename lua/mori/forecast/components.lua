local mori = require "mori"

---Principal components of a set of rows, and the noise that shows in the directions that they leave empty.
local components = {}

---@class mori.forecast.Components
---@field mean mori.Array
---@field axes mori.Array [column][component]
---@field deviations mori.Array Of the rows along each axis, largest first.
---@field size number The root mean square deviation of one column.
---@field signal integer How many axes count as signal.
---@field floor number The most noise that any of the rows shows.

---Rounding error, as a share of the largest deviation.
local ROUNDING = 1e-14
---Noise below this share of `size` does no harm.
local NEGLIGIBLE = 1e-7

---@param rows mori.Array
---@return mori.Array
function components.rms(rows)
  return mori.sqrt((rows * rows):mean{ axis = 2 })
end

---The root mean square, per direction, of what the signal's axes leave of each row.
---@param space mori.forecast.Components
---@param rows mori.Array
---@return mori.Array
local function noise_in(space, rows)
  local columns, axes = #space.axes, space.axes:slice({}, { 1, space.signal })
  local centred = rows - space.mean
  local left = centred - mori.linalg.matmul(mori.linalg.matmul(centred, axes), axes:transpose())
  return components.rms(left) * math.sqrt(columns / math.max(columns - space.signal, 1))
end

---@param rows mori.Array
---@param most? integer The most axes to keep; by default, all that are above rounding error.
---@return mori.forecast.Components
function components.of(rows, most)
  local mean = rows[1] + (rows - rows[1]):mean{ axis = 1 }
  local _, singular, transposed = mori.linalg.svd(rows - mean)
  local kept = most and math.min(most, #singular) or math.max(singular:gt(ROUNDING * singular[1]):sum() // 1 | 0, 1)
  local size = math.sqrt((singular * singular):sum() / rows.size)
  local space = {
    mean = mean,
    axes = transposed:slice{ 1, kept }:transpose():copy(),
    deviations = singular:slice{ 1, kept } / math.sqrt(#rows),
    size = size > 0 and size or math.max(mori.abs(mean):max(), 1e-30),
    signal = math.min(kept, (#singular + 1) // 2),
  }
  space.floor = noise_in(space, rows):max()
  return space
end

---@param space mori.forecast.Components
---@param rows mori.Array
---@return mori.Array
function components.scores(space, rows)
  return mori.linalg.matmul(rows - space.mean, space.axes)
end

---@param space mori.forecast.Components
---@param scores mori.Array
---@return mori.Array
function components.rows(space, scores)
  return mori.linalg.matmul(scores, space.axes:transpose()) + space.mean
end

---The noise in each row, as `size` times a power of two; 0 where the training rows had as much.
---@param space mori.forecast.Components
---@param rows mori.Array
---@return number[]
function components.noise_levels(space, rows)
  local levels, harmless = {}, math.max(2 * space.floor, NEGLIGIBLE * space.size)
  for i, noise in ipairs(noise_in(space, rows)) do
    levels[i] = noise > harmless and space.size * 2 ^ math.floor(math.log(noise / space.size, 2) + 0.5) or 0
  end
  return levels
end

---The share of each component that is signal, beside this much noise: Wiener's filter.
---@param space mori.forecast.Components
---@param noise number
---@return mori.Array
function components.filter(space, noise)
  local power = space.deviations ^ 2 + (ROUNDING * space.size) ^ 2
  return power / (power + noise ^ 2)
end

return components
