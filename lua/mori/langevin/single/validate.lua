---Whether a fitted equation of one variable deserves belief.
local basis = require "mori.langevin.basis"
local checks = require "mori.langevin.checks"
local door = require "mori.door"
local equation = require "mori.langevin.single.equation"
local estimate = require "mori.langevin.single.estimate"
local evidence = require "mori.langevin.checks.evidence"
local format = require "mori.langevin.format"
local grid = require "mori.langevin.single.grid"
local increments = require "mori.langevin.single.increments"
local markov = require "mori.langevin.single.markov"
local misfit = require "mori.langevin.single.misfit"
local mori = require "mori"
local paths = require "mori.langevin.single.paths"
local series = require "mori.series"
local study = require "mori.langevin.single.study"
local verdict = require "mori.langevin.checks.verdict"

---@class mori.langevin.Equation
local Equation = door.class("mori.langevin.Equation", { version = 1 })

---The fraction by which the inverse temperature may be off.
local EINSTEIN_LIMIT = 0.1
---An equation must hold from this share of the relaxation time on, wherever it was fitted.
local MARKOV_SHARE = 1 / 3
---Echoes are sought in the noise over this share of the relaxation time, wherever the fit was.
local ECHO_SHARE = 1 / 16
local RESIDUAL_TRACKS, RESIDUAL_SAMPLES = 64, 512
local MOST_SAMPLES = 1 << 20
local OBSERVABLE_POINTS = 4097

---@class mori.langevin.Validate
---@field series? mori.SeriesLike Data that were held out. By default, those that were fitted.
---@field dt? mori.Positive Of `series`. By default, that of the fit.
---@field times? mori.SeriesLike Of `series`.
---@field force? mori.SeriesLike The known force on `series`.
---@field kinetic? fun(p: number): number The kinetic energy K. With `beta`, the Einstein relation is checked.
---@field beta? number The inverse temperature of the bath.
---@field observable? fun(x: number): number What to correlate, such as a velocity, in place of x or exp(i x).
---@field seed? mori.Seed Of the simulation that stands in for the equation.

---@param eq mori.langevin.Equation
---@param options mori.langevin.Validate
---@return mori.langevin.Study
local function study_for(eq, options)
  if (options.kinetic == nil) ~= (options.beta == nil) then
    door.fail("the Einstein relation needs both kinetic and beta, and only one is given.")
  elseif not options.series then
    if options.dt or options.times or options.force then
      door.fail("dt, times and force describe held-out data, and series is missing. Give it, or leave them out.")
    end
    return equation.studies[eq] or door.fail("a stored equation does not keep its data. Give them as series.")
  elseif eq.parameters.forced and not options.force then
    door.fail("the equation was fitted under a force. Give the force on these data too.")
  end
  return study.new({ series = options.series, dt = options.dt or not options.times and eq.dt or nil,
    times = options.times, period = eq.period or false, force = options.force }, eq.grid)
end

