---@meta mori.native.random

---@class mori.native.random
local native = {}

---The first numbers of a stream.
---@param shape mori.Shape
---@param seed integer
---@param stream integer
---@param normal boolean Standard normal numbers, or else uniform ones in (0, 1).
---@return mori.Array
function native.draw(shape, seed, stream, normal) end

return native
