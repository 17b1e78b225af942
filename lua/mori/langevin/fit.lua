---Inferring a Langevin equation from a series.
local basis = require "mori.langevin.basis"
local door = require "mori.door"
local equation = require "mori.langevin.single.equation"
local estimate = require "mori.langevin.single.estimate"
local extrapolation = require "mori.langevin.single.extrapolate"
local grid = require "mori.langevin.single.grid"
local lags = require "mori.langevin.lags"
local score = require "mori.langevin.single.score"
local series = require "mori.series"
local sparse = require "mori.langevin.sparse"
local study = require "mori.langevin.single.study"
local window = require "mori.langevin.single.window"

---@class mori
---@field langevin mori.langevin

---Langevin equations: inferred from series, tested against them, and simulated.
---@class mori.langevin
local langevin = door.namespace "mori.langevin"

---A function, alone or after its name. It takes a number or, with several variables, a table of arrays.
---@alias mori.langevin.Term function|[string, function]

---A polynomial, with all lower powers.
---@alias mori.langevin.Polynomial "constant"|"linear"|"quadratic"|"cubic"|"quartic"|"quintic"

---A polynomial; 1, sine and cosine of an angle; or a list, to which nothing is added.
---@alias mori.langevin.Form mori.langevin.Polynomial|"sinusoidal"|mori.langevin.Term[]

---@class mori.langevin.Fit
---@field series mori.SeriesLike|table<string, mori.SeriesLike> [time] or [trajectory][time], or such by name.
---@field dt? mori.Positive The time between samples.
---@field times? mori.SeriesLike The time of each sample, even or not.
---@field period? mori.Positive|false|table<string, mori.Positive> Of an angle; `false` if large jumps are real.
---@field drift? mori.langevin.Form What F is a sum of. Left out, it is binned.
---@field diffusion? mori.langevin.Form What D is a sum of. Left out, it is binned.
---@field bins? mori.Count Values of a binned estimate, from 3 to 64. By default, as many as the data support.
---@field sparse? boolean Keep only the terms that the data ask for: by default, of a quintic F and a quadratic D.
---@field noise? mori.NonNegative The standard deviation of the measurement noise, if known. By default it is fitted.
---@field force? mori.SeriesLike A known external force at each sample, which adds to F.
---@field lags? mori.Count[] The lags to fit at, in samples. By default they are found.
---@field method? "likelihood"|"extrapolate" The second takes the moments to lag 0 by polynomials, and is biased.
---@field order? 1|2 With 2, the series is a position and the equation is for its velocity. Default 1.

local FEWEST_KNOTS, USUAL_KNOTS, MOST_KNOTS, MOST_TERMS = 3, 24, 64, 64
local SAMPLES_PER_TERM = 10
---Noise is loud if it makes up this share of the variance.
local LOUD = 0.3

---As many knots as the data support, which is more as they hold more relaxation times, and as the narrowest
---features of their density need. But the n-th mode of the equation relaxes about n times as fast as the
---first, so a coarse step leaves few of them visible.
---@param s mori.langevin.Study
---@param range number That the knots span.
---@return integer
local function knots_for(s, range)
  local supported = math.max(1.5 * (s.series.count / s.time) ^ 0.25, 5)
  local slopes = score.match(s.count:reshape{ 1, -1 }, s.grid.winds)[1]
  local feature = grid.width(s.grid) / math.sqrt(s.count:matmul(slopes ^ 2) / s.count:sum())
  local visible = math.log(s.series.count) / (2 * math.max(s.scales.first_decay, 0))
  local count = math.min(math.max(supported, 1.2 * range / feature), visible, USUAL_KNOTS,
    s.series.count / (2 * SAMPLES_PER_TERM))
  return math.floor(math.max(count, FEWEST_KNOTS))
end

---Knots over the well-sampled range.
---@param s mori.langevin.Study
---@param wanted? integer
---@return mori.langevin.Basis
local function binned(s, wanted)
  if wanted and (wanted < FEWEST_KNOTS or wanted > MOST_KNOTS) then
    door.fail("bins = %d must be from %d to %d.", wanted, FEWEST_KNOTS, MOST_KNOTS)
  elseif s.grid.winds then
    local count = wanted or knots_for(s, s.grid.period)
    return basis.knots(count, s.grid.low + s.grid.period / count / 2, s.grid.high, s.grid.period)
  end
  local tail = math.min(math.max(5 * s.time / s.series.count, 0.002), 0.03)
  local low, high = grid.quantile(s.grid, s.count, tail), grid.quantile(s.grid, s.count, 1 - tail)
  return basis.knots(wanted or knots_for(s, high - low), low, high)
