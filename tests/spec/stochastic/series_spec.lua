local mori = require "mori"
local series = require "mori.series"
local support = require "support"

local near, fails, nan = support.near, support.fails, 0 / 0

---The samples as text, with "_" for a gap and "|" between tracks.
local function shown(s)
  local tracks = {}
  for k = 1, s.tracks do
    local words = {}
    for i, x in ipairs(s:track(k)) do
      words[i] = x ~= x and "_" or ("%g"):format(x)
    end
    tracks[k] = table.concat(words, " ")
  end
  return table.concat(tracks, " | ")
end

describe("a series", function()
  it("is the same from a list, an array and a strided view", function()
    local columns = mori.array{ { 1, 9 }, { 2, 9 }, { 4, 9 }, { 3, 9 } }:transpose()
    for _, given in ipairs{ { 1, 2, 4, 3 }, mori.array{ 1, 2, 4, 3 }, columns[1], { { 1, 2, 4, 3 } } } do
      assert.equal("1 2 4 3", shown(series.read{ series = given, dt = 1 }))
    end
  end)

  it("keeps ragged tracks apart, and counts no gap", function()
    local s = series.read{ series = { { 1, nan, 3 }, mori.array{ 5, 7 }, {}, { 4 } }, dt = 0.5 }
    assert.equal("1 _ 3 | 5 7 |  | 4", shown(s))
    assert.same({ 5, 3, 4, 4, 1, 7, 2 }, { s.count, s.longest, s.mean, s.variance, s.min, s.max, s.largest_step })
    assert.equal("_ _ _ | 2 _ |  | _", shown(s:increments(1)))
    assert.equal("1 3 | 5 |  | 4", shown(s:thinned(2)))
    assert.equal("2 _ 6 | 10 14 |  | 8", shown(s:with(2 * s.values)))
    assert.same({ { 4, 5 }, { 1, 7 } }, { { s:span(2) }, { s:range() } })
    fails(function() s:track(5) end, "no track 5")
  end)

  it("keeps its variance at a large offset", function()
    local x = mori.random.normal{ shape = 10000, seed = 1 }
    near(series.read{ series = x, dt = 1 }.variance, series.read{ series = x + 1e9, dt = 1 }.variance, 1e-6)
  end)

  it("gets gaps where its times skip steps, even if they are rounded", function()
    local s = series.read{ series = { 1, 2, 3, 4, 5 }, times = { 0, 0.33, 0.67, 1.67, 2 } }
    assert.equal("1 2 3 _ _ 4 5", shown(s))
    near(1 / 3, s.dt, 1e-12)
  end)

  it("is turned round if its times fall, and thinned to dt", function()
    assert.equal("5 3 1", shown(series.read{ series = { 1, 2, 3, 4, 5 }, times = { 40, 30, 20, 10, 0 }, dt = 20 }))
  end)

  it("takes times for each track, or one list for all", function()
    local tracks = { { 1, 2, 3 }, { 4, 5 } }
    assert.equal("1 2 _ 3 | 4 5", shown(series.read{ series = tracks, times = { 0, 1, 3 } }))
    assert.equal("1 2 3 | 4 _ 5", shown(series.read{ series = tracks, times = { { 0, 1, 2 }, { 7, 9 } } }))
  end)

  it("is cut at a gap that is longer than all its data", function()
    assert.equal("1 2 3 | 4 5", shown(series.read{ series = { 1, 2, 3, 4, 5 }, times = { 0, 1, 2, 1e12, 1e12 + 1 } }))
  end)

  it("with random times has the autocorrelation of the process", function()
    local x = mori.langevin.simulate{ drift = { { -1, { power = 1 } } }, diffusion = 1, start = 0, time = 20000,
      sample = 0.01, seed = 2 }
    local gaps = 1 + mori.floor(-20 * mori.log(mori.random.uniform{ shape = 90000, seed = 3 }))
    local picks = gaps:cumsum()
    local times = x.times:take(picks) + 0.008 * mori.random.uniform{ shape = #picks, seed = 4 }
    local c = mori.autocorrelation{ series = x.x:take(picks), times = times, to = 2 }
    near(mori.exp(-c.times), c.values, 0.05)
  end)

  it("is unwrapped turn by turn, and ends at a gap", function()
    local s = series.read{ series = { 0.8, 0.1, 0.4, 0.7, 0, nan, 0.2, 0.9 }, dt = 1, period = 1 }
    assert.equal("0.8 1.1 1.4 1.7 2 _ | 0.2 -0.1", shown(s:unwrapped()))
  end)

  it("is refused if it wraps with no period, unless its jumps are vouched for", function()
    local angle = mori.random.normal{ shape = 5000, seed = 5 }:cumsum() * 0.1 % 6.28
    fails(function() mori.moments{ series = angle, dt = 1 } end, "give its period")
    assert.equal(5000, series.read{ series = angle, dt = 1, period = false }.count)
  end)

  it("is not taken for an angle when it is only white", function()
    for seed = 1, 20 do
      assert.equal(200, series.read{ series = mori.random.uniform{ shape = 200, seed = seed }, dt = 1 }.count)
    end
  end)

  for message, options in pairs{
    ["is empty"] = { series = {}, dt = 1 },
    ["are NaN"] = { series = { nan, nan }, dt = 1 },
    ["sample 2 of track 2 is infinite"] = { series = { { 1, 2 }, { 3, math.huge } }, dt = 1 },
    ["squares overflow"] = { series = { 1e300, -1e300 }, dt = 1 },
    ["is constant"] = { series = { 2, 2, 2 }, dt = 1 },
    ["too few samples"] = { series = { 1 }, dt = 1 },
    ["Give dt, or times"] = { series = { 1, 2, 3 } },
    ["3 dimensions"] = { series = mori.ones{ 2, 2, 2 }, dt = 1 },
    ["tracks of one sample"] = { series = mori.ones{ 9, 1 }, dt = 1 },
    ["not the fields x, y"] = { series = { x = { 1, 2 }, y = { 1, 2 } }, dt = 1 },
    ["t:column"] = { series = { column = print }, dt = 1 },
    ["is repeated"] = { series = { 1, 2, 3 }, times = { 0, 1, 1 } },
    ["is out of order"] = { series = { 1, 2, 3, 4 }, times = { 0, 2, 1, 3 } },
    ["is not finite"] = { series = { 1, 2, 3 }, times = { 0, nan, 2 } },
    ["2 times for a track of 3"] = { series = { 1, 2, 3 }, times = { 0, 1 } },
    ["not a multiple of 1"] = { series = { 1, 2, 3 }, times = { 0, 1, 2 }, dt = 1.5 },
    ["far finer"] = { series = { 1, 2, 3, 4 }, times = { 0, 1, 2.5, 3.1 }, dt = 1e-9 },
  } do
    it("raises '" .. message .. "'", function()
      fails(function() mori.msd(options) end, message)
    end)
  end

  it("of several variables has the same tracks in each", function()
    fails(function() series.read_named{ series = { x = { 1, 2, 3 }, y = { 1, 2 } }, dt = 1 } end, "sampled together")
    fails(function() series.read_named{ series = { x = { 1, 2 } }, dt = 1, period = 3 } end, "which variable")
    fails(function() series.read_named{ series = { x = { 1, 2 } }, dt = 1, period = { y = 3 } } end, "period names")
  end)
end)
