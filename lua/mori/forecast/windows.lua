local door = require "mori.door"
local mori = require "mori"
local series = require "mori.forecast.series"
local system = require "mori.krr.system"

---@class mori
---@field forecast mori.forecast

---Forecasts of long dynamics from a short start.
---@class mori.forecast
local forecast = door.namespace "mori.forecast"

---@class mori.forecast.Windows
---@field series mori.ArrayLike [trajectory][time], or with channels or density matrices.
---@field memory mori.NonNegative The time that a window spans.
---@field dt? mori.Positive The step. With `times`, the series is thinned to it.
---@field times? mori.ArrayLike The times of the series' points.

---Cuts trajectories into overlapping windows, as a regression problem for `mori.krr.fit`.
---@param options mori.forecast.Windows
---@return mori.Array x A window a row, point after point.
---@return mori.Array y The point after each window, [window][channel].
---@return mori.Array groups The trajectory of each window.
function forecast.windows(options)
  local data = series.read(series.finite(options.series, "series"), "series", options.times, options.dt)
  local x, y = series.windows(data.values, series.points(data, options.memory))
  local count = #data.values
  local groups = mori.full({ count, #x // count }, mori.range(1, count):reshape{ count, 1 })
  return x, y:copy(), groups:reshape{ #x }
end

---@class mori.forecast.Split
---@field series mori.ArrayLike Anything whose first index is the trajectory.
---@field holdout? mori.Positive The share to hold out. Default 0.2.
---@field seed? mori.Seed

---Splits at random by whole trajectories. Windows split at random would leak, since they overlap.
---@param options mori.forecast.Split
---@return mori.Array training
---@return mori.Array held_out
---@return { training: mori.Array, held_out: mori.Array } indices
function forecast.split(options)
  local all, share = mori.asarray(options.series), options.holdout or 0.2
  if share >= 1 or #all < 2 then
    door.fail("cannot hold out a share of %g of %d trajectories; give two or more, and a share below 1.", share, #all)
  end
  local held = math.min(math.max(math.floor(share * #all + 0.5), 1), #all - 1)
  local order = system.shuffled(#all, options.seed or 0)
  local indices = { held_out = order:slice{ 1, held }:sort(), training = order:slice{ held + 1, #all }:sort() }
  return all:take(indices.training), all:take(indices.held_out), indices
end
