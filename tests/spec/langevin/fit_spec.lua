local mori = require "mori"
local processes = require "support.processes"
local support = require "support"

local ou, linear_fit = processes.ornstein_uhlenbeck, processes.linear_fit

-- Within four standard errors of the truth, and within a share of it too if that is given.
local function recovers(truth, value, error, share)
  local message = ("%g ± %g for %g"):format(value, error, truth)
  assert(math.abs(value - truth) < 4 * error, message)
  assert(not share or math.abs(value / truth - 1) < share, message)
end

local function recovers_linear(eq, rate, diffusion, share)
  recovers(-rate, eq.coefficients.drift[2], eq.errors.drift[2], share)
  recovers(diffusion, eq.coefficients.diffusion[1], eq.errors.diffusion[1], share)
end

local function recovers_curves(eq, drift, diffusion, points)
  for _, x in ipairs(points) do
    recovers(drift(x), eq:drift(x), eq:drift_error(x))
    recovers(diffusion(x), eq:diffusion(x), eq:diffusion_error(x))
  end
end

local function well_drift(x) return x - x ^ 3 end
local function well_diffusion() return 0.25 end

describe("the default fit of an Ornstein-Uhlenbeck process", function()
  for _, case in ipairs{
    { "a step of half the relaxation time", dt = 0.5 },
    { "noise of a fifth of the spread", dt = 0.05, noise = 0.2 },
    { "a fifth of the samples missing", dt = 0.05, missing = 0.2 },
    { "all three", dt = 0.5, noise = 0.2, missing = 0.2 },
  } do
    it("is within 3% with " .. case[1], function()
      local x = ou{ samples = 1e6, dt = case.dt, noise = case.noise, missing = case.missing }
      local eq = linear_fit{ series = x, dt = case.dt }
      recovers_linear(eq, 1, 0.5, 0.03)
      if case.noise then
        recovers(case.noise * math.sqrt(0.5), eq.noise, eq.noise_error, 0.2)
      end
    end)
  end

  for _, case in ipairs{ { dt = 0.2, open = 10 }, { dt = 0.02, open = 10 }, { dt = 0.1, open = 5 } } do
    it(("sees through an exposure of %d tenths of a step of %g"):format(case.open, case.dt), function()
      local fine = ou{ samples = 2e6, dt = case.dt / 10 }:reshape{ -1, 10 }
      local eq = linear_fit{ series = fine:slice({}, { 1, case.open }):mean{ axis = 2 }, dt = case.dt }
      recovers_linear(eq, 1, 0.5, 0.08)
      support.near(case.open / 10, eq.exposure / case.dt, 0.1)
      assert(eq:validate().ok)
    end)
  end

  it("has errors that allow for a filter of several steps", function()
    local eq = linear_fit{ series = ou{ samples = 4e5, dt = 0.05 }:windows(4):mean{ axis = 2 }, dt = 0.05 }
    recovers_linear(eq, 1, 0.5)
  end)

  it("is right under noise twice as large as the signal", function()
    recovers_linear(linear_fit{ series = ou{ samples = 2e5, dt = 0.02, noise = 2 }, dt = 0.02 }, 1, 0.5, 0.2)
  end)

  it("says when the data are too short to show a restoring force", function()
    assert.matches("few relaxation times", tostring(linear_fit{ series = ou{ samples = 1000, dt = 0.01 }, dt = 0.01 }))
  end)

  it("with no restoring force at all has a friction within its error bar of zero #slow", function()
    local covered = 0
    for seed = 1, 100 do
      local eq = linear_fit{ series = mori.random.normal{ shape = 1e4, seed = seed }:cumsum(), dt = 1 }
      covered = covered + (math.abs(eq.coefficients.drift[2]) < 1.96 * eq.errors.drift[2] and 1 or 0)
    end
    assert(covered >= 90, covered)
  end)

  it("is right on many tracks of five samples", function()
    local x = ou{ samples = 5, tracks = 20000, dt = 0.2, noise = 0.2 }
    recovers_linear(linear_fit{ series = x, dt = 0.2 }, 1, 0.5, 0.1)
  end)

  it("is right on noisy tracks that relax from a displaced start", function()
    local x = mori.langevin.simulate{ drift = { { -1, { power = 1 } } }, diffusion = 0.5, start = 3, time = 3,
      sample = 0.1, replicas = 3000, seed = 4 }.x
    local eq = linear_fit{ series = processes.measured(x, 0.1, nil, 4), dt = 0.1 }
    recovers_linear(eq, 1, 0.5, 0.05)
    assert(eq:validate().ok)
  end)

  it("is right at uneven times", function()
    local fine = ou{ samples = 2e6, dt = 0.02 }
    local gaps = mori.floor(mori.random.uniform{ shape = 50000, seed = 2 } * 50) + 1
    local at = gaps:cumsum()
    recovers_linear(linear_fit{ series = fine:take(at), times = at * 0.02 }, 1, 0.5, 0.1)
    local jittered = 30 * mori.range(1, 20000) + gaps:slice{ 1, 20000 } // 4
    local clock = (jittered + 0.01 * mori.random.uniform{ shape = 20000, seed = 3 }) * 0.02
    local eq = linear_fit{ series = fine:take(jittered), times = clock }
    recovers_linear(eq, 1, 0.5, 0.1)
    assert(eq:validate().ok)
  end)

  it("does not depend on the units or the offset", function()
    local x = ou{ samples = 2e4, dt = 0.1, noise = 0.2 }
    local plain = linear_fit{ series = x, dt = 0.1, drift = "cubic" }
    local scaled = linear_fit{ series = 1e-9 * x + 1e-3, dt = 1e5, drift = "cubic" }
    for _, at in ipairs{ -1, 0.3, 1.5 } do
      support.near(plain:drift(at), scaled:drift(1e-9 * at + 1e-3) * 1e15, 1e-5)
      support.near(plain:drift_error(at), scaled:drift_error(1e-9 * at + 1e-3) * 1e15, 1e-5)
      support.near(plain:diffusion(at), scaled:diffusion(1e-9 * at + 1e-3) * 1e24, 1e-5)
    end
    support.near(plain.noise, scaled.noise * 1e9, 1e-5)
  end)

  it("gives the coefficients of x itself when the data lie far from zero", function()
    local eq = linear_fit{ series = ou{ samples = 1e4, dt = 0.1 } + 100, dt = 0.1, drift = "quadratic" }
    local c = eq.coefficients.drift
    support.near(eq:drift(101), c[1] + c[2] * 101 + c[3] * 101 ^ 2, 1e-8)
    assert.matches("(x - 100)^2", tostring(eq), 1, true)
  end)

  it("at one lag is the exact autoregression", function()
    local x = ou{ samples = 1e5, dt = 0.7 }
    local before, after = x:slice{ 1, #x - 1 }, x:slice{ 2, #x }
    before, after = before - before:mean(), after - after:mean()
    local slope = before:matmul(after) / before:matmul(before)
    local eq = linear_fit{ series = x, dt = 0.7, lags = { 1 } }
    support.near(math.log(slope) / 0.7, eq.coefficients.drift[2], 2e-3)
    assert.matches("taken to be 0", tostring(eq))
  end)

  it("takes a known size of noise", function()
    local eq = linear_fit{ series = ou{ samples = 1e5, dt = 0.1, noise = 0.5 }, dt = 0.1, noise = math.sqrt(0.125) }
    recovers_linear(eq, 1, 0.5, 0.08)
    assert.equal(0, eq.noise_error)
  end)
end)

describe("a nonlinear equation", function()
  local well = processes.double_well{ samples = 3e5, dt = 0.2 }

  it("of a double well is recovered through noise and a coarse step", function()
    local eq = linear_fit{ series = processes.measured(well, 0.15, 0.2, 1), dt = 0.2, drift = "cubic" }
    recovers_curves(eq, well_drift, well_diffusion, { -1.4, -0.6, 0.5, 1.2 })
  end)

  it("is recovered in bins, with no form given", function()
    local eq = mori.langevin.fit{ series = well, dt = 0.2 }
    recovers_curves(eq, well_drift, well_diffusion, eq.x:slice{ 2, #eq.x - 1 }:totable())
    support.near(eq.coefficients.drift, eq:drift(eq.x), 1e-12)
    assert.equal(7, #mori.langevin.fit{ series = well, dt = 0.2, bins = 7 }.x)
  end)

  it("gets bins that resolve narrow wells, though it seldom hops between them", function()
    local x = mori.langevin.simulate{ drift = well_drift, diffusion = 0.06, start = 1, time = 5000, sample = 0.1,
      seed = 1 }.x
    recovers_curves(mori.langevin.fit{ series = x, dt = 0.1 }, well_drift, function() return 0.06 end, { -1, 0.8 })
  end)

  it("is recovered on a user's functions, to which nothing is added", function()
    local eq = mori.langevin.fit{ series = well, dt = 0.2, drift = { { "x - x^3", well_drift } },
      diffusion = { well_diffusion } }
    assert.equal(1, #eq.coefficients.drift)
    recovers(1, eq.coefficients.drift[1], eq.errors.drift[1], 0.05)
    recovers(1, eq.coefficients.diffusion[1], eq.errors.diffusion[1], 0.05)
    assert.matches(") x - x^3", tostring(eq), 1, true)
  end)

  it("with multiplicative noise is recovered after Ito", function()
    local x = processes.multiplicative{ samples = 3e5, dt = 0.3 }
    local eq = linear_fit{ series = x, dt = 0.3, diffusion = "quadratic" }
    recovers_curves(eq, function(at) return -at end, function(at) return 0.5 + 0.1 * at * at end, { -2, 0, 1 })
  end)

  it("is found by sparse selection, term for term", function()
    local eq = mori.langevin.fit{ series = well, dt = 0.2, sparse = true }
    assert.same({ false, true, false, true, false, false }, eq.coefficients.drift:ne(0):totable())
    assert.same({ true, false, false }, eq.coefficients.diffusion:ne(0):totable())
    assert.matches("F%(x%) = %([%d.]+ ± [%d.]+%) x %- %([%d.]+ ± [%d.]+%) x^3\n", tostring(eq))
  end)

  it("of free diffusion is found to have no drift", function()
    local walk = mori.random.normal{ shape = 1e5, seed = 3 }:cumsum()
    local eq = linear_fit{ series = walk, dt = 0.5, sparse = true }
    assert.matches("F(x) = 0\n", tostring(eq), 1, true)
    recovers(1, eq.coefficients.diffusion[1], eq.errors.diffusion[1], 0.05)
  end)
end)

describe("an angle", function()
  local function rotor(pull, tilt)
    return mori.langevin.simulate{ drift = { { tilt }, { pull, { sin = 1 } } }, diffusion = 1, period = 2 * math.pi,
      start = 0, discard = 20, time = 1000, sample = 0.05, replicas = 8, seed = 5 }.x
  end

  it("that runs round a tilted potential is recovered, through gaps", function()
    local x = processes.measured(rotor(-1.5, 0.7), 0, 0.1, 1)
    for _, form in ipairs{ { drift = "sinusoidal", diffusion = "constant" }, {}, { sparse = true } } do
      form.series, form.dt, form.period = x, 0.05, 2 * math.pi
      local eq = mori.langevin.fit(form)
      recovers_curves(eq, function(at) return 0.7 - 1.5 * math.sin(at) end, function() return 1 end, { -3, -1, 2, 8 })
      assert(eq:validate().ok)
    end
  end)

  it("is recovered through noise, at a step too coarse to count its turns", function()
    local x = processes.measured(rotor(-1, 0.3):slice({}, { 1, 20000, 14 }), 0.3, nil, 1)
    local eq = linear_fit{ series = x, dt = 0.7, period = 2 * math.pi, drift = "sinusoidal" }
    recovers_curves(eq, function(at) return 0.3 - math.sin(at) end, function() return 1 end, { -1, 2 })
    recovers(0.3, eq.noise, eq.noise_error)
  end)

  it("that stays near the cut is fitted there, and implies a negative temperature", function()
    local eq = linear_fit{ series = rotor(20, 0), dt = 0.05, period = 2 * math.pi, drift = "sinusoidal" }
    local beta, error = eq:beta(function(p) return 1 - math.cos(p) end)
    recovers(-20, beta, error, 0.05)
    local x = eq:simulate{ time = 100, seed = 1 }.x
    assert(x:max() <= math.pi and x:min() >= -math.pi and mori.abs(x):min() > 1.5)
  end)

  it("is refused with no period, or with a polynomial", function()
    local x = rotor(-0.5, 0)
    support.fails(function() mori.langevin.fit{ series = x, dt = 0.05 } end, "period")
    support.fails(function() mori.langevin.fit{ series = x, dt = 0.05, period = 2 * math.pi, drift = "linear" } end,
      "not periodic")
  end)
end)

describe("a momentum", function()
  it("under a known force gives the friction alone", function()
    local path = processes.oscillator{ stiffness = 4, friction = 0.5, samples = 2e5, dt = 0.05 }
    local eq = linear_fit{ series = path.v, dt = 0.05, force = -4 * path.x }
    recovers_linear(eq, 0.5, 0.5, 0.1)
    assert(eq:validate{ kinetic = function(p) return p * p / 2 end, beta = 1 }.ok)
    support.fails(function() eq:validate{ series = path.v } end, "Give the force")
    support.fails(function() mori.langevin.fit{ series = path.v, dt = 0.05, force = { 1, 2, 3 } } end, "at each sample")
  end)

  it("that is smooth at short times is fitted past its Markov-Einstein time", function()
    -- The slow root of r^2 - 40 r + 40 = 0, and the D that gives the variance 1/40 with it.
    local rate = 20 - math.sqrt(360)
    local path = processes.oscillator{ stiffness = 40, friction = 40, samples = 1e6, dt = 0.02 }
    local eq = linear_fit{ series = path.x, dt = 0.02 }
    assert(eq.lags[1] * 0.02 > 0.1)
    support.near(1, -eq.coefficients.drift[2] / rate, 0.08)
    support.near(1, eq.coefficients.diffusion[1] / (rate / 40), 0.08)
    assert(eq:validate().ok)
  end)
end)

describe("extrapolation to lag 0", function()
  local x = ou{ samples = 1e6, dt = 0.1 }
  local lags = { 2, 4, 6 }
  -- The line through (exp(-t) - 1) / t at 0.2, 0.4 and 0.6 meets t = 0 here.
  local function moment(t) return (math.exp(-t) - 1) / t end
  local limit = (4 * moment(0.2) + moment(0.4) - 2 * moment(0.6)) / 3

  it("has the bias of its straight line", function()
    local eq = linear_fit{ series = x, dt = 0.1, method = "extrapolate", lags = lags }
    recovers(limit, eq.coefficients.drift[2], eq.errors.drift[2], 0.02)
    support.near(0.5, eq:diffusion(0), 0.02)
  end)

  it("gives the same limit in each bin, and draws it", function()
    local e = mori.langevin.extrapolate{ series = x, dt = 0.1, lags = lags, bins = 8 }
    for bin, start in ipairs(e.x) do
      recovers(limit * start, e.drift[bin], e.drift_error[bin])
    end
    local file = support.scratch() .. "/moments.svg"
    mori.langevin.extrapolate{ series = x, dt = 0.1 }:plot{ file = file }
    assert.matches("Δt", assert(io.open(file)):read "a")
  end)
end)

describe("a fit refuses", function()
  local x = ou{ samples = 2000, dt = 0.1 }
  for _, case in ipairs{
    { "a lag longer than the series", { lags = { 1, 5000 } }, "5000" },
    { "lags out of order", { lags = { 2, 1 } }, "must increase" },
    { "an empty list of lags", { lags = {} }, "0 entries" },
    { "a constant series", { series = mori.zeros(500) }, "constant" },
    { "too few samples", { series = x:slice{ 1, 20 } }, "too few" },
    { "too few samples for its bins", { series = x:slice{ 1, 300 }, bins = 40 }, "too few for 80" },
    { "too many bins", { bins = 1000 }, "from 3 to 64" },
    { "white noise", { series = mori.random.normal{ shape = 1e4, seed = 1 } }, "no positive correlation" },
    { "terms that are the same", { drift = { math.sin, math.sin } }, "told apart" },
    { "no terms", { drift = {} }, "empty list" },
    { "a term that is not finite", { drift = { math.log } }, "finite number" },
    { "a sinusoid with no period", { drift = "sinusoidal" }, "Give the period" },
    { "a parabola through two lags", { method = "extrapolate", lags = { 1, 2 } }, "needs 3 lags" },
  } do
    it(case[1], function()
      local options = case[2]
      options.series, options.dt = options.series or x, 0.1
      support.fails(function() mori.langevin.fit(options) end, case[3])
    end)
  end
end)
