---Whether a fitted equation of several variables deserves belief.
local checks = require "mori.langevin.checks"
local door = require "mori.door"
local evidence = require "mori.langevin.checks.evidence"
local kicks = require "mori.langevin.several.kicks"
local library = require "mori.langevin.several.library"
local mori = require "mori"
local native = require "mori.native.series"
local series = require "mori.series"
local several = require "mori.langevin.several.fit"
local stochastic = require "mori.native.stochastic"
local surrogate = require "mori.langevin.checks.surrogate"
local system = require "mori.langevin.several.system"
local verdict = require "mori.langevin.checks.verdict"

---@class mori.langevin.System
local System = door.class("mori.langevin.System", { version = 1 })

---The discrepancies that are tolerated: in the logarithm of a displacement, and in a correlation.
local DISPLACEMENT_LIMIT, CROSS_LIMIT = 0.15, 0.07
---Displacements are compared at these lags, then at the same lags of a series thinned by SCALE, and so on.
local LAGS, SCALE, SCALE_SAMPLES = { 1, 2, 3, 4, 6, 8, 12 }, 16, 2048
local MOST_STARTS, START_SEARCH = 256, 4096

---@class mori.langevin.Trial
---@field model mori.langevin.System
---@field variables mori.Series[]
---@field lag integer The shortest that is judged, in samples of these series.
---@field free table<integer, boolean> The variables that nothing pulls back, which have no density.
---@field starts? mori.Array [variable][offset][track]: the first samples, and those a lag later.
---@field seed integer

