---Choosing the terms of a fit that the data ask for.
local mori = require "mori"

local sparse = {}

---A term is kept only if it is at least this many standard errors from zero.
local LEAST_SIGNIFICANCE = 3

---@param values number[]
---@param covariance number[][]
---@param kept integer[]
---@param spared? boolean Whether the first term is left out of the search.
---@return integer? position In `kept`.
---@return number square Of its distance from zero, in standard errors.
local function weakest(values, covariance, kept, spared)
  local position, least = nil, math.huge
  for k, term in ipairs(kept) do
    local square = values[term] ^ 2 / covariance[term][term]
    if square >= 0 and square < least and not (spared and term == 1) then
      position, least = k, square
    end
  end
  return position, least
end

---Updates the estimates of the kept terms and their covariance, given that `dropped` is zero.
---@param values number[]
---@param covariance number[][]
---@param kept integer[]
---@param dropped integer
local function condition(values, covariance, kept, dropped)
  for _, i in ipairs(kept) do
    local pull = covariance[i][dropped] / covariance[dropped][dropped]
    values[i] = values[i] - pull * values[dropped]
    for _, j in ipairs(kept) do
      covariance[i][j] = covariance[i][j] - pull * covariance[dropped][j]
    end
  end
end

---Backward elimination: drops the least significant term for as long as that lowers the Bayesian
---information criterion, which Wald's statistic approximates.
---@param coefficients mori.ArrayLike
---@param covariance mori.ArrayLike
---@param samples number
---@param needed? boolean Whether the first term, a constant diffusion, stays however uncertain it is.
---@return integer[] kept In increasing order.
---@return mori.Array coefficients Of those, given that the rest are zero.
---@return mori.Array covariance Likewise.
function sparse.select(coefficients, covariance, samples, needed)
  local values, spread = mori.asarray(coefficients):totable(), mori.asarray(covariance):totable()
  local threshold = math.max(math.log(samples), LEAST_SIGNIFICANCE ^ 2)
  local kept = {}
  for term = 1, #values do
    kept[term] = term
  end
  local position, square = weakest(values, spread, kept, needed)
  while position and square < threshold do
    condition(values, spread, kept, table.remove(kept, position))
    position, square = weakest(values, spread, kept, needed)
  end
  return kept, mori.array(values):take(kept), mori.array(spread):take(kept):take(kept, { axis = 2 })
end

return sparse
