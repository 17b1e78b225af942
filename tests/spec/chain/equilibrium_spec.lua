local mori = require "mori"
local support = require "support"
local near, fails = support.near, support.fails

---The mean of f(x) under the weight exp(-exponent(x)).
local function average(f, exponent, reach)
  local function integral(g)
    return (mori.integrate{ f = function(x) return g(x) * math.exp(-exponent(x)) end, from = -reach, to = reach })
  end
  return integral(f) / integral(function() return 1 end)
end

---Checks the mean of independent values against the truth, to 4.5 standard errors.
local function agrees(values, truth)
  local mean = values:mean()
  near(truth, mean, 4.5 * math.sqrt(((values - mean) ^ 2):mean() / #values))
end

local function square(x)
  return x * x
end

local function bonds(q, links)
  return q:slice({}, { 2, links }) - q:slice({}, { 1, links - 1 })
end

describe("an equilibrium start", function()
  it("draws momenta from exp(-beta K)", function()
    local cases = {
      { "quadratic", 0.5 }, { "relativistic", 0.05 }, { "relativistic", 30 },
      { "cosine", 0.2 }, { "cosine", 3 }, { "cosine", -3 }, { "cosine", 0 }, { "unit_cosine", -0.5 },
    }
    for seed, case in ipairs(cases) do
      local kinetic, beta = case[1], case[2]
      local chain = mori.chain.new{ sites = 100, m = 2, kinetic = kinetic, bond = "cosine", ends = "free" }
      local function K(p)
        return chain:kinetic_energy(p)
      end
      local reach = ({ cosine = 2 * math.pi, unit_cosine = math.sqrt(2) * math.pi })[kinetic] or math.huge
      local p = chain:equilibrium{ beta = beta, replicas = 400, seed = seed }.p
      agrees(K(p):mean{ axis = 2 }, average(K, function(x) return beta * K(x) end, reach))
      agrees(p:mean{ axis = 2 }, 0)
    end
  end)

  it("gives a harmonic chain between walls the variance of a Brownian bridge", function()
    local q = mori.chain.harmonic{ sites = 18, M = 5, k = 2 }:equilibrium{ beta = 3, replicas = 20000, seed = 1 }.q
    for _, i in ipairs{ 1, 10, 17 } do
      agrees(q:slice({}, i) ^ 2, i * (20 - i) / 20 / 6)
    end
  end)

  it("gives a pinned harmonic ring the variance of its modes", function()
    for _, pin in ipairs{ 0.01, 2 } do
      local ring = mori.chain.new{ sites = 50, bond = "harmonic", onsite = { "harmonic", k = pin }, ends = "periodic" }
      local variance = (1 / (pin + 4 * mori.sin(mori.linspace(1, 50, 50) * math.pi / 50) ^ 2)):mean()
      agrees((ring:equilibrium{ beta = 1, replicas = 1500, seed = 2 }.q ^ 2):mean{ axis = 2 }, variance)
    end
  end)

  it("fills both wells of an external potential in proportion", function()
    local function U(x)
      return 12 * (x * x - 1) ^ 2 + 0.5 * x
    end
    local chain = mori.chain.harmonic{ sites = 6, M = 5, k = 1, external = U }
    local Q = chain:equilibrium{ beta = 1, replicas = 10000, seed = 3 }.q:slice({}, 4)
    agrees(Q, average(function(x) return x end, function(x) return U(x) + x * x / 4 end, 4))
  end)

  it("gives two anharmonic bonds between walls their joint weight", function()
    local chain = mori.chain.new{ sites = 1, bond = { "fput", k = -1, alpha = 2, beta = 1 } }
    local q = chain:equilibrium{ beta = 2, replicas = 10000, seed = 4 }.q:slice({}, 1)
    agrees(q ^ 2, average(square, function(x) return 2 * (-x ^ 2 + x ^ 4 / 2) end, 5))
  end)

  it("gives cosine bonds their Bessel ratio at either sign of beta", function()
    for _, beta in ipairs{ 2, -2 } do
      for _, ends in ipairs{ "fixed", "free", "periodic" } do
        local chain = mori.chain.new{ sites = 41, kinetic = "cosine", bond = "cosine", ends = ends }
        local q = chain:equilibrium{ beta = beta, replicas = 400, seed = 5 }.q
        agrees(mori.cos(bonds(q, 41)):mean{ axis = 2 }, beta / 2 * 0.697774657964008)
      end
    end
  end)

  it("is left alone by the motion", function()
    local chains = {
      [-2] = mori.chain.rotors{ sites = 60, M = 8, k = 0.5, every = 15 },
      [8] = mori.chain.rotors{ sites = 60, M = 8, k = 0.5, every = 15 },
      [1] = mori.chain.new{ sites = 60, bond = { "fput", alpha = 2, beta = 1 } },
      [2] = mori.chain.new{ sites = 60, bond = "harmonic", onsite = { "fput", k = -1, beta = 1 }, ends = "periodic" },
      [0.5] = mori.chain.new{ sites = 60, bond = function(r) return math.exp(-r) + r end, kinetic = "relativistic" },
    }
    for beta, chain in pairs(chains) do
      local start = chain:equilibrium{ beta = beta, replicas = 320, seed = 6 }
      local path = chain:run{ start = start, time = 30, sample = 1, tol = 1e-3 }
      agrees(chain:energy{ q = path.state.q } - chain:energy{ q = start.q }, 0)
      near(1, path.beta / beta, 0.025)
    end
  end)

  it("fills the wells of an on-site potential as the transfer operator does, behind any barrier", function()
    local function V(q) return q ^ 4 / 4 - q * q / 2 + 0.02 * q end
    local q = mori.linspace(-2.5, 2.5, 161)
    local r = q:reshape{ -1, 1 }
    for _, case in ipairs{ { k = 1, beta = 5 }, { k = 0.01, beta = 30 } } do
      local values, vectors = mori.linalg.eigh(mori.exp(-case.beta * ((V(q) + V(r)) / 2 + case.k / 2 * (q - r) ^ 2)))
      local density = (vectors * vectors):matmul((values / values:max()) ^ 21)
      local chain = mori.chain.new{ sites = 21, bond = { "harmonic", k = case.k }, onsite = V, ends = "periodic" }
      local drawn = chain:equilibrium{ beta = case.beta, replicas = 512, seed = 1 }.q
      agrees(drawn:mean{ axis = 2 }, density:matmul(q) / density:sum())
    end
  end)

  it("is reached where weak bonds join tight sites to an intruder", function()
    local chain = mori.chain.new{ sites = 20, bond = { "harmonic", k = 0.001 }, onsite = { "fput", k = 0, beta = 1 },
      intruder = { M = 2, external = "harmonic" } }
    agrees(chain:equilibrium{ beta = 1, replicas = 256, seed = 1 }.q:slice({}, 3) ^ 4, 1)
  end)

  it("does not wind a stiff chain of angles", function()
    local chain = mori.chain.cosine{ sites = 300, M = 200, k = 200 }
    local q = chain:equilibrium{ beta = 1, replicas = 600, seed = 7 }.q
    assert.is_true(mori.abs(q:slice({}, 301)):max() < 0.5)
    agrees(q:slice({}, 151) ^ 2, 302 / 4 / 200)
  end)

  it("depends on its seed alone", function()
    local chain = mori.chain.rotors{ sites = 30, M = 8, k = 0.5, every = 15 }
    local function draw(seed)
      return chain:equilibrium{ beta = 1, replicas = 2, seed = seed }.q
    end
    near(draw(1), draw(1), 0)
    assert.is_true(mori.abs(draw(1) - draw(2)):min() > 0 and mori.abs(draw(1)[1] - draw(1)[2]):min() > 0)
  end)

  it("is refused where there is no equilibrium", function()
    local function draw(options, beta)
      options.sites = 10
      return function() mori.chain.new(options):equilibrium{ beta = beta, seed = 1 } end
    end
    fails(draw({ bond = "cosine" }, -1), "the kinetic energy is unbounded")
    fails(draw({ bond = "harmonic", kinetic = "cosine" }, -1), "the bond potential is unbounded")
    fails(draw({ bond = "cosine", onsite = "harmonic", kinetic = "cosine" }, 0), "the on-site potential is unbounded")
    fails(draw({ bond = { "fput", alpha = 1 } }, 1), "does not confine")
    fails(draw({ bond = "harmonic", onsite = { "harmonic", k = -1 } }, 1), "does not confine")
    fails(draw({ bond = "harmonic" }, 1e300), "between 1e-100 and 1e100")
  end)
end)
