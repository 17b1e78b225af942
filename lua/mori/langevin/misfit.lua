---What an equation predicts for the increments of a series, and how far off it is.
local curve = require "mori.langevin.curve"
local grid = require "mori.langevin.grid"
local increments = require "mori.langevin.increments"
local mori = require "mori"
local native = require "mori.native.langevin"
local stochastic = require "mori.native.stochastic"

local misfit = {}

---Sums over pairs, each [block][lag][bin], with the predicted mean m and variance v of the increment d.
---@class mori.langevin.Misfit
---@field pairs mori.Array
---@field shift mori.Array Of (d - m) / sqrt(v).
---@field excess mori.Array Of (d - m)^2 / v - 1.
---@field signal mori.Array m / sqrt(v), as [lag][bin].

---The mean and variance of the increments, each [lag][bin], in bins.
---@param from mori.langevin.Increments
---@param model { drift: mori.langevin.Curve, diffusion: mori.langevin.Curve, noise: number }
---@return mori.Array
---@return mori.Array
function misfit.predict(from, model)
  local nodes, width = grid.nodes(from.grid), grid.width(from.grid)
  local mean, variance = native.predict(increments.pose(from, {
    drift = curve.values(model.drift, nodes) * (from.dt / width),
    diffusion = curve.values(model.diffusion, nodes) * (from.dt / width ^ 2),
    noise = model.noise / width ^ 2,
  }))
  local least = 1e-6 * from.scatter[1]
  return mean, mori.where(variance:gt(least), variance, least)
end

---@param from mori.langevin.Increments
---@param model { drift: mori.langevin.Curve, diffusion: mori.langevin.Curve, noise: number }
---@return mori.langevin.Misfit
function misfit.of(from, model)
  local mean, variance = misfit.predict(from, model)
  local pairs, first = increments.sum(from.sums, "pairs"), increments.sum(from.sums, "first")
  local shift, spread = first - pairs * mean, variance ^ 0.5
  return {
    pairs = pairs,
    shift = shift / spread,
    excess = (increments.sum(from.sums, "second") - mean * (first + shift)) / variance - pairs,
    signal = mean / spread,
  }
end

---By what fraction the mean increments at each lag exceed the prediction, and its standard error.
---@param m mori.langevin.Misfit
---@return mori.Array
---@return mori.Array
function misfit.of_mean(m)
  return stochastic.block_mean((m.shift * m.signal):sum{ axis = 3 }, (m.pairs * m.signal ^ 2):sum{ axis = 3 })
end

---The same for their variance.
---@param m mori.langevin.Misfit
---@return mori.Array
---@return mori.Array
function misfit.of_variance(m)
  return stochastic.block_mean(m.excess:sum{ axis = 3 }, m.pairs:sum{ axis = 3 })
end

return misfit
