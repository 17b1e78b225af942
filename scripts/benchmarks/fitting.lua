-- Curve fitting, interpolation and quadrature, beside SciPy and NumPy on the same inputs.
local harness = require "harness"
local mori = require "mori"

local SIZES = { 100, 10000, 100000 }

local cases = {}

local function add(name, peer, run)
  cases[#cases + 1] = { name = name, peer = peer, run = run }
end

local function decay(x, p)
  return p.A * mori.exp(-x / p.tau) + p.offset
end

local function ramsey(x, p)
  return p.A * mori.exp(-x / p.tau) * mori.cos(p.omega * x + p.phase) + p.offset
end

for _, n in ipairs(SIZES) do
  local t, noise = mori.linspace(0, 10, n), 0.03 * mori.random.normal{ shape = n }
  local y = decay(t, { A = 1, tau = 3, offset = 0.1 }) + noise
  local wave = ramsey(t, { A = 1, tau = 3, omega = 4, phase = 0.3, offset = 0.1 }) + noise
  local x = (0.5 + mori.random.uniform{ shape = n }):cumsum()
  local at = x[1] + (x[n] - x[1]) * mori.random.uniform{ shape = 10 * n }
  mori.save(("%s/points%d.npy"):format(harness.scratch, n), mori.stack{ t, y, wave, x })
  mori.save(("%s/at%d.npy"):format(harness.scratch, n), at)
  add(("fit a decay, %d points"):format(n), "curve_fit", function()
    mori.curve_fit{ x = t, y = y, model = decay, start = { A = 0.5, tau = 1, offset = 0 } }
  end)
  add(("fit a damped cosine, %d points"):format(n), "curve_fit", function()
    mori.curve_fit{ x = t, y = wave, model = ramsey,
      start = { A = 0.5, tau = 2, omega = 4.2, phase = 0.1, offset = 0 } }
  end)
  for method, peer in pairs{ cubic = "CubicSpline", linear = "np.interp", monotone = "Pchip" } do
    add(("interpolate, %s, %d knots"):format(method, n), peer, function()
      mori.interpolate{ x = x, y = y, method = method }(at)
    end)
  end
  add(("integrate %d samples"):format(n), "simpson", function() mori.integrate{ x = x, y = y } end)
end

local exp, sin, log, sqrt = math.exp, math.sin, math.log, math.sqrt
for name, options in pairs{
  smooth = { f = function(x) return exp(-x) * sin(3 * x) end, from = 0, to = 10 },
  singular = { f = function(x) return log(x) / sqrt(x) end, from = 0, to = 1 },
  infinite = { f = function(x) return x ^ 3 * exp(-x) / (1 - exp(-x)) end, from = 0, to = math.huge },
  Fourier = { f = function(x) return 1 / (1 + x * x) end, from = 0, to = math.huge, cos = 3 },
} do
  add("integrate a function, " .. name, "quad", function() mori.integrate(options) end)
end

table.sort(cases, function(a, b) return a.name < b.name end)
local peers = harness.peer("fitting.py", harness.scratch, table.unpack(SIZES)) or {}
for _, case in ipairs(cases) do
  if harness.wanted(case.name) then
    harness.row{ name = case.name, seconds = harness.time(case.run), peer = case.peer, peer_seconds = peers[case.name] }
  end
end
