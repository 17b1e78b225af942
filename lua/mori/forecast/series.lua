local density = require "mori.forecast.density"
local door = require "mori.door"
local system = require "mori.krr.system"

---Trajectories as users give them, and as the methods take them: real, [trajectory][time][channel].
local series = { finite = system.finite }

---The most steps in a memory or a forecast.
local MOST_STEPS = 10000000
local LARGEST = 1e30
---How far a time may lie from its place on an even grid, in steps. Files round their times.
local JITTER = 0.01

---@class mori.forecast.Data
---@field values mori.Array [trajectory][time][channel]
---@field point integer[] The shape of one point as it was given: {}, { channels } or { n, n }.
---@field dt number
---@field origin? number The first time, if times were given.

---A duration as a whole number of steps.
---@param name string
---@param duration number
---@param dt number
---@return integer
function series.steps(name, duration, dt)
  local steps = duration / dt
  if steps > MOST_STEPS then
    door.fail("%s = %g is %.3g steps of dt = %g; the limit is %d.", name, duration, steps, dt, MOST_STEPS)
  end
  local whole = math.floor(steps + 0.5)
  if math.abs(steps - whole) > JITTER then
    door.fail("%s = %g is not a whole number of steps of dt = %g; the nearest is %g.", name, duration, dt, whole * dt)
  end
  return whole
end

---The steps that fit into a duration.
---@param name string
---@param duration number
---@param dt number
---@return integer
function series.steps_within(name, duration, dt)
  return series.steps(name, math.floor(duration / dt + JITTER) * dt, dt)
end

---The step of evenly spaced times, one for each of `count` points; nil for a single point.
---@param times mori.Array
---@param count integer
---@return number?
local function step_of(times, count)
  if #times.shape ~= 1 or #times ~= count then
    door.fail("times has %s entries, but each trajectory has %d points.", table.concat(times.shape, " x "), count)
  end
  if count == 1 then
    return nil
  end
  local step = (times[count] - times[1]) / (count - 1)
  for k = 2, count do
    if step <= 0 or math.abs(times[k] - times[1] - (k - 1) * step) > JITTER * step then
      door.fail("times must rise in equal steps, but times[%d] = %g follows %g, and the mean step is %g. "
        .. "Interpolate onto an even grid.", k, times[k], times[k - 1], step)
    end
  end
  return step
end

---Every how many points a step of dt lies.
---@param step number
---@param dt number
---@return integer
local function stride_of(step, dt)
  local stride = math.floor(math.min(dt / step, MOST_STEPS) + 0.5)
  if math.abs(stride * step - dt) > 1e-4 * dt then
    door.fail("times have a step of %g, and dt = %g is no multiple of it. Sample at dt, or a whole fraction of it.",
      step, dt)
  end
  return stride
end

---@param array mori.Array
---@param name string
---@return mori.Array
---@return integer[] point
local function as_channels(array, name)
  local shape = array.shape
  local count, length, point = shape[1], shape[2], { table.unpack(shape, 3) }
  if #point == 2 then
    local channels = density.encode(array:reshape{ count * length, point[1], point[2] }, name)
    return channels:reshape{ count, length, point[1] * point[2] }, point
  end
  if array.type == "complex" then
    door.fail("%s is complex, but not of density matrices. Give real and imaginary parts as channels.", name)
  end
  return array:reshape{ count, length, point[1] or 1 }, point
end

---Checks trajectories, and thins them to dt.
---@param array mori.Array [trajectory][time], with an axis of channels or two of a density matrix.
---@param name string
---@param times? mori.ArrayLike
---@param dt? number Needed unless there are times.
---@return mori.forecast.Data
function series.read(array, name, times, dt)
  local shape = array.shape
  if #shape < 2 or #shape > 4 or #shape == 4 and shape[3] ~= shape[4] or array.size == 0 then
    door.fail("%s has shape %s. Give [trajectory][time], [trajectory][time][channel] or "
      .. "[trajectory][time][n][n], not empty.", name, table.concat(shape, " x "))
  end
  local origin
  if times then
    times = system.finite(times, "times")
    local step = step_of(times, shape[2]) or dt
    origin, dt = times[1], dt or step
    array = step and dt and array:slice({}, { 1, shape[2], stride_of(step, dt) }) or array
  end
  if not dt then
    door.fail("the time step is missing; give dt or times.")
  end
  local values, point = as_channels(array, name)
  local largest = math.max(values:max(), -values:min())
  if largest > LARGEST then
    door.fail("%s holds a value of size %g, and the limit is %g. Change its units.", name, largest, LARGEST)
  end
  return { values = values, point = point, dt = dt, origin = origin }
end

---Points `first` to `last` of each trajectory, as one row.
---@param values mori.Array [trajectory][time][channel]
---@param first integer
---@param last integer
---@return mori.Array
function series.rows(values, first, last)
  return values:slice({}, { first, last }):reshape{ #values, (last - first + 1) * values.shape[3] }
end

---Gives each point its own shape again.
---@param values mori.Array [trajectory][time][channel]
---@param point integer[]
---@param matrices fun(channels: mori.Array, n: integer): mori.Array How channels become matrices.
---@return mori.Array
function series.shaped(values, point, matrices)
  local count, length, channels = table.unpack(values.shape)
  local shaped = #point == 2 and matrices(values:reshape{ count * length, channels }, point[1]) or values
  return shaped:reshape{ count, length, table.unpack(point) }
end

---@param point integer[]
---@return string
function series.describe(point)
  return #point == 2 and ("%d x %d density matrices"):format(point[1], point[2])
    or #point == 1 and point[1] > 1 and ("%d channels"):format(point[1])
    or "one channel"
end

---How many points a memory spans. At least one point of the data must lie beyond.
---@param data mori.forecast.Data
---@param memory number
---@return integer
function series.points(data, memory)
  local length = data.values.shape[2]
  if memory / data.dt > length - 1.5 then
    door.fail("memory = %g leaves nothing to forecast: the series spans %g (%d points at dt = %g). Shorten memory.",
      memory, (length - 1) * data.dt, length, data.dt)
  end
  return series.steps("memory", memory, data.dt) + 1
end

---Every window of `points` points, trajectory by trajectory, and the point that follows each.
---@param values mori.Array [trajectory][time][channel]
---@param points integer
---@return mori.Array x [window][points x channels]
---@return mori.Array y [window][channel]
function series.windows(values, points)
  local count, length, channels = table.unpack(values.shape)
  local by_time = values:slice({}, { 1, length - 1 }):transpose{ 2, 1, 3 }
  local x = by_time:windows(points):transpose{ 3, 1, 2, 4 }:copy():reshape{ -1, points * channels }
  return x, series.rows(values, points + 1, length):reshape{ count * (length - points), channels }
end

return series
