---What the linear equations with hidden variables share: reading their data, and their form as a System.
local basis = require "mori.langevin.basis"
local displacement = require "mori.langevin.hidden.displacement"
local door = require "mori.door"
local lags = require "mori.langevin.lags"
local library = require "mori.langevin.several.library"
local mori = require "mori"
local series = require "mori.series"
local stochastic = require "mori.native.stochastic"
local system = require "mori.langevin.several.system"

local embedding = {}

---@class mori.langevin.HiddenOptions: mori.SeriesOptions
---@field order? 1|2 With 2, the series is a position and the equation is for its velocity. Default 1.
---@field noise? mori.NonNegative The standard deviation of the measurement noise, if known. By default it is fitted.

---@class mori.langevin.Record
---@field series mori.Series Unwrapped.
---@field period? number
---@field order 1|2
---@field centre number The mean of the variable or, for order 2, its steady velocity.
---@field centres mori.Array The same with each group of the data left out.
---@field curve mori.langevin.Displacements Less that velocity's part.

---d(moved) = A (state - centre) dt + sqrt(2 D) dW, in the units of the series.
---@class mori.langevin.Linear
---@field A mori.Array [moved][state]
---@field D mori.Array
---@field noise number A variance.

---A mean velocity counts if it is this many standard errors.
local SIGNIFICANT = 5
---No fitted mode lasts as long as this many times the last lag.
local LONGEST_MEMORY = 2000

---The mean of the variable or its steady velocity, and the same with each group of the data left out.
---@param s mori.Series
---@param order 1|2
---@return number
---@return mori.Array
local function centres(s, order)
  local groups, low, high = displacement.GROUPS, s:range()
  local sums = stochastic.moments(s, { count = 1, low = low, high = high }, { order - 1 }, groups):reshape{ groups, -1 }
  local counts = sums:slice({}, { 1, 1 })
  local totals = order == 1 and sums:slice({}, { 2, 2 }) + low * counts or sums:slice({}, { 3, 3 }) / s.dt
  local mean, error = stochastic.block_mean(totals, counts)
  local significant = math.abs(mean[1]) > SIGNIFICANT * error[1]
  if order == 2 and not significant then
    return 0, mori.zeros(groups)
  end
  return mean[1], ((totals:sum() - totals) / (counts:sum() - counts)):flatten()
end

---@param options mori.langevin.HiddenOptions
---@return mori.langevin.Record
function embedding.read(options)
  local s, order = series.read(options), options.order or 1
  if s.period and order == 1 then
    door.fail("a linear equation cannot hold for an angle. Give its velocity as the series, or say order = 2.")
  end
  local record = { series = s:unwrapped(), period = s.period, order = order }
  record.centre, record.centres = centres(s, order)
  record.curve = displacement.measure(embedding.steady(record), math.huge)
  lags.require_correlation(record.series)
  return record
end

---The variance of the series with each group of the data left out.
---@param record mori.langevin.Record
---@return mori.Array
function embedding.variances(record)
  local s = record.series
  local sums, pairs = stochastic.correlate(s, s.mean, s, s.mean, 1, displacement.GROUPS)
  sums, pairs = sums:slice({}, 1), pairs:slice({}, 1)
  return (sums:sum() - sums) / (pairs:sum() - pairs) - (record.centres - s.mean) ^ 2
end

---The series less its steady velocity.
---@param record mori.langevin.Record
---@return mori.Series
function embedding.steady(record)
  local s, count = record.series, #record.series.values
  if record.order == 1 or record.centre == 0 then
    return s
  end
  return s:with(s.values - mori.range(1, count) * (record.centre * s.dt))
end

---A time, in samples, after which every mode has forgotten its start.
---@param record mori.langevin.Record
---@return number
function embedding.settling(record)
  return LONGEST_MEMORY * record.curve.lags[#record.curve.lags]
end

---@param linear mori.langevin.Linear
---@param offsets mori.Array Of each state variable's centre from its origin.
---@return mori.langevin.Rows
local function as_rows(linear, offsets)
  local triangle = {}
  for i = 1, #linear.D do
    for j = 1, i do
      triangle[#triangle + 1] = { linear.D[i][j] }
    end
  end
  return { drift = mori.concat({ linear.A:matmul(-offsets):reshape{ -1, 1 }, linear.A }, { axis = 2 }),
    diffusion = mori.array(triangle), noise = mori.array{ { linear.noise } } }
end

---@param resampled mori.langevin.Rows[]
---@param part mori.langevin.Part
---@return mori.Array covariances [row][entry][entry]
local function jackknife(resampled, part)
  local estimates, covariances = {}, {}
  for group, rows in ipairs(resampled) do
    estimates[group] = rows[part]
  end
  local all = mori.stack(estimates)
  for row, deviations in ipairs((all - all:mean{ axis = 1 }):transpose{ 2, 1, 3 }) do
    covariances[row] = deviations:transpose():matmul(deviations) * ((#all - 1) / #all)
  end
  return mori.stack(covariances)
end

---@class mori.langevin.Embedding
---@field variables string[] The first is the one that was measured.
---@field velocities table<string, string>
---@field centred table<string, boolean> Those that vary about the record's centre; the rest vary about 0.
---@field fit fun(group?: integer): mori.langevin.Linear With a group of the data left out, or none.
---@field rival? mori.langevin.Linear Another fit that may be the true one. The errors allow for its distance.

---@param record mori.langevin.Record
---@param form mori.langevin.Embedding
---@return mori.langevin.System
function embedding.system(record, form)
  local s, state, moved, starts = record.series, {}, {}, {}
  local centred, origins = mori.zeros(#form.variables), mori.zeros(#form.variables)
  for k, name in ipairs(form.variables) do
    centred[k] = form.centred[name] and 1 or 0
    origins[k] = record.order == 1 and basis.origin(centred[k] * record.centre, s.max - s.min) or 0
    state[k], starts[name] = { name = name, origin = origins[k] }, mori.array{ centred[k] * record.centre }
    moved[#moved + 1] = not form.velocities[name] and name or nil
  end
  local layout = { state = state, names = { form.variables[1] }, moved = moved, velocities = form.velocities,
    libraries = { drift = library.chosen("linear", state, "drift"), diffusion = library.CONSTANT } }

  local resampled, covariances, offsets = {}, {}, centred * record.centre - origins
  local rows = as_rows(form.fit(), offsets)
  local rival = form.rival and as_rows(form.rival, offsets) or rows
  for group, centre in ipairs(record.centres) do
    resampled[group] = as_rows(form.fit(group), centred * centre - origins)
  end
  for part in pairs(resampled[1]) do
    local gap = rival[part] - rows[part]
    covariances[part] = jackknife(resampled, part) + gap:reshape{ #gap, -1, 1 } * gap:reshape{ #gap, 1, -1 }
  end
  local model = system.new(layout, rows, covariances, s.dt)
  model.starts, model.settle, model.samples = starts, embedding.settling(record) * s.dt, s.count
  model.lags, model.period, system.data[model] = { math.floor(record.curve.lags[1]) }, record.period, { s }
  return model
end

return embedding
