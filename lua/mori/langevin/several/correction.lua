---Indirect inference: the equation is sought on whose paths, sampled and blurred as the data were, the
---regression finds what it found in the data. Whatever biases the one then biases the other.
local library = require "mori.langevin.several.library"
local mori = require "mori"
local regression = require "mori.langevin.several.regression"
local series = require "mori.series"
local system = require "mori.langevin.several.system"
local windows = require "mori.langevin.several.windows"

local correction = {}

---A fit in progress.
---@class mori.langevin.Work
---@field problem mori.langevin.Problem
---@field sample mori.langevin.Sample
---@field found mori.langevin.Regression Of the data.
---@field covariances table<mori.langevin.Part, mori.Array>
---@field rows mori.langevin.Rows The estimate so far.
---@field starts mori.langevin.State
---@field step number That of a simulation.
---@field settled boolean Whether no discrepancy was left.

---The coefficients of one row that may vary, as the regression's plus `root` times independent unit errors.
---@class mori.langevin.Axes
---@field part mori.langevin.Part
---@field row integer
---@field range integer[] Its place among all the coordinates.
---@field root mori.Array [entry][coordinate]
---@field inverse mori.Array [coordinate][entry]

---Windows to simulate, in short paths that stay near the states of the data.
local FEWEST_SIMULATED, MOST_SIMULATED, PATH_LENGTH = 50000, 2000000, 16
---Rounds end when the squared discrepancy is GONE, as a share of chance, or has grown OUT_OF_HAND times.
local MOST_ROUNDS, GONE, OUT_OF_HAND = 10, 0.1, 100
---The most of a move that the regression is believed not to follow.
local MOST_UNFOLLOWED = 0.7
---With n steps a lag, the stepper's own bias is about the regression's over n^2. It may be STEP_BIAS errors.
local STEP_BIAS, MOST_STEPS = 0.5, 16
local LONG_PATHS, LONG_LAGS = 256, 64
---Walls stand this share of the data's range beyond it, and for a velocity within so many deviations.
local MARGIN, FASTEST = 0.1, 5

---Walls keep a path from following a polynomial to where no data vouch for it.
---@param work mori.langevin.Work
---@param rows mori.langevin.Rows
---@return table<string, number[]>
local function walls(work, rows)
  local problem, bounds = work.problem, {}
  local state = system.names_of(problem.state)
  local in_drift = library.degrees(problem.libraries.drift, rows.drift, state)
  local in_diffusion = library.degrees(problem.libraries.diffusion, rows.diffusion, state)
  for k, name in ipairs(state) do
    local s = work.sample.variables[k]
    if s and s.period then
      bounds[name] = { s:range() }
    elseif (in_drift[name] or 0) > 1 or in_diffusion[name] then
      local low, high = s and s.min or work.starts[name]:min(), s and s.max or work.starts[name]:max()
      local margin, reach = MARGIN * (high - low), s and math.huge or FASTEST * work.sample.spreads[name]
      local centre = work.sample.centres[name]
      bounds[name] = { math.max(low - margin, centre - reach), math.min(high + margin, centre + reach) }
    end
  end
  return bounds
end

---@param work mori.langevin.Work
---@param rows mori.langevin.Rows
---@param dt number
---@return mori.langevin.System
function correction.system(work, rows, dt)
  local model = system.new(work.problem, rows, work.covariances, dt)
  model.bounds, model.step, model.settled = walls(work, rows), work.step, work.settled
  return model
end

