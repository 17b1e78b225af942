---The bins on which a one-variable fit works, and the place of an angle on them.
local mori = require "mori"
local stochastic = require "mori.native.stochastic"

local grid = {}

---@class mori.langevin.Grid
---@field low number
---@field high number
---@field bins integer
---@field period? number Of an angle.
---@field cut? number Where the angle was wrapped when it was measured: its lowest value.
---@field winds boolean Whether the angle goes all the way round. If not, it is fitted on a line.

---The width of the bins biases a fit by 0.05%, or with half as many by 0.2%, which short series cannot show.
local BINS, SHORT = 128, 1e5
---Rare samples beyond this many standard deviations start no increment, so that the bins stay fine.
local REACH = 8
---An angle that never visits this share of the circle does not wind.
local EMPTY_ARC = 0.1

---Moves angles by whole periods into the one that starts at `low`.
---@param x mori.Array
---@param low number
---@param period number
---@return mori.Array
function grid.wrap(x, low, period)
  return x - period * mori.floor((x - low) / period)
end

---The middle of the longest arc that an angle never visits, if that is long enough to cut the circle at.
---@param series mori.Series
---@param cut number
---@return number?
local function unvisited(series, cut)
  local count = stochastic.histogram(series, { count = BINS, low = cut, high = cut + series.period })
  local run, longest, middle = 0, 0, 0
  for k = 0, 2 * BINS - 1 do
    run = count[k % BINS + 1] == 0 and run + 1 or 0
    if run > longest then
      longest, middle = run, (k + 1 - run / 2) % BINS
    end
  end
  if longest < EMPTY_ARC * BINS then
    return nil
  end
  return cut + series.period * (middle / BINS - (middle > BINS / 2 and 1 or 0))
end

---The grid for a series, and the series as it lies on that grid.
---@param series mori.Series
---@return mori.langevin.Grid
---@return mori.Series
function grid.new(series)
  local period, cut, bins = series.period, nil, series.count < SHORT and BINS // 2 or BINS
  if period then
    cut = series:range()
    local gap = unvisited(series, cut)
    if not gap then
      return { low = cut, high = cut + period, bins = bins, period = period, cut = cut, winds = true }, series
    end
    series = series:with(grid.wrap(series.values, gap, period))
  end
  local reach = REACH * math.sqrt(series.variance)
  local low, high = math.max(series.min, series.mean - reach), math.min(series.max, series.mean + reach)
  return { low = low, high = high, bins = bins, period = period, cut = cut, winds = false }, series
end

---Values as they lie on the grid: angles are moved into the period that is centred on it.
---@param g mori.langevin.Grid
---@param x mori.Array
---@return mori.Array
function grid.place(g, x)
  return g.period and grid.wrap(x, (g.low + g.high - g.period) / 2, g.period) or x
end

---@param g mori.langevin.Grid
---@return number
function grid.width(g)
  return (g.high - g.low) / g.bins
end

---The edges of the bins.
---@param g mori.langevin.Grid
---@return mori.Array
function grid.nodes(g)
  return mori.linspace(g.low, g.high, g.bins + 1)
end

---@param g mori.langevin.Grid
---@return mori.Array
function grid.centres(g)
  local half = grid.width(g) / 2
  return mori.linspace(g.low + half, g.high - half, g.bins)
end

---The samples in each bin.
---@param g mori.langevin.Grid
---@param series mori.Series
---@return mori.Array
function grid.histogram(g, series)
  return stochastic.histogram(series, { count = g.bins, low = g.low, high = g.high })
end

---Joins neighbouring bins into at most so many groups, of about equal counts and none empty.
---@param count mori.Array In each bin.
---@param most integer
---@return mori.Array membership [bin][group], each 0 or 1.
function grid.groups(count, most)
  local group, used = mori.floor((count:cumsum() - count / 2) * (most / count:sum())), {}
  for bin, inside in ipairs(count) do
    if inside > 0 and group[bin] ~= used[#used] then
      used[#used + 1] = group[bin]
    end
  end
  return mori.where(group:reshape{ -1, 1 }:eq(mori.array(used)), 1, 0)
end

---The value below which this share of the counted samples lies.
---@param g mori.langevin.Grid
---@param count mori.Array In each bin.
---@param share number
---@return number
function grid.quantile(g, count, share)
  local left = share * count:sum()
  for bin, inside in ipairs(count) do
    if inside > 0 and left <= inside then
      return g.low + (bin - 1 + left / inside) * grid.width(g)
    end
    left = left - inside
  end
  return g.high
end

return grid
