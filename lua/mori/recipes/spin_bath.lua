local mori = require "mori"

local SAMPLE, BINS = 0.1, 40

---The curves by which a spin bath, or its effective equation, is judged.
---@param simulate fun(options: table): table
---@param p table
---@return table
local function observe(simulate, p)
  local steady = simulate{ time = 4 * p.time, sample = SAMPLE, replicas = p.replicas, seed = p.seed }
  local start = { Q = p.displacement, P = 0 }
  local displaced = simulate{ time = p.time, sample = SAMPLE, replicas = 4 * p.replicas, seed = p.seed, start = start }
  return {
    times = displaced.times,
    correlation = mori.autocorrelation{ series = steady.velocity, dt = SAMPLE, lags = #displaced.times - 1,
      period = false }.values,
    relaxation = mori.cos(displaced.Q):mean{ axis = 1 },
    histogram = mori.histogram{ series = steady.Q, period = 2 * math.pi, range = { -math.pi, math.pi }, bins = BINS },
  }
end

---The bath against its effective equation, at one rate.
---@param p table
---@param rate number
---@param color integer
---@param panels table[] It adds its curves to these.
---@return { rate: number, density: number, correlation: number, relaxation: number } differences
local function compare(p, rate, color, panels)
  local bath = mori.chain.spins{ spins = p.spins, mu = p.mu, rate = rate }
  local eq = bath:effective{ beta = p.beta }
  local full = observe(function(options)
    options.beta = p.beta
    return bath:run(options)
  end, p)
  local reduced = observe(function(options) return eq:simulate(options) end, p)
  local x, density = full.histogram.x, full.histogram.density
  local across_bins = eq:density(x:reshape{ -1, 1 } + mori.linspace(-0.8, 0.8, 5) * math.pi / BINS) --[[@as mori.Array]]
  local exact = across_bins:mean{ axis = 2 }
  local differences = { rate = rate, density = mori.abs(density - exact):sum() * math.pi / BINS }
  table.insert(panels[1], { x, density, style = "points", color = color, label = ("rate %g"):format(rate) })
  if color == 1 then
    table.insert(panels[1], { x, exact, color = "black", label = "exact" })
  end
  for i, name in ipairs{ "correlation", "relaxation" } do
    differences[name] = mori.abs(full[name] - reduced[name]):max()
    table.insert(panels[i + 1], { full.times, full[name], color = color })
    table.insert(panels[i + 1], { full.times, reduced[name], color = color, dash = true })
  end
  return differences
end

return mori.recipe{
  name = "spin_bath",
  about = "An oscillator among Glauber spins against its effective equation (Vulpiani and Baldovin, Eq. 15).",
  parameters = {
    { "spins", 10, "How many spins there are.", type = "mori.Count" },
    { "mu", 0.5, "The strength of the coupling.", type = "number" },
    { "beta", 1, "The inverse temperature, of either sign.", type = "number" },
    { "rates", { 0.5, 2, 8, 32 }, "The rates of the spins.", type = "mori.Positive[]" },
    { "displacement", 2.5, "The Q from which the oscillator relaxes.", type = "number" },
    { "time", 20, "How long the correlation and the relaxation are followed.", type = "mori.Positive" },
    { "replicas", 2000, "Runs from equilibrium; the relaxation takes four times as many.", type = "mori.Count" },
  },
  run = function(p, out)
    local title = "spins (lines) and Eq. 15 (dashes)"
    local panels = {
      { xlabel = "Q", ylabel = "density" },
      { xlabel = "t", ylabel = "velocity autocorrelation", title = title },
      { xlabel = "t", ylabel = "⟨cos Q⟩ after a displacement", title = title },
    }
    local differences = {}
    out:print "Differences from Eq. 15: the total variation of the density, and the largest in each curve."
    out:print "    rate  density  autocorrelation  relaxation"
    for i, rate in ipairs(p.rates) do
      local d = compare(p, rate, i, panels)
      out:print(("%8g  %7.4f  %15.3f  %10.3f"):format(rate, d.density, d.correlation, d.relaxation))
      differences[i] = d
    end
    out:plot("spin_bath", { panels = panels, columns = 3 })
    return { differences = differences }
  end,
}
