-- The times at which a run is sampled.
local door = require "mori.door"
local mori = require "mori"

local clock = {}

local DEFAULT_SAMPLES = 1000
local MOST_SAMPLES = 1e10
local ROUNDING = 1e-9

---The time between samples, and how many there are with the start.
---@param options { time: number, sample: number?, dt: number? }
---@return number sample
---@return integer samples
function clock.read(options)
  local time, dt = options.time, options.dt
  local sample = options.sample or time / DEFAULT_SAMPLES
  if dt and not options.sample then
    -- The largest number of steps to a sample that still ends the run at `time`.
    local steps, stride = math.floor(time / dt + ROUNDING), math.max(1, math.min(sample // dt, DEFAULT_SAMPLES))
    while steps % stride ~= 0 do
      stride = stride - 1
    end
    sample = dt * stride
  end
  local intervals = time / sample * (1 + ROUNDING) // 1
  if intervals < 1 then
    door.fail("time = %g is shorter than one sample, %g. Lengthen it, or sample more often.", time, sample)
  elseif intervals > MOST_SAMPLES then
    door.fail("time = %g holds %g samples of %g; the limit is %g. Raise sample.", time, intervals, sample, MOST_SAMPLES)
  end
  return sample, math.floor(intervals) + 1
end

---@param from number
---@param sample number
---@param samples integer
---@return mori.Array
function clock.times(from, sample, samples)
  return mori.linspace(from, from + sample * (samples - 1), samples)
end

return clock
