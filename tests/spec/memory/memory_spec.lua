local mori = require "mori"
local support = require "support"

local near, fails, langevin = support.near, support.fails, mori.langevin

local function term(coefficient, name)
  return { coefficient, { of = name, power = 1 } }
end

local function autocorrelation(x, dt, to)
  return mori.autocorrelation{ series = x, dt = dt, to = to }.values
end

describe("an equation with memory", function()
  -- v' = -0.3 v - Int 4 exp(-s) v(t - s) ds + noise, at unit temperature.
  local dt = 0.05
  local paths = langevin.simulate{ start = { x = 0, v = 0, z = 0 },
    drift = { x = { term(1, "v") }, v = { term(-0.3, "v"), term(2, "z") }, z = { term(-2, "v"), term(-1, "z") } },
    diffusion = { v = 0.3, z = 1 }, time = 200, sample = dt, discard = 30, replicas = 100, seed = 1 }
  local function blurred(x, noise)
    return x + noise * mori.random.normal{ shape = x.shape, seed = 2 }
  end
  local function has_the_kernel(model)
    assert.equal(1, model.hidden)
    near(0.3, model.friction, 0.05)
    near(4 * mori.exp(-mori.array{ 0, 0.5, 2 }), model:kernel{ 0, 0.5, 2 }, 0.15)
    local times = model.measured_kernel.times:slice{ 2, 40 }
    near(4.3 - 4 * mori.exp(-times), model.measured_kernel.integral:slice{ 2, 40 }, 0.15)
  end

  it("finds an exponential kernel through noise and an offset, and is accepted", function()
    local model = langevin.memory{ series = blurred(paths.v, 0.1) + 1000, dt = dt }
    has_the_kernel(model)
    near(0.1, model.noise.x, 0.01)
    assert.is_true(model:validate().ok)
    near(1000, model:simulate{ time = 100, replicas = 20, seed = 1 }.x:mean(), 0.1)
    assert.matches("hidden variables: 1", tostring(model))
  end)

  it("finds it from the wrapped positions of a particle that also drifts", function()
    local angle = (blurred(paths.x, 0.003) + 0.5 * paths.times) % 2
    local model = langevin.memory{ series = angle, dt = dt, period = 2, order = 2 }
    has_the_kernel(model)
    assert.is_true(model:validate{ series = angle }.ok)
    local again = model:simulate{ time = 100, replicas = 20, seed = 1 }
    near({ 0, 0.5 }, { again.x[1][1], again.v:mean() }, 0.05)
  end)

  it("is rejected with no hidden variable, because the autocorrelation goes negative", function()
    local model = langevin.memory{ series = paths.v, dt = dt, hidden = 0, noise = 0 }
    assert.matches("goes negative", model:validate().reason)
    assert.equal(0, model:kernel(1))
  end)

  it("matches the density and the autocorrelation of a variable that is not Gaussian #slow", function()
    local x = mori.sin(1.2 * paths.v)
    local model = langevin.memory{ series = x, dt = dt }
    local again = model:simulate{ time = 200, replicas = 100, seed = 3 }.x
    assert.is_true(mori.abs(again):max() <= 1)
    near(autocorrelation(x, dt, 10), autocorrelation(again, dt, 10), 0.03)
    assert.is_true(model:validate().ok)
  end)

  it("describes the slow tail of the optical trap, which one rate misses", function()
    local file = support.shared "data/measured/optical_trap.csv"
    if not file then
      pending "the measured series is absent"
    end
    local model = langevin.memory{ series = mori.load(file):column(1), dt = 1 / 1500 }
    assert.is_true(model.hidden > 0 and model:validate().ok)
    near(0.006, model.noise.x, 0.001)
  end)

  it("is stored, and draws its kernel", function()
    local model, folder = langevin.memory{ series = paths.v, dt = dt, hidden = 1 }, support.scratch()
    mori.save(folder .. "/memory.h5", model)
    local loaded = mori.load(folder .. "/memory.h5")
    assert.equal(model:kernel(0.5), loaded:kernel(0.5))
    loaded:plot{ file = folder .. "/kernel.svg" }
    local file <close> = assert(io.open(folder .. "/kernel.svg"))
    assert.matches("memory kernel", file:read "a")
  end)

  it("has error bars as large as chance makes them, and that allow for faint noise", function()
    local x = langevin.simulate{ start = 0, drift = { { -1, { power = 1 } } }, diffusion = 1, time = 2e4, sample = 0.1,
      seed = 1 }.x
    local model = langevin.memory{ series = blurred(x, 0.05), dt = 0.1, hidden = 0 }
    near(1, model.coefficients.diffusion.x.x[1], 2 * model.errors.diffusion.x.x[1])
    local walk = langevin.memory{ series = mori.random.normal{ shape = 20000, seed = 1 }:cumsum(), dt = 1, hidden = 0 }
    near(0, walk.friction, 5 * walk.errors.drift.x[2])
  end)

  it("refuses what it cannot fit", function()
    local white = mori.random.normal{ shape = 20000, seed = 1 }
    fails(function() langevin.memory{ series = white, dt = 1 } end, "no positive correlation")
    fails(function() langevin.memory{ series = white:cumsum(), dt = 1, order = 2 } end, "velocity relaxes within")
    fails(function() langevin.memory{ series = paths.v[1]:slice{ 1, 40 }, dt = dt } end, "too few samples")
    fails(function() langevin.memory{ series = paths.v, dt = dt, hidden = 13 } end, "too many")
    fails(function() langevin.memory{ series = paths.x % 1, dt = dt, period = 1 } end, "order = 2")
  end)
end)

