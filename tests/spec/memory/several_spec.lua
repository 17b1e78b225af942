local mori = require "mori"
local support = require "support"

local near, fails, langevin = support.near, support.fails, mori.langevin

local function term(coefficient, name, power)
  return { coefficient, { of = name, power = power or 1 } }
end

local function blurred(x, noise, missing, seed)
  local gaps = mori.random.uniform{ shape = x.shape, seed = seed }:lt(missing)
  return mori.where(gaps, 0 / 0, x + noise * mori.random.normal{ shape = x.shape, seed = seed + 1 })
end

---Checks the coefficients of one row, by the names of their terms. Those not named must be zero.
local function recovers(model, role, values, errors, truth)
  for k, name in ipairs(model.terms[role]) do
    near(truth[name] or 0, values[k], 4 * errors[k] + 1e-12)
    assert.is_true(errors[k] <= 0.1 * math.abs(truth[name] or 1))
  end
end

local function drift_is(model, name, truth)
  recovers(model, "drift", model.coefficients.drift[name], model.errors.drift[name], truth)
end

describe("a fit of two variables", function()
  local paths = langevin.simulate{ start = { x = 0, y = 0 },
    drift = { x = { term(-1, "x"), term(1, "y") }, y = { term(-0.5, "x"), term(-0.5, "y") } },
    diffusion = { x = { x = 1, y = 0.3 }, y = 0.5 }, time = 400, sample = 0.4, discard = 20, replicas = 100, seed = 1 }
  local data = { x = blurred(paths.x, 0.3, 0.05, 2), y = blurred(paths.y, 0.2, 0.05, 4) }
  local model = langevin.fit{ series = data, dt = 0.4, drift = "quadratic", diffusion = "constant", sparse = true }

  it("finds the drift, the diffusion matrix and the noise, through a coarse step and gaps", function()
    drift_is(model, "x", { x = -1, y = 1 })
    drift_is(model, "y", { x = -0.5, y = -0.5 })
    local D, error = model:diffusion{ x = 0, y = 0 }, model:diffusion_error{ x = 0, y = 0 }
    for _, element in ipairs{ { "x", "x", 1 }, { "y", "x", 0.3 }, { "x", "y", 0.3 }, { "y", "y", 0.5 } } do
      near(element[3], D[element[1]][element[2]], 4 * error[element[1]][element[2]])
    end
    near({ 0.3, 0.2 }, { model.noise.x, model.noise.y }, 0.03)
  end)

  it("evaluates its drift on arrays, and prints only the terms that it kept", function()
    near({ 0, -1 }, model:drift{ x = { 1, 2 }, y = 1 }.x, 0.1)
    assert.is_true(model:drift_error{ x = 1, y = 0 }.x > 0)
    assert.matches("F.y = %-%(0.%d+ ± [%d.]+%) x %- %(0.%d+ ± [%d.]+%) y\n", tostring(model))
    fails(function() model:drift{ x = 1 } end, "the state has no y")
  end)

  it("is accepted, and rejected on data that circulate the other way", function()
    assert.is_true(model:validate().ok)
    local verdict =
      model:validate{ series = { x = data.x:slice({}, { 1001, 1, -1 }), y = data.y:slice({}, { 1001, 1, -1 }) } }
    assert.is_true(verdict.checks.autocorrelation.ok)
    assert.is_false(verdict.checks.cross_correlation.ok)
    fails(function() model:validate{ series = data.x } end, "must hold the variables x, y")
    fails(function() model:validate{ dt = 1 } end, "series is missing")
  end)

  it("is stored without its data, and then simulates as before", function()
    local file = support.scratch() .. "/system.h5"
    mori.save(file, model)
    local loaded, run = mori.load(file), { time = 4, replicas = 3, seed = 1 }
    near(model:simulate(run).y, loaded:simulate(run).y, 0)
    assert.equal(tostring(model), tostring(loaded))
    fails(function() loaded:validate() end, "does not keep its data")
    fails(function() loaded:simulate{ time = 1, start = { x = 0 } } end, "start has no y")
  end)

  it("is the same in other units and at an offset", function()
    local options = { series = { x = paths.x, y = paths.y }, dt = 0.4, drift = "linear" }
    local plain = langevin.fit(options)
    options.series, options.dt = { x = 1e-9 * paths.x + 1e-3, y = 1e6 * paths.y }, 0.4e-6
    local scaled = langevin.fit(options)
    near(plain:drift{ x = 1, y = 2 }.x, 1e3 * scaled:drift{ x = 1e-3 + 1e-9, y = 2e6 }.x, 1e-4)
    near(plain.coefficients.diffusion.x.y, 1e-3 * scaled.coefficients.diffusion.x.y, 1e-4)
  end)

  it("takes a user's terms and a known noise", function()
    local fit = langevin.fit{ series = { x = paths.x:slice{ 1, 20 }, y = paths.y:slice{ 1, 20 } }, dt = 0.4, noise = 0,
      lags = { 1 },
      drift = { { "x", function(s) return s.x end }, { "x + y", function(s) return s.x + s.y end } } }
    drift_is(fit, "x", { x = -2, ["x + y"] = 1 })
    assert.equal(0, fit.noise.x)
  end)

  it("finds a diffusion that varies, and is rejected if that is held constant", function()
    local p = langevin.simulate{ start = { x = 0, y = 0 },
      drift = { x = { term(-1, "x"), term(1, "y") }, y = { term(-1, "y") } },
      diffusion = { x = { { 0.3 }, term(0.3, "y", 2) }, y = 1 }, time = 200, sample = 0.1, replicas = 30, seed = 1 }
    local options = { series = { x = p.x, y = p.y }, dt = 0.1, drift = "linear" }
    local fit = langevin.fit(options)
    recovers(fit, "diffusion", fit.coefficients.diffusion.x.x, fit.errors.diffusion.x.x, { ["1"] = 0.3, ["y^2"] = 0.3 })
    assert.is_true(fit:validate().ok)
    options.diffusion = "constant"
    assert.matches("near y = %S+ the kicks of x", langevin.fit(options):validate().reason)
  end)

  it("refuses what it cannot fit", function()
    local white = { x = paths.x, y = mori.random.normal{ shape = paths.x.shape, seed = 1 } }
    fails(function() langevin.fit{ series = white, dt = 1 } end, "samples of y show no positive correlation")
    local few = { x = paths.x[1]:slice{ 1, 30 }, y = paths.y[1]:slice{ 1, 30 } }
    fails(function() langevin.fit{ series = few, dt = 1 } end, "too few samples")
    fails(function() langevin.fit{ series = { x = paths.x, y = 2 * paths.x }, dt = 1 } end, "cannot be told apart")
    fails(function() langevin.fit{ series = few, dt = 1, bins = 5 } end, "bins is only for")
    fails(function() langevin.fit{ series = few, dt = 1, lags = { 1, 2 } } end, "at one lag")
  end)
end)

