-- Absorption and emission of two coupled pigments in a protein, at room temperature and at 77 K.
local mori = require "mori"
local op, u = mori.op, mori.units

local cm = u.per_cm
local wavenumbers = mori.linspace(11900, 13000, 441)

local panels = {}
for _, kelvin in ipairs{ 300, 77 } do
  local protein = mori.bath.drude{ lambda = 35 * cm, gamma = 1 / (50 * u.fs), T = kelvin * u.kelvin }
  local dimer = {
    H = cm * op{ { 12410, -87.7 }, { -87.7, 12530 } },
    baths = { { op.projector(2, 1), protein }, { op.projector(2, 2), protein } },
    dipoles = { { 1, 0, 0 }, { 0.3, 0.95, 0 } },
    frequencies = cm * wavenumbers,
  }
  local absorption, emission = mori.heom.absorption(dimer), mori.heom.emission(dimer)
  local height = absorption.values:max()
  print(("%3d K: absorption peaks at %.0f /cm and emission at %.0f /cm; error %.0e of the peak"):format(
    kelvin, wavenumbers[absorption.values:argmax()], wavenumbers[emission.values:argmax()],
    math.max(absorption.error, emission.error) / height))
  panels[#panels + 1] = {
    { wavenumbers, absorption.values / height, label = "absorption" },
    { wavenumbers, emission.values / height, label = "emission", dash = true },
    title = kelvin .. " K", xlabel = "wavenumber (1/cm)", ylabel = "line shape",
  }
end

mori.plot{ panels = panels, columns = 2, file = "dimer_absorption.png" }
