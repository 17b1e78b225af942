local door = require "mori.door"
local native = require "mori.native.numerics"

---@class mori
local mori = door.namespace "mori"

---A curve through points. Call it with a number or an array.
---@class mori.Interpolant
---@field x mori.Array
---@field y mori.Array
---@field slopes? mori.Array At the points.
---@field method mori.InterpolationMethod
---@field outside "error"|"clamp"|"zero"
---@overload fun(x: number|mori.ArrayLike): any
local Interpolant = door.class("mori.Interpolant", { version = 1 })

---"cubic" is the not-a-knot spline. "monotone" never overshoots the points. "periodic" is a cubic
---spline that repeats; its last y must equal its first.
---@alias mori.InterpolationMethod "cubic"|"linear"|"monotone"|"periodic"

---@class mori.Interpolate
---@field x mori.ArrayLike Rising or falling, and not necessarily evenly.
---@field y mori.ArrayLike
---@field method? mori.InterpolationMethod Default "cubic".
---@field outside? "error"|"clamp"|"zero" Beyond the points: an error (the default), the nearest y, or 0.

---A curve through the points (x, y).
---@param options mori.Interpolate
---@return mori.Interpolant
function mori.interpolate(options)
  local x, y = mori.asarray(options.x, "x"), mori.asarray(options.y, "y")
  if x.rank ~= 1 or y.rank ~= 1 or #x ~= #y or #x < 2 then
    door.fail("x has the shape %s and y %s; they must be lists of the same length, 2 or more",
      table.concat(x.shape, " x "), table.concat(y.shape, " x "))
  end
  if x.type == "real" and x[1] > x[2] and x[1] > x[#x] then
    x, y = x:slice{ #x, 1, -1 }, y:slice{ #y, 1, -1 }
  end
  local method = options.method or "cubic"
  local curve = { x = x:copy(), y = y:copy(), method = method, outside = options.outside or "error" }
  curve.slopes = method ~= "linear" and mori.zeros(#x) or nil
  native.make_spline(curve)
  return setmetatable(curve, Interpolant --[[@as table]])
end

---@param x number|mori.ArrayLike
---@return number|mori.Array
function Interpolant:__call(x)
  return native.evaluate_spline(self, x, 0)
end

---The curve's first or second derivative.
---@param x number|mori.ArrayLike
---@param order? 1|2 Default 1.
---@return number|mori.Array
function Interpolant:derivative(x, order)
  return native.evaluate_spline(self, x, order or 1)
end

---The curve's integral. An array of upper limits gives the running integral.
---@param from? number Default: the least x.
---@param to? number|mori.ArrayLike Default: the greatest x.
---@return number|mori.Array
function Interpolant:integral(from, to)
  local upper = native.evaluate_spline(self, to or self.x[#self.x], -1)
  return from and upper - native.evaluate_spline(self, from, -1) or upper
end

---A cautious estimate of the largest error between the points: by how much a curve through every
---other point misses the rest. For a smooth function it is 4 (linear) to 16 (cubic) times the truth.
---@return number
function Interpolant:error()
  local count = #self.x
  if count < 3 then
    door.fail("2 points say nothing of the error. Give 3 or more.")
  end
  local kept = mori.minimum(mori.range(1, count + 1 - count % 2, 2), count)
  local coarser = mori.interpolate{ x = self.x:take(kept), y = self.y:take(kept), method = self.method }
  return mori.abs(coarser(self.x) - self.y):max()
end

---@return string
function Interpolant:__tostring()
  return ("%s interpolant through %d points from %g to %g"):format(self.method, #self.x, self.x[1], self.x[#self.x])
end
