---Minimising a score over a few hyperparameters, by compass search on a grid that is refined.
local search = {}

---One hyperparameter, usually as a logarithm.
---@class mori.krr.Axis
---@field start number
---@field step number
---@field least number
---@field most number

---A move must lower the score by this share, so that rounding error steers nothing.
local GAIN = 1e-3

---Walks along one axis for as long as that pays.
---@param state { point: number[], best: number }
---@param score fun(point: number[]): number
---@param index integer
---@param axis mori.krr.Axis
---@param step number
---@return boolean moved
local function walk(state, score, index, axis, step)
  local moved = false
  while true do
    local trial = table.move(state.point, 1, #state.point, 1, {})
    trial[index] = math.min(math.max(trial[index] + step, axis.least), axis.most)
    local value = score(trial)
    if value >= state.best * (1 - GAIN) then
      return moved
    end
    state.point, state.best, moved = trial, value, true
  end
end

---The score, computed once for each point.
---@param score fun(point: number[]): number
---@return fun(point: number[]): number
local function remembered(score)
  local known = {}
  return function(point)
    local key = table.concat(point, " ")
    known[key] = known[key] or score(point)
    return known[key]
  end
end

---Sweeps over the axes once for each of `scales`, with the steps multiplied by it.
---@param axes mori.krr.Axis[]
---@param scales number[]
---@param score fun(point: number[]): number Not negative; infinite where the point is unusable.
---@return number[] point
---@return number score
function search.minimise(axes, scales, score)
  score = remembered(score)
  local state = { point = {} }
  for i, axis in ipairs(axes) do
    state.point[i] = axis.start + 0.0
  end
  state.best = score(state.point)
  for _, scale in ipairs(scales) do
    for i, axis in ipairs(axes) do
      if not walk(state, score, i, axis, scale * axis.step) then
        walk(state, score, i, axis, -scale * axis.step)
      end
    end
  end
  return state.point, state.best
end

return search
