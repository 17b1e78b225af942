local mori = require "mori"
local support = require "support"
local op, bath, heom, near, fails = mori.op, mori.bath, mori.heom, support.near, support.fails

local z = mori.complex

local function pade(lambda, gamma)
  return bath.drude{ lambda = lambda, gamma = gamma, T = 1 }:expand{ method = "pade", terms = 1, terminator = false }
end

local function qubit(options)
  options.H, options.baths = op.sz + op.sx + 0.3 * op.sy, { { op.sz, pade(0.2, 2) } }
  options.depth, options.tol = 5, 1e-9
  return options
end

describe("on a fixed hierarchy, QuTiP's values come out for", function()
  it("a correlation function", function()
    local c = heom.correlation(qubit{ A = op.sp, B = op.sx, times = { 0.5, 3 } })
    near({ z(0.16503013238964612, 0.13808372291992), z(0.19459109601185728, 0.08465142374875831) }, c.values, 1e-8)
    assert.is_nil(c.error)
  end)

  it("a spectrum", function()
    local s = heom.spectrum(qubit{ A = op.sp, B = op.sx, frequencies = { -2.8, 0.1, 3 } })
    near({ 0.11191759028448069, 0.2958195249673793, -0.351570714185685 }, s.values, 1e-8)
  end)

  it("the dynamical map", function()
    local S = heom.map(qubit{ times = { 0, 2 } }):superoperator(2)
    near({
      0.5937534932010223, z(-0.025531280982257185, 0.035197055167410965),
      z(0.056943232842845734, -0.030836190407342173), z(-0.07742286443149954, 0.04613662500610419),
    }, { S[1][1], S[2][1], S[3][2], S[4][3] }, 1e-8)
  end)

  it("a dimer's absorption and emission", function()
    local dimer = {
      H = op{ { 10, 0.5 }, { 0.5, 11 } }, dipoles = { 1, 0.5 }, frequencies = { 9.5, 10.4, 11.3 },
      depth = 3, tol = 1e-9,
      baths = { { op.projector(2, 1), pade(0.3, 1) }, { op.projector(2, 2), pade(0.3, 1) } },
    }
    near({ 3.0087545083401714, 1.607779504492124, 3.3215908948657837 }, heom.absorption(dimer).values, 1e-8)
    near({ 2.4207442091164095, 0.527157277060996, 0.44462558259017815 }, heom.emission(dimer).values, 1e-8)
  end)
end)

describe("a correlation function", function()
  it("of a closed driven system is that of its Heisenberg operators", function()
    local at, times, ket = { 1, 1.5, 3 }, { 0, 0.4, 2 }, { 0.6, z(0, 0.8) }
    local c = heom.correlation{
      H = { 0 * op.sz, { op.sz, math.cos } }, rho0 = ket, A = op.sx, B = op.sp + op.sz, C = op.sy,
      at = at, times = times, tol = 1e-9,
    }
    local function moved(A, t)
      local U = (z(0, math.sin(1) - math.sin(t)) * op.sz):exp()
      return U:dag() * A * U
    end
    for i, t in ipairs(at) do
      for k, delay in ipairs(times) do
        near(op.expect(moved(op.sy, t) * moved(op.sx, t + delay) * moved(op.sp + op.sz, t), ket), c.values[i][k], 1e-8)
      end
    end
  end)

  it("refuses a negative delay", function()
    fails(function() heom.correlation(qubit{ A = op.sx, B = op.sx, times = { -1, 1 } }) end, "is negative")
  end)
end)

