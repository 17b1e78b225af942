---Simulating a fitted equation of one variable.
local curve = require "mori.langevin.single.curve"
local door = require "mori.door"
local grid = require "mori.langevin.single.grid"
local mori = require "mori"

local paths = {}

---@class mori.langevin.Equation
local Equation = door.class("mori.langevin.Equation", { version = 1 })

---A table of a curve reaches this share of the range beyond the data on each side.
local MARGIN = 0.25
local TABLE_POINTS = 1025
---Where a table of D is below this share of its median, paths would stick, and steps shrink without end.
local LEAST_DIFFUSION = 1e-3
---A stream of random numbers that no replica of a simulation draws from.
paths.OWN_STREAM = 1 << 62

---@param c mori.langevin.Curve
---@param degree integer
---@return boolean
local function polynomial_up_to(c, degree)
  return c.basis.kind == "powers" and (#c.coefficients <= degree + 1
    or not c.coefficients:slice{ degree + 2, #c.coefficients }:ne(0):any())
end

---@param c mori.langevin.Curve Of powers.
---@return table[] terms As `langevin.simulate` takes them.
local function native_terms(c)
  local terms = { { c.coefficients[1] } }
  for k = 2, #c.coefficients do
    if c.coefficients[k] ~= 0 then
      terms[#terms + 1] = { c.coefficients[k], { power = k - 1, origin = c.basis.origin } }
    end
  end
  return terms
end

---The equation as tables. They run a little beyond the data, where nothing is known and a soft wall turns
---paths back. A user's functions are not called there.
---@param eq mori.langevin.Equation
---@return table
local function tabulated(eq)
  local g = eq.grid
  local margin = g.winds and 0 or MARGIN * (g.high - g.low)
  local x = mori.linspace(g.low - margin, g.high + margin, TABLE_POINTS)
  local inside = x:clip(g.low, g.high)
  local function values(c)
    return curve.values(c, c.basis.kind == "functions" and inside or x)
  end
  local drift, diffusion = values(eq.curves.drift), values(eq.curves.diffusion)
  diffusion = mori.maximum(diffusion, LEAST_DIFFUSION * diffusion:abs():median())
  if not g.winds then
    local function push(outward, at)
      return 2 * math.max(outward, 0) + 4 * diffusion[at] / margin
    end
    drift = drift + (inside - x) / margin * mori.where(x:lt(g.low), push(-drift[1], 1), push(drift[#x], #x))
  end
  return { drift = { grid = x, values = drift }, diffusion = { grid = x, values = diffusion } }
end

---The equation as `langevin.simulate` takes it. Formulas hold everywhere, unless paths are to be confined.
---@param eq mori.langevin.Equation
---@param confined boolean
---@return table
local function written(eq, confined)
  local drift, diffusion = eq.curves.drift, eq.curves.diffusion
  if polynomial_up_to(diffusion, 0) and polynomial_up_to(drift, confined and 1 or #drift.coefficients) then
    return { drift = native_terms(drift), diffusion = diffusion.coefficients[1] }
  elseif confined or eq.period or drift.basis.kind == "knots" or diffusion.basis.kind == "knots" then
    return tabulated(eq)
  end
  return { drift = drift.basis.kind == "powers" and native_terms(drift) or function(x) return eq:drift(x) end,
    diffusion = function(x) return eq:diffusion(x) end }
end

---Paths as they lie on the grid of the equation.
---@param eq mori.langevin.Equation
---@param run { start: mori.Array, time: number, sample: number, seed: integer? }
---@param confined boolean Whether to keep the paths near the range of the data.
---@return mori.langevin.Paths
function paths.simulate(eq, run, confined)
  local options, g = written(eq, confined), eq.grid
  options.start, options.time, options.sample, options.seed = run.start, run.time, run.sample, run.seed
  if g.winds then
    options.period, options.bounds = g.period, { g.low, g.high }
  end
  return mori.langevin.simulate(options)
end

---Draws from the histogram of the data.
---@param eq mori.langevin.Equation
---@param replicas integer
---@param seed? integer
---@return mori.Array
local function typical_starts(eq, replicas, seed)
  local starts = mori.random.uniform{ shape = replicas, seed = seed, stream = paths.OWN_STREAM }:totable()
  for k, share in ipairs(starts) do
    starts[k] = grid.quantile(eq.grid, eq.count, share)
  end
  return mori.array(starts)
end

---@class mori.langevin.Rerun
---@field time mori.Positive
---@field sample? mori.Positive The time between samples. By default, that of the data.
---@field start? number|mori.ArrayLike One value, or one for each replica. By default they are drawn from the data.
---@field replicas? mori.Count If it is given, or `start` is a list, `x` is [replica][time].
---@field seed? mori.Seed

---Paths of the equation, with no measurement noise and no external force.
---@param options mori.langevin.Rerun
---@return mori.langevin.Paths
function Equation:simulate(options)
  local given, g = options.start, self.grid
  local listed = given ~= nil and type(given) ~= "number"
  local start = listed and mori.asarray(given --[[@as mori.ArrayLike]])
    or given and mori.zeros(options.replicas or 1) + given
    or typical_starts(self, options.replicas or 1, options.seed)
  if #start ~= (options.replicas or #start) then
    door.fail("start has %d values for %d replicas. Give one, or one for each.", #start, options.replicas)
  end
  local result = paths.simulate(self, { start = grid.place(g, start), time = options.time,
    sample = options.sample or self.dt, seed = options.seed }, false)
  local x = (g.period and not g.winds) and grid.wrap(result.x, g.cut, g.period) or result.x
  result.x = (listed or options.replicas) and x or x[1]
  return result
end

return paths
