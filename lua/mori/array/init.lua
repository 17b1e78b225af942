-- Making arrays and joining them.
local door = require "mori.door"
local lines = require "mori.native.lines"

---@class mori
local mori = door.namespace "mori"

---Real, complex or boolean elements on up to 8 axes, indexed from 1. `a[i]` is an element or a view of a row.
---Arithmetic works element by element and broadcasts; `&`, `|` and `~` combine masks; `==` compares whole arrays.
---@class mori.Array
---@field shape integer[] The extent of each axis; `#a` is the first.
---@field rank integer The number of axes.
---@field size integer The number of elements.
---@field type mori.ElementType
---@field [integer] any
---@operator add(mori.Values): mori.Array
---@operator sub(mori.Values): mori.Array
---@operator mul(mori.Values): mori.Array
---@operator div(mori.Values): mori.Array
---@operator idiv(mori.Values): mori.Array
---@operator mod(mori.Values): mori.Array
---@operator pow(mori.Values): mori.Array
---@operator band(mori.Values): mori.Array
---@operator bor(mori.Values): mori.Array
---@operator unm: mori.Array
---@operator bnot: mori.Array
---@operator len: integer
local Array = door.class("mori.Array", {})

---@class mori.Along
---@field axis? mori.Index The axis to work along.

---An array of zeros.
---@param shape mori.Shape
---@param type? mori.ElementType Real by default.
---@return mori.Array
function mori.zeros(shape, type)
  return mori.full(shape, type == "complex" and mori.complex(0, 0) or type ~= "boolean" and 0)
end

---An array of ones.
---@param shape mori.Shape
---@return mori.Array
function mori.ones(shape)
  return mori.full(shape, 1)
end

---The numbers that a `for` loop with these bounds visits, with no rounding error at the end.
---@param first number
---@param last number
---@param step? number 1 by default.
---@return mori.Array
function mori.range(first, last, step)
  step = step or 1
  local steps = (last - first) / step
  if step == 0 or math.abs(steps) > 1e15 then
    door.fail("a step of %g does not lead from %g to %g in fewer than 1e15 steps", step, first, last)
  end
  local whole = math.floor(steps + 1e-9)
  if whole < 0 then
    return mori.zeros(0)
  end
  return mori.linspace(first, math.abs(steps - whole) <= 1e-9 and last or first + whole * step, whole + 1)
end

---Numbers in a constant ratio, both ends included.
---@param first mori.Positive
---@param last mori.Positive
---@param count mori.Count
---@return mori.Array
function mori.geomspace(first, last, count)
  local x = 10 ^ mori.linspace(math.log(first, 10), math.log(last, 10), count)
  x[count] = last
  x[1] = first
  return x
end

---A view of a range along one axis.
---@param a mori.Array
---@param axis integer
---@param range table
---@return mori.Array
local function slice_along(a, axis, range)
  if axis > a.rank then
    door.fail("axis = %d, but %s has axes 1 to %d", axis, door.show(a), a.rank)
  end
  return a:slice(table.unpack({ [axis] = range }, 1, axis))
end

---Joins arrays end to end along an axis that they have.
---@param parts mori.ArrayLike[]
---@param options? mori.Along The first axis by default.
---@return mori.Array
function mori.concat(parts, options)
  local axis, width = options and options.axis or 1, { boolean = 1, real = 2, complex = 3 }
  local arrays, total, type, common = {}, 0, "boolean", nil
  for i, part in ipairs(parts) do
    local a = mori.asarray(part, ("parts[%d]"):format(i))
    local shape = slice_along(a, axis, { 1, 0 }).shape
    common = common or shape
    if table.concat(shape, " ") ~= table.concat(common, " ") then
      door.fail("parts[%d] is %s and parts[1] %s; they may differ along axis %d only", i, door.show(a),
        door.show(arrays[1]), axis)
    end
    arrays[i], total, type = a, total + a.shape[axis], width[a.type] > width[type] and a.type or type
  end
  if not common then
    return mori.zeros(0)
  end
  common[axis] = total
  local joined, done = mori.zeros(common, type), 0
  for _, a in ipairs(arrays) do
    slice_along(joined, axis, { done + 1, done + a.shape[axis] }):assign(a)
    done = done + a.shape[axis]
  end
  return joined
end

---Joins arrays of one shape along a new axis.
---@param parts (mori.Values|mori.Operator)[]
---@param options? mori.Along Where the new axis goes; first by default. 2 makes vectors into columns.
---@return mori.Array
function mori.stack(parts, options)
  local stacked, axis, order = mori.array(parts), options and options.axis or 1, {}
  if axis > stacked.rank then
    door.fail("axis = %d, but the result has axes 1 to %d", axis, stacked.rank)
  end
  for i = 2, stacked.rank do
    order[i - 1] = i
  end
  table.insert(order, axis, 1)
  return axis == 1 and stacked or stacked:transpose(order):copy()
end

---All elements along one axis, the last index varying fastest.
---@return mori.Array
function Array:flatten()
  return self:reshape(self.size)
end

---A copy of the rows, or of the entries along another axis, at some indices.
---@param indices mori.ArrayLike
---@param options? mori.Along The first axis by default.
---@return mori.Array
function Array:take(indices, options)
  return lines.take(self, indices, options and options.axis or 1)
end

---The indices at which a mask is true, in its flattened form.
---@return mori.Array
function Array:find()
  return lines.find(self)
end

---A copy of the elements, or rows, at which a mask is true.
---@param mask mori.ArrayLike Of this array's shape, or of its leading axes.
---@return mori.Array
function Array:select(mask)
  local picked = lines.pick(self, mask)
  if picked then
    return picked
  end
  local picks, shape = mori.asarray(mask, "the mask"), self.shape
  if picks.rank > self.rank or table.concat(picks.shape, " ") ~= table.concat(shape, " ", 1, picks.rank) then
    door.fail("the mask is %s, which does not match %s", door.show(picks), door.show(self))
  end
  local rows = picks.rank == 1 and self or self:reshape { picks.size, table.unpack(shape, picks.rank + 1) }
  return lines.take(rows, lines.find(picks), 1)
end

---The differences between neighbours.
---@param options? mori.Along The last axis by default.
---@return mori.Array
function Array:diff(options)
  local axis = options and options.axis or self.rank
  local n = math.max(self.shape[axis] or 0, 1)
  return slice_along(self, axis, { 2, n }) - slice_along(self, axis, { 1, n - 1 })
end

---The elements, held within bounds.
---@param low mori.Values
---@param high mori.Values
---@return mori.Array
function Array:clip(low, high)
  return mori.minimum(mori.maximum(self, low), high)
end

---The result of a Lua function at each element. Arithmetic on whole arrays is much faster.
---@param f fun(x: any): any
---@return mori.Array
function Array:map(f)
  local values = self:flatten():totable()
  for i, x in ipairs(values) do
    values[i] = f(x)
    door.check("mori.Scalar|boolean", values[i], "the function's result")
  end
  return mori.array(values):reshape(self.shape)
end

---@param other any
---@return boolean
function Array:__eq(other)
  return door.class_name(other) == "mori.Array"
    and table.concat(self.shape, " ") == table.concat(other.shape, " ")
    and self:eq(other):all()
end
