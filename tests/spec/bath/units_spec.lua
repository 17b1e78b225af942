local near = require("support").near
local u = require("mori").units

describe("units", function()
  it("agree with the published conversion factors", function()
    near(u.kelvin / u.per_cm, 0.695034800, 1e-9)
    near(u.eV / u.per_cm, 8065.543937, 1e-6)
    near(u.kelvin / u.GHz, 20.83661912, 1e-8)
    near(u.hartree / u.kcal_per_mol, 627.5094740, 1e-6)
    near(1 / u.hartree / u.fs, 2.4188843266e-2, 1e-12)
    near(u.per_cm * u.fs, 2 * math.pi * 2.99792458e-5, 1e-18)
    near(u.GHz * u.ns, 2 * math.pi, 1e-14)
  end)
end)
