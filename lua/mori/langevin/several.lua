---Fitting equations of several variables, and of second order.
---
---A regression gives a first estimate. The same regression on paths of that estimate, sampled and
---blurred as the data were, shows its bias, which is taken off until the two agree.
local basis = require "mori.langevin.basis"
local correction = require "mori.langevin.correction"
local door = require "mori.door"
local library = require "mori.langevin.library"
local regression = require "mori.langevin.regression"
local series = require "mori.series"
local sparse = require "mori.langevin.sparse"
local system = require "mori.langevin.system"
local windows = require "mori.langevin.windows"

local several = {}

---@class mori.langevin.Forms
---@field order? 1|2
---@field noise? number
---@field drift mori.langevin.Form
---@field diffusion mori.langevin.Form

---A lag will do if noise is less than QUIET of the residuals and their memory less than WHITE. Longer
---lags are tried for as long as the state persists over one by more than WEAK.
local QUIET, WHITE, WEAK = 0.6, 0.03, 0.55
local STORED_STARTS = 512
---The state turns through about this angle in a step of a simulation.
local TURN_A_STEP = 0.08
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

---Where a rough polynomial is so wild that it adds to the residuals, its linear part serves better.
---@param problem mori.langevin.Problem
---@param sample mori.langevin.Sample
local function choose_guide(problem, sample)
  local linear = {}
  for k, entry in ipairs(problem.libraries.drift) do
    linear[#linear + 1] = library.degree(entry) <= 1 and k or nil
  end
  local guides, scatter = { false, {} }, {}
  for row = 1, #problem.moved do
    guides[2][row] = linear
  end
  for k, guide in ipairs(guides) do
    problem.guide = guide or nil
    local rough = regression.fit(problem, sample, nil, true)
    local seen = rough and regression.diagnose(problem, sample, rough.rows.drift)
    scatter[k] = seen and seen.scatter or 0
  end
  problem.guide = scatter[2] < scatter[1] and guides[2] or nil
end

---@param work mori.langevin.Work
local function regress(work)
  local problem, sample = work.problem, work.sample
  work.found = regression.first(problem, sample) --[[@as mori.langevin.Regression]] or door.fail(
    "too few samples: these terms need %d runs of %d samples, each %g after the last, with no gap. Give more, or "
      .. "fit fewer terms, as with drift = 'linear', diffusion = 'constant'.",
    regression.fewest_windows(problem, sample), problem.order + 2, sample.h)
  work.rows, work.covariances = work.found.rows, regression.covariances(problem, sample, work.found)
  if not work.step then
    local seen = regression.diagnose(problem, sample, work.rows.drift)
    local turn = math.sqrt(2 * math.min(1 - (seen and seen.persistence or 0), 1))
    work.step = sample.h / (turn > 0 and math.ceil(turn / TURN_A_STEP) or 1)
  end
end

---Drops the terms that the data do not ask for, and says whether there were any.
---@param work mori.langevin.Work
---@param parts table<mori.langevin.Part, boolean>
---@return boolean
local function prune(work, parts)
  local dropped, diagonal = false, {}
  for i = 1, #work.problem.names do
    diagonal[i * (i + 1) // 2] = true
  end
  for part, wanted in pairs(parts) do
    for row, kept in ipairs(wanted and work.problem.kept[part] or {}) do
      local chosen = #kept == 0 and {} or sparse.select(work.rows[part][row]:take(kept),
        work.covariances[part][row]:take(kept):take(kept, { axis = 2 }), work.found.windows)
      for k, position in ipairs(chosen) do
        chosen[k] = kept[position]
      end
      chosen[1] = chosen[1] or part == "diffusion" and diagonal[row] and 1 or nil
      dropped, work.problem.kept[part][row] = dropped or #chosen < #kept, chosen
    end
  end
  return dropped
end

---Fits, and drops terms until all that are left are needed. That rests on the errors, which hold only
---if the fit settles.
---@param work mori.langevin.Work
---@param parts table<mori.langevin.Part, boolean>
local function select_terms(work, parts)
  regress(work)
  local dropped = prune(work, parts)
  repeat
    if dropped then
      regress(work)
    end
    correction.apply(work)
    dropped = work.settled and prune(work, parts)
  until not dropped
end

---@param variables mori.Series[]
---@param names string[]
---@param forms mori.langevin.Forms
---@param lag integer
---@param selected table<mori.langevin.Part, boolean>
---@return mori.langevin.Work
local function attempt(variables, names, forms, lag, selected)
  local problem = pose(variables, names, forms)
  local work = { problem = problem, sample = windows.at_lag(problem, variables, lag) } --[[@as any]]
  choose_guide(problem, work.sample)
  select_terms(work, selected)
  return work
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
  local usual = USUAL_DRIFT[#names * (options.order or 1)]
  local forms = { order = options.order, noise = options.noise, drift = options.drift or usual or "linear",
    diffusion = options.diffusion or options.sparse and "quadratic" or "constant" }
  local lag = options.lags and math.min(options.lags[1], variables[1].longest)
    or choose_lag(pose(variables, names, forms), variables)
  local work = attempt(variables, names, forms, lag,
    { drift = options.sparse or options.sparse == nil and not options.drift, diffusion = options.sparse })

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
