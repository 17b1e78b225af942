local door = require "mori.door"
local mori = require "mori"

---Density matrices as real channels, and back.
---
---A Hermitian matrix is kept as Re + Im: the symmetric part is Re, the other Im, and lengths are unchanged.
local density = {}

---How far a matrix may be from Hermitian, or its trace from 1. Sampling noise stays below it.
local SLACK = 0.2

---@param matrices mori.Array [matrix][n][n]
---@return mori.Array
local function transposed(matrices)
  return matrices:transpose{ 1, 3, 2 }
end

---@param matrices mori.Array [matrix][n][n]
---@param name string
---@return mori.Array channels [matrix][n n]
function density.encode(matrices, name)
  local count, n = #matrices, matrices.shape[2]
  local adjoint = transposed(matrices):conj()
  local asymmetry = mori.abs(matrices - adjoint):max()
  local hermitian = (matrices + adjoint) / 2
  local channels = (hermitian:real() + hermitian:imag()):reshape{ count, n * n }
  local drift = mori.abs(channels:slice({}, { 1, n * n, n + 1 }):sum{ axis = 2 } - 1):max()
  if asymmetry > SLACK or drift > SLACK then
    door.fail("%s holds matrices that are not density matrices: traces miss 1 by up to %.2g, and elements miss "
      .. "Hermitian by %.2g. Give other data as real [trajectory][time][channel].", name, drift, asymmetry)
  end
  return channels
end

---The nearest weights that are not negative and add up to 1.
---@param ascending mori.Array
---@return mori.Array
local function onto_simplex(ascending)
  local sum, shift = 0, 0
  for kept = 1, #ascending do
    local value = ascending[#ascending + 1 - kept]
    sum = sum + value
    if value > (sum - 1) / kept then
      shift = (sum - 1) / kept
    end
  end
  return mori.maximum(ascending - shift, 0)
end

---@param channels mori.Array [matrix][n n]
---@param n integer
---@return mori.Array matrices Hermitian, [matrix][n][n].
function density.hermitian(channels, n)
  local sums = channels:reshape{ #channels, n, n }
  return (sums + transposed(sums)) / 2 + (sums - transposed(sums)) * mori.complex(0, 0.5)
end

---The nearest density matrices, in the Frobenius norm.
---@param channels mori.Array [matrix][n n]
---@param n integer
---@return mori.Array matrices [matrix][n][n]
function density.decode(channels, n)
  local matrices = density.hermitian(channels, n)
  for k = 1, #matrices do
    local values, vectors = mori.linalg.eigh(matrices[k])
    matrices[k] = mori.linalg.matmul(vectors * onto_simplex(values), vectors:conj():transpose())
  end
  return (matrices + transposed(matrices):conj()) / 2
end

---The standard deviation of each complex element, from those of the channels.
---@param deviations mori.Array [matrix][n n]
---@param n integer
---@return mori.Array
function density.std(deviations, n)
  local squares = (deviations * deviations):reshape{ #deviations, n, n }
  return mori.sqrt((squares + transposed(squares)) / 2)
end

return density
