---@meta mori.native.quantum

---The numerics of states, master equations and line shapes.
---@class mori.native.quantum
local native = {}

---A ket or a density matrix, checked, as a mixture of kets.
---@param state mori.OperatorLike
---@param name string
---@param with_kets boolean
---@return mori.Array weights Those above rounding error; without the kets, the eigenvalues.
---@return mori.Array kets One a row, times the square root of its weight.
function native.mixture(state, name, with_kets) end

---@param matrix mori.OperatorLike
---@return mori.Array
function native.singular_values(matrix) end

---@param state mori.OperatorLike
---@param sizes integer[]
---@param keep integer[]
---@return mori.Operator
function native.partial_trace(state, sizes, keep) end

---Propagates a master equation in the eigenbasis of H.
---@param system { energies: mori.Array, rho0: mori.Operator }
---@param channels table[] Each has the matrices A and B, and a secular `cutoff` or none.
---@param times mori.Array
---@return mori.Array rho [time][n][n]
function native.redfield(system, channels, times) end

---The first edge, the Gauss nodes of each interval, and the last edge.
---@param edges number[]
---@return mori.Array
function native.nodes(edges) end

---2 Re Int C(t) exp(iwt) dt between the edges, from C at `nodes(edges)`.
---@param edges number[]
---@param values mori.Array
---@param frequencies mori.Array
---@return mori.Array spectrum
---@return number area Int |C| dt
---@return number roughness The same integral of the error of interpolation.
function native.lineshape(edges, values, frequencies) end

return native
