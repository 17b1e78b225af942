-- Fixed hierarchies, as plain data that both Mori and QuTiP can solve. Each starts in level 1.
local mori = require "mori"

local cases = {}

local op, u = mori.op, mori.units

local function drude(coupling, lambda, gamma, T, terms, terminator)
  return {
    kind = "drude", coupling = coupling, lambda = lambda, gamma = gamma, T = T,
    method = "pade", terms = terms, terminator = terminator,
  }
end

-- A dense complex Hermitian matrix with eigenvalues of order 1, the same on every machine.
function cases.hermitian(levels, seed)
  local rows = {}
  for i = 1, levels do
    rows[i] = {}
    for j = 1, levels do
      rows[i][j] = mori.complex(math.sin(seed * i * i + 3 * j), math.cos(seed * j + 5 * i * j)) / math.sqrt(levels)
    end
  end
  return 0.5 * (op(rows) + op(rows):dag())
end

function cases.spin_boson(depth)
  return { H = op.sz + op.sx, baths = { drude(op.sz, 0.5, 5, 1, 3, false) }, depth = depth, time = 20, count = 401 }
end

function cases.fmo(depth, terms)
  local baths = {}
  for site = 1, 7 do
    baths[site] = drude(op.projector(7, site), 35 * u.per_cm, 1 / (50 * u.fs), 300 * u.kelvin, terms or 1, false)
  end
  return { H = op.fmo(), baths = baths, depth = depth, time = 1 * u.ps, count = 21 }
end

function cases.dense(depth, seed)
  seed = seed or 1
  local baths = {
    drude(cases.hermitian(4, seed + 1), 0.1, 2, 1, 1, true), drude(cases.hermitian(4, seed + 2), 0.15, 1.5, 2, 1, true),
  }
  return { H = cases.hermitian(4, seed), baths = baths, depth = depth, time = 10, count = 101 }
end

function cases.lindblad(depth)
  local case = cases.dense(depth)
  case.lindblad = { 0.3 * cases.hermitian(4, 7) * cases.hermitian(4, 8), 0.2 * op.projector(4, 2) }
  return case
end

function cases.brownian(depth)
  local mode = {
    kind = "brownian", coupling = op.sz, lambda = 0.1, gamma = 0.4, omega = 1.5, T = 1,
    method = "matsubara", terms = 1, terminator = true,
  }
  return { H = 0.5 * op.sz + 0.6 * op.sx, baths = { mode }, depth = depth, time = 20, count = 101 }
end

function cases.driven(depth)
  local case = cases.spin_boson(depth)
  case.drives = { { H = 0.5 * op.sx, omega = 2 } }
  return case
end

function cases.sampled(depth)
  local case, times = cases.spin_boson(depth), mori.linspace(0, 20, 81)
  case.drives = { { H = op.sy, times = times, values = mori.exp(-(times - 8) ^ 2 / 4) * mori.sin(2 * times) } }
  return case
end

-- Heat transport through two qubits; without times, it asks for the steady state.
function cases.steady(depth)
  local one, raise = op.identity(2), op{ { 0, 1 }, { 0, 0 } }
  local exchange = op.kron(raise, raise:dag())
  return {
    H = 0.5 * (op.kron(op.sz + 1, one) + op.kron(one, op.sz + 1)) + 0.1 * (exchange + exchange:dag()),
    baths = { drude(op.kron(op.sx, one), 0.05, 2, 2.02, 1, true), drude(op.kron(one, op.sx), 0.05, 2, 1.98, 1, true) },
    depth = depth,
  }
end

local function hamiltonian(case)
  local terms = { case.H }
  for d, drive in ipairs(case.drives or {}) do
    local omega = drive.omega
    terms[d + 1] = omega and { drive.H, function(t) return math.cos(omega * t) end }
      or { drive.H, times = drive.times, values = drive.values }
  end
  return terms
end

-- The options of heom.solve, or of heom.steady.
function cases.options(case, tol)
  local baths = {}
  for b, given in ipairs(case.baths) do
    local bath = mori.bath[given.kind]{ lambda = given.lambda, gamma = given.gamma, omega = given.omega, T = given.T }
    local expansion = bath:expand{ method = given.method, terms = given.terms, terminator = given.terminator }
    baths[b] = { given.coupling, expansion }
  end
  return {
    H = hamiltonian(case), baths = baths, lindblad = case.lindblad, depth = case.depth, tol = tol,
    rho0 = case.count and op.projector(#case.H, 1), times = case.count and mori.linspace(0, case.time, case.count),
  }
end

-- Solves a case, and gives the result and its density matrices.
function cases.solve(case, tol)
  local result = mori.heom[case.count and "solve" or "steady"](cases.options(case, tol))
  return result, case.count and result.rho or { result.rho }
end

return cases
