local door = require "mori.door"
local mori = require "mori"
local series = require "mori.forecast.series"

---Physical parameters as a kernel's inputs: logarithms where all are positive, scaled to unit deviation.
local parameters = {}

---@alias mori.forecast.Parameters table<string, number>[]|mori.ArrayLike

---@class mori.forecast.Coding
---@field names? string[] Unless the parameters came as a matrix.
---@field logarithmic boolean[]

---@param set any
---@return string[]?
local function names_of(set)
  if type(set) ~= "table" or set[1] ~= nil then
    return nil
  end
  local names = {}
  for name in pairs(set) do
    names[#names + 1] = tostring(name)
  end
  table.sort(names)
  return names
end

---@param sets mori.forecast.Parameters
---@param names? string[]
---@return mori.Array [set][parameter]
local function as_matrix(sets, names)
  if names_of(sets[1]) then
    local wanted, rows = names and table.concat(names, ", ") or "lists of numbers", {}
    for i, set in ipairs(sets) do
      local given = table.concat(names_of(set) or {}, ", ")
      if not names or given ~= wanted then
        door.fail("parameter set %d names {%s}, but the model's are {%s}.", i, given, wanted)
      end
      rows[i] = {}
      for j, name in ipairs(names or {}) do
        door.check("number", set[name], ("%s of parameter set %d"):format(name, i))
        rows[i][j] = set[name]
      end
    end
    sets = rows
  end
  local matrix = series.finite(sets, "parameters")
  if #matrix.shape > 2 or matrix.size == 0 or matrix.type ~= "real" then
    door.fail("parameters must be a list of tables of real numbers, or a matrix with a row for each trajectory.")
  end
  return matrix:reshape{ #matrix, matrix.size // #matrix }
end

---@param coding mori.forecast.Coding
---@param sets mori.forecast.Parameters
---@return mori.Array
function parameters.encode(coding, sets)
  local matrix = as_matrix(sets, coding.names):copy()
  if matrix.shape[2] ~= #coding.logarithmic then
    door.fail("there are %d parameters, but the model has %d.", matrix.shape[2], #coding.logarithmic)
  end
  for j, logarithmic in ipairs(coding.logarithmic) do
    local column = matrix:slice({}, j)
    if logarithmic and column:min() <= 0 then
      door.fail("parameter %s is %g, but the model was trained on positive values only.",
        coding.names and coding.names[j] or j, column:min())
    elseif logarithmic then
      column:assign(mori.log(column))
    end
  end
  return matrix
end

---The coding of a training set, its inputs, and the space that scales them.
---@param sets mori.forecast.Parameters
---@return mori.forecast.Coding
---@return mori.Array
---@return mori.forecast.Components
function parameters.learn(sets)
  local coding = { names = names_of(sets[1]), logarithmic = {} }
  for j, least in ipairs(as_matrix(sets, coding.names):min{ axis = 1 }) do
    coding.logarithmic[j] = least > 0
  end
  local inputs = parameters.encode(coding, sets)
  local mean = inputs[1] + (inputs - inputs[1]):mean{ axis = 1 }
  local deviations = (inputs - inputs[1]):std{ axis = 1 }
  local varies = deviations:gt(0)
  -- Any change in a parameter that never varied lies far from the training set.
  local axes = mori.eye(#mean) / mori.where(varies, deviations, 1e-3)
  local space = { mean = mean, axes = axes, deviations = mori.where(varies, 1, 0), size = 1, signal = #mean, floor = 0 }
  return coding, inputs, space
end

return parameters
