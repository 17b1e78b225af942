-- Baths, states, Bloch-Redfield theory, spectra and maps beside QuTiP, and pure dephasing beside its exact result.
local harness = require "harness"
local mori = require "mori"
local bath, heom, op = mori.bath, mori.heom, mori.op

package.path = "tests/?.lua;" .. package.path
local dephasing = require "support.dephasing"

---Times f beside the case of that name and size in peers/bath.py, and compares their arrays.
---@param name string
---@param size integer
---@param f fun(): any
---@param note? fun(ours: any, theirs: mori.Array): string In place of the largest difference.
local function versus(name, size, f, note)
  local label = ("%s, %d"):format(name:gsub("_", " "), size)
  if not harness.wanted(label) then
    return
  end
  local file = harness.scratch .. "/peer.npy"
  local seconds, ours = harness.time(f)
  local peer = harness.peer("bath.py", name, size, file)
  local theirs = peer and mori.load(file)
  harness.row{
    name = label, seconds = seconds, peer = "QuTiP", peer_seconds = peer and peer.seconds,
    note = theirs and (note and note(ours, theirs) or ("differs by %.0e"):format(mori.abs(theirs - ours):max())),
  }
end

local function drude() return bath.drude{ lambda = 0.5, gamma = 5, T = 1 } end
local function ohmic() return bath.ohmic{ alpha = 0.1, cutoff = 5, s = 0.5, T = 1 } end

for _, count in ipairs{ 100, 1000, 10000 } do
  local t, b = mori.linspace(0.1, 10, count), drude()
  versus("drude_correlation", count, function() return drude():correlation(t) end)
  versus("ohmic_correlation", count, function() return ohmic():correlation(t) end)
  versus("bath_spectrum", count, function() return b:spectrum(t) end)
end
versus("pade_terms", 3, function()
  return drude():expand{ method = "pade", terms = 3 }:correlation{ 0.1 }
end)
for _, size in ipairs{ 6, 12 } do
  local t = mori.linspace(0, 8, 401)
  versus("ohmic_fit", size, function() return ohmic():expand{ terms = size, time = 8, frequency = 0 } end,
    function(ours, theirs)
      local function off(C, white)
        local difference = C - ohmic():correlation(t)
        local rate = (difference:cumsum() - (difference + difference[1]) / 2) * t[2] + white
        return (rate:cumsum() * t[2]):abs():max()
      end
      return ("double integral off by %.0e; ESPRIT %.0e"):format(off(ours:correlation(t), ours.white), off(theirs, 0))
    end)
end

---A dense Hamiltonian with uneven gaps.
---@param n integer
---@return mori.Operator
local function ladder(n)
  local a = op.destroy(n)
  return op.number(n) + 0.05 * op.number(n) ^ 2 / n + 0.2 * (a + a:dag()) / math.sqrt(n)
end

for _, n in ipairs{ 4, 16, 160 } do
  local H = ladder(n)
  local a, b = op.gibbs(H, { T = n / 4 }), op.gibbs(op.number(n), { T = n / 2 })
  versus("gibbs", n, function() return op.gibbs(H, { T = n / 4 }):array() end)
  versus("entropy", n, function() return op.entropy(a) end)
  versus("fidelity", n, function() return op.fidelity(a, b) end)
  versus("partial_trace", n, function() return op.partial_trace(a, { 2, n // 2 }, 1):array() end)
end
local pair = op.gibbs(op.kron(op.sx, op.sx) + op.kron(op.sz, op.sz), { T = 0.5 })
versus("concurrence", 4, function() return op.concurrence(pair) end)

for _, n in ipairs{ 2, 7, 30 } do
  local position = (op.destroy(n) + op.create(n)) / math.sqrt(n)
  local model = {
    H = ladder(n), baths = { { position, bath.drude{ lambda = 0.05, gamma = 2, T = 1 } } },
    rho0 = op.ket(n, n), times = mori.linspace(0, 50, 201), observe = { n = op.number(n) },
  }
  versus("redfield_secular", n, function() return mori.redfield.solve(model).expect.n end)
  model.secular = false
  versus("redfield_full", n, function() return mori.redfield.solve(model).expect.n end)
end

local pade = bath.drude{ lambda = 0.2, gamma = 2, T = 1 }:expand{ method = "pade", terms = 2, terminator = false }
for _, depth in ipairs{ 5, 10, 20 } do
  local function qubit(options)
    options.H, options.baths, options.depth, options.tol = op.sz + op.sx, { { op.sz, pade } }, depth, 1e-7
    return options
  end
  local times, w = mori.linspace(0, 20, 401), mori.linspace(-6, 6, 400)
  versus("correlation_at_depth", depth, function()
    return heom.correlation(qubit{ A = op.sz, B = op.sz, times = times }).values
  end)
  versus("spectrum_at_depth", depth, function() return heom.spectrum(qubit{ A = op.sz, frequencies = w }).values end)
  versus("map_at_depth", depth, function() return heom.map(qubit{ times = times }).values end)
end

for _, sites in ipairs{ 2, 4 } do
  local aggregate = {
    H = ladder(sites) + 10, baths = {}, dipoles = mori.ones(sites), frequencies = mori.linspace(6, 20, 400),
    depth = 4, tol = 1e-7,
  }
  for k = 1, sites do
    aggregate.baths[k] = { op.projector(sites, k), bath.drude{ lambda = 0.3, gamma = 1, T = 1 }:expand{
      method = "pade", terms = 1, terminator = false } }
  end
  versus("absorption_of_sites", sites, function() return heom.absorption(aggregate).values end)
end

if harness.wanted "pure dephasing" then
  local start, count, worst, ratio, largest = mori.clock(), 0, 0, 0, 0
  for _, T in ipairs{ 0, 0.05, 0.5, 2, 5 } do
    local baths = dephasing.families(T)
    for _, s in ipairs{ 0.5, 1, 3 } do
      for k, size in ipairs{ { 0.1, 5 }, { 0.1, 1 }, { 0.01, 5 } } do
        baths[s .. k] = bath.ohmic{ alpha = size[1], cutoff = size[2], s = s, T = T }
      end
    end
    for _, b in pairs(baths) do
      for lower = -1, 0 do
        local run, off = dephasing.solve(b, 1, lower, 1e-4)
        count, worst = count + 1, math.max(worst, off)
        ratio, largest = math.max(ratio, off / run.error), math.max(largest, run.size)
      end
    end
  end
  harness.row{
    name = ("pure dephasing at tol = 1e-4, %d cases"):format(count), seconds = mori.clock() - start,
    note = ("worst error %.1e, %.1f times the estimate; at most %d operators"):format(worst, ratio, largest),
  }
end
