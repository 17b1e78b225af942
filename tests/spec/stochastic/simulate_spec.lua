local mori = require "mori"
local support = require "support"

local near, fails, simulate = support.near, support.fails, mori.langevin.simulate

local function linear(coefficient, name)
  return { coefficient, { of = name, power = 1 } }
end

local function last(paths)
  return paths:transpose()[paths.shape[2]]
end

---The mean of f under the density exp(-potential).
local function boltzmann(f, potential, low, high)
  local x = mori.linspace(low, high, 4001)
  local weight = mori.exp(-potential(x))
  return (f(x) * weight):sum() / weight:sum()
end

describe("a linear equation", function()
  it("is exact at any step", function()
    local paths = simulate{ drift = { { 2 }, { -2, { power = 1, origin = 1 } } }, diffusion = 3, start = 7, time = 1,
      sample = 0.5, replicas = 40000, seed = 1 }
    assert.equal("paths of x: 40000 x 3 samples, to t = 1", tostring(paths))
    near(2 + 5 * mori.exp(-2 * paths.times), paths.x:mean{ axis = 1 }, 0.02)
    near(1.5 * (1 - math.exp(-4)), ((last(paths.x) - last(paths.x):mean()) ^ 2):mean(), 0.04)
  end)

  it("keeps a slow rate beside a very fast one", function()
    local paths = simulate{ start = { x = 1, y = 1 },
      drift = { x = { linear(-1e12, "x") }, y = { linear(-1e-3, "y") } },
      diffusion = {}, time = 1000, sample = 1000 }
    near({ 0, math.exp(-1) }, { paths.x[2], paths.y[2] }, 1e-12)
  end)

  it("has the covariance of its diffusion matrix", function()
    local paths = simulate{ start = { x = 0, y = 0 }, drift = {}, diffusion = { x = { x = 1, y = -0.6 }, y = 2 },
      time = 0.5, sample = 0.5, replicas = 40000, seed = 2 }
    local x, y = last(paths.x), last(paths.y)
    near({ 1, -0.6, 2 }, { (x * x):mean(), (x * y):mean(), (y * y):mean() }, 0.04)
  end)
end)

describe("a nonlinear equation", function()
  local grid = mori.linspace(-4, 4, 801)
  local square = boltzmann(function(x) return x * x end, function(x) return (x ^ 4 / 4 - x ^ 2 / 2) / 0.5 end, -4, 4)
  for form, drift in pairs{
    terms = { linear(1), { -1, { power = 3 } } },
    ["a function"] = function(x) return x - x ^ 3 end,
    ["a grid"] = { grid = grid, values = grid - grid ^ 3 },
  } do
    it("given as " .. form .. " has Boltzmann's density, however long the samples", function()
      local x = simulate{ drift = drift, diffusion = 0.5, start = 0, discard = 5, time = 400, sample = 2,
        replicas = 100, seed = 3 }.x
      near(square, (x * x):mean(), 0.02)
    end)
  end

  it("follows Ito's rule with multiplicative noise", function()
    local x = last(simulate{ drift = { linear(0.5) }, diffusion = { { 0.1, { power = 2 } } }, start = 1, time = 1,
      sample = 1, replicas = 50000, seed = 4 }.x)
    near({ math.exp(0.5), 0.4 }, { x:mean(), mori.log(x):mean() }, 0.012)
  end)

  it("converges at second order", function()
    local function error(dt)
      local x = simulate{ drift = { { -1, { power = 2 } } }, diffusion = 0, start = 1, time = 1, sample = 1, dt = dt }.x
      return x[2] - 0.5
    end
    near(4, error(0.02) / error(0.01), 0.1)
  end)

  it("gives the same path whether its function is tabulated or a sum of terms", function()
    local options = { drift = { { 3 }, { 1, { sin = 1 } } }, diffusion = 1, start = 0, time = 300, sample = 1,
      dt = 0.01, seed = 5 }
    local exact = simulate(options).x
    options.drift = function(x) return 3 + math.sin(x) end
    near(exact, simulate(options).x, 1e-4)
  end)

  it("takes a drift with a jump, and a diffusion that has no value beyond the paths", function()
    local x = simulate{ drift = function(v) return v > 0 and -1 or 1 end, diffusion = 1, start = 0, discard = 10,
      time = 300, sample = 1, replicas = 40, seed = 6 }.x
    near(1, mori.abs(x):mean(), 0.08)
    x = simulate{ drift = function(v) return 3 / v - v + 0 * math.sqrt(v) end, diffusion = 1, start = 2,
      bounds = { 0.2, math.huge },
      time = 200, sample = 1, replicas = 40, seed = 7 }.x
    near(4, (x * x):mean(), 0.15)
  end)

  it("wraps an angle, and is reflected at walls", function()
    local angle = simulate{ drift = { { -1, { sin = 1 } } }, diffusion = 1, start = 9, period = 2 * math.pi,
      discard = 5,
      time = 200, sample = 1, replicas = 100, seed = 8 }.x
    assert.is_true(mori.abs(angle):max() <= math.pi)
    near(boltzmann(mori.cos, function(x) return -mori.cos(x) end, -math.pi, math.pi), mori.cos(angle):mean(), 0.02)
    local x = simulate{ drift = -1, diffusion = 1, start = 1, bounds = { 0, math.huge }, discard = 20, time = 400,
      sample = 2, replicas = 100, seed = 9 }.x
    assert.is_true(x:min() >= 0)
    near(1, x:mean(), 0.04)
  end)

  it("of two variables keeps equipartition, from functions of all the replicas", function()
    local paths = simulate{ start = { x = 0, v = 0 }, diffusion = { v = function() return 0.25 end },
      drift = { x = function(s) return s.v end, v = function(s) return -s.x ^ 3 - 0.5 * s.v end },
      discard = 20, time = 60, sample = 2, replicas = 500, seed = 10 }
    near({ 0.5, 0.5 }, { (paths.v ^ 2):mean(), (paths.x ^ 4):mean() }, 0.025)
  end)

  it("repeats with its seed, on any number of threads", function()
    local script = support.scratch "paths.lua"
    local file <close> = assert(io.open(script, "w"))
    file:write [[local mori = require "mori"
      print(("%a"):format(mori.langevin.simulate{ drift = function(x) return -x ^ 3 end, diffusion = 1, start = 0,
        time = 20, sample = 1, replicas = 200, seed = 1 }.x[170][21]))]]
    file:flush()
    local function on(threads)
      return (support.run(("OMP_NUM_THREADS=%d %s %s"):format(threads, support.mori, support.quote(script))))
    end
    assert.matches("^%-?0x", on(1))
    assert.equal(on(1), on(3))
  end)
end)

