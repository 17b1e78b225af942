-- A particle with inertia in a double well, of which only noisy positions are recorded.
-- The first-order fit is rejected; the second-order one finds the force and the friction.
local mori = require "mori"

local dt = 0.1
local truth = mori.langevin.simulate{
  start = { x = 1, v = 0 },
  drift = {
    x = function(s) return s.v end,
    v = function(s) return s.x - s.x ^ 3 - 0.5 * s.v end,
  },
  diffusion = { v = 0.15 },
  time = 100, sample = dt, discard = 20, replicas = 500, seed = 1,
}
local positions = truth.x + 0.003 * mori.random.normal{ shape = truth.x.shape, seed = 2 }

local first = mori.langevin.fit{ series = positions, dt = dt, drift = "cubic", diffusion = "constant" }
print(first:validate())

local second = mori.langevin.fit{ series = positions, dt = dt, order = 2 }
print(("\nThe truth is F.v = x - 0.5 v - x^3 and D.v.v = 0.15. The fit:\n%s"):format(second))
local verdict = second:validate()
print(verdict)
verdict:plot{ file = "second_order.png" }
