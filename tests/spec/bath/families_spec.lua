local mori = require "mori"
local support = require "support"
local bath, near, fails = mori.bath, support.near, support.fails

local I, pi = mori.complex(0, 1), math.pi

local function power(z, p)
  local size, angle = mori.abs(z) ^ p, p * math.atan(z.im, z.re)
  return mori.complex(size * math.cos(angle), size * math.sin(angle))
end

local function sampled(f, w)
  local values = {}
  for k, x in ipairs(w) do
    values[k] = f(x)
  end
  return values
end

describe("a bath with a formula", function()
  it("has the stated density, odd in w", function()
    near({ -10 / 29, 0, 10 / 29 }, bath.drude{ lambda = 0.5, gamma = 5, T = 1 }:density{ -2, 0, 2 }, 1e-15)
    near(0.08 / 9.16, bath.brownian{ lambda = 0.1, gamma = 0.2, omega = 1, T = 1 }:density(2), 1e-15)
    near(0.8 / 25 * math.exp(-0.4), bath.ohmic{ alpha = 0.1, cutoff = 5, s = 3, T = 0 }:density(2), 1e-15)
  end)

  it("obeys detailed balance, and its limit at w = 0", function()
    local b = bath.drude{ lambda = 0.5, gamma = 5, beta = 0.5 }
    near(b:spectrum(3) * math.exp(-1.5), b:spectrum(-3), 1e-15)
    near(2 * b:density(3), b:spectrum(3) - b:spectrum(-3), 1e-15)
    near(4 * 0.5 * 2 / 5, b:spectrum(0), 1e-14)
    near({ 0, 0 }, bath.ohmic{ alpha = 0.1, cutoff = 5, T = 0 }:spectrum{ -1, 0 }, 0)
    assert.equal(math.huge, bath.ohmic{ alpha = 0.1, cutoff = 5, s = 0.5, T = 1 }:spectrum(0))
  end)

  it("has the Ohmic family's closed correlation function at T = 0", function()
    for s, gamma_of_next in pairs{ [0.5] = math.sqrt(pi) / 2, [1] = 1, [3] = 6 } do
      local b = bath.ohmic{ alpha = 0.1, cutoff = 5, s = s, T = 0 }
      for _, t in ipairs{ -2, 0, 1e-3, 0.3, 8, 1e4 } do
        near(0.1 * 25 * gamma_of_next / pi * power(1 + 5 * t * I, -s - 1), b:correlation(t), 1e-11)
      end
      near(0.5 * gamma_of_next / s / pi, b:reorganisation(), 1e-15)
    end
  end)

  it("has the correlation function that its Matsubara series sums to", function()
    local t = mori.linspace(0.05, 30, 37)
    for _, b in ipairs{
      bath.drude{ lambda = 0.5, gamma = 5, T = 1 },
      bath.drude{ lambda = 0.5, gamma = 2 * pi, T = 1 },
      bath.brownian{ lambda = 0.1, gamma = 1e-3, omega = 1, T = 0.3 },
      bath.brownian{ lambda = 0.1, gamma = 2, omega = 1, T = 1 },
      bath.brownian{ lambda = 0.1, gamma = 2.001, omega = 1, T = 1 },
      bath.brownian{ lambda = 0.1, gamma = 9, omega = 1, T = 1 },
    } do
      local series = b:expand{ method = "matsubara", terms = 400 }
      near(series:correlation(t), b:correlation(t), 1e-10)
      near(series:shift{ -0.7, 0, 0.4 }, b:shift{ -0.7, 0, 0.4 }, 1e-4)
      near(series:density{ -1, 3 }, b:density{ -1, 3 }, 1e-9)
    end
  end)

  it("keeps the relative accuracy of a Drude bath's tail", function()
    local C = bath.drude{ lambda = 0.5, gamma = 2, T = 1 }:correlation(100)
    near(mori.complex(1 / math.tan(1), -1), C * math.exp(200), 1e-12)
  end)

  it("follows a parameter that is changed afterwards", function()
    local b = bath.drude{ lambda = 0.5, gamma = 5, T = 1 }
    b.T = 2
    near(0.8, b:spectrum(0), 1e-14)
    assert.equal("bath.drude{ lambda = 0.5, gamma = 5, T = 2 }", tostring(b))
  end)

  it("refuses bad parameters", function()
    fails(function() bath.drude{ lambda = -1, gamma = 5, T = 1 } end, "lambda")
    fails(function() bath.drude{ lambda = 1, gamma = 5, T = -1 } end, "T")
    fails(function() bath.drude{ lambda = 1, gamma = 5, beta = 0 } end, "must be positive")
    fails(function() bath.drude{ lambda = 1, gamma = 5, T = 1, beta = 1 } end, "only one of them")
    fails(function() bath.drude{ lambda = 1, gamma = 5 } end, "Give T or beta")
    fails(function() bath.drude{ lambda = 1, gamma = 1e300, T = 1 } end, "must lie between")
    fails(function() bath.brownian{ lambda = 1, gamma = 1e-12, omega = 1, T = 1 } end, "part of the system")
    fails(function() bath.ohmic{ alpha = 1, cutoff = 1, s = 500, T = 1 } end, "Lower s")
    fails(function() bath.drude{ lambda = 1, gamma = 5, T = 1 }:correlation(0) end, "infinite at t = 0")
  end)
end)

