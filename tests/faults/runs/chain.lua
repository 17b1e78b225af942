local mori = require "mori"

local chain = mori.chain.new{ sites = 6, bond = function(r) return r * r end, onsite = "cosine",
  intruder = { M = 3, every = 2, coupling = "harmonic" } }
chain:energy(chain:run{ beta = 1, time = 1, sample = 0.5, seed = 1, snapshots = true }.state)

local bath = mori.chain.spins{ spins = 4, mu = 0.5, rate = 2 }
bath:run{ beta = 1, time = 1, sample = 0.5, seed = 1 }
bath:effective{ beta = 1 }:density(0)
