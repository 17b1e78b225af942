-- Fig. 6 of Vulpiani and Baldovin: a heavy particle whose velocity swings back, as no Langevin
-- equation of one variable can. The fit gives numbers all the same; the verdict turns them down.
local mori = require "mori"

local chain = mori.chain.cosine{ sites = 2000, M = 200, m = 1, k = 2500 }
local path = chain:run{ beta = 1.04, time = 20, sample = 0.02, replicas = arg[1] == "quick" and 60 or 300, seed = 1 }

local eq = mori.langevin.fit{ series = path.P, dt = 0.02, period = path.period, drift = "sinusoidal",
  diffusion = "constant" }
local verdict = eq:validate{ observable = function(P) return chain:velocity(P) end }
print(verdict)
verdict:plot{ file = "chain_fig6.png" }
