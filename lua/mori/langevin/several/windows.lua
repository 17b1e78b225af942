---Runs of samples with no gap, as the states and differences that a regression needs, chunk by chunk.
local mori = require "mori"
local native = require "mori.native.series"
local series = require "mori.series"

local windows = {}

---@alias mori.langevin.State table<string, mori.Array>

---Series, and the lag at which they are looked at.
---@class mori.langevin.Sample
---@field variables mori.Series[]
---@field lag integer In their samples.
---@field h number The same as a time.
---@field centres table<string, number> The mean of each variable and velocity.
---@field spreads table<string, number> Their standard deviations.
---@field step? number Of the stepper, as a share of h, if it made these series.

---@class mori.langevin.Chunk
---@field count integer Of windows.
---@field before mori.langevin.State As it is known before the first difference.
---@field states mori.langevin.State[] For order 1, at the ends of the differences; for order 2, amid them.
---@field targets mori.Array[] Successive velocities, or accelerations, each [variable][window].

local CHUNK = 4096
---A look at some of a long series takes this many chunks.
local SOME_CHUNKS = 32
---A long lag is this many steps of a thinned series.
local FINEST = 4

---@param problem mori.langevin.Problem
---@param sample mori.langevin.Sample
---@param samples mori.Array [variable][offset][window]
---@return mori.langevin.Chunk
local function as_chunk(problem, sample, samples)
  local _, length, count = table.unpack(samples.shape)
  local chunk = { count = count, before = {}, states = {}, targets = {} }
  for k = 1, length - problem.order do
    chunk.targets[k] = mori.zeros{ #problem.names, count }
  end
  for k = 1, length - 2 * (problem.order - 1) do
    chunk.states[k] = {}
  end
  for i, name in ipairs(problem.names) do
    local x, velocity, period = samples[i], problem.velocities[name], sample.variables[i].period
    local rates = series.short_way(x:diff{ axis = 1 }, period) / sample.h
    for k, target in ipairs(chunk.targets) do
      target[i] = velocity and (rates[k + 1] - rates[k]) / sample.h or rates[k]
    end
    for k, state in ipairs(chunk.states) do
      state[name] = x[k]
      if velocity then
        -- The noise of the mean of three positions is not correlated with that of their second difference.
        state[name] = x[k + 1] + chunk.targets[k][i] * (sample.h ^ 2 / 3)
        state[velocity], chunk.before[velocity] = (rates[k] + rates[k + 1]) / 2, rates[1]
      end
    end
    chunk.before[name] = chunk.states[1][name]
  end
  return chunk
end

---Iterates over chunks whose windows hold `steps` successive differences.
---@param problem mori.langevin.Problem
---@param sample mori.langevin.Sample
---@param steps integer
---@param some? boolean Whether a few chunks, spread evenly, will do.
---@return fun(): mori.langevin.Chunk?
function windows.chunks(problem, sample, steps, some)
  local offsets, size = mori.range(0, steps + problem.order - 1) * sample.lag, #sample.variables[1].values
  local first, hop = 1, math.max(CHUNK, some and size // SOME_CHUNKS or 0)
  return function()
    while first <= size do
      local samples = native.windows(sample.variables, offsets, first, math.min(CHUNK, size - first + 1))
      first = first + hop
      if samples.shape[3] > 0 then
        return as_chunk(problem, sample, samples)
      end
    end
  end
end

---States that the data went through, as many as are asked for, spread evenly and repeated if need be.
---@param problem mori.langevin.Problem
---@param sample mori.langevin.Sample
---@param count integer
---@return mori.langevin.State
function windows.states(problem, sample, count)
  local parts, states = {}, {}
  for chunk in windows.chunks(problem, sample, 1, true) do
    for name, values in pairs(chunk.states[1]) do
      parts[name] = parts[name] or {}
      table.insert(parts[name], values)
    end
  end
  for name, list in pairs(parts) do
    local all = mori.concat(list)
    states[name] = all:take(mori.round(mori.linspace(1, #all, count)))
  end
  return states
end

---@param problem mori.langevin.Problem
---@param variables mori.Series[]
---@param lag integer
---@return mori.langevin.Sample
function windows.at_lag(problem, variables, lag)
  local stride = math.max(lag // FINEST, 1)
  while lag % stride ~= 0 do
    stride = stride - 1
  end
  local sample = { variables = {}, lag = lag // stride, h = lag * variables[1].dt, centres = {}, spreads = {} }
  for i, s in ipairs(variables) do
    sample.variables[i] = s:thinned(stride)
  end
  for name, values in pairs(windows.states(problem, sample, CHUNK)) do
    sample.centres[name], sample.spreads[name] = values:mean(), values:std()
  end
  for i, s in ipairs(variables) do
    sample.centres[problem.names[i]], sample.spreads[problem.names[i]] = s.mean, s.period or math.sqrt(s.variance)
  end
  return sample
end

return windows
