---What the two recipes of the granular rotator share: the angles, and the figure of Figs. 8 and 9.
local displacement = require "mori.langevin.hidden.displacement"
local door = require "mori.door"
local mori = require "mori"
local series = require "mori.series"
local system = require "mori.langevin.several.system"
local tables = require "mori.io.table"

local rotator = {}

---The sampling of the experiment, in seconds.
local STAND_IN_DT = 5e-4
local BANDS_A_DECADE, SEGMENTS = 8, 16
---A model's curves come from this many times as much simulation as there are data, within a limit.
local REPLICAS, MOST_SIMULATED = 2, 1 << 23

---@param time number The stand-in's default length.
---@return mori.recipe.Parameter[]
function rotator.parameters(time)
  return {
    { "file", nil, "A table of measured angles. Without it, a simulated stand-in is used.", type = "string" },
    { "column", nil, "The column of the angles, by name or number, if there is a choice.",
      type = "string|mori.Index" },
    { "time_column", nil, "The column of the times, if dt is not given.", type = "string|mori.Index" },
    { "dt", nil, "The time between the samples of the file.", type = "mori.Positive" },
    { "period", nil, "A whole turn, if the angles of the file are wrapped.", type = "mori.Positive" },
    { "time", time, "The length of the stand-in, in seconds.", type = "mori.Positive" },
  }
end

---The one column of numbers beside the times.
---@param loaded mori.Table
---@param time_column? string|integer
---@return integer
local function only_column(loaded, time_column)
  local width, others = loaded.data.shape[2], {}
  local time = time_column and tables.find_column(loaded.names, width, time_column)
  for column = 1, width do
    others[#others + 1] = column ~= time and not loaded.text[column] and column or nil
  end
  if #others ~= 1 then
    door.fail("%d columns could be the angles in the %s. Give column.", #others, tostring(loaded))
  end
  return others[1]
end

---@param p table
---@return mori.Series
local function measured(p)
  local loaded = mori.load(p.file)
  if type(loaded) ~= "table" and (p.column or p.time_column) then
    door.fail("%s is an array, [time] or [track][time], and has no columns to choose. Give dt alone.", p.file)
  elseif type(loaded) ~= "table" then
    return series.read{ series = loaded, dt = p.dt, period = p.period }
  elseif not loaded.column then
    door.fail("%s is not a table of columns or an array. Give a text or .npy file.", p.file)
  elseif not (p.dt or p.time_column) then
    door.fail("the sampling of %s is not known. Give dt, or time_column.", p.file)
  end
  local angles = loaded:column(p.column or only_column(loaded, p.time_column))
  return series.read{ series = angles, dt = p.dt, period = p.period,
    times = p.time_column and loaded:column(p.time_column) }
end

---The user's angles or, failing that, those of a stand-in.
---@param p table
---@param out mori.recipe.Output
---@param stand_in { about: string, start: table, drift: table, diffusion: table, discard: number }
---@return mori.Series
function rotator.angles(p, out, stand_in)
  if p.file then
    out:print(("The angles are those of %s."):format(p.file))
    return measured(p):unwrapped()
  end
  out:print(("No file was given, so these angles are SIMULATED, not measured: %s."):format(stand_in.about))
  local paths = mori.langevin.simulate{ start = stand_in.start, drift = stand_in.drift, diffusion = stand_in.diffusion,
    discard = stand_in.discard, time = p.time, sample = STAND_IN_DT, seed = p.seed }
  return series.read{ series = paths.theta, dt = STAND_IN_DT }
end

---@class mori.langevin.RotatorCurves
---@field frequencies mori.Array
---@field spectrum mori.Array Of the angular velocity, averaged over bands of equal ratio.
---@field times mori.Array
---@field msd mori.Array

---@param angles mori.Series
---@param like mori.Series Whose length sets the frequencies and the lags.
---@return mori.langevin.RotatorCurves
local function curves(angles, like)
  local segment = 1 << math.floor(math.log(math.max(math.min(#like.values / SEGMENTS, like.longest - 1), 16), 2))
  local spectrum = mori.spectrum{ series = angles, derivative = true, segment = segment }
  local frequencies, power, first = {}, {}, 3
  while first < #spectrum.values do
    local band = { first, math.min(math.ceil(first * 10 ^ (1 / BANDS_A_DECADE)), #spectrum.values - 1) }
    table.insert(frequencies, spectrum.frequencies:slice(band):mean())
    table.insert(power, spectrum.values:slice(band):mean())
    first = band[2] + 1
  end
  local msd = displacement.measure(angles, #like.values / SEGMENTS)
  return { frequencies = mori.array(frequencies), spectrum = mori.array(power), times = msd.lags * angles.dt,
    msd = msd.values }
end

---Draws the velocity's spectrum and the mean square displacement of the data and of each model.
---@param p table
---@param out mori.recipe.Output
---@param name string
---@param angles mori.Series
---@param models { [1]: mori.langevin.System, label: string }[]
---@return mori.langevin.RotatorCurves data
---@return mori.langevin.RotatorCurves[] models
function rotator.draw(p, out, name, angles, models)
  local data, label, drawn = curves(angles, angles), p.file and "data" or "simulated data", {}
  local left = { { data.frequencies, data.spectrum, style = "points", label = label, color = "black" },
    xlabel = "f", ylabel = "spectrum of the angular velocity", xlog = true, ylog = true }
  local right = { { data.times, data.msd, style = "points", label = label, color = "black" },
    xlabel = "t", ylabel = "mean square displacement", xlog = true, ylog = true }
  local replicas = math.max(math.min(REPLICAS * angles.tracks, MOST_SIMULATED // angles.longest), 1)
  for k, model in ipairs(models) do
    local x = system.record(model[1], { time = (angles.longest - 1) * angles.dt, sample = angles.dt,
      replicas = replicas, seed = p.seed + 1 })[1]
    drawn[k] = curves(series.samples{ series = x, dt = angles.dt }, angles)
    table.insert(left, { drawn[k].frequencies, drawn[k].spectrum, label = model.label, color = k })
    table.insert(right, { drawn[k].times, drawn[k].msd, label = model.label, color = k })
  end
  out:plot(name, { panels = { left, right }, columns = 2 })
  return data, drawn
end

return rotator
