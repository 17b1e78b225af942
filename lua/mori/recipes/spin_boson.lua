local mori = require "mori"

local DT = 0.1
---The hold-out trajectories that the figures show, by their place in the set: weak to strong coupling.
local SHOWN = { 1, 4, 7, 27, 32, 50 }

---@param list any[]
---@param stride integer
---@return any[]
local function thinned(list, stride)
  local kept = {}
  for i = 1, #list, stride do
    kept[#kept + 1] = list[i]
  end
  return kept
end

---One row of the error table: within the training horizon, and past it.
---@param model mori.forecast.Model
---@param exact mori.Array
---@return table
local function judge(model, exact)
  local known = math.floor(model.horizon / DT + 1.5)
  local within = model:validate{ series = exact:slice({}, { 1, known }) }
  local by_time = model:validate{ series = exact }.by_time
  return {
    method = model.method,
    mae = within.mae,
    max = within.max,
    beyond = #by_time > #within.by_time and by_time:slice{ #within.by_time + 1, #by_time }:mean() or 0,
    coverage = within.coverage,
    untrusted = within.untrusted,
  }
end

---The paper's figure for one bias: forecasts beside HEOM.
---@param p table
---@param models table<string, mori.forecast.Model>
---@param points table[]
---@param exact mori.Array
---@return mori.plot.Figure
local function figure(p, models, points, exact)
  local panels = {}
  for _, place in ipairs(SHOWN) do
    local i = (place - 1) // p.every + 1
    local start = exact[i]:slice{ 1, models.step.points }
    local step = models.step:predict{ start = start, to = p.to }
    local direct = models.direct:predict{ start = start, to = p.to }
    local point, sparse = points[i], { 1, #step.times, 5 }
    panels[#panels + 1] = {
      { step.times, exact[i], label = "HEOM", color = "black" },
      { step.times, step.values, label = "step", color = 2, dash = true, width = 1.5 },
      { direct.times:slice(sparse), direct.values:slice(sparse), label = "direct", style = "points", color = 1 },
      { vline = p.memory, color = "grey" },
      { vline = p.horizon, color = "grey", dash = true },
      title = ("ε = %g, λ = %g, γ = %g, β = %g"):format(point.epsilon, point.lambda, point.gamma, point.beta),
      xlabel = "t", ylabel = "⟨σz⟩", legend = #panels == 0,
    }
  end
  return { panels = panels, columns = 3 }
end

---The whole study for one bias.
---@param p table
---@param out mori.recipe.Output
---@param epsilon 0|1
---@return table
local function study(p, out, epsilon)
  local data = mori.forecast.spin_boson
  local training, held_out = data.grid(epsilon)
  training, held_out = thinned(training, p.every), thinned(held_out, p.every)
  local series = data.trajectories{ points = training, to = p.horizon, dt = DT, tol = p.tol }
  local exact = data.trajectories{ points = held_out, to = p.to, dt = DT, tol = p.tol }
  local models, errors = {}, {}
  for _, method in ipairs{ "step", "direct" } do
    models[method] = mori.forecast.fit{
      series = series, dt = DT, memory = p.memory, method = method, seed = p.seed,
      rank = method == "step" and p.rank or nil,
    }
    local row = judge(models[method], exact)
    errors[method] = row
    out:print(("%7d  %-6s  %9.1e  %9.1e  %9.1e  %7.0f%%  %8.0f%%"):format(epsilon, method, row.mae, row.max, row.beyond,
      100 * row.coverage, 100 * row.untrusted))
  end
  out:plot("fig" .. 2 + epsilon, figure(p, models, held_out, exact))
  return { models = models, errors = errors, held_out = held_out, exact = exact }
end

return mori.recipe{
  name = "spin_boson",
  about = "Ullah and Dral (2021): 1,000 HEOM trajectories, kernel forecasts of 100 of them, and Figs. 2 and 3.",
  parameters = {
    { "memory", 4, "The time that a start spans.", type = "mori.Positive" },
    { "horizon", 20, "The last time of the training trajectories.", type = "mori.Positive" },
    { "to", 30, "The last time of the forecasts.", type = "mori.Positive" },
    { "tol", 1e-6, "HEOM's largest error in any element of rho.", type = "mori.Positive" },
    { "rank", 3000, "The most centres of the one-step model.", type = "mori.Count" },
    { "every", 1, "Use only every so many parameter sets, for a quick look.", type = "mori.Count" },
  },
  run = function(p, out)
    if not (p.memory < p.horizon and p.horizon <= p.to) then
      require("mori.door").fail("memory = %g, horizon = %g and to = %g must rise.", p.memory, p.horizon, p.to)
    end
    out:print(("Errors of <sz> on the hold-out set: mean and largest for %g < t <= %g, and mean on to t = %g."):format(
      p.memory, p.horizon, p.to))
    out:print("epsilon  method       mean    largest     beyond  in 2 std  untrusted")
    local results = { symmetric = study(p, out, 0), asymmetric = study(p, out, 1) }
    out:print(results.symmetric.models.step)
    out:print(results.asymmetric.models.step)
    return results
  end,
}
