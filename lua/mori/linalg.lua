-- The linear algebra that is built from the native routines.
local door = require "mori.door"

---Dense linear algebra on real and complex arrays.
---@class mori.linalg
local linalg = door.namespace "mori.linalg"

---@class mori
local mori = door.namespace "mori"

---@class mori.Array
local Array = door.class "mori.Array"

---@param values mori.OperatorLike
---@param rank integer
---@param name string
---@return mori.Array
local function of_rank(values, rank, name)
  local a = mori.asarray(values, name)
  if a.rank ~= rank then
    door.fail("%s must be a %s, not %s", name, rank == 1 and "vector" or "matrix", door.show(a))
  end
  return a
end

---@param a mori.Array
---@return mori.Array # A view, if the matrix is dense.
local function diagonal(a)
  local rows, columns = table.unpack(a.shape)
  local count = math.min(rows, columns)
  return a:flatten():slice { 1, count > 0 and (count - 1) * (columns + 1) + 1 or 0, columns + 1 }
end

---The identity matrix, as an array.
---@param n mori.Count
---@return mori.Array
function mori.eye(n)
  local a = mori.zeros { n, n }
  diagonal(a):assign(1)
  return a
end

---The matrix product; see `linalg.matmul`.
---@param other mori.OperatorLike
---@return any
function Array:matmul(other)
  return linalg.matmul(self, other)
end

---The diagonal of a matrix, or the matrix that has a vector on its diagonal.
---@param values mori.OperatorLike
---@return mori.Array
function linalg.diag(values)
  local a = mori.asarray(values)
  if a.rank ~= 1 then
    return diagonal(of_rank(a, 2, "the argument")):copy()
  end
  local matrix = mori.zeros({ #a, #a }, a.type)
  diagonal(matrix):assign(a)
  return matrix
end

---The sum of the diagonal.
---@param a mori.OperatorLike
---@return any
function linalg.trace(a)
  return diagonal(of_rank(a, 2, "the argument")):sum()
end

---The inverse. To apply it to something, `solve` is faster and more accurate.
---@param a mori.OperatorLike
---@return mori.Array
function linalg.inv(a)
  local matrix = of_rank(a, 2, "the matrix")
  return linalg.solve(matrix, mori.eye(math.max(#matrix, 1)))
end

---The square root of the sum of the squared moduli.
---@param values mori.OperatorLike
---@return number
function linalg.norm(values)
  local sizes = mori.asarray(values):flatten():abs()
  local largest = #sizes > 0 and sizes:max() or 0
  if largest == 0 or not mori.isfinite(largest) then
    return largest
  end
  sizes = sizes / largest
  return largest * math.sqrt(linalg.matmul(sizes, sizes))
end

---The matrix of the products a[i] b[j]; nothing is conjugated.
---@param a mori.ArrayLike
---@param b mori.ArrayLike
---@return mori.Array
function linalg.outer(a, b)
  local column = of_rank(a, 1, "a")
  return column:reshape { #column, 1 } * of_rank(b, 1, "b")
end

---The Kronecker product of two matrices, or of two vectors.
---@param a mori.OperatorLike
---@param b mori.OperatorLike
---@return mori.Array
function linalg.kron(a, b)
  local left = mori.asarray(a, "a")
  if left.rank == 1 then
    return linalg.outer(left, mori.asarray(b, "b")):flatten()
  end
  local right = of_rank(b, 2, "b")
  local m, n = of_rank(left, 2, "a").shape, right.shape
  local products = left:reshape { m[1], 1, m[2], 1 } * right:reshape { 1, n[1], 1, n[2] }
  return products:reshape { m[1] * n[1], m[2] * n[2] }
end
