---A fitted Langevin equation of several variables, some of which may be velocities or hidden.
local door = require "mori.door"
local format = require "mori.langevin.format"
local library = require "mori.langevin.several.library"
local mori = require "mori"

local system = {}

---The variables of an equation, and what its drift and diffusion are sums of.
---@class mori.langevin.Layout
---@field state mori.langevin.Variable[] All the variables.
---@field names string[] Those that were measured.
---@field moved string[] Those that have a drift and a diffusion.
---@field velocities table<string, string> For each of the rest, its rate of change.
---@field libraries table<string, mori.langevin.Entry[]> For "drift" and "diffusion".

---The drift by variable, and the diffusion by pair of variables, as in `diffusion.x.y`.
---@class mori.langevin.Coefficients
---@field drift table<string, mori.Array>
---@field diffusion table<string, table<string, mori.Array>>

---dx = F(x) dt + sqrt(2 D(x)) dW, after Ito, for a vector x. `print` it for the formulas.
---@class mori.langevin.System
---@field variables string[] All of them.
---@field measured string[] Those that the data hold.
---@field terms { drift: string[], diffusion: string[] } What the coefficients multiply.
---@field coefficients mori.langevin.Coefficients
---@field errors mori.langevin.Coefficients Their standard errors.
---@field noise table<string, number> The standard deviation of each variable's measurement noise.
---@field noise_error table<string, number> Its standard error; 0 if it was not fitted.
---@field bounds table<string, number[]> Walls that keep paths near the data, where the equation is not linear.
---@field lags integer[] The first is the shortest lag, in samples, at which the equation should hold.
---@field dt number
---@field samples integer
---False if no equation of these terms gave back the increments of the data; the errors then include the gap.
---@field settled? boolean
---@field shape? { latent: mori.Array, values: mori.Array } If it is there, what is measured is this function of x.
---@field layout mori.langevin.Layout
---@field rows mori.langevin.Rows
---@field covariances table<string, mori.Array> [row][entry][entry]
---@field starts table<string, mori.Array> Typical states, or one from which to settle.
---@field period? number Of an angle that was unwrapped for the fit.
---@field step? number That of a simulation, unless it is exact.
---@field settle? number A time in which hidden variables forget their start.
local System = door.class("mori.langevin.System", { version = 1 })

---The series that each system was fitted to. They are no field, so that a stored system is small.
---@type table<mori.langevin.System, mori.Series[]>
system.data = setmetatable({}, { __mode = "k" })

---@param state mori.langevin.Variable[]
---@return string[]
function system.names_of(state)
  local names = {}
  for k, variable in ipairs(state) do
    names[k] = variable.name
  end
  return names
end