describe("a converged spectrum", function()
  local drude = bath.drude{ lambda = 0.2, gamma = 1, T = 1 }

  it("obeys detailed balance, which the regression theorem does not", function()
    local w = mori.linspace(0.2, 4, 20)
    local s = heom.spectrum{
      H = op.sz + op.sx, baths = { { op.sz, drude } }, A = op.sz, frequencies = mori.concat{ w, -w },
    }
    near(s.values:slice{ 1, 20 } * mori.exp(-w), s.values:slice{ 21, 40 }, 2 * s.error)
  end)

  it("of one pigment has emission as the mirror image of absorption", function()
    local x = mori.linspace(-4, 4, 41)
    local monomer = { H = op{ { 1000 } }, baths = { { op{ { 1 } }, drude } }, dipoles = { { 1, 2, 2 } } }
    monomer.frequencies = 999.8 + x
    local absorption = heom.absorption(monomer)
    monomer.frequencies = 999.8 - x
    local emission = heom.emission(monomer)
    near(absorption.values, emission.values, absorption.error + emission.error)
    near(3, absorption.values:sum() * 0.2 / (2 * math.pi), 0.02)
  end)

  it("resolves a vibronic progression that rings far longer than the golden rule says #slow", function()
    local b = bath.brownian{ lambda = 1, gamma = 0.05, omega = 1, T = 0.3 }
      + bath.drude{ lambda = 0.02, gamma = 0.5, T = 0.3 }
    local series, w = b:expand{ method = "pade", terms = 8 }, mori.linspace(-2, 3, 26)
    -- For one pigment C(t) = exp(-g(t)), with g the double integral of the bath's correlation function.
    local t = mori.linspace(0, 300, 150001)
    local function integral(y) return (y:cumsum() - (y + y[1]) / 2) * t[2] end
    local C = mori.exp(-integral(integral(series:correlation(t)) + series.white))
    local s = heom.absorption{
      H = op.zeros(1), baths = { { op.identity(1), b } }, dipoles = { 1 }, frequencies = w, tol = 1e-3,
    }
    near(w:map(function(x) return 2 * integral(C * mori.exp(z(0, x) * t))[#t].re end), s.values, 2 * s.error)
    assert.matches("spectrum at 26 frequencies, highest %(.*%) at %-1; error", tostring(s))
  end)

  it("of a bare transition is the Lorentzian of its broadening", function()
    local w = mori.linspace(0, 6, 61)
    local bare = { H = op{ { 2, 1 }, { 1, 2 } }, dipoles = { 1, 1 }, frequencies = w, broadening = 0.1, tol = 1e-7 }
    local s = heom.absorption(bare)
    near(0.4 / ((w - 3) ^ 2 + 0.01), s.values, s.error)
  end)

  it("is refused when its lines have no width #slow", function()
    fails(function() heom.absorption{ H = op.sx, dipoles = { 1, 1 }, frequencies = { 1 } } end, "Give a broadening")
  end)

  it("refuses dipoles and frequencies that make no sense", function()
    local function absorb(dipoles, frequencies)
      return function() heom.absorption{ H = op.sx, dipoles = dipoles, frequencies = frequencies } end
    end
    fails(absorb({ 1 }, { 1 }), "2 excited states")
    fails(absorb({ 1, 0 / 0 }, { 1 }), "NaN")
    fails(absorb({ 1, 1 }, {}), "frequencies")
    fails(absorb({ 1, 1 }, { 0 / 0 }), "frequencies")
  end)
end)

describe("the dynamical map", function()
  it("gives what the solver gives, and is completely positive", function()
    local options = {
      H = { op.sz, { op.sx, math.sin } }, baths = { { op.sy, bath.ohmic{ alpha = 0.05, cutoff = 3, T = 1 } } },
      times = { 0, 1, 3 },
    }
    local map, ket = heom.map(options), { 0.6, z(0, 0.8) }
    options.rho0 = ket
    near(heom.solve(options).rho[3], map:apply(ket)[3], 3e-4)
    assert.is_true(map:choi(3):eigh():min() > 0)
    near(op.identity(2), op.partial_trace(map:choi(3), { 2, 2 }, 1), 1e-9)
    fails(function() map:choi(4) end, "no time number 4")
  end)
end)
