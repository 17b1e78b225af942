local calibration = require "mori.forecast.calibration"
local components = require "mori.forecast.components"
local ensemble = require "mori.forecast.ensemble"
local exponentials = require "mori.forecast.exponentials"
local mori = require "mori"
local step = require "mori.forecast.step"

---The methods that learn from a training set: "direct", "parameters" and "step".
---
---Each has an ensemble that maps its input to the whole future. For "step" that is only a second opinion, from
---which the error bars come. Every level of noise has its own ensemble and calibration, made when first needed.
local learned = {}

---The most components of a start that the kernels see.
local INPUTS = 40

---@class mori.forecast.Level
---@field members mori.krr.Fit[]
---@field calibration mori.forecast.Calibration

---@class mori.forecast.Learned
---@field task mori.forecast.Task
---@field future mori.forecast.Components Of the training futures.
---@field starts? mori.Array The training starts, for a stepper.
---@field stepper? mori.forecast.Stepper
---@field steps integer How many points the training futures have.
---@field least number
---@field most number The extremes of the training data.
---@field clean mori.forecast.Level

---@type table<mori.forecast.Learned, table<number, mori.forecast.Level>>
local noisy_levels = setmetatable({}, { __mode = "k" })

---The ensemble's futures, and the root mean square of its disagreement on each.
---@param state mori.forecast.Learned
---@param opinion mori.forecast.Opinion
---@return mori.Array
---@return mori.Array
local function futures_of(state, opinion)
  return components.rows(state.future, opinion.scores), opinion.spread / math.sqrt(#state.future.mean)
end

---@param state mori.forecast.Learned
---@param noise number
---@return mori.forecast.Level
local function make_level(state, noise)
  local members = ensemble.fit(state.task, noise, state.stepper ~= nil)
  local opinion = ensemble.held_out(members)
  local truth = components.rows(state.future, state.task.y)
  local futures, spread = futures_of(state, opinion)
  local held = { kernel_errors = futures - truth, errors = futures - truth, variance = opinion.variance, spread = spread }
  if state.stepper then
    local space = state.task.space
    local starts = state.starts + mori.linalg.matmul(members[1].problem.x - state.task.x, space.axes:transpose())
    local stepped = step.held_out(state.stepper, step.denoised(space, starts, noise), state.steps)
    held.errors, held.spread = stepped - truth, components.rms(stepped - futures)
  end
  return { members = members, calibration = calibration.fit(held, state.most - state.least) }
end

---@param state mori.forecast.Learned
---@param noise number
---@return mori.forecast.Level
function learned.level(state, noise)
  noisy_levels[state] = noisy_levels[state] or { [0] = state.clean }
  local levels = noisy_levels[state]
  levels[noise] = levels[noise] or make_level(state, noise)
  return levels[noise]
end

---@param inputs mori.Array Starts, or parameters with their `space`.
---@param futures mori.Array [trajectory][time][channel]
---@param options mori.forecast.Options
---@param extra { stepper?: mori.forecast.Stepper, space?: mori.forecast.Components }
---@return mori.forecast.Learned
function learned.fit(inputs, futures, options, extra)
  local outputs = futures:reshape{ #futures, futures.size // #futures }
  local space, future = extra.space or components.of(inputs, INPUTS), components.of(outputs)
  local task = { space = space, x = components.scores(space, inputs), y = components.scores(future, outputs) }
  task.seed = options.seed or 0
  if not extra.stepper then
    task.kernel, task.nu, task.sigma, task.ridge = options.kernel, options.nu, options.sigma, options.ridge
  end
  local state = { task = task, future = future, steps = futures.shape[2], least = futures:min(), most = futures:max() }
  state.stepper, state.starts = extra.stepper, extra.stepper and inputs:copy()
  if not extra.space then
    state.least, state.most = math.min(state.least, inputs:min()), math.max(state.most, inputs:max())
  end
  state.clean = make_level(state, 0)
  return state
end

---The noise that each input is treated for.
---@param state mori.forecast.Learned
---@param inputs mori.Array
---@return number[]
function learned.noise_levels(state, inputs)
  return components.noise_levels(state.task.space, inputs)
end

---Carries values and error bars past the training horizon.
---A bar grows from its recent size by that size again in a quarter of the horizon.
---@param values mori.Array [start][time][channel]
---@param std mori.Array
---@param steps integer
---@return mori.Array values
---@return mori.Array std
local function extend(values, std, steps)
  local count, known, channels = table.unpack(std.shape)
  local extra = steps - known
  local growth = 1 + mori.range(1, extra):reshape{ extra, 1 } * (4 / known)
  local recent = std:slice({}, { known - known // 8, known }):mean{ axis = 2 }
  local bars = recent:reshape{ count, 1, channels } * growth
  if values.shape[2] < steps then
    local tails = {}
    for i = 1, count do
      local doubt
      tails[i], doubt = exponentials.continue(values[i], extra)
      bars[i] = mori.sqrt(bars[i] ^ 2 + doubt ^ 2)
    end
    values = mori.concat({ values, mori.stack(tails) }, { axis = 2 })
  end
  return values, mori.concat({ std, bars }, { axis = 2 })
end

---Forecasts from inputs that share a level of noise.
---@param state mori.forecast.Learned
---@param inputs mori.Array
---@param steps integer
---@param noise number
---@return mori.forecast.Batch
function learned.forecast(state, inputs, steps, noise)
  local level, space = learned.level(state, noise), state.task.space
  local opinion = ensemble.predict(level.members, components.scores(space, inputs))
  local values, spread = futures_of(state, opinion)
  local count, outputs = table.unpack(values.shape)
  local channels = outputs // state.steps
  if state.stepper then
    local stepped = step.predict(state.stepper, step.denoised(space, inputs, noise), math.max(steps, state.steps))
    values, spread = stepped, components.rms(stepped:slice({}, { 1, outputs }) - values)
  end
  values = values:reshape{ count, values.shape[2] // channels, channels }
  local std = calibration.std(level.calibration, opinion.variance, spread):reshape{ count, state.steps, channels }
  if steps > state.steps then
    values, std = extend(values, std, steps)
  end
  local doubts = {}
  for i = 1, count do
    doubts[i] = calibration.doubt(level.calibration, opinion.variance[i])
  end
  return {
    values = values:slice({}, { 1, steps }),
    std = std:slice({}, { 1, steps }),
    doubts = doubts,
    tol = level.calibration.tol * math.max(1, 1 + 4 * (steps / state.steps - 1)),
    widest = 0.1 * (state.most - state.least),
  }
end

return learned
