---@meta mori.native.heom

---@class mori.native.heom
local native = {}

---Builds a hierarchy. Gives nil and the reason if it is too large.
---@param system mori.heom.Equations
---@param truncation mori.heom.Truncation
---@param max_size integer?
---@return userdata? handle
---@return any shape Its size, depth, functions and frontier.
function native.new(system, truncation, max_size) end

---Propagates leading operators [k][n][n]. Gives nil and the reason if they blow up.
---@param handle userdata
---@param start mori.Array
---@param times mori.ArrayLike
---@param tol number
---@param recorded integer
---@return mori.Array? record [time][recorded][n][n]
---@return any state
---@return integer products
function native.propagate(handle, start, times, tol, recorded) end

---The stationary state and its error, or nil and the reason if there is none.
---@param handle userdata
---@param tol number
---@return mori.Array? state
---@return any error
function native.steady(handle, tol) end

---@param handle userdata
---@param time number
---@param tol number
---@return { bytes: number, products: number, flops: number }
function native.cost(handle, time, tol) end

---The counts [operator][function] up to a depth, and the factors that undo each operator's scaling.
---@param handle userdata
---@param depth integer
---@return mori.Array counts
---@return mori.Array factors
function native.labels(handle, depth) end

---left m right for each matrix m of a state.
---@param state mori.Array
---@param left mori.OperatorLike?
---@param right mori.OperatorLike?
---@return mori.Array
function native.multiply(state, left, right) end

---Each matrix of [k][n][n] as an operator.
---@param matrices mori.Array
---@return mori.Operator[]
function native.operators(matrices) end

---The spread of the eigenvalues. Raises an error unless the operator is finite and Hermitian.
---@param operator mori.Operator
---@param name string
---@return number
function native.spread(operator, name) end

---A copy of the times. Raises an error unless they are finite and increase.
---@param times mori.ArrayLike
---@return mori.Array
function native.times(times) end

---How far below zero the eigenvalues of these matrices go.
---@param matrices mori.Array
---@return number
function native.negativity(matrices) end

---A function as polynomial pieces, and a bound on the mean of its absolute value.
---@param f fun(t: number): number
---@param breaks mori.ArrayLike
---@param probes mori.ArrayLike
---@param tol number
---@return mori.Array pieces
---@return number mean
function native.tabulate(f, breaks, probes, tol) end

return native
