-- The eddy diffusivity of a shear flow (Eqs. 1 and 2 of Vulpiani and Baldovin).
--
-- A tracer in the flow u = (U sin(k y), 0), with the molecular diffusivity D0, spreads along x at long
-- times as if its diffusivity were D0 + U^2 / (2 k^2 D0).
local mori = require "mori"

local U, k = 1, 1
local replicas = arg[1] == "quick" and 256 or 1024

local function closed_form(D0)
  return D0 + U ^ 2 / (2 * k ^ 2 * D0)
end

local function eddy_diffusivity(D0)
  local crossing = 1 / (k ^ 2 * D0) -- the time to diffuse across the streamlines
  local paths = mori.langevin.simulate{
    start = { x = 0, y = mori.linspace(0, 2 * math.pi / k * (1 - 1 / replicas), replicas) },
    drift = { x = { { U, { of = "y", sin = k } } } },
    diffusion = { x = D0, y = D0 },
    time = 200 * crossing, sample = 4 * crossing, seed = 1,
  }
  -- Once the tracer has forgotten its streamline, the displacement grows by 2 D a unit of time.
  local msd = mori.msd{ series = paths.x, dt = 4 * crossing, lags = 2 }
  local span = 2 * (msd.times[3] - msd.times[2])
  return (msd.values[3] - msd.values[2]) / span, msd.errors[3] / span
end

local molecular, measured, errors = { 0.2, 0.4, 0.7, 1.2, 2, 4 }, {}, {}
print("    D0   simulated        closed form")
for i, D0 in ipairs(molecular) do
  measured[i], errors[i] = eddy_diffusivity(D0)
  print(("%6.2f   %.3f ± %.3f    %.3f"):format(D0, measured[i], errors[i], closed_form(D0)))
  assert(math.abs(measured[i] / closed_form(D0) - 1) < 0.1, "the closed form is missed")
end

mori.plot{
  { molecular, measured, error = errors, style = "points", label = "simulated" },
  { mori.linspace(0.15, 4.2, 200), closed_form, label = "D0 + U² / (2 k² D0)" },
  xlabel = "molecular diffusivity D0", ylabel = "eddy diffusivity", file = "shear_flow.png",
}
