local door = require "mori.door"
local mori = require "mori"
local native = require "mori.native.chain"
local potential = require "mori.chain.potential"

---@class mori
---@field chain mori.chain

---Classical baths: Hamiltonian chains with a heavy intruder, and a bath of Glauber spins.
---@class mori.chain
local chain = door.namespace "mori.chain"

---"quadratic" is p²/2m, "cosine" m c² [1 - cos(p/mc)], "unit_cosine" 1 - cos(p/√m), and
---"relativistic" √(m²c⁴ + p²c²) - mc².
---@alias mori.chain.Kinetic "quadratic"|"cosine"|"unit_cosine"|"relativistic"

---A chain's Hamiltonian. Its particles lie in the order of the chain; an intruder outside it is last.
---@class mori.chain.Chain
---@field sites integer The particles besides the intruder.
---@field masses mori.Array The mass of each particle, the intruder included.
---@field intruder? integer The intruder's place among the particles.
---@field every? integer If the intruder is outside the chain, the spacing of the sites that it touches.
---@field kinetic mori.chain.Kinetic
---@field c number The speed in the kinetic energy.
---@field ends "fixed"|"free"|"periodic"
---@field bond table
---@field onsite? table
---@field external? table
---@field coupling? table
---@field echo? number In a harmonic chain, the time at which sound from the intruder comes back to it.
local Chain = door.class("mori.chain.Chain", { version = 1 })

---@class mori.chain.Intruder
---@field M mori.Positive Its mass.
---@field after? integer The site that it follows in the chain. Default: the middle one.
---@field every? mori.Count Puts it outside the chain, coupled to the sites every, 2 every, ...
---@field coupling? mori.chain.Potential The potential of Q - q at each of those sites.
---@field external? mori.chain.Potential A potential of Q alone.

---@class mori.chain.New
---@field sites mori.Count The light particles, at most 1e8.
---@field bond mori.chain.Potential The potential of q[i] - q[i-1].
---@field onsite? mori.chain.Potential The potential of each light particle's q.
---@field m? mori.Positive|mori.ArrayLike The light particles' mass, or one for each. Default 1.
---@field kinetic? mori.chain.Kinetic Default "quadratic".
---@field c? mori.Positive The speed in a cosine or relativistic kinetic energy. Default 1.
---@field ends? "fixed"|"free"|"periodic" Fixed ends, the default, are walls at q = 0.
---@field intruder? mori.chain.Intruder

local MOST_SITES = 1e8

---@param options mori.chain.New
---@return integer? place
local function place_intruder(options)
  local intruder, sites = options.intruder, options.sites
  if not intruder then
    return nil
  elseif intruder.every and intruder.after then
    door.fail("`after` puts the intruder in the chain and `every` outside it. Keep one.")
  end
  local after = intruder.every and sites or intruder.after or sites // 2
  if after < 0 or after > sites then
    door.fail("after = %d is no site: use 0 to %d", after, sites)
  end
  return math.tointeger(after + 1)
end

---@param options mori.chain.New
---@param place integer?
---@return mori.Array
local function list_masses(options, place)
  local sites, m = options.sites, options.m or 1
  local light = type(m) == "number" and mori.full(sites, m) or mori.asarray(m --[[@as mori.Array]], "m")
  if light.rank ~= 1 or #light ~= sites then
    door.fail("m has the shape %s; give one mass, or a list of %d", table.concat(light.shape, " x "), sites)
  elseif not place then
    return light:copy()
  end
  return mori.concat{ light:slice{ 1, place - 1 }, { options.intruder.M }, light:slice{ place, sites } }
end

---Sound crosses a bond in the time √(m/k).
---@param self mori.chain.Chain
---@return number?
local function echo_time(self)
  local quadratic = self.kinetic == "quadratic"
  if not self.intruder or self.every or self.onsite or not quadratic or not potential.is_harmonic(self.bond) then
    return nil
  end
  local before, after = self.intruder - 1, self.sites + 1 - self.intruder
  local nearest = math.min(before, after) > 0 and math.min(before, after) or self.sites
  local mean_mass = (self.masses:sum() - self.masses[self.intruder]) / self.sites
  return (self.ends == "periodic" and self.sites or 2 * nearest) * math.sqrt(mean_mass / self.bond.k)
end

---A chain with H = Σ K(p) + Σ bond(q[i] - q[i-1]) + Σ onsite(q), and an intruder if wanted.
---@param options mori.chain.New
---@return mori.chain.Chain
function chain.new(options)
  if options.sites >= MOST_SITES then
    door.fail("sites = %g is too many; a chain has fewer than %g", options.sites, MOST_SITES)
  end
  local kinetic = options.kinetic or "quadratic"
  if options.c and kinetic ~= "cosine" and kinetic ~= "relativistic" then
    door.fail('the %s kinetic energy has no c. Set kinetic = "cosine" or "relativistic".', kinetic)
  end
  local intruder, place = options.intruder or {}, place_intruder(options)
  local self = setmetatable({
    sites = math.tointeger(options.sites),
    masses = list_masses(options, place),
    intruder = place,
    every = intruder.every,
    kinetic = kinetic,
    c = options.c or 1,
    ends = options.ends or "fixed",
    bond = potential.read(options.bond, "bond"),
    onsite = potential.read(options.onsite, "onsite"),
    external = potential.read(intruder.external, "external"),
    coupling = potential.read(intruder.coupling, "coupling"),
  }, Chain)
  native.check(self)
  self.echo = echo_time(self)
  return self
end

---The intruder or, with none, the middle particle.
---@private
---@return integer
function Chain:watched()
  return self.intruder or (self.sites + 1) // 2
end

---The kinetic energy K(P) of the intruder or, with none, of the middle particle.
---@param P number|mori.ArrayLike
---@return number|mori.Array
function Chain:kinetic_energy(P)
  return native.kinetic_energy(self, self.masses[self:watched()], P)
end

---Its velocity K'(P).
---@param P number|mori.ArrayLike
---@return number|mori.Array
function Chain:velocity(P)
  return native.velocity(self, self.masses[self:watched()], P)
end

---@return string
function Chain:__tostring()
  local parts = { ("chain of %d sites, %s ends, %s kinetic energy"):format(self.sites, self.ends, self.kinetic) }
  if self.intruder then
    local where = self.every and ("touching every %d sites"):format(self.every)
      or ("after site %d"):format(self.intruder - 1)
    parts[2] = ("intruder of mass %g %s"):format(self.masses[self.intruder], where)
  end
  for _, role in ipairs{ "bond", "onsite", "coupling", "external" } do
    parts[#parts + 1] = self[role] and role .. " " .. potential.describe(self[role]) or nil
  end
  return table.concat(parts, "; ")
end
