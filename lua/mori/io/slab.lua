-- Turns the `slice` of mori.load into a start, a step and a count for each axis.
local door = require "mori.door"

---@class mori.io.Slab
---@field start integer[] From 0.
---@field step integer[]
---@field count integer[]
---@field shape integer[] Of the result: a single index drops its axis.

local slab = {}

---@param slice (integer|integer[])[]
---@param shape integer[]
---@return mori.io.Slab
function slab.of(slice, shape)
  if #slice > #shape then
    door.fail("slice has %d entries, and the data has %d axes. A range is a table: slice = { { 1, 100 } }.",
      #slice, #shape)
  end
  local found = { start = {}, step = {}, count = {}, shape = {} }
  for axis, extent in ipairs(shape) do
    local range = slice[axis] or {}
    local single = type(range) == "number"
    local first, last, step = table.unpack(single and { range, range } or range --[[@as integer[] ]], 1, 3)
    first, last, step = first or 1, last or extent, step or 1
    local asked = ("%d to %d in steps of %d"):format(first, last, step)
    first, last = first < 0 and extent + 1 + first or first, last < 0 and extent + 1 + last or last
    if first < 1 or step < 1 or last > extent or (first > last and extent > 0) then
      door.fail("slice asks for %s of axis %d, which runs from 1 to %d.", asked, axis, extent)
    end
    found.start[axis], found.step[axis], found.count[axis] = first - 1, step, math.max(0, (last - first) // step + 1)
    found.shape[#found.shape + 1] = not single and found.count[axis] or nil
  end
  return found
end

---Drops the axes that were given a single index.
---@param array mori.Array
---@param part mori.io.Slab
---@return any
function slab.shaped(array, part)
  return #part.shape == 0 and array:reshape(1)[1] or array:reshape(part.shape)
end

return slab
