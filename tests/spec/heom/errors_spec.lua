local mori = require "mori"
local support = require "support"

local bath, heom, op = mori.bath, mori.heom, mori.op
local fails, near = support.fails, support.near

local drude = bath.drude{ lambda = 0.5, gamma = 2, T = 1 }

local function solving(changes)
  local options = { H = op.sz + op.sx, baths = { { op.sz, drude } }, rho0 = { 1, 0 }, times = { 0, 1, 2 } }
  for key, value in pairs(changes) do
    options[key] = value
  end
  return function() heom.solve(options) end
end

local function pade(b, terms)
  return { { op.sz, b:expand{ method = "pade", terms = terms, terminator = false } } }
end

describe("heom.solve refuses", function()
  local lower = { { 0, 0 }, { 1, 0 } }
  local refused = {
    { { H = lower }, "H is not Hermitian" },
    { { H = { { 1, 0 }, { 0, 0 / 0 } } }, "[2][2] is NaN" },
    { { H = op.identity(513), baths = {} }, "513 levels" },
    { { H = { op.sz, op.identity(3) } }, "is 3 x 3" },
    { { H = 1e12 * op.sx, baths = {} }, "matching units" },
    { { baths = { { lower, drude } } }, "is not Hermitian" },
    { { baths = { { op.identity(3), drude } } }, "is 3 x 3" },
    { { lindblad = { op.identity(3) } }, "is 3 x 3" },
    { { observe = { n = op.identity(3) } }, "observe.n is 3 x 3" },
    { { rho0 = { 1, 0, 0 } }, "ket of 3 levels" },
    { { rho0 = { 1, 1 } }, "squared norm 2" },
    { { rho0 = op.identity(2) }, "trace 2" },
    { { rho0 = { { 1.5, 0 }, { 0, -0.5 } } }, "has the eigenvalue" },
    { { rho0 = { { 1, 1 }, { 0, 0 } } }, "rho0 is not Hermitian" },
    { { times = { 0, 2, 1 } }, "1 does not come after 2" },
    { { times = { 0, 1 / 0 } }, "inf" },
    { { times = {} }, "empty" },
    { { tol = 1e-13 }, "out of reach" },
    { { dept = 3 }, "did you mean 'depth'" },
    { { baths = {}, heat = true }, "no baths" },
    { { H = { op.sz, { lower, math.cos } } }, "is not Hermitian" },
    { { H = { op.sz, { op.sx, times = { 0, 1 } } } }, "needs either a function" },
    { { H = { op.sz, { op.sx, times = { 0, 1 }, values = { 1, 1 } } } }, "cover t = 0 to 1" },
    { { H = { op.sz, { op.sx, function(t) return math.sqrt(1 - t) end } } }, "nan" },
    { { H = { op.sz, { op.sx, function() return math.random() end } } }, "must depend on t alone" },
    { { H = { op.sz, { op.sx, function() error "my own mistake" end } } }, "my own mistake" },
  }
  for i, case in ipairs(refused) do
    it(("bad input %d: %s"):format(i, case[2]), function()
      fails(solving(case[1]), case[2])
    end)
  end

  it("a hierarchy that will not fit in memory", function()
    fails(solving{ baths = pade(drude, 20), depth = 30 }, "are free")
  end)

  it("a tol that it cannot meet, and says what it reached", function()
    fails(solving{ tol = 1e-8, max_size = 20 }, "passes max_size = 20")
    local strong = { { op.sz, bath.drude{ lambda = 1, gamma = 10, T = 1 } } }
    fails(solving{ baths = strong, times = { 0, 20 }, max_size = 100 }, "the best reached was")
  end)

  it("a fixed truncation that loses positivity or blows up", function()
    local cold = pade(bath.drude{ lambda = 2, gamma = 1, T = 0.05 }, 0)
    fails(solving{ baths = cold, depth = 1, times = mori.linspace(0, 3, 11) }, "loses positivity")
    fails(solving{ baths = cold, depth = 2, times = { 0, 500 } }, "blows up")
    fails(solving{ H = { op.sx, { op.sz, math.cos } }, baths = pade(bath.drude{ lambda = 2, gamma = 1, T = 0.2 }, 0),
      depth = 2, times = { 0, 500 } }, "blows up")
  end)

  it("to go on from a run with other baths", function()
    local run = heom.solve{ H = op.sx, baths = { { op.sz, drude } }, rho0 = { 1, 0 }, times = { 0, 1 } }
    fails(solving{ rho0 = run, baths = { { op.sx, drude } } }, "other baths")
    fails(solving{ rho0 = run, baths = { { op.sz, bath.drude{ lambda = 0.5, gamma = 2, T = 2 } } } }, "other baths")
    fails(solving{ rho0 = run, baths = {} }, "other baths")
  end)
end)

describe("a drive's function", function()
  it("may not yield", function()
    local ok, message = coroutine.resume(coroutine.create(solving{ H = { { op.sx, coroutine.yield } } }))
    assert.is_false(ok)
    assert.matches("yield", message)
  end)

  it("may call the solver itself", function()
    local inner
    local function f()
      inner = inner or heom.steady{ H = op.sz, lindblad = { op.projector(2, 2, 1) } }
      return inner.rho[2][2].re
    end
    local run = heom.solve{ H = { { op.sx, f } }, rho0 = { 1, 0 }, times = { 0, 1 }, tol = 1e-8 }
    near(math.cos(1) ^ 2, run.rho[2][1][1].re, 1e-8)
  end)
end)

describe("heom.steady refuses", function()
  it("a steady state that is not unique", function()
    local one = op.identity(2)
    local function both(A) return op.kron(A, one) + op.kron(one, A) end
    fails(function() heom.steady{ H = op.sz, baths = { { op.sz, drude } } } end, "not unique")
    fails(function() heom.steady{ H = op.sx } end, "not unique")
    fails(function() heom.steady{ H = both(op.sz), baths = { { both(op.sx) / 4, drude } } } end, "not unique")
  end)

  it("a drive", function()
    fails(function() heom.steady{ H = { op.sz, { op.sx, math.cos } } } end, "no steady state")
  end)
end)
