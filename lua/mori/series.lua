---The one reader of a `series`, in all the forms that it can take.
local door = require "mori.door"
local mori = require "mori"
local native = require "mori.native.series"
local stochastic = require "mori.native.stochastic"

local series = {}

---Samples as [time] or [trajectory][time]. Tracks may differ in length, and NaN marks a gap.
---@alias mori.SeriesLike mori.Array|mori.Series|table

---@class mori.SeriesOptions
---@field series mori.SeriesLike The samples.
---@field dt? mori.Positive The time between samples. With `times`, the series is thinned to it.
---@field times? mori.SeriesLike The time of each sample: one list for all tracks, or one for each.
---@field period? mori.Positive|false That of an angle. `false` vouches that large jumps are real.

---Samples on an even grid, with their tracks end to end.
---@class mori.Series
---@field values mori.Array
---@field tracks integer
---@field ends? mori.Array The index of each track's last sample; nil if all are equally long.
---@field dt number
---@field period? number
---@field count integer Samples that are not NaN.
---@field longest integer The length of the longest track.
---@field mean number
---@field variance number
---@field min number
---@field max number
---@field largest_step number Between neighbours.
---@field step_rms number
local Series = door.class("mori.Series", { version = 1 })

---Uneven times go onto a grid this much finer than their median spacing.
local FINENESS = 8
---How far `dt` may be from a whole number of the clock's steps, as a share of itself.
local DT_SLACK = 0.01

---@param fields table
---@return mori.Series
local function new(fields)
  fields.tracks = fields.ends and #fields.ends or fields.tracks
  fields.ends = fields.tracks > 1 and fields.ends or nil
  return native.summary(setmetatable(fields, Series))
end

