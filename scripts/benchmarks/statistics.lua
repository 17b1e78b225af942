-- Statistics of a series and the Langevin stepper, beside NumPy and SciPy.
local harness = require "harness"
local mori = require "mori"

local DT, TEN_LAGS = 0.01, { 1, 2, 3, 4, 5, 6, 7, 8, 9, 10 }
local RELAXING, DOUBLE_WELL = { { -1, { power = 1 } } }, { { 1, { power = 1 } }, { -1, { power = 3 } } }

local function ornstein_uhlenbeck(samples)
  if samples > 1e6 then
    collectgarbage() -- as Python frees its last result at once
  end
  return mori.langevin.simulate{ drift = RELAXING, diffusion = 1, start = 0, time = (samples - 1) * DT, sample = DT }.x
end

local STATISTICS = {
  { "moments", "moments, 1 lag", "NumPy bincount", function(x) return mori.moments{ series = x, dt = DT } end },
  { "moments10", "moments, 10 lags", "NumPy bincount",
    function(x) return mori.moments{ series = x, dt = DT, lags = TEN_LAGS } end },
  { "histogram", "histogram", "NumPy", function(x) return mori.histogram{ series = x } end },
  { "correlation", "autocorrelation, 1000 lags", "SciPy fft",
    function(x) return mori.autocorrelation{ series = x, dt = DT, lags = 1000 } end },
  { "msd", "displacement, 1000 lags", "SciPy fft",
    function(x) return mori.msd{ series = x, dt = DT, lags = 1000 } end },
  { "spectrum", "spectrum, segments of 4096", "SciPy welch",
    function(x) return mori.spectrum{ series = x, dt = DT, segment = 4096 } end },
}

for _, samples in ipairs{ 1e4, 1e6, 1e7 } do
  local name = ("%.0e samples"):format(samples)
  if harness.wanted("series, " .. name) then
    local x, file = ornstein_uhlenbeck(samples), harness.scratch .. "/series.npy"
    mori.save(file, x)
    local peer = harness.peer("statistics_series.py", file) or {}
    for _, case in ipairs(STATISTICS) do
      harness.row{ name = case[2] .. ", " .. name, seconds = harness.time(function() return case[4](x) end),
        peer = case[3], peer_seconds = peer[case[1]] }
    end
    harness.row{ name = "linear path, " .. name,
      seconds = harness.time(function() return ornstein_uhlenbeck(samples) end),
      peer = "SciPy lfilter", peer_seconds = peer.linear }
  end
end

for _, replicas in ipairs{ 1, 1000, 10000 } do
  local name = ("%d replicas of 1000 steps"):format(replicas)
  if harness.wanted("stepper, " .. name) then
    local peer = harness.peer("statistics_stepper.py", replicas) or {}
    for _, form in ipairs{ { "terms", DOUBLE_WELL }, { "function", function(x) return x - x * x * x end } } do
      harness.row{ name = ("double well as %s, %s"):format(form[1], name), peer = "Heun in Python",
        peer_seconds = peer.heun,
        seconds = harness.time(function()
          return mori.langevin.simulate{ drift = form[2], diffusion = 0.5, start = 1, time = 10, sample = 0.1, dt = DT,
            replicas = replicas }
        end) }
    end
  end
end

if harness.wanted "memory" then
  collectgarbage()
  local x = mori.random.normal{ shape = 1e8 }
  x:slice{ 1, #x, 5 }:assign(0 / 0)
  for _, case in ipairs(STATISTICS) do
    local start = mori.clock()
    case[4](x)
    harness.row{ name = case[2] .. ", 1e+08 samples with gaps", seconds = mori.clock() - start,
      note = ("peak memory %.3f times the data"):format(mori.machine().memory_peak / (8 * #x)) }
  end
end
