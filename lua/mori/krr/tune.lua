local door = require "mori.door"
local mori = require "mori"
local progress = require "mori.progress"
local search = require "mori.krr.search"
local system = require "mori.krr.system"

---Choosing the hyperparameters that a fit leaves out, by cross-validation.
local tune = {}

---The most rows that are cross-validated.
local SAMPLE = 1000
---The most cycles over the range of the inputs that the search for a period tries.
local CYCLES = 50
---Inputs whose spreads differ by this factor are likely to be in different units.
local UNLIKE = 30

---The search's coordinates: logarithms of sigma and ridge, cycles, and then one for each input.
local SIGMA, RIDGE, FREQUENCY = 1, 2, 3

---@alias mori.krr.Data { x: mori.Array, y: mori.Array, weights?: mori.Array, groups?: mori.Array }

---The rows to cross-validate. Unless the user has groups, copies of a row make one.
---@param data mori.krr.Data
---@param seed integer
---@return mori.krr.Data
local function sample(data, seed)
  local rows, some = #data.x > SAMPLE and system.shuffled(#data.x, seed, SAMPLE), {}
  for name, values in pairs(data) do
    some[name] = rows and values:take(rows) or values
  end
  local twins, distinct = system.copies(some.x, some.y)
  some.groups = some.groups or #distinct > 1 and #distinct < #twins and mori.array(twins) or nil
  return some
end

---The mean of k(x, x) times the weight: what a ridge is large or small beside.
---@param kernel mori.krr.Kernel
---@param data mori.krr.Data
---@return number
function tune.ridge_unit(kernel, data)
  local unit = data.weights and data.weights:mean() or 1
  if kernel.kind == "linear" and #kernel.sigma == data.x.shape[2] then
    unit = unit * ((data.x / kernel.sigma) ^ 2):sum() / #data.x
  end
  return unit > 0 and unit or 1
end

---The function from a point of the search to sigma, ridge and period.
---@param options mori.krr.Options
---@param data mori.krr.Data
---@return fun(point: number[]): number|mori.ArrayLike, number, (number|mori.ArrayLike)?
local function decoder(options, data)
  local inputs, periodic = data.x.shape[2], options.kernel == "periodic"
  local unit, units = system.spread(data.x)
  local range = (data.x:max{ axis = 1 } - data.x:min{ axis = 1 }):max()
  if periodic or options.kernel == "linear" then
    unit, units = 1, mori.zeros(inputs) + 1
  end
  return function(point)
    local sigma = options.sigma or unit * 2 ^ point[SIGMA]
    if sigma == "each" then
      sigma = units * 2 ^ (mori.array{ table.unpack(point, FREQUENCY + 1) } + point[SIGMA])
    end
    ---@cast sigma -string
    local period = options.period or periodic and (range > 0 and range or 1) / point[FREQUENCY] or nil
    local ridge = options.ridge or tune.ridge_unit(system.kernel(options, inputs, sigma), data) * 10 ^ point[RIDGE]
    return sigma, ridge, period
  end
end

---@param options mori.krr.Options
---@param data mori.krr.Data
---@return mori.krr.Axis[]
local function axes_of(options, data)
  local function axis(free, start, step, least, most)
    return { start = start, step = step, least = free and least or start, most = free and most or start }
  end
  local each = options.sigma == "each"
  local axes = {
    axis(each or not options.sigma and options.kernel ~= "linear", 0, 1, -12, 12),
    axis(not options.ridge, -3, 1, math.max(-12, math.log(#data.x, 10) - 15), 3),
    axis(options.kernel == "periodic" and not options.period, 1, 1 / 16, 1 / 8, 2 * CYCLES),
  }
  for i = 1, each and data.x.shape[2] or 0 do
    axes[FREQUENCY + i] = axis(true, 0, 1, -12, 16)
  end
  return axes
end

---Starts an axis at the best of evenly spaced values, since a walk would stop at a local minimum.
---@param axes mori.krr.Axis[]
---@param index integer
---@param step number
---@param score fun(point: number[]): number
local function survey(axes, index, step, score)
  local point, best = {}, math.huge
  for i, axis in ipairs(axes) do
    point[i] = axis.start
  end
  for value = axes[index].least, math.min(axes[index].most, CYCLES), step do
    point[index] = value
    local result = score(point)
    if result < best then
      axes[index].start, best = value, result
    end
  end
end

---The best point of the search, and its score.
---@param options mori.krr.Options
---@param some mori.krr.Data
---@param axes mori.krr.Axis[]
---@return { score: number, sigma: number|mori.ArrayLike, ridge: number, period: (number|mori.ArrayLike)? }
local function best_of(options, some, axes)
  local decode = decoder(options, some)
  local bar <close> = progress.start("tuning", 40 + 20 * #axes)
  local function score(point)
    local scale, ridge, period = decode(point)
    local errors = system.held_out(system.kernel(options, some.x.shape[2], scale, period), some, ridge)
    bar:step()
    return errors and math.sqrt(((errors * errors):sum{ axis = 2 } * (some.weights or 1)):mean()) or math.huge
  end
  survey(axes, FREQUENCY, 1 / 4, score)
  survey(axes, SIGMA, 2, score)
  local point, least = search.minimise(axes, { 2, 1, 1, 0.5, 0.25, 0.125 }, score)
  local sigma, ridge, period = decode(point)
  return { score = least, sigma = sigma, ridge = ridge, period = period }
end

---Whether the options leave nothing to tune.
---@param options mori.krr.Options
---@return boolean
function tune.is_complete(options)
  local has_sigma = options.sigma ~= "each" and (options.sigma ~= nil or options.kernel == "linear")
  return has_sigma and options.ridge ~= nil and (options.period ~= nil or options.kernel ~= "periodic")
end

---Sigma, ridge and period: as given, or else the best found.
---@param options mori.krr.Options
---@param data mori.krr.Data
---@return number|mori.ArrayLike sigma
---@return number ridge
---@return (number|mori.ArrayLike)? period
function tune.complete(options, data)
  if tune.is_complete(options) then
    return options.sigma --[[@as number]] or 1, options.ridge, options.period
  end
  if #data.x < 3 then
    door.fail("tuning needs at least 3 rows, and x has %d. Give sigma and ridge.", #data.x)
  end
  local some = sample(data, options.seed or 0)
  local best, units = best_of(options, some, axes_of(options, data)), select(2, system.spread(some.x))
  local by_distance = options.kernel ~= "linear" and options.kernel ~= "periodic"
  if by_distance and not options.sigma and units:max() > UNLIKE * units:min() then
    local each, axes = setmetatable({ sigma = "each" }, { __index = options }), axes_of(options, data)
    for i = 1, #units do
      axes[FREQUENCY + i] = { start = 0, step = 1, least = 0, most = 0 }
    end
    local scaled = best_of(each, some, axes)
    best = scaled.score < best.score and scaled or best
  end
  return best.sigma, best.ridge, best.period
end

return tune
