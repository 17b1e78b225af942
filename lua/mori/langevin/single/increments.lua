---The increments of a series at several lags, summed by block of time and by the bin that they start
---in. Everything here is measured in bins and samples, so that no unit or offset matters.
local grid = require "mori.langevin.single.grid"
local mori = require "mori"
local native = require "mori.native.langevin"
local score = require "mori.langevin.single.score"
local stochastic = require "mori.native.stochastic"

local increments = {}

---@class mori.langevin.Increments
---@field grid mori.langevin.Grid
---@field dt number
---@field duration integer Of all the tracks together.
---@field lags integer[]
---@field sums mori.Array [block][lag][bin][4]: the pairs and their sums of start, d and d^2.
---@field count mori.Array [lag][bin]
---@field weights mori.Array The share of each lag's pairs that do not overlap.
---@field scatter mori.Array The variance of d at each lag.
---@field start mori.Array [lag][bin]: the mean start.
---@field score mori.Array [lag][bin]: the derivative of the logarithm of the density of starts.
---@field slope mori.Array [lag][bin]: the derivative of that.

---A known force, as it acts on pairs.
---@class mori.langevin.Forcing
---@field force mori.Array At each sample, times dt.
---@field drift mori.Array At the nodes, times dt.

local MOST_BLOCKS, FEWEST_BLOCKS = 64, 12
---Where pairs are listed, this many start within one lag.
local STARTS_PER_LAG = 4
---Nor are more than this listed, which bounds the memory.
local MOST_PAIRS = 1 << 22

---One of the four sums, without the last axis.
---@param sums mori.Array
---@param which "pairs"|"start"|"first"|"second"
---@return mori.Array
function increments.sum(sums, which)
  local index = ({ pairs = 1, start = 2, first = 3, second = 4 })[which]
  return sums.rank == 4 and sums:slice({}, {}, {}, index) or sums:slice({}, {}, index)
end

---The samples at t and, free of any force, at t + lag, as [2][pair].
---@param series mori.Series
---@param g mori.langevin.Grid
---@param lag integer
---@param stride integer
---@param forcing? mori.langevin.Forcing
---@return mori.Array
function increments.pairs(series, g, lag, stride, forcing)
  return native.pairs{ series = series, lag = lag, stride = stride, bins = g.bins, low = g.low, high = g.high,
    most = MOST_PAIRS, force = forcing and forcing.force, drift = forcing and forcing.drift }
end

---The increment of each pair. An angle has two, the sine and the chord of its turn, which stand in for
---it in the first and the second moment.
---@param g mori.langevin.Grid
---@param pairs mori.Array
---@return mori.Array
---@return mori.Array
function increments.steps(g, pairs)
  local step = pairs[2] - pairs[1]
  if not g.winds then
    return step, step
  end
  local radius = g.period / (2 * math.pi)
  return radius * (step / radius):sin(), 2 * radius * (step / (2 * radius)):sin()
end

---The sums of listed increments, as [block][bin][4]. End to end, the starts and the ends make one track,
---in whose first half each sample lies the same lag before its partner.
---@param starts mori.Array
---@param steps mori.Array
---@param bins mori.native.Bins
---@param blocks integer
---@return mori.Array
local function listed_sums(starts, steps, bins, blocks)
  local track = { values = mori.concat{ starts, starts + steps } }
  return stochastic.moments(track, bins, { #starts }, 2 * blocks):slice({ 1, blocks }, 1)
end

---The sums, and the stride between starts at each lag.
---@param series mori.Series
---@param g mori.langevin.Grid
---@param lags integer[]
---@param blocks integer
---@param forcing? mori.langevin.Forcing
---@return mori.Array sums
---@return integer[] strides
local function raw_sums(series, g, lags, blocks, forcing)
  local bins, listed = { count = g.bins, low = g.low, high = g.high }, forcing or series.period
  local strides = {}
  for k, lag in ipairs(lags) do
    strides[k] = listed and math.max(lag // STARTS_PER_LAG, #series.values // MOST_PAIRS + 1) or 1
  end
  if not listed then
    return stochastic.moments(series, bins, lags, blocks), strides
  end
  local by_lag = {}
  for k, lag in ipairs(lags) do
    local pairs = increments.pairs(series, g, lag, strides[k], forcing)
    local first, second = increments.steps(g, pairs)
    by_lag[k] = listed_sums(pairs[1], first, bins, blocks)
    if g.winds then
      increments.sum(by_lag[k], "second"):assign(increments.sum(listed_sums(pairs[1], second, bins, blocks), "second"))
    end
  end
  return mori.stack(by_lag, { axis = 2 }), strides
end

---@param series mori.Series As it lies on the grid.
---@param g mori.langevin.Grid
---@param lags integer[]
---@param forcing? mori.langevin.Forcing
---@return mori.langevin.Increments
function increments.collect(series, g, lags, forcing)
  local blocks = math.min(math.max(#series.values // (4 * lags[#lags]), FEWEST_BLOCKS), MOST_BLOCKS)
  local sums, strides = raw_sums(series, g, lags, blocks, forcing)
  local width = grid.width(g)
  sums = sums / mori.array{ 1, width, width, width ^ 2 }

  local total = sums:sum{ axis = 1 }
  local count = increments.sum(total, "pairs"):copy()
  local pairs = count:sum{ axis = 2 }
  local mean = increments.sum(total, "first"):sum{ axis = 2 } / pairs
  local scores, slope = score.match(count, g.winds)
  return {
    grid = g, dt = series.dt, duration = #series.values, lags = lags, sums = sums, count = count,
    score = scores, slope = slope,
    weights = mori.minimum(mori.array(strides) / mori.array(lags) * (#series.values / series.count), 1),
    scatter = increments.sum(total, "second"):sum{ axis = 2 } / pairs - mean * mean,
    start = mori.where(count:gt(0), increments.sum(total, "start") / count, mori.linspace(0.5, g.bins - 0.5, g.bins)),
  }
end

---The same at the lags from position `first` to position `last` only.
---@param all mori.langevin.Increments
---@param first integer
---@param last integer
---@return mori.langevin.Increments
function increments.window(all, first, last)
  local range = { first, last }
  return {
    grid = all.grid, dt = all.dt, duration = all.duration, lags = table.move(all.lags, first, last, 1, {}),
    sums = all.sums:slice({}, range), count = all.count:slice(range), weights = all.weights:slice(range),
    scatter = all.scatter:slice(range), start = all.start:slice(range), score = all.score:slice(range),
    slope = all.slope:slice(range),
  }
end

---Adds to a native problem where these increments start.
---@param from mori.langevin.Increments
---@param problem table
---@return table
function increments.pose(from, problem)
  problem.lags, problem.periodic = from.lags, from.grid.winds
  problem.start, problem.score, problem.slope = from.start, from.score, from.slope
  return problem
end

return increments