end

---@param s mori.langevin.Study
---@param options mori.langevin.Fit
---@return mori.langevin.Ansatz
local function ansatz_for(s, options)
  local function form(role, library, harmonics)
    if options[role] then
      return basis.chosen(options[role], role, s.grid, s.count)
    elseif not options.sparse then
      local knots = binned(s, options.bins)
      knots.level = role == "diffusion"
      return knots
    end
    return s.grid.winds and basis.harmonics(harmonics, s.grid.period) or basis.chosen(library, role, s.grid, s.count)
  end
  local ansatz = { drift = form("drift", "quintic", 3), diffusion = form("diffusion", "quadratic", 1), time = s.time }
  local drift_terms, diffusion_terms = #ansatz.drift.names, #ansatz.diffusion.names
  if math.max(drift_terms, diffusion_terms) > MOST_TERMS then
    door.fail("a basis has %d terms, and the most is %d.", math.max(drift_terms, diffusion_terms), MOST_TERMS)
  elseif s.series.count < SAMPLES_PER_TERM * (drift_terms + diffusion_terms) then
    door.fail("%d samples are too few for %d coefficients, which need %d. Give more, or fit fewer terms, as with "
      .. "drift = 'linear', diffusion = 'constant'.", s.series.count, drift_terms + diffusion_terms,
      SAMPLES_PER_TERM * (drift_terms + diffusion_terms))
  end
  -- Noise is told from motion by how the correlation falls from one lag to the next.
  ansatz.noise = options.noise or ((s.scales.correlated < 2 or #s.ladder < 2) and 0 or nil)
  local lost = 1 - s.scales.first_correlation * math.exp(math.max(s.scales.first_decay, 0) * s.ladder[1])
  ansatz.loud = ansatz.noise ~= 0 and lost > LOUD and lost or nil
  return ansatz
end

---The terms of each curve that sparse selection keeps.
---@param found mori.langevin.Estimate
---@param samples integer
---@return table<string, integer[]>
local function selected(found, samples)
  local kept = {}
  for _, role in ipairs{ "drift", "diffusion" } do
    local c = found[role]
    kept[role] = sparse.select(c.coefficients, c.spread:matmul(c.spread:transpose()), samples)
  end
  kept.diffusion[1] = kept.diffusion[1] or 1
  return kept
end

---Fits dx = F(x) dt + sqrt(2 D(x)) dW, after Ito, to a series.
---
---It finds the lags above the Markov-Einstein time and below the relaxation time, and fits what the
---equation predicts there, with measurement noise. So a coarse step, noise, gaps and short tracks leave
---no bias. Whether any such equation describes the data is for `eq:validate()` to say.
---Several variables, or `order = 2`, give a `mori.langevin.System`.
---@param options mori.langevin.Fit
---@return mori.langevin.Equation|any
function langevin.fit(options)
  if options.order == 2 or series.named(options.series) then
    return require("mori.langevin.several.fit").fit(options)
  end
  local s = study.new(options)
  lags.require_correlation(s.series, s.scales)
  local ansatz = ansatz_for(s, options)
  local method, at = estimate.likelihood, options.lags and s.ladder
  if options.method == "extrapolate" then
    method, at = extrapolation.estimate, extrapolation.lags(s, options)
  end
  local found, failure
  if at then
    found, failure = window.fit(s, at, method, ansatz)
  else
    found, failure = window.search(s, ansatz)
  end
  if found and options.sparse then
    found.ansatz.kept = selected(found, s.series.count)
    found, failure = window.fit(s, found.lags, method, found.ansatz, found.drift)
  end
  if not found then
    door.fail("%s. Fit fewer terms or bins, or give the size of the measurement noise as `noise`.", failure)
  end
  return equation.new(s, found --[[@as mori.langevin.Estimate]], options)
end
