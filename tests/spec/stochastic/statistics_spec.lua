local mori = require "mori"
local support = require "support"

local near, fails = support.near, support.fails

---Random walks of these lengths, of which a share of the samples is missing.
local function walks(lengths, missing, seed)
  local tracks = {}
  for k, length in ipairs(lengths) do
    local x = mori.random.normal{ shape = length, seed = 100 * seed + k }:cumsum() + 50
    tracks[k] = mori.where(mori.random.uniform{ shape = length, seed = 100 * seed + 50 + k }:lt(missing), 0 / 0, x)
  end
  return tracks
end

---The mean of f(earlier, later) over the pairs at a lag where it is a number, and their count.
local function by_definition(tracks, lag, f)
  local sum, count = 0, 0
  for _, x in ipairs(tracks) do
    if #x > lag then
      local terms = f(x:slice{ 1, #x - lag }, x:slice{ lag + 1, #x })
      sum, count = sum + mori.where(terms:isfinite(), terms, 0):sum(), count + terms:isfinite():sum()
    end
  end
  return sum / count, count
end

local function ornstein_uhlenbeck(options)
  options.drift, options.diffusion, options.start, options.discard = { { -1, { power = 1 } } }, 1, 0, 20
  return mori.langevin.simulate(options).x
end

local SHAPES = { { 41 }, { 9001 }, { 700, 700, 700 }, { 3, 5000, 17, 1, 1300, 64 } }

describe("sums over pairs", function()
  for seed, lengths in ipairs(SHAPES) do
    for _, missing in ipairs{ 0, 0.2 } do
      local tracks = walks(lengths, missing, seed)
      local longest = math.max(table.unpack(lengths))
      local name = ("for tracks of %s with %g missing"):format(table.concat(lengths, ", "), missing)

      it("give the autocorrelation and the displacement of their definitions " .. name, function()
        local mean = by_definition(tracks, 0, function(x) return x end)
        for _, last in ipairs{ 1, 20, longest // 2 } do
          local c = mori.autocorrelation{ series = tracks, dt = 0.5, lags = last, normalise = false }
          local msd = mori.msd{ series = tracks, dt = 0.5, to = last * 0.5 }
          for _, lag in ipairs{ 0, 1, last // 2, last } do
            local product, count = by_definition(tracks, lag, function(a, b) return (a - mean) * (b - mean) end)
            near(product, c.values[lag + 1], 1e-8)
            near(by_definition(tracks, lag, function(a, b) return (b - a) ^ 2 end), msd.values[lag + 1], 1e-8)
            assert.same({ count, count, lag / 2 }, { c.pairs[lag + 1], msd.pairs[lag + 1], c.times[lag + 1] })
          end
        end
      end)

      it("give the conditional moments of their definition " .. name, function()
        local lags = { 1, 2, 13 }
        local m = mori.moments{ series = tracks, dt = 0.5, bins = 3, range = { 20, 80 }, lags = lags }
        for k, lag in ipairs(lags) do
          local function within(f)
            return by_definition(tracks, lag, function(a, b) return mori.where(mori.abs(a - 50):lt(10), f(a, b),
              0 / 0) end)
          end
          local step, count = within(function(a, b) return b - a end)
          near(step / (lag * 0.5), m.drift[k][2], 1e-10)
          near(within(function(a, b) return (b - a) ^ 2 end) / lag, m.diffusion[k][2], 1e-10)
          assert.equal(count, m.pairs[k][2])
          if k == 1 then
            near(within(function(a, b) return a + 0 * b end), m.mean[2], 1e-10)
          end
        end
        near({ 30, 50, 70 }, m.x, 1e-12)
      end)
    end
  end

  it("find the delay between two series", function()
    local x = mori.random.normal{ shape = 5003, seed = 1 }
    local c = mori.autocorrelation{ series = x:slice{ 4, 5003 }, with = 2 * x:slice{ 1, 5000 }, dt = 1, lags = 5 }
    near({ 0, 0, 0, 1, 0, 0 }, c.values, 0.05)
  end)

  it("keep the digits of a short displacement on a long straight path", function()
    local msd = mori.msd{ series = mori.linspace(1e6, 1e6 + 199999, 200000), dt = 1, lags = 300 }
    near(msd.times ^ 2, msd.values, 1e-6)
  end)

  it("treat a wrapped angle as the angle", function()
    local angle = 0.2 * mori.random.normal{ shape = 100000, seed = 2 }:cumsum()
    local options = { series = angle % (2 * math.pi), dt = 1, period = 2 * math.pi, lags = 50 }
    near(mori.msd{ series = angle, dt = 1, lags = 50 }.values, mori.msd(options).values, 1e-8)
    local c = mori.autocorrelation(options)
    near(mori.exp(-0.02 * c.times), c.values, 0.03)
    options.lags, options.bins = nil, 8
    near(0.02 * mori.ones(8), mori.moments(options).diffusion[1], 0.001)
  end)

  it("have errors as large as the scatter between independent series", function()
    local scores = { drift = {}, correlation = {}, msd = {}, spectrum = {} }
    local decay = math.exp(-0.5)
    for k, x in ipairs(ornstein_uhlenbeck{ time = 4000, sample = 0.5, replicas = 100, seed = 3 }) do
      local m = mori.moments{ series = x, dt = 0.5, bins = 1, range = { 0.5, 1.5 } }
      local c, msd = mori.autocorrelation{ series = x, dt = 0.5, lags = 4 }, mori.msd{ series = x, dt = 0.5, lags = 4 }
      local s = mori.spectrum{ series = x, dt = 0.5, segment = 64 }
      scores.drift[k] = (m.drift[1][1] - m.mean[1] * (decay - 1) / 0.5) / m.drift_error[1][1]
      scores.correlation[k] = (c.values[2] - decay) / c.errors[2]
      scores.msd[k] = (msd.values[2] - 2 * (1 - decay)) / msd.errors[2]
      scores.spectrum[k] = (s.values[17] - (1 - decay ^ 2) / (1 + decay ^ 2)) / s.errors[17]
    end
    for _, list in pairs(scores) do
      near(1, math.sqrt((mori.array(list) ^ 2):mean()), 0.25)
    end
  end)

  it("refuse a lag that the series cannot have", function()
    local x = walks({ 100 }, 0, 1)[1]
    fails(function() mori.moments{ series = x, dt = 1, lags = { 1, 100 } } end, "lag of 100 samples does not fit")
    fails(function() mori.msd{ series = x, dt = 1, lags = math.maxinteger } end, "does not fit")
    fails(function() mori.autocorrelation{ series = x, dt = 1, to = 1e300 } end, "must lie between")
    fails(function() mori.autocorrelation{ series = x, dt = 1, to = 2, lags = 2 } end, "not as both")
    fails(function() mori.moments{ series = x, dt = 1, lags = mori.array{ 1.5 } } end, "counts samples")
    fails(function() mori.moments{ series = x, dt = 1, lags = {} } end, "at least one lag")
    fails(function() mori.moments{ series = { 1, 2, 4 }, dt = 1 } end, "too few samples")
    fails(function() mori.moments{ series = x, dt = 1, range = { -9, -8 } } end, "no sample lies in the range")
    local alternate = mori.where((mori.linspace(1, 100, 100) % 2):lt(1), 0 / 0, x)
    fails(function() mori.moments{ series = alternate, dt = 1 } end, "no two samples lie 1 steps")
    fails(function() mori.spectrum{ series = alternate, dt = 1 } end, "no two samples lie 1 steps")
  end)
end)

describe("a histogram", function()
  it("counts both ends of its range, and no gap", function()
    local h = mori.histogram{ series = { 0, 0.5, 1, 0 / 0, 1.5, 2, 2.5, -1 }, bins = 2, range = { 0, 2 } }
    assert.same({ { 2, 3 }, { 0, 1, 2 }, { 0.5, 1.5 } }, { h.counts:totable(), h.edges:totable(), h.x:totable() })
    near({ 2 / 7, 3 / 7 }, h.density, 1e-15)
  end)

  it("of normal numbers is the Gaussian density", function()
    local h = mori.histogram{ series = mori.random.normal{ shape = { 100, 3001 }, seed = 1 } }
    assert.equal(300100, h.counts:sum())
    near(mori.exp(-h.x ^ 2 / 2) / math.sqrt(2 * math.pi), h.density, 0.01)
  end)

  it("wraps an angle into its period", function()
    local h = mori.histogram{ series = { -0.4, 0.6, 1.6, 0.1, -2.9 }, period = 1, bins = 2 }
    assert.same({ 3, 2 }, h.counts:totable())
  end)

  it("has a bin for a constant, and a limit on bins", function()
    assert.equal(2, mori.histogram{ series = { 3, 3 }, bins = 1 }.counts[1])
    fails(function() mori.histogram{ series = { 1, 2 }, bins = 1 << 40 } end, "limit")
    fails(function() mori.histogram{ series = { 1, 2 }, range = { 2, 1 } } end, "finite and rising")
  end)
end)

describe("a spectrum", function()
  local dt, decay = 0.25, math.exp(-0.25)
  local x = ornstein_uhlenbeck{ time = 60000, sample = dt, seed = 4 }
  local function ratio(s)
    local exact = 2 * dt * (1 - decay ^ 2) / (1 + decay ^ 2 - 2 * decay * mori.cos(2 * math.pi * dt * s.frequencies))
    return (s.values / exact):slice{ 2, #exact - 1 }
  end

  it("is that of the Ornstein-Uhlenbeck process", function()
    for _, segment in ipairs{ 128, 110 } do
      near(mori.ones(segment // 2 - 1), ratio(mori.spectrum{ series = x, dt = dt, segment = segment }), 0.08)
    end
  end)

  it("is not whitened by gaps or short tracks", function()
    local holes = mori.where(mori.random.uniform{ shape = #x, seed = 5 }:lt(0.3), 0 / 0, x)
    local ragged = { x:slice{ 1, 100000 } }
    for first = 100001, #x - 100, 100 do
      ragged[#ragged + 1] = x:slice{ first, first + 49 + first // 100 % 50 }
    end
    for _, given in ipairs{ holes, ragged } do
      near(1, ratio(mori.spectrum{ series = given, dt = dt, segment = 128 }):mean(), 0.02)
    end
  end)

  it("puts the variance of a sine at its frequency", function()
    local s = mori.spectrum{ series = 3 * mori.sin(mori.linspace(0, 4095, 4096) * (2 * math.pi / 16)), dt = 0.1 }
    near(1 / 1.6, s.frequencies[s.values:argmax()], 1e-12)
    near(4.5, s.values:sum() * s.frequencies[2], 1e-9)
  end)

  it("of the derivative of a random walk is flat", function()
    local angle = 0.1 * mori.random.normal{ shape = 100000, seed = 6 }:cumsum() % 1
    fails(function() mori.spectrum{ series = angle, dt = 2, period = 1 } end, "derivative = true")
    local s = mori.spectrum{ series = angle, dt = 2, period = 1, derivative = true, segment = 32 }
    near(0.01 * mori.ones(15), s.values:slice{ 2, 16 }, 0.0006)
  end)

  it("refuses a segment that is odd or too long", function()
    fails(function() mori.spectrum{ series = x, dt = 1, segment = 33 } end, "must be even")
    fails(function() mori.spectrum{ series = x, dt = 1, segment = 1 << 50 } end, "longest track")
  end)
end)
