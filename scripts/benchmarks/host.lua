-- Start-up, and plots beside matplotlib. A plot's time runs from arrays in memory to a PNG of 960 x 630 on disk.
local harness = require "harness"
local mori = require "mori"

if harness.wanted "start" then
  local seconds = harness.time(function() return assert(os.execute [["$MORI_PROGRAM" -e 'print(1)' > /dev/null]]) end)
  harness.row { name = "start: mori -e 'print(1)'", seconds = seconds, note = "target 30 ms" }
end

if harness.wanted "script" then
  local file = harness.scratch .. "/script.png"
  local command = [["$MORI_PROGRAM" -e 'mori.plot{ { y = mori.range(1, 400) }, file = "%s" }']]
  local seconds = harness.time(function() return assert(os.execute(command:format(file))) end)
  local peer = harness.peer("host.py", "script", 400, file)
  harness.row {
    name = "a whole script that makes one plot", seconds = seconds,
    peer = "matplotlib", peer_seconds = peer and peer.seconds,
  }
end

local KINDS = {
  { "line", function(x, y) return { mori.range(1, #x), y } end },
  { "path", function(x, y) return { x:cumsum(), y:cumsum() } end },
  { "points", function(x, y) return { x, y, style = "points" } end },
  { "histogram", function(x) return { histogram = x, bins = 50 } end },
  { "heat", function(x) return { heat = x:reshape { math.floor(math.sqrt(#x)), -1 } } end },
}

for _, kind in ipairs(KINDS) do
  for _, n in ipairs { 400, 1000000, 10240000 } do
    local name = ("plot %s, %d values"):format(kind[1], n)
    if harness.wanted(name) then
      local draws = mori.random.normal { shape = { 2, n }, seed = os.time() }
      local figure = { kind[2](draws[1], draws[2]), xlabel = "x", ylabel = "y", file = harness.scratch .. "/mori.png" }
      figure[1].label = kind[1] ~= "heat" and kind[1] or nil
      local seconds = harness.time(function() mori.plot(figure) end)
      local peer = harness.peer("host.py", kind[1], n, harness.scratch .. "/peer.png")
      harness.row { name = name, seconds = seconds, peer = "matplotlib", peer_seconds = peer and peer.seconds }
    end
  end
end
