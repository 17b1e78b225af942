-- At low temperature HEOM is dear. Train once, then run only the first tenth of each new trajectory.
-- Prints the time saved, and writes forecast_low_temperature.png.
local mori = require "mori"
local op = mori.op

local quick = arg[1] == "quick"
local dt, memory, horizon, tol = 0.1, 4, 40, quick and 1e-3 or 1e-5

local function solve(p, to)
  return mori.heom.solve{
    H = op.sz + op.sx,
    baths = { { op.sz, mori.bath.drude{ lambda = p.lambda, gamma = p.gamma, beta = 10 } } },
    rho0 = op.projector(2, 1),
    times = mori.linspace(0, to, math.floor(to / dt + 1.5)),
    observe = { sz = op.sz },
    tol = tol,
  }.expect.sz
end

local function timed(work)
  local began = mori.clock()
  local result = work()
  return result, mori.clock() - began
end

local model, training_time = timed(function()
  local side = quick and 4 or 7
  local runs = mori.sweep{
    grid = { lambda = mori.linspace(0.1, 0.3, side):totable(), gamma = mori.linspace(1.5, 3, side):totable() },
    run = function(p) return solve(p, horizon) end,
  }
  return mori.forecast.fit{ series = runs:stack(), dt = dt, memory = memory, method = "direct" }
end)

local new = { lambda = 0.22, gamma = 2.4 }
local exact, full_time = timed(function() return solve(new, horizon) end)
local f, short_time = timed(function() return model:predict{ start = solve(new, memory) } end)

print(("Largest error %.1e; two standard deviations reach %.1e; trusted: %s"):format(
  mori.abs(f.values - exact):max(), 2 * f.std:max(), f.trusted))
print(("HEOM to t = %g: %.3f s. HEOM to t = %g and a forecast: %.3f s, which saves %.0f%%."):format(
  horizon, full_time, memory, short_time, 100 * (1 - short_time / full_time)))
print(("Training took %.1f s, as long as %.0f full runs."):format(training_time, training_time / full_time))

mori.plot{
  { f.times, exact, label = "HEOM", color = "black" },
  { f.times, f.values, label = "forecast", dash = true, color = 2, width = 1.5 },
  { vline = memory, color = "grey" },
  xlabel = "t", ylabel = "⟨σz⟩", title = "β = 10", file = "forecast_low_temperature.png",
}
