---@meta mori.native.linalg

---@class mori.linalg
local linalg = {}

---The matrix product. A vector is a row on the left and a column on the right; nothing is conjugated.
---@param a mori.OperatorLike
---@param b mori.OperatorLike
---@return any product An array, or a number for two vectors.
function linalg.matmul(a, b) end

---The x of a x = b. A matrix that is singular to working precision is an error.
---@param a mori.OperatorLike
---@param b mori.OperatorLike A vector, or a column for each right side.
---@return mori.Array
function linalg.solve(a, b) end

---The x of least norm among those that minimise |a x - b|.
---@param a mori.OperatorLike
---@param b mori.OperatorLike
---@param cutoff? mori.NonNegative Singular values below this share of the largest count as zero.
---By default, rounding error times the longer side.
---@return mori.Array x
---@return integer rank
function linalg.lstsq(a, b, cutoff) end

---The determinant.
---@param a mori.OperatorLike
---@return any
function linalg.det(a) end

---The lower triangular L of a = L L^H, for a Hermitian positive definite matrix.
---@param a mori.OperatorLike
---@return mori.Array
function linalg.cholesky(a) end

---a = q r, with orthonormal columns in q and an upper triangular r.
---@param a mori.OperatorLike
---@return mori.Array q
---@return mori.Array r
function linalg.qr(a) end

---a = u diag(s) vh, with as many singular values, falling, as the shorter side.
---@param a mori.OperatorLike
---@return mori.Array u
---@return mori.Array s
---@return mori.Array vh
function linalg.svd(a) end

---The rising eigenvalues of a Hermitian matrix, and its eigenvectors as columns.
---@param a mori.OperatorLike
---@return mori.Array values
---@return mori.Array vectors
function linalg.eigh(a) end

---The eigenvalues of any square matrix, and its right eigenvectors as columns; both complex.
---@param a mori.OperatorLike
---@return mori.Array values
---@return mori.Array vectors
function linalg.eig(a) end

---The matrix exponential.
---@param a mori.OperatorLike
---@return mori.Array
function linalg.expm(a) end

return linalg
