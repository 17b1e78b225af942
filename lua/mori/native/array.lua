---@meta mori.native.array

---@alias mori.ElementType "real"|"complex"|"boolean"
---@alias mori.Shape integer|mori.ArrayLike A length, or a list of up to 8 extents.

---@class mori
local mori = {}

---A new array with a copy of the values.
---@param values mori.ArrayLike|mori.Operator Nested tables, which may hold arrays.
---@param type? mori.ElementType By default the narrowest that holds the values.
---@return mori.Array
function mori.array(values, type) end

---The values as an array, with no copy if they already are one.
---@param values mori.ArrayLike|mori.Operator
---@param name? string What an error calls them.
---@return mori.Array
function mori.asarray(values, name) end

---An array filled with one value, or with an array repeated by broadcasting.
---@param shape mori.Shape
---@param value mori.Values
---@return mori.Array
function mori.full(shape, value) end

---Evenly spaced numbers, both ends included.
---@param first number
---@param last number
---@param count mori.Count
---@return mori.Array
function mori.linspace(first, last, count) end

---@class mori.Array
local Array = {}

---A dense array with the same values and memory of its own.
---@return mori.Array
function Array:copy() end

---Overwrites the elements, and so those of every view of them.
---@param values mori.Values|mori.Operator Broadcast to this array's shape.
---@return mori.Array self
function Array:assign(values) end

---The elements as nested tables.
---@return table
function Array:totable() end

---The same elements in another shape; a view where they lie densely, else a copy.
---@param shape mori.Shape One extent may be -1, for whatever fits.
---@return mori.Array
function Array:reshape(shape) end

---A view with the axes in another order.
---@param order? mori.ArrayLike The old axis for each new one; by default they are reversed.
---@return mori.Array
function Array:transpose(order) end

---A view of part of the array: `a:slice({ 2, -1 }, 3)` is the third column without its first row.
---@param ... integer|table|nil For each axis `{ first, last, step }`, inclusive, with entries left out
---as wanted; or one index, which drops the axis. Negative indices count from the end.
---@return mori.Array
function Array:slice(...) end

---A read-only view of every run of `length` rows: `w[i][k]` is `a[i + k - 1]`.
---@param length mori.Count
---@return mori.Array
function Array:windows(length) end

---@class mori.native.array
local native = {}

---A square matrix as an operator, sharing its memory if it is complex and dense.
---@param matrix mori.OperatorLike
---@return mori.Operator
function native.as_operator(matrix) end

---Makes an array or operator, and views taken from it later, read-only.
---@generic T
---@param value T
---@return T
function native.freeze(value) end

return native
