local mori = require "mori"
local support = require "support"
local near, fails = support.near, support.fails
local forecast, op = mori.forecast, mori.op

---A pure qubit state that precesses about z and dephases, at dt = 0.25.
local function dephasing(rate, length)
  local states = {}
  for k = 1, length do
    local t = (k - 1) / 4
    local coherence = 0.5 * math.exp(-rate * t) * mori.complex(math.cos(t), math.sin(t))
    states[k] = { { 0.5, coherence }, { mori.complex(coherence.re, -coherence.im), 0.5 } }
  end
  return mori.array(states)
end

describe("a forecast of density matrices", function()
  local series = {}
  for i = 1, 20 do
    series[i] = dephasing(0.01 * (i - 1), 41)
  end
  local model = forecast.fit{ series = series, dt = 0.25, memory = 2, method = "direct" }

  it("follows the closed form", function()
    local f = model:predict{ start = dephasing(0.055, 9), to = 15 }
    near(f.values, dephasing(0.055, 61), 1e-5)
    assert.same({ 61, 2, 2 }, f.std.shape)
    assert.is_true(model:validate{ series = { dephasing(0.123, 41) } }.max < 1e-5)
  end)

  it("stays Hermitian, positive and of unit trace where the fit alone would not", function()
    local noise = 1e-3 * mori.random.normal{ shape = { 9, 2, 2 }, seed = 1 }
    local f = model:predict{ start = dephasing(-0.02, 9) + noise, to = 20 }
    for _, rho in ipairs(f.values) do
      near(rho, rho:conj():transpose(), 0)
      near(rho[1][1] + rho[2][2], 1, 1e-14)
      assert.is_true(mori.linalg.eigh(rho)[1] > -1e-14)
    end
  end)

  it("refuses other matrices", function()
    fails(function() model:predict{ start = 2 * dephasing(0.1, 9) } end, "not density matrices")
  end)
end)

describe("transfer tensors", function()
  local bath = mori.bath.drude{ lambda = 0.2, gamma = 3, beta = 0.5 }:expand{ method = "pade", terms = 1 }
  local function run(rho0, to)
    local times = mori.linspace(0, to, 10 * to + 1)
    return mori.array(mori.heom.solve{
      H = op.sz + op.sx, baths = { { op.sz, bath } }, rho0 = rho0, times = times, depth = 6, tol = 1e-9,
    }.rho)
  end
  local short = {}
  for i, state in ipairs(forecast.initial_states(2)) do
    short[i] = run(state, 3)
  end
  local model = forecast.fit{ series = short, dt = 0.1, method = "transfer" }
  local mixed = op{ { 0.7, 0.1 }, { 0.1, 0.3 } }
  local exact = run(mixed, 20)

  it("continue HEOM from any initial state, within their error bars", function()
    local f = model:predict{ start = mixed, to = 20 }
    near(f.values, exact, 1e-3)
    assert.is_true(f.trusted)
    assert.is_true(model:validate{ series = { exact } }.coverage > 0.9)
  end)

  it("distrust a memory that is too short, and a start of other dynamics", function()
    local forgetful = forecast.fit{ series = short, dt = 0.1, memory = 0.4, method = "transfer" }
    assert.is_false(forgetful:predict{ start = mixed, to = 20 }.trusted)
    assert.matches("from the dynamics", model:predict{ start = dephasing(0.1, 9), to = 20 }.reason)
  end)

  it("need a complete set of initial states, and a memory within the runs", function()
    fails(function() forecast.fit{ series = { short[1], short[2] }, dt = 0.1, method = "transfer" } end, "4 indep")
    fails(function() forecast.fit{ series = short, dt = 0.1, memory = 4, method = "transfer" } end, "the span")
  end)
end)

describe("QD3SET files", function()
  it("give times, density matrices and the parameters in their names", function()
    local path = support.scratch("2_epsilon-0.0_lambda-0.1_beta-1.0.npy")
    local rho = dephasing(0.1, 5)
    mori.save(path, mori.concat({ mori.linspace(0, 1, 5):reshape{ 5, 1 }, rho:reshape{ 5, 4 } }, { axis = 2 }))
    local read = forecast.read_qd3set(path)
    near(read.rho, rho, 0)
    near(read.times, mori.linspace(0, 1, 5), 0)
    assert.same({ epsilon = 0, lambda = 0.1, beta = 1 }, read.parameters)
    mori.save(path, mori.load(path):transpose())
    fails(function() forecast.read_qd3set(path) end, "rising times")
    mori.save(path, mori.zeros{ 3, 4 })
    fails(function() forecast.read_qd3set(path) end, "not a QD3SET trajectory")
  end)
end)

describe("other people's files", function()
  it("are read with times that drift by rounding", function()
    local path = support.shared "data/qd3set/8_initial-1_gamma-100.0_lambda-220.0_temp-190.0.npy"
    if not path then
      return pending "no shared data"
    end
    local read = forecast.read_qd3set(path)
    assert.same({ 2001, 8, 8 }, read.rho.shape)
    local dt = 100 * (read.times[2] - read.times[1])
    local x, y = forecast.windows{ series = { read.rho }, times = read.times, dt = dt, memory = 2 * dt }
    assert.same({ 18, 192 }, x.shape)
    near(y[1][1], read.rho[301][1][1].re, 1e-15)
  end)

  it("start a forecast that ends near them", function()
    local path = support.shared "data/paper_holdout/P_wda-0.0_gda-1.0_lambda-0.3_wc-8.0_beta-0.5.dat"
    if not path then
      return pending "no shared data"
    end
    local points = {}
    for i = 0, 15 do
      points[i + 1] = { epsilon = 0, lambda = 0.15 + 0.1 * (i % 4), gamma = 6.5 + i // 4, beta = 0.5 }
    end
    local model = forecast.fit{ series = forecast.spin_boson.trajectories{ points = points }, dt = 0.1, memory = 4,
      method = "direct" }
    local file = mori.load(path)
    assert.is_true(model:validate{ series = { file:column(4) }, times = file:column(1) }.mae < 1e-3)
  end)
end)

describe("the studies", function()
  it("split the paper's grid into 450 and 50", function()
    for epsilon = 0, 1 do
      local training, held_out = forecast.spin_boson.grid(epsilon)
      assert.same({ 450, 50 }, { #training, #held_out })
    end
  end)

  it("forecast the spin-boson model better directly than by steps #slow", function()
    local results = mori.recipes.spin_boson{ every = 13, rank = 200, tol = 1e-4, horizon = 10, to = 12, quiet = true }
    for _, study in pairs(results) do
      assert.is_true(study.errors.direct.mae < study.errors.step.mae and study.errors.step.mae < 0.05)
    end
  end)

  it("learn actively #slow", function()
    local results = mori.recipes.active_learning{ budget = 28, tol = 1e-3, horizon = 6, quiet = true }
    assert.is_true(#results.chosen == 28 and results.errors[#results.errors] < 0.01)
  end)

  it("forecast the FMO complex #slow", function()
    local results = mori.recipes.fmo_forecast{
      lambda = { 5, 10 }, training = 8, tests = 1, memory = 100, to = 200, tol = 1e-2, quiet = true,
    }
    assert.is_true(results.report.mae < 1e-3)
  end)
end)
