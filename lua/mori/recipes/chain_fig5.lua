local mori = require "mori"
local paper = require "mori.chain.paper"

return mori.recipe{
  name = "chain_fig5",
  about = "A heavy rotor against its Langevin equation at beta = 2 and -2 (Vulpiani and Baldovin, Fig. 5).",
  -- The paper gives no parameters for this figure. These separate the time scales.
  parameters = paper.parameters{
    sites = 600, M = 100, m = 1, k = 0.05, every = 15, betas = { 2, -2 }, time = 4000, sample = 10, replicas = 400,
  },
  run = function(p, out)
    return paper.study_rotors(p, out, "fig5", function(path, case)
      return { paper.correlation_panel(case.verdict, path) }
    end)
  end,
}