describe("a bath from a function", function()
  local t = mori.linspace(0.1, 20, 9)

  it("equals the family that it restates, at any scale", function()
    for _, unit in ipairs{ 1e-9, 1, 1e14 } do
      local b = bath.drude{ lambda = unit, gamma = 2 * unit, T = unit }
      local custom = bath.custom{ J = function(w) return b:density(w) end, T = unit }
      near(b:correlation(t / unit) / unit ^ 2, custom:correlation(t / unit) / unit ^ 2, 1e-9)
      near(1, custom:reorganisation() / unit, 1e-9)
    end
  end)

  it("keeps the weight of a very slow power law", function()
    local custom = bath.custom{ J = function(w) return w ^ 0.05 * math.exp(-w) end, T = 1 }
    local b = bath.ohmic{ alpha = 1, cutoff = 1, s = 0.05, T = 1 }
    near(b:reorganisation(), custom:reorganisation(), 1e-9)
    near(b:correlation(t), custom:correlation(t), 1e-9)
  end)

  it("finds a sharp edge, a narrow peak and a listed one", function()
    local edge = bath.custom{ J = function(w) return w < 3 and w or 0 end, T = 0 }
    near((1.5 * math.sin(6) + (math.cos(6) - 1) / 4) / pi, edge:correlation(2).re, 1e-10)
    for width, peaks in pairs{ [5e-3] = {}, [1e-5] = { 7 } } do
      local function J(w) return w * math.exp(-((w - 7) / width) ^ 2) / width + w * math.exp(-w) end
      near((math.sqrt(pi) + 1) / pi, bath.custom{ J = J, peaks = peaks, T = 1 }:reorganisation(), 1e-8)
    end
  end)

  it("forgives a formula that overflows only where J has died away", function()
    local b = bath.custom{ J = function(w) return w * math.exp(w) / (1 + math.exp(w)) ^ 2 end, T = 1 }
    near(0.5 / pi, b:reorganisation(), 1e-10)
  end)

  it("refuses a J that is negative, divergent or no number", function()
    local function refuses(J, words) fails(function() bath.custom{ J = J, T = 1 } end, words) end
    refuses(function(w) return w * (2 - w) * math.exp(-w) end, "is negative")
    refuses(function(w) return w end, "diverges")
    refuses(function(w) return math.exp(-w) end, "diverges")
    refuses(function(w) return w * math.exp(-w) / math.abs(w - 1.3) end, "singular at w = 1.3")
    refuses(function(w) return w * math.sqrt(4 - w * w) end, "must be finite")
    refuses(function() return 0 end, "came to 0")
    refuses(function() return "one" end, "J")
  end)

  it("passes on J's own error, refuses a yield, and may be made from within J", function()
    fails(function() bath.custom{ J = function() error("my own words") end, T = 1 } end, "my own words")
    local yielding = coroutine.create(function() bath.custom{ J = coroutine.yield, T = 1 } end)
    assert.matches("yield", tostring(select(2, coroutine.resume(yielding))))
    local inner
    local outer = bath.custom{ T = 1, J = function(w)
      inner = inner or bath.custom{ J = function(x) return x * math.exp(-x) end, T = 0 }
      return 2 * inner:density(w)
    end }
    near(2 / pi, outer:reorganisation(), 1e-10)
  end)
end)

