---@meta mori.native.sde

---@class mori.native.sde
local native = {}

---The fields follow `mori_sde` of the C interface, with indices from 1.
---@class mori.native.Equation
---@field factors table[] Each has `kind`, `variable`, `origin`, `parameter`, and `values` or `f`.
---@field terms table[] Each has `output`, `coefficient` and a list of factors.
---@field domains? number[][] Low, high and period for each variable.
---@field lenient? boolean
---@field field? fun(states: mori.Array): table<integer, mori.Array|number>

---@param equation mori.native.Equation
---@param run { start: mori.Array, samples: integer, sample: number, discard: number?, dt: number?, seed: integer? }
---@return mori.Array paths [variable][replica][sample]
---@return number dt
function native.simulate(equation, run) end

---For dx = A x dt + sqrt(2 D) dW: exp(A t), and the covariance that the noise builds up.
---@param A mori.ArrayLike
---@param D mori.ArrayLike
---@param time number
---@return mori.Array propagator
---@return mori.Array covariance
function native.transition(A, D, time) end

---exp(A lag dt) start - start.
---@param A mori.ArrayLike
---@param start mori.ArrayLike
---@param dt number
---@param lags mori.ArrayLike
---@return mori.Array moves [lag][variable]
function native.response(A, start, dt, lags) end

return native
