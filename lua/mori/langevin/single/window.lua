---Finding the window of lags to fit at: above the Markov-Einstein time and below the relaxation time.
local curve = require "mori.langevin.single.curve"
local estimate = require "mori.langevin.single.estimate"
local evidence = require "mori.langevin.checks.evidence"
local grid = require "mori.langevin.single.grid"
local increments = require "mori.langevin.single.increments"
local misfit = require "mori.langevin.single.misfit"
local mori = require "mori"
local study = require "mori.langevin.single.study"

local window = {}

---@alias mori.langevin.Method fun(from: mori.langevin.Increments, ansatz: table): mori.langevin.Estimate?, string?

---A window reaches from its first lag to this multiple of it, where there is room.
local SPAN = 8
---Even a coarse series is fitted at this many lags, to tell noise from motion.
local FEWEST_LAGS = 3
---A fit is past the Markov-Einstein time if it misses no longer lag by more than this fraction, or by
---more than so many standard errors.
local MISFIT, SIGNIFICANCE = 0.03, 3.5
---What smoothness leaves in a fit falls only as 1 / lag, and the misfit shows about half of it. So a smooth
---series is fitted this factor further up, if that stays as far below the relaxation time.
local MARGIN = 2.5
---Taking a force's effect out needs the drift, so the two are found in turn.
local MOST_ROUNDS = 30
---A blur is believed beyond so many standard errors, if its exposure is about as long as the first lag at most.
local BLUR_SIGNIFICANCE, LONGEST_EXPOSURE = 3, 1.2
---Smoothness that outlasts a step and this share of the relaxation time is no blur, but part of the motion.
local BLURRED_SHARE = 0.3

---Fits at these lags. With a force, goes round until the drift that removes it is the one fitted.
---@param s mori.langevin.Study
---@param lags integer[]
---@param method mori.langevin.Method
---@param ansatz mori.langevin.Ansatz
---@param drift? mori.langevin.Curve To start from.
---@return mori.langevin.Estimate? estimate
---@return string? failure
function window.fit(s, lags, method, ansatz, drift)
  local nodes = grid.nodes(s.grid)
  for _ = 1, MOST_ROUNDS do
    local found, failure = method(study.increments(s, lags, drift), ansatz)
    if not found or not s.force then
      return found, failure
    end
    local change = drift and (curve.values(found.drift, nodes) - curve.values(drift, nodes)):abs()
    if change and change:le(0.05 * curve.errors(found.drift, nodes)):all() then
      return found
    end
    drift = found.drift
  end
  return nil, "the response to the force did not settle"
end

