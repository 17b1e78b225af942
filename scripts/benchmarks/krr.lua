-- Kernel ridge regression beside scikit-learn.
local harness = require "harness"
local mori = require "mori"

local QUERIES = 2000

---Random inputs and a smooth function of them, also saved for the peer.
local function problem(rows, inputs)
  local x = mori.random.uniform{ shape = { rows + QUERIES, inputs } }
  local y = mori.sin(3 * x:slice({}, 1) + x:slice({}, 2)) * x:mean{ axis = 2 }
  mori.save(harness.scratch .. "/x.npy", x)
  mori.save(harness.scratch .. "/y.npy", y)
  return x:slice{ 1, rows }, y:slice{ 1, rows }, x:slice{ rows + 1, -1 }, y:slice{ rows + 1, -1 }
end

---The most memory that this process has held, in GB.
local function resident()
  local status <close> = assert(io.open "/proc/self/status")
  return tonumber(status:read "a":match "VmHWM:%s*(%d+)") * 1024 / 1e9
end

local function exact(name, rows, kernel, sigma)
  local x, y, queries = problem(rows, 41)
  local seconds, fit = harness.time(function()
    return mori.krr.fit{ x = x, y = y, kernel = kernel, sigma = sigma, ridge = 1e-6 }
  end)
  local memory = resident()
  local predicting, predicted = harness.time(function() return fit:predict(queries) end)
  local peer = harness.peer("krr.py", "exact", harness.scratch, QUERIES, sigma, kernel) or {}
  local note = peer.fit and ("within %.0e of it; %.2f GB against %.2f"):format(
    (predicted - mori.load(harness.scratch .. "/predicted.npy")):abs():max(), memory, peer.memory)
  harness.row{ name = name, seconds = seconds, peer = "scikit-learn", peer_seconds = peer.fit, note = note }
  harness.row{ name = "  predict 2,000", seconds = predicting, peer = "scikit-learn", peer_seconds = peer.predict }
end

local function low_rank(name, rows)
  local x, y, queries, truth = problem(rows, 4)
  local seconds, fit = harness.time(function()
    return mori.krr.fit{ x = x, y = y, sigma = 0.8, ridge = 1e-8, solver = "lowrank" }
  end)
  local peer = harness.peer("krr.py", "nystroem", harness.scratch, QUERIES, 0.8, fit.rank) or {}
  local note = ("rank %d, error %.1e"):format(fit.rank, (fit:predict(queries) - truth):abs():mean())
  harness.row{
    name = name, seconds = seconds, peer = "Nystroem", peer_seconds = peer.fit,
    note = peer.error and ("%s against %.1e"):format(note, peer.error) or note,
  }
end

local function validation(name, rows)
  local x, y, queries = problem(rows, 41)
  local fit = mori.krr.fit{ x = x, y = y, sigma = 3, ridge = 1e-6 }
  local peer = harness.peer("krr.py", "process", harness.scratch, QUERIES, 3) or {}
  harness.row{
    name = name, seconds = harness.time(function() return fit:cross_validate() end),
    peer = "SciPy", peer_seconds = peer.leave_one_out,
  }
  harness.row{
    name = "  variance at 2,000", seconds = harness.time(function() return fit:variance(queries) end),
    peer = "scikit-learn", peer_seconds = peer.variance,
  }
end

local function farthest(name, rows)
  local x = problem(rows, 41)
  local peer = harness.peer("krr.py", "farthest", harness.scratch, QUERIES, 1) or {}
  harness.row{
    name = name, seconds = harness.time(function() return mori.krr.farthest{ x = x, count = 200 } end),
    peer = "NumPy", peer_seconds = peer.choose,
  }
end

for _, case in ipairs{
  { exact, "exact fit, 160 x 41", 160, "gaussian", 3 },
  { exact, "exact fit, 1,600 x 41", 1600, "gaussian", 3 },
  { exact, "exact Laplacian fit, 1,600 x 41", 1600, "laplacian", 40 },
  { exact, "exact fit, 16,000 x 41", 16000, "gaussian", 3 },
  { validation, "leave-one-out, 4,000 x 41", 4000 },
  { farthest, "farthest 200 of 72,000 x 41", 72000 },
  { low_rank, "low-rank fit, 10,000 x 4", 10000 },
  { low_rank, "low-rank fit, 100,000 x 4", 100000 },
  { low_rank, "low-rank fit, 1,000,000 x 4", 1000000 },
} do
  if harness.wanted(case[2]) then
    case[1](table.unpack(case, 2))
    collectgarbage()
  end
end
