-- Loading and saving, beside pandas, NumPy and h5py. Files are in the page cache. On both sides, saves are atomic.
local mori = require "mori"
local harness = require "harness"

local PEERS = { csv = "pandas", dat = "pandas", npy = "NumPy", h5 = "h5py" }

local function noise(...)
  return mori.random.normal { shape = { ... } }
end

local function compare(action, name, extension, make)
  name = ("%s .%s, %s"):format(action, extension, name)
  if not harness.wanted(name) then
    return
  end
  local path, value = harness.scratch .. "/file." .. extension, make()
  mori.save(path, value)
  local seconds = harness.time(function()
    return action == "load" and mori.load(path) or mori.save(path, value)
  end)
  local peer = harness.peer("files.py", action, path) or {}
  local file <close> = assert(io.open(path))
  harness.row { name = name, seconds = seconds, peer = PEERS[extension], peer_seconds = peer.seconds,
    note = ("%.0f MB/s"):format(file:seek "end" / seconds / 1e6) }
end

for _, rows in ipairs { 400, 100000, 1000000 } do
  local function columns()
    return { t = mori.range(1, rows) / 100, x = noise(rows), y = noise(rows), z = noise(rows) }
  end
  compare("load", rows .. " x 4, 17 digits", "csv", columns)
  compare("load", 4 * rows .. " x 1, 6 digits", "csv", function()
    return { x = (noise(4 * rows) * 1e5):round() / 1e6 }
  end)
  if rows < 1000000 then
    compare("save", rows .. " x 4", "csv", columns)
  end
end
compare("load", "1000 tracks of 1000", "dat", function()
  return (noise(1000, 1000) * 1e5):round() / 1e3
end)

for _, action in ipairs { "load", "save" } do
  for _, size in ipairs { 1000, 1000000, 10000000 } do
    compare(action, size .. " numbers", "npy", function() return noise(size) end)
    compare(action, size .. " numbers", "h5", function() return { x = noise(size) } end)
  end
  compare(action, "200 small arrays", "h5", function()
    local arrays = {}
    for i = 1, 200 do
      arrays["x" .. i] = noise(100)
    end
    return arrays
  end)
end

if harness.wanted "memory, 1e8 samples of text" then
  local path, lines = harness.scratch .. "/long.csv", noise(100000):totable()
  for i, x in ipairs(lines) do
    lines[i] = ("%.5f\n"):format(x)
  end
  local block, file = table.concat(lines), assert(io.open(path, "w"))
  for _ = 1, 1000 do
    assert(file:write(block))
  end
  file:close()
  local script = ("local mori = require 'mori'; local start = mori.clock(); mori.load(%q); "):format(path)
    .. "print(mori.clock() - start, io.open('/proc/self/status'):read('a'):match('VmHWM:%s*(%d+)'))"
  require("mori.io.files").write(path .. ".lua", script)
  local seconds, kilobytes = assert(io.popen(("'%s' '%s.lua'"):format(os.getenv "MORI_PROGRAM", path))):read("n", "n")
  harness.row { name = "memory, 1e8 samples of text", seconds = seconds,
    note = ("peak %.0f MB for 800 MB of numbers"):format(kilobytes * 1024 / 1e6) }
end
