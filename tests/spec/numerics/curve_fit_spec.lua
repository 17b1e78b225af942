local mori = require "mori"
local support = require "support"
local near, fails = support.near, support.fails

local function noise(count, seed)
  return mori.random.normal{ shape = { count }, seed = seed }
end

describe("curve_fit", function()
  local t = mori.linspace(0, 10, 200)

  it("gives the certified values and errors of NIST's Misra1a", function()
    local fit = mori.curve_fit{
      x = { 77.6, 114.9, 141.1, 190.8, 239.9, 289.0, 332.8, 378.4, 434.8, 477.3, 536.8, 593.1, 689.1, 760.0 },
      y = { 10.07, 14.73, 17.94, 23.93, 29.61, 35.18, 40.02, 44.82, 50.76, 55.05, 61.01, 66.40, 75.47, 81.78 },
      model = function(x, p) return p.b1 * (1 - mori.exp(-p.b2 * x)) end,
      start = { b1 = 500, b2 = 1e-4 },
    }
    near({ 1, 1 }, { fit.parameters.b1 / 2.3894212918e2, fit.parameters.b2 / 5.5015643181e-4 }, 1e-6)
    near({ 1, 1 }, { fit.errors.b1 / 2.7070075241, fit.errors.b2 / 7.2668688436e-6 }, 1e-4)
    near(1.2455138894e-1, fit.chi2, 1e-9)
  end)

  it("has the errors of a straight line in closed form", function()
    local fit = mori.curve_fit{ x = t, y = 2 * t + 1 + 0.3 * noise(200, 1), error = 0.3, model = "line" }
    near(0.3 / math.sqrt(((t - 5) ^ 2):sum()), fit.errors.slope, 1e-8)
    local value, error = fit:predict(5)
    near({ 5 * fit.parameters.slope + fit.parameters.offset, 0.3 / math.sqrt(200) }, { value, error }, 1e-6)
    assert.is_true(fit.ok)
  end)

  it("covers the true T2 in about 95 of 100 noisy decays, and accepts them", function()
    local covered, accepted = 0, 0
    for seed = 1, 200 do
      local fit = mori.curve_fit{ x = t, y = mori.exp(-t / 3) + 0.05 * noise(200, seed), model = "exponential" }
      covered = covered + (math.abs(fit.parameters.tau - 3) < 1.96 * fit.errors.tau and 1 or 0)
      accepted = accepted + (fit.ok and 1 or 0)
    end
    assert.is_true(covered >= 180 and covered <= 198 and accepted >= 199)
  end)

  it("finds each named model with no start, in any units", function()
    math.randomseed(2)
    local function between(low, high)
      return low + (high - low) * math.random()
    end
    for seed = 1, 30 do
      local unit, height = 10 ^ between(-12, 6), 10 ^ between(-9, 9) * (seed % 2 == 0 and 1 or -1)
      local tau, n, omega, centre, width = between(1, 5), between(0.7, 3), between(2, 30), between(3, 7),
        between(0.2, 1)
      local cases = {
        exponential = { mori.exp(-t / tau), tau = tau * unit },
        stretched = { mori.exp(-(t / tau) ^ n), tau = tau * unit, n = n },
        damped_cosine = { mori.exp(-t / tau) * mori.cos(omega * t + between(-3, 3)), tau = tau * unit,
          omega = omega / unit },
        gaussian = { mori.exp(-((t - centre) / width) ^ 2 / 2), centre = centre * unit, width = width * unit },
        lorentzian = { 1 / (1 + ((t - centre) / width) ^ 2), centre = centre * unit, width = width * unit },
      }
      local offset = seed % 3 * between(-1, 1)
      for model, case in pairs(cases) do
        local fit = mori.curve_fit{ x = t * unit, y = height * (case[1] + offset + 0.02 * noise(200, seed)),
          model = model }
        for name, truth in pairs(case) do
          if name ~= 1 then
            near(truth, fit.parameters[name], math.min(5 * fit.errors[name], 0.3 * truth))
          end
        end
      end
    end
  end)

  it("fits exact data, growth, a model of numbers, points in any order and fixed values", function()
    near(-4, mori.curve_fit{ x = t, y = 2 * mori.exp(t / 4), model = "exponential" }.parameters.tau, 1e-7)
    local x = mori.array{ 3, 1, 4, 0, 5, 9, 2, 6 }
    local fit = mori.curve_fit{
      x = x,
      y = 2 * mori.exp(-x / 3),
      model = function(time, p) return p.A * math.exp(-time / p.T2) end,
      start = { T2 = 1 },
      fixed = { A = 2 },
    }
    near({ 3, 2, 0 }, { fit.parameters.T2, fit.parameters.A, fit.errors.A }, 1e-8)
    near({ 2, 2 / math.exp(1) }, fit:predict{ 0, 3 }, 1e-8)
    assert.is_true(fit.ok)
    assert.matches("T2 = 3", tostring(fit))
  end)

  it("resolves a narrow line far from 0", function()
    local y = 1 / (1 + ((t - 5.2) / 0.5) ^ 2)
    near(5e9 + 5.2, mori.curve_fit{ x = 5e9 + t, y = y, model = "lorentzian" }.parameters.centre, 1e-4)
  end)

  it("says when the model or the errors do not suit the data", function()
    local wrong = mori.curve_fit{ x = t, y = mori.exp(-(t / 3) ^ 2) + 0.01 * noise(200, 3), model = "exponential" }
    assert.is_false(wrong.ok)
    assert.matches("Not to be trusted: neighbouring residuals", tostring(wrong))
    assert.matches("chi2 is", mori.curve_fit{ x = t, y = t + noise(200, 4), error = 0.5, model = "line" }.reason)
  end)

  it("refuses what the data do not determine, and bad input", function()
    local function fit(options)
      options.x, options.y, options.model = options.x or t, options.y or t ^ 2, options.model or "line"
      return function() mori.curve_fit(options) end
    end
    fails(fit{ model = function(x, p) return p.a * p.b * x end, start = { a = 1, b = 2 } }, "do not determine")
    fails(fit{ model = function(x, p) return p.a * x end, start = { a = 1, b = 2 } }, "do not determine 'b'")
    fails(fit{ y = 0 * t + 1, model = "exponential" }, "do not determine")
    fails(fit{ model = function(x, p) return x ^ p.n end, start = { n = 9 }, iterations = 2 }, "stopped short")
    fails(fit{ model = function(x, p) return x / p.a end, start = { a = 0 } }, "not finite at the start")
    fails(fit{ model = function(x) return x end }, "Name them in start")
    fails(fit{ model = "exponential", start = { T2 = 1 } }, "no parameter 'T2'")
    fails(fit{ y = { 1, 2 } }, "list of 200")
    fails(fit{ x = { 1, 2, 3 }, y = { 1, 0 / 0, 3 } }, "y[2] is")
    fails(fit{ y = t * mori.complex(0, 1) }, "not real")
    fails(fit{ error = 0 * t }, "errors must be positive")
    fails(fit{ x = { 1, 2, 3 }, y = { 3, 2, 1.5 }, model = "exponential" }, "too few")
    fails(fit{ x = { 1, 1, 1 }, y = { 1, 2, 3 } }, "at different x")
    fails(fit{ model = function(_, p) return mori.zeros(3) + p.a end, start = { a = 1 } }, "3 values for 200")
    fails(fit{ model = function() error "my own" end, start = { a = 1 } }, "my own")
  end)
end)
