local mori = require "mori"
local paper = require "mori.chain.paper"

return mori.recipe{
  name = "chain_fig1",
  about = "Conditional moments in a harmonic chain, taken to lag 0 (Vulpiani and Baldovin, Fig. 1).",
  parameters = paper.parameters(paper.HARMONIC),
  run = function(p, out)
    local path = paper.simulate("harmonic", p, out, p.beta)
    local series = { series = path.P, dt = path.sample }
    local moments = mori.langevin.extrapolate(series)
    if p.folder then
      moments:plot{ file = out:path "fig1.png" }
    end
    series.drift, series.diffusion, series.method = "linear", "constant", "extrapolate"
    out:print "By polynomials in the lag, as in the paper:"
    local extrapolated = paper.compare(p, out, mori.langevin.fit(series))
    out:print "By the equation's own prediction at finite lags:"
    return { moments = moments, extrapolated = extrapolated, fitted = paper.compare(p, out, paper.fit(path)) }
  end,
}
