---Paths of a Langevin equation that is written down, in one variable or several.
local door = require "mori.door"
local mori = require "mori"
local native = require "mori.native.sde"
local series = require "mori.series"
local terms = require "mori.langevin.terms"

---@class mori.langevin
local langevin = door.namespace "mori.langevin"

local MOST_VARIABLES, MOST_SAMPLES = 64, 2 ^ 40

---With several variables, `start`, `drift`, `diffusion`, `period` and `bounds` are tables by name. A
---function then gets a table of arrays, with an element for each replica, and `diffusion.x` is either
---D_xx or a row such as `{ x = 1, y = 0.5 }`.
---@class mori.langevin.Simulate
---@field drift number|function|table F: a number, a function, a list of terms or values on a grid.
---@field diffusion number|function|table D, in the same forms.
---@field start number|mori.Array|table One value, or one for each replica.
---@field time mori.Positive
---@field sample mori.Positive The time between the samples that are kept.
---@field replicas? mori.Count If it is given, or `start` is a list, paths are [replica][time].
---@field seed? mori.Seed By default drawn from `math.random`.
---@field discard? mori.NonNegative Time to run before the first sample. Default 0.
---@field period? mori.Positive|table<string, mori.Positive> Wraps an angle around 0, or from its lower bound.
---@field bounds? table Reflecting walls, `{ low, high }`. Either may be infinite.
---For a fitted equation: take a negative diffusion for zero, and keep to `dt` even where the drift is steep.
---@field lenient? boolean
---@field dt? mori.Positive The longest step. By default it follows the error.

---Each variable is a field of its own name; a single one is `x`.
---@class mori.langevin.Paths
---@field times mori.Array
---@field dt number The step that was taken in the end.
---@field [string] any
local Paths = door.class("mori.langevin.Paths", { version = 1 })

---@return string
function Paths:__tostring()
  local names = {}
  for name in pairs(self) do
    names[#names + 1] = name ~= "times" and name ~= "dt" and name or nil
  end
  table.sort(names)
  return ("paths of %s: %s samples, to t = %g"):format(table.concat(names, ", "),
    table.concat(self[names[1]].shape, " x "), self.times[#self.times])
end

---@param options mori.langevin.Simulate
---@param key "period"|"bounds"|"start"
---@param draft mori.langevin.Draft
---@param several boolean
---@return table<string, any>
local function by_name(options, key, draft, several)
  local given = options[key]
  if not several or given == nil then
    return { x = given }
  elseif type(given) ~= "table" then
    door.fail("with several variables, %s is a table by name, as in { %s = ... }.", key, draft.names[1])
  end
  for name in pairs(given) do
    terms.variable(draft, name, key)
  end
  return given
end

---@param names string[]
---@param periods table<string, any>
---@param bounds table<string, any>
---@return number[][]?
local function domains(names, periods, bounds)
  if not next(periods) and not next(bounds) then
    return nil
  end
  local rows = {}
  for i, name in ipairs(names) do
    local period, walls = periods[name], bounds[name]
    door.check("mori.Positive?", period, "period")
    door.check("[mori.Float, mori.Float]?", walls, "bounds")
    local reach = period and period / 2 or math.huge
    rows[i] = { walls and walls[1] or -reach, walls and walls[2] or reach, period or 0 }
  end
  return rows
end

---@param names string[]
---@param starts table<string, any>
---@param replicas? integer
---@return mori.Array start [variable][replica]
---@return integer? replicas
local function start_matrix(names, starts, replicas)
  local rows = {}
  for i, name in ipairs(names) do
    door.check("number|mori.ArrayLike", starts[name], "start")
    rows[i] = starts[name]
    if type(rows[i]) ~= "number" then
      rows[i] = mori.asarray(rows[i])
      replicas = replicas or #rows[i]
      if #rows[i].shape ~= 1 or #rows[i] ~= replicas or replicas == 0 then
        door.fail("start has %d values for %d replicas. Give one, or one for each.", #rows[i], replicas)
      end
    end
  end
  local start = mori.zeros{ #names, replicas or 1 }
  for i, row in ipairs(rows) do
    start[i] = row
  end
  return start, replicas
end

---@param options mori.langevin.Simulate
---@return integer
local function sample_count(options)
  local steps = options.time / options.sample * (1 + 1e-9)
  if steps < 1 or steps > MOST_SAMPLES then
    door.fail("time = %g is %.3g times sample = %g, which must be from 1 to 1e12.", options.time, steps, options.sample)
  end
  return math.floor(steps) + 1
end

---Simulates dx = F(x) dt + sqrt(2 D(x)) dW, after Ito. A function of one variable is tabulated; one
---of several is called twice a step, for all the replicas at once. Terms run natively, and a linear
---equation with constant noise is then stepped exactly.
---@param options mori.langevin.Simulate
---@return mori.langevin.Paths
function langevin.simulate(options)
  local names, samples = series.named(options.start), sample_count(options)
  local several = names ~= nil
  if names and (#names > MOST_VARIABLES or options.start.times or options.start.dt) then
    door.fail("there can be at most %d variables, and none called times or dt.", MOST_VARIABLES)
  end
  local draft = terms.compile(names, options.drift, options.diffusion)
  local periods, bounds = by_name(options, "period", draft, several), by_name(options, "bounds", draft, several)
  draft.domains, draft.lenient = domains(draft.names, periods, bounds), options.lenient
  local start, replicas = start_matrix(draft.names, by_name(options, "start", draft, several), options.replicas)
  local values, dt = native.simulate(draft, {
    start = start,
    samples = samples,
    sample = options.sample,
    discard = options.discard,
    dt = options.dt,
    seed = options.seed or math.random(0),
  })
  local paths = { times = mori.linspace(0, (samples - 1) * options.sample, samples), dt = dt }
  for i, name in ipairs(draft.names) do
    paths[name] = replicas and values[i] or values[i][1]
  end
  return setmetatable(paths, Paths)
end

return langevin
