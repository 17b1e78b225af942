---How much of a model to simulate for a comparison with data, and what that leads one to expect.
local lags = require "mori.langevin.lags"
local mori = require "mori"

local surrogate = {}

---A surrogate is this many equal parts, each a stand-in for the data.
surrogate.PARTS = 32

local SAMPLES_PER_RELAXATION = 12
---A part is no longer than the data, nor than either of these.
local PART_RELAXATIONS, PART_SAMPLES = 2048, 1 << 15

---@class mori.langevin.Plan
---@field data mori.Series Thinned, to be compared with the surrogate.
---@field dt number
---@field samples integer In each track to be simulated.
---@field replicas integer Tracks to be simulated.
---@field last integer A lag of several relaxation times.

---@param data mori.Series
---@param time? number The relaxation time in samples, if it is known.
---@return mori.langevin.Plan
function surrogate.plan(data, time)
  if not time then
    local scales = lags.scales(data)
    time = scales.relaxation or scales.ladder[#scales.ladder] or 1
  end
  -- Gaps leave few enough pairs as it is.
  local stride = math.floor(math.max(time / SAMPLES_PER_RELAXATION * (data.count / #data.values) ^ 2, 1))
  local thinned = data:thinned(stride)
  local budget = math.floor(math.min(PART_RELAXATIONS * math.max(time / stride, 1), PART_SAMPLES))
  local samples = math.min(thinned.longest, budget)
  return {
    data = thinned, dt = thinned.dt, samples = samples,
    replicas = surrogate.PARTS * math.min(data.tracks, budget // samples),
    last = math.min(math.ceil(6 * time / stride), samples - 1),
  }
end

---@param values mori.Array Those of a surrogate.
---@return mori.Array parts [part][sample]
function surrogate.parts(values)
  return values:reshape{ surrogate.PARTS, -1 }
end

---The mean of a statistic over the parts, and the standard error of its difference from the data's.
---@param statistics mori.Array [part][element]
---@param data mori.Series
---@param model mori.Series
---@return mori.Array expected
---@return mori.Array error
function surrogate.expect(statistics, data, model)
  local mean = statistics:mean{ axis = 1 }
  local variance = ((statistics - mean) ^ 2):sum{ axis = 1 } / (surrogate.PARTS - 1)
  local longer = (#model.values * model.dt) / (#data.values * data.dt)
  return mean, mori.sqrt(variance * ((longer + 1) / surrogate.PARTS))
end

return surrogate