describe("a fit with an angle #slow", function()
  it("finds its sinusoidal drift, and a diffusion that depends on it", function()
    local turn = 2 * math.pi
    local paths = langevin.simulate{ start = { a = 0, u = 0 }, period = { a = turn },
      drift = { a = { { 1 }, term(0.5, "u"), { -0.8, { of = "a", sin = 1 } } }, u = { term(-1, "u") } },
      diffusion = { a = 0.3, u = { { 1 }, { 0.5, { of = "a", cos = 1 } } } },
      time = 200, sample = 0.2, discard = 10, replicas = 100, seed = 2 }
    local model = langevin.fit{ series = { a = paths.a, u = paths.u }, dt = 0.2, period = { a = turn },
      drift = "linear", diffusion = "linear", sparse = true }
    drift_is(model, "a", { ["1"] = 1, u = 0.5, ["sin(a)"] = -0.8 })
    recovers(model, "diffusion", model.coefficients.diffusion.u.u, model.errors.diffusion.u.u,
      { ["1"] = 1, ["cos(a)"] = 0.5 })
    assert.is_true(model:validate().ok)
  end)
end)

describe("a second-order fit #slow", function()
  local function positions(force, sample, seed)
    return langevin.simulate{ start = { x = 1, v = 0 }, drift = { x = { term(1, "v") }, v = force },
      diffusion = { v = 0.5 },
      time = 1000 * sample, sample = sample, discard = 20, replicas = 200, seed = seed }.x
  end

  it("finds a double well and its friction from noisy positions", function()
    local x = positions({ term(1, "x"), term(-1, "x", 3), term(-1, "v") }, 0.2, 3)
    local model = langevin.fit{ series = blurred(x, 0.02, 0, 4), dt = 0.2, order = 2 }
    drift_is(model, "v", { x = 1, ["x^3"] = -1, v = -1 })
    near({ 0.5, 0.02 }, { model.coefficients.diffusion.v.v[1], model.noise.x }, 0.02)
    assert.is_true(model:validate().ok)
    assert.is_false(langevin.fit{ series = x, dt = 0.2, order = 2, drift = "linear" }:validate().ok)
  end)

  it("does not take the roughness of its own stepper for measurement noise", function()
    local x = langevin.simulate{ start = { x = 1, v = 0 }, diffusion = { v = 0.5 }, time = 20, sample = 0.02,
      drift = { x = { term(1, "v") }, v = { term(-1, "x", 3), term(-1, "v") } }, dt = 0.001, replicas = 64, seed = 1 }.x
    local model = langevin.fit{ series = blurred(x, 5e-4, 0, 2), dt = 0.02, order = 2, drift = "cubic", sparse = true }
    near(5e-4, model.noise.x, 4 * model.noise_error.x)
    assert.is_true(model.noise_error.x < 1e-5)
  end)

  it("takes a longer lag where noise swamps the differences, and leaves a free particle free", function()
    local x = positions({ term(-1, "v") }, 0.05, 5)
    local model = langevin.fit{ series = blurred(x, 0.02, 0, 6), dt = 0.05, order = 2 }
    assert.is_true(model.lags[1] > 1)
    drift_is(model, "v", { v = -1 })
    near(0.5, model.coefficients.diffusion.v.v[1], 0.025)
    assert.is_true(model:validate().ok)
  end)

  it("describes the hopping cells, which no first-order equation does", function()
    local cells = support.shared "data/measured/trajectories_x_pattern5.txt"
    if not cells then
      pending "the measured tracks are absent"
    end
    local x = mori.load(cells).data
    assert.is_false(langevin.fit{ series = x, dt = 1 / 6 }:validate().ok)
    local model = langevin.fit{ series = x, dt = 1 / 6, order = 2 }
    local checks = model:validate().checks
    assert.is_true(checks.autocorrelation.ok and checks.displacement.ok)
  end)
end)
