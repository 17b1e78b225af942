local door = require "mori.door"
local learned = require "mori.forecast.learned"
local mori = require "mori"
local parameters = require "mori.forecast.parameters"
local series = require "mori.forecast.series"
local step = require "mori.forecast.step"
local system = require "mori.krr.system"
local transfer = require "mori.forecast.transfer"

---@class mori.forecast
local forecast = door.namespace "mori.forecast"

---@class mori.forecast.Model
local Model = door.class("mori.forecast.Model", { version = 1 })

local MOST_TRAJECTORIES = 20000
---When the method is left open, "step" competes on as many trajectories as hold this many numbers of windows,
---and with this rank.
local TRIAL_NUMBERS, TRIAL_RANK = 200000, 400

---@alias mori.forecast.Method "direct"|"step"|"parameters"|"transfer"
---@alias mori.forecast.KernelName "gaussian"|"laplacian"|"matern"|"linear"

---@class mori.forecast.Options
---@field series mori.ArrayLike [trajectory][time], of numbers, of lists of channels, or of density matrices.
---@field dt? mori.Positive The model's step. With `times`, the series is thinned to it.
---@field times? mori.ArrayLike The times of the series' points. By default they start at 0.
---The time that a start spans: 4 at dt = 0.1 is 41 points.
---@field memory? mori.NonNegative For "transfer", by default, all of the series.
---@field parameters? mori.forecast.Parameters The parameters of each trajectory, to forecast from these alone.
---Left out: "parameters" if there are some, else the better of "direct" and "step" by validation.
---@field method? mori.forecast.Method
---@field kernel? mori.forecast.KernelName Default "gaussian".
---@field nu? mori.Positive The Matern order: 0.5, 1.5 or 2.5 (the default).
---@field sigma? mori.Positive The kernel's length scale. Left out it is tuned.
---@field ridge? mori.NonNegative Left out it is tuned.
---@field rank? mori.Count The most centres of "step". Default 3,000.
---@field seed? mori.Seed For the folds, the centres and the noise in training.

---The options that each method has no use for.
local UNUSED = {
  direct = { "parameters", "rank" },
  step = { "parameters" },
  parameters = { "memory", "rank" },
  transfer = { "parameters", "rank", "kernel", "nu", "sigma", "ridge" },
}

---@param options mori.forecast.Options
---@param method? mori.forecast.Method
---@param count integer
local function check(options, method, count)
  for _, name in ipairs(UNUSED[method] or {}) do
    if options[name] then
      door.fail("method \"%s\" has no use for %s; leave it out.", method, name)
    end
  end
  local needed = method == "parameters" and "parameters" or method ~= "transfer" and "memory"
  if needed and not options[needed] then
    door.fail("%s is missing: a forecast starts from a trajectory's first `memory`, or from its parameters.", needed)
  end
  if needed and (count < 2 or count > MOST_TRAJECTORIES) then
    door.fail("series has %d trajectories, and a fit takes from 2 to %d. Cut a long one into pieces, or thin many "
      .. "by mori.krr.farthest.", count, MOST_TRAJECTORIES)
  end
  system.kernel(options, 1, 1)
end

---The trajectories to learn from: all but copies, unless that leaves none to hold out.
---@param inputs mori.Array
---@param values mori.Array
---@return integer[]
local function without_copies(inputs, values)
  local twins, distinct = system.copies(inputs, values)
  return #distinct > 1 and distinct or twins
end

---@param values mori.Array [trajectory][time][channel], in random order.
---@param points integer
---@param options mori.forecast.Options
---@param stepper? mori.forecast.Stepper
---@return mori.forecast.Learned
local function from_starts(values, points, options, stepper)
  local futures = values:slice({}, { points + 1, values.shape[2] })
  return learned.fit(series.rows(values, 1, points), futures, options, { stepper = stepper })
end

