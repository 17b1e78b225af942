local cases = require "support.heom_cases"
local mori = require "mori"
local support = require "support"

local bath, heom, near, op = mori.bath, mori.heom, support.near, mori.op

local H = 0.5 * op.sz + 0.4 * op.sx
local baths = { { op.sz, bath.drude{ lambda = 0.3, gamma = 1.5, T = 1 } } }

local function solve(rho0, from, to, extra)
  local options = { H = H, baths = baths, rho0 = rho0, times = mori.linspace(from, to, 5), tol = 1e-6 }
  for key, value in pairs(extra or {}) do
    options[key] = value
  end
  return heom.solve(options)
end

describe("the steady state", function()
  it("is where a long run ends", function()
    local steady = heom.steady{ H = H, baths = baths, observe = { sz = op.sz }, tol = 1e-6 }
    local run = solve({ 1, 0 }, 0, 150, { observe = { sz = op.sz }, tol = 1e-5 })
    near(run.expect.sz[5], steady.expect.sz, steady.errors.sz + run.errors.sz)
    near(0, steady.heat[1], 1e-8)
    assert.matches("steady state", tostring(steady))
  end)

  it("nears the Gibbs state at weak coupling", function()
    local weights = (-H / 0.7):exp()
    local steady = heom.steady{ H = H, baths = { { op.sz, bath.drude{ lambda = 1e-4, gamma = 2, T = 0.7 } } } }
    near(weights:array() / weights:trace(), steady.rho:array(), 2e-4)
  end)

  it("with a sharp, resonant mode is the equilibrium of the system and that mode #slow", function()
    local lambda, T, levels = 0.05, 0.3, 14
    local a, Q = op.destroy(levels), op.projector(2, 1)
    local H0 = 0.4 * op.sz + 0.3 * op.sx
    local total = op.kron(H0, op.identity(levels)) + op.kron(op.identity(2), a:dag() * a)
      + math.sqrt(lambda) * op.kron(Q, a + a:dag())
    local weights = (-total / T):exp()
    local steady = heom.steady{
      H = H0, baths = { { Q, bath.brownian{ lambda = lambda, gamma = 0.002, omega = 1, T = T } } },
      observe = { up = Q },
    }
    near((op.kron(Q, op.identity(levels)) * weights):trace().re / weights:trace().re, steady.expect.up, 1e-4)
  end)

  -- Sums over all paths of up to 16 steps in imaginary time, extrapolated to 1e-6 or better.
  for _, case in ipairs{
    { s = 0.25, alpha = 0.02, T = 1, rho = { 0.2835248, -0.2017806 } },
    { s = 0.5, alpha = 0.1, T = 5, rho = { 0.4503235, -0.0478709 } },
    { s = 3, alpha = 0.05, T = 1, rho = { 0.2840228, -0.2067517 } },
  } do
    it(("of a warm bath with s = %g is that of the path integral"):format(case.s), function()
      local warm = bath.ohmic{ s = case.s, alpha = case.alpha, cutoff = 5, T = case.T }
      local steady = heom.steady{ H = (op.sz + op.sx) / 2, baths = { { op.sz, warm } }, max_size = 20000 }
      near(mori.array(case.rho), mori.real(steady.rho:array()[1]), steady.error)
    end)
  end

  it("of a nearly frozen bath is the Gibbs state, averaged over the bath's displacement", function()
    local lambda, T, weights = 0.2, 0.8, op.zeros(2)
    for _, x in ipairs(mori.linspace(-5, 5, 41)) do
      weights = weights + math.exp(-x ^ 2 / (4 * lambda * T)) * (-(H + x * op.sz) / T):exp()
    end
    local function steady(gamma)
      return heom.steady{ H = H, baths = { { op.sz, bath.drude{ lambda = lambda, gamma = gamma, T = T } } } }.rho
    end
    near(weights / weights:trace().re, steady(1e-4), 1e-4)
    -- Here rounding hides the terms that thermalise the system, and one exponent is off by 1e-3.
    support.fails(function() steady(1e-6) end, "no better expansion")
  end)

  it("that was refined by levels does not lend them to a run of fixed depth", function()
    local warm = { { op.sz, bath.ohmic{ alpha = 0.02, cutoff = 3, T = 1 } } }
    local steady = heom.steady{ H = H, baths = warm }
    local depth = steady.checkpoints[1].truncation.depth
    assert.equal(depth, heom.solve{ H = H, baths = warm, rho0 = steady, times = { 0, 1 }, depth = depth }.depth)
  end)

  it("of a driven, damped atom is that of the Bloch equations", function()
    local steady = heom.steady{ H = 0.35 * op.sx, lindblad = { { { 0, 0 }, { 1, 0 } } }, tol = 1e-10 }
    near(0.49 / (1 + 2 * 0.49), steady.rho:array()[1][1].re, 1e-10)
  end)

  it("of a sharp mode, where Jacobi's iteration stalls, is where a long run ends", function()
    local case = cases.brownian(8)
    case.time = 1500
    local _, rho = cases.solve(case, 1e-9)
    case.count = nil
    near(rho[#rho], cases.solve(case, 1e-9).rho, 1e-8)
  end)

  it("of a hierarchy too large to factorise stays as it is #slow", function()
    local case = cases.fmo(4)
    case.count = nil
    local options = cases.options(case, 1e-7)
    local steady = heom.steady(options)
    options.rho0, options.times = steady, { 0, 0.3 }
    near(steady.rho, heom.solve(options).rho[2], 1e-8)
  end)

  it("carries QuTiP's heat current, and as much leaves as enters", function()
    local steady = cases.solve(cases.steady(7), 1e-9)
    near(1.2113073e-4, steady.heat[1], 1e-11)
    near(-steady.heat[1], steady.heat[2], 1e-11)
  end)

  it("balances the currents of couplings that do not commute", function()
    local case = cases.dense(5)
    case.count = nil
    local steady = cases.solve(case, 1e-9)
    assert.is_true(steady.heat[2] > 1e-3)
    near(-steady.heat[2], steady.heat[1], 1e-9)
  end)
end)

describe("a start", function()
  it("from the correlated equilibrium stays there, and one from its rho alone does not", function()
    local steady = heom.steady{ H = H, baths = baths, tol = 1e-6 }
    near(steady.rho:array(), solve(steady, 0, 2).rho[3]:array(), 2e-6)
    near(steady.rho:array(), solve("steady", 0, 2).rho[3]:array(), 2e-6)
    assert.is_true(mori.abs((solve(steady.rho, 0, 2).rho[3] - steady.rho):array()):max() > 1e-2)
  end)

  it("from an earlier run goes on as one long run does", function()
    local run = solve({ 1, 0 }, 0, 1)
    for t = 1, 5 do
      run = solve(run, t, t + 1)
    end
    near(solve({ 1, 0 }, 0, 6, { tol = 1e-8 }).rho[5]:array(), run.rho[5]:array(), 2 * run.error)
  end)

  it("from a rough run under another H is refined to the new tol", function()
    local rough = solve({ 1, 0 }, 0, 1, { H = { H, { op.sy, math.sin } }, tol = 1e-2 })
    local switched = { H, { op.sy, function(t) return t < 1 and math.sin(t) or 0 end } }
    near(solve({ 1, 0 }, 0, 3, { H = switched }).rho[5]:array(), solve(rough, 1, 3).rho[5]:array(), 2e-6)
  end)

  it("from a saved run is the start from the run itself", function()
    local path = support.scratch() .. "/run.h5"
    local run = solve(solve({ 1, 0 }, 0, 1), 1, 1.5, { H = { H, { op.sy, math.sin } } })
    mori.save(path, run)
    near(solve(run, 1.5, 2).rho[5]:array(), solve(mori.load(path), 1.5, 2).rho[5]:array(), 1e-14)
  end)

  it("on a fixed truncation takes up the stored state", function()
    local fixed = { depth = 5, baths = { { op.sz, baths[1][2]:expand{ method = "pade", terms = 2 } } }, tol = 1e-10 }
    local first = solve({ 1, 0 }, 0, 1, fixed)
    first.history.rho = op.projector(2, 2)
    near(solve({ 1, 0 }, 0, 2, fixed).rho[5]:array(), solve(first, 1, 2, fixed).rho[5]:array(), 1e-10)
  end)
end)

describe("heat currents", function()
  it("add up to the change of the system's energy", function()
    local options = cases.options(cases.dense(4), 1e-9)
    options.times, options.heat, options.observe = { 0, 0.999, 1, 1.001 }, true, { energy = options.H[1] }
    local run = heom.solve(options)
    near((run.expect.energy[4] - run.expect.energy[2]) / 0.002, run.system_heat[1][3] + run.system_heat[2][3], 1e-6)
  end)

  it("pay for the energy of a coupling that commutes with H", function()
    -- The bath is displaced by Q = sz, and gains energy at the rate -2 Im C(t).
    local times = mori.linspace(0, 2, 5)
    local run = solve({ 1, 0 }, 0, 2, { H = { { op.sz, math.cos } }, heat = true })
    near(-2 * 0.3 * 1.5 * mori.exp(-1.5 * times), run.heat[1], 1e-3)
    near(0 * times, run.system_heat[1], 1e-9)
  end)
end)

describe("auxiliary operators", function()
  local c, rate = mori.complex(0.5, -0.2), 2
  local run = solve({ 1, 0 }, 0, 1, {
    H = op.sz, baths = { { op.sz, bath.exponents{ coefficients = { c }, rates = { rate } } } }, depth = 3, record = 2,
  })

  it("are the moments of the bath's force", function()
    local function force(t) return 2 * c.im * (1 - math.exp(-rate * t)) / rate end
    near(1, run:auxiliary{ 0 }:trace(), 1e-9)
    near(force(1) ^ 3, run:auxiliary{ 3 }:trace(), 1e-7)
    near(force(0.5) ^ 2, run:auxiliary({ 2 }, 3):trace(), 1e-7)
    assert.same({ { 0 }, { 1 }, { 2 } }, run:auxiliaries(2).counts:totable())
  end)

  it("that were not kept are refused", function()
    support.fails(function() run:auxiliary{ 4 } end, "{ 4 } was not kept")
    support.fails(function() run:auxiliary{ 1, 0 } end, "2 counts are given")
    support.fails(function() run:auxiliaries(6) end, "no time number 6")
    support.fails(function() solve({ 1, 0 }, 0, 1):auxiliaries(1) end, "Pass record")
  end)
end)
