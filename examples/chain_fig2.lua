-- Fig. 2 of Vulpiani and Baldovin: in a harmonic chain the drift is linear and the diffusion constant.
local mori = require "mori"

local chain = mori.chain.harmonic{ sites = 2000, M = 200, m = 1, k = 2500 }
print(("The walls' echo returns at t = %g, so many short runs take the place of a long one."):format(chain.echo))
local P = chain:run{ beta = 1, time = 30, sample = 0.05, replicas = arg[1] == "quick" and 200 or 1000, seed = 2 }.P

-- Assume nothing first, and then the form that the bins suggest.
mori.langevin.fit{ series = P, dt = 0.05 }:plot{ file = "chain_fig2.png" }
print(mori.langevin.fit{ series = P, dt = 0.05, drift = "linear", diffusion = "constant" })
