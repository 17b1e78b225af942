-- The points of a sweep, and their seeds.
local door = require "mori.door"
local plain = require "mori.io.plain"
local fingerprint = require "mori.sweep.fingerprint"
local files = require "mori.native.files"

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
  local keys, count = plain.sorted_keys(grid), 1.0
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
  local list = {}
  for i = 1, count do
    local params, rest = {}, math.tointeger(i) - 1
    for axis = #keys, 1, -1 do
      local values = grid[keys[axis]]
      params[keys[axis]], rest = values[rest % #values + 1], rest // #values
    end
    list[#list + 1] = params
  end
  return list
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
  local tasks, repeats = {}, {}
  for i = 1, #list do
    local params = list[i]
    local digest = fingerprint.of(params, "params", not options.store)
    repeats[digest] = (repeats[digest] or 0) + 1
    local identity = files.hash(string.pack("<c16i8i8", digest, repeats[digest], seed))
    tasks[i] = { params = params, identity = identity, seed = string.unpack("<I6", identity) }
  end
  return tasks
end

return points
