local mori = require "mori"
local support = require "support"
local bath, near, fails = mori.bath, support.near, support.fails

local z, pi = mori.complex, math.pi

-- The double integral of a difference in C, from the spectra alone: its real part at frequency w0.
local function decay_error(b, expansion, t, w0)
  local count, reach = 40000, 400
  local x = mori.linspace(-reach, reach, count)
  local kernel = (1 - mori.cos(x * t)) / (x * x)
  return ((b:spectrum(x + w0) - expansion:spectrum(x + w0)) * kernel):sum() * (2 * reach / (count - 1)) / (2 * pi)
end

describe("a series", function()
  it("has QuTiP's values and terminator", function()
    for _, case in ipairs{
      { 5, "pade", 1, 1.1498265675766528, -0.07661777154506713, 0.15503834986636178 },
      { 5, "pade", 3, 1.7003146403101737, -0.04754508248158785, 3.082208996099678e-06 },
      { 6, "pade", 1, -9.017770823811695, -0.2728208161130176, 2.424292942383934 },
      { 6, "matsubara", 2, 0.9010148383772587, -0.04881086472839411, 0.1260180897558241 },
      { 0.7, "pade", 3, 1.2357693734876047, 0.5901955823207393, 0 },
    } do
      local e = bath.drude{ lambda = 0.5, gamma = case[1], T = 1 }:expand{ method = case[2], terms = case[3] }
      near({ case[4], case[5] }, mori.real(e:correlation{ 0.05, 0.7 }), 1e-12)
      near(case[6], e.white, 1e-12)
      assert.equal(case[3] + 1, e.size)
    end
    local e = bath.brownian{ lambda = 0.1, gamma = 0.4, omega = 1.5, T = 0.5 }:expand{ method = "matsubara", terms = 2 }
    near(z(0.07759110085625372, -0.11351550798014141), e:correlation(0.7), 1e-14)
    near(-3.5278273589041027e-05, e.white, 1e-14)
  end)

  it("has no white remainder without a terminator", function()
    local e = bath.drude{ lambda = 0.5, gamma = 5, T = 1 }:expand{ method = "pade", terms = 1, terminator = false }
    assert.equal(0, e.white)
  end)

  it("stays small and accurate as gamma crosses a Matsubara frequency", function()
    for method, bound in pairs{ matsubara = 0.4, pade = 0.03, balanced = 2e-3 } do
      for _, offset in ipairs{ -0.1, -1e-4, -1e-9, 0, 1e-13, 1e-6, 5e-4, 0.02 } do
        local b = bath.drude{ lambda = 0.5, gamma = 2 * pi * (1 + offset), T = 1 }
        local e = b:expand{ method = method, terms = 5, time = 20, frequency = 3 }
        assert.is_true(e.error < bound)
        for _, block in ipairs(e.blocks) do
          assert.is_true(mori.abs(mori.array(block.re)):max() < 20)
        end
      end
    end
  end)

  it("is finite on a Matsubara frequency that it leaves out", function()
    for _, method in ipairs{ "matsubara", "pade" } do
      local b = bath.drude{ lambda = 0.5, gamma = 4 * pi, T = 1 }
      near(b:spectrum(1), b:expand{ method = method, terms = 1 }:spectrum(1), 0.01)
    end
  end)

  it("shares the Matsubara rates of a sum", function()
    local b = bath.drude{ lambda = 0.5, gamma = 1, T = 1 }
      + bath.brownian{ lambda = 0.1, gamma = 0.2, omega = 1, T = 1 }
    assert.equal(1 + 2 + 3, b:expand{ method = "matsubara", terms = 3 }.size)
  end)

  it("is refused where it does not exist", function()
    local function pade(b) return function() b:expand{ method = "pade", terms = 4 } end end
    fails(pade(bath.drude{ lambda = 1, gamma = 1, T = 0 }), "Use the method")
    fails(pade(bath.ohmic{ alpha = 1, cutoff = 1, T = 1 }), "Drude and Brownian")
    fails(pade(bath.brownian{ lambda = 1, gamma = 4 * pi, omega = 2 * pi, T = 1 }), "no finite coefficients")
    fails(function() bath.drude{ lambda = 1, gamma = 1, T = 1 }:expand{ method = "pade", terms = 1e9 } end, "at most")
  end)
end)

