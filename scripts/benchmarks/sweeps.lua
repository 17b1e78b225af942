-- The overhead of a point, the gain from a second worker, and a stored sweep that is killed 100 times.
local mori = require "mori"
local harness = require "harness"
local files = require "mori.io.files"

local program, scratch = os.getenv "MORI_PROGRAM", harness.scratch
local MPIRUN = "mpirun --allow-run-as-root --mca btl self,tcp --mca btl_tcp_if_include lo "
  .. "--mca oob_tcp_if_include lo -np "

---Runs a script in a Mori of its own, and gives what it prints.
local function launch(prefix, script, argument)
  files.write(scratch .. "/script.lua", 'local mori = require "mori"\n' .. script)
  local pipe <close> = assert(io.popen(("%s '%s' '%s/script.lua' '%s'"):format(prefix, program, scratch, argument)))
  return pipe:read "a"
end

local function cheap(count, store)
  return mori.sweep { grid = { a = mori.range(1, 10), b = mori.range(1, count // 10) }, store = store,
    run = function(p) return p.a * p.b end }
end

for _, count in ipairs { 100, 10000, 100000 } do
  local name = ("overhead, %d points"):format(count)
  if harness.wanted(name) then
    local seconds = harness.time(function() return #cheap(count) end)
    local stored = harness.time(function()
      os.remove(scratch .. "/cheap.store")
      return #cheap(count, scratch .. "/cheap.store")
    end)
    local peer = harness.peer("sweeps.py", count) or { batched = 0 / 0 }
    harness.row { name = name, seconds = seconds, peer = "Pool.map", peer_seconds = peer.single,
      note = ("%.1f us a point, %.1f stored; Pool.map in batches %.1f"):format(1e6 * seconds / count,
        1e6 * stored / count,
        1e6 * peer.batched / count) }
  end
end

-- Costs run from 1 to 100, in random order. The first sweep starts MPI.
local UNEVEN = [[
  local function run()
    local sum = 0
    for i = 1, 1e5 * 100 ^ math.random() // 1 do sum = sum + i end
    return sum
  end
  mori.sweep { points = { 1 }, run = tostring }
  local start = mori.clock()
  mori.sweep { points = mori.range(1, 400), run = run, workers = tonumber(arg[1]) }
  if mori.rank() == 0 then print(mori.clock() - start) end]]

if harness.wanted "uneven points" then
  local one = tonumber(launch("", UNEVEN, 1))
  harness.row { name = "uneven points, 2 workers", seconds = tonumber(launch("", UNEVEN, 2)), peer = "1 worker",
    peer_seconds = one }
  local ranks = os.execute "command -v mpirun >/dev/null" and tonumber(launch(MPIRUN .. 2, UNEVEN, 1))
  if ranks then
    harness.row { name = "uneven points, 2 ranks of Open MPI", seconds = ranks, peer = "1 worker", peer_seconds = one }
  end
end

local LONG = [[
  local results = mori.sweep { points = mori.range(1, 4000), store = arg[1], run = function(x, seed)
    for _ = 1, 100000 do x = x + math.random() end
    return mori.random.normal { shape = 50, seed = seed } * x
  end }
  mori.save(arg[1] .. ".npy", results:stack())
  print(results.computed)]]

if harness.wanted "killed 100 times" then
  launch("", LONG, scratch .. "/whole")
  local killed = 0
  while killed < 100 and launch(("timeout --foreground -s KILL %.4f"):format(0.01 + 0.1 * math.random()), LONG,
    scratch .. "/broken") == "" do
    killed = killed + 1
  end
  local left = tonumber(launch("", LONG, scratch .. "/broken"))
  local same = os.execute(("cmp -s '%s/whole.npy' '%s/broken.npy'"):format(scratch, scratch))
  harness.row { name = ("killed %d times"):format(killed),
    note = ("%d of 4000 points were left; %s"):format(left, same and "the same bit for bit" or "DIFFERENT") }
end
