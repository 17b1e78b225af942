local mori = require "mori"
local processes = require "support.processes"
local support = require "support"

local ou, linear_fit = processes.ornstein_uhlenbeck, processes.linear_fit

local function rejected(verdict, check, words)
  assert.is_false(verdict.ok)
  assert(not verdict.checks[check].ok, tostring(verdict))
  assert.matches(words, verdict.reason)
end

describe("of 100 true Ornstein-Uhlenbeck series", function()
  it("95 are accepted, and 90 of the 95% intervals cover the truth #slow", function()
    local accepted, rates, diffusions = 0, 0, 0
    for seed = 1, 100 do
      local eq = linear_fit{ series = ou{ samples = 4000, dt = 0.1, seed = seed }, dt = 0.1 }
      accepted = accepted + (eq:validate().ok and 1 or 0)
      rates = rates + (math.abs(eq.coefficients.drift[2] + 1) < 1.96 * eq.errors.drift[2] and 1 or 0)
      diffusions = diffusions + (math.abs(eq:diffusion(0) - 0.5) < 1.96 * eq:diffusion_error(0) and 1 or 0)
    end
    assert(accepted >= 95 and rates >= 90 and diffusions >= 90, ("%d, %d, %d"):format(accepted, rates, diffusions))
  end)
end)

