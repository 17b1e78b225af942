---@meta mori.native.door

---@class mori.native.door
---@field kind table<string, integer> The bit of each kind of value.
local native = {}

---The closure that checks its arguments and calls `body`.
---@param body function
---@param name string What errors call it.
---@param check function Raises or returns; called unless every argument is of a kind in its mask.
---@param masks integer[]
---@param repeats boolean Whether the last mask stands for any number of arguments.
---@return function
function native.wrap(body, name, check, masks, repeats) end

---The bits of all the kinds that a value is of.
---@param value any
---@return integer
function native.kinds(value) end

---Raises a message, with the user's line and the public function before it.
---@param message string
function native.raise(message) end

---Whether a function with this source name is part of Mori's library.
---@param source string
---@return boolean
function native.is_library(source) end

return native
