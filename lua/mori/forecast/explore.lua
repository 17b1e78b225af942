local door = require "mori.door"
local mori = require "mori"
local parameters = require "mori.forecast.parameters"
local progress = require "mori.progress"
local series = require "mori.forecast.series"

---@class mori.forecast
local forecast = door.namespace "mori.forecast"

---@class mori.forecast.Explore
---@field candidates table<string, number>[] Parameter sets that could be computed.
---@field run fun(sets: table<string, number>[]): mori.ArrayLike Computes a trajectory for each of some sets.
---@field dt mori.Positive The step of those trajectories.
---@field budget mori.Count The most trajectories to compute.
---@field tol? mori.Positive Stop early, once two standard deviations stay below this for every candidate.
---@field batch? mori.Count How many to compute between fits. Default 6; the first batch has 16 or more.
---@field seed? mori.Seed

---@class mori.forecast.Exploration
---@field chosen integer[] The candidates that were computed, in order.
---@field series mori.Array Their trajectories.
---@field model mori.forecast.Model The forecaster from parameters that they give.
---@field history { count: integer, widest: number }[] After each batch, the widest error bar of any candidate left.

local FIRST_BATCH = 16
---A batch is spread out among this many times as many of the most uncertain candidates.
local SHORTLIST = 3

---@param list any[]
---@param indices integer[]
---@return any[]
local function pick(list, indices)
  local picked = {}
  for i, index in ipairs(indices) do
    picked[i] = list[index]
  end
  return picked
end

---The candidates not yet chosen, the most uncertain first, and the widest error bar.
---@param model mori.forecast.Model
---@param candidates table[]
---@param chosen integer[]
---@return integer[]
---@return number
local function by_uncertainty(model, candidates, chosen)
  local bars, ranked = model:uncertainty{ parameters = candidates }:totable(), {}
  for _, index in ipairs(chosen) do
    bars[index] = nil
  end
  for index = 1, #candidates do
    ranked[#ranked + 1] = bars[index] and index or nil
  end
  table.sort(ranked, function(a, b)
    return bars[a] > bars[b] or bars[a] == bars[b] and a < b
  end)
  return ranked, bars[ranked[1]] or 0
end

---@param options mori.forecast.Explore
---@param batch integer[]
---@return mori.Array
local function compute(options, batch)
  local computed = series.finite(options.run(pick(options.candidates, batch)) or {}, "the result of run")
  if #computed ~= #batch then
    door.fail("run gave %d trajectories for %d parameter sets; return one for each.", #computed, #batch)
  end
  return computed
end

---Active learning. Starts with farthest-point sampling of the candidates, then computes those about which a
---forecaster from parameters is least sure.
---@param options mori.forecast.Explore
---@return mori.forecast.Exploration
function forecast.explore(options)
  local candidates, size = options.candidates, options.batch or 6
  local budget = math.min(options.budget, #candidates)
  if budget < 2 then
    door.fail("the budget and the candidates allow %d trajectories; a forecaster needs two or more.", budget)
  end
  local _, inputs, space = parameters.learn(candidates)
  local places = mori.linalg.matmul(inputs - space.mean, space.axes)
  local batch = mori.krr.farthest{ x = places, count = math.min(math.max(FIRST_BATCH, size), budget) }
  local result, parts = { chosen = {}, history = {} }, {}
  local bar <close> = progress.start("exploring", 1 + math.ceil((budget - #batch) / size))
  while true do
    parts[#parts + 1] = compute(options, batch)
    table.move(batch, 1, #batch, #result.chosen + 1, result.chosen)
    result.series = mori.concat(parts)
    result.model = forecast.fit{
      series = result.series, dt = options.dt, parameters = pick(candidates, result.chosen), seed = options.seed,
    }
    local ranked, widest = by_uncertainty(result.model, candidates, result.chosen)
    result.history[#parts] = { count = #result.chosen, widest = widest }
    bar:step()
    if #result.chosen == budget or widest <= (options.tol or 0) then
      return result
    end
    local count = math.min(size, budget - #result.chosen)
    local shortlist = table.move(ranked, 1, math.min(SHORTLIST * count, #ranked), 1, {})
    batch = pick(shortlist, mori.krr.farthest{ x = places:take(shortlist), count = count, given = { 1 } })
  end
end
