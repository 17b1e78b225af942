local mori = require "mori"
local support = require "support"

local function measured(name)
  return support.shared("data/measured/" .. name)
end

local it = measured "optical_trap.csv" and it or pending

describe("measured data", function()
  it("of an optical trap give the rate through the noise, and show a slow tail", function()
    local x = mori.load(measured "optical_trap.csv"):column(1)
    local eq = mori.langevin.fit{ series = x, dt = 1 / 1500, drift = "linear", diffusion = "constant" }
    support.near(152.5, -eq.coefficients.drift[2], 17.5)
    support.near(0.006, eq.noise, 0.001)
    assert.equal("slow tail", eq:validate().checks.autocorrelation.finding)
  end)

  it("of hopping cells are not of first order", function()
    local tracks = mori.load(measured "trajectories_x_pattern5.txt").data
    local verdict = mori.langevin.fit{ series = tracks, dt = 1 / 6 }:validate()
    assert.is_false(verdict.ok)
    assert.matches("No lag below the relaxation time is Markovian", verdict.reason)
  end)

  it("of an ice core get a verdict as they are", function()
    local core = mori.load(measured "NGRIP_10yr.csv")
    for _, name in ipairs{ "d18O", "Ca", "Na", "lt" } do
      local eq = mori.langevin.fit{ series = core:column(name), times = -core:column "Age_BP" }
      support.near(10, eq.dt, 1e-9)
      assert.matches("^The equation is", tostring(eq:validate()))
    end
  end)
end)
