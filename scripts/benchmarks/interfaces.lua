-- The same jobs through Lua, through C, and as a whole `mori run` that also starts up and stores its results.
local harness = require "harness"

local program, folder = os.getenv "MORI_PROGRAM", "scripts/benchmarks/interfaces"
local _, jobs = dofile(folder .. "/recipe.lua")
local build, compiled = program:match "(.*)/", harness.scratch .. "/jobs"
assert(os.execute(("cc -std=gnu23 -O2 -fopenmp -Isrc/include -o '%s' %s/jobs.c -L'%s' -Wl,-rpath,'%s' -lmori -lm")
  :format(compiled, folder, build, build)))

for _, case in ipairs { { "heom", 4, 10, 20 }, { "krr", 160, 1600, 8000 }, { "moments", 10000, 1000000, 10000000 } } do
  for _, size in ipairs { table.unpack(case, 2) } do
    local name = ("%s, size %d"):format(case[1], size)
    if harness.wanted(name) then
      local seconds = harness.time(jobs[case[1]](size))
      local pipe <close> = assert(io.popen(("'%s' %s %d"):format(compiled, case[1], size)))
      local from_c = pipe:read "n"
      local whole = harness.time(function()
        return assert(os.execute(("'%s' run %s/recipe.lua job=%s size=%d folder='%s/run' >/dev/null 2>&1")
          :format(program, folder, case[1], size, harness.scratch)))
      end)
      harness.row { name = name .. ", from Lua", seconds = seconds, peer = "from C", peer_seconds = from_c,
        note = ("mori run: %.3g ms"):format(1e3 * whole) }
    end
  end
end
