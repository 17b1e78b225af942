---What an equation predicts for the increments of a series, and how far off it is.
local curve = require "mori.langevin.single.curve"
local grid = require "mori.langevin.single.grid"
local increments = require "mori.langevin.single.increments"
local mori = require "mori"
local native = require "mori.native.langevin"
local stochastic = require "mori.native.stochastic"

local misfit = {}

---Sums over pairs, each [block][lag][bin], with the predicted mean m and variance v of the increment d.
---@class mori.langevin.Misfit
---@field pairs mori.Array
---@field shift mori.Array Of (d - m) / sqrt(v).
---@field excess mori.Array Of (d - m)^2 / v - 1.
---@field overlap mori.Array At each lag, how many pairs count as one: at the least, since they overlap.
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
    overlap = mori.maximum(0.4 / from.weights, 1),
  }
end

---The ratio of two sums over blocks, and its standard error. The scatter between blocks gives that; but it
---is small just when few samples happen to lie close, so it is not let below a floor from their number.
---@param sums mori.Array [block][element]
---@param weights mori.Array
---@param unit number|mori.Array The variance of the ratio, for a weight of 1.
---@return mori.Array
---@return mori.Array
function misfit.ratio(sums, weights, unit)
  local ratio, error = stochastic.block_mean(sums, weights)
  return ratio, mori.maximum(error, (unit / weights:sum{ axis = 1 }):sqrt())
end

---By what fraction the mean increments at each lag exceed the prediction, and its standard error.
---@param m mori.langevin.Misfit
---@return mori.Array
---@return mori.Array
function misfit.of_mean(m)
  return misfit.ratio((m.shift * m.signal):sum{ axis = 3 }, (m.pairs * m.signal ^ 2):sum{ axis = 3 }, m.overlap)
end

---The same for their variance.
---@param m mori.langevin.Misfit
---@return mori.Array
---@return mori.Array
function misfit.of_variance(m)
  return misfit.ratio(m.excess:sum{ axis = 3 }, m.pairs:sum{ axis = 3 }, 2 * m.overlap)
end

return misfit