---Where the tracks of the data start, less the spread that measurement noise adds, repeated or thinned.
---@param eq mori.langevin.Equation
---@param data mori.Series
---@param count integer
---@return mori.Array
local function starts(eq, data, count)
  local found, step = {}, math.max(data.tracks // count, 1)
  for track = 1, data.tracks, step do
    for _, x in ipairs(data:track(track)) do
      if x == x then
        found[#found + 1] = x
        break
      end
    end
  end
  found[1] = found[1] or data.mean
  local list = {}
  for k = 1, count do
    list[k] = found[(k - 1) % #found + 1]
  end
  local x = mori.array(list)
  local variance = ((x - x:mean()) ^ 2):mean()
  local shrink = (data.period or variance == 0) and 1 or math.sqrt(math.max(1 - eq.noise ^ 2 / variance, 0))
  return x:mean() + shrink * (x - x:mean())
end

---Averages over the exposure that ends at each sample. Between samples, a path is a Brownian bridge.
---@param eq mori.langevin.Equation
---@param x mori.Array [replica][time]
---@param dt number
---@param seed integer
---@return mori.Array
local function exposed(eq, x, dt, seed)
  local share, later = math.min(eq.exposure / dt, 1), x:slice({}, { 2, -1 })
  local spread = math.sqrt(2 * estimate.mean_diffusion(eq.curves.diffusion, eq) * dt * share * (1 / 3 - share / 4))
  later:assign(later - share / 2 * x:diff()
    + spread * mori.random.normal{ shape = later.shape, seed = seed, stream = paths.OWN_STREAM })
  return x
end

---What the experiment would have recorded if the equation were true.
---@param eq mori.langevin.Equation
---@param data mori.Series
---@param plan { replicas: integer, samples: integer, dt: number }
---@param seed integer
---@return mori.Series
local function simulated(eq, data, plan, seed)
  local x = paths.simulate(eq, { start = starts(eq, data, plan.replicas), time = (plan.samples - 1) * plan.dt,
    sample = plan.dt, seed = seed }, true).x
  if eq.exposure then
    x = exposed(eq, x, plan.dt, seed)
  elseif eq.noise > 0 then
    x = x + eq.noise * mori.random.normal{ shape = x.shape, seed = seed, stream = paths.OWN_STREAM }
  end
  return series.samples{ series = x, dt = plan.dt, period = data.period }
end

---A function of the samples, by way of a table of it.
---@param f function
---@param s mori.Series
---@return mori.Series
local function observed(f, s)
  local step = (s.max - s.min) / (OBSERVABLE_POINTS - 1)
  local values = basis.sample(f, mori.linspace(s.min, s.max, OBSERVABLE_POINTS), "observable")
  local present = s.values:isfinite()
  local nearest = mori.where(present, (s.values - s.min) / step, 0):round() + 1
  return s:with(mori.where(present, values:take(nearest), 0 / 0))
end

---@param eq mori.langevin.Equation
---@param s mori.langevin.Study
---@param options mori.langevin.Validate
---@return mori.langevin.Check[]
local function against_surrogate(eq, s, options)
  local plan = checks.surrogate_plan(s.series, s.time)
  local data, model, f = plan.data, simulated(eq, plan.data, plan, options.seed or 1), options.observable
  local correlation = checks.autocorrelation(f and observed(f, data) or data, f and observed(f, model) or model)
  -- A trend looks like slow relaxation, for which the plan thins too much to show it.
  local whole = data.tracks == 1 and s.series:thinned(#s.series.values // MOST_SAMPLES + 1) or data
  local stationarity = checks.stationarity(whole, model)
  if stationarity.ok and not correlation.ok and correlation.finding == "negative" then
    correlation.text = correlation.text .. " No first-order equation of one variable in equilibrium can do that."
  end
  return { stationarity, checks.density(data, model), correlation }
end

---The position of the first lag that reaches this length, or of the last.
---@param list integer[]
---@param length number
---@return integer
local function reaching(list, length)
  local position = 1
  while position < #list and list[position] < length * (1 - 1e-9) do
    position = position + 1
  end
  return position
end

---@param eq mori.langevin.Equation
---@param s mori.langevin.Study
---@param seed integer
---@return mori.langevin.Check[]
local function against_increments(eq, s, seed)
  local blur = estimate.mean_diffusion(eq.curves.diffusion, eq) * (eq.exposure or 0) / 3
  local model = { drift = eq.curves.drift, diffusion = eq.curves.diffusion, noise = eq.noise ^ 2 - blur }
  local ladder, first_fitted = s.scales.ladder, eq.lags[1] * eq.dt / s.series.dt
  local first = reaching(ladder, math.min(first_fitted, MARKOV_SHARE * s.time))
  local from = study.increments(s, table.move(ladder, first, #ladder, 1, {}), model.drift)
  local m, fitted = misfit.of(from, model), reaching(from.lags, first_fitted)

  local at_lag = increments.window(from, fitted, fitted)
  local plan = { replicas = RESIDUAL_TRACKS, samples = RESIDUAL_SAMPLES, dt = at_lag.lags[1] * from.dt }
  local own = simulated(eq, s.series, plan, seed + 1)
  local forcing = study.forcing(s, model.drift)
  local brief = study.increments(s, { ladder[reaching(ladder, ECHO_SHARE * s.time)] }, model.drift)
  return {
    markov.chapman_kolmogorov(from, m, s.time),
    markov.shape(from, m, fitted),
    checks.whiteness(markov.residuals(s.series, at_lag, model, forcing), 1,
      markov.residuals(own, increments.collect(own, s.grid, { 1 }), model)),
    checks.echo(markov.residuals(s.series, brief, model, forcing), s.time * from.dt, s.series.longest * from.dt),
  }
end

---@param eq mori.langevin.Equation
---@param kinetic function
---@param beta number
---@return mori.langevin.Check
local function einstein(eq, kinetic, beta)
  local implied, error = eq:beta(kinetic)
  -- Near infinite temperature, beta is measured against the value at which it would begin to matter.
  local energy = basis.sample(kinetic, grid.centres(eq.grid), "kinetic")
  local scale = math.max(math.abs(beta), 0.1 / (energy:max() - energy:min()))
  local check = evidence.judge{ name = "einstein", difference = mori.array{ (implied - beta) / scale },
    error = mori.array{ error / scale }, limit = EINSTEIN_LIMIT, significant = 3 }
  check.beta, check.beta_error = implied, error
  local finding = ("F = -beta D K' gives beta = %s, and the bath has %g"):format(format.measured(implied, error), beta)
  return evidence.word(check, "The Einstein relation is off: " .. finding, "The Einstein relation holds: " .. finding)
end

---Compares the equation with data: their stationarity, density and autocorrelation, their increments at
---other lags and by where they start, and the residual noise and its echoes.
---A check fails only if a discrepancy is large as well as significant. Under a force the first three are
---left out, since they depend on what drives it.
---@param options? mori.langevin.Validate
---@return mori.langevin.Verdict
function Equation:validate(options)
  options = options or {}
  local s = study_for(self, options)
  local relation = options.kinetic and einstein(self, options.kinetic, options.beta)
  local list = s.force and {} or against_surrogate(self, s, options)
  for _, check in ipairs(against_increments(self, s, options.seed or 1)) do
    list[#list + 1] = check
  end
  list[#list + 1] = relation
  return verdict.new(list)
end
