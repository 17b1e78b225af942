-- Pure dephasing, which is exact for any bath, by quadrature that shares nothing with the baths' own.
local mori = require "mori"

local dephasing = {}

-- The midpoint rule in u, where w = ln(1 + exp(u)): logarithmic near 0, and even where the kernel oscillates.
local STEP, TOP = 0.02, 600
local u = mori.range(-60, TOP, STEP)
local w = mori.log1p(mori.exp(u))
local weights = STEP / (1 + mori.exp(-u)) / (math.pi * w * w)

-- rho12(t) / rho12(0) for H = 0 and the coupling diag(a, b).
function dephasing.exact(bath, a, b, times)
  local J = bath:density(w) * weights
  local noise, values = bath.T > 0 and J / mori.tanh(w / (2 * bath.T)) or J, {}
  local beyond = bath:density(TOP) / (2 * math.pi * TOP) -- of Int J / (pi w^2), if J falls as 1 / w
  for k, t in ipairs(times) do
    local decay = (noise * 2 * mori.sin(w * t / 2) ^ 2):sum() + (t > 0 and beyond or 0)
    local phase = (J * mori.sin(w * t)):sum() - bath:reorganisation() * t
    values[k] = mori.exp(mori.complex(-(a - b) ^ 2 * decay, -(a * a - b * b) * phase))
  end
  return mori.array(values)
end

-- The run through the hierarchy from an even superposition, and its true error.
function dephasing.solve(bath, a, b, tol)
  local op, times = mori.op, mori.linspace(0, 8, 41)
  local run = mori.heom.solve{
    H = op.zeros(2), baths = { { op.diag{ a, b }, bath } }, rho0 = (op.sx + 1) / 2, times = times,
    observe = { rho12 = op.sm }, tol = tol,
  }
  return run, (run.expect.rho12 - dephasing.exact(bath, a, b, times) / 2):abs():max()
end

-- One bath of each family but the Ohmic, by name.
function dephasing.families(T)
  local bath, grid = mori.bath, mori.linspace(0, 30, 601)
  local function J(x) return 0.1 * x * math.exp(-(x / 4) ^ 2) end
  local function brownian(gamma) return bath.brownian{ lambda = 0.1, gamma = gamma, omega = 2, T = T } end
  local custom, drude = bath.custom{ J = J, T = T }, bath.drude{ lambda = 0.1, gamma = 2, T = T }
  return {
    drude = drude, underdamped = brownian(0.3), critical = brownian(4), overdamped = brownian(10), custom = custom,
    table = bath.table{ w = grid, J = grid:map(J), T = T },
    noise = bath.noise{ w = grid, S = custom:spectrum(grid), T = T },
    sum = drude + brownian(0.3),
  }
end

return dephasing
