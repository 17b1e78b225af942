---Looks for a trend or a jump in the level and in the spread of a series.
local evidence = require "mori.langevin.checks.evidence"
local lags = require "mori.langevin.lags"
local mori = require "mori"
local surrogate = require "mori.langevin.checks.surrogate"

local stationarity = {}

local SEGMENTS = 32
---What is followed in time, and the change that is tolerated. The spread is the distance from the mean.
local LEVEL = { name = "level", limit = 0.25 }
local SPREAD = { name = "spread", limit = 0.15 }
---A fit mistakes a strong trend in one track for slow wandering, which would excuse it. So a change is
---also judged with no model, against this multiple of the error that the scatter about it gives.
local MOST_WANDERING = 6

---The sums and the counts, over the tracks, of the samples at each time.
---@param series mori.Series
---@param values mori.Array
---@return mori.Array sums
---@return mori.Array counts
local function over_tracks(series, values)
  local present = values:isfinite()
  local both = mori.stack{ mori.where(present, values, 0), mori.where(present, 1, 0) }
  if not series.ends then
    both = both:reshape{ 2, series.tracks, -1 }:sum{ axis = 2 }
    return both[1], both[2]
  end
  local total, before = mori.zeros{ 2, series.longest }, 0
  for _, last in ipairs(series.ends) do
    if last > before then
      local head = total:slice({}, { 1, last - before })
      head:assign(head + both:slice({}, { before + 1, last }))
    end
    before = last
  end
  return total[1], total[2]
end

---Sums over nearly equal stretches of time.
---@param values mori.Array [row][time]
---@param segments integer
---@return mori.Array
local function by_segment(values, segments)
  local sums, length = {}, values.shape[2]
  for k = 1, segments do
    sums[k] = values:slice({}, { (k - 1) * length // segments + 1, k * length // segments }):sum{ axis = 2 }
  end
  return mori.stack(sums, { axis = 2 })
end

---The shapes to look for, as [shape][segment]: a ramp from 0 to 1, then a step after each segment.
---Each is centred on its mean over the data.
---@param weights mori.Array The share of the data in each segment.
---@return mori.Array
local function shapes_for(weights)
  local ramp = mori.linspace(0, 1, #weights)
  local steps = mori.where(ramp:gt(ramp:slice{ 1, #weights - 1 }:reshape{ -1, 1 }), 1, 0)
  local shapes = mori.concat{ ramp:reshape{ 1, -1 }, steps }
  return shapes - shapes:matmul(weights):reshape{ -1, 1 }
end

---A quantity's mean in each segment of time, and how it changes along each shape.
---@class mori.langevin.Course
---@field values mori.Array [segment]
---@field weights mori.Array [segment]
---@field span number The length of a segment.
---@field shapes mori.Array [shape][segment]
---@field norms mori.Array [shape]
---@field contrasts mori.Array [segment][shape]: what turns a course into its changes.
---@field changes mori.Array [shape]
---@field error mori.Array [shape]: from the scatter about that shape.

---@param data mori.Series
---@param quantity mori.Array At each sample.
---@param segments integer
---@return mori.langevin.Course
local function course_of(data, quantity, segments)
  local totals = by_segment(mori.stack{ over_tracks(data, quantity) }, segments)
  local values, weights = totals[1] / mori.maximum(totals[2], 1), totals[2] / totals[2]:sum()
  local shapes = shapes_for(weights)
  local norms = mori.maximum((shapes * shapes):matmul(weights), 1e-12)
  local contrasts = (shapes * weights):transpose() / norms
  local changes = values:matmul(contrasts)
  local unexplained = weights:matmul((values - weights:matmul(values)) ^ 2) - changes * changes * norms
  return { values = values, weights = weights, span = data.longest / segments * data.dt, shapes = shapes,
    norms = norms, contrasts = contrasts, changes = changes,
    error = (mori.maximum(unexplained, 0) / norms / math.max(segments - 2, 1)):sqrt() }
end

---Judges the shape that accounts for most of some changes.
---@param c mori.langevin.Course
---@param changes mori.Array
---@param error mori.Array
---@param what { name: string, limit: number }
---@return mori.langevin.Check
local function judge_best(c, changes, error, what)
  local best = (changes * changes * c.norms):argmax()
  local check = evidence.judge{ name = "stationarity", difference = changes:take{ best }, error = error:take{ best },
    limit = what.limit }
  local times = c.span * (mori.range(1, #c.values) - 0.5)
  check.panel = { { times, mori.where(c.weights:gt(0), c.values, 0 / 0), style = "both", label = "data" },
    xlabel = "t", ylabel = what.name .. " / standard deviation" }
  if check.significant then
    table.insert(check.panel, { times, c.weights:matmul(c.values) + c.changes[best] * c.shapes[best],
      label = best == 1 and "trend" or "jump" })
  end
  return evidence.word(check,
    ("The series has a %s: its %s %s by %.2g standard deviations"):format(
      best == 1 and "trend" or ("jump near t = %.4g"):format((best - 1) * c.span), what.name,
      changes[best] > 0 and "rises" or "falls", math.abs(changes[best])),
    "The series has no trend and no jump")
end

---Compares the course of one quantity in time.
---@param data mori.Series
---@param model mori.Series
---@param measured mori.Array The quantity at each sample of the data.
---@param simulated mori.Array And of the model.
---@param what { name: string, limit: number }
---@return mori.langevin.Check
local function compare(data, model, measured, simulated, what)
  local segments = math.min(SEGMENTS, data.longest, model.longest)
  local c = course_of(data, measured, segments)
  local parts = simulated:reshape{ surrogate.PARTS, -1, model.longest }:mean{ axis = 2 }
  local courses = by_segment(parts, segments) / by_segment(mori.ones{ 1, model.longest }, segments)
  local expected, chance = surrogate.expect(courses:matmul(c.contrasts), data, model)
  local check = judge_best(c, c.changes - expected, mori.maximum(chance, c.error), what)
  if data.tracks > 1 then
    return check
  end
  return evidence.graver(check, judge_best(c, c.changes, MOST_WANDERING * c.error, what))
end

---@param data mori.Series
---@param model mori.Series A surrogate.
---@return mori.langevin.Check
function stationarity.check(data, model)
  local simulated, gravest = lags.components(model.values, data.period), nil
  for k, values in ipairs(lags.components(data.values, data.period)) do
    local summary = data.period and data:with(values) or data
    local deviation = math.sqrt(summary.variance)
    local x, y = (values - summary.mean) / deviation, (simulated[k] - summary.mean) / deviation
    gravest = evidence.graver(gravest, compare(data, model, x, y, LEVEL))
    local spread = compare(data, model, x:abs(), y:abs(), SPREAD)
    if gravest.ok and spread.significant then
      gravest = evidence.graver(gravest, spread)
    end
  end
  return gravest --[[@as mori.langevin.Check]]
end

return stationarity
