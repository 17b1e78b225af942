local door = require "mori.door"
local files = require "mori.native.files"
local mori = require "mori"
local native = require "mori.native.krr"
local packing = require "mori.native.packing"

---Between a fit's options and the native solver.
local system = {}

local MATERN = { [0.5] = "matern12", [1.5] = "matern32", [2.5] = "matern52" }

---@param value number|mori.ArrayLike
---@param inputs integer
---@return mori.Array
local function for_each_input(value, inputs)
  if type(value) == "number" then
    return mori.full(inputs, value)
  end
  return mori.asarray(value)
end

---The native form of a kernel.
---@param choice { kernel?: string, nu?: number }
---@param inputs integer
---@param sigma number|mori.ArrayLike
---@param period? number|mori.ArrayLike
---@return mori.krr.Kernel
function system.kernel(choice, inputs, sigma, period)
  local name = choice.kernel or "gaussian"
  if choice.nu and not (name == "matern" and MATERN[choice.nu]) then
    door.fail("nu = %g does not suit the %s kernel; it is 0.5, 1.5 or 2.5, for \"matern\".", choice.nu, name)
  end
  if period and name ~= "periodic" then
    door.fail("period does not suit the %s kernel; drop it, or set kernel = \"periodic\".", name)
  end
  return {
    kind = name == "matern" and MATERN[choice.nu or 2.5] or name,
    sigma = for_each_input(sigma, inputs),
    period = period and for_each_input(period, inputs),
  }
end

---The user's value as an array, of finite numbers.
---@param value mori.ArrayLike|mori.Operator
---@param name string
---@return mori.Array
function system.finite(value, name)
  local array = mori.asarray(value, name)
  native.check_finite(array, name)
  return array
end

---The root mean square distance of the rows from their mean, and each column's share of it.
---A constant counts as 1, since any length scale suits it.
---@param x mori.Array
---@return number
---@return mori.Array
function system.spread(x)
  local squares = (x - x[1]):var{ axis = 1 }
  local total = math.sqrt(squares:sum())
  return total > 0 and total or 1, mori.sqrt(mori.where(squares:gt(0), squares, 1))
end

---The held-out errors of an exact fit, or nil if it is singular.
---@param kernel mori.krr.Kernel
---@param data { x: mori.Array, y: mori.Array, weights?: mori.Array, groups?: mori.Array }
---@param ridge number
---@return mori.Array?
function system.held_out(kernel, data, ridge)
  local handle <close> = native.new(kernel, { x = data.x, y = data.y, weights = data.weights, solver = "exact" })
  return native.solve(handle, ridge) and (native.cross_validate(handle, data.groups))
end

---Finds the copies among some cases. Left out by itself, a copy would be predicted from its twin.
---@param x mori.Array
---@param y mori.Array
---@return integer[] twins For each case, the first that has its x and y.
---@return integer[] distinct The cases that are the first of their kind.
function system.copies(x, y)
  local first, twins, distinct = {}, {}, {}
  for i = 1, #x do
    local key = files.hash(packing.pack(x[i]) .. packing.pack(y[i]))
    first[key] = first[key] or i
    twins[i], distinct[#distinct + 1] = first[key], first[key] == i and i or nil
  end
  return twins, distinct
end

---The indices up to `count`, shuffled, cut to at most `most`.
---@param count integer
---@param seed integer
---@param most? integer
---@return mori.Array
function system.shuffled(count, seed, most)
  return mori.random.permutation{ count = count, seed = seed }:slice{ 1, math.min(count, most or count) }
end

return system