describe("a slow variable", function()
  it("is a Gaussian average, which damps a sine by the transform of the window", function()
    local t = mori.linspace(0, 999.9, 10000)
    for _, width in ipairs{ 0.3, 4 } do
      local average, inside = langevin.running_average{ series = mori.sin(0.5 * t), dt = 0.1, width = width }.values,
        { 200, 9800 }
      near(math.exp(-(0.5 * width) ^ 2 / 2) * mori.sin(0.5 * t:slice(inside)), average:slice(inside), 2e-4)
      assert.equal(10000 - 2 * math.ceil(4 * width / 0.1), average:isfinite():sum())
    end
    fails(function() langevin.running_average{ series = t, dt = 0.1, width = 200 } end, "smaller width")
  end)

  it("is averaged over the samples that are there, track by track", function()
    local gappy = mori.where(mori.random.uniform{ shape = 3000, seed = 1 }:lt(0.3), 0 / 0, 5)
    local average = langevin.running_average{ series = { gappy, mori.ones(90), { 1, 2 } }, dt = 1, width = 10 }
    local first = average:track(1):slice{ 41, 2960 }
    near(mori.where(gappy:slice{ 41, 2960 }:isfinite(), 5, 0), mori.where(first:isfinite(), first, 0), 1e-9)
    near(mori.ones(10), average:track(2):slice{ 41, 50 }, 1e-9)
  end)

  it("recovers both rates of a fast process that follows a slow one, at a width between them #slow", function()
    local x = langevin.simulate{ start = { x = 0, x0 = 0 },
      drift = { x = { term(-1, "x"), term(1, "x0") }, x0 = { term(-0.002, "x0") } },
      diffusion = { x = 1, x0 = 0.002 }, time = 2e5, sample = 0.25, discard = 1e4, seed = 4 }.x
    local scan = langevin.scan{ series = x, dt = 0.25, widths = { 1, 16, 2000 } }
    assert.equal(16, scan.best.width)
    local drift = scan.best:drift{ x = 0, x0 = 1 }
    near({ 1, 1 }, { drift.x, drift.x0 / -0.002 }, 0.3)
    assert.is_true(langevin.slow{ series = x, dt = 0.25, width = 16 }:validate().ok)
    fails(function() langevin.slow{ series = x, dt = 0.25, width = 0.3 } end, "too few lags below")
    fails(function() langevin.scan{ series = x, dt = 0.25, widths = {} } end, "widths has 0")
  end)
end)

describe("the granular rotator", function()
  it("in the gas obeys one equation, also when its wrapped angles come from a file #slow", function()
    local result = mori.recipes.rotator_dilute{ time = 200, quiet = true }
    assert.is_true(result.simulated and result.verdict.ok)
    near(1 / 0.05, result.model.friction, 3 * result.model.errors.drift.v[3])

    local file, paths = support.scratch() .. "/angles.csv", result.model:simulate{ time = 30, seed = 1 }
    mori.save(file, { t = paths.times, angle = paths.x % 1 })
    result = mori.recipes.rotator_dilute{ file = file, time_column = "t", period = 1, quiet = true }
    assert.is_false(result.simulated)
    near(0.05, result.tau, 0.012)
    fails(function() mori.recipes.rotator_dilute{ file = file, quiet = true } end, "Give dt, or time_column")
    fails(function() mori.recipes.rotator_dilute{ file = file, dt = 1, quiet = true } end, "2 columns could be")
  end)

  it("in the cold liquid needs the slow variable, which gives its spectrum above 2 Hz and its superdiffusion #slow",
    function()
    local result = mori.recipes.rotator_dense{ time = 400, widths = { 0.1 }, quiet = true }
    assert.is_false(result.single_verdict.ok)
    assert.is_true(result.verdict.ok)
    local above = { result.data.frequencies:lt(2):sum() + 1, #result.data.frequencies }
    near(0, mori.abs(mori.log(result.curves.spectrum / result.data.spectrum)):slice(above):max(), 0.3)
    assert.is_true(result.exponents.data > 1.4)
    near(result.exponents.data, result.exponents.model, 0.2)
  end)
end)
