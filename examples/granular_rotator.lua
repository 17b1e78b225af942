-- Figs. 8 and 9 of Vulpiani and Baldovin, on simulated stand-ins for the measurements.
-- With your own angles: mori run rotator_dense file=angles.csv dt=0.0005
local mori = require "mori"

local quick = arg[1] == "quick"
mori.recipes.rotator_dilute{ folder = "rotator_dilute", time = quick and 50 or nil }
mori.recipes.rotator_dense{ folder = "rotator_dense", time = quick and 200 or nil, widths = quick and { 0.1 } or nil }
