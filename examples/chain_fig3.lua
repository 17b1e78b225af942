-- Fig. 3 of Vulpiani and Baldovin: the fitted equation is tested on runs that it has not seen.
local mori = require "mori"

local chain = mori.chain.harmonic{ sites = 2000, M = 200, m = 1, k = 2500 }
local function momenta(seed)
  return chain:run{ beta = 1, time = 30, sample = 0.05, replicas = arg[1] == "quick" and 150 or 1000, seed = seed }.P
end

local eq = mori.langevin.fit{ series = momenta(1), dt = 0.05, drift = "linear", diffusion = "constant" }
local verdict = eq:validate{ series = momenta(2), kinetic = function(P) return P ^ 2 / 400 end, beta = 1 }
print(verdict)
verdict:plot{ file = "chain_fig3.png" }
