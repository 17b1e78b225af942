local mori = require "mori"
local support = require "support"
local near, fails = support.near, support.fails

local POTENTIALS = {
  harmonic = function(x) return 0.7 * x ^ 2 / 2 end,
  fput = function(x) return 0.7 * x ^ 2 / 2 + 0.3 * x ^ 3 / 3 + 0.5 * x ^ 4 / 4 end,
  cosine = function(x) return 0.7 * (1 - math.cos(x)) end,
  sine = function(x) return 0.7 * math.sin(x) end,
  linear = function(x) return 0.7 * x end,
}

local KINETICS = {
  quadratic = function(p, m) return p ^ 2 / (2 * m) end,
  cosine = function(p, m, c) return m * c ^ 2 * (1 - math.cos(p / (m * c))) end,
  unit_cosine = function(p, m) return 1 - math.cos(p / math.sqrt(m)) end,
  relativistic = function(p, m, c) return math.sqrt(m ^ 2 * c ^ 4 + p ^ 2 * c ^ 2) - m * c ^ 2 end,
}

local function pick(list)
  return list[math.random(#list)]
end

local function named(name)
  return name == "fput" and { name, k = 0.7, alpha = 0.3, beta = 0.5 } or { name, k = 0.7 }
end

---Options for a chain of any kind.
local function random_chain()
  local sites, masses = math.random(2, 70), {}
  for i = 1, sites do
    masses[i] = 0.5 + math.random()
  end
  local names = { "harmonic", "fput", "cosine", "sine", "linear" }
  local options = { sites = sites, m = pick{ 1.5, masses }, ends = pick{ "fixed", "free", "periodic" } }
  options.kinetic = pick{ "quadratic", "cosine", "unit_cosine", "relativistic" }
  options.c = (options.kinetic == "cosine" or options.kinetic == "relativistic") and 1.3 or nil
  options.bond, options.onsite = named(pick(names)), pick{ named(pick(names)), false } or nil
  options.intruder = pick{
    false,
    { M = 4, after = math.random(0, sites), external = named(pick(names)) },
    { M = 4, every = math.random(sites), coupling = named(pick(names)), external = named(pick(names)) },
  } or nil
  return options
end

---The Hamiltonian, term by term.
local function hamiltonian(options, chain, q, p)
  local intruder = options.intruder or {}
  local links = #q - (intruder.every and 1 or 0)
  local function V(term, x)
    return term and POTENTIALS[term[1]](x) or 0
  end
  local sum = options.ends == "fixed" and V(options.bond, q[1]) + V(options.bond, -q[links])
    or options.ends == "periodic" and V(options.bond, q[1] - q[links]) or 0
  for i = 1, #q do
    sum = sum + KINETICS[options.kinetic](p[i], chain.masses[i], options.c)
      + (i == chain.intruder and V(intruder.external, q[i]) or V(options.onsite, q[i]))
    sum = sum + (i < links and V(options.bond, q[i + 1] - q[i]) or 0)
    sum = sum + (intruder.every and i <= links and i % intruder.every == 0 and V(intruder.coupling, q[#q] - q[i]) or 0)
  end
  return sum
end

describe("a chain of any kind", function()
  it("has the energy of its Hamiltonian, and moves along its gradient", function()
    math.randomseed(1)
    for seed = 1, 60 do
      local options = random_chain()
      local chain, replicas = mori.chain.new(options), pick{ 1, 19 }
      local shape = { replicas, #chain.masses }
      local start = { q = mori.random.normal{ shape = shape, seed = seed },
        p = mori.random.normal{ shape = shape, seed = 100 + seed } }
      local q, p = start.q[replicas]:totable(), start.p[replicas]:totable()
      near(hamiltonian(options, chain, q, p), chain:energy(start)[replicas], 1e-10)

      local moved = chain:run{ start = start, time = 1e-7, dt = 1e-7 }.state
      local function slope(of, i)
        local x = of[i]
        of[i] = x + 1e-5
        local above = hamiltonian(options, chain, q, p)
        of[i] = x - 1e-5
        local below = hamiltonian(options, chain, q, p)
        of[i] = x
        return (above - below) / 2e-5
      end
      for _, i in ipairs{ 1, math.random(#q), chain.intruder or 1, #q - 1, #q } do
        near(slope(p, i), (moved.q[replicas][i] - q[i]) / 1e-7, 1e-4)
        near(-slope(q, i), (moved.p[replicas][i] - p[i]) / 1e-7, 1e-4)
      end
    end
  end)
end)

describe("a harmonic chain", function()
  it("carries a pulse as the Bessel function J0", function()
    local chain, p = mori.chain.new{ sites = 301, bond = { "harmonic", k = 4 } }, mori.zeros(301)
    p[151] = 1
    local path = chain:run{ start = { p = p }, time = 2.5, sample = 0.25, tol = 1e-10 }
    near(0.7651976865579666, path.P[1][2], 1e-8)
    near(-0.2459357644513483, path.P[1][11], 1e-8)
  end)

  it("damps a heavy particle at the rate 2 sqrt(km) / M, until the echo", function()
    local chain, p = mori.chain.harmonic{ sites = 2000, M = 200, m = 1, k = 2500 }, mori.zeros(2001)
    p[chain.intruder] = 1
    local path = chain:run{ start = { p = p }, time = 44, sample = 1 }
    near(0.5, math.log(path.P[1][2] / path.P[1][4]) / 2, 0.004)
    near(40, path.echo, 1e-9)
    assert.is_true(math.abs(path.P[1][40]) < 1e-4 and math.abs(path.P[1][43]) > 0.5)
    assert.matches("comes back to the intruder at t = 40", tostring(path))
  end)

  it("keeps the energy of standing waves in their own modes", function()
    local chain = mori.chain.new{ sites = 31, bond = { "harmonic", k = 3 }, m = 2 }
    local start = chain:waves{ modes = { 2, 4 }, energy = 5, replicas = 3, seed = 1 }
    near({ 5, 5, 5 }, chain:energy(start), 1e-10)
    near(0, mori.abs(chain:run{ start = start, time = 50 }.Q):max(), 1e-10) -- both have a node in the middle
  end)
end)

describe("a run", function()
  local rotors = mori.chain.rotors{ sites = 45, M = 8, k = 0.5, every = 15, c = 2 }

  it("records the intruder from the start, with its momentum wrapped", function()
    local path = rotors:run{ beta = 0.01, time = 30, sample = 0.5, replicas = 17, seed = 1, snapshots = true }
    assert.same({ 17, 61 }, path.P.shape)
    assert.same({ 17, 61, 46 }, path.q.shape)
    near({ 0, 30, 32 * math.pi }, { path.times[1], path.times[61], path.period }, 1e-12)
    assert.is_true(mori.abs(path.P):max() <= path.period / 2)
    near(path.q:slice({}, {}, 46), path.Q, 0)
    near(2 * mori.sin(path.p:slice({}, {}, 46) / 16), path.velocity, 1e-12)
    near(path.velocity, rotors:velocity(path.P), 1e-12)
    near(64, rotors:kinetic_energy(16 * math.pi), 1e-12)
  end)

  it("is continued bit for bit", function()
    local first = rotors:run{ beta = 1, time = 20, sample = 1, replicas = 3, seed = 5, tol = 1e-7 }
    local second = rotors:run{ start = first, time = 20, sample = 1 }
    local whole = rotors:run{ beta = 1, time = 40, sample = 1, replicas = 3, seed = 5, dt = first.dt,
      scheme = first.scheme }
    near(20, second.times[1], 0)
    near(whole.P:slice({}, { 21, 41 }), second.P, 0)
  end)

  it("takes shorter steps when it is continued on a stiffer chain", function()
    local function chain(k)
      return mori.chain.new{ sites = 20, bond = { "harmonic", k = k } }
    end
    local soft = chain(1):run{ beta = 1, time = 5, sample = 1, seed = 1 }
    assert.is_true(chain(400):run{ start = soft, time = 5, sample = 1 }.energy_error <= 1e-5)
  end)

  it("gives the same result on any number of threads", function()
    local function run(threads)
      local before = mori.threads()
      mori.threads(threads)
      local path = rotors:run{ beta = -1, time = 50, sample = 1, replicas = 70, seed = 3 }
      mori.threads(before)
      return { path.P:totable(), path.beta, path.energy_error }
    end
    assert.same(run(1), run(3))
  end)

  it("conserves the total momentum of a ring", function()
    local ring = mori.chain.new{ sites = 40, bond = { "fput", alpha = 1, beta = 1 }, ends = "periodic" }
    local path = ring:run{ beta = 1, time = 50, sample = 50, seed = 1, snapshots = true }
    near(path.p[1][1]:sum(), path.p[1][2]:sum(), 1e-11)
  end)
end)

describe("a potential that is a function", function()
  it("moves the chain as the named one does", function()
    for _, name in ipairs{ "fput", "cosine" } do
      local period = name == "cosine" and 2 * math.pi or nil
      local function chain(V)
        return mori.chain.new{ sites = 20, bond = V, onsite = V,
          intruder = { M = 3, every = 5, coupling = V, external = V } }
      end
      local start = chain(named(name)):equilibrium{ beta = 1, replicas = 2, seed = 1 }
      local options = { start = start, time = 5, sample = 1, dt = 0.05 }
      near(chain(named(name)):run(options).P, chain{ POTENTIALS[name], period = period }:run(options).P, 1e-6)
    end
  end)

  it("is refused where it cannot be trusted", function()
    local function run(bond, beta)
      return mori.chain.new{ sites = 20, bond = bond }:run{ beta = beta or 1, time = 5, seed = 1 }
    end
    fails(function() run(function(x) return math.abs(x - 0.1) + x * x end) end, "not smooth near")
    fails(function() run(math.cos) end, "does not confine")
    fails(function() run{ POTENTIALS.harmonic, range = { -1, 1 } } end, "does not confine")
    fails(function() run{ math.sin, period = 3 } end, "does not have the period")
    fails(function() run{ math.log, range = { -1, 1 } } end, "must be finite")
    fails(function() run(function(r) return r ^ -12 - r ^ -6 end) end, "point of rest")
    fails(function() run(function() error "my own" end) end, "my own")
    fails(function()
      mori.chain.new{ sites = 1, bond = { POTENTIALS.harmonic, range = { -1, 1 } } }:run{ start = { p = { 5 } },
        time = 5 }
    end, "leaves the range of the bond")
  end)
end)

describe("bad input to a chain", function()
  local chain = mori.chain.harmonic{ sites = 4, M = 10, k = 1 }
  local function new(options)
    options.sites, options.bond = options.sites or 4, options.bond or "harmonic"
    return function() mori.chain.new(options) end
  end

  it("is refused when the chain is made", function()
    fails(new{ sites = 1e12 }, "too many")
    fails(new{ m = { 1, 2 } }, "list of 4")
    fails(new{ m = { 1, -1, 1, 1 } }, "particle 2 has the mass -1")
    fails(new{ bond = { "harmonic", alpha = 1 } }, "has no 'alpha'")
    fails(new{ bond = { k = 1 } }, "name or function first")
    fails(new{ bond = { math.cos, period = 1, range = { 0, 1 } } }, "both a period and a range")
    fails(new{ bond = { math.cos, range = { 1, 0 } } }, "must rise")
    fails(new{ c = 3 }, "has no c")
    fails(new{ intruder = { M = 1, after = 1, every = 2 } }, "Keep one")
    fails(new{ intruder = { M = 1, after = 5 } }, "no site")
    fails(new{ intruder = { M = 1, every = 2 } }, "needs both")
    fails(new{ intruder = { M = 1, every = 5, coupling = "cosine" } }, "none of the 4 sites")
  end)

  it("is refused before it is run", function()
    fails(function() chain:run{ time = 1 } end, "give beta")
    fails(function() chain:run{ beta = 1, time = 1, sample = 2 } end, "shorter than one sample")
    fails(function() chain:run{ beta = 1, time = 1e300, sample = 1 } end, "the limit is")
    fails(function() chain:run{ beta = 1, time = 1e18 } end, "the limit is")
    fails(function() chain:run{ start = { q = { 1, 2, 3, 4 } }, time = 1 } end, "5 particles, its intruder included")
    fails(function() chain:run{ start = { q = { 1, 2, 0 / 0, 4, 5 } }, time = 1 } end, "must be finite")
    fails(function() chain:run{ start = { q = { 1, 2, 1e200, 4, 5 } }, time = 1 } end, "overflows")
    fails(function() chain:run{ start = {}, time = 1 } end, "neither q nor p")
    fails(function() chain:run{ start = chain:equilibrium{ beta = 1 }, replicas = 3, time = 1 } end,
      "1 replicas, not 3")
    fails(function() chain:run{ beta = 1, time = 1, watch = 6 } end, "past the last")
    fails(function() chain:waves{ modes = { 6 }, energy = 1 } end, "no mode 6")
  end)

  it("is refused when the motion runs away", function()
    local unbounded = mori.chain.new{ sites = 4, bond = { "fput", alpha = 1 } }
    fails(function() unbounded:run{ start = { p = { 9, 0, 0, 0 } }, time = 20, sample = 1 } end, "bounded below")
  end)
end)

describe("a potential that misbehaves", function()
  local function run(V)
    return mori.chain.new{ sites = 4, bond = V }:run{ beta = 1, time = 1, sample = 1, seed = 1 }
  end

  it("may not yield, or return what is no number", function()
    assert.matches("yield", select(2, coroutine.resume(coroutine.create(run), coroutine.yield)))
    fails(function() run(function() return "1" end) end, "must return a real number")
  end)

  it("may run another chain while it is tabulated", function()
    local inner
    local path = run(function(r)
      inner = inner or run(function(x) return x * x / 2 end)
      collectgarbage "step"
      return r * r / 2
    end)
    near(inner.P, path.P, 0)
  end)
end)
