-- A first guess at how long a system takes to settle, and so at the time over which its baths matter.
local mori = require "mori"

local relaxation = {}

-- In periods of the system.
local SHORTEST, LONGEST = 10, 1e6

---A frequency that the system has, even if its H has none.
---@param system mori.heom.System
---@return number
local function own_frequency(system)
  local frequency = system.frequency
  for b, bath in ipairs(frequency == 0 and system.baths or {}) do
    frequency = math.max(frequency, math.abs(bath:reorganisation()) * system.spreads[b] ^ 2)
  end
  return frequency > 0 and frequency or 1
end

---The golden-rule rates [to][from] between the eigenstates of H.
---@param system mori.heom.System
---@param frequency number
---@return mori.Array
local function transition_rates(system, frequency)
  local n = system.levels
  local energies, vectors = system.H:eigh()
  local turn, rates = mori.op(vectors), mori.zeros{ n, n }
  local released = energies:reshape{ 1, n } - energies:reshape{ n, 1 }
  -- A spectrum may be infinite at zero.
  released = mori.where(released:abs():lt(1e-3 * frequency), 1e-3 * frequency, released)
  local function squared_elements(A)
    return (turn:dag() * A * turn):array():abs() ^ 2
  end
  for b, bath in ipairs(system.baths) do
    rates = rates + squared_elements(system.couplings[b]) * mori.abs(bath:spectrum(released))
  end
  for _, L in ipairs(system.lindblad) do
    rates = rates + squared_elements(L)
  end
  return rates
end

---The slowest of the times in which populations relax; 0 if none does.
---@param rates mori.Array
---@return number
local function slowest_time(rates)
  local decays = mori.linalg.eig(mori.linalg.diag(rates:sum{ axis = 1 }) - rates):abs()
  decays = decays:select(decays:gt(1e-10 * rates:max()))
  return #decays > 0 and 1 / decays:min() or 0
end

---The last of these times at which C(t) still has a tenth of its size.
---@param bath mori.bath.Bath
---@param times mori.Array
---@return number
local function memory(bath, times)
  local sizes = mori.abs(bath:correlation(times))
  local lasting = times:select(sizes:gt(sizes:max() / 10))
  return #lasting > 0 and lasting[#lasting] or 0
end

---@param system mori.heom.System
---@param remembered mori.bath.Bath[] The baths whose memory counts.
---@return number
local function longest_time(system, remembered)
  local frequency = own_frequency(system)
  local time = math.max(SHORTEST / frequency, 3 * slowest_time(transition_rates(system, frequency)))
  for _, bath in ipairs(remembered) do
    time = math.max(time, memory(bath, mori.geomspace(0.1 / frequency, 1e4 / frequency, 60)))
  end
  return math.min(time, LONGEST / frequency)
end

---For which a disturbance lasts.
---@param system mori.heom.System
---@return number
function relaxation.time(system)
  return longest_time(system, system.baths)
end

---On which the steady state depends. An equilibrium does not feel how long its baths remember.
---@param system mori.heom.System
---@return number
function relaxation.steady_time(system)
  local thermal = #system.lindblad == 0
  for _, bath in ipairs(system.baths) do
    thermal = thermal and bath.T ~= nil and bath.T == system.baths[1].T
  end
  return longest_time(system, thermal and {} or system.baths)
end

return relaxation
