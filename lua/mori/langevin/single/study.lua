---A series of one variable, read, checked and surveyed: what a fit or a validation starts from.
local curve = require "mori.langevin.single.curve"
local door = require "mori.door"
local grid = require "mori.langevin.single.grid"
local increments = require "mori.langevin.single.increments"
local lags = require "mori.langevin.lags"
local series = require "mori.series"

local study = {}

---@class mori.langevin.Study
---@field series mori.Series As it lies on the grid.
---@field grid mori.langevin.Grid
---@field count mori.Array Samples in each bin.
---@field force? mori.Array At each sample.
---@field scales mori.langevin.Scales
---@field ladder integer[] The lags that may be fitted: the user's, or those of the scales.
---@field time number The relaxation time in samples or, if the series does not relax, the longest lag.

local FEWEST_SAMPLES = 50
local MOST_LAGS = 64

---@param wanted integer[]
---@param data mori.Series
---@return integer[]
local function checked_lags(wanted, data)
  if #wanted == 0 or #wanted > MOST_LAGS then
    door.fail("lags has %d entries. Give from 1 to %d, or leave it out.", #wanted, MOST_LAGS)
  end
  local list = {}
  for k, lag in ipairs(wanted) do
    if lag >= data.longest then
      door.fail("a lag of %d samples is not shorter than the series, which has %d. Lower it.", lag, data.longest)
    elseif k > 1 and lag <= wanted[k - 1] then
      door.fail("lags must increase, and %d follows %d.", lag, wanted[k - 1])
    elseif not lags.sampled(data, lag) then
      door.fail("too few pairs of samples lie %d apart. Choose other lags, or leave them out.", lag)
    end
    list[k] = math.tointeger(lag)
  end
  return list
end

---@param options table
---@param data mori.Series
---@return mori.Array
local function read_force(options, data)
  local force = series.read{ series = options.force, dt = options.dt, times = options.times, period = false }
  if #force.values ~= #data.values or force.tracks ~= data.tracks then
    door.fail("force has %d samples in %d tracks, and the series has %d in %d. Give the force at each sample.",
      #force.values, force.tracks, #data.values, data.tracks)
  end
  return force.values
end

---@param options table `series`, `dt`, `times`, `period`, `force` and `lags`, as `langevin.fit` takes them.
---@param g? mori.langevin.Grid The grid of an earlier fit; by default one is made.
---@return mori.langevin.Study
function study.new(options, g)
  if type(options.period) == "table" then
    door.fail("period is a table, and the series is of one variable. Give a number.")
  end
  local data = series.read(options)
  if data.count < FEWEST_SAMPLES then
    door.fail("%d samples are too few for a Langevin equation. Give at least %d.", data.count, FEWEST_SAMPLES)
  elseif not g then
    g, data = grid.new(data)
  elseif g.period and not g.winds then
    data = data:with(grid.place(g, data.values))
  end
  local scales = lags.scales(data)
  if #scales.ladder == 0 then
    door.fail("the tracks are too short or too broken: too few samples have a neighbour. Give longer ones.")
  end
  return {
    series = data, grid = g, scales = scales,
    count = grid.histogram(g --[[@as mori.langevin.Grid]], data),
    force = options.force and read_force(options, data),
    ladder = options.lags and checked_lags(options.lags, data) or scales.ladder,
    time = math.max(scales.relaxation or scales.ladder[#scales.ladder], 1),
  }
end

---The force, if there is one, as it acts when the drift is this; by default, none.
---@param s mori.langevin.Study
---@param drift? mori.langevin.Curve
---@return mori.langevin.Forcing?
function study.forcing(s, drift)
  local nodes, dt = grid.nodes(s.grid), s.series.dt
  return s.force and { force = s.force * dt, drift = drift and curve.values(drift, nodes) * dt or 0 * nodes }
end

---@param s mori.langevin.Study
---@param at integer[] Lags.
---@param drift? mori.langevin.Curve What the response to a force is worked out with.
---@return mori.langevin.Increments
function study.increments(s, at, drift)
  return increments.collect(s.series, s.grid, at, study.forcing(s, drift))
end

return study
