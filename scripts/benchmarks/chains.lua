-- Trajectories on one core, beside a plain C Verlet loop whose step gives the same energy error.
local harness = require "harness"
local mori = require "mori"

local loop = harness.scratch .. "/verlet"
local compiled = os.execute(("cc -O3 -march=native -ffast-math -o '%s' scripts/benchmarks/peers/verlet.c -lm")
  :format(loop))
if not compiled then
  print "skipped verlet.c: it does not compile here"
end

---The seconds that the C loop takes for a step of the first replica.
local function loop_step(name, chain, start, dt)
  local path = harness.scratch .. "/state.txt"
  local file = assert(io.open(path, "w"))
  for i = 1, #chain.masses do
    file:write(("%a %a\n"):format(start.q[1][i], start.p[1][i]))
  end
  file:close()
  local steps, best = 30000000 // chain.sites, math.huge
  for _ = 1, 3 do
    local pipe <close> = assert(io.popen(("'%s' %s %d %d %a < '%s'"):format(loop, name, chain.sites, steps, dt, path)))
    best = math.min(best, pipe:read "n" / steps)
  end
  return best
end

local function compare(name, chain, beta, time, sample, replicas)
  local title = ("%s, %d sites, %d replicas"):format(name, chain.sites, replicas)
  if not harness.wanted(title) then
    return
  end
  local start = chain:equilibrium{ beta = beta, replicas = replicas }
  local seconds, path = harness.time(function() return chain:run{ start = start, time = time, sample = sample } end)
  -- Verlet's error goes as dt^2, so one run at any step gives the step for every error.
  local trial = chain:run{ start = start, time = time, sample = sample, dt = path.dt / 10, scheme = "verlet" }
  local dt = trial.dt * math.sqrt(path.energy_error / trial.energy_error)
  local plain = compiled and loop_step(name, chain, start, dt) * time / dt * replicas or nil
  harness.row{ name = title, seconds = seconds, peer = "C Verlet", peer_seconds = plain,
    note = ("error %.1e, %s%s"):format(path.energy_error, path.scheme,
      plain and ("; %.1fx Verlet at 1e-5"):format(plain * math.sqrt(path.energy_error / 1e-5) / seconds) or "") }
end

local threads = mori.threads(1)
for _, size in ipairs{ { 200, 16 }, { 2000, 1 }, { 2000, 16 }, { 20000, 1 } } do
  compare("harmonic", mori.chain.harmonic{ sites = size[1], M = 200, k = 2500 }, 1, 30, 0.05, size[2])
end
for _, size in ipairs{ { 60, 32 }, { 600, 1 }, { 600, 32 }, { 6000, 1 } } do
  compare("rotors", mori.chain.rotors{ sites = size[1], M = 8, k = 0.5, every = 15 }, 0.11, 400, 1, size[2])
end
mori.threads(threads)

local rotors = mori.chain.rotors{ sites = 600, M = 8, k = 0.5, every = 15 }
local toda = mori.chain.new{ sites = 600, bond = function(r) return math.exp(-r) + r end }
local spins = mori.chain.spins{ spins = 10, mu = 0.5, rate = 8 }
for _, case in ipairs{
  { "all cores: 256 starts of the rotors", function() rotors:equilibrium{ beta = 0.11, replicas = 256 } end },
  { "all cores: 256 runs of the rotors",
    function() rotors:run{ beta = 0.11, time = 400, sample = 1, replicas = 256 } end },
  { "all cores: 64 runs of a Lua potential",
    function() toda:run{ beta = 1, time = 400, sample = 1, replicas = 64 } end },
  { "all cores: 8 million draws of a spin",
    function() spins:run{ beta = 1, time = 100, sample = 0.1, replicas = 1000 } end },
} do
  if harness.wanted(case[1]) then
    harness.row{ name = case[1], seconds = harness.time(case[2]) }
  end
end
