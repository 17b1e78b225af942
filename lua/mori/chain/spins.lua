-- An oscillator in a bath of Glauber spins, and the Langevin equation that fast spins leave.
local Path = require "mori.chain.path"
local clock = require "mori.chain.clock"
local door = require "mori.door"
local mori = require "mori"
local native = require "mori.native.chain"
local potential = require "mori.chain.potential"

---@class mori.chain
local chain = door.namespace "mori.chain"

---H = K(P) + U(Q) - mu g(Q) Σσ, where each spin flips at the rate (rate/2) [1 - σ tanh(beta mu g)].
---@class mori.chain.Spins
---@field spins integer
---@field mu number
---@field rate number
---@field M number
---@field kinetic mori.chain.Kinetic
---@field c number
---@field potential table
---@field coupling table
local Spins = door.class("mori.chain.Spins", { version = 1 })

---Eq. 15: dQ = K'(P) dt and dP = [force(Q) - friction(Q) K'(P)] dt + √(2 diffusion(Q)) dW.
---@class mori.chain.Effective
---@field bath mori.chain.Spins
---@field beta number
local Effective = door.class("mori.chain.Effective", { version = 1 })

---@class mori.chain.SpinOptions
---@field spins mori.Count How many there are, at most 1e9.
---@field mu number The strength of the coupling.
---@field rate mori.Positive The rate at which their magnetisation relaxes.
---@field potential? mori.chain.Potential U. Default "cosine", 1 - cos Q.
---@field coupling? mori.chain.Potential g. Default "sine".
---@field kinetic? mori.chain.Kinetic Default "cosine", which is 1 - cos P with M = c = 1.
---@field M? mori.Positive The oscillator's mass. Default 1.
---@field c? mori.Positive Default 1.

---An oscillator coupled to Ising spins that a thermostat flips. With the defaults, beta may be negative.
---@param options mori.chain.SpinOptions
---@return mori.chain.Spins
function chain.spins(options)
  return setmetatable({
    spins = math.tointeger(options.spins),
    mu = options.mu,
    rate = options.rate,
    M = options.M or 1,
    kinetic = options.kinetic or "cosine",
    c = options.c or 1,
    potential = potential.read(options.potential or "cosine", "potential"),
    coupling = potential.read(options.coupling or "sine", "coupling"),
  }, Spins)
end

---One value for all replicas, or one for each. What is left out is drawn from equilibrium.
---@class mori.chain.SpinState
---@field Q? number|mori.ArrayLike
---@field P? number|mori.ArrayLike
---@field magnetisation? number|mori.ArrayLike Σσ. By default the spins are in equilibrium at Q.
---@field time? number Where the clock starts. Default 0.

---@class mori.chain.SpinSimulate
---@field time mori.Positive How long each replica runs.
---@field sample? mori.Positive The time between samples. Default: a thousandth of `time`.
---@field start? mori.chain.Path|mori.chain.SpinState A path to continue, or a state. Default: equilibrium.
---@field replicas? mori.Count Default: those of `start`, or 1.
---@field seed? mori.Seed

---@class mori.chain.SpinRun: mori.chain.SpinSimulate
---@field beta number The inverse temperature of the thermostat.

local VARIABLES = { "Q", "P", "magnetisation" }

---What the engine is told, and the time of the start.
---@param options mori.chain.SpinSimulate
---@return table run
---@return number from
local function plan(options)
  local start = options.start or {}
  start = start.state or start --[[@as table]]
  if start.q then
    door.fail("start is the path of a chain. Give a path of a spin bath, or { Q = ..., P = ... }.")
  end
  local run = { replicas = options.replicas } ---@type table<string, any>
  for _, name in ipairs(VARIABLES) do
    run.replicas = run.replicas or start[name] and type(start[name]) ~= "number" and #start[name] or nil
  end
  run.replicas = run.replicas or 1
  for _, name in ipairs(VARIABLES) do
    run[name] = type(start[name]) == "number" and mori.full(run.replicas, start[name]) or start[name]
  end
  run.sample, run.samples = clock.read(options)
  return run, start.time or 0
end

---@param bath mori.chain.Spins
---@param beta number
---@param options mori.chain.SpinSimulate
---@param effective boolean
---@return mori.chain.Path
local function simulate(bath, beta, options, effective)
  local seed = options.seed or math.random(0)
  local run, from = plan(options)
  -- A continued run must not meet the same noise again under the same seed.
  run.seed, run.effective = seed ~ string.unpack("i8", string.pack("d", from)), effective
  local path = native.run_spins(bath, beta, run)
  path.times, path.sample, path.beta = clock.times(from, run.sample, run.samples), run.sample, beta
  path.state = { time = path.times[run.samples] }
  for _, name in ipairs(VARIABLES) do
    path.state[name] = path[name] and path[name]:slice({}, run.samples):copy()
  end
  path.parameters = { system = tostring(bath), beta = beta, seed = seed, effective = effective }
  return setmetatable(path, Path)
end

---Simulates the oscillator and its spins, flip by flip.
---@param options mori.chain.SpinRun
---@return mori.chain.Path
function Spins:run(options)
  return simulate(self, options.beta, options, false)
end

---The Langevin equation that holds when the spins are much faster than the oscillator.
---@param options { beta: number }
---@return mori.chain.Effective
function Spins:effective(options)
  native.effective(self, options.beta, { 0 }, false)
  return setmetatable({ bath = self, beta = options.beta }, Effective)
end

---@return string
function Spins:__tostring()
  return ("%d spins of rate %g; %s kinetic energy, mass %g; potential %s; coupling %g times %s"):format(self.spins,
    self.rate, self.kinetic, self.M, potential.describe(self.potential), self.mu, potential.describe(self.coupling))
end

---@param self mori.chain.Effective
---@param name string
---@param Q number|mori.ArrayLike
---@return any
local function evaluate(self, name, Q)
  local single = type(Q) == "number"
  local points = single and { Q } or Q --[[@as mori.Array]]
  local values = native.effective(self.bath, self.beta, points, name == "density")[name]
  return single and values[1] or values
end

---U - (N/beta) ln cosh(beta mu g).
---@param Q number|mori.ArrayLike
---@return number|mori.Array
function Effective:potential(Q)
  return evaluate(self, "potential", Q)
end

---Minus the slope of that potential.
---@param Q number|mori.ArrayLike
---@return number|mori.Array
function Effective:force(Q)
  return evaluate(self, "force", Q)
end

---N mu² g'² sech²(beta mu g) / rate.
---@param Q number|mori.ArrayLike
---@return number|mori.Array
function Effective:diffusion(Q)
  return evaluate(self, "diffusion", Q)
end

---beta times the diffusion.
---@param Q number|mori.ArrayLike
---@return number|mori.Array
function Effective:friction(Q)
  return self.beta * evaluate(self, "diffusion", Q)
end

---The density of Q in equilibrium, over one period if it has one. It holds at any rate of the spins.
---@param Q number|mori.ArrayLike
---@return number|mori.Array
function Effective:density(Q)
  return evaluate(self, "density", Q)
end

---Simulates the effective equation, from the same kinds of start as the spin bath itself.
---@param options mori.chain.SpinSimulate
---@return mori.chain.Path
function Effective:simulate(options)
  return simulate(self.bath, self.beta, options, true)
end
