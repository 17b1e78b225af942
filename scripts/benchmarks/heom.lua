-- The HEOM solver: fixed hierarchies beside QuTiP, convergence from tol alone, and scaling.
package.path = "tests/support/?.lua;" .. package.path
local cases = require "heom_cases"
local harness = require "harness"
local mori = require "mori"
local qutip = require "qutip"

local bath, heom, op, u = mori.bath, mori.heom, mori.op, mori.units

local function peak_bytes()
  local status <close> = assert(io.open "/proc/self/status")
  return 1024 * tonumber(status:read "a":match "VmHWM:%s*(%d+)")
end

local function distance(a, b)
  return mori.abs(mori.stack(a) - mori.stack(b)):max()
end

local function beside_qutip(name, case)
  if not harness.wanted(name) then
    return
  end
  local seconds, result = harness.time(function() return (cases.solve(case, 1e-7)) end)
  local peer = qutip.solve(case, 1e-8)
  local note = ("%d operators"):format(result.size)
  if peer then
    local rho = mori.stack(case.count and result.rho or { result.rho })
    note = ("%s, apart by %.0e"):format(note, mori.abs(rho - peer.rho):max())
  end
  harness.row{ name = name, seconds = seconds, peer = "QuTiP", peer_seconds = peer and peer.seconds, note = note }
  return peer
end

-- The peak memory of a process that does nothing else.
local function fmo_memory(peer)
  local script = 'package.path = "tests/support/?.lua" local cases = require "heom_cases" '
    .. 'cases.solve(cases.fmo(4), 1e-7) for line in io.lines "/proc/self/status" do print(line) end'
  local pipe <close> = assert(io.popen(("'%s' -e '%s'"):format(os.getenv "MORI_PROGRAM", script)))
  local megabytes = tonumber(pipe:read "a":match "VmHWM:%s*(%d+)") / 1024
  harness.row{ name = "FMO, peak memory", note = ("%.0f MB, QuTiP %.0f MB"):format(megabytes, peer.bytes / 2 ^ 20) }
end

local function spin_boson(epsilon, lambda, gamma, beta, tol)
  return heom.solve{
    H = epsilon * op.sz + op.sx, baths = { { op.sz, bath.drude{ lambda = lambda, gamma = gamma, beta = beta } } },
    rho0 = op.projector(2, 1), times = mori.linspace(0, 20, 401), observe = { sz = op.sz }, tol = tol,
  }
end

local function paper_grid()
  local began = mori.clock()
  local sizes = mori.sweep{
    grid = {
      epsilon = { 0, 1 }, lambda = mori.linspace(0.1, 1, 10):totable(), gamma = mori.linspace(1, 10, 10):totable(),
      beta = { 0.1, 0.25, 0.5, 0.75, 1 },
    },
    run = function(p) return spin_boson(p.epsilon, p.lambda, p.gamma, p.beta, 1e-6).size end,
  }:stack()
  local note = ("median %d operators, most %d"):format(sizes:median() // 1, sizes:max())
  harness.row{ name = "1,000 trajectories at tol = 1e-6", seconds = mori.clock() - began, note = note }
end

-- The true error is taken against a run at tol = 1e-8.
local function honesty()
  local worst = mori.sweep{
    grid = { draw = mori.range(1, 200):totable() }, seed = math.random(1 << 30),
    run = function()
      local p = { math.random(), 0.1 + 0.9 * math.random(), 1 + 9 * math.random(), 0.1 + 0.9 * math.random() }
      local exact, ratios = spin_boson(p[1], p[2], p[3], p[4], 1e-8), {}
      for i, tol in ipairs{ 1e-4, 1e-6 } do
        local run = spin_boson(p[1], p[2], p[3], p[4], tol)
        local off = distance(run.rho, exact.rho)
        ratios[i] = { off / tol, off / run.error }
      end
      return mori.array(ratios)
    end,
  }:stack():max{ axis = 1 }
  for i, tol in ipairs{ "1e-4", "1e-6" } do
    local note = ("true error at most %.2f tol and %.2f run.error"):format(worst[i][1], worst[i][2])
    harness.row{ name = "200 random parameter sets, tol = " .. tol, note = note }
  end
end

local function cold_fmo()
  local baths, protein = {}, bath.drude{ lambda = 35 * u.per_cm, gamma = 1 / (50 * u.fs), T = 77 * u.kelvin }
  for site = 1, 7 do
    baths[site] = { op.projector(7, site), protein }
  end
  local seconds, run = harness.time(function()
    return heom.solve{
      H = op.fmo(), baths = baths, rho0 = op.projector(7, 1), times = mori.linspace(0, u.ps, 201), tol = 1e-3,
    }
  end)
  local note = ("%d operators, error %.1e"):format(run.size, run.error)
  harness.row{ name = "FMO at 77 K, tol = 1e-3", seconds = seconds, note = note }
end

-- FMO at depth 5, with more and more terms in each bath. The time for each product is the slope
-- between two runs of different length, which leaves out the set-up.
local function scaling()
  for _, size in ipairs{ { terms = 1, ps = 1 }, { terms = 2, ps = 0.3 }, { terms = 5, ps = 0.02 } } do
    local function run_for(ps)
      local case = cases.fmo(5, size.terms)
      case.time = ps * u.ps
      collectgarbage()
      local began = mori.clock()
      local run = cases.solve(case, 1e-6)
      return mori.clock() - began, run.products, run.size
    end
    run_for(1e-6)
    local set_up, few = run_for(1e-6)
    local seconds, many, count = run_for(size.ps)
    local each = 1e9 * (seconds - set_up) / count / (many - few)
    local note = ("%.0f ns an operator and product, peak %.2f GB"):format(each, peak_bytes() / 1e9)
    harness.row{ name = ("scaling: %d operators of 7 levels"):format(count), seconds = seconds, note = note }
  end
end

local seed = 1 + math.random()
for _, depth in ipairs{ 4, 10, 20 } do
  beside_qutip("spin-boson, depth " .. depth, cases.spin_boson(depth))
end
beside_qutip("FMO, depth 2", cases.fmo(2))
local fmo = beside_qutip("FMO, depth 4", cases.fmo(4))
if fmo then
  fmo_memory(fmo)
end
for _, depth in ipairs{ 3, 7, 14 } do
  beside_qutip("dense complex couplings, depth " .. depth, cases.dense(depth, seed))
end
beside_qutip("Lindblad terms, depth 7", cases.lindblad(7))
beside_qutip("Brownian bath, depth 16", cases.brownian(16))
for _, depth in ipairs{ 4, 10, 20 } do
  beside_qutip("driven by a function, depth " .. depth, cases.driven(depth))
end
beside_qutip("driven by samples, depth 10", cases.sampled(10))
for _, depth in ipairs{ 3, 5, 7 } do
  beside_qutip("steady state, depth " .. depth, cases.steady(depth))
end
local sharp = cases.brownian(12)
sharp.count = nil
beside_qutip("steady state of a Brownian bath, depth 12", sharp)
for _, case in ipairs{
  { "1,000 trajectories", paper_grid }, { "200 random parameter sets", honesty }, { "FMO at 77 K", cold_fmo },
  { "scaling", scaling },
} do
  if harness.wanted(case[1]) then
    case[2]()
  end
end
