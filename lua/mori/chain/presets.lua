-- The three Hamiltonians of Vulpiani and Baldovin, by the numbers of their equations.
local door = require "mori.door"

---@class mori.chain
local chain = door.namespace "mori.chain"

---@class mori.chain.Preset
---@field sites mori.Count The light particles.
---@field M mori.Positive The intruder's mass.
---@field m? mori.Positive The light particles' mass. Default 1.
---@field k mori.Positive The strength of the springs that hold the intruder.
---@field external? mori.chain.Potential A potential of the intruder's Q.

---@class mori.chain.Rotors: mori.chain.Preset
---@field every mori.Count The intruder is coupled to the sites every, 2 every, ...
---@field epsilon? mori.Positive The strength of the bonds. Default 1.
---@field c? mori.Positive The speed in the kinetic energy. Default 1.

---@param options mori.chain.Preset
---@param bond mori.chain.PotentialName
---@param kinetic mori.chain.Kinetic
---@return mori.chain.Chain
local function with_intruder_in_the_middle(options, bond, kinetic)
  return chain.new{
    sites = options.sites,
    m = options.m,
    kinetic = kinetic,
    bond = { bond, k = options.k },
    intruder = { M = options.M, external = options.external },
  }
end

---Eq. 17: a heavy particle in the middle of a harmonic chain. Until `echo`, its friction is 2√(km)/M.
---@param options mori.chain.Preset
---@return mori.chain.Chain
function chain.harmonic(options)
  return with_intruder_in_the_middle(options, "harmonic", "quadratic")
end

---Eq. 26: a heavy rotor coupled to a chain of rotors. All its energies are bounded, so beta may be negative.
---@param options mori.chain.Rotors
---@return mori.chain.Chain
function chain.rotors(options)
  return chain.new{
    sites = options.sites,
    m = options.m,
    kinetic = "cosine",
    c = options.c,
    bond = { "cosine", k = options.epsilon },
    intruder = {
      M = options.M,
      every = options.every,
      coupling = { "cosine", k = options.k },
      external = options.external,
    },
  }
end

---Eq. 27: cosine bonds and K = 1 - cos(p/√m), whose heavy particle obeys no Langevin equation of one variable.
---@param options mori.chain.Preset
---@return mori.chain.Chain
function chain.cosine(options)
  return with_intruder_in_the_middle(options, "cosine", "unit_cosine")
end
