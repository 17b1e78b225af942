-- The search for a fit's least squares.
local door = require "mori.door"
local models = require "mori.numerics.models"
local mori = require "mori"
local native = require "mori.native.numerics"

local search = {}

local FEW_POINTS = 512

---Gives a named model's parameters their usual signs, unless that would change a fixed one.
---@param options mori.CurveFitOptions
---@param p table<string, number>
---@return boolean changed
local function tidy(options, p)
  local named, changed = models[options.model], false
  local usual = named and named.tidy and named.tidy(p) or {}
  for name, value in pairs(options.fixed or {}) do
    if usual[name] and usual[name] ~= value then
      return false
    end
  end
  for name, value in pairs(usual) do
    changed, p[name] = changed or p[name] ~= value, value
  end
  return changed
end

---@alias mori.numerics.Points { x: mori.Array, y: mori.Array, error: mori.Array?, iterations: integer }

---Moves the parameters `names` of `p` to the least squares.
---@param f fun(x: mori.Array, p: table<string, number>): mori.Array
---@param data mori.numerics.Points
---@param p table<string, number>
---@param names string[]
---@return mori.native.numerics.Minimum
local function descend(f, data, p, names)
  local start = {}
  for i, name in ipairs(names) do
    start[i] = p[name]
  end
  local function adopt(values)
    for i = 1, #names do
      p[names[i]] = values[i]
    end
    return p
  end
  local found = native.least_squares(function(values) return f(data.x, adopt(values)) end, start, data)
  adopt(found.parameters)
  return found
end

---With many points, moves `p` to the fit to a few of them, if that suits all of them as well.
---@param f fun(x: mori.Array, p: table<string, number>): mori.Array
---@param data mori.numerics.Points
---@param p table<string, number>
---@param names string[]
local function head_start(f, data, p, names)
  local stride = #data.x // FEW_POINTS
  if stride < 4 then
    return
  end
  local function cost(parameters)
    local residuals = data.error and (f(data.x, parameters) - data.y) / data.error or f(data.x, parameters) - data.y
    return residuals:matmul(residuals)
  end
  -- One point at random from each stride, so that no wave is aliased.
  local places = mori.range(0, FEW_POINTS - 1) + mori.random.uniform{ shape = FEW_POINTS, seed = 1 }
  local picks = mori.floor(stride * places) + 1
  local few = { x = data.x:take(picks), y = data.y:take(picks), error = data.error and data.error:take(picks),
    iterations = data.iterations }
  local moved = setmetatable({}, { __index = p })
  local worked, found = pcall(descend, f, few, moved, names)
  local reached = worked and found.converged and cost(moved)
  if reached and reached <= 1.5 * stride * found.cost and reached < cost(p) then
    for _, name in ipairs(names) do
      p[name] = moved[name]
    end
  end
end

---Fits the parameters `names` of `p`, in place.
---@param options mori.CurveFitOptions
---@param f fun(x: mori.Array, p: table<string, number>): mori.Array
---@param data mori.numerics.Points
---@param p table<string, number>
---@param names string[]
---@return mori.native.numerics.Minimum
function search.minimise(options, f, data, p, names)
  head_start(f, data, p, names)
  local found = descend(f, data, p, names)
  if tidy(options, p) then
    found = descend(f, data, p, names)
  end
  if found.undetermined then
    local name = names[found.undetermined]
    door.fail("the data do not determine '%s', which came to %g: it has no effect there, or others can make up "
      .. "for it. Start it elsewhere, or hold it in `fixed`.", name, p[name])
  elseif not found.converged then
    door.fail("the fit stopped short of a minimum, within %d iterations. Start nearer to the answer, or hold a "
      .. "parameter in `fixed`.", data.iterations)
  end
  return found
end

return search
