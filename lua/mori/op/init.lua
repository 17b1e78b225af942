-- Operators: square complex matrices with matrix arithmetic.
local door = require "mori.door"
local mori = require "mori"
local native = require "mori.native.array"

local linalg, as_operator = mori.linalg, native.as_operator

---Quantum operators and states. `op(matrix)` makes an operator from a copy of a square matrix.
---@class mori.op
---@overload fun(matrix: mori.OperatorLike): mori.Operator
local op = door.namespace "mori.op"

---A square complex matrix. `*`, `^` and `:exp()` are matrix functions, and a number that is added means that
---multiple of the identity. `A * ket` is a vector. `A[i][j]` is an element and `#A` the number of levels.
---@class mori.Operator
---@field shape integer[]
---@field [integer] mori.Array
---@operator add(any): mori.Operator
---@operator sub(any): mori.Operator
---@operator mul(any): mori.Operator
---@operator div(any): mori.Operator
---@operator pow(number): mori.Operator
---@operator unm: mori.Operator
---@operator len: integer
local Operator = door.class("mori.Operator", {})

-- How far from its adjoint, relative to its largest element, rounding may leave a Hermitian operator.
local HERMITIAN = 1e-10

---@param matrix mori.OperatorLike
---@return mori.Operator
function op.__call(_, matrix)
  door.check("mori.OperatorLike", matrix, "the matrix")
  return as_operator(mori.array(matrix, "complex"))
end

---@param matrix mori.Scalar[][]
---@return mori.Operator
local function constant(matrix)
  return native.freeze(as_operator(matrix))
end

---Pauli's x. Like the other constants, it is read-only.
op.sx = constant { { 0, 1 }, { 1, 0 } }

---Pauli's y.
op.sy = constant { { 0, mori.complex(0, -1) }, { mori.complex(0, 1), 0 } }

---Pauli's z; the first level has sz = +1.
op.sz = constant { { 1, 0 }, { 0, -1 } }

---The identity on n levels.
---@param n mori.Count
---@return mori.Operator
function op.identity(n)
  return as_operator(mori.eye(n))
end

---The zero operator on n levels, to be filled by `A[i][j] = x`.
---@param n mori.Count
---@return mori.Operator
function op.zeros(n)
  return as_operator(mori.zeros({ n, n }, "complex"))
end

---|k><k| on n levels or, with `l`, |k><l|.
---@param n mori.Count
---@param k mori.Index
---@param l? mori.Index
---@return mori.Operator
function op.projector(n, k, l)
  if math.max(k, l or k) > n then
    door.fail("there is no level %d among %d; levels count from 1", math.max(k, l or k), n)
  end
  local projector = op.zeros(n)
  projector[k][l or k] = 1
  return projector
end

---The operator with these values on its diagonal.
---@param values mori.ArrayLike
---@return mori.Operator
function op.diag(values)
  return as_operator(linalg.diag(values))
end

---The tensor product of operators, or of kets. The first factor's index varies slowest.
---@param first mori.OperatorLike
---@param ... mori.OperatorLike
---@return any
function op.kron(first, ...)
  local product = mori.array(first)
  for _, factor in ipairs { ... } do
    product = linalg.kron(product, factor)
  end
  return product.rank == 1 and product or as_operator(product)
end

---A B - B A.
---@param A mori.Operator
---@param B mori.Operator
---@return mori.Operator
function op.commutator(A, B)
  return A * B - B * A
end

---The elements as an array, which shares them.
---@return mori.Array
function Operator:array()
  return mori.asarray(self)
end

---An operator with the same elements and memory of its own.
---@return mori.Operator
function Operator:copy()
  return op(self)
end

---The elements as nested tables of complex numbers.
---@return table
function Operator:totable()
  return self:array():totable()
end

---The adjoint.
---@return mori.Operator
function Operator:dag()
  return as_operator(self:array():transpose():conj())
end

---The transpose.
---@return mori.Operator
function Operator:transpose()
  return op(self:array():transpose())
end

---The complex conjugate of each element.
---@return mori.Operator
function Operator:conj()
  return as_operator(self:array():conj())
