-- Every threaded part, on a job just large enough to be shared. This is what ThreadSanitizer runs.
local mori = require "mori"
local support = require "support"

local op = mori.op

local function noise(shape)
  return mori.random.normal { shape = shape, seed = 1 }
end

local function wandering()
  return mori.langevin.simulate { drift = { { -1, { power = 1 } } }, diffusion = 1, start = 0, time = 300, sample = 0.1,
    replicas = 70, seed = 1 }.x
end

local function reloaded(name, value)
  local path = support.scratch() .. "/" .. name
  mori.save(path, value)
  return mori.load(path)
end

local function propagated(H)
  local bath = mori.bath.drude { lambda = 0.2, gamma = 2, T = 1 }:expand { method = "pade", terms = 3 }
  return mori.heom.solve { H = H, baths = { { op.sz, bath } }, depth = 20, tol = 1e-5, rho0 = { 1, 0 },
    times = { 0, 0.05 } }.rho[2]:array()
end

local function regression(options)
  local x = noise { 700, 3 }
  options.x, options.y, options.sigma, options.ridge = x, mori.sin(x:sum { axis = 2 }), 1, 1e-3
  return mori.krr.fit(options):predict(x + 0.1)
end

-- A name, the job and, where BLAS shares the work, a tolerance for its rounding.
local jobs = {
  { "elementwise functions", function() return mori.exp(noise(200000)) + 1 end },
  { "reductions", function() return noise { 300, 1000 }:std { axis = 1 } + noise(300000):sum() end },
  { "sorting", function() return noise(60000):sort() + noise(60000):argsort() end },
  { "splines", function()
    return mori.interpolate { x = mori.range(-9, 9), y = noise(19) }(noise(100000))
  end },
  { "text files", function() return reloaded("wide.csv", noise { 30000, 4 }).data end },
  { "binary files", function() return reloaded("long.npy", noise(1500000)) end },
  { "a hierarchy", function() return propagated(op.sx) end },
  { "a driven hierarchy", function() return propagated({ op.sx, { op.sz, math.sin } }) end },
  { "an exact kernel fit", function() return regression {} end, 1e-9 },
  { "a low-rank kernel fit", function() return regression { rank = 200, seed = 1 } end, 1e-9 },
  { "chains", function()
    return mori.chain.rotors { sites = 60, M = 8, k = 0.5, every = 15 }
      :run { beta = 0.1, time = 20, sample = 1, replicas = 70, seed = 1 }.P
  end },
  { "the stepper", function()
    return mori.langevin.simulate { drift = function(x) return x - x ^ 3 end, diffusion = 0.5, start = 1, time = 20,
      sample = 1, replicas = 100, seed = 1 }.x
  end },
  { "moments", function() return mori.moments { series = wandering(), dt = 0.1, lags = { 1, 2 }, bins = 5 }.drift end },
  { "correlations", function() return mori.autocorrelation { series = wandering(), dt = 0.1, lags = 500 }.values end },
  { "spectra", function() return mori.spectrum { series = wandering(), dt = 0.1, segment = 256 }.values end },
  { "a Langevin fit", function() return mori.langevin.fit { series = wandering(), dt = 0.1 }:drift(0.5) end, 1e-9 },
}

describe("one thread and three give the same result for", function()
  for _, job in ipairs(jobs) do
    it(job[1], function()
      local usual = mori.threads(1)
      finally(function() mori.threads(usual) end)
      local alone = job[2]()
      mori.threads(3)
      support.near(alone, job[2](), job[3] or 0)
    end)
  end
end)
