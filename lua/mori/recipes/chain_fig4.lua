local mori = require "mori"
local paper = require "mori.chain.paper"

return mori.recipe{
  name = "chain_fig4",
  about = "Drift and diffusion of a heavy rotor at positive and negative temperature (Vulpiani and Baldovin, Fig. 4).",
  parameters = paper.parameters{
    sites = 600, M = 8, m = 1, k = 0.5, every = 15, betas = { 0.11, -0.1 }, time = 400, sample = 1, replicas = 1000,
  },
  run = function(p, out)
    return paper.study_rotors(p, out, "fig4", function(path, case)
      return paper.coefficient_panels(path, case.equation)
    end)
  end,
}