---The names of several variables, sorted; nil for one variable.
---@param value any
---@return string[]?
function series.named(value)
  if type(value) ~= "table" or getmetatable(value) or next(value) == nil or value[1] ~= nil then
    return nil
  end
  local names = {}
  for name in pairs(value) do
    if type(name) ~= "string" then
      door.fail("the variables of a series have names, and %s is not one.", door.show(name))
    end
    names[#names + 1] = name
  end
  table.sort(names)
  return names
end

---@param value table
---@param name string
local function refuse_other_tables(value, name)
  if value.column then
    door.fail("%s is a table of columns. Pick one with t:column(name or number).", name)
  end
  local names = series.named(value)
  if names then
    door.fail("%s must be one variable, not the fields %s. Pick one.", name, table.concat(names, ", "))
  end
end

---@param value mori.SeriesLike
---@param name string
---@return { values: mori.Array, tracks: integer?, ends: mori.Array? }
local function flatten(value, name)
  if type(value) == "table" then
    refuse_other_tables(value, name)
    if #value == 0 then
      door.fail("%s is empty.", name)
    elseif type(value[1]) ~= "number" then
      local values, ends = native.join(value, "a track of " .. name)
      return { values = values, ends = ends }
    end
  end
  local array = mori.asarray(value)
  local shape = array.shape
  if #shape > 2 then
    door.fail("%s has %d dimensions. It is [time] or [trajectory][time]; name several variables, "
      .. "as in { x = ..., y = ... }.", name, #shape)
  elseif shape[2] == 1 and shape[1] > 1 then
    door.fail("%s has %d tracks of one sample. Make it one track with :reshape(-1).", name, shape[1])
  end
  return { values = array:reshape(-1), tracks = shape[2] and shape[1] or 1 }
end

---@param dt number
---@param step number
---@return integer
local function whole_steps(dt, step)
  local stride = math.floor(dt / step + 0.5)
  if math.abs(stride * step - dt) > DT_SLACK * dt or math.type(stride) ~= "integer" then
    door.fail("dt = %g is not a multiple of %g, the step between the samples. Leave dt out.", dt, step)
  end
  return stride
end

---@param fields table
---@param options mori.SeriesOptions
local function put_on_grid(fields, options)
  local times = flatten(options.times, "times").values
  local step, regular, plain = native.find_grid(fields, times)
  local stride = regular and whole_steps(options.dt or step, step)
  fields.dt = stride and stride * step or options.dt or step / FINENESS
  if not regular and fields.dt < step / FINENESS ^ 3 then
    door.fail("dt = %g is far finer than the times, which are about %g apart. Leave dt out.", fields.dt, step)
  end
  if not (plain and stride == 1) then
    fields.values, fields.ends = native.fill_grid(fields, times, step, regular, fields.dt)
  end
end

---A wrapped angle takes small steps, and steps across its range, and few in between.
---@param s mori.Series
local function refuse_wrapping(s)
  local range = s.max - s.min
  if s.largest_step < math.max(0.85 * range, range - 4 * s.step_rms) then
    return
  end
  local steps = { values = mori.abs(native.increments(s, 1)) }
  local counts = stochastic.histogram(steps, { count = 5, low = 0, high = range })
  if counts[5] > 2 * counts[3] and counts[1] > 4 + counts:sum() / 2 then
    door.fail("the series jumps by %.4g in one step, across its whole range from %.4g to %.4g. If it is a "
      .. "wrapped angle, give its period. Make a spike, or a marker of missing data, NaN. If the jumps are real, say "
      .. "period = false.", s.largest_step, s.min, s.max)
  end
end

---Reads samples whose order in time does not matter.
---@param options mori.SeriesOptions
---@return mori.Series
function series.samples(options)
  local given = options.series
  if getmetatable(given) == Series then
    return given --[[@as mori.Series]]
  end
  local fields = flatten(given, "series") --[[@as table]]
  fields.dt, fields.period = options.dt, options.period or nil
  if options.times then
    put_on_grid(fields, options)
  end
  return new(fields)
end

---Reads and checks the series of a table of options.
---@param options mori.SeriesOptions
---@return mori.Series
function series.read(options)
  local s = series.samples(options)
  if s == options.series then
    return options.dt and s:thinned(whole_steps(options.dt, s.dt)) or s
  elseif not s.dt then
    door.fail("the time between samples is missing. Give dt, or times.")
  elseif s.longest < 2 then
    door.fail("too few samples: no track of the series has more than one.")
  elseif s.min == s.max then
    door.fail("the series is constant, at %g, so it has no fluctuations to measure.", s.min)
  elseif options.period == nil then
    refuse_wrapping(s)
  end
  return s
end

---Reads several variables that were sampled together. `period` is then a table by name.
---@param options table
---@return table<string, mori.Series>
---@return string[] names
function series.read_named(options)
  local names, periods = assert(series.named(options.series)), options.period or {}
  if type(periods) ~= "table" then
    door.fail("say which variable has the period, as in period = { %s = %g }.", names[1], periods)
  end
  for name in pairs(periods) do
    if not options.series[name] then
      door.fail("period names %s, and the variables are %s.", door.show(name), table.concat(names, ", "))
    end
  end
  local variables = {}
  for _, name in ipairs(names) do
    local period = options.period and periods[name]
    variables[name] =
      series.read{ series = options.series[name], dt = options.dt, times = options.times, period = period }
    native.same_tracks(variables[names[1]], variables[name])
  end
  return variables, names
end

---Differences of an angle, the short way round; of anything else, as they are.
---@param differences mori.Array
---@param period? number
---@return mori.Array
function series.short_way(differences, period)
  return period and differences - period * mori.round(differences / period) or differences
end

---The same tracks with other values.
---@param values mori.Array
---@param period? mori.Positive
---@return mori.Series
function Series:with(values, period)
  return new{ values = values, tracks = self.tracks, ends = self.ends, dt = self.dt, period = period }
end

---Where a track lies among the values.
---@param k mori.Index
---@return integer first
---@return integer last
function Series:span(k)
  if k > self.tracks then
    door.fail("there is no track %d among %d.", k, self.tracks)
  elseif not self.ends then
    return (k - 1) * self.longest + 1, k * self.longest
  end
  return k > 1 and math.floor(self.ends[k - 1]) + 1 or 1, math.floor(self.ends[k])
end

---The samples of one track, gaps included.
---@param k mori.Index
---@return mori.Array
function Series:track(k)
  local first, last = self:span(k)
  return last >= first and self.values:slice{ first, last } or mori.zeros(0)
end

---x[t + lag] - x[t], the short way round, and NaN where there is no such pair.
---@param lag mori.Count
---@return mori.Series
function Series:increments(lag)
  return self:with(native.increments(self, lag))
end

---An angle with its whole turns put back. A gap then ends a track.
---@return mori.Series
function Series:unwrapped()
  if not self.period then
    return self
  end
  local values, ends = native.unwrap(self)
  return new{ values = values, ends = ends, dt = self.dt }
end

---Every so many samples of each track.
---@param stride mori.Count
---@return mori.Series
function Series:thinned(stride)
  if stride == 1 then
    return self
  end
  local values, ends = native.thin(self, stride)
  return new{ values = values, ends = ends, dt = stride * self.dt, period = self.period }
end

---The range to bin over: that of the samples, or for an angle one period around them.
---@return number low
---@return number high
function Series:range()
  if not self.period then
    return self.min, self.max
  end
  local low = self.min >= 0 and self.max > self.period / 2 and 0 or -self.period / 2
  return low, low + self.period
end

return series
