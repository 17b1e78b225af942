local mori = require "mori"
local support = require "support"
local near = support.near

local function small(options)
  options.seed, options.quiet, options.folder = 1, true, support.scratch()
  return options
end

local function drew(options, name)
  return assert(io.open(options.folder .. "/" .. name .. ".png")):close()
end

-- Shorter chains and fewer replicas than the recipes' own, which scripts/benchmarks/paper.lua runs.
describe("the chains of Vulpiani and Baldovin #slow", function()
  local function harmonic()
    return small{ sites = 200, k = 25, M = 20, time = 36, sample = 0.1, replicas = 800 }
  end

  it("Fig. 1: polynomials in the lag give less friction than the finite-lag fit", function()
    local options = harmonic()
    local results = mori.recipes.chain_fig1(options)
    assert.is_true(results.extrapolated.friction < results.fitted.friction)
    drew(options, "fig1")
  end)

  it("Fig. 2: the friction is 2 sqrt(km) / M, and D obeys Einstein's relation", function()
    local options = harmonic()
    local fitted = mori.recipes.chain_fig2(options).fitted
    near(0.5, fitted.friction, 0.05)
    near(20, fitted.diffusion / fitted.friction, 1)
    drew(options, "fig2")
  end)

  it("Fig. 3: the harmonic chain's equation is accepted", function()
    local options = small{ sites = 1000, time = 19, replicas = 150 }
    assert.is_true(mori.recipes.chain_fig3(options).verdict.ok)
    drew(options, "fig3")
  end)

  it("Fig. 4: the rotor's drift changes sign with beta", function()
    local options = small{ replicas = 96 }
    for _, case in ipairs(mori.recipes.chain_fig4(options).cases) do
      assert.is_true(case.equation:drift(4 * math.pi) * case.beta < 0)
      near(1, case.verdict.checks.einstein.beta / case.beta, 0.3)
    end
    drew(options, "fig4")
  end)

  it("Fig. 5: a very heavy rotor's equation is accepted at a negative temperature", function()
    local options = small{ sites = 300, M = 50, betas = { -2 }, replicas = 64 }
    assert.is_true(mori.recipes.chain_fig5(options).cases[1].verdict.ok)
    drew(options, "fig5")
  end)

  it("Fig. 6: Eq. 27 is rejected for its negative autocorrelation", function()
    local options = small{ sites = 600, time = 8, replicas = 64 }
    assert.matches("negative", mori.recipes.chain_fig6(options).verdict.reason)
    drew(options, "fig6")
  end)

  it("a run past the walls' echo, or from a few modes, is rejected", function()
    local chain = mori.chain.harmonic{ sites = 2000, M = 200, k = 2500 }
    local waves = chain:waves{ modes = { 1, 3, 5 }, energy = 2001, replicas = 30, seed = 1 }
    for _, options in ipairs{ { beta = 1, time = 1000, seed = 1 }, { start = waves, time = 30 } } do
      options.sample = 0.05
      local eq = mori.langevin.fit{ series = chain:run(options).P, dt = 0.05, drift = "linear", diffusion = "constant" }
      assert.is_false(eq:validate().ok)
    end
  end)
end)
