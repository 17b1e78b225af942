-- Fig. 5 of Vulpiani and Baldovin: a Langevin equation describes a very heavy rotor at beta = 2 and -2.
local mori = require "mori"

local chain = mori.chain.rotors{ sites = 600, M = 100, k = 0.05, every = 15 }
local replicas = arg[1] == "quick" and 48 or 400

for _, beta in ipairs{ 2, -2 } do
  local path = chain:run{ beta = beta, time = 4000, sample = 10, replicas = replicas, seed = 1 }
  local verdict = mori.langevin
    .fit{ series = path.P, dt = 10, period = path.period, drift = "sinusoidal", diffusion = "constant" }
    :validate{ observable = function(P) return chain:velocity(P) end }
  print(path)
  print(verdict)
  verdict:plot{ file = ("chain_fig5_beta%+d.png"):format(beta) }
end
