local mori = require "mori"
local support = require "support"
local near, fails = support.near, support.fails

local inf, pi, exp = math.huge, math.pi, math.exp

describe("integrate", function()
  local cases = {
    ["a sine"] = { 2, f = math.sin, from = 0, to = pi },
    ["backwards"] = { -2, f = math.sin, from = pi, to = 0 },
    ["a singular end"] = { -4, f = function(x) return math.log(x) / math.sqrt(x) end, from = 0, to = 1 },
    ["a singular point"] = { 4, f = function(x) return math.abs(x - 2) ^ -0.5 end, from = 1, to = 3, points = { 2 } },
    ["a Gaussian"] = { math.sqrt(pi), f = function(x) return exp(-x * x) end, from = -inf, to = inf },
    ["Planck's law"] = { pi ^ 4 / 15, f = function(x) return x ^ 3 / (exp(x) - 1) end, from = 0, to = inf },
    ["a slow tail"] = { 2, f = function(x) return x ^ -1.5 end, from = 1, to = inf },
    ["a picosecond"] = { 1e-12, f = function(t) return exp(-t / 1e-12) end, from = 0, to = inf },
    ["a terahertz"] = { 1e12, f = function(w) return exp(w / 1e12) end, from = -inf, to = 0 },
    ["a range far too wide"] = { 1, f = function(x) return exp(-x) end, from = 0, to = 1e9 },
    ["a narrow peak at 0"] = { 1e-6 * math.sqrt(pi), f = function(x) return exp(-(x * 1e6) ^ 2) end, from = -3,
      to = 5 },
    ["a narrow peak at a point"] = { math.sqrt(pi), f = function(x) return exp(-(x - 1e4) ^ 2) end, from = 0, to = inf,
      points = { 1e4 } },
    ["two spectral lines"] = { 90 * math.sqrt(pi), from = 0, to = inf,
      f = function(w) return exp(-((w - 12400) / 30) ^ 2) + 2 * exp(-((w - 15000) / 30) ^ 2) end },
    ["a line in a wide range"] = { math.sqrt(pi), f = function(x) return exp(-(x + 300) ^ 2) end, from = -1e6,
      to = 1e6 },
    ["a line that misleads QUADPACK's extrapolation"] = { 0.0515686 * math.sqrt(pi), from = -56.4483, to = 56.4483,
      f = function(x) return exp(-((x - 1) / 0.0515686) ^ 2) end },
    ["a fast wave"] = { (1 - math.cos(1e5)) / 1e5, f = function() return 1 end, from = 0, to = 1, sin = 1e5 },
    ["a Lorentzian's transform"] = { pi * exp(-3), f = function(x) return 1 / (1 + x * x) end, from = -inf, to = inf,
      cos = 3 },
    ["a slow wave"] = { 1 / (1 + 1e-12), f = function(x) return exp(-x) end, from = 0, to = inf, cos = 1e-6 },
    ["Dirichlet's integral"] = { pi, f = function(x) return 1 / x end, from = -inf, to = inf, sin = 2 },
    ["a negative frequency"] = { -0.4, f = function(x) return exp(-x) end, from = 0, to = inf, sin = -2 },
  }
  for name, case in pairs(cases) do
    it("is right, within the error that it gives, for " .. name, function()
      local truth = table.remove(case)
      local value, error = mori.integrate(case)
      near(truth, value, error + 1e-14 * math.abs(truth))
      assert.is_true(error < 1e-8 * math.abs(truth))
    end)
  end

  it("finds that a whole period cancels", function()
    near(0, mori.integrate{ f = math.sin, from = 0, to = 2 * pi }, 1e-13)
  end)

  it("refuses an integral that diverges", function()
    fails(function() mori.integrate{ f = function(w) return w / (w * w + 25) end, from = 0, to = inf } end, "diverges")
    fails(function() mori.integrate{ f = function(x) return x ^ -2 end, from = 0, to = 1 } end, "diverges")
    fails(function() mori.integrate{ f = function(x) return 1 / x end, from = -1, to = 2 } end, "diverges")
    fails(function() mori.integrate{ f = function() return 1 end, from = 0, to = inf, cos = 1 } end, "diverges")
    fails(function() mori.integrate{ f = function(x) return math.sin(x) / x end, from = 0, to = inf } end,
      "`cos` or `sin`")
  end)

  it("integrates samples, with a cautious error", function()
    local x = mori.linspace(0, pi, 30)
    local value, error = mori.integrate{ x = x, y = mori.sin(x) }
    assert.is_true(math.abs(value - 2) < error and error < 1e-3)
    near(-10.5, mori.integrate{ x = { 3, 1, 0 }, y = { 9, 1, 0 }, method = "trapezium" }, 1e-14)
    for count = 3, 9 do
      local uneven = mori.linspace(0, 1, count) ^ 2 * 3
      near(9, mori.integrate{ x = uneven, y = uneven ^ 2 }, 1e-12)
    end
    fails(function() mori.integrate{ x = { 0, 2, 1 }, y = { 1, 2, 3 } } end, "x[3] = 1 follows 2")
    fails(function() mori.integrate{ x = { 0, 1, 2 }, y = { 1, inf, 3 } } end, "not finite")
    fails(function() mori.integrate{ x = { 0, 1 }, y = { 1, 3 } } end, "3 samples")
    fails(function() mori.integrate{ x = x, y = x, to = 1 } end, "only x, y and method")
  end)

  it("refuses bad input", function()
    fails(function() mori.integrate{ f = math.sqrt, from = -1, to = 1 } end, "f is ")
    fails(function() mori.integrate{ f = math.sin, from = 0 / 0, to = 1 } end, "must be numbers")
    fails(function() mori.integrate{ f = math.sin, from = 0, to = 1, points = { 2 } } end, "not between")
    fails(function() mori.integrate{ f = math.sin, from = 0, to = 1, tol = 1e-20 } end, "between 1e-13 and 1")
    fails(function() mori.integrate{ f = math.sin, from = 0 } end, "takes the limits")
    fails(function() mori.integrate{ f = math.sin, from = 0, to = 1, cos = 1, sin = 1 } end, "not both")
    fails(function() mori.integrate{} end, "give f")
    fails(function() mori.integrate{ f = function() error "my own" end, from = 0, to = 1 } end, "my own")
  end)
end)
