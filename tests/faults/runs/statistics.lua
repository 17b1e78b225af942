local mori = require "mori"

local run = { drift = function(x) return -x ^ 3 end, diffusion = 1, start = 0, time = 4, sample = 0.1, replicas = 2,
  seed = 1 }
local x = mori.langevin.simulate(run).x
run.drift = { { -1, { power = 1 } } }
local tracks = { x[1], mori.langevin.simulate(run).x[1]:slice{ 1, 10 } }
assert(mori.moments{ series = tracks, dt = 0.1, bins = 2 }.count:sum() == 49)
assert(mori.autocorrelation{ series = x[1], times = mori.range(1, 41) ^ 1.1, lags = 40 }.values[1] > 0)
assert(mori.msd{ series = x, dt = 0.1, period = 1 }.values[2] > 0)
assert(mori.spectrum{ series = tracks, dt = 0.1 }.values:sum() > 0)
assert(mori.langevin.running_average{ series = x, dt = 0.1, width = 0.2 }.count > 0)
