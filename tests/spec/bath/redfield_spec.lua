local mori = require "mori"
local support = require "support"
local op, bath, near, fails = mori.op, mori.bath, support.near, support.fails

local z = mori.complex

local function model(times)
  local Q = op{ { 1, 0.5, 0 }, { 0.5, 0, z(0, 0.3) }, { 0, z(0, -0.3), -1 } }
  return {
    H = op{ { 0, 0.3, z(0, 0.1) }, { 0.3, 1, 0.2 }, { z(0, -0.1), 0.2, 2.3 } },
    baths = { { Q, bath.drude{ lambda = 0.05, gamma = 2, T = 0.8 } } }, rho0 = op.ket(3, 2), times = times,
  }
end

describe("Bloch-Redfield theory", function()
  it("has QuTiP's values, secular or not, on uneven times", function()
    local options = model{ 1, 1.001, 2.7, 4 }
    local rho = mori.redfield.solve(options).rho[4]
    near({ 0.34500311054902194, z(0.3227923690183711, 0.04097891427600945) }, { rho[1][1], rho[1][2] }, 1e-10)
    options.secular, options.H = false, op{ { 0, 0.3, 0.1 }, { 0.3, 1, 0.2 }, { 0.1, 0.2, 2.3 } }
    options.baths[1][1] = op{ { 1, 0.5, 0 }, { 0.5, 0, 0.3 }, { 0, 0.3, -1 } }
    rho = mori.redfield.solve(options).rho[4]
    near({ 0.3260693177015099, z(-0.17919389668087185, -0.07293734578452542) }, { rho[1][1], rho[2][3] }, 1e-10)
  end)

  it("ends in the Gibbs state, however late", function()
    local options = model{ 0, 1, 1e5 }
    near(op.gibbs(options.H, { T = 0.8 }), mori.redfield.solve(options).rho[3], 1e-9)
  end)

  it("nears the hierarchy at weak coupling, given the Lamb shift", function()
    local options = {
      H = op.sz + op.sx, baths = { { op.sz, bath.drude{ lambda = 0.002, gamma = 3, T = 1 } } },
      lindblad = { 0.05 * op.sm }, rho0 = op.ket(2, 1), times = mori.linspace(0, 100, 51), observe = { y = op.sy },
    }
    local exact = mori.heom.solve(options).expect.y
    options.lamb_shift = true
    local shifted = mori.redfield.solve(options).expect.y
    near(exact, shifted, 4e-3)
    options.lamb_shift = false
    assert.is_true((mori.redfield.solve(options).expect.y - exact):abs():max() > 5 * (shifted - exact):abs():max())
  end)

  it("is the hierarchy's Markovian limit for a complex coupling", function()
    local options = model{ 0, 30 }
    options.baths[1][2] = bath.drude{ lambda = 5e-4, gamma = 20, T = 8 }
    local exact = mori.heom.solve(options).rho[2]
    options.secular, options.lamb_shift = false, true
    near(exact, mori.redfield.solve(options).rho[2], 5e-5)
  end)

  it("refuses a drive, and a rate that is infinite", function()
    local options = model{ 0, 1 }
    options.baths[1][2] = bath.ohmic{ alpha = 0.1, cutoff = 1, s = 0.5, T = 1 }
    fails(function() mori.redfield.solve(options) end, "infinite at w = 0")
    options.H = { options.H, { op.number(3), math.sin } }
    fails(function() mori.redfield.solve(options) end, "needs a constant one")
  end)
end)