---@param variables mori.Series[]
---@param lag integer
---@return mori.Array?
local function first_windows(variables, lag)
  local s, found = variables[1], {}
  for track = 1, s.tracks, math.max(s.tracks // MOST_STARTS, 1) do
    local first, last = s:span(track)
    local windows = last >= first and native.windows(variables, { 0, lag }, first,
      math.min(last - first + 1, START_SEARCH))
    found[#found + 1] = windows and windows.shape[3] > 0 and windows:slice({}, {}, { 1, 1 }) or nil
  end
  return #found > 0 and mori.concat(found, { axis = 3 }) or nil
end

---Surrogates start where the tracks of the data do, which need not be typical.
---@param trial mori.langevin.Trial
---@param replicas integer
---@return table<string, mori.Array>?
local function starts_for(trial, replicas)
  if not trial.starts then
    return nil
  end
  local model, starts = trial.model, {}
  local picks = mori.range(0, replicas - 1) % trial.starts.shape[3] + 1
  for i, name in ipairs(model.measured) do
    local s, velocity = trial.variables[i], model.layout.velocities[name]
    starts[name] = trial.starts[i][1]:take(picks)
    if velocity then
      starts[velocity] = series.short_way(trial.starts[i][2]:take(picks) - starts[name], s.period) / (trial.lag * s.dt)
    end
  end
  return system.within_bounds(model, starts)
end

---@param trial mori.langevin.Trial
---@param plan { replicas: integer, dt: number }
---@param steps integer
---@return mori.Array[] records [replica][time], for each measured variable.
local function record(trial, plan, steps)
  trial.seed = trial.seed + 1
  return system.record(trial.model, { start = starts_for(trial, plan.replicas), replicas = plan.replicas,
    time = steps * plan.dt, sample = plan.dt, seed = trial.seed })
end

---@param s mori.Series
---@return mori.Series
local function rate_of(s)
  return s:with(native.increments(s, 1) / s.dt)
end

---A variable, or its rate of change, in the data and in a surrogate.
---@param s mori.Series Thinned as the surrogate is.
---@param x mori.Array [replica][time], with a sample to spare.
---@param rate boolean
---@return mori.Series data
---@return mori.Series model
local function view(s, x, rate)
  local count = x.shape[2]
  local now = x:slice({}, { 1, count - 1 })
  if not rate then
    return s, series.samples{ series = now, dt = s.dt, period = s.period }
  end
  return rate_of(s), series.samples{ series = series.short_way(x:diff(), s.period) / s.dt, dt = s.dt }
end

---@param s mori.Series
---@return mori.Series
local function unwound(s)
  return s.period and s:with(mori.sin(s.values * (2 * math.pi / s.period))) or s
end

---@param x mori.Series
---@param y mori.Series
---@param last integer
---@return mori.Array sums [block][lag], normalised.
---@return mori.Array pairs
local function cross_sums(x, y, last)
  x, y = unwound(x), unwound(y)
  local sums, pairs = stochastic.correlate(x, x.mean, y, y.mean, last, surrogate.PARTS)
  return sums / (math.sqrt(x.variance) * math.sqrt(y.variance)), pairs
end

---Compares the correlations of one variable with another at later times.
---@param data mori.Series[] The two.
---@param model mori.Series[]
---@param last integer
---@param names string[]
---@return mori.langevin.Check
local function cross_correlation(data, model, last, names)
  local measured, scatter = stochastic.block_mean(cross_sums(data[1], data[2], last))
  local sums, pairs = cross_sums(model[1], model[2], last)
  local expected, error = surrogate.expect(sums / pairs, data[1], model[1])
  local check, worst = evidence.judge{ name = "cross_correlation", difference = measured - expected,
    error = mori.where(scatter:gt(error), scatter, error), limit = CROSS_LIMIT }
  local times = mori.linspace(0, last * data[1].dt, last + 1)
  check.panel = { { times, measured, style = "points", label = "data" }, { times, expected, label = "model" },
    xlabel = "t", ylabel = ("correlation of %s(0) and %s(t)"):format(names[1], names[2]) }
  return evidence.word(check, ("The correlation of %s with %s is %.2f at t = %.3g, where the model's is %.2f"):format(
    names[1], names[2], measured[worst], times[worst], expected[worst]), "The cross-correlations agree")
end

---Runs the checks of one variable, or of its rate, and keeps the gravest of each kind.
---@param trial mori.langevin.Trial
---@param i integer
---@param rate boolean
---@param keep fun(check: mori.langevin.Check, label: string?)
local function check_view(trial, i, rate, keep)
  local s, names = trial.variables[i], trial.model.measured
  local plan = checks.surrogate_plan(rate and rate_of(s:thinned(trial.lag)) or s)
  local stride, records = math.floor(plan.dt / s.dt + 0.5), record(trial, plan, plan.samples)
  local data, model = view(s:thinned(stride), records[i], rate)
  local label = rate and (trial.model.layout.velocities[names[i]] or ("the rate of " .. names[i])) or names[i]
  for _, compare in ipairs{ checks.stationarity, checks.density, checks.autocorrelation } do
    keep(compare(data, model), label)
  end
  for j, other in ipairs(trial.variables) do
    if j ~= i then
      local other_data, other_model = view(other:thinned(stride), records[j], rate or trial.free[j])
      local other_label = (rate or trial.free[j]) and "the rate of " .. names[j] or names[j]
      keep(cross_correlation({ data, other_data }, { model, other_model },
        math.max(math.min(plan.last, data.longest - 2), 1),
        { label, other_label }))
    end
  end
end

---The mean square displacements at one scale, in the data and in each part of a surrogate.
---@param s mori.Series
---@param x mori.Array
---@param lags integer[]
---@return mori.Array columns The times, the data, the model, and the error of the logarithm of their ratio.
local function displacements(s, x, lags)
  local picks, last = mori.array(lags) + 1, lags[#lags]
  local data, model = s:unwrapped(), series.samples{ series = x, dt = s.dt, period = s.period }:unwrapped()
  local measured, scatter = stochastic.block_mean(stochastic.displacements(data, math.min(last, data.longest - 1),
    surrogate.PARTS))
  local sums, pairs = stochastic.displacements(model, last, surrogate.PARTS)
  local expected, error = surrogate.expect(mori.log((sums / pairs):take(picks, { axis = 2 })), data, model)
  picks = mori.minimum(picks, #measured)
  measured, scatter = measured:take(picks), (scatter / measured):take(picks)
  return mori.stack{ mori.array(lags) * s.dt, measured, mori.exp(expected),
    mori.where(scatter:gt(error), scatter, error) }
end

---Compares how far a variable moves: over short lags, which shows whether the kicks are white, and
---over all lags if it is free.
---@param trial mori.langevin.Trial
---@param i integer
---@return mori.langevin.Check
local function check_displacement(trial, i)
  local s, scales = trial.variables[i]:thinned(trial.lag), {}
  local most = not trial.free[i] and 1 or trial.model.settle and math.huge or 2
  while #scales < most and (#scales == 0 or s.longest > 2 and #s.values >= SCALE) do
    local samples, lags = math.min(s.longest, SCALE_SAMPLES), {}
    for _, lag in ipairs(LAGS) do
      lags[#lags + 1] = (lag == 1 or 2 * lag < samples and 8 * lag <= #s.values) and lag or nil
    end
    local plan = { dt = s.dt, replicas = surrogate.PARTS * math.min(s.tracks, SCALE_SAMPLES // samples) }
    scales[#scales + 1] = displacements(s, record(trial, plan, samples - 1)[i], lags)
    s = s:thinned(SCALE)
  end
  local c = mori.concat(scales, { axis = 2 })
  local times, measured, expected = c[1], c[2], c[3]
  local check, worst = evidence.judge{ name = "displacement", difference = mori.log(measured / expected), error = c[4],
    limit = DISPLACEMENT_LIMIT }
  check.panel = { { times, measured, style = "points", label = "data" }, { times, expected, label = "model" },
    xlabel = "t", ylabel = "mean square displacement", xlog = true, ylog = true }
  return evidence.word(check, ("The mean square displacement is %.3g at t = %.3g, where the model's is %.3g"):format(
    measured[worst], times[worst], expected[worst]), "The mean square displacement agrees")
end

---@class mori.langevin.ValidateSystem
---Data that were held out. By default, those that were fitted.
---@field series? mori.SeriesLike|table<string, mori.SeriesLike>
---@field dt? mori.Positive Of `series`. By default, that of the fit.
---@field times? mori.SeriesLike Of `series`.
---@field seed? mori.Seed Of the simulations that stand in for the equation.

---@param model mori.langevin.System
---@param options mori.langevin.ValidateSystem
---@return mori.Series[]
local function data_for(model, options)
  if not options.series then
    if options.dt or options.times then
      door.fail("dt and times describe held-out data, and series is missing. Give it, or leave them out.")
    end
    return system.data[model] or door.fail("a stored equation does not keep its data. Give them as series.")
  end
  local given, periods = series.named(options.series) and options.series or { [model.measured[1]] = options.series }, {}
  for i, name in ipairs(model.measured) do
    periods[name] = model.layout.state[i].period or model.period or false
  end
  local found, wanted = table.concat(assert(series.named(given)), ", "), table.concat(model.measured, ", ")
  if found ~= wanted then
    door.fail("series must hold the variables %s, and it has %s.", wanted, found)
  end
  local variables = several.read{ series = given, dt = options.dt or not options.times and model.dt or nil,
    times = options.times, period = periods }
  return model.period and { variables[1]:unwrapped() } or variables
end

---@param model mori.langevin.System
---@param options mori.langevin.ValidateSystem
---@return mori.langevin.Trial
local function new_trial(model, options)
  local variables, layout = data_for(model, options), model.layout
  local lag = math.ceil(model.lags[1] * model.dt / variables[1].dt * (1 - 1e-9))
  if variables[1].longest <= 3 * lag then
    door.fail("too few samples: the longest track has %d, and the equation holds from a lag of %d.",
      variables[1].longest, lag)
  end
  local pulled, free = library.degrees(layout.libraries.drift, model.rows.drift, model.variables), {}
  for i, name in ipairs(model.measured) do
    free[i] = not pulled[name] or model.settle ~= nil and layout.velocities[name] ~= nil
  end
  return { model = model, variables = variables, lag = lag, free = free, seed = options.seed or 1,
    starts = not model.settle and first_windows(variables, lag) or nil }
end

---Compares the equation with data: the stationarity, density and autocorrelation of each measured
---variable and velocity, their cross-correlations, their mean square displacements, and the size of the
---kicks across the range. A check fails only if a discrepancy is large as well as significant, and the
---gravest of each kind is reported.
---@param options? mori.langevin.ValidateSystem
---@return mori.langevin.Verdict
function System:validate(options)
  local trial, list, place = new_trial(self, options or {}), {}, {}
  local function keep(check, label)
    if label and check.significant then
      check.text = ("For %s: %s%s"):format(label, check.text:sub(1, 1):lower(), check.text:sub(2))
    end
    if label and check.panel then
      check.panel.ylabel = ("%s of %s"):format(check.panel.ylabel, label)
      check.panel.xlabel = check.panel.xlabel == "x" and label or check.panel.xlabel
    end
    place[check.name] = place[check.name] or #list + 1
    local rival = list[place[check.name]]
    list[place[check.name]] = rival and rival.ok ~= check.ok and (check.ok and rival or check)
      or evidence.graver(rival, check)
  end
  for i, name in ipairs(self.measured) do
    if not trial.free[i] then
      check_view(trial, i, false, keep)
    end
    if trial.free[i] or self.layout.velocities[name] then
      check_view(trial, i, true, keep)
    end
    keep(check_displacement(trial, i), name)
  end
  list[#list + 1] = not self.settle and kicks.check(self, trial.variables, trial.lag, trial.seed + 1) or nil
  return verdict.new(list)
end
