---@meta mori.native.elementwise
-- Each function takes numbers or arrays, broadcasts them and works element by element.

---@class mori
local mori = {}

---The absolute value, or modulus.
---@param x mori.Values
---@return any
function mori.abs(x) end

----1, 0 or 1.
---@param x mori.Values
---@return any
function mori.sign(x) end

---The whole number at or below.
---@param x mori.Values
---@return any
function mori.floor(x) end

---The whole number at or above.
---@param x mori.Values
---@return any
function mori.ceil(x) end

---The nearest whole number; halves go to the even one.
---@param x mori.Values
---@return any
function mori.round(x) end

---The real part.
---@param x mori.Values
---@return any
function mori.real(x) end

---The imaginary part.
---@param x mori.Values
---@return any
function mori.imag(x) end

---The complex conjugate.
---@param x mori.Values
---@return any
function mori.conj(x) end

---The phase, from -pi to pi.
---@param x mori.Values
---@return any
function mori.angle(x) end

---The square root; NaN for a negative real number.
---@param x mori.Values
---@return any
function mori.sqrt(x) end

---The exponential of each element. For an operator, use `A:exp()`.
---@param x mori.Values|mori.Operator
---@return any
function mori.exp(x) end

---exp(x) - 1, accurate near 0.
---@param x mori.Values
---@return any
function mori.expm1(x) end

---The natural logarithm.
---@param x mori.Values
---@return any
function mori.log(x) end

---log(1 + x), accurate near 0.
---@param x mori.Values
---@return any
function mori.log1p(x) end

---The logarithm to base 10.
---@param x mori.Values
---@return any
function mori.log10(x) end

---The sine.
---@param x mori.Values
---@return any
function mori.sin(x) end

---The cosine.
---@param x mori.Values
---@return any
function mori.cos(x) end

---The tangent.
---@param x mori.Values
---@return any
function mori.tan(x) end

---The inverse sine.
---@param x mori.Values
---@return any
function mori.asin(x) end

---The inverse cosine.
---@param x mori.Values
---@return any
function mori.acos(x) end

---The inverse tangent.
---@param x mori.Values
---@return any
function mori.atan(x) end

---The hyperbolic sine.
---@param x mori.Values
---@return any
function mori.sinh(x) end

---The hyperbolic cosine.
---@param x mori.Values
---@return any
function mori.cosh(x) end

---The hyperbolic tangent.
---@param x mori.Values
---@return any
function mori.tanh(x) end

---The error function.
---@param x mori.Values
---@return any
function mori.erf(x) end

---Whether a value is NaN.
---@param x mori.Values
---@return any
function mori.isnan(x) end

---Whether a value is neither NaN nor infinite.
---@param x mori.Values
---@return any
function mori.isfinite(x) end

---The angle of the point (x, y), from -pi to pi.
---@param y mori.Values
---@param x mori.Values
---@return any
function mori.atan2(y, x) end

---The lesser of each pair; NaN if either is.
---@param a mori.Values
---@param b mori.Values
---@return any
function mori.minimum(a, b) end

---The greater of each pair; NaN if either is.
---@param a mori.Values
---@param b mori.Values
---@return any
function mori.maximum(a, b) end

---re + i im, for numbers or arrays.
---@param re mori.Values
---@param im mori.Values
---@return any
function mori.complex(re, im) end

---`yes` where the mask is true, and `no` elsewhere.
---@param mask mori.Values
---@param yes mori.Values
---@param no mori.Values
---@return any
function mori.where(mask, yes, no) end

---@class mori.Array
local Array = {}

---The mask of elements that are < x.
---@param x mori.Values
---@return mori.Array
function Array:lt(x) end

---The mask of elements that are <= x.
---@param x mori.Values
---@return mori.Array
function Array:le(x) end

---The mask of elements that are > x.
---@param x mori.Values
---@return mori.Array
function Array:gt(x) end

---The mask of elements that are >= x.
---@param x mori.Values
---@return mori.Array
function Array:ge(x) end

---The mask of elements that are == x.
---@param x mori.Values
---@return mori.Array
function Array:eq(x) end

---The mask of elements that are ~= x.
---@param x mori.Values
---@return mori.Array
function Array:ne(x) end

---`mori.abs` of each element.
---@return mori.Array
function Array:abs() end

---`mori.floor` of each element.
---@return mori.Array
function Array:floor() end

---`mori.round` of each element.
---@return mori.Array
function Array:round() end

---`mori.real` of each element.
---@return mori.Array
function Array:real() end

---`mori.imag` of each element.
---@return mori.Array
function Array:imag() end

---`mori.conj` of each element.
---@return mori.Array
function Array:conj() end

---`mori.angle` of each element.
---@return mori.Array
function Array:angle() end

---`mori.sqrt` of each element.
---@return mori.Array
function Array:sqrt() end

---`mori.exp` of each element.
---@return mori.Array
function Array:exp() end

---`mori.log` of each element.
---@return mori.Array
function Array:log() end

---`mori.sin` of each element.
---@return mori.Array
function Array:sin() end

---`mori.cos` of each element.
---@return mori.Array
function Array:cos() end

---`mori.isnan` of each element.
---@return mori.Array
function Array:isnan() end

---`mori.isfinite` of each element.
---@return mori.Array
function Array:isfinite() end

---@class mori.Complex
local Complex = {}

---The absolute value, or modulus.
---@return number
function Complex:abs() end

---The phase, from -pi to pi.
---@return number
function Complex:angle() end

---The complex conjugate.
---@return mori.Complex
function Complex:conj() end

return mori
