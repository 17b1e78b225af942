-- Series whose equations are known.
local mori = require "mori"

local processes = {}

-- dx = -rate x dt + sqrt(2 D) dW from equilibrium, with rate 1 and D = 0.5 unless told otherwise.
-- `noise` is a share of the spread, and `missing` of the samples.
function processes.ornstein_uhlenbeck(p)
  local rate, diffusion, seed = p.rate or 1, p.diffusion or 0.5, p.seed or 1
  local spread = math.sqrt(diffusion / rate)
  local x = mori.langevin.simulate{ drift = { { -rate, { power = 1 } } }, diffusion = diffusion, start = 0,
    discard = 20 / rate, time = (p.samples - 1) * p.dt, sample = p.dt, replicas = p.tracks, seed = seed }.x
  return processes.measured(x, (p.noise or 0) * spread, p.missing, seed)
end

function processes.measured(x, noise, missing, seed)
  x = x + noise * mori.random.normal{ shape = x.shape, seed = seed + 1000000 }
  if missing then
    x = mori.where(mori.random.uniform{ shape = x.shape, seed = seed + 2000000 }:lt(missing), 0 / 0, x)
  end
  return x
end

-- F = x - x^3 and D = 0.25.
function processes.double_well(p)
  return mori.langevin.simulate{ drift = { { 1, { power = 1 } }, { -1, { power = 3 } } }, diffusion = 0.25, start = 1,
    discard = 100, time = (p.samples // 16) * p.dt, sample = p.dt, replicas = 16, seed = p.seed or 1 }.x
end

-- F = -x and D = 0.5 + 0.1 x^2.
function processes.multiplicative(p)
  return mori.langevin.simulate{ drift = { { -1, { power = 1 } } }, diffusion = { { 0.5 }, { 0.1, { power = 2 } } },
    start = 0, discard = 10, time = (p.samples // 16) * p.dt, sample = p.dt, replicas = 16, seed = p.seed or 1 }.x
end

-- x' = v, v' = -stiffness x - friction v + sqrt(2 friction) noise.
function processes.oscillator(p)
  return mori.langevin.simulate{
    drift = { x = { { 1, { of = "v", power = 1 } } },
      v = { { -p.stiffness, { of = "x", power = 1 } }, { -p.friction, { of = "v", power = 1 } } } },
    diffusion = { v = p.friction }, start = { x = 0, v = 0 }, discard = 200, time = p.samples * p.dt, sample = p.dt,
    seed = p.seed or 1 }
end

function processes.linear_fit(options)
  options.drift, options.diffusion = options.drift or "linear", options.diffusion or "constant"
  return mori.langevin.fit(options)
end

return processes
