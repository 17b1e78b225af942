-- What can be measured on states, each of which is a ket or a density matrix.
local door = require "mori.door"
local mori = require "mori"
local native = require "mori.native.quantum"

local linalg = mori.linalg

---@class mori.op
local op = door.namespace "mori.op"

---@param a mori.OperatorLike
---@param b mori.OperatorLike
local function check_same_size(a, b)
  if #a ~= #b then
    door.fail("the arguments have %d and %d levels. Give them the same size.", #a, #b)
  end
end

---The mean of A in a state: a number if A is Hermitian and so is the state, and otherwise complex.
---@param A mori.OperatorLike
---@param state mori.OperatorLike
---@return any
function op.expect(A, state)
  local operator, given = op(A), mori.asarray(state, "the state")
  check_same_size(operator, given)
  local pure = given.rank == 1
  local mean = pure and linalg.matmul(given:conj(), operator * given)
    or (operator:array():transpose() * op(given):array()):sum()
  return operator:is_hermitian() and (pure or op(given):is_hermitian()) and mean.re or mean
end

---The von Neumann entropy, -Tr(rho ln rho). Divide by ln 2 for bits.
---@param state mori.OperatorLike
---@return number
function op.entropy(state)
  local weights = native.mixture(state, "the state", false)
  return math.abs(linalg.matmul(weights, weights:log()))
end

---Tr(rho^2).
---@param state mori.OperatorLike
---@return number
function op.purity(state)
  local weights = native.mixture(state, "the state", false)
  return linalg.matmul(weights, weights)
end

---The fidelity Tr sqrt(sqrt(a) b sqrt(a)), which is |<a|b>| for kets. Like QuTiP's, it is not squared.
---@param a mori.OperatorLike
---@param b mori.OperatorLike
---@return number
function op.fidelity(a, b)
  local _, left = native.mixture(a, "the first state", true)
  local _, right = native.mixture(b, "the second state", true)
  check_same_size(a, b)
  return math.min(native.singular_values(linalg.matmul(left:conj(), right:transpose())):sum(), 1)
end

---Half the trace norm of a - b.
---@param a mori.OperatorLike
---@param b mori.OperatorLike
---@return number
function op.trace_distance(a, b)
  native.mixture(a, "the first state", false)
  native.mixture(b, "the second state", false)
  check_same_size(a, b)
  return native.singular_values(op.density(a):array() - op.density(b):array()):sum() / 2
end

local SPIN_FLIP = op.kron(op.sy, op.sy):array()

---Wootters's concurrence of two qubits: 0 if they are separable, and 1 for a Bell state.
---@param state mori.OperatorLike
---@return number
function op.concurrence(state)
  local _, kets = native.mixture(state, "the state", true)
  if #state ~= 4 then
    door.fail("the state has %d levels, and two qubits have 4. Reduce it with op.partial_trace.", #state)
  end
  local values = native.singular_values(linalg.matmul(linalg.matmul(kets, SPIN_FLIP), kets:transpose()))
  return math.max(2 * values[1] - values:sum(), 0)
end