describe("a bath from a table", function()
  local b = bath.ohmic{ alpha = 0.1, cutoff = 1, T = 0.5 }
  local w, both, t = mori.linspace(0, 30, 3001), mori.linspace(-30, 30, 6001), mori.linspace(0, 20, 9)

  it("of J or of the noise equals the bath that was sampled", function()
    for _, measured in ipairs{
      bath.table{ w = w, J = b:density(w), T = 0.5 },
      bath.noise{ w = w, S = b:spectrum(w), T = 0.5 },
      bath.noise{ w = both, S = b:spectrum(both), T = 0.5 },
      bath.noise{ w = both, S = b:spectrum(both) },
    } do
      near(b:correlation(t), measured:correlation(t), 1e-6)
      near(b:spectrum{ -1.234, 2.345 }, measured:spectrum{ -1.234, 2.345 }, 1e-7)
    end
    local cold = bath.ohmic{ alpha = 0.1, cutoff = 1, T = 0 }
    near(cold:correlation(t), bath.noise{ w = both, S = cold:spectrum(both), T = 0 }:correlation(t), 1e-6)
  end)

  it("is linear below its first row and zero above its last", function()
    near({ 1.5, 4, 0 }, bath.table{ w = { 1, 2 }, J = { 3, 5 }, T = 1 }:density{ 0.5, 1.5, 2.5 }, 1e-13)
  end)

  it("of an even spectrum is classical noise", function()
    local noise = bath.noise{ w = both, S = sampled(function(x) return math.exp(-x * x / 2) end, both) }
    near(math.exp(-0.5) / math.sqrt(2 * pi), noise:correlation(1), 1e-7)
    near(0, noise:density(1), 1e-14)
  end)

  it("refuses rows that make no bath", function()
    fails(function() bath.table{ w = { 1, 3, 2 }, J = { 1, 1, 1 }, T = 1 } end, "out of order")
    fails(function() bath.table{ w = { 1, 2 }, J = { 1, -1 }, T = 1 } end, "0 or more")
    fails(function() bath.table{ w = { 0, 2 }, J = { 1, 1 }, T = 1 } end, "diverges")
    fails(function() bath.table{ w = { -1, 2 }, J = { 1, 1 }, T = 1 } end, "is negative")
    fails(function() bath.table{ w = { 1, 2 }, J = { 1 }, T = 1 } end, "Give one J for each w")
    fails(function() bath.table{ w = { 1 }, J = { 1 }, T = 1 } end, "needs 2 to")
    fails(function() bath.noise{ w = { 0, 2 }, S = { 1, 1 } } end, "Give T or beta")
    fails(function() bath.noise{ w = { 0, 2 }, S = { 1, 1 }, T = 0 } end, "diverges")
    fails(function() bath.noise{ w = both, S = b:spectrum(both), T = 2 } end, "Leave out the temperature")
  end)
end)

describe("a sum of baths", function()
  it("adds their correlation functions, each at its own temperature", function()
    local a, b = bath.drude{ lambda = 0.5, gamma = 5, T = 1 }, bath.ohmic{ alpha = 0.1, cutoff = 5, T = 0 }
    local c = bath.exponents{ coefficients = { 0.1 }, rates = { 1 + 2 * I } }
    near(a:correlation(0.4) + b:correlation(0.4) + c:correlation(0.4), (a + b + c):correlation(0.4), 1e-14)
    assert.is_nil((a + b).T)
    assert.equal(1, (a + a).T)
    assert.equal(tostring(a) .. " + " .. tostring(b), tostring(a + b))
    fails(function() return a + 1 end, "right side")
  end)
end)
