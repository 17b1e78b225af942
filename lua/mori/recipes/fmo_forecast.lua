local mori = require "mori"

local RANGE = "[mori.Positive, mori.Positive]"

---Baths drawn evenly over the logarithms of the ranges.
---@param p table
---@param count integer
---@param seed integer
---@return table[] points
---@return mori.Array places Where each lies in the unit cube.
local function draw(p, count, seed)
  local places, points = mori.random.uniform{ shape = { count, 3 }, seed = seed }, {}
  for i, place in ipairs(places) do
    points[i] = {}
    for j, name in ipairs{ "lambda", "gamma", "T" } do
      points[i][name] = p[name][1] * (p[name][2] / p[name][1]) ^ place[j]
    end
  end
  return points, places
end

---The density matrices, as [point][time][7][7].
---@param points table[]
---@param femtoseconds mori.Array
---@param tol number
---@return mori.Array
local function solve(points, femtoseconds, tol)
  local op, u = mori.op, mori.units
  return mori.sweep{
    points = points,
    run = function(point)
      local bath = mori.bath.drude{
        lambda = point.lambda * u.per_cm, gamma = point.gamma * u.per_cm, T = point.T * u.kelvin,
      }
      local H, baths = op.fmo(), {}
      for site = 1, #H do
        baths[site] = { op.projector(#H, site), bath }
      end
      return mori.array(mori.heom.solve{
        H = H, baths = baths, rho0 = op.projector(#H, 1), times = femtoseconds * u.fs, tol = tol,
      }.rho)
    end,
  }:stack()
end

---Populations and coherences of one forecast, beside HEOM.
---@param f mori.forecast.Forecast
---@param exact mori.Array
---@param memory number
---@return mori.plot.Figure
local function figure(f, exact, memory)
  local function panel(ylabel, elements)
    local lines = { { vline = memory, color = "grey" }, xlabel = "t / fs", ylabel = ylabel }
    for color, element in ipairs(elements) do
      local i, j = table.unpack(element)
      local sparse = { 1, #f.times, 2 }
      lines[#lines + 1] = { f.times, exact:slice({}, i, j):real(), color = color, label = ("ρ%d%d"):format(i, j) }
      lines[#lines + 1] = {
        f.times:slice(sparse), f.values:slice(sparse, i, j):real(), color = color, style = "points", width = 0.7,
      }
    end
    lines.title = "Lines: HEOM. Points: forecast."
    return lines
  end
  return { panels = {
    panel("population", { { 1, 1 }, { 2, 2 }, { 3, 3 }, { 4, 4 } }),
    panel("real part of coherence", { { 1, 2 }, { 1, 3 }, { 3, 4 } }),
  }, columns = 2 }
end

return mori.recipe{
  name = "fmo_forecast",
  about = "Forecasts the FMO complex's density matrix to 1 ps from its first 200 fs, over a range of baths.",
  parameters = {
    { "lambda", { 15, 60 }, "The range of the reorganisation energy, in 1/cm.", type = RANGE },
    { "gamma", { 100, 250 }, "The range of the bath's rate, in 1/cm.", type = RANGE },
    { "T", { 220, 320 }, "The range of the temperature, in kelvin.", type = RANGE },
    { "training", 40, "How many trajectories to train on, chosen by farthest-point sampling.", type = "mori.Count" },
    { "tests", 10, "How many random ones to judge by.", type = "mori.Count" },
    { "dt", 10, "The step, in fs.", type = "mori.Positive" },
    { "memory", 200, "The time that a start spans, in fs.", type = "mori.Positive" },
    { "to", 1000, "The last time, in fs.", type = "mori.Positive" },
    { "tol", 1e-3, "HEOM's largest error in any element of rho.", type = "mori.Positive" },
  },
  run = function(p, out)
    local series = require "mori.forecast.series"
    local steps = series.steps("to", p.to, p.dt)
    local times = mori.linspace(0, p.to, steps + 1)
    series.points({ values = mori.zeros{ 1, steps + 1 }, dt = p.dt, point = {} }, p.memory)
    local candidates, places = draw(p, 20 * p.training, p.seed)
    local training = {}
    for i, index in ipairs(mori.krr.farthest{ x = places, count = p.training }) do
      training[i] = candidates[index]
    end
    local tests = draw(p, p.tests, p.seed + 1)
    local model = mori.forecast.fit{
      series = solve(training, times, p.tol), times = times, memory = p.memory, method = "direct", seed = p.seed,
    }
    local exact = solve(tests, times, p.tol)
    local report = model:validate{ series = exact }
    out:print(model)
    out:print(("Elements of rho, on %d random baths: mean error %.1e, largest %.1e; %.0f%% within 2 std.")
      :format(p.tests, report.mae, report.max, 100 * report.coverage))
    out:plot("fmo", figure(model:predict{ start = exact[1]:slice{ 1, model.points } }, exact[1], p.memory))
    return { model = model, report = report, training = training, tests = tests }
  end,
}
