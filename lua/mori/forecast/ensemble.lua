local components = require "mori.forecast.components"
local mori = require "mori"
local progress = require "mori.progress"
local search = require "mori.krr.search"
local system = require "mori.krr.system"

---A few kernel fits from the components of a start to those of its whole future.
---
---The fine detail of a start says much about its future, so the components are partly whitened. How far, and
---the weights of the leading ones, are tuned by leaving one trajectory out. For noisy starts, the fits are
---trained on a noisy copy of the inputs.
local ensemble = {}

---The most trajectories, and output components, that are tuned on.
local SAMPLE, TUNED_OUTPUTS = 600, 12
---How many leading components get a weight of their own.
local WEIGHTED = 6
---The whitening that each member's search starts from.
local POWERS = { 0.5, 0.3, 0.7 }

---The search's coordinates: the power of the whitening, and otherwise logarithms.
local SIGMA, RIDGE, POWER, FLOOR = 1, 2, 3, 4

---@class mori.forecast.Task
---@field space mori.forecast.Components Of the inputs.
---@field x mori.Array The inputs' scores.
---@field y mori.Array The outputs' scores.
---@field kernel? mori.krr.KernelName
---@field nu? number
---@field sigma? number Fixes the kernel: this length scale, and no whitening.
---@field ridge? number Fixes the ridge for clean starts.
---@field seed integer

---@param task mori.forecast.Task
---@param noise number
---@param point number[]
---@return mori.Array sigma
---@return number ridge
local function decode(task, noise, point)
  local space, ridge = task.space, noise == 0 and task.ridge or 10 ^ point[RIDGE]
  if task.sigma then
    return mori.full(#space.deviations, task.sigma), ridge
  end
  local deviations = space.deviations / space.size
  local weights = (deviations ^ 2 + 100 ^ point[FLOOR]) ^ (-point[POWER] / 2) * components.filter(space, noise)
  local length = math.sqrt(((weights * deviations) ^ 2):sum())
  weights = weights / (length > 0 and length or weights:max()) + 1e-12
  for k = 1, #point - FLOOR do
    weights[k] = weights[k] * 10 ^ point[FLOOR + k]
  end
  return space.size * 10 ^ point[SIGMA] / weights, ridge
end

---@param task mori.forecast.Task
---@param noise number
---@param power number
---@return mori.krr.Axis[]
local function first_axes(task, noise, power)
  local least = math.log(#task.x, 10) - (task.kernel == "linear" and 13 or 16.1)
  least = math.max(least, -14)
  local ridge = 2 * math.log(math.max(noise, task.space.floor) / task.space.size + 1e-30, 10) - 2
  return {
    { start = noise == 0 and 0.4 or 0.1, step = 0.2, least = task.kernel == "linear" and 0 or -2, most = 3 },
    { start = math.min(math.max(ridge, least + 1), 0), step = 1, least = least, most = 2 },
    { start = power, step = 0.15, least = 0, most = 1 },
    { start = -1.5, step = 0.75, least = -5, most = 1 },
  }
end

---The best point of the search.
---@param task mori.forecast.Task
---@param data mori.krr.Data
---@param noise number
---@param power number
---@param weighted integer How many components get a weight of their own.
---@return number[]
local function tuned(task, data, noise, power, weighted)
  local function score(point)
    local sigma, ridge = decode(task, noise, point)
    local errors = system.held_out(system.kernel(task, #sigma, sigma), data, ridge)
    -- Roots, so that the few trajectories at the edges of the set do not decide for all.
    return errors and components.rms(errors):sqrt():mean() ^ 2 or math.huge
  end
  local axes = first_axes(task, noise, power)
  local point = search.minimise(axes, { 1, 1, 0.5 }, score)
  if weighted == 0 or task.sigma then
    return point
  end
  for k = 1, FLOOR + weighted do
    axes[k] = axes[k] or { step = 0.2, least = -1.5, most = 1.5 }
    axes[k].start = point[k] or 0
  end
  return (search.minimise(axes, { 1, 1, 0.5 }, score))
end

---Tunes and fits the members.
---@param task mori.forecast.Task
---@param noise number
---@param rough boolean Whether one member, quickly tuned, will do.
---@return mori.krr.Fit[]
function ensemble.fit(task, noise, rough)
  local count = rough and 1 or #POWERS
  local weighted = rough and 0 or math.min(WEIGHTED, task.x.shape[2], #task.x // 15)
  local x = task.x + noise * mori.random.normal{ shape = task.x.shape, seed = task.seed, stream = 1 }
  local rows = system.shuffled(#x, task.seed, SAMPLE)
  local sample = { x = x:take(rows), y = task.y:slice({}, { 1, math.min(TUNED_OUTPUTS, task.y.shape[2]) }):take(rows) }
  local bar <close> = progress.start("tuning", count)
  local members = {}
  for m = 1, count do
    local sigma, ridge = decode(task, noise, tuned(task, sample, noise, POWERS[m], weighted))
    members[m] = mori.krr.fit{ x = x, y = task.y, kernel = task.kernel, nu = task.nu, sigma = sigma, ridge = ridge }
    bar:step()
  end
  return members
end

---@class mori.forecast.Opinion
---@field scores mori.Array The members' mean, [row][component].
---@field dissents mori.Array Each member's difference from it, [member][row][component].
---@field variance mori.Array For each row, the geometric mean of their predictive variances.

---@param members mori.krr.Fit[]
---@param ask fun(member: mori.krr.Fit): mori.Array, mori.Array
---@return mori.forecast.Opinion
local function pool(members, ask)
  local answers, logarithm = {}, 0
  for m, member in ipairs(members) do
    local scores, variance = ask(member)
    answers[m], logarithm = scores, logarithm + mori.log(variance + 1e-15) / #members
  end
  local all = mori.stack(answers)
  local mean = all:mean{ axis = 1 }
  return { scores = mean, dissents = all - mean, variance = mori.exp(logarithm) }
end

---@param members mori.krr.Fit[]
---@param x mori.Array
---@return mori.forecast.Opinion
function ensemble.predict(members, x)
  return pool(members, function(member)
    return member:predict(x) --[[@as mori.Array]], member:variance(x) + member.ridge
  end)
end

---What the members say of each training row when it is left out.
---@param members mori.krr.Fit[]
---@return mori.forecast.Opinion
function ensemble.held_out(members)
  return pool(members, function(member)
    local errors, alpha = member:cross_validate().errors, member.coefficients
    -- A row's held-out error is its coefficient times its held-out variance.
    local variance = (errors * alpha):sum{ axis = 2 } / ((alpha * alpha):sum{ axis = 2 } + 1e-300)
    return member.problem.y - errors, mori.maximum(variance, member.ridge)
  end)
end

return ensemble
