local mori = require "mori"
local support = require "support"
local near, fails = support.near, support.fails
local forecast = mori.forecast

---Damped oscillations about a level, at dt = 0.2, and their parameters.
local function oscillations(count, seed, length)
  local sets, rows = {}, {}
  local t = 0.2 * mori.linspace(0, (length or 51) - 1, length or 51)
  for i = 1, count do
    local draw = mori.random.uniform{ shape = 2, seed = seed, stream = i }
    sets[i] = { omega = 1 + 0.5 * draw[1], rate = 0.1 + 0.3 * draw[2] }
    rows[i] = 0.2 + 0.8 * mori.exp(-sets[i].rate * t) * mori.cos(sets[i].omega * t)
  end
  return mori.stack(rows), sets
end

local training, training_sets = oscillations(100, 1)
local unseen, unseen_sets = oscillations(100, 2)
local longer = oscillations(10, 3, 81)
local start = unseen[1]:slice{ 1, 16 }
local direct = forecast.fit{ series = training, dt = 0.2, memory = 3 }
local step = forecast.fit{ series = training:slice{ 1, 40 }, dt = 0.2, memory = 3, method = "step", rank = 200 }

describe("a forecast from a start", function()
  it("is direct where that validates better, and follows the closed form", function()
    assert.equal("direct", direct.method)
    assert.is_true(direct:validate{ series = unseen }.mae < 1e-5)
    assert.is_true(step:validate{ series = unseen }.mae < 1e-3)
    assert.matches("direct forecaster of one channel", tostring(direct))
    assert.matches("sigma = .* rank", tostring(step))
  end)

  it("is by steps where few trajectories obey one law", function()
    local rows = {}
    for i = 1, 8 do
      rows[i] = { 0.107 * i }
      for k = 2, 9 do
        rows[i][k] = 3.9 * rows[i][k - 1] * (1 - rows[i][k - 1])
      end
    end
    local model = forecast.fit{ series = rows, dt = 1, memory = 0 }
    assert.equal("step", model.method)
    near(model:predict{ start = { 0.5 }, to = 1 }.values, { 0.5, 0.975 }, 1e-4)
  end)

  for name, model in pairs{ direct = direct, step = step } do
    it("includes the start, and goes on past the horizon: " .. name, function()
      local f = model:predict{ start = longer[1]:slice{ 1, 16 }, to = 16 }
      near(f.times, mori.linspace(0, 16, 81), 1e-12)
      near(f.values:slice{ 1, 16 }, longer[1]:slice{ 1, 16 }, 0)
      near(f.values, longer[1], name == "direct" and 1e-4 or 1e-2)
      assert.is_true(f.trusted)
      assert.is_true(f.std[16] == 0 and f.std[81] > f.std[52])
    end)

    it("has error bars that cover the truth, clean and noisy: " .. name, function()
      for _, noise in ipairs{ 0, 1e-3 } do
        local report = model:validate{ series = unseen, noise = noise }
        assert.is_true(report.coverage > 0.85 and report.coverage < 0.998, tostring(report.coverage))
        assert.is_true(report.mae < 1e-3 + 5 * noise, tostring(report.mae))
      end
    end)

    it("distrusts a start unlike any it has seen, and says why: " .. name, function()
      local f = model:predict{ start = mori.cos(3 * mori.linspace(0, 3, 16)) }
      assert.is_false(f.trusted)
      assert.matches("outside the training set", f.reason)
      assert.matches("above tol", model:predict{ start = start, tol = 1e-14 }.reason)
    end)

    it("is the same after a save and a load: " .. name, function()
      local path = support.scratch("model.h5")
      mori.save(path, model)
      local before, after = model:predict{ start = start }, mori.load(path):predict{ start = start }
      near(after.values, before.values, 1e-12)
      near(after.std, before.std, 1e-9)
    end)
  end

  it("has error bars that grow with time more for a lasting oscillation than for one that dies away", function()
    local t, rows = mori.linspace(0, 20, 101), {}
    local function damped(rate) return mori.exp(-rate * t) * mori.cos(t) end
    for i = 1, 30 do
      rows[i] = damped(0.02 * 1.14 ^ i)
    end
    local model = forecast.fit{ series = rows, dt = 0.2, memory = 2, method = "direct", kernel = "matern" }
    local function late_share(rate)
      local f = model:predict{ start = damped(rate):slice{ 1, 11 } }
      return f.std:slice{ 82, 101 }:mean() / f.std:slice{ 12, 31 }:mean()
    end
    assert.is_true(late_share(0.025) > 3 * late_share(0.9))
  end)

  it("finds the noise in its start", function()
    assert.equal(0, direct:predict{ start = start }.noise)
    local found = direct:predict{ start = start + 1e-3 * mori.random.normal{ shape = 16, seed = 5 } }.noise
    assert.is_true(found > 3e-4 and found < 3e-3)
  end)

  it("thins a start that comes with finer times", function()
    local t, set = mori.linspace(0, 3, 61), unseen_sets[1]
    local fine = 0.2 + 0.8 * mori.exp(-set.rate * t) * mori.cos(set.omega * t)
    near(direct:predict{ start = fine, times = t }.values, direct:predict{ start = start }.values, 1e-7)
  end)

  it("does not depend on the units or the zero of the data", function()
    local moved = forecast.fit{ series = 1e4 + 1024 * training, dt = 0.2, memory = 3, method = "direct" }
    assert.is_true(moved:validate{ series = 1e4 + 1024 * unseen }.mae < 1024 * 1e-5)
  end)

  it("learns nothing from copies of its trajectories", function()
    local twice = forecast.fit{ series = mori.concat{ training, training }, dt = 0.2, memory = 3, method = "direct" }
    near(twice:predict{ start = start }.values, direct:predict{ start = start }.values, 1e-9)
    near(twice.error / direct.error, 1, 1e-3)
  end)

  it("handles channels, a constant among them", function()
    local function channels(rows) return mori.stack({ rows, rows * rows, 0 * rows + 2 }, { axis = 3 }) end
    for _, method in ipairs{ "direct", "step" } do
      local model = forecast.fit{
        series = channels(training:slice{ 1, 30 }), dt = 0.2, memory = 2, method = method,
        rank = method == "step" and 200 or nil,
      }
      local f = model:predict{ start = channels(longer)[2]:slice{ 1, 11 }, to = 16 }
      near(f.values, channels(longer)[2], 0.03)
      fails(function() model:predict{ start = start:slice{ 1, 11 } } end, "trained on 3 channels")
    end
  end)

  it("continues constant series, though few trajectories earn no trust", function()
    for _, method in ipairs{ "direct", "step" } do
      local f = forecast.fit{ series = mori.zeros{ 4, 20 } + 3, dt = 1, memory = 3, method = method }
        :predict{ start = { 3, 3, 3, 3 }, to = 29 }
      near(f.values, mori.zeros(30) + 3, 1e-12)
      assert.matches("only 4 training trajectories", f.reason)
    end
  end)

  it("reports errors by time and by trajectory", function()
    local report = direct:validate{ series = unseen }
    local errors = mori.abs(direct:predict{ start = start }.values - unseen[1]):slice{ 17, 51 }
    near(report.by_trajectory[1], errors:mean(), 1e-8)
    near(report.by_time:mean(), report.mae, 1e-15)
    near(report.times[1], 3.2, 1e-12)
    assert.equal(report.max, report.max_by_trajectory:max())
  end)

  it("names bad input", function()
    local with_nan = start:copy()
    with_nan[3] = 0 / 0
    for _, case in ipairs{
      { { start = unseen[1] }, "start has 51 points" },
      { { start = with_nan }, "start[3]" },
      { { start = start, times = 0.3 * mori.linspace(0, 15, 16) }, "step of 0.3" },
      { { start = start, times = mori.linspace(0, 3, 16) ^ 2 }, "equal steps" },
      { { start = start, times = { 0, 1 } }, "times has 2 entries" },
      { { start = start, times = mori.linspace(1, 4, 16) }, "begins at t = 1" },
      { { start = start, to = 2 }, "nothing to forecast" },
      { { start = start, to = 1e30 }, "the limit is" },
      { { start = start * mori.complex(0, 1) }, "complex" },
      { { parameters = unseen_sets[1] }, "give start" },
    } do
      fails(function() direct:predict(case[1]) end, case[2])
    end
    for _, case in ipairs{
      { { series = training, dt = 0.2, memory = 10 }, "Shorten memory" },
      { { series = training, dt = 0.2, memory = 0.3 }, "whole number of steps" },
      { { series = training, memory = 1 }, "give dt or times" },
      { { series = training, dt = 0.2 }, "memory is missing" },
      { { series = training[1], dt = 0.2, memory = 1 }, "[trajectory][time]" },
      { { series = { training[1] }, dt = 0.2, memory = 1 }, "from 2 to" },
      { { series = training, dt = 0.2, memory = 1, method = "direct", rank = 5 }, "no use for rank" },
    } do
      fails(function() forecast.fit(case[1]) end, case[2])
    end
  end)
end)

