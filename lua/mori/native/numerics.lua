---@meta mori.native.numerics

---Least squares, splines and quadrature.
---@class mori.native.numerics
local native = {}

---@class mori.native.numerics.Minimum
---@field parameters mori.Array
---@field cost number The sum of squares.
---@field converged boolean
---@field covariance? mori.Array The inverse of J^T J, if there is one.
---@field undetermined? integer Otherwise, the parameter that is most to blame.

---Minimises the sum of ((model(p) - y) / error)². It does not raise for want of convergence.
---@param model fun(p: mori.Array): mori.ArrayLike
---@param start mori.ArrayLike
---@param options table `y`, `error`, `iterations` and `tol`, each optional.
---@return mori.native.numerics.Minimum
function native.least_squares(model, start, options) end

---Checks the knots, and fills the array `slopes` in place.
---@param spline mori.Interpolant
function native.make_spline(spline) end

---The derivative of this order or, for -1, the integral from the first knot.
---@param spline mori.Interpolant
---@param x number|mori.ArrayLike
---@param order integer
---@return any
function native.evaluate_spline(spline, x, order) end

---@param f fun(x: number): number
---@param options table `from`, `to`, `points` and `tol`.
---@param wave "none"|"cos"|"sin"
---@param frequency number
---@return number value
---@return number error
function native.integrate(f, options, wave, frequency) end

---@param samples table `x` and `y`.
---@param trapezium boolean
---@return number value
---@return number error
function native.integrate_samples(samples, trapezium) end

return native
