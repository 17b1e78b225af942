-- What the recipes for the figures of Vulpiani and Baldovin share.
local format = require "mori.langevin.format"
local mori = require "mori"

local paper = {}

local ABOUT = {
  { "sites", "The light particles.", "mori.Count" },
  { "M", "The intruder's mass.", "mori.Positive" },
  { "m", "The light particles' mass.", "mori.Positive" },
  { "k", "The strength of the springs that hold the intruder.", "mori.Positive" },
  { "every", "The intruder is coupled to the sites every, 2 every, ...", "mori.Count" },
  { "beta", "The inverse temperature.", "mori.Positive" },
  { "betas", "The inverse temperatures, a panel each.", "number[]" },
  { "time", "The length of each replica's run.", "mori.Positive" },
  { "sample", "The time between samples.", "mori.Positive" },
  { "replicas", "Independent starts from equilibrium.", "mori.Count" },
}

---The parameters of a recipe, from their defaults.
---@param defaults table<string, any>
---@return mori.recipe.Parameter[]
function paper.parameters(defaults)
  local list = {}
  for _, about in ipairs(ABOUT) do
    local name = about[1]
    list[#list + 1] = defaults[name] and { name, defaults[name], about[2], type = about[3] }
  end
  return list
end

---Those of Figs. 1 to 3. The runs end before the walls' echo, at t = 40.
paper.HARMONIC = { sites = 2000, M = 200, m = 1, k = 2500, beta = 1, time = 30, sample = 0.05, replicas = 1000 }

---Runs one of the paper's chains from equilibrium.
---@param preset "harmonic"|"rotors"|"cosine"
---@param p table The recipe's parameters.
---@param out mori.recipe.Output
---@param beta number
---@return mori.chain.Path path
---@return mori.chain.Chain chain
function paper.simulate(preset, p, out, beta)
  local chain = mori.chain[preset]{ sites = p.sites, M = p.M, m = p.m, k = p.k, every = p.every }
  local path = chain:run{ beta = beta, time = p.time, sample = p.sample, replicas = p.replicas, seed = p.seed }
  out:print(chain)
  out:print(path)
  return path, chain
end

---Fits a path's momentum with a constant diffusion and a linear drift or, for an angle, a sinusoidal one.
---@param path mori.chain.Path
---@return mori.langevin.Equation
function paper.fit(path)
  local drift = path.period and "sinusoidal" or "linear"
  return mori.langevin.fit{ series = path.P, dt = path.sample, period = path.period, drift = drift,
    diffusion = "constant" }
end

---Judges an equation by the velocity's autocorrelation, the Einstein relation and the rest.
---@param eq mori.langevin.Equation
---@param chain mori.chain.Chain
---@param path mori.chain.Path
---@param out mori.recipe.Output
---@return mori.langevin.Verdict
function paper.judge(eq, chain, path, out)
  local verdict = eq:validate{
    kinetic = function(P) return chain:kinetic_energy(P) --[[@as number]] end,
    observable = path.period and function(P) return chain:velocity(P) end,
    beta = path.beta,
  }
  out:print(eq)
  out:print(verdict)
  return verdict
end

---Prints the harmonic chain's friction and diffusion beside those of Eq. 18.
---@param p table
---@param out mori.recipe.Output
---@param eq mori.langevin.Equation With a linear drift and a constant diffusion.
---@return { friction: number, diffusion: number }
function paper.compare(p, out, eq)
  local friction, diffusion = -eq.coefficients.drift[2], eq.coefficients.diffusion[1]
  local exact = 2 * math.sqrt(p.k * p.m) / p.M
  out:print(("friction %s; 2 sqrt(km) / M is %g"):format(format.measured(friction, eq.errors.drift[2]), exact))
  out:print(("D %s; friction M / beta is %g"):format(format.measured(diffusion, eq.errors.diffusion[1]),
    exact * p.M / p.beta))
  return { friction = friction, diffusion = diffusion }
end

---A panel for the drift and one for the diffusion, each with the fitted equation as a line.
---@param eq mori.langevin.Equation
---@param beta number
---@param x mori.Array Values of P, which the lines span.
---@return table[] panels
function paper.coefficient_panels(eq, beta, x)
  local line, title = mori.linspace(x[1], x[#x], 200), ("β = %.3g"):format(beta)
  local label, top = "fitted equation", 2 * eq.coefficients.diffusion[1]
  return {
    { { line, eq:drift(line), label = label }, xlabel = "P", ylabel = "F(P)", title = title },
    { { line, eq:diffusion(line), label = label }, xlabel = "P", ylabel = "D(P)", title = title, yrange = { 0, top } },
  }
end

---The curves of a panel, without their labels.
---@param panel table
---@return table
local function unlabelled(panel)
  local curves = {}
  for i, curve in ipairs(panel) do
    curves[i] = {}
    for key, value in pairs(curve) do
      curves[i][key] = key ~= "label" and value or nil
    end
  end
  return curves
end

---The velocity's autocorrelation in the chain and in the equation, with the density of P inset.
---@param verdict mori.langevin.Verdict
---@param path mori.chain.Path
---@return table panel
function paper.correlation_panel(verdict, path)
  local panel = unlabelled(verdict.checks.autocorrelation.panel)
  panel.inset = unlabelled(verdict.checks.density.panel)
  panel.inset.xlabel = "P"
  panel.xlabel, panel.ylabel = "t", "velocity autocorrelation"
  panel.title = ("β = %.3g: chain (points), equation (line), %s")
    :format(path.beta, verdict.ok and "accepted" or "rejected")
  return panel
end

---Runs, fits and judges the rotors at each of the recipe's `betas`, and draws panels for each.
---@param p table
---@param out mori.recipe.Output
---@param figure string
---@param draw fun(path: mori.chain.Path, case: table, chain: mori.chain.Chain): table[]
---@return { cases: table[] }
function paper.study_rotors(p, out, figure, draw)
  local cases, panels = {}, {}
  for i, beta in ipairs(p.betas) do
    local path, chain = paper.simulate("rotors", p, out, beta)
    local eq = paper.fit(path)
    cases[i] = { beta = path.beta, equation = eq, verdict = paper.judge(eq, chain, path, out) }
    local drawn = out.folder and draw(path, cases[i], chain) or {}
    table.move(drawn, 1, #drawn, #panels + 1, panels)
  end
  out:plot(figure, { panels = panels, columns = 2 })
  return { cases = cases }
end

return paper
