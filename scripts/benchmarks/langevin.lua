-- Fitting and validating a Langevin equation of one variable: time, memory and accuracy.
local harness = require "harness"
local mori = require "mori"

local SPREAD = math.sqrt(0.5)

-- dx = -x dt + dW, so that the rate is 1 and D is 0.5.
local function ornstein_uhlenbeck(samples, dt, seed)
  return mori.langevin.simulate{ drift = { { -1, { power = 1 } } }, diffusion = 0.5, start = 0, discard = 10,
    time = (samples - 1) * dt, sample = dt, seed = seed }.x
end

local function linear_fit(x, dt)
  return mori.langevin.fit{ series = x, dt = dt, drift = "linear", diffusion = "constant" }
end

-- This comes first, since the peak is that of the whole process.
if harness.wanted "memory" then
  local x = mori.zeros{ 1000, 1e5 }
  for track = 1, #x do
    x[track] = ornstein_uhlenbeck(1e5, 0.1, track)
    collectgarbage()
  end
  local start = mori.clock()
  linear_fit(x, 0.1)
  harness.row{ name = "linear fit, 1e+08 samples", seconds = mori.clock() - start,
    note = ("peak memory %.2f times the data"):format(mori.machine().memory_peak / (8 * x.size)) }
end

for _, samples in ipairs{ 1e4, 1e6, 1e7 } do
  local name = ("%.0e samples"):format(samples)
  if harness.wanted("speed, " .. name) then
    local x, file = ornstein_uhlenbeck(samples, 0.1), harness.scratch .. "/series.npy"
    mori.save(file, x)
    local peer = harness.peer("langevin.py", file) or {}
    local seconds, eq = harness.time(function() return linear_fit(x, 0.1) end)
    harness.row{ name = "linear fit, " .. name, seconds = seconds, peer = "NumPy, SciPy", peer_seconds = peer.linear }
    harness.row{ name = "binned fit, " .. name, peer = "NumPy bincount", peer_seconds = peer.binned,
      seconds = harness.time(function() return mori.langevin.fit{ series = x, dt = 0.1 } end) }
    harness.row{ name = "validation, " .. name, seconds = harness.time(function() return eq:validate() end) }
  end
end

local SPOILED = {
  { "a step of 0.5", dt = 0.5, noise = 0, missing = 0 },
  { "noise of 0.2", dt = 0.01, noise = 0.2, missing = 0 },
  { "20% missing", dt = 0.1, noise = 0, missing = 0.2 },
  { "all three", dt = 0.5, noise = 0.2, missing = 0.2 },
}

local function spoiled(case, samples, seed)
  local x = ornstein_uhlenbeck(samples, case.dt, seed)
  x = x + case.noise * SPREAD * mori.random.normal{ shape = #x, seed = seed, stream = 1000 }
  return mori.where(mori.random.uniform{ shape = #x, seed = seed, stream = 1001 }:lt(case.missing), 0 / 0, x)
end

for _, case in ipairs(harness.wanted "accuracy" and SPOILED or {}) do
  local errors = {}
  for seed = 1, 20 do
    local eq = linear_fit(spoiled(case, 1e6, seed), case.dt)
    errors[seed] = { -eq.coefficients.drift[2] - 1, 2 * eq.coefficients.diffusion[1] - 1 }
  end
  local percent = 100 * mori.array(errors)
  local rms, worst = (percent ^ 2):mean{ axis = 1 }:sqrt(), percent:abs():max{ axis = 1 }
  harness.row{ name = "20 series of 1e6, " .. case[1],
    note = ("rate off by %.1f%% rms, %.1f%% at most; D by %.1f%%, %.1f%%"):format(rms[1], worst[1], rms[2], worst[2]) }
end

local CLEAN = { "clean", dt = 0.1, noise = 0, missing = 0 }

for _, case in ipairs(harness.wanted "coverage" and { CLEAN, SPOILED[4] } or {}) do
  local counts = mori.zeros(3)
  for seed = 1, 400 do
    local eq = linear_fit(spoiled(case, 1e4, seed), case.dt)
    counts = counts + mori.array{ eq:validate().ok, math.abs(eq.coefficients.drift[2] + 1) < 1.96 * eq.errors.drift[2],
      math.abs(eq.coefficients.diffusion[1] - 0.5) < 1.96 * eq.errors.diffusion[1] }
  end
  harness.row{ name = "400 series of 1e4, " .. case[1],
    note = ("%.1f%% accepted; 95%% intervals cover the rate in %.1f%%, D in %.1f%%"):format(
      table.unpack((counts / 4):totable())) }
end
