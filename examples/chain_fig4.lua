-- Fig. 4 of Vulpiani and Baldovin: at negative temperature, friction pushes a heavy rotor along.
local mori = require "mori"

local chain = mori.chain.rotors{ sites = 600, M = 8, m = 1, k = 0.5, every = 15, epsilon = 1, c = 1 }
local figure = { xlabel = "P", ylabel = "F(P)", file = "chain_fig4.png" }

for i, beta in ipairs{ 0.11, -0.1 } do
  local path = chain:run{ beta = beta, time = 400, sample = 1, replicas = arg[1] == "quick" and 200 or 1000, seed = i }
  local eq = mori.langevin.fit{
    series = path.P, dt = 1, period = path.period, drift = "sinusoidal", diffusion = "constant",
  }
  print(eq)
  print(("The chain has beta = %.3f, and F = -beta D K' gives %.3f ± %.3f.\n")
    :format(path.beta, eq:beta(function(P) return chain:kinetic_energy(P) end)))
  local P = mori.linspace(-path.period / 2, path.period / 2, 200)
  figure[i] = { P, eq:drift(P), label = ("β = %g"):format(beta) }
end
mori.plot(figure)
