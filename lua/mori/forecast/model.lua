local density = require "mori.forecast.density"
local door = require "mori.door"
local learned = require "mori.forecast.learned"
local mori = require "mori"
local parameters = require "mori.forecast.parameters"
local series = require "mori.forecast.series"
local transfer = require "mori.forecast.transfer"

---A forecaster.
---@class mori.forecast.Model
---@field method mori.forecast.Method
---@field dt number
---@field memory number The time that a start spans.
---@field points integer How many points a start has.
---@field origin number The first time of the training series.
---@field horizon number Their last time.
---@field trajectories integer How many there were.
---@field error? number The mean absolute error of their forecasts, each held out.
---@field sigma? number Of "step", as are the next three.
---@field ridge? number
---@field rank? integer
---@field residual? number The share of the kernel's trace that the centres leave out.
---@field parameters table The options that made it.
---@field point integer[] The shape of one point.
---@field learned? mori.forecast.Learned
---@field coding? mori.forecast.Coding
---@field tensors? mori.forecast.Tensors
local Model = door.class("mori.forecast.Model", { version = 1 })

---What a method makes of some inputs.
---@class mori.forecast.Batch
---@field values mori.Array [input][step][channel]
---@field std mori.Array
---@field doubts table<integer, string> Why an input's error bars cannot be believed.
---@field tol number The widest error bar that is trusted by default.

---@param model mori.forecast.Model
---@param inputs mori.Array
---@return table<number, integer[]> rows The inputs at each level of noise.
local function by_noise(model, inputs)
  local levels = model.learned and not model.coding and learned.noise_levels(model.learned, inputs) or {}
  local rows = {}
  for i = 1, #inputs do
    local noise = levels[i] or 0
    rows[noise] = rows[noise] or {}
    table.insert(rows[noise], i)
  end
  return rows
end

---@param batch mori.forecast.Batch
---@param row integer
---@param tol? number
---@return string?
local function distrust(batch, row, tol)
  local bar = 2 * batch.std[row]:max()
  tol = tol or batch.tol
  return batch.doubts[row]
    or bar > tol and ("two standard deviations reach %.2g, above tol = %.2g"):format(bar, tol)
    or nil
end

---Forecasts every input.
---@param model mori.forecast.Model
---@param inputs mori.Array A start, or parameters, a row.
---@param steps integer
---@param tol? number
---@return { values: mori.Array, std: mori.Array, reasons: table<integer, string>, noise: number[] }
local function forecast_all(model, inputs, steps, tol)
  local values, std, reasons, noises = {}, {}, {}, {}
  for noise, rows in pairs(by_noise(model, inputs)) do
    local batch = model.tensors and transfer.forecast(model.tensors, inputs, steps)
      or learned.forecast(model.learned, inputs:take(rows), steps, noise)
    for k, row in ipairs(rows) do
      values[row], std[row], reasons[row], noises[row] = batch.values[k], batch.std[k], distrust(batch, k, tol), noise
    end
  end
  return { values = mori.stack(values), std = mori.stack(std), reasons = reasons, noise = noises }
end

---Reads trajectories that must be like the model's.
---@param model mori.forecast.Model
---@param array mori.Array
---@param name string
---@param times? mori.ArrayLike
---@return mori.forecast.Data
local function read_like(model, array, name, times)
  local data = series.read(array, name, times, model.dt)
  local given, wanted = series.describe(data.point), series.describe(model.point)
  if given ~= wanted then
    door.fail("%s has %s, but the model was trained on %s.", name, given, wanted)
  end
  data.origin = data.origin or model.origin
  local free = model.method == "step" or model.method == "transfer"
  if not free and math.abs(data.origin - model.origin) > 0.01 * model.dt then
    door.fail("%s begins at t = %g, but method \"%s\" forecasts from where its training series began, t = %g.",
      name, data.origin, model.method, model.origin)
  end
  return data
end

---@param model mori.forecast.Model
---@param options { parameters?: table, start?: any }
---@param by_start boolean Whether a start is needed in the absence of parameters.
local function check_input(model, options, by_start)
  if model.coding and (options.start or not options.parameters) then
    door.fail("this model forecasts from parameters alone; give parameters, and no start.")
  elseif not model.coding and (options.parameters or by_start and not options.start) then
    door.fail("this model forecasts from the start of a trajectory; give %s, and no parameters.",
      by_start and "start" or "series")
  end
end

---@param model mori.forecast.Model
---@param options mori.forecast.Predict
---@return mori.forecast.Data
local function read_start(model, options)
  local start = series.finite(options.start, "start")
  local one_point = model.tensors and #start.shape == #model.point
  local shape = one_point and { 1, 1, table.unpack(start.shape) } or { 1, table.unpack(start.shape) }
  local data = read_like(model, start:reshape(shape), "start", options.times)
  local points = data.values.shape[2]
  if points ~= model.points and not model.tensors then
    door.fail("start has %d points at dt = %g, but the model's memory of %g takes %d. Give that many%s.", points,
      model.dt, model.memory, model.points, options.times and "" or ", or give times if its step is finer")
  end
  return data
end

---@class mori.forecast.Predict
---The first `memory` of one trajectory.
---@field start? mori.ArrayLike|mori.OperatorLike For "transfer", any number of points, or just the initial state.
---@field times? mori.ArrayLike The times of the start, which is thinned to the model's step.
---@field parameters? table<string, number>|mori.ArrayLike In place of a start, for a model of parameters.
---@field to? number The last time. By default, that of the training series.
---The forecast is not trusted if two standard deviations pass this.
---@field tol? mori.Positive By default, what was usual in validation.

