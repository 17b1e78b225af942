-- The points of a sweep, and their seeds.
local door = require "mori.door"
local plain = require "mori.io.plain"
local fingerprint = require "mori.sweep.fingerprint"
local files = require "mori.native.files"
local packing = require "mori.native.packing"

local MOST_POINTS = 10000000
local POINT_BYTES, PARAMETER_BYTES = 400, 50

---@class mori.sweep.Task
---@field params any
---@field seed integer
---@field identity string A hash of the parameters and the seed.

local points = {}

---@param count number
---@param parameters integer
local function check_count(count, parameters)
  if count > MOST_POINTS then
    door.fail("the sweep has %.0f points, and the most is %d. Make the grid coarser, or loop inside `run`.", count,
      MOST_POINTS)
  end
  files.check_memory(count * (POINT_BYTES + parameters * PARAMETER_BYTES), "the sweep")
end

---@param grid table<string, any>
---@return table[]
local function expand(grid)
  local keys, axes, count = plain.sorted_keys(grid), {}, 1.0
  if #keys == 0 then
    door.fail("grid is empty. Give a list of values for each parameter, as in grid = { gamma = { 1, 2 } }.")
  end
  for _, key in ipairs(keys) do
    if type(grid[key]) == "table" and plain.kind(grid[key]) ~= "list" or #grid[key] == 0 then
      door.fail("grid.%s is %s. Give a list of at least one value.", key, door.show(grid[key]))
    end
    count = count * #grid[key]
  end
  check_count(count, #keys)
  for axis, key in ipairs(keys) do
    axes[axis] = table.move(grid[key], 1, #grid[key], 1, {})
  end
  local list = {}
  for i = 1, math.floor(count) do
    local params, rest = {}, i - 1
    for axis = #keys, 1, -1 do
      local values = axes[axis]
      params[keys[axis]], rest = values[rest % #values + 1], rest // #values
    end
    list[i] = params
  end
  return list
end

---The values under these keys, if they are all the fields of a plain table and none has parts.
---@param params table
---@param keys any[]
---@return any[]?
local function simple_values(params, keys)
  local values, count = {}, 0
  for _, value in next, params do
    count = count + 1
    values[count] = params[keys[count]]
    if values[count] == nil or not plain.scalars[type(value)] then
      return nil
    end
  end
  return count == #keys and values or nil
end

---Makes a function that spells out parameters. Most are a few numbers under the keys of the point before.
---@param lenient boolean
---@return fun(params: any): string
local function speller(lenient)
  local keys, head = {}, fingerprint.of({}, "params")
  return function(params)
    if plain.scalars[type(params)] then
      return packing.pack(params)
    elseif type(params) ~= "table" or getmetatable(params) then
      return fingerprint.of(params, "params", lenient)
    end
    local values = simple_values(params, keys)
    if not values then
      keys = plain.sorted_keys(params)
      values, head = simple_values(params, keys), fingerprint.of(keys, "params", lenient)
    end
    return values and head .. packing.pack(values) or fingerprint.of(params, "params", lenient)
  end
end

---A seed follows from the parameters, not from their place, so a larger grid keeps its old seeds. Repeats are counted.
---@param options mori.sweep.Options
---@param seed integer
---@return mori.sweep.Task[]
function points.tasks(options, seed)
  if (options.grid == nil) == (options.points == nil) then
    door.fail("give either grid or points%s.", options.grid and ", not both" or "")
  end
  local list = options.points or expand(options.grid)
  if #list == 0 then
    door.fail("points is empty. Give at least one.")
  end
  check_count(#list, 0)
  local tasks, repeats, spell = {}, {}, speller(not options.store)
  for i = 1, #list do
    local params = list[i]
    local spelling = spell(params)
    local count = (repeats[spelling] or 0) + 1
    local identity = files.hash(string.pack("<s4i8i8", spelling, count, seed))
    repeats[spelling] = count
    tasks[i] = { params = params, identity = identity, seed = string.unpack("<I6", identity) }
  end
  return tasks
end

return points
