local mori = require "mori"
local paper = require "mori.chain.paper"

return mori.recipe{
  name = "chain_fig2",
  about = "Drift and diffusion of a heavy particle in a harmonic chain (Vulpiani and Baldovin, Fig. 2).",
  parameters = paper.parameters(paper.HARMONIC),
  run = function(p, out)
    local path = paper.simulate("harmonic", p, out, p.beta)
    local eq = paper.fit(path)
    out:plot("fig2", { panels = paper.coefficient_panels(path, eq), columns = 2 })
    return { equation = eq, fitted = paper.compare(p, out, eq) }
  end,
}
