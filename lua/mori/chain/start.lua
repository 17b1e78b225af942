-- The states that a chain starts from.
local door = require "mori.door"
local mori = require "mori"
local native = require "mori.native.chain"

---@class mori.chain.Chain
local Chain = door.class "mori.chain.Chain"

---Positions and momenta, as [particle] for all replicas alike or as [replica][particle].
---@class mori.chain.State
---@field q? mori.ArrayLike Default 0.
---@field p? mori.ArrayLike Default 0.
---@field time? number Where the clock starts. Default 0.
---@field dt? mori.Positive The step of the run that ended here; it is kept if it holds the energy.
---@field scheme? mori.chain.Scheme That run's scheme.

---@param chain mori.chain.Chain
---@param state mori.chain.State
---@param key "q"|"p"
---@return mori.Array
local function read_coordinate(chain, state, key)
  local particles = #chain.masses
  local values = state[key] and mori.asarray(state[key], key) or mori.zeros(particles)
  local shape = values.shape
  if #shape > 2 or shape[#shape] ~= particles or shape[1] == 0 then
    door.fail("the state's %s has the shape %s, but the chain has %d particles%s", key,
      table.concat(shape, " x "), particles, chain.intruder and ", its intruder included" or "")
  end
  return values
end

---A state with both q and p as [replica][particle].
---@private
---@param state mori.chain.State
---@param replicas integer?
---@return table
function Chain:complete(state, replicas)
  local full = { q = read_coordinate(self, state, "q"), p = read_coordinate(self, state, "p") }
  for _, key in ipairs{ "q", "p" } do
    local count = full[key].rank == 2 and #full[key]
    if count and replicas and count ~= replicas then
      door.fail("the state's %s has %d replicas, not %d", key, count, replicas)
    end
    replicas = count or replicas
  end
  for key, values in pairs(full) do
    full[key] = values.rank == 2 and values or mori.full({ replicas or 1, #self.masses }, values)
  end
  return full
end

---@class mori.chain.Equilibrium
---@field beta number The inverse temperature; zero or negative only if every energy is bounded.
---@field replicas? mori.Count Default 1.
---@field seed? mori.Seed

---Independent draws of all positions and momenta from exp(-beta H).
---@param options mori.chain.Equilibrium
---@return mori.chain.State
function Chain:equilibrium(options)
  return native.equilibrium(self, options.beta, options.replicas or 1, options.seed or math.random(0))
end

---The energy of each replica of a state.
---@param state mori.chain.State
---@return mori.Array
function Chain:energy(state)
  return native.energy(self, self:complete(state))
end

---@class mori.chain.Waves
---@field modes mori.Count[] The number of half wavelengths in each wave.
---@field energy mori.Positive The energy of all of them together, shared equally.
---@field replicas? mori.Count Default 1.
---@field seed? mori.Seed

---A start far from equilibrium: standing sine waves between the walls, with random phases.
---The energy is exact for harmonic bonds and equal masses.
---@param options mori.chain.Waves
---@return mori.chain.State
function Chain:waves(options)
  local particles, k = #self.masses, self.bond.k
  if self.ends ~= "fixed" or self.every or self.bond.kind == "sine" or not (k and k > 0) then
    door.fail("waves need fixed ends, a named bond with k > 0, and any intruder inside the chain")
  elseif #options.modes == 0 then
    door.fail("modes is empty. List the waves, as in { 1, 2, 3 }.")
  end
  local replicas, share = options.replicas or 1, options.energy / #options.modes
  local phases = 2 * math.pi * mori.random.uniform{ shape = { #options.modes, replicas, 1 }, seed = options.seed }
  local q, p = 0, 0
  for i, mode in ipairs(options.modes) do
    if mode > particles then
      door.fail("a chain of %d particles has no mode %d", particles, mode)
    end
    local wavenumber = math.pi * mode / (particles + 1)
    local wave = mori.sin(wavenumber * mori.linspace(1, particles, particles))
    local stiffness = 2 * k * (particles + 1) * math.sin(wavenumber / 2) ^ 2
    local inertia = (self.masses * wave * wave):sum()
    q = q + math.sqrt(2 * share / stiffness) * mori.cos(phases[i]) * wave
    p = p + math.sqrt(2 * share / inertia) * mori.sin(phases[i]) * (self.masses * wave)
  end
  return { q = q, p = p }
end
