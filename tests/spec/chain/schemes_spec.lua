local mori = require "mori"
local support = require "support"
local near, fails = support.near, support.fails

local ORDERS = { verlet = 2, pefrl = 4, blanes_moan4 = 4, blanes_moan6 = 6, rkn4 = 4, rkn6 = 6 }

local fput = mori.chain.new{ sites = 24, bond = { "fput", alpha = 0.5, beta = 1 } }
local rotors = mori.chain.rotors{ sites = 24, M = 3, k = 0.5, every = 4 }

local function distance(a, b)
  return math.max(mori.abs(a.q - b.q):max(), mori.abs(a.p - b.p):max())
end

describe("a splitting scheme", function()
  for scheme, order in pairs(ORDERS) do
    for name, chain in pairs{ ["an FPUT chain"] = fput, rotors = not scheme:find "rkn" and rotors or nil } do
      local start = chain:equilibrium{ beta = 2, seed = 1 }
      local function run(dt, from)
        return chain:run{ start = from or start, time = 2, sample = 2, dt = dt, scheme = scheme }
      end

      it(("%s has order %d on %s"):format(scheme, order, name), function()
        local coarse, fine, finest = run(1 / 8).state, run(1 / 16).state, run(1 / 32).state
        near(order, math.log(distance(coarse, fine) / distance(fine, finest), 2), 0.25)
      end)

      it(("%s retraces its steps on %s"):format(scheme, name), function()
        local back = run(0.125, run(0.125):reversed()):reversed()
        near(0, distance(back, start), 1e-12)
      end)
    end
  end

  it("is taken by its order", function()
    for _, order in ipairs{ 2, 4, 6 } do
      assert.equal(order, ORDERS[rotors:run{ beta = 1, time = 2, sample = 1, scheme = order, seed = 1 }.scheme])
      assert.equal(order, ORDERS[fput:run{ beta = 1, time = 2, dt = 0.05, scheme = order, seed = 1 }.scheme])
    end
  end)

  it("is chosen, with its step, to hold the energy to tol without waste", function()
    for _, chain in ipairs{ fput, rotors } do
      for _, tol in ipairs{ 1e-3, 1e-5, 1e-9 } do
        local start = chain:equilibrium{ beta = 1, replicas = 20, seed = 2 }
        local path = chain:run{ start = start, time = 100, sample = 5, tol = tol ~= 1e-5 and tol or nil }
        local drift = mori.abs(chain:energy(path.state) / chain:energy(start) - 1):max()
        assert.is_true(drift <= path.energy_error * (1 + 1e-4) and path.energy_error <= tol)
        assert.is_true(path.energy_error > tol / 200)
      end
    end
  end)

  it("shortens its step when the energy moves into faster modes", function()
    local chain = mori.chain.new{ sites = 32, bond = { "fput", beta = 1 } }
    local path = chain:run{ start = chain:waves{ modes = { 1 }, energy = 30, seed = 1 }, time = 5000, sample = 10 }
    assert.is_true(path.energy_error <= 1e-5)
  end)

  it("refuses a step at which it is unstable", function()
    local harmonic = mori.chain.harmonic{ sites = 50, M = 200, k = 2500 }
    fails(function() harmonic:run{ beta = 1, time = 1, dt = 0.025, scheme = "verlet" } end, "unstable", "below 0.02")
    fails(function() rotors:run{ beta = 0.1, time = 50, dt = 5 } end, "unstable")
    local p = mori.zeros(24)
    p[12] = 100
    fails(function() fput:run{ start = { p = p }, time = 10, dt = 0.5, scheme = "verlet" } end, "unstable")
  end)

  it("refuses what it cannot honour", function()
    fails(function() fput:run{ beta = 1, time = 5, dt = 0.05, scheme = 2, tol = 1e-8 } end, "too long for tol")
    fails(function() fput:run{ beta = 1, time = 5, sample = 0.1, dt = 0.03 } end, "no whole number of steps")
    fails(function() rotors:run{ beta = 1, time = 1, scheme = "rkn4" } end, "quadratic kinetic")
    fails(function() fput:run{ beta = 1, time = 1, scheme = 3 } end, "2, 4 or 6")
    fails(function() fput:run{ beta = 1, time = 1, tol = 1e-16 } end, "between 1e-12 and 1")
  end)
end)
