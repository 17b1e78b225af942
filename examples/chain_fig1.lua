-- Fig. 1 of Vulpiani and Baldovin: the conditional moments of a heavy particle's momentum, against the lag.
local mori = require "mori"

local chain = mori.chain.harmonic{ sites = 2000, M = 200, m = 1, k = 2500 }
local path = chain:run{ beta = 1, time = 30, sample = 0.05, replicas = arg[1] == "quick" and 200 or 1000, seed = 1 }
print(path)

-- The paper fits a line and a parabola between the lags 0.25 and 1.5.
local limits = mori.langevin.extrapolate{ series = path.P, dt = 0.05, lags = { 5, 10, 15, 20, 25, 30 } }
limits:plot{ file = "chain_fig1.png" }

local line = mori.curve_fit{ x = limits.x, y = limits.drift, error = limits.drift_error, model = "line" }
print(("At lag 0 the friction is %.3f and D is %.1f; the exact values are 0.5 and 100.")
  :format(-line.parameters.slope, limits.diffusion:mean()))
