local mori = require "mori"
local support = require "support"
local near, fails = support.near, support.fails

describe("an interpolant", function()
  local x, between = mori.linspace(0, 1, 12) ^ 3 * 4 - 1, mori.linspace(-1, 3, 5001)

  it("is exact for a cubic, with its derivatives and integral", function()
    local f = mori.interpolate{ x = x, y = x ^ 3 - 2 * x }
    near(between ^ 3 - 2 * between, f(between), 1e-9)
    near(3 * between ^ 2 - 2, f:derivative(between), 1e-8)
    near(3, f:derivative(0.5, 2), 1e-8)
    near(between ^ 4 / 4 - between ^ 2, f:integral(0, between), 1e-9)
    near(12, f:integral(), 1e-9)
  end)

  it("is a line through two points and a parabola through three", function()
    near(2, mori.interpolate{ x = { 0, 2 }, y = { 1, 5 } }(0.5), 1e-14)
    near(4, mori.interpolate{ x = { 3, 1, 0 }, y = { 9, 1, 0 } }(2), 1e-14)
  end)

  it("converges at its order, and bounds its own error", function()
    for method, order in pairs{ linear = 2, cubic = 4, periodic = 4 } do
      local function miss(count)
        local knots, at = mori.linspace(0, 2 * math.pi, count), mori.linspace(0, 2 * math.pi, 3000)
        local f = mori.interpolate{ x = knots, y = mori.cos(knots + 1), method = method }
        local error = mori.abs(f(at) - mori.cos(at + 1)):max()
        assert.is_true(error < f:error() and f:error() < 40 * error)
        return error
      end
      near(order, math.log(miss(51) / miss(101), 2), 0.2)
    end
  end)

  it("finds the same interval for one point as for many", function()
    local f = mori.interpolate{ x = x, y = mori.random.normal{ shape = { 12 }, seed = 1 }, method = "linear" }
    near(between:map(function(at) return f(at) end), f(between), 0)
    near(f.y, f(x), 1e-14)
  end)

  it("does not overshoot a step if it is monotone", function()
    local values = mori.interpolate{ x = x, y = mori.where(x:gt(0.5), 1, 0), method = "monotone" }(between)
    near({ 0, 1 }, { values:min(), values:max() }, 1e-14)
  end)

  it("goes beyond its points only as it is told", function()
    local function line(outside)
      return mori.interpolate{ x = { 0, 1, 2 }, y = { 1, 2, 3 }, outside = outside }
    end
    fails(function() line(){ 1, 2.5 } end, "2.5 lies outside")
    near({ 1, 3 }, line "clamp"{ -1, 5 }, 0)
    near({ 8, 4, 0 }, { line "clamp":integral(-1, 3), line "zero":integral(-1, 3), line "zero"(3) }, 1e-14)
    local wave = mori.interpolate{ x = { 0, 1, 2, 3 }, y = { 1, 4, 2, 1 }, method = "periodic" }
    near({ 4, 2 * wave:integral() }, { wave(-2), wave:integral(1, 7) }, 1e-12)
  end)

  it("refuses bad points", function()
    fails(function() mori.interpolate{ x = { 0, 1, 1 }, y = { 1, 2, 3 } } end, "x[3] = 1 follows 1")
    fails(function() mori.interpolate{ x = { 0, 1, 2 }, y = { 1, 0 / 0, 3 } } end, "not finite")
    fails(function() mori.interpolate{ x = { 0, 1, 2 }, y = { 1, 2 } } end, "same length")
    fails(function() mori.interpolate{ x = { 0, 1, 2 }, y = { 1, 2, 3 }, method = "periodic" } end, "closes the period")
    fails(function() mori.interpolate{ x = { 0, 1 }, y = { 1, 2 }, outside = "zero" }(0 / 0) end, "nan lies outside")
  end)
end)