describe("a forecast from parameters", function()
  local model = forecast.fit{ series = training, dt = 0.2, parameters = training_sets }

  it("follows the closed form, and distrusts parameters far outside", function()
    assert.is_true(model:validate{ series = unseen, parameters = unseen_sets }.mae < 1e-4)
    near(model:predict{ parameters = unseen_sets[3] }.values, unseen[3], 1e-3)
    assert.is_false(model:predict{ parameters = { omega = 4, rate = 0.01 } }.trusted)
  end)

  it("takes a matrix, and notices a change in a column that was constant", function()
    local rows = {}
    for i, set in ipairs(training_sets) do
      rows[i] = { set.omega, set.rate, 0 }
    end
    local unnamed = forecast.fit{ series = training, dt = 0.2, parameters = rows }
    assert.is_true(unnamed:predict{ parameters = { 1.2, 0.2, 0 } }.trusted)
    assert.is_false(unnamed:predict{ parameters = { 1.2, 0.2, 0.5 } }.trusted)
    fails(function() unnamed:predict{ parameters = { 1.2, 0.2 } } end, "the model has 3")
  end)

  it("names bad input", function()
    fails(function() model:predict{ parameters = { omega = 1, rat = 1 } } end, "{omega, rate}")
    fails(function() model:predict{ parameters = { omega = 1, rate = 0 } } end, "rate is 0")
    fails(function() model:predict{ start = start } end, "parameters alone")
    fails(function() forecast.fit{ series = longer, dt = 0.2, parameters = training_sets } end,
      "100 parameter sets and 10")
  end)

  it("explores: it computes each candidate once at most, and stops at tol", function()
    local calls = 0
    local found = forecast.explore{
      candidates = training_sets, dt = 0.2, budget = 60, tol = 3e-3, batch = 8,
      run = function(sets)
        local rows, t = {}, mori.linspace(0, 10, 51)
        for i, set in ipairs(sets) do
          rows[i], calls = 0.2 + 0.8 * mori.exp(-set.rate * t) * mori.cos(set.omega * t), calls + 1
        end
        return rows
      end,
    }
    assert.is_true(calls == #found.chosen and calls < 60)
    near(found.series, training:take(found.chosen), 1e-14)
    assert.is_true(found.model:validate{ series = unseen, parameters = unseen_sets }.mae < 1e-3)
    fails(function()
      forecast.explore{ candidates = training_sets, dt = 1, budget = 9, run = function() return { { 1 } } end }
    end, "1 trajectories for 9")
  end)
end)

describe("the tools around a fit", function()
  it("cut windows that know their trajectory", function()
    local x, y, groups = forecast.windows{ series = { { 1, 2, 3, 4 }, { 5, 6, 7, 8 } }, dt = 0.5, memory = 0.5 }
    near(x, { { 1, 2 }, { 2, 3 }, { 5, 6 }, { 6, 7 } }, 0)
    near(y, { { 3 }, { 4 }, { 7 }, { 8 } }, 0)
    near(groups, { 1, 1, 2, 2 }, 0)
  end)

  it("split by whole trajectories", function()
    local kept, held, indices = forecast.split{ series = training, holdout = 0.3, seed = 3 }
    assert.same({ 70, 30 }, { #kept, #held })
    near(held, training:take(indices.held_out), 0)
    near(kept:sum() + held:sum(), training:sum(), 1e-9)
    fails(function() forecast.split{ series = training, holdout = 1 } end, "below 1")
  end)

  it("scan memory, step and kernel; one point is too little memory", function()
    local rows = forecast.scan{
      series = training:slice{ 1, 25 }, dt = { 0.2, 0.4 }, memory = { 0, 2 },
      kernel = { "gaussian", "laplacian" }, method = "direct",
    }
    assert.equal(8, #rows)
    assert.same({ 2, 0.4, "gaussian" }, { rows[4].memory, rows[4].dt, rows[4].kernel })
    assert.is_true(rows[1].mae > 20 * rows[2].mae and rows[6].mae > rows[2].mae)
    fails(function() forecast.scan{ series = training, dt = 0.2, memory = { 1, 50 } } end, "memory = 50")
  end)
end)
