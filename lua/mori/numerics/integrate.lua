local door = require "mori.door"
local native = require "mori.native.numerics"

---@class mori
local mori = door.namespace "mori"

---Either a function `f` with its limits, or samples `x` and `y`.
---@class mori.Integrate
---@field f? fun(x: number): number
---@field from? mori.Float The limits may be `-math.huge` and `math.huge`.
---@field to? mori.Float
---@field points? mori.ArrayLike Where f has a narrow peak, a jump or an integrable singularity.
---@field cos? number Integrates f(x) cos(wx) with this w, however fast it turns.
---@field sin? number Integrates f(x) sin(wx).
---@field tol? mori.Positive The relative error. Default 1e-10.
---@field x? mori.ArrayLike
---@field y? mori.ArrayLike
---@field method? "simpson"|"trapezium" The rule for samples, which may be uneven. Default "simpson".

---A definite integral, and an estimate of its absolute error. For samples, that is the change when
---every other one is left out. An integral that diverges or misses `tol` is an error.
---@param options mori.Integrate
---@return number value
---@return number error
function mori.integrate(options)
  if not options.f then
    if options.from or options.to or options.points or options.cos or options.sin or options.tol then
      door.fail("without f, only x, y and method apply. For part of the samples, use interpolate{ x, y }:integral.")
    end
    return native.integrate_samples(options, options.method == "trapezium")
  elseif not (options.from and options.to) or options.x or options.y or options.method then
    door.fail("a function f takes the limits from and to, and no x, y or method")
  elseif options.cos and options.sin then
    door.fail("give cos or sin, not both")
  end
  local wave = options.cos and "cos" or options.sin and "sin" or "none"
  return native.integrate(options.f, options, wave, options[wave] or 0)
end
