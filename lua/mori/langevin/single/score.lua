---The derivative of the logarithm of a density, from a histogram. Lengths are in bins.
local basis = require "mori.langevin.basis"
local mori = require "mori"

local score = {}

local FEWEST_KNOTS, MOST_KNOTS = 4, 16
---A weak pull towards a straight line, in samples, for knots that have next to none.
local STIFFNESS = 4
---How far a score must depart from a Gaussian's to be believed at all, in units of what chance gives.
local DOUBT = 2

---The scores of the Gaussians that have the means and variances of the histograms, at the knots.
---@param count mori.Array [histogram][bin]
---@param knots integer
---@return mori.Array
local function gaussian(count, knots)
  local bins = count.shape[2]
  local share, centres = count / count:sum{ axis = 2 }:reshape{ -1, 1 }, mori.range(1, bins) - 0.5
  local mean = share:matmul(centres):reshape{ -1, 1 }
  local variance = (share * (centres - mean) ^ 2):sum{ axis = 2 }:reshape{ -1, 1 }
  return (mean - mori.linspace(0, bins, knots)) / (variance + 1 / 12)
end

---Score matching: the smooth s for which the mean of s f + f' over the samples vanishes for each f of a
---basis. It takes no model and no equilibrium, and coarsely rounded samples do it no harm.
---
---Wiggles that are only chance would bias a fit under loud noise. So what departs from a Gaussian, or on a
---circle from a uniform density, is shrunk by the share that chance accounts for.
---@param count mori.Array [histogram][bin], all of much the same samples.
---@param periodic boolean
---@return mori.Array score
---@return mori.Array slope Its derivative.
function score.match(count, periodic)
  local bins = count.shape[2]
  local knots = math.floor(math.min(math.max(count:sum{ axis = 2 }:max() ^ 0.2, FEWEST_KNOTS), MOST_KNOTS))
  local smooth = basis.knots(knots, 0, bins, periodic and bins or nil)
  local values = basis.evaluate(smooth, mori.linspace(0, bins, 2 * bins + 1))
  local f = values:slice({}, { 2, -2, 2 }):copy()
  local derivative = values:slice({}, { 3, -1, 2 }) - values:slice({}, { 1, -3, 2 })
  local stiffness, transposed = STIFFNESS * basis.roughness(smooth) + 1e-6 * mori.eye(knots), f:transpose()
  local function solve(n, right)
    return mori.linalg.solve((f * n):matmul(transposed) + stiffness, right)
  end

  local matched = {}
  for k, n in ipairs(count) do
    matched[k] = solve(n, -derivative:matmul(n))
  end
  local plain = periodic and 0 or gaussian(count, knots)
  local departure = mori.stack(matched) - plain
  local chance = mori.linalg.trace(solve(count[1], (derivative * count[1]):matmul(derivative:transpose())))
  local seen = count[1]:matmul(departure[1]:matmul(f) ^ 2)
  local coefficients = plain + departure * math.max(1 - DOUBT * chance / seen, 0)
  return coefficients:matmul(f), coefficients:matmul(derivative)
end

return score