describe("a function of an equation", function()
  local function run(drift)
    return simulate{ start = { x = 1 }, drift = { x = drift }, diffusion = {}, time = 1, sample = 1, dt = 0.01 }.x[2]
  end

  it("may simulate in its turn, and keep the state that it was given", function()
    local kept
    near(math.exp(-1), run(function(s)
      kept = kept or s.x
      return -s.x * simulate{ drift = 1, diffusion = 0, start = 0, time = 1, sample = 1 }.x[2]
    end), 1e-4)
    assert.equal(1, kept[1])
  end)

  it("may not yield", function()
    assert.matches("yield", select(2, coroutine.resume(coroutine.create(run), coroutine.yield)))
  end)
end)

describe("an equation that cannot be simulated", function()
  local cubic, pair = { { -1, { power = 3 } } }, { x = 0, y = 0 }
  for message, options in pairs{
    ["the paths diverge"] = { drift = { { 1, { power = 3 } } }, start = 2 },
    ["grow without bound"] = { drift = { linear(1000) } },
    ["dt = 1 is too long"] = { drift = { { -50, { power = 3 } } }, dt = 1 },
    ["diffusion is negative"] = { diffusion = -1 },
    ["is negative, or"] = { drift = cubic, diffusion = function() return -1 end },
    ["not positive semidefinite"] = { start = pair, drift = {}, diffusion = { x = { x = 1, y = 2 }, y = 1 } },
    ["is symmetric"] = { start = pair, drift = {}, diffusion = { x = { y = 2 }, y = { x = 1 } } },
    ["names the variable"] = { start = pair, drift = { z = 1 }, diffusion = {} },
    ["drift is a table by name"] = { start = pair, diffusion = {} },
    ["period is a table by name"] = { start = pair, drift = {}, diffusion = {}, period = 1 },
    ["returned nothing"] = { start = pair, drift = { x = function() end }, diffusion = {} },
    ["3 values for 1 replicas"] = { start = pair, drift = { x = function() return { 1, 2, 3 } end }, diffusion = {} },
    ["none called times"] = { start = { times = 1 } },
    ["my own error"] = { drift = function() error "my own error" end },
    ["exactly one of"] = { drift = { { 1, { power = 1, sin = 1 } } } },
    ["is a coefficient and then"] = { drift = { { { power = 1 } } } },
    ["power runs from 1 to 64"] = { drift = { { 1, { power = 65 } } } },
    ["rise in even steps"] = { drift = { grid = { 0, 1, 3 }, values = { 1, 2, 3 } } },
    ["on a grid of 2"] = { drift = { grid = { 0, 1 }, values = { 1, 2, 3 } } },
    ["2 values for 3 replicas"] = { start = { 1, 2 }, replicas = 3 },
    ["within the bounds"] = { bounds = { 1, 2 } },
    ["must rise"] = { bounds = { 1, -1 } },
    ["times sample"] = { time = 1e300 },
  } do
    it("raises '" .. message .. "'", function()
      for key, value in pairs{ drift = 0, diffusion = 1, start = 0, time = 10, sample = 1 } do
        options[key] = options[key] or value
      end
      fails(function() simulate(options) end, message)
    end)
  end
end)
