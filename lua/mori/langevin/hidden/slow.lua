---A second, slow variable from a Gaussian running average, after Baldovin, Puglisi and Vulpiani.
local displacement = require "mori.langevin.hidden.displacement"
local door = require "mori.door"
local embedding = require "mori.langevin.hidden.embedding"
local modes = require "mori.langevin.hidden.modes"
local mori = require "mori"
local native = require "mori.native.series"
local sde = require "mori.native.sde"
local series = require "mori.series"

---@class mori.langevin
local langevin = door.namespace "mori.langevin"

---For order 1, x relaxes to a slow x0 that relaxes to the mean. For order 2, x is a damped oscillator
---about a slow x0 whose velocity v0 relaxes.
---@class mori.langevin.Slow: mori.langevin.System
---@field width number Of the running average.
---@field mismatch number The largest share by which the mean square displacement is missed, beyond its errors.
local Slow = door.class("mori.langevin.Slow", { version = 1, parent = "mori.langevin.System" })

---The fast part is fitted at lags up to FAST widths, and the slow part from SLOW widths on.
local FAST, SLOW = 1.5, 4
local NARROWEST, WIDEST_SHARE = 4, 1 / 16
local MOST_WIDTHS = 1000

---@class mori.langevin.AverageOptions: mori.SeriesOptions
---@field width mori.Positive The standard deviation of the window, as a time.

---The running average in a Gaussian window. It is NaN in the gaps, and within four widths of the ends
---of a track. An angle is unwrapped first.
---@param options mori.langevin.AverageOptions
---@return mori.Series average Its samples are `average.values`, or `average:track(k)`.
function langevin.running_average(options)
  local s = series.read(options):unwrapped()
  return s:with(native.average(s, options.width / s.dt))
end

---@class mori.langevin.Split
---@field fast { target: mori.langevin.Target, found: mori.langevin.Modes }
---@field slow { target: mori.langevin.Target, found: mori.langevin.Modes }

