local mori = require "mori"

local DT = 0.1

return mori.recipe{
  name = "active_learning",
  about = "Trains a spin-boson forecaster on the few trajectories about which it is least sure.",
  parameters = {
    { "epsilon", 1, "The bias.", type = "0|1" },
    { "budget", 90, "The most trajectories to compute, of the paper's 450.", type = "mori.Count" },
    { "batch", 6, "How many to compute between fits.", type = "mori.Count" },
    { "memory", 4, "The time that a start spans.", type = "mori.Positive" },
    { "horizon", 20, "The last time of the trajectories.", type = "mori.Positive" },
    { "tol", 1e-6, "HEOM's largest error in any element of rho.", type = "mori.Positive" },
  },
  run = function(p, out)
    local data = mori.forecast.spin_boson
    local candidates, held_out = data.grid(p.epsilon)
    local function solve(points)
      return data.trajectories{ points = points, to = p.horizon, dt = DT, tol = p.tol }
    end
    local found = mori.forecast.explore{
      candidates = candidates, run = solve, dt = DT, budget = p.budget, batch = p.batch, seed = p.seed,
    }
    local exact = solve(held_out)

    out:print("Mean absolute error of <sz> on the paper's hold-out set, forecast from starts:")
    out:print("trajectories      error")
    local counts, errors, model = {}, {}, nil
    for round = (#found.history - 1) % 2 + 1, #found.history, 2 do
      local count = found.history[round].count
      model = mori.forecast.fit{
        series = found.series:slice{ 1, count }, dt = DT, memory = p.memory, method = "direct", seed = p.seed,
      }
      counts[#counts + 1], errors[#errors + 1] = count, model:validate{ series = exact }.mae
      out:print(("%12d  %9.1e"):format(count, errors[#errors]))
    end
    local alone = found.model:validate{ series = exact, parameters = held_out }.mae
    out:print(("From the parameters alone: %.1e"):format(alone))
    out:plot("learning", {
      { counts, errors, style = "both" },
      xlabel = "trajectories computed", ylabel = "mean absolute error", ylog = true,
      title = ("ε = %d"):format(p.epsilon),
    })
    return { model = model, chosen = found.chosen, counts = counts, errors = errors, from_parameters = alone }
  end,
}
