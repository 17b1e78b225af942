-- Energy transfer through the seven-site FMO complex at 300 K and 77 K, converged to 1e-3.
-- The Hamiltonian is that of Adolphs and Renger, Biophys. J. 91, 2778 (2006).
local mori = require "mori"
local op, u = mori.op, mori.units

local panels = {}
for _, kelvin in ipairs{ 300, 77 } do
  local protein = mori.bath.drude{ lambda = 35 * u.per_cm, gamma = 1 / (50 * u.fs), T = kelvin * u.kelvin }
  local baths, sites = {}, {}
  for site = 1, 7 do
    baths[site] = { op.projector(7, site), protein }
    sites["site " .. site] = op.projector(7, site)
  end

  local run = mori.heom.solve{
    H = op.fmo(), baths = baths, rho0 = op.projector(7, 1), observe = sites,
    times = mori.linspace(0, 1 * u.ps, 201), tol = 1e-3,
  }
  print(("%3d K: %s"):format(kelvin, run))

  local panel = { title = kelvin .. " K", xlabel = "t (fs)", ylabel = "population", yrange = { 0, 1 } }
  for site = 1, 7 do
    panel[site] = { run.times / u.fs, run.expect["site " .. site], label = "site " .. site }
  end
  panels[#panels + 1] = panel
end

mori.plot{ panels = panels, columns = 2, file = "fmo.png" }
