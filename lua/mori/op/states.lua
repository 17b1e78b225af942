-- Kets, the operators of oscillators and spins, and thermal states.
local arrays = require "mori.native.array"
local door = require "mori.door"
local mori = require "mori"
local native = require "mori.native.quantum"
local temperature = require "mori.bath.temperature"

local as_operator, freeze, linalg = arrays.as_operator, arrays.freeze, mori.linalg

---@class mori.op
local op = door.namespace "mori.op"

---The k-th of n basis states. For an oscillator, k = 1 is the vacuum.
---@param n mori.Count
---@param k mori.Index
---@return mori.Array
function op.ket(n, k)
  if k > n then
    door.fail("there is no level %d among %d; levels count from 1.", k, n)
  end
  local ket = mori.zeros(n, "complex")
  ket[k] = 1
  return ket
end

---The coherent state |alpha> of an oscillator, cut to n levels and normalised.
---@param n mori.Count
---@param alpha number|mori.Complex
---@return mori.Array
function op.coherent(n, alpha)
  local size = mori.abs(alpha)
  if size == 0 then
    return op.ket(n, 1)
  end
  local quanta = mori.range(0, n - 1)
  local log_factorials = mori.log(mori.maximum(quanta, 1)):cumsum()
  local ket = mori.exp(quanta * mori.complex(math.log(size), mori.angle(alpha)) - (log_factorials + size ^ 2) / 2)
  local norm = linalg.norm(ket)
  if norm < 0.99 or norm ~= norm then
    door.fail("%d levels hold only %.2g of the state with |alpha| = %g. Take about %.0f.",
      n, norm ^ 2, size, size ^ 2 + 5 * size + 5)
  end
  return ket / norm
end

---The density matrix |ket><ket|. A matrix is returned as an operator.
---@param state mori.OperatorLike
---@return mori.Operator
function op.density(state)
  local given = mori.asarray(state, "the state")
  return op(given.rank == 1 and linalg.outer(given, given:conj()) or given)
end

---The operator with these values just above its diagonal, or with `below`, just below.
---@param n integer
---@param element fun(k: mori.Array): mori.Array Its values, for k = 1 to n - 1.
---@param below boolean?
---@return mori.Operator
local function beside_diagonal(n, element, below)
  local operator = op.zeros(n)
  if n > 1 then
    operator:array():flatten():slice{ below and n + 1 or 2, n * n, n + 1 }:assign(element(mori.range(1, n - 1)))
  end
  return operator
end

---The lowering operator of an oscillator with n levels.
---@param n mori.Count
---@return mori.Operator
function op.destroy(n)
  return beside_diagonal(n, mori.sqrt)
end

---The raising operator of an oscillator with n levels.
---@param n mori.Count
---@return mori.Operator
function op.create(n)
  return beside_diagonal(n, mori.sqrt, true)
end

---The number of quanta, from 0 to n - 1.
---@param n mori.Count
---@return mori.Operator
function op.number(n)
  return op.diag(mori.range(0, n - 1))
end

---Raises a qubit to sz = +1, which is its first level.
op.sp = freeze(op.projector(2, 1, 2))

---Lowers a qubit to sz = -1.
op.sm = freeze(op.projector(2, 2, 1))

---The three components of a spin j, with m = j first.
---@param j mori.Positive A multiple of 1/2.
---@return mori.Operator Jx
---@return mori.Operator Jy
---@return mori.Operator Jz
function op.spin(j)
  local n = math.tointeger(2 * j + 1)
  if not n or n == 1 then
    door.fail("j = %g; a spin is a multiple of 1/2, such as 0.5 or 3.", j)
  end
  ---@cast n -nil
  local up = beside_diagonal(n, function(k) return mori.sqrt(k * (n - k)) end)
  return (up + up:dag()) / 2, (up - up:dag()) / mori.complex(0, 2), j - op.number(n)
end

---The thermal state exp(-H/T) / Z. At T = 0 it is the even mixture of the ground states.
---@param H mori.OperatorLike
---@param options mori.Temperature
---@return mori.Operator
function op.gibbs(H, options)
  local T = temperature.of(options)
  local energies, vectors = linalg.eigh(H)
  local excess = energies - energies[1]
  local rounding = 1e-14 * #energies * math.max(energies[#energies], -energies[1])
  local weights = T > rounding and mori.exp(excess / -T) or mori.where(excess:le(rounding), 1, 0)
  return as_operator(linalg.matmul(vectors * (weights / weights:sum()), vectors:transpose():conj()))
end

---The state of some subsystems, as in `op.partial_trace(rho, { 2, 3 }, 1)`.
---@param state mori.OperatorLike A ket or an operator on the whole.
---@param sizes mori.Count[] The levels of each subsystem, in the order of `op.kron`.
---@param keep mori.Index|mori.Index[] The subsystems to keep, in the order wanted.
---@return mori.Operator
function op.partial_trace(state, sizes, keep)
  return native.partial_trace(state, sizes, type(keep) == "table" and keep or { keep })
end