---The end of the window that starts at `first`. Both are positions in the ladder.
---@param s mori.langevin.Study
---@param first integer
---@return integer
local function last_of(s, first)
  local last = math.min(math.max(first, FEWEST_LAGS), #s.ladder)
  while s.ladder[last + 1] and s.ladder[last + 1] <= math.min(SPAN * s.ladder[first], s.time) do
    last = last + 1
  end
  return last
end

---Whether the window that starts at `first` has its full span. A narrower one, crowded against the
---relaxation time, could pass a second and faster process off as measurement noise.
---@param s mori.langevin.Study
---@param first integer
---@return boolean
local function roomy(s, first)
  return s.ladder[first + FEWEST_LAGS - 1] ~= nil and SPAN * s.ladder[first] <= s.time
end

---The first lag over which the motion outweighs the measurement noise, as shown by a scatter that grows
---nearly in step with the lag; or the last that leaves room.
---@param s mori.langevin.Study
---@param scatter mori.Array
---@return integer position
local function past_noise(s, scatter)
  local first = 1
  while roomy(s, first + 1)
    and scatter[first + 2] / scatter[first] - 1 < 0.7 * (s.ladder[first + 2] / s.ladder[first] - 1) do
    first = first + 1
  end
  return first
end

---Whether a fit predicts the increments from its first lag to the top of the ladder.
---@param all mori.langevin.Increments
---@param first integer
---@param found? mori.langevin.Estimate
---@return boolean
local function predicts(all, first, found)
  local m = found and misfit.of(increments.window(all, first, #all.lags), found)
  local function small(difference, error)
    return evidence.judge{ name = "", difference = difference, error = error, limit = MISFIT,
      significant = SIGNIFICANCE }.ok
  end
  return m ~= nil and small(misfit.of_variance(m)) and small(misfit.of_mean(m))
end

---A fit at the earliest lags past a blur, if that is all that makes the series smooth.
---@param s mori.langevin.Study
---@param all mori.langevin.Increments
---@param ansatz mori.langevin.Ansatz
---@return mori.langevin.Estimate?
local function blurred(s, all, ansatz)
  if ansatz.noise or s.force or s.grid.winds then
    return nil
  end
  local first = 1
  repeat
    local found = estimate.likelihood(increments.window(all, first, last_of(s, first)),
      estimate.measured(ansatz, { blurred = true }))
    if not found or -found.noise < BLUR_SIGNIFICANCE * found.noise_error then
      return nil
    end
    local steps = estimate.exposure(found, s) / s.series.dt
    if steps < LONGEST_EXPOSURE * s.ladder[first] and predicts(all, first, found) then
      return found
    end
    repeat
      first = first + 1
    until not s.ladder[first] or LONGEST_EXPOSURE * s.ladder[first] > steps
  until last_of(s, first) < first + FEWEST_LAGS - 1 or s.ladder[first] > BLURRED_SHARE * s.time
  return nil
end

---Smoothness over several steps may be a filter's or the motion's own, and the data cannot tell. It is taken for the
---motion's, with errors of which two reach the other reading.
---@param found mori.langevin.Estimate?
---@param filtered mori.langevin.Estimate?
---@return mori.langevin.Estimate?
local function allowing_for(found, filtered)
  if not found or not filtered then
    return found
  end
  for _, role in ipairs{ "drift", "diffusion" } do
    local own = found[role]
    local distance = (filtered[role].coefficients - own.coefficients):reshape{ -1, 1 }
    own.spread = mori.concat({ own.spread, distance / 2 }, { axis = 2 })
  end
  return found
end

---The search for a series that is too smooth at short lags. Noise would make it rougher, so it has none.
---@param s mori.langevin.Study
---@param all mori.langevin.Increments
---@param ansatz mori.langevin.Ansatz
---@param first integer
---@return mori.langevin.Estimate?
local function search_smooth(s, all, ansatz, first)
  local quiet = estimate.measured(ansatz, { noise = ansatz.noise or 0 })
  local function fit()
    return (estimate.likelihood(increments.window(all, first, last_of(s, first)), quiet))
  end
  local function movable()
    return s.ladder[first + 1] and last_of(s, first + 1) > first + 1
  end
  local found
  while movable() and not predicts(all, first, found) do
    first = first + 1
    found = fit() or found
  end
  local markovian = s.ladder[first]
  while movable() and s.ladder[first] < MARGIN * markovian and MARGIN * s.ladder[first + 1] <= s.time do
    first = first + 1
  end
  return s.ladder[first] > markovian and fit() or found
end

---Moves a window up the ladder until its fit predicts the longer lags too, or there is no more room.
---The first try takes in the shortest lags as well, which measure the noise best.
---@param s mori.langevin.Study
---@param all mori.langevin.Increments
---@param ansatz mori.langevin.Ansatz
---@return mori.langevin.Estimate? estimate
---@return string? failure
local function climb(s, all, ansatz)
  local clear = past_noise(s, all.scatter)
  local chosen, failure
  local first = 1
  repeat
    local found
    found, failure = estimate.likelihood(increments.window(all, first, last_of(s, math.max(first, clear))), ansatz)
    local exposed = first == 1 and found and found.smooth and blurred(s, all, ansatz) or nil
    if exposed and exposed.lags[1] == s.ladder[1] then
      return exposed
    elseif predicts(all, first, found) then
      return allowing_for(found, exposed)
    elseif found and found.smooth then
      return allowing_for(search_smooth(s, all, ansatz, first) or found, exposed)
    end
    chosen, first = found or chosen, math.max(first + 1, clear)
  until not roomy(s, first)
  return chosen, failure
end

---Finds the window, and fits there.
---@param s mori.langevin.Study
---@param ansatz mori.langevin.Ansatz
---@return mori.langevin.Estimate? estimate
---@return string? failure
function window.search(s, ansatz)
  local early = s.force and window.fit(s, table.move(s.ladder, 1, last_of(s, 1), 1, {}), estimate.likelihood, ansatz)
  local found, failure = climb(s, study.increments(s, s.ladder, early and early.drift), ansatz)
  if found and s.force then
    return window.fit(s, found.lags, estimate.likelihood, found.ansatz, found.drift)
  end
  return found, failure
end

return window
