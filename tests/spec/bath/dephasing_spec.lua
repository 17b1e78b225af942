local dephasing = require "support.dephasing"
local mori = require "mori"

describe("pure dephasing through the hierarchy is exact within tol, phase included, for", function()
  local function check(b)
    local run, off = dephasing.solve(b, 1, 0, 1e-4)
    assert.is_true(off <= 1e-4 and off <= 2 * run.error, ("off by %g; error = %g"):format(off, run.error))
  end

  for _, T in ipairs{ 0, 2 } do
    for name, b in pairs(dephasing.families(T)) do
      it(("the %s bath at T = %g"):format(name, T), function() check(b) end)
    end
    for _, s in ipairs{ 0.5, 1, 3 } do
      it(("s = %g at T = %g"):format(s, T), function()
        check(mori.bath.ohmic{ alpha = 0.03, cutoff = 5, s = s, T = T })
      end)
    end
  end
end)

describe("a table with scatter", function()
  it("is solved on a small hierarchy, close to the smooth bath #slow", function()
    local op, w = mori.op, mori.linspace(0, 20, 2001)
    local smooth = mori.bath.ohmic{ alpha = 0.1, cutoff = 2, T = 1 }
    local J = smooth:density(w) * (1 + 0.002 * mori.random.normal{ shape = { #w }, seed = 1 })
    local function solve(b)
      return mori.heom.solve{ H = op.sz + op.sx, baths = { { op.sz, b } }, rho0 = { 1, 0 }, times = { 0, 10, 20 } }
    end
    local run = solve(mori.bath.table{ w = w, J = J, T = 1 })
    assert.is_true(run.size < 20000 and op.trace_distance(run.rho[3], solve(smooth).rho[3]) < 1e-3)
  end)
end)

describe("the steady state", function()
  it("nears the Gibbs state in proportion to the coupling #slow", function()
    local op, distances = mori.op, {}
    local H = op.sz + 0.5 * op.sx
    for k, alpha in ipairs{ 0.01, 0.001 } do
      local baths = { { op.sx, mori.bath.ohmic{ alpha = alpha, cutoff = 5, T = 1 } } }
      local steady = mori.heom.steady{ H = H, baths = baths, tol = 1e-5 }
      distances[k] = op.trace_distance(steady.rho, op.gibbs(H, { T = 1 }))
    end
    assert.is_true(distances[2] < 1e-3 and math.abs(distances[1] / distances[2] - 10) < 1)
  end)
end)
