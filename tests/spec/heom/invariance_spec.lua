-- A change of basis, of units or of the origin of energy leaves the physics alone, on seeded random models.
local mori = require "mori"
local near = require("support").near

local bath, heom, op, i = mori.bath, mori.heom, mori.op, mori.complex(0, 1)

local function draw(seed)
  math.randomseed(seed)
  local levels = 2 + seed % 2
  local function matrix()
    local parts = mori.random.normal{ shape = { 2, levels, levels }, seed = math.random(1 << 30) }
    return op(parts[1] + i * parts[2]) / (2 * math.sqrt(levels))
  end
  local function hermitian()
    local A = matrix()
    return A + A:dag()
  end
  local start = hermitian():exp()
  return {
    H = hermitian(), Q = hermitian() / 2, L = matrix() / 3, A = hermitian(), rho0 = start / start:trace().re,
    kind = seed % 3 + 1, strength = 0.03 + 0.05 * math.random(), width = 1 + math.random(), T = 1 + math.random(),
    U = (3 * i * hermitian()):exp(), unit = 10 ^ (math.random(4, 10) * (-1) ^ seed), origin = 1e4 * math.random(),
  }
end

-- The options of a model in a basis U, with energies times `unit`, and H raised by `origin`.
local function model(p, U, unit, origin, extra)
  local function turned(A) return U * A * U:dag() end
  local strength, width, T = p.strength * unit, p.width * unit, p.T * unit
  local b = ({
    bath.drude{ lambda = strength, gamma = width, T = T },
    bath.brownian{ lambda = strength, gamma = width, omega = width, T = T },
    bath.ohmic{ alpha = p.strength, cutoff = width, T = T },
  })[p.kind]
  local options = {
    H = unit * (turned(p.H) + origin), baths = { { turned(p.Q), b } }, lindblad = { math.sqrt(unit) * turned(p.L) },
  }
  for key, value in pairs(extra(turned, mori.linspace(0, 4 / unit, 5))) do
    options[key] = value
  end
  return options
end

local function evolving(p)
  return function(turned, times) return { rho0 = turned(p.rho0), times = times, observe = { A = turned(p.A) } } end
end

-- Each gives dimensionless values and their error.
local measures = {
  ["a driven run"] = function(p, U, unit, origin)
    local options = model(p, U, unit, origin, evolving(p))
    options.H = { options.H, { options.observe.A, function(t) return unit * math.sin(3 * t * unit) end } }
    local run = heom.solve(options)
    return run.expect.A, run.errors.A
  end,
  ["a steady state"] = function(p, U, unit, origin)
    local steady = heom.steady(model(p, U, unit, origin, function(turned) return { observe = { A = turned(p.A) } } end))
    return steady.expect.A, steady.errors.A
  end,
  ["a correlation function"] = function(p, U, unit, origin)
    local c = heom.correlation(model(p, U, unit, origin, function(turned, times)
      return { A = turned(p.A), B = turned(p.L), times = times }
    end))
    return c.values, c.error
  end,
  ["a spectrum"] = function(p, U, unit, origin)
    local s = heom.spectrum(model(p, U, unit, origin, function(turned)
      return { A = turned(p.A), frequencies = unit * mori.linspace(-3, 3, 7), tol = 1e-3 }
    end))
    return unit * s.values, unit * s.error
  end,
  ["a Bloch-Redfield run"] = function(p, U, unit, origin)
    return mori.redfield.solve(model(p, U, unit, origin, evolving(p))).expect.A, 1e-9
  end,
}

describe("in any basis, units and origin of energy,", function()
  for name, measure in pairs(measures) do
    it(name .. " is the same", function()
      for seed = 1, 6 do
        local p = draw(seed)
        local plain, plain_error = measure(p, op.identity(#p.H), 1, 0)
        local changed, changed_error = measure(p, p.U, p.unit, p.origin)
        near(plain, changed, plain_error + changed_error)
      end
    end)
  end
end)
