-- Does the glacial climate, as Greenland's ice records it, follow a Langevin equation of one variable?
--
--   mori examples/ice_core.lua FILE
--
-- FILE has the columns Age_BP and Ca, as NGRIP_10yr.csv of github.com/terhardt/DO-progression does
-- (Erhardt et al., Clim. Past 15, 811, 2019). With no file, a simulated double well stands in.
local mori = require "mori"

local file = arg[1] ~= "quick" and arg[1]

local age, dust
if file then
  local core = mori.load(file)
  age, dust = core:column "Age_BP", mori.log(core:column "Ca")
else
  print "No file was given: this record is simulated.\n"
  local path = mori.langevin.simulate{ drift = function(x) return (x - 5 - (x - 5) ^ 3) / 300 end,
    diffusion = 0.001, start = 4, time = 50000, sample = 10, seed = 1 }
  age, dust = 60000 - path.times, path.x + 0.1 * mori.random.normal{ shape = #path.x, seed = 2 }
end

-- Age runs against time. Empty fields are gaps, and need no care.
local eq = mori.langevin.fit{ series = dust, times = -age }
print(eq)
eq:plot{ file = "ice_core_equation.png" }

local verdict = eq:validate()
print(verdict)
verdict:plot{ file = "ice_core_verdict.png" }
