---Looks for a trend or a jump in the level and in the spread of a series.
local evidence = require "mori.langevin.evidence"
local lags = require "mori.langevin.lags"
local mori = require "mori"
local surrogate = require "mori.langevin.surrogate"

local stationarity = {}

local SEGMENTS = 32
---The changes that are tolerated: of the level, in standard deviations, and of the variance, as a share of it.
local LEVEL_LIMIT, VARIANCE_LIMIT = 0.25, 0.3
---A fit mistakes a strong trend for slow wandering, which would excuse it. So the model's word on what
---chance can do is believed only up to this multiple of the scatter of the data about the trend.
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

---Sums over equal stretches of the last axis, whose remainder is left out.
---@param values mori.Array [row][time]
---@param segments integer
---@return mori.Array
local function by_segment(values, segments)
  local length = values.shape[2] // segments
  return values:slice({}, { 1, segments * length }):reshape{ #values, segments, length }:sum{ axis = 3 }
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

---Compares the course of one quantity in time.
---@param data mori.Series
---@param model mori.Series
---@param measured mori.Array The quantity at each sample of the data.
---@param simulated mori.Array And of the model.
---@param what { name: string, unit: string, limit: number }
---@return mori.langevin.Check
local function compare(data, model, measured, simulated, what)
  local segments = math.min(SEGMENTS, data.longest, model.longest)
  local totals = by_segment(mori.stack{ over_tracks(data, measured) }, segments)
  local course, weights = totals[1] / mori.maximum(totals[2], 1), totals[2] / totals[2]:sum()
  local courses = by_segment(simulated:reshape{ surrogate.PARTS, -1, model.longest }:mean{ axis = 2 }, segments)
    / (model.longest // segments)

  local shapes = shapes_for(weights)
  local norms = (shapes * shapes):matmul(weights)
  local contrasts = (shapes * weights):transpose() / norms
  local changes = course:matmul(contrasts)
  local expected, chance = surrogate.expect(courses:matmul(contrasts), data, model)
  local unexplained = mori.maximum(weights:matmul((course - weights:matmul(course)) ^ 2) - changes * changes * norms, 0)
  local own = mori.sqrt(unexplained / norms / math.max(segments - 2, 1))
  local error = data.tracks > 1 and chance or mori.minimum(chance, MOST_WANDERING * own)
  error = mori.maximum(error, own)

  -- Of all the shapes, the one that fits the course best is judged.
  local fit = (changes - expected) ^ 2 * norms
  local best = mori.where(fit:gt(0), fit, 0):argmax()
  local change = changes[best] - expected[best]
  local check = evidence.judge{ name = "stationarity", difference = mori.array{ change },
    error = mori.array{ error[best] }, limit = what.limit }
  local span = data.longest // segments * data.dt
  local times = mori.linspace(span / 2, span * (segments - 0.5), segments)
  check.panel = { { times, mori.where(weights:gt(0), course, 0 / 0), style = "both", label = "data" }, xlabel = "t",
    ylabel = what.name .. " / " .. what.unit }
  if check.significant then
    table.insert(check.panel, { times, weights:matmul(course) + changes[best] * shapes[best],
      label = best == 1 and "trend" or "jump" })
  end
  return evidence.word(check,
    ("The series has a %s: its %s %s by %.2g times its %s"):format(
      best == 1 and "trend" or ("jump near t = %.3g"):format((best - 1) * span), what.name,
      change > 0 and "rises" or "falls", math.abs(change), what.unit),
    "The series has no trend and no jump")
end

---@param data mori.Series
---@param model mori.Series A surrogate.
---@return mori.langevin.Check
function stationarity.check(data, model)
  local simulated, gravest = lags.components(model.values, data.period), nil
  for k, values in ipairs(lags.components(data.values, data.period)) do
    local summary = data.period and data:with(values) or data
    local spread = math.sqrt(summary.variance)
    local x, y = (values - summary.mean) / spread, (simulated[k] - summary.mean) / spread
    gravest = evidence.graver(gravest,
      compare(data, model, x, y, { name = "level", unit = "standard deviation", limit = LEVEL_LIMIT }))
    local square = compare(data, model, x * x, y * y, { name = "variance", unit = "mean", limit = VARIANCE_LIMIT })
    if gravest.ok and square.significant then
      gravest = evidence.graver(gravest, square)
    end
  end
  return gravest --[[@as mori.langevin.Check]]
end

return stationarity
