-- Fig. 4 of Ullah and Dral (2021): how the error of a spin-boson forecast falls with the memory time,
-- and how it grows with time. Writes forecast_memory.png.
local mori = require "mori"

local quick = arg[1] == "quick"
local memories = quick and { 1, 4 } or { 1, 2, 3, 4, 5 }
local horizon = quick and 8 or 20
local data = mori.forecast.spin_boson

local against_memory = { xlabel = "memory time", ylabel = "mean absolute error", ylog = true }
local against_time = { xlabel = "t", ylabel = "mean absolute error at a memory of 4", ylog = true, legend = false }
print("epsilon  method  memory      error")
for epsilon = quick and 1 or 0, 1 do
  local training, held_out = data.grid(epsilon)
  if quick then
    training, held_out = { table.unpack(training, 201, 230) }, { table.unpack(held_out, 27, 29) }
  end
  local series = data.trajectories{ points = training, to = horizon }
  local exact = data.trajectories{ points = held_out, to = horizon }
  for _, method in ipairs{ "step", "direct" } do
    local rows = mori.forecast.scan{
      series = series, held_out = exact, dt = 0.1, memory = memories, method = method,
      rank = method == "step" and (quick and 200 or 1500) or nil,
    }
    local errors, color, dash = {}, 2 * epsilon + (method == "step" and 2 or 1), method == "direct"
    for i, row in ipairs(rows) do
      errors[i] = row.mae
      print(("%7d  %-6s  %6g  %9.1e"):format(epsilon, method, row.memory, row.mae))
      if row.memory == 4 then
        table.insert(against_time, { row.report.times, row.report.by_time, color = color, dash = dash })
      end
    end
    table.insert(against_memory,
      { memories, errors, style = "both", color = color, dash = dash, label = ("%s, ε = %d"):format(method, epsilon) })
  end
end
mori.plot{ panels = { against_memory, against_time }, columns = 2, file = "forecast_memory.png" }
