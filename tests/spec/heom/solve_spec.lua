local cases = require "support.heom_cases"
local mori = require "mori"
local near = require("support").near

local bath, heom, op = mori.bath, mori.heom, mori.op

local function distance(a, b)
  local largest = 0
  for k = 1, #a do
    largest = math.max(largest, mori.abs((a[k] - b[k]):array()):max())
  end
  return largest
end

local function spin_boson(epsilon, lambda, gamma, beta, tol)
  return heom.solve{
    H = epsilon * op.sz + op.sx, baths = { { op.sz, bath.drude{ lambda = lambda, gamma = gamma, beta = beta } } },
    rho0 = op.projector(2, 1), times = mori.linspace(0, 20, 81), observe = { sz = op.sz }, tol = tol,
  }
end

describe("heom.solve with only tol", function()
  it("is within tol of converged spin-boson dynamics, and knows its error", function()
    local rows = mori.load("tests/data/heom/spin_boson.csv").data:totable()
    for first = 1, #rows, 81 do
      local exact = {}
      for k = 1, 81 do
        local sx, sy, sz = table.unpack(rows[first + k - 1], 6)
        exact[k] = (1 + sx * op.sx + sy * op.sy + sz * op.sz) / 2
      end
      local epsilon, lambda, gamma, beta = table.unpack(rows[first])
      for _, tol in ipairs{ 1e-4, 1e-6 } do
        local run = spin_boson(epsilon, lambda, gamma, beta, tol)
        assert.is_true(run.error <= tol)
        near(0, distance(run.rho, exact), math.min(tol, 2 * run.error + 2e-7))
      end
    end
  end)

  it("never errs by more than twice its estimate on random parameters", function()
    math.randomseed(7)
    for _ = 1, 12 do
      local p = { math.random(), 0.1 + 0.9 * math.random(), 1 + 9 * math.random(), 0.1 + 0.9 * math.random() }
      local run = spin_boson(p[1], p[2], p[3], p[4], 1e-4)
      near(0, distance(run.rho, spin_boson(p[1], p[2], p[3], p[4], 1e-6).rho), math.min(1e-4, 2 * run.error) + 1e-6)
    end
  end)

  it("gives a closed system its unitary evolution", function()
    local H, times = cases.hermitian(5, 3), mori.linspace(2, 9, 8)
    local run = heom.solve{ H = H, rho0 = { 0, 0.6, 0, mori.complex(0, 0.8), 0 }, times = times, tol = 1e-10 }
    local U = (mori.complex(0, -7) * H):exp()
    near(0, distance({ run.rho[8] }, { U * run.rho[1] * U:dag() }), run.error)
    near(-0.48, run.rho[1]:array()[2][4].im, 1e-14)
    assert.equal(1, run.size)
  end)

  it("lets a Lindblad term empty a level exponentially", function()
    local times = mori.linspace(0, 30, 31)
    local run = heom.solve{
      H = op.sz, lindblad = { { { 0, 0 }, { 0.5, 0 } } }, rho0 = (1 + op.sx) / 2, times = times, tol = 1e-9,
      observe = { up = op.projector(2, 1), lower = { { 0, 0 }, { 1, 0 } } },
    }
    near(0.5 * mori.exp(-0.25 * times), run.expect.up, 1e-9)
    near(0.5 * mori.exp(mori.complex(-0.125, -2) * times), run.expect.lower, run.errors.lower)
  end)

  it("dephases exactly under one oscillating exponent", function()
    local c, rate, times = mori.complex(0.3, -0.02), mori.complex(0.4, 2), mori.linspace(0, 6, 25)
    local run = heom.solve{
      H = 0 * op.sz, baths = { { op.projector(2, 1), bath.exponents{ coefficients = { c }, rates = { rate } } } },
      rho0 = (1 + op.sx) / 2, times = times, observe = { coherence = { { 0, 0 }, { 1, 0 } } }, tol = 1e-8,
    }
    local lineshape = c / (rate * rate) * (mori.exp(-rate * times) + rate * times - 1)
    near(0.5 * mori.exp(-lineshape), run.expect.coherence, run.error)
  end)

  it("is not misled when a better expansion needs a deeper hierarchy", function()
    -- With J = alpha w^3 exp(-w / c) / c^2 at T = 0, the coherence is known in closed form.
    local alpha, cutoff, times = 0.1, 5, mori.linspace(0, 8, 41)
    local run = heom.solve{
      H = 0 * op.sz, baths = { { op.sz, bath.ohmic{ alpha = alpha, cutoff = cutoff, s = 3, T = 0 } } },
      rho0 = (1 + op.sx) / 2, times = times, observe = { sx = op.sx },
    }
    local square = (cutoff * times) ^ 2
    near(mori.exp(-4 * alpha / math.pi * (1 - (1 - square) / (1 + square) ^ 2)), run.expect.sx, run.errors.sx)
  end)

  it("moves on from an expansion whose cancelling terms keep the hierarchy from converging #slow", function()
    local function cold(duration, count)
      return heom.solve{
        H = op.sz + op.sx, baths = { { op.sz, bath.drude{ lambda = 0.7, gamma = 2, beta = 10 } } }, rho0 = { 1, 0 },
        times = mori.linspace(0, duration, count), max_size = 40000,
      }
    end
    near(0, distance(cold(4, 21).rho, cold(10, 51).rho), 1e-4)
  end)

  it("returns the start for a single time", function()
    local run = heom.solve{
      H = op.sx, baths = { { op.sz, bath.drude{ lambda = 1, gamma = 1, T = 1 } } }, rho0 = { 1, 0 }, times = { 3 },
    }
    assert.equal(0, distance(run.rho, { op.projector(2, 1) }))
  end)
end)

