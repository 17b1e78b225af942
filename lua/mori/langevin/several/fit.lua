---Fitting equations of several variables, and of second order.
---
---A regression gives a first estimate. The same regression on paths of that estimate, sampled and
---blurred as the data were, shows its bias, which is taken off until the two agree.
local basis = require "mori.langevin.basis"
local correction = require "mori.langevin.several.correction"
local door = require "mori.door"
local lags = require "mori.langevin.lags"
local library = require "mori.langevin.several.library"
local regression = require "mori.langevin.several.regression"
local selection = require "mori.langevin.several.selection"
local series = require "mori.series"
local system = require "mori.langevin.several.system"
local windows = require "mori.langevin.several.windows"

local several = {}

---@class mori.langevin.Forms
---@field order? 1|2
---@field noise? number
---@field drift mori.langevin.Form
---@field diffusion mori.langevin.Form

---A lag will do if noise is less than QUIET of the residuals and their memory less than WHITE. Longer
---lags are tried for as long as the state persists over one by more than WEAK.
local QUIET, WHITE, WEAK = 0.6, 0.03, 0.55
local FEWEST_SAMPLES, STORED_STARTS = 50, 512
---What a drift is selected from, by the number of variables and velocities.
local USUAL_DRIFT = { "quintic", "quintic", "cubic", "cubic" }

---Uneven times leave a fine grid too empty for windows, so they are read again onto a coarser one.
---@param options mori.langevin.Fit
---@return mori.Series[]
---@return string[]
function several.read(options)
  local named = series.named(options.series)
  local function read(dt)
    local source = { series = options.series, dt = dt, times = options.times, period = options.period }
    return named and series.read_named(source) or { x = series.read(source) }
  end
  local names = named or { "x" }
  local variables = read(options.dt)
  local first = variables[names[1]]
  if options.times and not options.dt and 6 * first.count < #first.values then
    variables = read(first.dt * (#first.values // first.count + 1))
  end
  local list = {}
  for i, name in ipairs(names) do
    list[i] = variables[name]
  end
  return list, names
end

---@param problem mori.langevin.Problem
---@return mori.langevin.Problem
local function keep_all(problem)
  local n = #problem.names
  for part, entries in pairs(problem.libraries) do
    problem.kept[part] = {}
    for row = 1, part == "diffusion" and n * (n + 1) // 2 or n do
      problem.kept[part][row] = {}
      for k = 1, #entries do
        problem.kept[part][row][k] = k
      end
    end
  end
  return problem
end

---@param variables mori.Series[]
---@param names string[]
---@param options mori.langevin.Forms
---@return mori.langevin.Problem
local function pose(variables, names, options)
  local order, state, moved, velocities, n = options.order or 1, {}, {}, {}, #names
  for i, s in ipairs(variables) do
    state[i] = { name = names[i], origin = basis.origin(s.mean, s.max - s.min), period = s.period }
    moved[i] = order == 1 and names[i] or n == 1 and names[1] == "x" and "v" or "v_" .. names[i]
  end
  for i = 1, order == 2 and n or 0 do
    state[n + i], velocities[names[i]] = { name = moved[i], origin = 0 }, moved[i]
  end
  local drift = library.chosen(options.drift, state, "drift")
  local diffusion = library.chosen(options.diffusion, state, "diffusion")
  return keep_all{
    order = order, names = names, moved = moved, kept = {}, velocities = velocities, state = state, noise =
      options.noise,
    libraries = { drift = drift, diffusion = diffusion, noise = library.CONSTANT },
  }
end

---The shortest lag at which the motion outweighs the noise and the kicks are white. Failing that, the
---quiet lag with the least memory, or the one over which the state persists most.
---@param problem mori.langevin.Problem
---@param variables mori.Series[]
---@return integer
local function choose_lag(problem, variables)
  local best, merit, lag, persistence = 1, -math.huge, 1, -1
  while lag < variables[1].longest do
    local sample = windows.at_lag(problem, variables, lag)
    local found = regression.first(problem, sample, true)
    local seen = found and regression.diagnose(problem, sample, found.rows.drift)
    if seen then
      local quiet = seen.noise <= QUIET
      if seen.persistence < WEAK and seen.persistence < persistence then
        break
      elseif quiet and seen.memory <= WHITE then
        return lag
      end
      local score = quiet and 3 - seen.memory or seen.persistence
      if score > merit then
        best, merit = lag, score
      end
      persistence = seen.persistence
    end
    lag = 2 * lag
  end
  return best
end

---@param variables mori.Series[]
---@param names string[]
---@param forms mori.langevin.Forms
---@param lag integer
---@param selected table<mori.langevin.Part, boolean>
---@return mori.langevin.Work
local function attempt(variables, names, forms, lag, selected)
  local problem = pose(variables, names, forms)
  return selection.fit(problem, windows.at_lag(problem, variables, lag), selected)
end

---What to try, with no selection, if the first fit does not settle: what was asked for, or low degrees.
---@param options mori.langevin.Fit
---@param few boolean Whether there are few enough variables for terms beyond the linear.
---@return mori.langevin.Forms[]
local function other_forms(options, few)
  local list = {}
  for _, drift in ipairs{ options.drift or "linear", few and not options.drift and "cubic" or nil } do
    local varying = few and not options.diffusion and "quadratic" or nil
    for _, diffusion in ipairs{ options.diffusion or "constant", varying } do
      list[#list + 1] = { order = options.order, noise = options.noise, drift = drift, diffusion = diffusion }
    end
  end
  return (#list > 1 or options.sparse) and list or {}
end

---@param options mori.langevin.Fit
local function refuse_unused(options)
  for _, key in ipairs{ "force", "bins", "method" } do
    if options[key] then
      door.fail("%s is only for a first-order equation of one variable. Leave it out.", key)
    end
  end
  if options.lags and #options.lags ~= 1 then
    door.fail("several variables, or order = 2, are fitted at one lag, and lags has %d.", #options.lags)
  end
end

---@param options mori.langevin.Fit
---@return mori.langevin.System
function several.fit(options)
  refuse_unused(options)
  local variables, names = several.read(options)
  for i, s in ipairs(variables) do
    if s.count < FEWEST_SAMPLES then
      door.fail("too few samples: %s has %d. Give at least %d.", names[i], s.count, FEWEST_SAMPLES)
    end
    lags.require_correlation(s, nil, #names > 1 and names[i] or nil)
  end
  local usual = USUAL_DRIFT[#names * (options.order or 1)]
  local forms = { order = options.order, noise = options.noise, drift = options.drift or usual or "linear",
    diffusion = options.diffusion or (options.sparse or options.sparse == nil and usual) and "quadratic"
      or "constant" }
  local lag = options.lags and math.min(options.lags[1], variables[1].longest)
    or choose_lag(pose(variables, names, forms), variables)
  local function selected(part)
    return options.sparse or options.sparse == nil and not options[part]
  end
  local work = attempt(variables, names, forms, lag, { drift = selected "drift", diffusion = selected "diffusion" })

  local least = not work.settled and correction.distance(work, work.rows)
  for _, other in ipairs(least and other_forms(options, usual ~= nil) or {}) do
    local rival = attempt(variables, names, other, lag, {})
    local distance = correction.distance(rival, rival.rows)
    if distance < least then
      work, least = rival, distance
    end
  end

  local model = correction.system(work, work.rows, variables[1].dt)
  model.starts = system.within_bounds(model, windows.states(work.problem, work.sample, STORED_STARTS))
  model.lags, model.samples, system.data[model] = { lag }, variables[1].count, variables
  return model
end

return several
