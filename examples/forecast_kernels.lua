-- Which kernel, and which training step, forecast the biased spin-boson model best?
local mori = require "mori"

local quick = arg[1] == "quick"
local points = mori.forecast.spin_boson.grid(1)
local series = mori.forecast.spin_boson.trajectories{
  points = quick and { table.unpack(points, 201, 240) } or points,
  dt = 0.1,
}

local rows = mori.forecast.scan{
  series = series,
  memory = 4,
  dt = { 0.1, 0.2, 0.4, 0.8 },
  kernel = { "gaussian", "matern", "laplacian", "linear" },
  method = "direct",
}

print("kernel       dt  mean error  largest")
for _, row in ipairs(rows) do
  print(("%-10s %4g  %10.1e  %7.1e"):format(row.kernel, row.dt, row.mae, row.max))
end
