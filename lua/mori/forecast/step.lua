local door = require "mori.door"
local mori = require "mori"
local native = require "mori.native.krr"
local progress = require "mori.progress"
local search = require "mori.krr.search"
local series = require "mori.forecast.series"
local system = require "mori.krr.system"

---The method of Ullah and Dral: a kernel fit from a window to the next point, fed with its own output.
---
---One-step errors are a poor guide to sigma and ridge, so those are chosen by whole forecasts. The trajectories
---are dealt into folds, and each fold is forecast by a fit of the others; all the fits share one set of centres.
local step = {}

local FOLDS = 5
local RANK = 3000
---The residual at which no more centres are added.
local TOL = 1e-12

---@class mori.forecast.Stepper
---@field kernel mori.krr.Kernel
---@field sigma number
---@field ridge number
---@field residual number
---@field centres mori.Array
---@field coefficients mori.Array Of the fit of all folds.
---@field without mori.Array[] The coefficients without each fold.
---@field folds integer[] How many consecutive trajectories each fold has.
---@field error number The mean absolute error of the held-out forecasts.

---@param count integer
---@return integer[]
local function fold_sizes(count)
  local folds, sizes = math.min(FOLDS, count), {}
  for fold = 1, folds do
    sizes[fold] = (count + folds - fold) // folds
  end
  return sizes
end

---@param stepper mori.forecast.Stepper
---@param coefficients mori.Array
---@param starts mori.Array
---@param steps integer
---@return mori.Array future [start][steps x channels]
local function run(stepper, coefficients, starts, steps)
  local rows = native.continue(stepper.kernel, stepper.centres, coefficients, starts, steps)
  local future = rows:slice({}, { starts.shape[2] + 1, rows.shape[2] })
  -- A linear kernel can run away.
  return mori.where(future:abs():lt(1e100), future, 1e100)
end

---The future of each training start, by the fit without its fold.
---@param stepper mori.forecast.Stepper
---@param starts mori.Array
---@param steps integer
---@return mori.Array
function step.held_out(stepper, starts, steps)
  local futures, first = {}, 1
  for fold, size in ipairs(stepper.folds) do
    futures[fold] = run(stepper, stepper.without[fold], starts:slice{ first, first + size - 1 }, steps)
    first = first + size
  end
  return mori.concat(futures)
end

---@param stepper mori.forecast.Stepper
---@param starts mori.Array
---@param steps integer
---@return mori.Array
function step.predict(stepper, starts, steps)
  return run(stepper, stepper.coefficients, starts, steps)
end

---@class mori.forecast.StepStudy
---@field options mori.forecast.Options
---@field problem mori.native.krr.Problem
---@field folds integer[]
---@field starts mori.Array
---@field futures mori.Array
---@field steps integer

---Fits without each fold in turn, and scores the held-out forecasts.
---@param study mori.forecast.StepStudy
---@param handle mori.native.krr.System
---@param stepper mori.forecast.Stepper
---@return boolean solved
local function cross_validate(study, handle, stepper)
  for fold = 1, #study.folds do
    stepper.without[fold] = native.solve(handle, stepper.ridge, fold)
    if not stepper.without[fold] then
      return false
    end
  end
  stepper.error = mori.abs(step.held_out(stepper, study.starts, study.steps) - study.futures):mean()
  return true
end

---The fit with the best ridge for one sigma, or nil if all were singular.
---@param study mori.forecast.StepStudy
---@param sigma number
---@param near number The logarithm of the first ridge to try.
---@return mori.forecast.Stepper?
local function fit_at(study, sigma, near)
  local options = study.options
  local kernel = system.kernel(options, study.starts.shape[2], sigma)
  local handle <close>, _, residual = native.new(kernel, study.problem)
  local centres, tried = native.centres(handle), {}
  local function score(point)
    local stepper = {
      kernel = kernel, sigma = sigma, ridge = options.ridge or (10 ^ point[1]), residual = residual,
      centres = centres, without = {}, folds = study.folds,
    }
    tried[point[1]] = cross_validate(study, handle, stepper) and stepper or nil
    return stepper.error or math.huge
  end
  local axis = { start = near, step = 1, least = -12, most = 0 }
  local best = tried[search.minimise({ axis }, options.ridge and {} or { 2, 1 }, score)[1]]
  if best then
    best.coefficients = native.solve(handle, best.ridge)
  end
  return best and best.coefficients and best
end

---@param values mori.Array [trajectory][time][channel], in random order.
---@param points integer
---@param options mori.forecast.Options
---@return mori.forecast.StepStudy
local function prepare(values, points, options)
  local length, channels = values.shape[2], values.shape[3]
  local x, y = series.windows(values, points)
  local folds, rows = fold_sizes(#values), {}
  for fold, size in ipairs(folds) do
    rows[fold] = size * (length - points)
  end
  local increments = y - x:slice({}, { (points - 1) * channels + 1, points * channels })
  return {
    options = options,
    problem = {
      x = x, y = increments, solver = "lowrank", tol = TOL, rank = options.rank or RANK, seed = options.seed,
      folds = rows,
    },
    folds = folds,
    starts = series.rows(values, 1, points),
    futures = series.rows(values, points + 1, length),
    steps = length - points,
  }
end

---Tunes what the options leave out, over powers of the root of two for sigma and of ten for the ridge.
---@param values mori.Array [trajectory][time][channel], in random order.
---@param points integer
---@param options mori.forecast.Options
---@return mori.forecast.Stepper
function step.fit(values, points, options)
  local study = prepare(values, points, options)
  local fixed = options.sigma or options.kernel == "linear"
  local bar <close> = progress.start("fitting steps", fixed and 1 or 4)
  local tried, near = {}, -6
  local function score(point)
    local stepper = fit_at(study, options.sigma or (2 ^ point[1]), near)
    tried[point[1]] = stepper
    near = stepper and not options.ridge and math.floor(math.log(stepper.ridge, 10) + 0.5) or near
    bar:step()
    return stepper and stepper.error or math.huge
  end
  local middle = math.floor(math.log(system.spread(study.problem.x), 2) + 0.5)
  local axis = { start = middle, step = -0.5, least = middle - 6, most = middle + 10 }
  local best = tried[search.minimise({ axis }, fixed and {} or { 1 }, score)[1]]
  if not best then
    door.fail("with ridge = %g the system is singular, to rounding. Raise ridge.", options.ridge or (10 ^ near))
  end
  return best
end

return step
