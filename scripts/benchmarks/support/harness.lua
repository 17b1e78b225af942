-- Timing, peers and the printed table, for the files of scripts/benchmarks.
local mori = require "mori"

local harness = {}

---A folder for inputs that Mori and a peer share. It is removed after the run.
harness.scratch = os.getenv "MORI_SCRATCH" or "."

---Whether the command line asks for a case.
---@param name string
---@return boolean
function harness.wanted(name)
  return name:find(os.getenv "MORI_CASES" or "") ~= nil
end

---The best wall time of a function, over as many calls as fit in about 0.3 s; peers/timing.py does the same.
---@param f fun(): any
---@return number seconds
---@return any result
function harness.time(f)
  local best, calls, stop, result = math.huge, 1, mori.clock() + 0.3, nil
  repeat
    local start = mori.clock()
    for _ = 1, calls do
      result = f()
    end
    local taken = mori.clock() - start
    best, calls = math.min(best, taken / calls), taken < 0.01 and calls * 2 or calls
  until mori.clock() > stop
  return best, result
end

---Runs scripts/benchmarks/peers/SCRIPT with arguments, and gives what it passed to `timing.report`.
---The peer gets its own choice of BLAS kernels. If it is not installed, this says so and gives nil.
---@param script string
---@param ... string|number
---@return table<string, number>?
function harness.peer(script, ...)
  local command = { os.getenv "MORI_PYTHON" or "python3", "-B", "scripts/benchmarks/peers/" .. script, ... }
  for i, word in ipairs(command) do
    command[i] = "'" .. tostring(word):gsub("'", [['\'']]) .. "'"
  end
  local line = ("env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE %s 2>&1"):format(table.concat(command, " "))
  local pipe = assert(io.popen(line))
  local output, figures = pipe:read "a", {}
  local ok, _, status = pipe:close()
  local missing = output:match "No module named '(.-)'" or status == 127 and "Python"
  if missing then
    print(("skipped %s: %s is not installed"):format(script, missing))
    return nil
  end
  assert(ok, output)
  for name, value in output:gmatch "figure ([^\n]*) = (%S+)" do
    figures[name] = tonumber(value)
  end
  return figures
end

---@param seconds number
---@return string
local function duration(seconds)
  for _, unit in ipairs { { 1, "s" }, { 1e-3, "ms" }, { 1e-6, "us" }, { 1e-9, "ns" } } do
    if seconds >= unit[1] or unit[2] == "ns" then
      return ("%.3g %s"):format(seconds / unit[1], unit[2])
    end
  end
  return "NaN"
end

---Prints one line of the table.
---@param row { name: string, seconds: number?, peer: string?, peer_seconds: number?, note: string? }
function harness.row(row)
  local versus = row.peer_seconds
    and ("%-14s %9s %7.1fx"):format(row.peer, duration(row.peer_seconds), row.peer_seconds / row.seconds)
  local line = ("%-46s %9s  %s  %s"):format(row.name, row.seconds and duration(row.seconds) or "", versus or "",
    row.note or "")
  print((line:gsub("%s+$", "")))
  io.stdout:flush()
end

return harness
