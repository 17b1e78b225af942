local calibration = require "mori.forecast.calibration"
local components = require "mori.forecast.components"
local ensemble = require "mori.forecast.ensemble"
local exponentials = require "mori.forecast.exponentials"
local mori = require "mori"
local step = require "mori.forecast.step"
local system = require "mori.krr.system"

---The methods that learn from a training set: "direct", "parameters" and "step".
---
---Each has an ensemble that maps its input to the whole future. For "step" that is a second opinion, which gives
---the error bars and restores noisy starts. Every level of noise has its own ensemble and calibration,
---made when first needed.
local learned = {}

---The most components of a start that the kernels see.
local INPUTS = 40
---Tuning flatters the held-out errors of a training set of between these sizes, so its error bars are checked.
local FEWEST_CHECKED, MOST_CHECKED, FOLDS = 5, 300, 5

---@class mori.forecast.Level
---@field members mori.krr.Fit[]
---@field calibration mori.forecast.Calibration

---@class mori.forecast.Learned
---@field task mori.forecast.Task
---@field outputs mori.forecast.Components Of the training futures; for a stepper, with their starts before them.
---@field starts? mori.Array The training starts, for a stepper.
---@field stepper? mori.forecast.Stepper
---@field steps integer How many points the training futures have.
---@field channels integer
---@field range number Of the training data.
---@field clean mori.forecast.Level

---@alias mori.forecast.Given { stepper?: mori.forecast.Stepper, space?: mori.forecast.Components }

---@type table<mori.forecast.Learned, table<number, mori.forecast.Level>>
local noisy_levels = setmetatable({}, { __mode = "k" })

---The futures that some scores stand for.
---@param state mori.forecast.Learned
---@param scores mori.Array
---@return mori.Array
local function futures_of(state, scores)
  return components.rows(state.outputs, scores):slice({}, { -state.steps * state.channels, -1 })
end

