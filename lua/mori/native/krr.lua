---@meta mori.native.krr

---A kernel as the native code takes it.
---@class mori.krr.Kernel
---@field kind string
---@field sigma mori.Array One for each input.
---@field period? mori.Array One for each input.

---@class mori.native.krr.Problem
---@field x mori.Array
---@field y mori.Array
---@field weights? mori.Array
---@field solver? string
---@field tol? number
---@field rank? integer
---@field seed? integer
---@field folds? integer[] How many consecutive rows each fold has.

---@class mori.native.krr.System
---@field __close fun(system: mori.native.krr.System)

---@class mori.native.krr
local native = {}

---Does the work that is the same for every ridge.
---@param kernel mori.krr.Kernel
---@param problem mori.native.krr.Problem
---@return mori.native.krr.System system
---@return string solver
---@return number residual
function native.new(kernel, problem) end

---@param system mori.native.krr.System
---@return mori.Array
function native.centres(system) end

---The coefficients, or nil and a message if the system is singular.
---@param system mori.native.krr.System
---@param ridge number
---@param without_fold? integer
---@return mori.Array?
---@return string?
function native.solve(system, ridge, without_fold) end

---@param system mori.native.krr.System
---@param x mori.Array
---@return mori.Array
function native.variance(system, x) end

---The held-out errors, or nil and a message if a system is singular.
---@param system mori.native.krr.System
---@param groups? mori.ArrayLike
---@return mori.Array?
---@return string?
function native.cross_validate(system, groups) end

---@param kernel mori.krr.Kernel
---@param centres mori.Array
---@param coefficients mori.Array
---@param x mori.Array
---@return mori.Array
function native.predict(kernel, centres, coefficients, x) end

---Each row of `starts`, followed by `steps` more points from a model of the increments.
---@param kernel mori.krr.Kernel
---@param centres mori.Array
---@param coefficients mori.Array
---@param starts mori.Array
---@param steps integer
---@return mori.Array
function native.continue(kernel, centres, coefficients, starts, steps) end

---@param x mori.Array
---@param count integer
---@param given integer[]
---@return integer[]
function native.farthest(x, count, given) end

---Raises an error that names the first element that is NaN or infinite.
---@param array mori.Array
---@param name string
function native.check_finite(array, name) end

return native