describe("a fixed truncation", function()
  -- From QuTiP 5.3, by scripts/benchmarks/peers/heom.py at a tolerance of 1e-12, at every 20th time.
  local depths = { spin_boson = 10, dense = 4, lindblad = 3, brownian = 6, driven = 5, sampled = 5, steady = 4 }
  for name, depth in pairs(depths) do
    it("gives QuTiP's values: " .. name, function()
      local result, rho = cases.solve(cases[name](depth), 1e-7)
      near(mori.load(("tests/data/heom/%s.npy"):format(name)), mori.stack(rho):slice{ 1, #rho, 20 }, 1e-7)
      assert.is_nil(result.error)
    end)
  end

  it("gives QuTiP's values for the FMO complex #slow", function()
    local run = cases.solve(cases.fmo(4), 1e-7)
    assert.equal(3060, run.size)
    for k, row in ipairs(mori.load("tests/data/heom/fmo_300K.csv").data:totable()) do
      local rho = run.rho[k]:array()
      for site = 1, 7 do
        near(row[site + 1], rho[site][site].re, 1e-7)
      end
      near(row[9], rho[1][2].re, 1e-7)
      near(row[10], rho[1][2].im, 1e-7)
    end
  end)

  it("gives the same bits on one thread and on three", function()
    local case, threads = cases.fmo(4), mori.threads()
    case.time = 0.02
    finally(function() mori.threads(threads) end)
    mori.threads(1)
    local alone = cases.solve(case, 1e-6)
    mori.threads(3)
    assert.equal(0, distance(alone.rho, cases.solve(case, 1e-6).rho))
  end)

  it("of 40,000 operators, which outgrow the cache, agrees with a small one at short times #slow", function()
    local large, small = cases.fmo(6), cases.fmo(3)
    large.time, small.time = 0.005, 0.005
    near(0, distance(cases.solve(large, 1e-8).rho, cases.solve(small, 1e-8).rho), 1e-8)
  end)

  it("still converges the part that is left free", function()
    local options = cases.options(cases.spin_boson(14), 1e-7)
    local deep = heom.solve(options)
    options.depth, options.tol = nil, 1e-6
    local pruned = heom.solve(options)
    near(0, distance(pruned.rho, deep.rho), 1e-6)
    assert.is_nil(pruned.error)
    assert.is_true(pruned.size < deep.size / 4)
  end)

  it("has a cost that is known beforehand", function()
    local options = cases.options(cases.spin_boson(10), 1e-7)
    local cost, run = heom.cost(options), heom.solve(options)
    assert.equal(run.size, cost.size)
    near(1, cost.products / run.products, 0.4)
    assert.matches("1001 auxiliary operators to depth 10, fixed", tostring(run))
  end)
end)