describe("validation", function()
  local x = ou{ samples = 5e4, dt = 0.1, noise = 0.2 }
  local eq = linear_fit{ series = x, dt = 0.1 }
  local function half_square(p) return p * p / 2 end

  it("accepts the true equation on data that were held out, at another step too", function()
    assert(eq:validate{ series = ou{ samples = 5e4, dt = 0.1, noise = 0.2, seed = 2 } }.ok)
    assert(eq:validate{ series = ou{ samples = 2e4, dt = 0.3, noise = 0.2, missing = 0.2, seed = 3 }, dt = 0.3 }.ok)
    local tracks = ou{ samples = 500, tracks = 3, dt = 0.1, noise = 0.2, seed = 4 }
    assert(eq:validate{ series = { tracks[1], tracks[2]:slice{ 1, 200 }, tracks[3] } }.ok)
  end)

  it("rejects it on data with another rate", function()
    rejected(eq:validate{ series = ou{ samples = 5e4, dt = 0.1, rate = 2, diffusion = 1, noise = 0.2 } },
      "autocorrelation", "autocorrelation")
  end)

  it("checks the Einstein relation", function()
    local verdict = eq:validate{ kinetic = half_square, beta = 2, observable = math.sin }
    assert(verdict.ok)
    support.near(2, verdict.checks.einstein.beta, 4 * verdict.checks.einstein.beta_error)
    rejected(eq:validate{ kinetic = half_square, beta = 3 }, "einstein", "the bath has 3")
  end)

  it("gives a negative autocorrelation as the reason, and draws it", function()
    local path = processes.oscillator{ stiffness = 1, friction = 0.7, samples = 5e4, dt = 0.1 }
    local verdict = linear_fit{ series = path.v, dt = 0.1 }:validate()
    rejected(verdict, "autocorrelation", "goes negative")
    assert.matches("The equation is rejected.*FAIL  autocorrelation", tostring(verdict))
    local file = support.scratch() .. "/verdict.svg"
    verdict:plot{ file = file }
    assert.matches("autocorrelation: FAILED", assert(io.open(file)):read "a")
  end)

  it("finds no Markovian lag in a position of second order", function()
    local path = processes.oscillator{ stiffness = 1, friction = 2, samples = 1e5, dt = 0.1 }
    rejected(linear_fit{ series = path.x, dt = 0.1 }:validate(), "chapman_kolmogorov", "Markovian")
  end)

  it("reports a slow tail", function()
    local slow = ou{ samples = 5e4, dt = 0.1, rate = 0.05, diffusion = 0.01, seed = 9 }
    rejected(linear_fit{ series = x + slow, dt = 0.1 }:validate(), "autocorrelation", "slow tail")
  end)

  it("reports an echo, long after the correlation has decayed", function()
    local echoed = x:slice{ 401, 10400 } + x:slice{ 1, 10000 }
    rejected(linear_fit{ series = echoed, dt = 0.1 }:validate(), "autocorrelation", "echo")
    rejected(linear_fit{ series = echoed:slice{ 1, 800 }, dt = 0.1 }:validate(), "echo", "at t = 40 ")
  end)

  it("rejects a line for a double well, and a constant for a diffusion that varies #slow", function()
    rejected(linear_fit{ series = processes.double_well{ samples = 1e5, dt = 0.1 }, dt = 0.1 }:validate(),
      "density", "density differs")
    local skewed = mori.exp(0.4 * ou{ samples = 1e5, dt = 0.1 })
    rejected(linear_fit{ series = skewed, dt = 0.1 }:validate(), "shape", "form of the diffusion")
    assert(mori.langevin.fit{ series = skewed, dt = 0.1 }:validate().ok)
  end)

  it("flags a trend, a jump, a growing spread and an outlier #slow", function()
    local ramp = mori.linspace(0, 1, #x)
    local function verdict(series) return linear_fit{ series = series, dt = 0.1 }:validate() end
    for _, size in ipairs{ 0.5, 2, 20 } do
      rejected(verdict(x + size * ramp), "stationarity", "has a trend")
      rejected(verdict(x + mori.where(ramp:gt(0.5), size, 0)), "stationarity", "has a jump near t = 2500")
    end
    rejected(verdict(x * (1 + ramp)), "stationarity", "spread rises")
    local spiked = x:copy()
    spiked[20001] = 12
    rejected(verdict(spiked), "residuals", "outlier")
  end)

  it("lets an error in a user's function through, and survives one that yields or fits again", function()
    assert.error_matches(function() eq:validate{ observable = function() error "mine" end } end, "mine")
    assert.has_error(coroutine.wrap(function() eq:beta(coroutine.yield) end))
    local inner
    local outer = linear_fit{ series = x, dt = 0.1, drift = { function(at)
      inner = inner or linear_fit{ series = x, dt = 0.1 }
      return inner:drift(at)
    end } }
    support.near(1, outer.coefficients.drift[1], 0.01)
  end)

  it("needs kinetic with beta, and series with dt", function()
    support.fails(function() eq:validate{ beta = 1 } end, "both kinetic and beta")
    support.fails(function() eq:validate{ dt = 1 } end, "series is missing")
    support.fails(function() eq:beta(function() return 1 end) end, "constant")
  end)
end)

describe("an equation", function()
  local well = processes.double_well{ samples = 1e5, dt = 0.1 }
  local forms = {
    { drift = "cubic", diffusion = "constant" },
    { drift = { function(x) return x end, function(x) return x ^ 3 end }, diffusion = "linear" },
    {},
  }
  for k, form in ipairs(forms) do
    form.series, form.dt = well, 0.1
    forms[k] = mori.langevin.fit(form)
  end

  it("simulates the spread of its data, in any form", function()
    for _, eq in ipairs(forms) do
      local path = eq:simulate{ time = 50, replicas = 200, seed = 1 }
      assert.same({ 200, 501 }, path.x.shape)
      support.near((well * well):mean(), (path.x * path.x):mean(), 0.03)
    end
    assert.equal(0.5, forms[1]:simulate{ time = 1, start = 0.5 }.x[1])
    support.fails(function() forms[1]:simulate{ time = 1, start = { 1, 2 }, replicas = 3 } end, "2 values for 3")
  end)

  it("is saved and loaded with no code and no data #slow", function()
    local file, x = support.scratch() .. "/equation.h5", mori.linspace(-1.5, 1.5, 12):reshape{ 3, 4 }
    for _, eq in ipairs(forms) do
      mori.save(file, { equation = eq, verdict = eq:validate() })
      local loaded = mori.load(file)
      support.near(eq:drift(x), loaded.equation:drift(x), 1e-5)
      support.near(eq:diffusion_error(x), loaded.equation:diffusion_error(x), 1e-7)
      assert(loaded.verdict.ok and loaded.verdict.checks.density.ok)
      assert(loaded.equation:validate{ series = well }.ok)
      support.fails(function() loaded.equation:validate() end, "does not keep its data")
    end
  end)

  it("prints and draws its bins", function()
    assert.matches("F%(x%) ± error", tostring(forms[3]))
    local file = support.scratch() .. "/equation.svg"
    forms[3]:plot{ file = file }
    assert.matches("diffusion D", assert(io.open(file)):read "a")
  end)
end)
