-- Eq. 27 of Vulpiani and Baldovin obeys no Langevin equation of one variable: the autocorrelation of its
-- velocity goes negative. An equation with memory describes it.
local mori = require "mori"

local quick, dt = arg[1] == "quick", 0.05
local chain = mori.chain.cosine{ sites = quick and 400 or 2000, M = 200, m = 1, k = 2500 }
local path = chain:run{ beta = 1.04, time = quick and 6 or 15, sample = dt, replicas = quick and 128 or 512, seed = 1 }

local model = mori.langevin.memory{ series = path.velocity, dt = dt }
print(model)
local verdict = model:validate()
print(verdict)
model:plot{ file = "memory_kernel.png" }
verdict:plot{ file = "memory_verdict.png" }
