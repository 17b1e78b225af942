-- The relaxation rate of a bead in an optical trap, seen through the noise of the detector.
--
--   mori examples/optical_trap.lua FILE [SAMPLES_PER_SECOND]
--
-- FILE has the positions, in micrometres, in its first column. Dataset 2 of github.com/ronojoy/pybisp is
-- one such record, at 1,500 samples a second. With no file, a simulated bead stands in.
local mori = require "mori"

local file = arg[1] ~= "quick" and arg[1]
local dt = 1 / (tonumber(arg[2]) or 1500)

local x
if file then
  x = mori.load(file):column(1)
else
  print "No file was given: this bead is simulated, with a rate of 150 /s and 6 nm of noise.\n"
  x = mori.langevin.simulate{ drift = function(at) return -150 * at end, diffusion = 0.1, start = 0,
    time = 20, sample = dt, seed = 1 }.x
  x = x + 0.006 * mori.random.normal{ shape = #x, seed = 2 }
end

local naive = mori.langevin.fit{ series = x, dt = dt, drift = "linear", diffusion = "constant", lags = { 1 } }
local eq = mori.langevin.fit{ series = x, dt = dt, drift = "linear", diffusion = "constant" }
print(eq)
print(("\nThe rate is %.0f ± %.0f /s, under %.1f nm of noise. Successive samples alone give %.0f /s.\n"):format(
  -eq.coefficients.drift[2], eq.errors.drift[2], 1000 * eq.noise, -naive.coefficients.drift[2]))

local verdict = eq:validate()
print(verdict)
verdict:plot{ file = "optical_trap.png" }
