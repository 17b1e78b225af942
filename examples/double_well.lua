-- Finds the equation of a double well from a record that is coarse, noisy and full of gaps.
local mori = require "mori"

local dt = 0.2
local x = mori.langevin.simulate{ drift = function(at) return at - at ^ 3 end, diffusion = 0.25, start = 1,
  time = 2000, sample = dt, replicas = 32, seed = 1 }.x
x = x + 0.1 * mori.random.normal{ shape = x.shape, seed = 2 }
x = mori.where(mori.random.uniform{ shape = x.shape, seed = 3 }:lt(0.2), 0 / 0, x)

print "The truth is F = x - x^3 and D = 0.25, under noise of 0.1.\n"
local eq = mori.langevin.fit{ series = x, dt = dt, sparse = true }
print(eq)
print(eq:validate())

-- With no form at all, F and D come in bins.
mori.langevin.fit{ series = x, dt = dt }:plot{ file = "double_well.png" }
