-- Sums, means, extremes and orderings. Each works over all elements unless an axis is given.
local door = require "mori.door"
local lines = require "mori.native.lines"
local mori = require "mori"

---@class mori.Array
local Array = door.class "mori.Array"

---@class mori.Spread: mori.Along
---@field ddof? mori.NonNegative The divisor is the count less this. 0 by default; 1 for an unbiased variance.

---How many elements go into each result; an error if they are not more than `spent`.
---@param a mori.Array
---@param axis integer?
---@param spent number
---@return number
local function count(a, axis, spent)
  local n = axis and a.shape[axis] or a.size
  if n <= spent then
    door.fail(n == 0 and "the array is empty" or ("ddof = %g needs more than %d elements"):format(spent, n))
  end
  return n - spent
end

---The sum; of a mask, how many elements are true.
---@param options? mori.Along
---@return any
function Array:sum(options)
  return lines.reduce(self, "sum", options and options.axis)
end

---The mean.
---@param options? mori.Along
---@return any
function Array:mean(options)
  local axis = options and options.axis
  return lines.reduce(self, "sum", axis) / count(self, axis, 0)
end

---The mean squared distance from the mean.
---@param options? mori.Spread
---@return any
function Array:var(options)
  local axis = options and options.axis
  local squares = lines.reduce(self, "squares", axis, lines.reduce(self, "sum", axis) / count(self, axis, 0))
  squares = self.type == "complex" and mori.real(squares) + mori.imag(squares) or squares
  return squares / count(self, axis, options and options.ddof or 0)
end

---The square root of the variance.
---@param options? mori.Spread
---@return any
function Array:std(options)
  return mori.sqrt(self:var(options))
end

---The least element; NaN if there is one.
---@param options? mori.Along
---@return any
function Array:min(options)
  return lines.reduce(self, "min", options and options.axis)
end

---The greatest element; NaN if there is one.
---@param options? mori.Along
---@return any
function Array:max(options)
  return lines.reduce(self, "max", options and options.axis)
end

---@param a mori.Array
---@param largest boolean
---@param options? mori.Along
---@return any
local function extreme_place(a, largest, options)
  local place = lines.extreme_place(a, largest, options and options.axis)
  return type(place) == "number" and math.tointeger(place) or place
end

---The first index of the least element; with no axis, in the flattened array.
---@param options? mori.Along
---@return any
function Array:argmin(options)
  return extreme_place(self, false, options)
end

---The first index of the greatest element; with no axis, in the flattened array.
---@param options? mori.Along
---@return any
function Array:argmax(options)
  return extreme_place(self, true, options)
end

---Whether any element is true, or not zero.
---@param options? mori.Along
---@return any
function Array:any(options)
  local found = (self.type == "boolean" and self or self:ne(0)):sum(options)
  if type(found) == "number" then
    return found > 0
  end
  return found:gt(0)
end

---Whether every element is true, or not zero.
---@param options? mori.Along
---@return any
function Array:all(options)
  local failed = (self.type == "boolean" and ~self or self:eq(0)):any(options)
  if type(failed) == "boolean" then
    return not failed
  end
  return ~failed
end

---Running sums.
---@param options? mori.Along The last axis by default.
---@return mori.Array
function Array:cumsum(options)
  return lines.cumulate(self, options and options.axis or self.rank)
end

---A view with an axis and the last one exchanged.
---@param a mori.Array
---@param axis integer?
---@return mori.Array
local function swap_with_last(a, axis)
  if not axis or axis == a.rank then
    return a
  elseif axis > a.rank then
    door.fail("axis = %d, but %s has axes 1 to %d", axis, door.show(a), a.rank)
  end
  local order = mori.range(1, a.rank)
  order[axis], order[a.rank] = a.rank, axis
  return a:transpose(order)
end

---A sorted copy, rising, with NaN last.
---@param options? mori.Along The last axis by default.
---@return mori.Array
function Array:sort(options)
  local axis = options and options.axis
  return swap_with_last(lines.sort(swap_with_last(self, axis)), axis)
end

---The indices that sort the array; equal elements keep their order.
---@param options? mori.Along The last axis by default.
---@return mori.Array
function Array:argsort(options)
  local axis = options and options.axis
  return swap_with_last(lines.argsort(swap_with_last(self, axis)), axis)
end

---@param low any
---@param high any
---@param share number
---@return any
local function between(low, high, share)
  return mori.where(mori.isfinite(high - low), low + share * (high - low), (1 - share) * low + share * high)
end

---The value below which a share of the elements lie, interpolated linearly; NaN if there is one.
---@param share mori.NonNegative From 0 to 1.
---@param options? mori.Along
---@return any
function Array:quantile(share, options)
  if share > 1 then
    door.fail("the share must be from 0 to 1, not %g", share)
  end
  local axis = options and options.axis
  local rows, n = swap_with_last(axis and self or self:flatten(), axis), count(self, axis, 0)
  local below, beyond = math.modf(1 + share * (n - 1))
  local sorted = swap_with_last(lines.sort(rows, below, below + 1), axis)
  local function at(index)
    return sorted:slice(table.unpack({ [axis or 1] = index }, 1, axis or 1))
  end
  local value = beyond > 0 and between(at(below), at(below + 1), beyond) or at(below)
  return mori.where(mori.isnan(at(n)), 0 / 0, value)
end

---The middle value.
---@param options? mori.Along
---@return any
function Array:median(options)
  return self:quantile(0.5, options)
end
