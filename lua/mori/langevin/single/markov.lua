---Checks of an equation's predictions for the increments of a series, which need no simulation.
local evidence = require "mori.langevin.checks.evidence"
local grid = require "mori.langevin.single.grid"
local increments = require "mori.langevin.single.increments"
local misfit = require "mori.langevin.single.misfit"
local mori = require "mori"
local reader = require "mori.series"

local markov = {}

---The fractions by which a prediction may be off: over all x, and in one part of its range.
local LIMIT, LOCAL_LIMIT = 0.1, 0.25
local GROUPS = 6

---@param change number
---@return string
local function more_or_less(change)
  return ("%.0f%% %s"):format(100 * math.abs(change), change > 0 and "more" or "less")
end

---The equation's propagator, composed with itself, must give the increments at other lags than the
---fitted ones; and for the equation to mean anything, some of those must be below the relaxation time.
---@param from mori.langevin.Increments
---@param m mori.langevin.Misfit
---@param time number The relaxation time in samples.
---@return mori.langevin.Check
function markov.chapman_kolmogorov(from, m, time)
  local times, gravest = mori.array(from.lags) * from.dt, nil
  -- A Markov process in equilibrium spreads no faster than by diffusion, so it is none while its data do.
  local smooth = from.lags[(from.scatter / times):argmax()] > time / 2
  local panel = { { hline = 0, color = "grey" }, xlog = true, xlabel = "lag", ylabel = "data / model - 1" }
  for _, moment in ipairs{ { "mean", misfit.of_mean }, { "variance", misfit.of_variance } } do
    local difference, error = moment[2](m)
    local check, worst =
      evidence.judge{ name = "chapman_kolmogorov", difference = difference, error = error, limit = LIMIT }
    local finding = ("Over t = %.3g the %s of the increments is %s than predicted"):format(times[worst], moment[1],
      more_or_less(difference[worst]))
    local opening = smooth and not check.ok and "No lag below the relaxation time is Markovian. " or ""
    gravest = evidence.graver(gravest, evidence.word(check, opening .. finding,
      ("The increments are as predicted from t = %.3g to %.3g"):format(times[1], times[#times])))
    panel[#panel + 1] = { times, difference, error = 2 * error, style = "both", label = moment[1] }
  end
  gravest.panel = panel
  return gravest
end

---The increments at one lag, by where they start: this tests the forms of the drift and the diffusion.
---@param from mori.langevin.Increments
---@param m mori.langevin.Misfit
---@param at integer The lag, as a position in `from`.
---@return mori.langevin.Check
function markov.shape(from, m, at)
  local count = from.count[at]
  local groups = grid.groups(count, GROUPS)
  local x = (count * grid.centres(from.grid)):matmul(groups) / count:matmul(groups)
  local pairs = m.pairs:slice({}, at):matmul(groups)
  -- A drift is measured against its typical size or, where that is next to none, against the noise.
  local faint = 0.1 * math.sqrt(from.lags[at] / from.lags[#from.lags])
  local typical = math.max(math.sqrt(count:matmul(m.signal[at] ^ 2) / count:sum()), faint)
  local panel, gravest = { { hline = 0, color = "grey" }, xlabel = "x", ylabel = "relative misfit" }, nil
  for _, part in ipairs{ { "drift", m.shift, typical, 1 }, { "diffusion", m.excess, 1, 2 } } do
    local difference, error = misfit.ratio(part[2]:slice({}, at):matmul(groups), pairs, part[4] * m.overlap[at])
    difference, error = difference / part[3], error / part[3]
    local check, worst = evidence.judge{ name = "shape", difference = difference, error = error, limit = LOCAL_LIMIT }
    gravest = evidence.graver(gravest, evidence.word(check,
      ("The form of the %s is off: near x = %.3g the data ask for %s"):format(part[1], x[worst],
        more_or_less(difference[worst])),
      "The drift and the diffusion hold over the whole range"))
    panel[#panel + 1] = { x, difference, error = 2 * error, style = "both", label = part[1] }
  end
  gravest.panel = panel
  return gravest
end

---The noise that the equation leaves unexplained over successive stretches of one lag, in standard
---deviations. Starts beyond the grid give NaN.
---@param series mori.Series
---@param from mori.langevin.Increments Of the data, at that lag alone.
---@param model table As `misfit.predict` takes it.
---@param forcing? mori.langevin.Forcing
---@return mori.Series
function markov.residuals(series, from, model, forcing)
  local g, lag = from.grid, from.lags[1]
  local mean, variance = misfit.predict(from, model)
  local pairs, width = increments.pairs(series, g, lag, lag, forcing), grid.width(g)
  local inside = pairs[1]:ge(g.low) & pairs[1]:le(g.high)
  local bin = (mori.where(inside, (pairs[1] - g.low) / width, 0):floor() + 1):clip(1, g.bins)
  local residuals = (increments.steps(g, pairs) / width - mean[1]:take(bin)) / variance[1]:sqrt():take(bin)
  return reader.samples{ series = mori.where(inside, residuals, 0 / 0), dt = lag * from.dt }
end

return markov
