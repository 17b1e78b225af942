---@meta mori.native.packing

---Plain data as bytes.
---@class mori.native.packing
local packing = {}

---@param value any What `plain.flatten` gave.
---@return string
function packing.pack(value) end

---@param bytes string
---@param first integer
---@param restore fun(box: mori.io.Box): any
---@return any value
---@return integer next
function packing.unpack(bytes, first, restore) end

return packing
