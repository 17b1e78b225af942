local near = require("support").near
local u = require("mori").units

describe("units", function()
  it("agree with the published conversion factors", function()
    near(0.695034800, u.kelvin / u.per_cm, 1e-9)
    near(8065.543937, u.eV / u.per_cm, 1e-6)
    near(20.83661912, u.kelvin / u.GHz, 1e-8)
    near(627.5094740, u.hartree / u.kcal_per_mol, 1e-6)
    near(2.4188843266e-2, 1 / u.hartree / u.fs, 1e-12)
    near(2 * math.pi * 2.99792458e-5, u.per_cm * u.fs, 1e-18)
    near(2 * math.pi, u.GHz * u.ns, 1e-14)
  end)
end)