---Names the rows of a drift, or those of the lower triangle of a diffusion.
---@param moved string[]
---@param role "drift"|"diffusion"
---@param value fun(row: integer): any
---@return table
local function by_name(moved, role, value)
  local named = {}
  for i, name in ipairs(moved) do
    named[name] = role == "drift" and value(i) or {}
    for j = 1, role == "diffusion" and i or 0 do
      named[name][moved[j]] = value(i * (i - 1) // 2 + j)
      named[moved[j]][name] = named[name][moved[j]]
    end
  end
  return named
end

---@param layout mori.langevin.Layout
---@param rows mori.langevin.Rows
---@param covariances table<string, mori.Array>
---@param dt number
---@return mori.langevin.System
function system.new(layout, rows, covariances, dt)
  local model = {
    variables = system.names_of(layout.state), measured = layout.names, terms = {}, coefficients = {}, errors = {},
    noise = {}, noise_error = {}, bounds = {}, lags = { 1 }, dt = dt, rows = rows, covariances = covariances,
    layout = { state = layout.state, names = layout.names, moved = layout.moved, velocities = layout.velocities,
      libraries = layout.libraries },
  }
  for _, role in ipairs{ "drift", "diffusion" } do
    model.terms[role] = system.names_of(layout.libraries[role])
    model.coefficients[role] = by_name(layout.moved, role, function(row) return rows[role][row] end)
    model.errors[role] = by_name(layout.moved, role, function(row)
      return mori.sqrt(mori.maximum(mori.linalg.diag(covariances[role][row]), 0))
    end)
  end
  for i, name in ipairs(layout.names) do
    local variance = math.max(rows.noise[i][1], 0)
    model.noise[name] = math.sqrt(variance)
    model.noise_error[name] = math.sqrt(variance + math.sqrt(covariances.noise[i][1][1])) - model.noise[name]
  end
  return setmetatable(model, System)
end

---@param model mori.langevin.System
---@param role "drift"|"diffusion"
---@param state table<string, number|mori.ArrayLike>
---@param quantity fun(row: integer, terms: mori.Array): mori.Array
---@return table
local function at_state(model, role, state, quantity)
  local zero, flat = 0, {}
  for _, name in ipairs(model.variables) do
    local given = state[name]
      or door.fail("the state has no %s. Give each of %s.", name, table.concat(model.variables, ", "))
    flat[name] = type(given) == "number" and given or mori.asarray(given --[[@as mori.ArrayLike]])
    zero = zero + 0 * flat[name]
  end
  for name, values in pairs(flat) do
    flat[name] = type(zero) == "number" and mori.array{ values } or (values + zero):reshape(-1)
  end
  local terms = library.evaluate(model.layout.libraries[role], flat)
  return by_name(model.layout.moved, role, function(row)
    local values = quantity(row, terms)
    return type(zero) == "number" and values[1] or values:reshape(zero.shape)
  end)
end

---@param model mori.langevin.System
---@param role "drift"|"diffusion"
---@param state table
---@return table
local function values_at(model, role, state)
  return at_state(model, role, state, function(row, terms) return model.rows[role][row]:matmul(terms) end)
end

---@param model mori.langevin.System
---@param role "drift"|"diffusion"
---@param state table
---@return table
local function errors_at(model, role, state)
  return at_state(model, role, state, function(row, terms)
    return mori.sqrt(mori.maximum((terms * model.covariances[role][row]:matmul(terms)):sum{ axis = 1 }, 0))
  end)
end

---The drift vector, by variable.
---@param state table<string, number|mori.ArrayLike> A value, or an array, for each variable.
---@return table<string, number|mori.Array>
function System:drift(state)
  return values_at(self, "drift", state)
end

---The diffusion matrix, as in `D.x.y`.
---@param state table<string, number|mori.ArrayLike>
---@return table<string, table<string, number|mori.Array>>
function System:diffusion(state)
  return values_at(self, "diffusion", state)
end

---One standard error of the drift.
---@param state table<string, number|mori.ArrayLike>
---@return table<string, number|mori.Array>
function System:drift_error(state)
  return errors_at(self, "drift", state)
end

---One standard error of the diffusion.
---@param state table<string, number|mori.ArrayLike>
---@return table<string, table<string, number|mori.Array>>
function System:diffusion_error(state)
  return errors_at(self, "diffusion", state)
end

---@param model mori.langevin.System
---@param state mori.langevin.State
---@return mori.langevin.State
function system.within_bounds(model, state)
  local inside = {}
  for k, variable in ipairs(model.layout.state) do
    local name, bounds = model.variables[k], not variable.period and model.bounds[variable.name]
    inside[name] = bounds and state[name]:clip(bounds[1], bounds[2]) or state[name]
  end
  return inside
end

---The equation as `langevin.simulate` takes it.
---@param model mori.langevin.System
---@return table
local function written(model)
  local layout, equation = model.layout, { period = {}, bounds = model.bounds, lenient = true, dt = model.step }
  for _, role in ipairs{ "drift", "diffusion" } do
    equation[role] = by_name(layout.moved, role, function(row)
      return library.field(layout.libraries[role], model.rows[role][row])
    end)
  end
  for _, variable in ipairs(layout.state) do
    local velocity = layout.velocities[variable.name]
    equation.period[variable.name] = variable.period
    equation.drift[variable.name] = equation.drift[variable.name] or { { 1, { of = velocity, power = 1 } } }
  end
  return equation
end

---@param model mori.langevin.System
---@param run { replicas: integer?, seed: integer? }
---@return table<string, mori.Array|number>
local function typical_starts(model, run)
  local stored, starts = #model.starts[model.variables[1]], {}
  local shares = mori.random.uniform{ shape = run.replicas or 1, seed = run.seed, stream = -1 }
  for name, values in pairs(model.starts) do
    starts[name] = values:take(mori.floor(shares * stored) + 1)
    starts[name] = run.replicas and starts[name] or starts[name][1]
  end
  return starts
end

---Positions that wandered off while the hidden variables settled are brought back to where they began.
---@param model mori.langevin.System
---@param paths mori.langevin.Paths
local function recentre(model, paths)
  local name = model.measured[1]
  if not model.layout.velocities[name] then
    return
  end
  local x = paths[name]
  local shift = (#x.shape == 1 and x[1] or x:slice({}, { 1, 1 })) - model.starts[name][1]
  for position in pairs(model.layout.velocities) do
    paths[position] = paths[position] - shift
  end
end

---@param model mori.langevin.System
---@param run { time: number, sample: number?, start: table?, replicas: integer?, seed: integer? }
---@return mori.langevin.Paths
local function run_paths(model, run)
  local options = written(model)
  options.time, options.sample, options.seed, options.replicas = run.time, run.sample
    or model.dt, run.seed, run.replicas
  options.start, options.discard = run.start or typical_starts(model, run), not run.start and model.settle or nil
  local paths = mori.langevin.simulate(options)
  if options.discard then
    recentre(model, paths)
  end
  return paths
end

---@param model mori.langevin.System
---@param x mori.Array
---@return mori.Array
local function shaped(model, x)
  return model.shape and require("mori.langevin.hidden.shape").apply(model.shape, x) or x
end

---What the experiment would have recorded: the measured variables, with their noise.
---@param model mori.langevin.System
---@param run { time: number, sample: number, start: table?, replicas: integer?, seed: integer }
---@return mori.Array[] records
---@return number? step Of the stepper, as a share of `sample`; nil if the paths are exact.
function system.record(model, run)
  local paths, records = run_paths(model, run), {}
  for i, name in ipairs(model.measured) do
    local x = paths[name]
    if model.noise[name] > 0 then
      x = x + model.noise[name] * mori.random.normal{ shape = x.shape, seed = run.seed, stream = -1 - i }
    end
    records[i] = shaped(model, x)
  end
  return records, paths.dt < run.sample and paths.dt / run.sample or nil
end

---@class mori.langevin.RerunSystem
---@field time mori.Positive
---@field sample? mori.Positive The time between samples. By default, that of the data.
---For each variable, one value or one for each replica. By default they are typical ones.
---@field start? table<string, number|mori.ArrayLike>
---@field replicas? mori.Count If it is given, or `start` holds lists, paths are [replica][time].
---@field seed? mori.Seed

---Paths of all the variables, by name, with no measurement noise.
---@param options mori.langevin.RerunSystem
---@return mori.langevin.Paths
function System:simulate(options)
  for _, name in ipairs(options.start and self.variables or {}) do
    if not options.start[name] then
      door.fail("start has no %s. Give each of %s.", name, table.concat(self.variables, ", "))
    end
  end
  local paths, name = run_paths(self, options), self.measured[1]
  if self.shape then
    paths.latent, paths[name] = paths[name], shaped(self, paths[name])
  end
  return paths
end

---@param self mori.langevin.System
---@return string
function system.describe(self)
  local lines, moved = { "dx = F(x) dt + sqrt(2 D(x)) dW, for x = (" .. table.concat(self.variables, ", ") .. ")" },
    self.layout.moved
  local function line(label, role, coefficients, errors)
    lines[#lines + 1] = ("  %s = %s"):format(label, format.sum(self.terms[role], coefficients, errors))
  end
  for _, name in ipairs(self.variables) do
    if self.layout.velocities[name] then
      lines[#lines + 1] = ("  F.%s = %s"):format(name, self.layout.velocities[name])
    else
      line("F." .. name, "drift", self.coefficients.drift[name], self.errors.drift[name])
    end
  end
  for i, name in ipairs(moved) do
    for j = 1, i do
      local coefficients = self.coefficients.diffusion[name][moved[j]]
      if i == j or coefficients:any() then
        line(("D.%s.%s"):format(moved[j], name), "diffusion", coefficients, self.errors.diffusion[name][moved[j]])
      end
    end
  end
  for _, name in ipairs(self.measured) do
    lines[#lines + 1] = ("  measurement noise in %s: %s"):format(name,
      format.noise(self.noise[name], self.noise_error[name]))
  end
  lines[#lines + 1] = self.shape and "  what is measured is the function `shape` of x, which gives it its density"
    or nil
  lines[#lines + 1] = self.settled == false
    and "  no equation of these terms gives back the increments of the data; the errors are widened" or nil
  lines[#lines + 1] = ("  from %d samples, at lags from %.4g"):format(self.samples, self.lags[1] * self.dt)
  return table.concat(lines, "\n")
end

---@return string
function System:__tostring()
  return system.describe(self)
end

return system
