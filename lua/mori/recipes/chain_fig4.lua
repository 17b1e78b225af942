local mori = require "mori"
local paper = require "mori.chain.paper"

---The conditional moments at one sample and at three. At the first they obey Eq. 13, as in the paper,
---but the motion is still smooth and D is too small. They then grow towards the fitted equation.
---@param path mori.chain.Path
---@param case { equation: mori.langevin.Equation }
---@param chain mori.chain.Chain
---@return table[] panels
local function draw(path, case, chain)
  local moments = mori.moments{ series = path.P, dt = path.sample, period = path.period, bins = 24, lags = { 1, 3 } }
  local panels = paper.coefficient_panels(case.equation, path.beta, moments.x)
  for i, role in ipairs{ "drift", "diffusion" } do
    for lag, time in ipairs(moments.times) do
      local label = ("moments at Δt = %g"):format(time)
      panels[i][lag + 1] = { moments.x, moments[role][lag], style = "points", label = label }
    end
  end
  local einstein = -path.beta * moments.diffusion[1] * chain:velocity(moments.x)
  table.insert(panels[1], { moments.x, einstein, color = 2, dash = true, label = "-β D K'" })
  return panels
end

return mori.recipe{
  name = "chain_fig4",
  about = "Drift and diffusion of a heavy rotor at positive and negative temperature (Vulpiani and Baldovin, Fig. 4).",
  parameters = paper.parameters{
    sites = 600, M = 8, m = 1, k = 0.5, every = 15, betas = { 0.11, -0.1 }, time = 400, sample = 1, replicas = 1000,
  },
  run = function(p, out)
    return paper.study_rotors(p, out, "fig4", draw)
  end,
}
