---A variable whose density is not Gaussian, as a rising function of one whose density is.
local mori = require "mori"

local shape = {}

---@class mori.langevin.Shape
---@field latent mori.Array Values of the Gaussian variable, which has the mean and variance of the data.
---@field values mori.Array What is measured at each.
---@field shares mori.Array Of the variance, in each Hermite polynomial from the first.

local BINS, REACH, NODES, DEGREE = 4096, 5, 401, 16
---A density is taken for Gaussian if this share of the variance is in the first polynomial.
local GAUSSIAN = 0.99
local TABLE_POINTS = 2001

---@param x mori.Array Values that do not fall.
---@param y mori.Array
---@param at mori.Array
---@return mori.Array
local function look_up(x, y, at)
  local rising = x + mori.linspace(0, 1e-11 * (x[#x] - x[1]), #x)
  return mori.interpolate{ x = rising, y = y, method = "linear", outside = "clamp" }(at)
end

---@param z mori.Array
---@param weights mori.Array
---@param values mori.Array
---@return mori.Array
local function hermite_shares(z, weights, values)
  local shares, before, polynomial = mori.zeros(DEGREE), mori.ones(#z), z
  local weighted = weights * (values - weights:matmul(values))
  for n = 1, DEGREE do
    shares[n] = weighted:matmul(polynomial) ^ 2
    before, polynomial = polynomial, (z * polynomial - math.sqrt(n) * before) / math.sqrt(n + 1)
  end
  return shares / shares:sum()
end

---@param s mori.Series
---@return mori.langevin.Shape? shape Nil if the density is nearly Gaussian.
function shape.measure(s)
  local spread = math.sqrt(s.variance)
  local histogram = mori.histogram{ series = s, bins = BINS,
    range = { math.max(s.min, s.mean - 4 * REACH * spread), math.min(s.max, s.mean + 4 * REACH * spread) } }
  local below = mori.concat{ { 0 }, histogram.counts:cumsum() / histogram.counts:sum() }
  local z = mori.linspace(-REACH, REACH, NODES)
  local weights = mori.exp(-z * z / 2)
  weights = weights / weights:sum()
  local values = look_up(below, histogram.edges, weights:cumsum() - weights / 2)
  local shares = hermite_shares(z, weights, values)
  return shares[1] < GAUSSIAN and { latent = s.mean + spread * z, values = values, shares = shares } or nil
end

---@param g mori.langevin.Shape
---@param x mori.Array
---@return mori.Array
function shape.apply(g, x)
  return look_up(g.latent, g.values, x)
end

---1 - rho of the Gaussian variable, from that of what is measured, whose rho is the sum of shares[n] rho^n.
---@param g? mori.langevin.Shape
---@param loss mori.Array
---@return mori.Array
function shape.latent_loss(g, loss)
  if not g then
    return loss
  end
  local latent, measured, highest = mori.linspace(0, 2, TABLE_POINTS), mori.zeros(TABLE_POINTS), 0
  for n, share in ipairs(g.shares) do
    measured = measured + share * (1 - (1 - latent) ^ n)
  end
  for k, value in ipairs(measured) do
    highest = math.max(highest, value)
    measured[k] = highest
  end
  return look_up(measured, latent, loss)
end

return shape
