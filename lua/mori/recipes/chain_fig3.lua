local mori = require "mori"
local paper = require "mori.chain.paper"

---The autocorrelations of P and of the noise of Eq. 22, dP/dt - F(P).
---@param path mori.chain.Path
---@param eq mori.langevin.Equation
---@return table panel
local function noise_panel(path, eq)
  local samples, dt = #path.times, path.sample
  local before, after = path.P:slice({}, { 1, samples - 1 }), path.P:slice({}, { 2, samples })
  local noise = (after - before) / dt - eq:drift((after + before) / 2)
  local to = math.min(3 * (eq.relaxation_time or math.huge), path.times[samples] / 2)
  local slow = mori.autocorrelation{ series = path.P, dt = dt, to = to }
  local fast = mori.autocorrelation{ series = noise, dt = dt, to = to }
  return {
    { slow.times, slow.values, label = "velocity" },
    { fast.times, fast.values, label = "noise" },
    xlabel = "t",
    ylabel = "autocorrelation",
  }
end

return mori.recipe{
  name = "chain_fig3",
  about = "The harmonic chain against its Langevin equation and its noise (Vulpiani and Baldovin, Fig. 3).",
  parameters = paper.parameters(paper.HARMONIC),
  run = function(p, out)
    local path, chain = paper.simulate("harmonic", p, out, p.beta)
    local eq = paper.fit(path)
    local verdict = paper.judge(eq, chain, path, out)
    out:plot("fig3", { panels = { paper.correlation_panel(verdict, path), noise_panel(path, eq) }, columns = 2 })
    return { equation = eq, verdict = verdict, fitted = paper.compare(p, out, eq) }
  end,
}
