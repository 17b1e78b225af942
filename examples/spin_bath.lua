-- An oscillator among ten Glauber spins relaxes as its effective equation says, once the spins are fast.
local mori = require "mori"

local figure = { xlabel = "t", ylabel = "⟨cos Q⟩", file = "spin_bath.png" }
local start = { Q = 2.5, P = 0 }

for i, rate in ipairs{ 1, 8 } do
  local bath = mori.chain.spins{ spins = 10, mu = 0.5, rate = rate }
  local full = bath:run{ beta = 1, start = start, time = 20, sample = 0.1, replicas = 4000, seed = 1 }
  local reduced = bath:effective{ beta = 1 }:simulate{ start = start, time = 20, sample = 0.1, replicas = 4000,
    seed = 2 }
  local exact, effective = mori.cos(full.Q):mean{ axis = 1 }, mori.cos(reduced.Q):mean{ axis = 1 }
  print(("At rate %g the effective equation is off by %.3f."):format(rate, mori.abs(exact - effective):max()))
  figure[2 * i - 1] = { full.times, exact, color = i, label = ("spins of rate %g"):format(rate) }
  figure[2 * i] = { full.times, effective, color = i, dash = true, label = "their effective equation" }
end
mori.plot(figure)
