local mori = require "mori"

local x = mori.langevin.simulate{ drift = { { -1, { power = 1 } } }, diffusion = 0.5, start = 0, time = 100,
  sample = 0.3, seed = 1 }.x
assert(mori.langevin.fit{ series = x, dt = 0.3, drift = "linear", diffusion = "constant" }:diffusion(0) > 0)
