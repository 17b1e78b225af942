---@meta mori.native.lines

---Work along one axis; with no axis, over all elements.
---@class mori.native.lines
local native = {}

---Real and imaginary parts are reduced apart.
---@param a mori.Array
---@param how "sum"|"squares"|"min"|"max"
---@param axis? integer
---@param centre? mori.Values What "squares" measures from.
---@return any
function native.reduce(a, how, axis, centre) end

---@param a mori.Array
---@param largest boolean
---@param axis? integer
---@return any
function native.extreme_place(a, largest, axis) end

---@param a mori.Array
---@param axis? integer
---@return mori.Array
function native.cumulate(a, axis) end

---Sorts along the last axis. Only the places from `first` to `last`, and those of NaN, are filled for certain.
---@param a mori.Array
---@param first? integer
---@param last? integer
---@return mori.Array
function native.sort(a, first, last) end

---@param a mori.Array
---@return mori.Array
function native.argsort(a) end

---The elements at which the mask is true, if the array is real and of the mask's shape.
---@param a mori.Array
---@param mask mori.ArrayLike
---@return mori.Array?
function native.pick(a, mask) end

---@param a mori.Array
---@param indices mori.ArrayLike
---@param axis integer
---@return mori.Array
function native.take(a, indices, axis) end

---@param mask mori.ArrayLike
---@return mori.Array
function native.find(mask) end

return native
