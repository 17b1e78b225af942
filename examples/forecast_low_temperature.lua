-- At low temperature HEOM is dear. Train once, then run only the first twentieth of each new trajectory.
-- Prints the time saved, and writes forecast_low_temperature.png.
local mori = require "mori"
local op = mori.op

local quick = arg[1] == "quick"
local dt, memory, horizon, tol = 0.1, 4, 80, quick and 1e-3 or 1e-5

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

local training_began, side = mori.clock(), quick and 4 or 5
local runs = mori.sweep{
  grid = { lambda = mori.linspace(0.1, 0.3, side):totable(), gamma = mori.linspace(1.5, 3, side):totable() },
  run = function(p) return solve(p, horizon) end,
}
local model = mori.forecast.fit{ series = runs:stack(), dt = dt, memory = memory, method = "direct" }
local training_time = mori.clock() - training_began

local count = quick and 2 or 10
local full_time, short_time, largest, trusted = 0, 0, 0, 0
local exact, f
for _, u in ipairs(mori.random.uniform{ shape = { count, 2 }, seed = 1 }) do
  local new = { lambda = 0.1 + 0.2 * u[1], gamma = 1.5 + 1.5 * u[2] }
  local began = mori.clock()
  exact = solve(new, horizon)
  local between = mori.clock()
  f = model:predict{ start = solve(new, memory) }
  full_time, short_time = full_time + between - began, short_time + mori.clock() - between
  largest, trusted = math.max(largest, (f.values - exact):abs():max()), trusted + (f.trusted and 1 or 0)
end

print(("%d new baths: largest error %.1e, %d forecasts trusted."):format(count, largest, trusted))
print(("HEOM to t = %g: %.2f s. HEOM to t = %g and a forecast: %.2f s, which saves %.0f%%."):format(
  horizon, full_time, memory, short_time, 100 * (1 - short_time / full_time)))
print(("Training took %.1f s, as long as %.0f full runs."):format(training_time, count * training_time / full_time))

mori.plot{
  { f.times, exact, label = "HEOM", color = "black" },
  { f.times, f.values, label = "forecast", dash = true, color = 2, width = 1.5 },
  { vline = memory, color = "grey" },
  xlabel = "t", ylabel = "⟨σz⟩", title = "β = 10", file = "forecast_low_temperature.png",
}
