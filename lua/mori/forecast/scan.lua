local door = require "mori.door"
local mori = require "mori"
local progress = require "mori.progress"
local series = require "mori.forecast.series"

---@class mori.forecast
local forecast = door.namespace "mori.forecast"

---@class mori.forecast.Scan
---@field series mori.ArrayLike As in `fit`.
---@field memory mori.NonNegative|mori.NonNegative[]
---@field dt? mori.Positive|mori.Positive[] Without `times`, the smallest is the step of the series.
---@field kernel? mori.forecast.KernelName|mori.forecast.KernelName[]
---@field times? mori.ArrayLike
---@field method? "direct"|"step"
---@field sigma? mori.Positive
---@field ridge? mori.NonNegative
---@field rank? mori.Count
---@field held_out? mori.ArrayLike Trajectories to judge by, sampled as the series is.
---@field holdout? mori.Positive Without those, the share of the series to hold out. Default 0.2.
---@field seed? mori.Seed

---@class mori.forecast.ScanRow
---@field memory number
---@field dt number
---@field kernel mori.forecast.KernelName
---@field method mori.forecast.Method
---@field mae number Past the memory, on the held-out trajectories.
---@field max number
---@field report mori.forecast.Report

---@param value any
---@param name string
---@return any[]
local function listed(value, name)
  local list = type(value) == "table" and value or { value }
  return #list > 0 and list or door.fail("%s is missing or empty; give a value, or a list of them.", name)
end

---The options of every fit, each checked against the series before any is run.
---@param study mori.forecast.Scan
---@param training mori.Array
---@return mori.forecast.Options[]
local function plan(study, training)
  local steps = study.dt and listed(study.dt, "dt") or { series.read(training, "series", study.times).dt }
  local length = training.shape[2] or 1
  local times = study.times or math.min(table.unpack(steps)) * mori.range(0, length - 1)
  local fits = {}
  for _, kernel in ipairs(listed(study.kernel or "gaussian", "kernel")) do
    for _, dt in ipairs(steps) do
      local data = series.read(training, "series", times, dt)
      for _, memory in ipairs(listed(study.memory, "memory")) do
        series.points(data, memory)
        fits[#fits + 1] = {
          series = training, times = times, dt = dt, memory = memory, kernel = kernel,
          method = study.method, sigma = study.sigma, ridge = study.ridge, rank = study.rank, seed = study.seed,
        }
      end
    end
  end
  return fits
end

---Forecast error against memory time, step and kernel: a row for each combination, the memory varying fastest.
---@param study mori.forecast.Scan
---@return mori.forecast.ScanRow[]
function forecast.scan(study)
  local training = series.finite(study.series, "series")
  local held_out = study.held_out and series.finite(study.held_out, "held_out")
  if not held_out then
    training, held_out = forecast.split{ series = training, holdout = study.holdout, seed = study.seed }
  elseif study.holdout or held_out.shape[2] ~= training.shape[2] then
    door.fail("held_out must have trajectories as long as the series', and takes the place of holdout.")
  end
  local fits, rows = plan(study, training), {}
  local bar <close> = progress.start("scanning", #fits)
  for i, options in ipairs(fits) do
    local model = forecast.fit(options)
    local report = model:validate{ series = held_out, times = options.times }
    rows[i] = {
      memory = options.memory, dt = options.dt, kernel = options.kernel, method = model.method,
      mae = report.mae, max = report.max, report = report,
    }
    bar:step()
  end
  return rows
end