---How far the members' futures lie from their mean or, if there is a stepped future, how far that lies from it.
---@param state mori.forecast.Learned
---@param opinion mori.forecast.Opinion
---@param stepped? mori.Array
---@return mori.Array [start][time][channel]
local function spread_of(state, opinion, stepped)
  local future, shape = futures_of(state, opinion.scores), { -1, state.steps, state.channels }
  if stepped then
    return mori.abs(stepped:slice({}, { 1, future.shape[2] }) - future):reshape(shape)
  end
  local squares = mori.zeros(future.shape)
  for _, dissent in ipairs(opinion.dissents) do
    squares = squares + (futures_of(state, opinion.scores + dissent) - future) ^ 2
  end
  return mori.sqrt(squares / #opinion.dissents):reshape(shape)
end

---The starts as the ensemble restores them, wherever that moves them no more than their noise could.
---@param state mori.forecast.Learned
---@param starts mori.Array
---@param scores mori.Array
---@param noise number
---@return mori.Array
local function denoised(state, starts, scores, noise)
  local restored = components.rows(state.outputs, scores):slice({}, { 1, starts.shape[2] })
  local plausible = components.rms(restored - starts):lt(3 * noise)
  return mori.where(plausible:reshape{ -1, 1 }, restored, starts)
end

---@param state mori.forecast.Learned
---@param noise number
---@return mori.forecast.Level
local function make_level(state, noise)
  local members = ensemble.fit(state.task, noise, noise > 0 or state.stepper ~= nil)
  local opinion = ensemble.held_out(members)
  local stepped
  if state.stepper then
    local starts = state.starts + (members[1].problem.x - state.task.x):matmul(state.task.space.axes:transpose())
    stepped = step.held_out(state.stepper, denoised(state, starts, opinion.scores, noise), state.steps)
  end
  local held = {
    errors = (stepped or futures_of(state, opinion.scores)) - futures_of(state, state.task.y),
    variance = opinion.variance,
    spread = spread_of(state, opinion, stepped),
  }
  return { members = members, calibration = calibration.fit(held) }
end

---@param state mori.forecast.Learned
---@param noise number
---@return mori.forecast.Level
local function level_of(state, noise)
  noisy_levels[state] = noisy_levels[state] or { [0] = state.clean }
  local levels = noisy_levels[state]
  levels[noise] = levels[noise] or make_level(state, noise)
  return levels[noise]
end

---@param inputs mori.Array Starts, or parameters with their `space`.
---@param futures mori.Array [trajectory][time][channel]
---@param options mori.forecast.Options
---@param extra mori.forecast.Given
---@return mori.forecast.Learned
local function assemble(inputs, futures, options, extra)
  local rows = futures:reshape{ #futures, -1 }
  local whole = extra.space and rows or mori.concat({ inputs, rows }, { axis = 2 })
  rows = extra.stepper and whole or rows
  local space, outputs = extra.space or components.of(inputs, INPUTS), components.of(rows)
  local task = { space = space, x = components.scores(space, inputs), y = components.scores(outputs, rows) }
  task.seed = options.seed or 0
  if not extra.stepper then
    task.kernel, task.nu, task.sigma, task.ridge = options.kernel, options.nu, options.sigma, options.ridge
  end
  local state = { task = task, outputs = outputs, steps = futures.shape[2], channels = futures.shape[3] }
  state.range, state.stepper, state.starts = whole:max() - whole:min(), extra.stepper, extra.stepper and inputs:copy()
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

---Past the horizon, an error bar grows by its own size in each quarter of the training futures' length.
---@generic T
---@param known integer
---@param extra T
---@return T
local function growth(known, extra)
  return 1 + extra * (4 / known)
end

---Carries values and error bars past the training horizon.
---@param values mori.Array [start][time][channel]
---@param std mori.Array
---@param steps integer
---@return mori.Array values
---@return mori.Array std
local function extend(values, std, steps)
  local count, known, channels = table.unpack(std.shape)
  local extra = steps - known
  local recent = std:slice({}, { known - known // 8, known }):mean{ axis = 2 }
  local bars = recent:reshape{ count, 1, channels } * growth(known, mori.range(1, extra):reshape{ extra, 1 })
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
  local level, count = level_of(state, noise), #inputs
  local opinion = ensemble.predict(level.members, components.scores(state.task.space, inputs))
  local stepped = state.stepper
    and step.predict(state.stepper, denoised(state, inputs, opinion.scores, noise), math.max(steps, state.steps))
  local values = (stepped or futures_of(state, opinion.scores)):reshape{ count, -1, state.channels }
  local spread = spread_of(state, opinion, stepped)
  local std = calibration.std(level.calibration, opinion.variance, spread):reshape{ count, -1, state.channels }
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
    tol = calibration.tol(level.calibration, math.max(growth(state.steps, steps - state.steps), 1), state.range),
  }
end

---The errors, in standard deviations, of each fold's forecasts by a model tuned and calibrated without it.
---@param inputs mori.Array
---@param futures mori.Array
---@param options mori.forecast.Options
---@param extra mori.forecast.Given
---@return mori.Array
local function nested_misses(inputs, futures, options, extra)
  local order, misses = system.shuffled(#inputs, options.seed or 0), {}
  for fold = 1, FOLDS do
    local held, kept = order:slice{ fold, -1, FOLDS }, order:select((mori.range(1, #order) % FOLDS):ne(fold % FOLDS))
    local state = assemble(inputs:take(kept), futures:take(kept), options, extra)
    local batch = learned.forecast(state, inputs:take(held), state.steps, 0)
    misses[fold] = (batch.values - futures:take(held)):abs() / (batch.std + 1e-12 * state.range + 1e-300)
  end
  return mori.concat(misses)
end

---@param inputs mori.Array Starts, or parameters with their `space`.
---@param futures mori.Array [trajectory][time][channel]
---@param options mori.forecast.Options
---@param extra mori.forecast.Given
---@return mori.forecast.Learned
function learned.fit(inputs, futures, options, extra)
  local state = assemble(inputs, futures, options, extra)
  if not extra.stepper and #inputs >= FEWEST_CHECKED and #inputs <= MOST_CHECKED then
    calibration.widen(state.clean.calibration, nested_misses(inputs, futures, options, extra))
  end
  return state
end

return learned
