local door = require "mori.door"
local mori = require "mori"

---@class mori.forecast
local forecast = door.namespace "mori.forecast"

---@class mori.forecast.Trajectory
---@field times mori.Array In the file's own unit.
---@field rho mori.Array [time][n][n]
---@field parameters table<string, number> Those that the file's name gives, such as lambda and gamma.

---Reads a trajectory of the QD3SET-1 database: a complex .npy file whose rows are a time, then rho row by row.
---@param path string
---@return mori.forecast.Trajectory
function forecast.read_qd3set(path)
  local rows = mori.load(path)
  local shape = type(rows) == "userdata" and rows.shape or {}
  local n = #shape == 2 and math.tointeger(math.sqrt(math.max(shape[2] - 1, 0)))
  if not n or n < 2 or shape[1] == 0 then
    door.fail("%s is not a QD3SET trajectory: that is a .npy matrix of 1 + n^2 columns, a time and then rho.", path)
  end
  local times = rows:slice({}, 1)
  if rows.type ~= "complex" or times:imag():ne(0):any() or #times > 1 and not times:real():diff():gt(0):all() then
    door.fail("%s is not a QD3SET trajectory: that is complex, and its first column holds rising times.", path)
  end
  local parameters = {}
  for name, value in path:match("[^/]*$"):gsub("%.npy$", ""):gmatch("_(%a+)%-([^_]+)") do
    parameters[name] = tonumber(value)
  end
  return {
    times = times:real():copy(),
    rho = rows:slice({}, { 2, shape[2] }):copy():reshape{ shape[1], n, n },
    parameters = parameters,
  }
end
