-- The findings of Vulpiani and Baldovin at full size, on fresh seeds, and the chains that must be rejected.
local harness = require "harness"
local mori = require "mori"

local function word(verdict)
  return verdict.ok and "accepted" or "rejected: " .. verdict.reason:sub(1, 70)
end

local function rotors(results)
  local notes = {}
  for i, case in ipairs(results.cases) do
    local checks = case.verdict.checks
    notes[i] = ("beta %.3f found as %.3f, autocorrelation off by %.3f, %s"):format(case.beta, checks.einstein.beta,
      checks.autocorrelation.size, case.verdict.ok and "accepted" or "rejected")
  end
  return table.concat(notes, "; ")
end

---The friction and the verdict, or the error, that a path of the harmonic chain leads to.
local function harmonic(options)
  local chain = mori.chain.harmonic{ sites = 2000, M = 200, k = 2500 }
  options.start = options.modes and chain:waves{ modes = options.modes, energy = 2001, replicas = 200 }
  options.modes, options.sample = nil, 0.05
  local P = chain:run(options).P
  local fitted, eq = pcall(mori.langevin.fit, { series = P, dt = 0.05, drift = "linear", diffusion = "constant" })
  return fitted and ("friction %.3f ± %.3f, %s")
    :format(-eq.coefficients.drift[2], eq.errors.drift[2], word(eq:validate()))
    or eq
end

local function recipe(name, options)
  options.seed, options.quiet = math.random(1e9), true
  return mori.recipes[name](options)
end

for _, case in ipairs{
  { "Eq. 17", function()
    local results = recipe("chain_fig3", {})
    return ("friction %.3f, D %.1f, %s")
      :format(results.fitted.friction, results.fitted.diffusion, word(results.verdict))
  end },
  { "Eq. 26, Fig. 4", function() return rotors(recipe("chain_fig4", {})) end },
  { "Eq. 26, Fig. 5", function() return rotors(recipe("chain_fig5", {})) end },
  { "Eq. 27", function() return word(recipe("chain_fig6", {}).verdict) end },
  { "Eq. 26, M = 8 at beta = 2", function()
    return word(recipe("chain_fig4", { betas = { 2 }, time = 200, sample = 0.25, replicas = 200 }).cases[1].verdict)
  end },
  { "Eq. 17 from three modes", function() return harmonic{ modes = { 1, 3, 5 }, time = 30 } end },
  { "Eq. 17 past the echo, to 100", function() return harmonic{ beta = 1, time = 100 } end },
  { "Eq. 17 past the echo, to 300", function() return harmonic{ beta = 1, time = 300 } end },
  { "Eq. 17 past the echo, to 10000", function() return harmonic{ beta = 1, time = 10000 } end },
} do
  if harness.wanted(case[1]) then
    local start = mori.clock()
    local note = case[2]()
    harness.row{ name = case[1], seconds = mori.clock() - start, note = note }
  end
end
