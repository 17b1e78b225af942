local door = require "mori.door"
local mori = require "mori"

---Transfer tensors (Cerrillo and Cao, Phys. Rev. Lett. 112, 110401): x_k = sum over m of x_(k-m) T_m.
---
---They come from short runs of one linear system, from a complete set of initial states, and are cut off at the
---memory. The error of that cut is estimated by cutting them earlier.
local transfer = {}

---Initial states whose singular values span more than this are not independent.
local INDEPENDENT = 1e-6
---The default `tol`, as a share of the data's range.
local TOL = 0.01

---@class mori.forecast.Tensors
---@field stacked mori.Array T_K to T_1, one above the other.
---@field count integer K.
---@field range number Of the data.
---@field misfit number How far the runs are from being linear in their initial states.

---The tensors T_depth to T_1.
---@param stacked mori.Array
---@param depth integer
---@return mori.Array
local function latest(stacked, depth)
  return stacked:slice{ #stacked - depth * stacked.shape[2] + 1, #stacked }
end

---The point that follows point k, from the `depth` points up to it.
---@param stacked mori.Array
---@param rows mori.Array [trajectory][time x channels]
---@param k integer
---@param depth integer
---@return mori.Array
local function following(stacked, rows, k, depth)
  local channels = stacked.shape[2]
  depth = math.min(depth, k)
  return mori.linalg.matmul(rows:slice({}, { (k - depth) * channels + 1, k * channels }), latest(stacked, depth))
end

---@param values mori.Array [trajectory][time][channel]
---@param points integer How many points to learn from.
---@return mori.forecast.Tensors
function transfer.fit(values, points)
  local count, length, channels = table.unpack(values.shape)
  local initial = values:slice({}, 1):copy()
  local _, singular = mori.linalg.svd(initial)
  local spanned = singular:gt(INDEPENDENT * singular[1]):sum()
  if spanned < channels then
    door.fail("transfer tensors need runs from %d independent initial states, and these %d span %d. "
      .. "mori.forecast.initial_states(n) gives a complete set.", channels, count, spanned)
  end
  local rows = values:reshape{ count, length * channels }
  local stacked, misfit = mori.zeros{ (points - 1) * channels, channels }, 0
  for k = 1, points - 1 do
    local left = values:slice({}, k + 1) - following(stacked, rows, k, k)
    local tensor = mori.linalg.lstsq(initial, left)
    latest(stacked, k):slice{ 1, channels }:assign(tensor)
    misfit = math.max(misfit, mori.abs(left - mori.linalg.matmul(initial, tensor)):max())
  end
  return { stacked = stacked, count = points - 1, range = values:max() - values:min(), misfit = misfit }
end

---@param tensors mori.forecast.Tensors
---@param starts mori.Array [start][points x channels]
---@param steps integer
---@param depth integer
---@return mori.Array future [start][step][channel]
local function propagate(tensors, starts, steps, depth)
  local count, width, channels = #starts, starts.shape[2], tensors.stacked.shape[2]
  local rows = mori.concat({ starts, mori.zeros{ count, steps * channels } }, { axis = 2 })
  for k = width // channels, width // channels + steps - 1 do
    rows:slice({}, { k * channels + 1, (k + 1) * channels }):assign(following(tensors.stacked, rows, k, depth))
  end
  local future = rows:slice({}, { width + 1, rows.shape[2] }):reshape{ count, steps, channels }
  return mori.where(future:abs():lt(1e100), future, 1e100)
end

---How far each start is from what the tensors make of its first point.
---@param tensors mori.forecast.Tensors
---@param starts mori.Array
---@return mori.Array
local function mismatch(tensors, starts)
  local channels = tensors.stacked.shape[2]
  local steps = math.min(starts.shape[2] // channels - 1, tensors.count)
  if steps == 0 then
    return mori.zeros(#starts)
  end
  local expected = propagate(tensors, starts:slice({}, { 1, channels }), steps, tensors.count)
  local given = starts:slice({}, { channels + 1, (steps + 1) * channels })
  return mori.abs(expected:reshape(given.shape) - given):max{ axis = 2 }
end

---The largest value so far, over time and channel.
---@param sizes mori.Array [time][channel]
---@return mori.Array [time]
local function running_max(sizes)
  local largest = sizes:max{ axis = 2 }
  for k = 2, #largest do
    largest[k] = math.max(largest[k], largest[k - 1])
  end
  return largest
end

---@param tensors mori.forecast.Tensors
---@param starts mori.Array [start][points x channels]
---@param steps integer
---@return mori.forecast.Batch
function transfer.forecast(tensors, starts, steps)
  local cut = math.max(tensors.count // 6, 1)
  local values = propagate(tensors, starts, steps, tensors.count)
  local shorter = propagate(tensors, starts, steps, math.max(tensors.count - cut, 1))
  local shortest = propagate(tensors, starts, steps, math.max(tensors.count - 2 * cut, 1))
  local std, doubts, tol = mori.zeros(values.shape), {}, TOL * tensors.range
  for i, off in ipairs(mismatch(tensors, starts)) do
    local change = running_max(mori.abs(values[i] - shorter[i]))
    -- If each further cut changed the forecast by this ratio again, the changes would add up to the error.
    local ratio = math.min(math.max(change[steps] / (mori.abs(shorter[i] - shortest[i]):max() + 1e-300), 0.3), 0.9)
    std[i] = std[i] + change:reshape{ steps, 1 } * (ratio / (1 - ratio)) + math.max(off, tensors.misfit)
    doubts[i] = tensors.count < 3 and "three steps of memory or more are needed to estimate the error"
      or off > tol and ("the start lies %.2g from the dynamics that the tensors were made of"):format(off)
      or nil
  end
  return { values = values, std = std, doubts = doubts, tol = tol }
end

return transfer