---@class mori.forecast.Forecast
---@field times mori.Array
---Shaped as a training trajectory, the start included.
---@field values mori.Array Density matrices are Hermitian, positive and of unit trace.
---@field std mori.Array The standard deviation of each value; over the start, its noise.
---@field noise number The noise found in the start, to a factor of 1.5; 0 if the training series had as much.
---@field trusted boolean
---@field reason? string Why it is not trusted.

---Forecasts one trajectory.
---@param options mori.forecast.Predict
---@return mori.forecast.Forecast
function Model:predict(options)
  check_input(self, options, true)
  local start = options.start and read_start(self, options)
  local known, origin = start and start.values.shape[2] or 0, start and start.origin or self.origin
  local to = options.to or self.horizon
  local length = series.steps_within("to", math.max(to - origin, -self.dt), self.dt) + 1
  if length <= known then
    door.fail("to = %g leaves nothing to forecast; it must be %g or later.", to, origin + known * self.dt)
  end
  local inputs = start and series.rows(start.values, 1, known) or parameters.encode(self.coding, { options.parameters })
  local result = forecast_all(self, inputs, length - known, options.tol)
  local values, std = result.values, result.std
  if start then
    values = mori.concat({ start.values, values }, { axis = 2 })
    std = mori.concat({ mori.zeros(start.values.shape) + result.noise[1], std }, { axis = 2 })
  end
  return {
    times = origin + self.dt * mori.range(0, length - 1),
    values = series.shaped(values, self.point, density.decode)[1],
    std = series.shaped(std, self.point, density.std)[1],
    noise = result.noise[1],
    trusted = not result.reasons[1],
    reason = result.reasons[1],
  }
end

---@class mori.forecast.Validate
---@field series mori.ArrayLike Whole trajectories that the model has not seen.
---@field times? mori.ArrayLike The times of their points.
---@field parameters? mori.forecast.Parameters Theirs, for a model of parameters.
---@field noise? mori.NonNegative Adds Gaussian noise of this size to the starts.
---@field seed? mori.Seed For that noise.
---@field tol? mori.Positive As in `predict`.

---@class mori.forecast.Report
---@field mae number The mean absolute error past the memory.
---@field max number The largest.
---@field times mori.Array The times past the memory.
---@field by_time mori.Array The mean absolute error at each.
---@field by_trajectory mori.Array That of each trajectory.
---@field max_by_trajectory mori.Array
---@field coverage number The share of true values within two standard deviations.
---@field trusted boolean[] The verdict on each forecast.
---@field untrusted number The share that were not trusted.

---@param model mori.forecast.Model
---@param data mori.forecast.Data
---@param options mori.forecast.Validate
---@return mori.Array
local function inputs_to_validate(model, data, options)
  if model.coding then
    local inputs = parameters.encode(model.coding, options.parameters)
    if #inputs ~= #data.values or options.noise then
      door.fail("give one parameter set for each of the %d trajectories, and no noise.", #data.values)
    end
    return inputs
  end
  local starts = series.rows(data.values, 1, series.points(data, model.memory))
  return starts + (options.noise or 0) * mori.random.normal{ shape = starts.shape, seed = options.seed or 0 }
end

---Forecasts each trajectory from its start, or its parameters, and compares with the rest of it.
---@param options mori.forecast.Validate
---@return mori.forecast.Report
function Model:validate(options)
  check_input(self, options, false)
  local data = read_like(self, series.finite(options.series, "series"), "series", options.times)
  local count, length = #data.values, data.values.shape[2]
  local steps = length - self.points
  local result = forecast_all(self, inputs_to_validate(self, data, options), steps, options.tol)
  local truth = series.shaped(data.values:slice({}, { self.points + 1, length }), self.point, density.hermitian)
  local errors = mori.abs(series.shaped(result.values, self.point, density.decode) - truth)
  local covered = errors:le(2 * series.shaped(result.std, self.point, density.std))
  errors = errors:reshape(result.values.shape)
  local means, trusted, untrusted = errors:mean{ axis = 3 }, {}, 0
  for i = 1, count do
    trusted[i], untrusted = not result.reasons[i], untrusted + (result.reasons[i] and 1 or 0)
  end
  return {
    mae = means:mean(),
    max = errors:max(),
    times = data.origin + self.dt * mori.range(self.points, length - 1),
    by_time = means:mean{ axis = 1 },
    by_trajectory = means:mean{ axis = 2 },
    max_by_trajectory = errors:max{ axis = 3 }:max{ axis = 2 },
    coverage = covered:mean(),
    trusted = trusted,
    untrusted = untrusted / count,
  }
end

---For each parameter set, the widest that two standard deviations of its forecast get, up to the horizon.
---@param options { parameters: mori.forecast.Parameters }
---@return mori.Array
function Model:uncertainty(options)
  check_input(self, options, true)
  local inputs = parameters.encode(self.coding, options.parameters)
  local batch = learned.forecast(self.learned, inputs, self.learned.steps, 0)
  return 2 * batch.std:max{ axis = 3 }:max{ axis = 2 }
end

function Model:__tostring()
  local text = ("%s forecaster of %s: dt = %g, memory = %g, from %d trajectories to t = %g"):format(self.method,
    series.describe(self.point), self.dt, self.memory, self.trajectories, self.horizon)
  if self.rank then
    text = text .. ("; sigma = %.3g, ridge = %.2g, rank %d, residual %.2g"):format(self.sigma, self.ridge, self.rank,
      self.residual)
  end
  return self.error and text .. ("; held-out error %.2g"):format(self.error) or text
end
