-- Equations of several variables, of second order and with memory: time and accuracy. None has a peer here.
local harness = require "harness"
local mori = require "mori"

local langevin = mori.langevin

local function term(coefficient, name, power)
  return { coefficient, { of = name, power = power or 1 } }
end

local function timed(f)
  local start = mori.clock()
  local result = f()
  return mori.clock() - start, result
end

for _, samples in ipairs{ 1e5, 1e6 } do
  local name = ("second order, %.0e samples"):format(samples)
  if harness.wanted(name) then
    local x = langevin.simulate{ start = { x = 1, v = 0 }, diffusion = { v = 0.5 }, time = 0.2 * samples / 100,
      sample = 0.2,
      drift = { x = { term(1, "v") }, v = { term(1, "x"), term(-1, "x", 3), term(-1, "v") } }, discard = 20, replicas =
        100 }.x
    x = x + 0.02 * mori.random.normal{ shape = x.shape }
    local seconds, model = timed(function() return langevin.fit{ series = x, dt = 0.2, order = 2 } end)
    harness.row{ name = name, seconds = seconds, note = ("friction %.3f (1), D %.3f (0.5), noise %.4f (0.02)"):format(
      -model:drift{ x = 0, v = 1 }.v, model:diffusion{ x = 0, v = 0 }.v.v, model.noise.x) }
  end
end

if harness.wanted "Eq. 27" then
  local path = mori.chain.cosine{ sites = 2000, M = 200, m = 1, k = 2500 }:run{ beta = 1.04, time = 15, sample = 0.05,
    replicas = 512, seed = 1 }
  local seconds, model = timed(function() return langevin.memory{ series = path.velocity, dt = 0.05 } end)
  local function autocorrelation(x)
    return mori.autocorrelation{ series = x, dt = 0.05, to = 10 }.values
  end
  local gap = autocorrelation(path.velocity) - autocorrelation(model:simulate{ time = 15, replicas = 8192, seed = 1 }.x)
  harness.row{ name = "memory, Eq. 27", seconds = seconds, note = ("%d hidden, autocorrelation within %.3f, %s"):format(
    model.hidden, gap:abs():max(), model:validate().ok and "accepted" or "rejected") }
end

if harness.wanted "dense rotator" then
  local seconds, result = timed(function() return mori.recipes.rotator_dense{ quiet = true } end)
  local spectrum = mori.log(result.curves.spectrum / result.data.spectrum):abs()
  harness.row{ name = "dense rotator, the whole recipe", seconds = seconds,
    note = ("spectrum off by %.0f%% (median) and %.1fx (worst); exponent %.2f for %.2f"):format(100 * spectrum:median(),
      math.exp(spectrum:max()), result.exponents.model, result.exponents.data) }
end
