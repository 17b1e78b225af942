local mori = require "mori"
local paper = require "mori.chain.paper"

return mori.recipe{
  name = "chain_fig6",
  about = "A heavy particle that obeys no Langevin equation of one variable (Vulpiani and Baldovin, Fig. 6).",
  parameters = paper.parameters{
    sites = 2000, M = 200, m = 1, k = 2500, beta = 1.04, time = 20, sample = 0.02, replicas = 300,
  },
  run = function(p, out)
    local path, chain = paper.simulate("cosine", p, out, p.beta)
    local eq = paper.fit(path)
    local verdict = paper.judge(eq, chain, path, out)
    out:plot("fig6", paper.correlation_panel(verdict, path))
    return { equation = eq, verdict = verdict }
  end,
}