end

---The sum of the diagonal.
---@return mori.Complex
function Operator:trace()
  return linalg.trace(self)
end

---The Frobenius norm.
---@return number
function Operator:norm()
  return linalg.norm(self)
end

---Whether the operator equals its adjoint, to within 1e-10 of its largest element.
---@return boolean
function Operator:is_hermitian()
  local matrix = self:array()
  return (matrix - matrix:transpose():conj()):abs():max() <= HERMITIAN * matrix:abs():max()
end

---The rising eigenvalues of a Hermitian operator, and its eigenvectors as the columns of an array.
---@return mori.Array values
---@return mori.Array vectors
function Operator:eigh()
  return linalg.eigh(self)
end

---The matrix exponential.
---@return mori.Operator
function Operator:exp()
  return as_operator(linalg.expm(self))
end

---A function of a Hermitian operator, through its eigenvalues.
---@param f fun(x: number): mori.Scalar
---@return mori.Operator
function Operator:apply(f)
  local values, vectors = linalg.eigh(self)
  return as_operator(linalg.matmul(vectors * values:map(f), vectors:transpose():conj()))
end

---@param value any
---@return boolean
local function is_scalar(value)
  return type(value) == "number" or door.class_name(value) == "mori.Complex"
end

---The matrices of two operands, one of which is an operator and the other an operator too.
---@param a any
---@param b any
---@return mori.Array, mori.Array
local function matrices(a, b)
  for _, operand in ipairs { a, b } do
    if door.class_name(operand) ~= "mori.Operator" then
      door.fail("cannot combine an operator with %s; use op(a) for matrix arithmetic, or A:array() to work "
        .. "element by element", door.show(operand))
    end
  end
  if #a ~= #b then
    door.fail("the operators have %d and %d levels; extend one with op.kron and op.identity", #a, #b)
  end
  return a:array(), b:array()
end

---The matrices of the terms of a sum, in which a number stands for a multiple of the identity.
---@param a any
---@param b any
---@return mori.Array, mori.Array
local function terms(a, b)
  if is_scalar(a) then
    return a * mori.eye(#b), b:array()
  elseif is_scalar(b) then
    return a:array(), b * mori.eye(#a)
  end
  return matrices(a, b)
end

---@param a any
---@param b any
function Operator.__add(a, b)
  local left, right = terms(a, b)
  return as_operator(left + right)
end

---@param a any
---@param b any
function Operator.__sub(a, b)
  local left, right = terms(a, b)
  return as_operator(left - right)
end

function Operator:__unm()
  return as_operator(-self:array())
end

---@param a any
---@param b any
function Operator.__mul(a, b)
  if is_scalar(a) or is_scalar(b) then
    return as_operator(is_scalar(a) and a * b:array() or a:array() * b)
  elseif door.class_name(b) == "mori.Array" and b.rank == 1 or type(b) == "table" and is_scalar(b[1]) then
    return linalg.matmul(a, b)
  end
  return as_operator(linalg.matmul(matrices(a, b)))
end

---@param a any
---@param b any
function Operator.__div(a, b)
  if not is_scalar(b) then
    door.fail("an operator can be divided by a number only; multiply by B^-1 for an inverse")
  end
  return as_operator(a:array() / b)
end

---@param A any
---@param power any
function Operator.__pow(A, power)
  door.check("number", power, "the power of an operator")
  if power ~= math.floor(power) then
    local floor = -HERMITIAN * A:norm()
    return A:apply(function(x)
      return x >= floor and math.max(x, 0) ^ power or mori.complex(x, 0) ^ power
    end)
  end
  local result, square, left = op.identity(#A), power < 0 and as_operator(linalg.inv(A)) or A, math.abs(power)
  while left > 0 do
    result = left % 2 == 1 and result * square or result
    left = left // 2
    square = left > 0 and square * square or square
  end
  return result
end

---@param other any
---@return boolean
function Operator:__eq(other)
  return door.class_name(other) == "mori.Operator" and self:array() == other:array()
end
