-- The speed and accuracy of forecasts, on the spin-boson data of Ullah and Dral (2021).
-- MORI_HOLDOUT names a folder of the paper's own hold-out files, to forecast from those too.
local harness = require "harness"
local mori = require "mori"
local data = mori.forecast.spin_boson

local DT, MEMORY, POINTS, KNOWN = 0.1, 4, 41, 201

---Ways to leave the grid; u is uniform in (0, 1).
local OUTSIDE = {
  function(p, u) p.lambda = 0.005 + 0.04 * u end,
  function(p, u) p.lambda, p.gamma = 1.5 + 2 * u, p.gamma + 1 end,
  function(p, u) p.gamma, p.lambda, p.beta = 0.2 + 0.4 * u, p.lambda / 3, math.max(p.beta, 0.4) end,
  function(p, u) p.gamma, p.beta = 15 + 20 * u, p.beta / 2 end,
  function(p, u) p.beta, p.lambda = 2 + 3 * u, p.lambda / 2 end,
  function(p, u) p.epsilon = p.epsilon + 0.2 + 1.5 * u end,
}

local function random_points(epsilon, count, outside)
  local points = {}
  for i, u in ipairs(mori.random.uniform{ shape = { count, 4 }, seed = 11 + epsilon }) do
    points[i] = { epsilon = epsilon, lambda = 0.1 + 0.9 * u[1], gamma = 1 + 9 * u[2], beta = 0.1 + 0.9 * u[3] }
    if outside then
      OUTSIDE[i % #OUTSIDE + 1](points[i], u[4])
    end
  end
  return points
end

local function published(points)
  local folder, columns = os.getenv "MORI_HOLDOUT", {}
  for i, p in ipairs(folder and points or {}) do
    local name = ("P_wda-%.1f_gda-1.0_lambda-%.1f_wc-%.1f_beta-%s.dat")
      :format(p.epsilon, p.lambda, p.gamma, p.beta + 0.0)
    local file = mori.load(folder .. "/" .. name)
    columns[i], columns.times = file:column(4), file:column(1)
  end
  return folder and { series = { table.unpack(columns) }, times = columns.times }
end

local cache = {}

local function trajectories(epsilon)
  local training, held_out = data.grid(epsilon)
  cache[epsilon] = cache[epsilon] or {
    training = data.trajectories{ points = training },
    held_out = data.trajectories{ points = held_out, to = 30 },
    between = data.trajectories{ points = random_points(epsilon, 300) },
    outside = data.trajectories{ points = random_points(epsilon, 60, true), tol = 1e-4 },
    published = published(held_out),
  }
  return cache[epsilon]
end

local function show(name, report)
  local note = ("error %.1e, %.1f%% within 2 std, %.0f%% untrusted"):format(report.mae, 100 * report.coverage,
    100 * report.untrusted)
  harness.row{ name = "  " .. name, note = note }
end

local function caught(report)
  local missed, untrusted = 0, 0
  for i, largest in ipairs(report.max_by_trajectory) do
    if largest > 0.01 then
      missed, untrusted = missed + 1, untrusted + (report.trusted[i] and 0 or 1)
    end
  end
  return ("%d of the %d that miss by 0.01 are untrusted"):format(untrusted, missed)
end

local function time_forecast(model, set, peer)
  local start = set.held_out[1]:slice{ 1, POINTS }
  local seconds = harness.time(function() return model:predict{ start = start, to = 30 } end)
  harness.row{ name = "  one forecast to t = 30", seconds = seconds, peer = "NumPy", peer_seconds = peer }
end

local function accuracy(name, epsilon, method)
  local set = trajectories(epsilon)
  local seconds, model = harness.time(function()
    return mori.forecast.fit{ series = set.training, dt = DT, memory = MEMORY, method = method }
  end)
  harness.row{ name = name, seconds = seconds, note = tostring(model):match "; (.*)" }
  local held_out = set.held_out:slice({}, { 1, KNOWN })
  show("hold-out", model:validate{ series = held_out })
  local beyond = model:validate{ series = set.held_out }.by_time:slice{ KNOWN - POINTS + 1, -1 }:mean()
  harness.row{ name = "  hold-out, 20 < t <= 30", note = ("error %.1e"):format(beyond) }
  show("between the grid's points", model:validate{ series = set.between })
  show("noise of 1e-3", model:validate{ series = held_out, noise = 1e-3 })
  if set.published then
    show("the paper's files", model:validate(set.published))
  end
  harness.row{ name = "  far outside the grid", note = caught(model:validate{ series = set.outside }) }
  time_forecast(model, set)
end

local function one_fit(name)
  local set = trajectories(1)
  local seconds, model = harness.time(function()
    return mori.forecast.fit{
      series = set.training, dt = DT, memory = MEMORY, method = "step", sigma = 1, ridge = 1e-8,
    }
  end)
  local x, y = mori.forecast.windows{
    series = mori.concat{ set.training, set.held_out:slice({}, { 1, KNOWN }) }, dt = DT, memory = MEMORY,
  }
  mori.save(harness.scratch .. "/x.npy", x)
  mori.save(harness.scratch .. "/y.npy", y:flatten() - x:slice({}, POINTS))
  local peer = harness.peer("krr.py", "step", harness.scratch, #set.held_out * (KNOWN - POINTS), 1, model.rank) or {}
  harness.row{
    name = name, seconds = seconds, peer = "Nystroem", peer_seconds = peer.fit,
    note = ("%.2f GB"):format(mori.machine().memory_peak / 1e9),
  }
  time_forecast(model, set, peer.forecast)
end

local function active(name, epsilon)
  local seconds, results = harness.time(function()
    return mori.recipes.active_learning{ epsilon = epsilon, quiet = true }
  end)
  local note = ("error %.1e from starts, %.1e from parameters"):format(results.errors[#results.errors],
    results.from_parameters)
  harness.row{ name = name, seconds = seconds, note = note }
end

local function fmo(name)
  local seconds, results = harness.time(function() return mori.recipes.fmo_forecast{ quiet = true } end)
  harness.row{ name = name, seconds = seconds }
  show("elements of rho", results.report)
end

for _, case in ipairs{
  { one_fit, "one step fit, 72,000 windows" },
  { accuracy, "step, tuned, epsilon = 0", 0, "step" },
  { accuracy, "step, tuned, epsilon = 1", 1, "step" },
  { accuracy, "direct, tuned, epsilon = 0", 0, "direct" },
  { accuracy, "direct, tuned, epsilon = 1", 1, "direct" },
  { active, "active learning, 90 runs, epsilon = 0", 0 },
  { active, "active learning, 90 runs, epsilon = 1", 1 },
  { fmo, "FMO study" },
} do
  if harness.wanted(case[2]) then
    case[1](table.unpack(case, 2))
  end
end