---@param record mori.langevin.Record
---@param width number
---@param noise? number
---@return mori.langevin.Split
local function split(record, width, noise)
  local s, samples = embedding.steady(record), width / record.series.dt
  local average = s:with(native.average(s, samples))
  local fast = displacement.between(displacement.measure(s:with(s.values - average.values), FAST * samples), 0,
    FAST * samples)
  local slow = displacement.between(displacement.measure(average, math.huge), SLOW * samples, math.huge)
  if not (fast and slow) then
    door.fail("width = %g leaves too few lags %s it. Take one from about %g to %g.", width, fast and "above" or "below",
      NARROWEST * s.dt, WIDEST_SHARE * record.curve.lags[#record.curve.lags] * s.dt)
  end
  local function part(target, kind)
    return { target = target, found = modes.without_faint_noise(target, modes.add(target, modes.NONE, kind)) }
  end
  return {
    fast = part({ curve = fast, order = 1, noise = noise and noise ^ 2 or "free" }, record.order == 2 and "smooth"
      or "decay"),
    slow = part({ curve = slow, order = record.order, noise = "signed" }, "decay"),
  }
end

---@param parts mori.langevin.Split
---@param order 1|2
---@param dt number
---@param group? integer Of the data, to leave out.
---@return mori.langevin.Linear
local function join(parts, order, dt, group)
  local function process(part)
    local found = group and modes.refine(part.target, part.found, group) or part.found
    return modes.process(part.target, found)
  end
  local fast, slow = process(parts.fast), process(parts.slow)
  local rate, slow_rate = -fast.A[order][order] / dt, -slow.A[1][1] / dt
  local stiffness = order == 2 and (fast.A[1][2] / dt) ^ 2 or 1
  local A = order == 1 and { { -rate, rate }, { 0, -slow_rate } }
    or { { -stiffness, -rate, stiffness, 0 }, { 0, 0, 0, -slow_rate } }
  local slow_variance = (slow.weights[1] / dt ^ (order - 1)) ^ 2
  return { A = mori.array(A), noise = fast.noise,
    D = mori.array{ { rate * stiffness * fast.weights[1] ^ 2, 0 }, { 0, slow_rate * slow_variance } } }
end

---The mean square displacement of x. For order 2 the stationary variables are v, x - x0 and v0.
---@param linear mori.langevin.Linear
---@param record mori.langevin.Record
---@return mori.Array
local function predicted(linear, record)
  local dt, A, D = record.series.dt, linear.A, linear.D
  if record.order == 2 then
    A = mori.array{ { A[1][2] * dt, A[1][1] * dt ^ 2, 0 }, { 1, 0, -1 }, { 0, 0, A[2][4] * dt } }
    D = mori.array{ { D[1][1], 0, 0 }, { 0, 0, 0 }, { 0, 0, D[2][2] } } * dt ^ 3
  else
    A, D = A * dt, D * dt
  end
  local _, covariance = sde.transition(A, D, embedding.settling(record))
  return modes.displacement({ A = A:totable(), weights = mori.eye(#A)[1]:totable(), noise = linear.noise },
    covariance[1]:totable(), record.order, record.curve.lags)
end

---@param record mori.langevin.Record
---@param width number
---@param noise? number
---@return mori.langevin.Slow
local function fit(record, width, noise)
  local parts, order, dt = split(record, width, noise), record.order, record.series.dt
  local model = embedding.system(record, {
    variables = order == 1 and { "x", "x0" } or { "x", "v", "x0", "v0" },
    velocities = order == 1 and {} or { x = "v", x0 = "v0" },
    centred = order == 1 and { x = true, x0 = true } or { v = true, v0 = true },
    fit = function(group) return join(parts, order, dt, group) end,
  }) --[[@as mori.langevin.Slow]]
  model.width, model.mismatch = width, displacement.mismatch(record.curve, predicted(join(parts, order, dt), record))
  return setmetatable(model, Slow)
end

---@class mori.langevin.ScanOptions: mori.langevin.HiddenOptions
---@field widths? mori.Positive[] As times. By default they double, from 4 samples to as long as the data allow.

---@class mori.langevin.WidthScan
---@field [integer] mori.langevin.Slow The equation at each width.
---@field widths mori.Array
---@field mismatches mori.Array
---@field best mori.langevin.Slow The one with the least mismatch.

---@param record mori.langevin.Record
---@return number[]
local function default_widths(record)
  local widths, lags = {}, record.curve.lags
  local samples = NARROWEST * lags[1]
  repeat
    widths[#widths + 1], samples = samples * record.series.dt, 2 * samples
  until samples > WIDEST_SHARE * lags[#lags]
  return widths
end

---Fits `langevin.slow` at several widths. A width between the fast and the slow time gives a small mismatch.
---@param options mori.langevin.ScanOptions
---@return mori.langevin.WidthScan
function langevin.scan(options)
  local record = embedding.read(options)
  local widths, scan, mismatches = options.widths or default_widths(record), {}, {}
  if #widths == 0 or #widths > MOST_WIDTHS then
    door.fail("widths has %d values. Give from 1 to %d, or leave it out.", #widths, MOST_WIDTHS)
  end
  for k, width in ipairs(widths) do
    scan[k] = fit(record, width, options.noise)
    mismatches[k] = scan[k].mismatch
  end
  scan.widths, scan.mismatches = mori.array(widths), mori.array(mismatches)
  scan.best = scan[scan.mismatches:argmin()]
  return scan
end

---@class mori.langevin.SlowOptions: mori.langevin.HiddenOptions
---@field width? mori.Positive The standard deviation of the window, as a time. By default, the best of a scan.

---Splits a series into its Gaussian running average and the rest, and fits a linear equation to each.
---@param options mori.langevin.SlowOptions
---@return mori.langevin.Slow
function langevin.slow(options)
  return langevin.scan{ series = options.series, dt = options.dt, times = options.times, period = options.period,
    order = options.order, noise = options.noise, widths = options.width and { options.width } }.best
end

return langevin
