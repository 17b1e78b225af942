local mori = require "mori"
local paper = require "mori.chain.paper"

return mori.recipe{
  name = "chain_fig2",
  about = "Drift and diffusion of a heavy particle in a harmonic chain (Vulpiani and Baldovin, Fig. 2).",
  parameters = paper.parameters(paper.HARMONIC),
  run = function(p, out)
    local path = paper.simulate("harmonic", p, out, p.beta)
    local eq = paper.fit(path)
    local binned = mori.langevin.fit{ series = path.P, dt = path.sample, bins = 12 }
    local panels = paper.coefficient_panels(eq, path.beta, binned.x)
    for i, role in ipairs{ "drift", "diffusion" } do
      panels[i][2] = { binned.x, binned.coefficients[role], error = binned.errors[role], style = "points",
        label = "binned" }
    end
    out:plot("fig2", { panels = panels, columns = 2 })
    return { equation = eq, binned = binned, fitted = paper.compare(p, out, eq) }
  end,
}
