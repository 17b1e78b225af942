-- Heat currents, which are linear in rho and the auxiliary operators of depth 1.
--
-- With the bath's force B, <Q B> is the sum of phi_k(0) Tr(Q rho_k), and the energy that leaves the
-- bath is <Q dB/dt>. A white remainder counts as the limit of a fast term.
local mori = require "mori"

local heat = {}

local I = mori.complex(0, 1)

---Tr(A m) for each matrix m of an array [time][n][n].
---@param A mori.Operator
---@param matrices mori.Array
---@return mori.Array
function heat.traces(A, matrices)
  local count, n = #matrices, #A
  return matrices:reshape{ count, n * n }:matmul(A:array():transpose():reshape{ n * n })
end

---@param A mori.Operator
---@param B mori.Operator
---@return mori.Operator
local function bracket(A, B)
  return I * mori.op.commutator(A, B)
end

---What the operators of depth 1 say about one bath, as arrays [time][n][n].
---@class mori.heom.Force
---@field force mori.Array The sum of phi_k(0) rho_k.
---@field rate mori.Array The sum of phi_k'(0) rho_k.
---@field im number Im C(0).
---@field white number

---@param h mori.heom.Hierarchy
---@param record mori.Array [time][operator][n][n]
---@return mori.Array rho
---@return mori.heom.Force[]
local function forces_of(h, record)
  local _, factors = h:labels(1)
  local by_operator = record:transpose{ 2, 1, 3, 4 }
  local rho, forces, first = by_operator[1], {}, 2
  for b, expansion in ipairs(h.truncation.expansions) do
    local own = { force = 0 * rho, rate = 0 * rho, im = 0, white = expansion.white }
    for _, block in ipairs(expansion.blocks) do
      own.force, own.im = own.force + factors[first] * by_operator[first], own.im + block.im[1]
      for k, row in ipairs(block.G) do
        own.rate = own.rate - row[1] * factors[first + k - 1] * by_operator[first + k - 1]
      end
      first = first + #block.G
    end
    forces[b] = own
  end
  return rho, forces
end

---The rate of change of Q that the Lindblad terms and the white remainders cause.
---@param Q mori.Operator
---@param system mori.heom.System
---@param forces mori.heom.Force[]
---@return mori.Operator
local function dissipated(Q, system, forces)
  local rate = 0 * Q
  for b, other in ipairs(system.couplings) do
    rate = rate + forces[b].white * bracket(other, bracket(other, Q))
  end
  for _, L in ipairs(system.lindblad) do
    local square = L:dag() * L
    rate = rate + L:dag() * Q * L - 0.5 * (square * Q + Q * square)
  end
  return rate
end

---The sum of f(H) over the terms of the Hamiltonian, for a linear f with a value at each time.
---@param system mori.heom.System
---@param amplitudes mori.Array[]
---@param f fun(H: mori.Operator): mori.Array
---@return mori.Array
local function over_terms(system, amplitudes, f)
  local sum = f(system.H)
  for d, drive in ipairs(system.drives) do
    sum = sum + amplitudes[d] * f(drive.H)
  end
  return sum
end

---@param system mori.heom.System
---@param times mori.Array?
---@return mori.Array[]
local function amplitudes_at(system, times)
  local amplitudes = {}
  for d, f in ipairs(system.amplitudes) do
    local values = times and times:totable() or {}
    for k, t in ipairs(values) do
      values[k] = f(t)
    end
    amplitudes[d] = mori.array(values)
  end
  return amplitudes
end

---The energy that each bath loses in unit time, and that it gives to H, as arrays [bath][time].
---@param system mori.heom.System
---@param h mori.heom.Hierarchy
---@param record mori.Array The operators up to depth 1 or more, [time][operator][n][n].
---@param times mori.Array? Needed if there are drives.
---@return mori.Array leaving
---@return mori.Array arriving
function heat.currents(system, h, record, times)
  local rho, forces = forces_of(h, record)
  local amplitudes = amplitudes_at(system, times)
  local leaving, arriving = {}, {}
  for b, Q in ipairs(system.couplings) do
    local own = forces[b]
    local through_white = over_terms(system, amplitudes, function(H)
      return own.white * heat.traces(bracket(bracket(H, Q), Q), rho)
    end)
    local current = heat.traces(Q, own.rate) + through_white
      + heat.traces(2 * own.im * (Q * Q) + own.white * bracket(dissipated(Q, system, forces), Q), rho)
    for other, coupling in ipairs(own.white ~= 0 and system.couplings or {}) do
      current = current + own.white * heat.traces(bracket(bracket(coupling, Q), Q), forces[other].force)
    end
    leaving[b] = mori.real(current)
    arriving[b] = mori.real(through_white + over_terms(system, amplitudes, function(H)
      return heat.traces(bracket(Q, H), own.force)
    end))
  end
  return mori.stack(leaving), mori.stack(arriving)
end

return heat
