local mori = require "mori"
local support = require "support"
local near, fails = support.near, support.fails

local function bath(rate)
  return mori.chain.spins{ spins = 10, mu = 0.5, rate = rate }
end

describe("the spin bath", function()
  it("keeps the density exp(-beta U_R) at any rate and either sign of beta", function()
    for _, case in ipairs{ { 0.2, 1 }, { 4, 1 }, { 1, -0.7 } } do
      local rate, beta = case[1], case[2]
      local function weight(Q)
        return math.exp(-beta * (1 - math.cos(Q)))
          * (math.exp(beta * math.sin(Q) / 2) + math.exp(-beta * math.sin(Q) / 2)) ^ 10
      end
      local function integral(wave)
        return (mori.integrate{ f = weight, from = -math.pi, to = math.pi, cos = wave })
      end
      -- The start is far from it, so the density has to come from the motion.
      local path = bath(rate):run{ beta = beta, start = { Q = 1, P = 0 }, time = 400, sample = 2, replicas = 256,
        seed = 1 }
      local Q = path.Q:slice({}, { 51, 201 })
      near({ integral(1) / integral(0), integral(2) / integral(0) }, { mori.cos(Q):mean(), mori.cos(2 * Q):mean() },
        0.03)
      near(weight(0.4) / integral(0), bath(rate):effective{ beta = beta }:density(0.4), 1e-9)
      assert.is_true(path.energy_error < 1e-3)
    end
  end)

  it("has an effective equation with the motion of a damped oscillator, if that is linear", function()
    local linear = { spins = 1e6, mu = 1e-3, rate = 2, kinetic = "quadratic", potential = { "harmonic", k = 2 },
      coupling = "linear" }
    local eq = mori.chain.spins(linear):effective{ beta = 1 }
    local path = eq:simulate{ start = { Q = 20, P = 0 }, time = 30, sample = 0.5, replicas = 3000, seed = 1 }
    local t, omega = path.times, math.sqrt(1 - 1 / 16) -- U_R = Q^2 / 2 and the friction is 1/2
    near(20 * mori.exp(-t / 4) * (mori.cos(omega * t) + mori.sin(omega * t) / (4 * omega)), path.Q:mean{ axis = 1 },
      0.1)
    near(1, (path.P:slice({}, { 50, 61 }) ^ 2):mean(), 0.05)
  end)

  it("relaxes its spins at the given rate", function()
    local frozen = mori.chain.spins{ spins = 10, mu = 0.5, rate = 2, M = 1e12, kinetic = "quadratic" }
    local start = { Q = math.pi / 2, P = 0, magnetisation = -10 }
    local path = frozen:run{ beta = 1, start = start, time = 2, sample = 0.25, replicas = 4000, seed = 2 }
    local level = 10 * mori.tanh(0.5)
    near(level - (10 + level) * mori.exp(-2 * path.times), path.magnetisation:mean{ axis = 1 }, 0.2)
  end)

  it("comes to follow its effective equation as the spins get faster #slow", function()
    local d = mori.recipes.spin_bath{ rates = { 0.5, 2, 8, 32 }, time = 8, replicas = 4000, seed = 1,
      quiet = true }.differences
    for _, curve in ipairs{ "correlation", "relaxation" } do
      assert.is_true(d[1][curve] > d[2][curve] and d[2][curve] > 3 * d[3][curve] and d[4][curve] < 0.025)
    end
    assert.is_true(math.max(d[1].density, d[2].density, d[3].density, d[4].density) < 0.03)
  end)

  it("has the closed forms of its effective equation, for a function too", function()
    local function U(x)
      return x ^ 4 / 4
    end
    local options = { spins = 6, mu = 0.3, rate = 5, kinetic = "quadratic", potential = U, coupling = "linear" }
    local eq, Q = mori.chain.spins(options):effective{ beta = 2 }, mori.linspace(-2, 2, 9)
    local cosh = (mori.exp(0.6 * Q) + mori.exp(-0.6 * Q)) / 2
    near(U(Q) - 3 * mori.log(cosh), eq:potential(Q), 1e-8)
    near(-Q ^ 3 + 1.8 * mori.tanh(0.6 * Q), eq:force(Q), 1e-7)
    near(6 * 0.09 / 5 / cosh ^ 2, eq:diffusion(Q), 1e-10)
    near(2 * eq:diffusion(1), eq:friction(1), 1e-15)
    near(0.5, (mori.chain.spins(options):run{ beta = 2, time = 50, sample = 1, replicas = 400,
      seed = 3 }.P ^ 2):mean(), 0.04)
  end)

  it("is continued from where it ended, with fresh noise", function()
    local first = bath(2):run{ beta = 1, time = 5, sample = 1, replicas = 3, seed = 4 }
    local second = bath(2):run{ beta = 1, start = first, time = 5, sample = 1, seed = 4 }
    near(5, second.times[1], 0)
    near(first.Q:slice({}, 6), second.Q:slice({}, 1), 0)
    first.state.time = 0
    assert.is_true(mori.abs(bath(2):run{ beta = 1, start = first, time = 5, sample = 1,
      seed = 4 }.Q - second.Q):max() > 0)
    fails(function() first:reversed() end, "cannot be reversed")
  end)

  it("refuses bad input", function()
    local function run(options, system)
      options.time, options.beta = options.time or 1, options.beta or 1
      return function() mori.chain.spins(system or { spins = 10, mu = 0.5, rate = 1 }):run(options) end
    end
    fails(run({ beta = -1 }, { spins = 2, mu = 1, rate = 1, kinetic = "quadratic" }), "kinetic energy is unbounded")
    fails(run({ beta = -1 }, { spins = 2, mu = 1, rate = 1, coupling = "linear" }), "coupling is unbounded")
    fails(run({}, { spins = 2, mu = 1, rate = 1, coupling = "linear" }), "does not confine")
    fails(run({}, { spins = 1e12, mu = 1, rate = 1 }), "1 to 1000000000 spins")
    fails(run({}, { spins = 10, mu = 1, rate = 1e20 }), "the limit is")
    fails(run{ start = { magnetisation = 3 } }, "cannot add up to 3")
    fails(run{ start = { Q = { 1, 2 } }, replicas = 3 }, "2 values for 3 replicas")
    fails(run{ start = { Q = { 0 / 0 } } }, "not finite")
  end)
end)