---Whether "step", on a share of the data that keeps it cheap, beats an error.
---@param values mori.Array
---@param points integer
---@param options mori.forecast.Options
---@param to_beat number
---@return boolean
local function steps_win(values, points, options, to_beat)
  local numbers = (values.shape[2] - points) * points * values.shape[3]
  local count = math.min(math.max(TRIAL_NUMBERS // numbers, 5), #values)
  local trial = setmetatable({ rank = math.min(options.rank or TRIAL_RANK, TRIAL_RANK) }, { __index = options })
  return step.fit(values:slice{ 1, count }, points, trial).error < to_beat
end

---@param model mori.forecast.Model
---@param data mori.forecast.Data
---@param options mori.forecast.Options
local function fit_starts(model, data, options)
  local points = series.points(data, options.memory)
  local values = data.values:take(without_copies(series.rows(data.values, 1, points), data.values))
  values = values:take(system.shuffled(#values, options.seed or 0))
  if model.method ~= "step" then
    model.learned = from_starts(values, points, options)
    local steps = not model.method and steps_win(values, points, options, model.learned.clean.calibration.error)
    model.method = steps and "step" or "direct"
  end
  if model.method == "step" then
    local stepper = step.fit(values, points, options)
    model.learned = from_starts(values, points, options, stepper)
    model.sigma, model.ridge = stepper.sigma, stepper.ridge
    model.rank, model.residual = #stepper.centres, stepper.residual
  end
  model.points = points
end

---@param model mori.forecast.Model
---@param data mori.forecast.Data
---@param options mori.forecast.Options
local function fit_parameters(model, data, options)
  local coding, inputs, space = parameters.learn(options.parameters)
  if #inputs ~= #data.values then
    door.fail("there are %d parameter sets and %d trajectories; give one set for each.", #inputs, #data.values)
  end
  model.coding, model.points = coding, 0
  local kept = without_copies(inputs, data.values)
  model.learned = learned.fit(inputs:take(kept), data.values:take(kept), options, { space = space })
end

---@param model mori.forecast.Model
---@param data mori.forecast.Data
---@param options mori.forecast.Options
local function fit_transfer(model, data, options)
  local length = data.values.shape[2]
  model.points = options.memory and series.steps("memory", options.memory, data.dt) + 1 or length
  if model.points > length or model.points < 2 then
    door.fail("memory = %g must be from dt = %g to the span of the series, %g.", (model.points - 1) * data.dt, data.dt,
      (length - 1) * data.dt)
  end
  model.tensors = transfer.fit(data.values, model.points)
end

---Learns to forecast from whole trajectories. What is left out is tuned on held-out ones, by whole forecasts.
---@param options mori.forecast.Options
---@return mori.forecast.Model
function forecast.fit(options)
  local data = series.read(series.finite(options.series, "series"), "series", options.times, options.dt)
  local method = options.method or options.parameters and "parameters" or nil
  check(options, method, #data.values)
  local model = { method = method, dt = data.dt, origin = data.origin or 0, point = data.point }
  model.trajectories, model.horizon = #data.values, model.origin + (data.values.shape[2] - 1) * data.dt
  local fit = method == "parameters" and fit_parameters or method == "transfer" and fit_transfer or fit_starts
  fit(model, data, options)
  model.memory = math.max(model.points - 1, 0) * data.dt
  model.error = model.learned and model.learned.clean.calibration.error
  model.parameters = { kernel = options.kernel, nu = options.nu, sigma = options.sigma, ridge = options.ridge,
    rank = options.rank, seed = options.seed, method = model.method, dt = model.dt, memory = model.memory }
  return setmetatable(model, Model)
end

---A complete set of n^2 pure states, to run from for transfer tensors.
---@param n mori.Count The number of levels, at most 32.
---@return mori.Operator[]
function forecast.initial_states(n)
  if n > 32 then
    door.fail("n = %d levels would take %.3g runs; the limit is 32 levels.", n, n ^ 2)
  end
  local states = {}
  for i = 1, n do
    for j = 1, n do
      local ket = mori.zeros({ n, 1 }, "complex")
      ket[i][1], ket[j][1] = 1, i <= j and 1 or mori.complex(0, 1)
      states[#states + 1] = mori.op(ket * ket:conj():transpose() / (i == j and 1 or 2))
    end
  end
  return states
end
