local mori = require "mori"
local support = require "support"
local near, fails = support.near, support.fails

local function distance(a, b, sigma, power)
  return (mori.abs((a - b) / sigma) ^ power):sum()
end

local function matern(linear, quadratic, factor)
  return function(a, b, sigma)
    local s = math.sqrt(factor * distance(a, b, sigma, 2))
    return (1 + linear * s + quadratic * s * s) * math.exp(-s)
  end
end

local KERNELS = {
  { { kernel = "gaussian" }, function(a, b, sigma) return math.exp(-distance(a, b, sigma, 2) / 2) end },
  { { kernel = "laplacian" }, function(a, b, sigma) return math.exp(-distance(a, b, sigma, 1)) end },
  { { kernel = "matern", nu = 0.5 }, matern(0, 0, 1) },
  { { kernel = "matern", nu = 1.5 }, matern(1, 0, 3) },
  { { kernel = "matern" }, matern(1, 1 / 3, 5) },
  { { kernel = "periodic", period = 0.7 }, function(a, b, sigma)
    return math.exp(-2 * distance(mori.sin(math.pi * (a - b) / 0.7), 0, sigma, 2))
  end },
  { { kernel = "linear" }, function(a, b, sigma) return (a * b / sigma ^ 2):sum() end },
}

local function gram(k, a, b, sigma)
  local matrix = mori.zeros{ #a, #b }
  for i = 1, #a do
    for j = 1, #b do
      matrix[i][j] = k(a[i], b[j], sigma)
    end
  end
  return matrix
end

local function with(base, extra)
  local merged = {}
  for _, part in ipairs{ base, extra } do
    for key, value in pairs(part) do
      merged[key] = value
    end
  end
  return merged
end

local function smooth(x)
  return mori.sin(3 * x:slice({}, 1)) * mori.cos(2 * x:slice({}, 2))
end

local stream = 0
local function uniform(shape)
  stream = stream + 1
  return mori.random.uniform{ shape = shape, seed = 1, stream = stream }
end

describe("mori.krr.fit", function()
  local x, y, elsewhere = uniform{ 53, 3 }, uniform{ 53, 26 }, uniform{ 9, 3 }
  local weights, sigma = 0.5 + uniform(53), mori.array{ 0.5, 1, 2 }

  for _, case in ipairs(KERNELS) do
    local choice, k = table.unpack(case)
    for _, solver in ipairs{ "exact", "lowrank" } do
      it(("solves the %s %s system as defined, %s"):format(choice.kernel, choice.nu or "", solver), function()
        local tol = solver == "lowrank" and 1e-13 or nil
        local fit = mori.krr.fit(with(choice, {
          x = x, y = y, sigma = sigma, ridge = 0.01, weights = weights, solver = solver, tol = tol,
        }))
        local matrix = gram(k, x, x, sigma) + mori.eye(53) * 0.01 / weights
        local cross = gram(k, elsewhere, x, sigma)
        local alpha = mori.linalg.solve(matrix, y)
        near(fit:predict(elsewhere), mori.linalg.matmul(cross, alpha), 1e-7)
        near(fit:predict(elsewhere[2]), mori.linalg.matmul(cross, alpha)[2], 1e-7)
        near(fit:amplitude(), (y * alpha):mean{ axis = 1 }, 1e-6)
        local explained = (cross * mori.linalg.solve(matrix, cross:transpose()):transpose()):sum{ axis = 2 }
        near(fit:variance(elsewhere[4]), k(elsewhere[4], elsewhere[4], sigma) - explained[4], 1e-9)
      end)
    end
  end

  it("leaves a residual of ridge times the coefficients, at sizes around its tiles and blocks", function()
    for _, rows in ipairs{ 1, 2, 23, 24, 25, 191, 193, 700 } do
      local inputs = uniform{ rows, 2 }
      local fit = mori.krr.fit{ x = inputs, y = smooth(inputs), sigma = 0.1, ridge = 1e-3 }
      near(smooth(inputs) - fit:predict(inputs), 1e-3 * fit.coefficients:reshape{ rows }, 1e-10)
    end
  end)

  it("gives the same predictions for inputs offset by 1e8", function()
    local grid = (x + 1e8) - 1e8
    for _, solver in ipairs{ "exact", "lowrank" } do
      local centred = mori.krr.fit{ x = grid, y = smooth(grid), solver = solver }
      local offset = mori.krr.fit{ x = grid + 1e8, y = smooth(grid), solver = solver }
      near(offset:predict(grid + 1e8), centred:predict(grid), 1e-10)
    end
  end)

  it("ignores a constant input, and a row of weight zero", function()
    local plain = mori.krr.fit{ x = x, y = y, sigma = 1, ridge = 0.1 }
    local function padded(rows) return mori.concat({ rows, mori.zeros{ #rows, 1 } + 7 }, { axis = 2 }) end
    near(mori.krr.fit{ x = padded(x), y = y, sigma = 1, ridge = 0.1 }:predict(padded(x)), plain:predict(x), 1e-12)
    local some = mori.concat{ mori.zeros(53) + 1, mori.zeros(9) }
    local more = { x = mori.concat{ x, elsewhere }, y = mori.concat{ y, y:slice{ 1, 9 } }, weights = some }
    near(mori.krr.fit(with(more, { sigma = 1, ridge = 0.1 })):predict(x), plain:predict(x), 1e-12)
    near(mori.krr.fit{ x = { 2, 2, 2, 2 }, y = { 5, 5, 5, 5 } }:predict(2), 5, 1e-4)
  end)

  it("cross-validates as refitting does", function()
    local groups = mori.zeros(53)
    for i = 1, 53 do
      groups[i] = i <= 40 and 7 or i % 3
    end
    for _, settings in ipairs{
      { solver = "exact" }, { solver = "lowrank", tol = 1e-13 }, { solver = "lowrank", kernel = "linear" },
    } do
      local options = with(settings, { x = x, y = y, sigma = 1, ridge = 0.05, weights = weights })
      local fit = mori.krr.fit(options)
      for _, row in ipairs{ 3, 47 } do
        local alone, together = weights:copy(), mori.where(groups:eq(groups[row]), 0, weights)
        alone[row] = 0
        near(fit:cross_validate().errors[row],
          y[row] - mori.krr.fit(with(options, { weights = alone })):predict(x[row]), 1e-7)
        near(fit:cross_validate{ groups = groups }.errors[row],
          y[row] - mori.krr.fit(with(options, { weights = together })):predict(x[row]), 1e-7)
      end
    end
  end)

  it("does not tune for the noise in rows that appear twice", function()
    local t = mori.linspace(0, 3, 60)
    local noisy = mori.sin(t) + 0.05 * mori.random.normal{ shape = 60, seed = 1 }
    local fit = mori.krr.fit{ x = mori.concat{ t, t }, y = mori.concat{ noisy, noisy } }
    near(fit:predict(t + 0.025), mori.sin(t + 0.025), 0.06)
  end)

  it("tunes what is left out", function()
    local inputs, fresh = uniform{ 150, 3 }, uniform{ 50, 3 }
    near(mori.krr.fit{ x = inputs, y = smooth(inputs) }:predict(fresh), smooth(fresh), 5e-3)
    local each = mori.krr.fit{ x = inputs, y = smooth(inputs), sigma = "each" }
    assert.is_true(each.sigma[3] > 10 * each.sigma[1])
    local noisy = mori.krr.fit{ x = inputs, y = smooth(inputs) + 0.1 * mori.random.normal{ shape = 150, seed = 2 } }
    near(noisy:cross_validate().rmse, 0.11, 0.03)
    local t = 10 * uniform(80)
    near(mori.krr.fit{ x = t, y = mori.exp(mori.sin(2 * math.pi * t / 1.7)), kernel = "periodic" }:predict(17), 1, 0.2)
  end)

  it("turns to low rank for many rows, and agrees with the function", function()
    local inputs = uniform{ 30000, 2 }
    local fit = mori.krr.fit{ x = inputs, y = smooth(inputs), sigma = 0.7, ridge = 1e-9 }
    assert.equal("lowrank", fit.solver)
    assert.is_true(fit.converged and fit.rank < 100 and fit.residual <= 1e-11)
    near(fit:predict(x:slice({}, { 1, 2 })), smooth(x), 1e-5)
  end)

  it("matches the exact fit at a rank above a thousand", function()
    local inputs = uniform{ 1300, 3 }
    local options = { x = inputs, y = smooth(inputs), kernel = "matern", sigma = 0.3, ridge = 1e-4 }
    local fit = mori.krr.fit(with(options, { solver = "lowrank", tol = 1e-12 }))
    assert.is_true(fit.rank > 1100)
    near(fit:predict(x), mori.krr.fit(options):predict(x), 1e-8)
  end)

  it("says when a given rank falls short", function()
    local fit = mori.krr.fit{ x = x, y = y, sigma = 0.1, ridge = 1e-8, rank = 10 }
    assert.is_false(fit.converged)
    assert.matches("rank 10, residual 0%.%d+, SHORT", tostring(fit))
  end)

  it("raises when low rank cannot reach tol", function()
    fails(function()
      mori.krr.fit{ x = uniform(500), y = uniform(500), sigma = 1, ridge = 1, solver = "lowrank", tol = 1e-30 }
    end, "falls short")
  end)

  it("is the same after a save and a load, and after its data are changed", function()
    local inputs, path = x:copy(), support.scratch("fit.h5")
    local fit = mori.krr.fit{ x = inputs, y = y, sigma = 1, ridge = 1e-4, solver = "lowrank" }
    inputs[1][1] = 9
    mori.save(path, fit)
    near(mori.load(path):predict(elsewhere), fit:predict(elsewhere), 0)
    near(mori.load(path):variance(elsewhere), fit:variance(elsewhere), 1e-12)
  end)

  it("names bad input", function()
    local good = { x = { 1, 2, 3 }, y = { 1, 4, 9 }, sigma = 1, ridge = 0 }
    for _, case in ipairs{
      { { x = { 1, 2, 1 } }, "row 3 duplicates" },
      { { y = { 1, 0 / 0, 3 } }, "y[2]" },
      { { y = { 1, 2 } }, "y has 2 rows and x has 3" },
      { { x = {} }, "not empty" },
      { { x = { 1, 2, 1e200 } }, "below 1e+100" },
      { { sigma = { 1, 2 } }, "sigma has 2 entries" },
      { { sigma = { -1 } }, "sigma is -1" },
      { { weights = { 1, -1, 1 } }, "weights[2] is -1" },
      { { weights = { 0, 0, 0 } }, "every weight is zero" },
      { { nu = 2, kernel = "matern" }, "nu = 2" },
      { { period = 2 }, "period does not suit" },
      { { solver = "exact", rank = 2 }, "low-rank" },
      { { tol = 2 }, "tol is 2" },
    } do
      fails(function() mori.krr.fit(with(good, case[1])) end, case[2])
    end
    fails(function() mori.krr.fit{ x = { 1, 2 }, y = { 1, 2 } } end, "at least 3 rows")
    fails(function() mori.krr.fit(good):predict{ { 1, 2 } } end, "1 inputs")
    fails(function() mori.krr.fit(good):cross_validate{ groups = { 1, 1, 1 } } end, "one group")
  end)
end)

describe("mori.krr.farthest", function()
  it("takes the ends of a line, and then bisects it", function()
    assert.same({ 6, 1, 3, 5 }, mori.krr.farthest{ x = { 0, 1, 4, 5, 7.5, 10 }, count = 4, given = { 6, 1, 3 } })
    assert.same({ 4, 1, 3 }, mori.krr.farthest{ x = { 0, 1, 4, 10 }, count = 3 })
  end)

  it("chooses as a plain search does", function()
    local x = uniform{ 300, 3 }
    local chosen, nearest = mori.krr.farthest{ x = x, count = 40 }, mori.full(300, math.huge)
    for k = 2, 40 do
      nearest = mori.minimum(nearest, ((x - x[chosen[k - 1]]) ^ 2):sum{ axis = 2 })
      assert.equal(nearest:argmax(), chosen[k])
    end
  end)

  it("never repeats a row, and refuses more than there are", function()
    assert.same({ 1, 2, 3 }, mori.krr.farthest{ x = { 5, 5, 5 }, count = 3 })
    fails(function() mori.krr.farthest{ x = { 1, 2 }, count = 3 } end, "3 of 2")
    fails(function() mori.krr.farthest{ x = { 1, 2 }, count = 2, given = { 1, 1 } } end, "repeated")
  end)
end)

describe("a tuned fit", function()
  local function surface(x)
    return mori.sin(6 * x:slice({}, 1)) + x:slice({}, 2) ^ 2
  end
  local x, new = mori.random.uniform{ shape = { 300, 2 }, seed = 1 }, mori.random.uniform{ shape = { 50, 2 }, seed = 2 }

  it("does not mind an output far from zero", function()
    support.near(surface(new), mori.krr.fit{ x = x, y = surface(x) - 1e6 }:predict(new) + 1e6, 1e-3)
  end)

  it("does not mind inputs in different units", function()
    local units = mori.array{ 1e-9, 300 }
    support.near(surface(new), mori.krr.fit{ x = x * units, y = surface(x) }:predict(new * units), 1e-3)
  end)
end)