---@param work mori.langevin.Work
---@return mori.langevin.Axes[]
---@return integer coordinates
local function all_axes(work)
  local list, count = {}, 0
  for _, part in ipairs(regression.PARTS) do
    for row, kept in ipairs(part == "noise" and work.problem.noise and {} or work.problem.kept[part]) do
      if #kept > 0 then
        local covariance = work.covariances[part][row]
        local pick, errors = mori.eye(#covariance):take(kept), mori.sqrt(mori.linalg.diag(covariance):take(kept))
        local scaled = pick / errors:reshape{ -1, 1 }
        local values, vectors =
          mori.linalg.eigh(scaled:matmul(covariance + covariance:transpose()):matmul(scaled:transpose()) / 2)
        local sizes = mori.sqrt(mori.maximum(values, 1e-12))
        list[#list + 1] = { part = part, row = row, range = { count + 1, count + #kept },
          root = (pick:transpose() * errors):matmul(vectors * sizes), inverse =
            (vectors / sizes):transpose():matmul(scaled) }
        count = count + #kept
      end
    end
  end
  return list, count
end

---@param work mori.langevin.Work
---@param axes mori.langevin.Axes[]
---@param place mori.Array
---@return mori.langevin.Rows
local function rows_at(work, axes, place)
  local rows = {}
  for part, values in pairs(work.found.rows) do
    rows[part] = values:copy()
  end
  for _, own in ipairs(axes) do
    rows[own.part][own.row] = rows[own.part][own.row] + own.root:matmul(place:slice(own.range))
  end
  return rows
end

---Short paths of a model from these states, sampled and blurred as the data were.
---@param model mori.langevin.System
---@param sample mori.langevin.Sample
---@param starts mori.langevin.State
---@param seed integer
---@return mori.langevin.Sample
function correction.imitate(model, sample, starts, seed)
  local records, step = system.record(model,
    { start = system.within_bounds(model, starts), time = PATH_LENGTH * sample.h, sample = sample.h, seed = seed })
  local variables = {}
  for i, x in ipairs(records) do
    variables[i] = series.samples{ series = x, dt = sample.h, period = sample.variables[i].period }
  end
  return { variables = variables, lag = 1, h = sample.h, centres = sample.centres, spreads = sample.spreads,
    step = step }
end

---What the regression found in the data, less what it finds in paths of an estimate, in standard errors.
---@param work mori.langevin.Work
---@param axes mori.langevin.Axes[]
---@param place mori.Array
---@return mori.Array
local function discrepancy(work, axes, place)
  local sample, rows = work.sample, rows_at(work, axes, place)
  local model = correction.system(work, rows, sample.h)
  local echo = assert(regression.fit(work.problem, correction.imitate(model, sample, work.starts, 1),
    work.found.guess)).rows
  -- A variance below zero is simulated as none.
  echo.noise = echo.noise + mori.minimum(rows.noise, 0)
  local gap = mori.zeros(#place)
  for _, own in ipairs(axes) do
    gap:slice(own.range):assign(own.inverse:matmul(work.found.rows[own.part][own.row] - echo[own.part][own.row]))
  end
  return gap
end

---How far the mean square displacements of long paths lie from the data's, as the logarithm of a ratio.
---@param work mori.langevin.Work
---@param rows mori.langevin.Rows
---@return number
function correction.distance(work, rows)
  local sample, worst = work.sample, 0
  local model = correction.system(work, rows, sample.h)
  local starts = system.within_bounds(model, windows.states(work.problem, sample, LONG_PATHS))
  local paths = system.record(model, { start = starts, time = 4 * LONG_LAGS * sample.h, sample = sample.h, seed = 1 })
  for i, x in ipairs(paths) do
    local data = sample.variables[i]:thinned(sample.lag):unwrapped()
    local last = math.min(LONG_LAGS, data.longest - 1)
    local ratio = mori.msd{ series = x, dt = sample.h, period = sample.variables[i].period or false,
      lags = last }.values
      / mori.msd{ series = data, lags = last }.values
    worst = math.max(worst, mori.where(ratio:isfinite(), mori.log(ratio):abs(), 0):max())
  end
  return worst
end

---The bias of the regression. If that is many errors, the stepper's would show too, so the step is shortened.
---@param work mori.langevin.Work
---@param axes mori.langevin.Axes[]
---@param origin mori.Array
---@return mori.Array
local function first_discrepancy(work, axes, origin)
  local gap = discrepancy(work, axes, origin)
  local step = work.sample.h / math.min(math.ceil(math.sqrt(gap:abs():max() / STEP_BIAS)), MOST_STEPS)
  if step < work.step then
    work.step = step
    return discrepancy(work, axes, origin)
  end
  return gap
end

---@alias mori.langevin.Round { place: mori.Array, gap: mori.Array, size: number }

---Moves the estimate by the discrepancy, round by round, until that is gone or is out of hand.
---@param work mori.langevin.Work
---@param axes mori.langevin.Axes[]
---@param count integer
---@param chance number The mean square that chance gives a discrepancy.
---@return mori.langevin.Round[]
local function iterate(work, axes, count, chance)
  local rounds, place = {}, mori.zeros(count)
  for k = 1, MOST_ROUNDS do
    local gap = (k == 1 and first_discrepancy or discrepancy)(work, axes, place)
    local size, before = (gap * gap):mean(), k > 1 and rounds[k - 1].size
    rounds[k], place = { place = place, gap = gap, size = size }, place + gap
    local gone = before and size < chance and (size < GONE * chance or size > before / 2)
    if gone or size > OUT_OF_HAND * math.max(rounds[1].size, chance) then
      break
    end
  end
  return rounds
end

---The round whose long paths come nearest to the data.
---@param work mori.langevin.Work
---@param axes mori.langevin.Axes[]
---@param rounds mori.langevin.Round[]
---@return mori.langevin.Round
local function nearest(work, axes, rounds)
  local best, least = rounds[1], math.huge
  for _, round in ipairs(rounds) do
    local distance = correction.distance(work, rows_at(work, axes, round.place))
    if distance < least then
      best, least = round, distance
    end
  end
  return best
end

---Takes the bias off the estimate of a regression. Its errors are widened by the chance of the simulation,
---by how weakly the regression follows the equation, and by any discrepancy that is left.
---@param work mori.langevin.Work
function correction.apply(work)
  local independent = work.found.windows / work.sample.lag
  local simulated = math.min(math.max(2 * independent, FEWEST_SIMULATED), MOST_SIMULATED)
  work.starts = windows.states(work.problem, work.sample, math.ceil(simulated / (PATH_LENGTH - work.problem.order)))
  local axes, count = all_axes(work)
  local chance = 1 + independent / simulated
  local rounds = iterate(work, axes, count, chance)
  local last = rounds[#rounds]
  local widening
  work.settled = last.size < chance
  if work.settled then
    local unfollowed = rounds[2].gap:matmul(rounds[1].gap) / rounds[1].gap:matmul(rounds[1].gap)
    widening = chance / (1 - math.min(math.max(unfollowed, 0), MOST_UNFOLLOWED)) ^ 2
    work.rows = rows_at(work, axes, last.place + last.gap)
  else
    last = nearest(work, axes, rounds)
    work.rows, widening = rows_at(work, axes, last.place), chance + last.size
  end
  for part, covariance in pairs(work.covariances) do
    work.covariances[part] = covariance * widening
  end
end

return correction