describe("a fit", function()
  it("never has more than the error that it states, on random baths", function()
    math.randomseed(4)
    local function between(lo, hi) return lo * (hi / lo) ^ math.random() end
    for trial = 1, 12 do
      local T = trial % 4 == 0 and 0 or between(0.05, 5)
      local b = trial % 3 == 0 and bath.drude{ lambda = between(0.01, 1), gamma = between(0.5, 10), T = T }
        or trial % 3 == 1 and bath.brownian{ lambda = 0.1, gamma = between(0.2, 8), omega = between(0.5, 4), T = T }
        or bath.ohmic{ alpha = 0.1, cutoff = between(1, 5), s = between(2, 4), T = T }
      local e = b:expand{ tol = 1e-3, time = 8, frequency = 2 }
      assert.is_true(e.error <= 1e-3)
      for _, w0 in ipairs{ -2, -0.6, 0, 1.3 } do
        assert.is_true(math.abs(decay_error(b, e, 8, w0)) <= e.error)
      end
    end
  end)

  it("needs fewer terms than any series", function()
    local b, sizes = bath.drude{ lambda = 0.5, gamma = 5, T = 1 }, {}
    for _, method in ipairs{ "fit", "balanced", "pade" } do
      sizes[#sizes + 1] = b:expand{ method = method, tol = 1e-3, time = 20, frequency = 3 }.size
    end
    assert.is_true(sizes[1] <= 3 and sizes[1] < sizes[2] and sizes[2] < sizes[3])
  end)

  it("finds each of several sharp modes with two functions", function()
    local modes = {}
    for k, omega in ipairs{ 1, 1.5, 3 } do
      modes[k] = bath.brownian{ lambda = 0.1, gamma = 0.01, omega = omega, T = 1 }
    end
    local b = bath.sum(modes)
    local e = b:expand{ tol = 1e-4, time = 200, frequency = 2 }
    assert.is_true(e.size <= 7)
    near(b:correlation{ 1, 50, 199 }, e:correlation{ 1, 50, 199 }, 1e-6)
  end)

  it("is the same in any units", function()
    local function fitted(unit)
      local b = bath.ohmic{ alpha = 0.1, cutoff = 5 * unit, s = 0.5, T = unit }
      return b:expand{ terms = 5, time = 8 / unit, frequency = unit }
    end
    near(1, fitted(2 ^ 40).error / fitted(1).error, 0.1)
  end)

  it("halves its error from rung to rung, until the ladder ends", function()
    local ladder = bath.brownian{ lambda = 0.1, gamma = 2, omega = 1, T = 2 }:ladder{ time = 10 }
    local k = 2
    while ladder(k) do
      assert.is_true(ladder(k).error <= ladder(k - 1).error / 2)
      k = k + 1
    end
    assert.is_true(ladder(k - 1).error < 1e-9)
  end)

  it("of a bath of no strength is empty", function()
    local ladder = bath.drude{ lambda = 0, gamma = 1, T = 1 }:ladder{ time = 1 }
    assert.same({ 0, 0 }, { ladder(1).size, ladder(1).error })
    assert.is_nil(ladder(2))
  end)

  it("refuses a request that is incomplete or out of reach", function()
    local b = bath.drude{ lambda = 0.5, gamma = 5, T = 1 }
    fails(function() b:expand{ terms = 3 } end, "time is missing")
    fails(function() b:expand{ time = 3 } end, "neither is given")
    fails(function() b:expand{ terms = -1, method = "pade" } end, "0 or more")
    fails(function() b:expand{ terms = 3, time = 1, terminator = false } end, "always has a terminator")
    fails(function() b:expand{ terms = 1000, time = 1 } end, "a fit has 1 to")
    fails(function() b:expand{ terms = 1, time = 1e25 } end, "check the units")
    fails(function() b:expand{ method = "balanced", tol = 1e-14, time = 1 } end, "the best reached was")
  end)
end)

describe("explicit exponents", function()
  it("are their own correlation function, with conjugate rates in one block", function()
    local c, rates = { z(0.3, 0.1), z(0.2, -0.4), 0.5 }, { z(1, 2), z(1, -2), 3 }
    local b = bath.exponents{ coefficients = c, rates = rates, white = 0.25 }
    near((mori.array(c) * mori.exp(-0.7 * mori.array(rates))):sum(), b:correlation(0.7), 1e-15)
    near(0.5 + 2 * mori.real((mori.array(c) / (mori.array(rates) - z(0, 1.5))):sum()), b:spectrum(1.5), 1e-15)
    assert.equal("expansion in 3 exponents, white = 0.25", tostring(b))
    assert.equal(b, b:ladder{ time = 1 }(1))
  end)

  it("must decay, and be whole", function()
    fails(function() bath.exponents{ coefficients = { 1 }, rates = { z(-0.1, 1) } } end, "does not decay")
    fails(function() bath.exponents{ coefficients = { 1, 2 }, rates = { 1 } } end, "one rate for each")
    local b = bath.exponents{ coefficients = { 1 }, rates = { 1 } }
    b.blocks[1].G[1][1] = -1
    fails(function() b:spectrum(1) end, "does not decay")
    b.blocks[1].G = nil
    fails(function() b:spectrum(1) end, "damaged")
  end)
end)
