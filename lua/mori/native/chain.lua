---@meta mori.native.chain

---The engine of chains and of the spin bath.
---@class mori.native.chain
local native = {}

---Raises an error unless the chain is well formed.
---@param chain mori.chain.Chain
function native.check(chain) end

---Independent draws from exp(-beta H): `q` and `p`, each [replica][particle].
---@param chain mori.chain.Chain
---@param beta number
---@param replicas integer
---@param seed integer
---@return table
function native.equilibrium(chain, beta, replicas, seed) end

---The energy of each replica.
---@param chain mori.chain.Chain
---@param state table `q` and `p`, each [replica][particle].
---@return mori.Array
function native.energy(chain, state) end

---The fields of a path, but for its times.
---@param chain mori.chain.Chain
---@param state table `q` and `p`, each [replica][particle].
---@param run table `sample`, `samples`, `watch`; `tol`, `dt`, `scheme`, `order`, `adapt`, `snapshots`.
---@return table
function native.integrate(chain, state, run) end

---K(P) for the `kinetic` and `c` of a chain or spin bath.
---@param system table
---@param mass number
---@param P number|mori.ArrayLike
---@return any
function native.kinetic_energy(system, mass, P) end

---K'(P), likewise.
---@param system table
---@param mass number
---@param P number|mori.ArrayLike
---@return any
function native.velocity(system, mass, P) end

---The fields of a spin bath's path, but for its times and state.
---@param bath mori.chain.Spins
---@param beta number
---@param run table `sample`, `samples`, `replicas`, `seed`, `effective`; `Q`, `P`, `magnetisation` to start from.
---@return table
function native.run_spins(bath, beta, run) end

---The `potential`, `force`, `diffusion` and, if asked for, `density` of the effective equation at each Q.
---@param bath mori.chain.Spins
---@param beta number
---@param Q mori.ArrayLike
---@param with_density boolean
---@return table<string, mori.Array>
function native.effective(bath, beta, Q, with_density) end

return native
