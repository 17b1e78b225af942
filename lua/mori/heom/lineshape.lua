-- The Fourier transform of a correlation function, which is followed until it has died away.
local door = require "mori.door"
local heat = require "mori.heom.heat"
local mori = require "mori"
local native = require "mori.native.quantum"
local refine = require "mori.heom.refine"

local lineshape = {}

-- The share of tol that the end of the signal, and its interpolation, may each take.
local SHARE = 0.05
-- The phase by which the system's highest frequency advances over the first intervals.
local FIRST_PHASE = 6
-- The first interval is halved this often towards t = 0, where the fast terms of a bath act.
local GRADING = 8
local FEWEST_INTERVALS, MOST_INTERVALS = 4, 20000

---A spectrum.
---@class mori.heom.Spectrum
---@field frequencies mori.Array The frequencies asked for.
---@field values mori.Array The spectrum at each.
---@field error? number The estimated largest error in a value; nil if the truncation was fixed.
---@field time number How long the correlation function was followed.
---@field size integer The number of auxiliary operators.
local Spectrum = door.class("mori.heom.Spectrum", { version = 1 })

---How to take a spectrum. tol is relative to 2 Int |C(t)| dt, the height it would have as one line.
---@class mori.heom.Resolution: mori.heom.Accuracy
---@field frequencies mori.ArrayLike Angular frequencies, in any order and at any spacing.
---@field broadening? mori.NonNegative Multiplies C(t) by exp(-broadening t): a Lorentzian of that half width.

---The function Tr(A state(t)).
---@class mori.heom.Signal
---@field A mori.Operator
---@field state mori.Array

---@class mori.heom.Transform
---@field frequencies mori.Array
---@field broadening number
---@field tol number
---@field width number Of the first intervals.
---@field values mori.Array The transform so far.
---@field area number Int |C| dt so far.
---@field time number The longest that any signal has lasted.

---@param from number
---@param width number
---@param count integer
---@return number[]
local function edges_of(from, width, count)
  local edges = { from }
  for k = from == 0 and GRADING or 0, 1, -1 do
    edges[#edges + 1] = width / 2 ^ k
  end
  for k = 1, count do
    edges[#edges + 1] = from + k * width
  end
  return edges
end

---Adds a signal to the transform, in stretches that are each a quarter as long as all before.
---The whole hierarchy is watched as it decays, since it may hold an echo that C does not yet show.
---@param transform mori.heom.Transform
---@param h mori.heom.Hierarchy
---@param signal mori.heom.Signal
local function follow(transform, h, signal)
  local state, time, width, intervals = signal.state, 0, transform.width, 0
  local reach = native.singular_values(signal.A)[1]
  local first = reach * mori.abs(state):max()
  local envelope, left = first, first > 0 and math.huge or 0
  while left > SHARE * transform.tol * transform.area do
    local count = math.max(FEWEST_INTERVALS, math.floor(time / width / 4))
    intervals = intervals + count
    if intervals > MOST_INTERVALS then
      door.fail("the correlation function is still %.1e of its start at t = %g, so its lines are too sharp to "
        .. "resolve. Give a broadening, such as %.1g.", envelope / first, time, 100 / time)
    end
    local edges = edges_of(time, width, count)
    local times = native.nodes(edges)
    local record, last = h:propagate(state, times)
    local C = heat.traces(signal.A, record) * mori.exp(-transform.broadening * times)
    local values, area, roughness = native.lineshape(edges, C, transform.frequencies)
    local allowed = SHARE * transform.tol * (area + transform.area / 10) + h.tol * envelope * count * width / 10
    if roughness > allowed then
      width = width / 2
    else
      transform.values, transform.area = transform.values + values, transform.area + area
      local before, length = envelope, edges[#edges] - time
      state, time, width = last, edges[#edges], roughness < 1e-4 * allowed and 1.5 * width or width
      envelope = reach * mori.abs(state):max() * math.exp(-transform.broadening * time)
      local decay_time = envelope < before and length / math.log(before / envelope) or math.huge
      left = envelope * math.min(math.max(decay_time, time / 8), 100 * time)
    end
  end
  transform.time = math.max(transform.time, time)
end

---The frequencies of a request, checked.
---@param options mori.heom.Resolution
---@return mori.Array
function lineshape.frequencies(options)
  local frequencies = mori.array(options.frequencies)
  native.lineshape({ 0, 1 }, native.nodes{ 0, 1 }, frequencies)
  if #frequencies == 0 then
    door.fail("frequencies is empty. Give at least one.")
  end
  return frequencies
end

---The converged sum of 2 Re Int C(t) exp(i w t) dt over some signals.
---@param system mori.heom.System
---@param plan mori.heom.Plan
---@param options mori.heom.Resolution
---@param w mori.Array The frequencies as the signals see them.
---@param signals fun(h: mori.heom.Hierarchy): mori.heom.Signal[]
---@return mori.heom.Spectrum
function lineshape.converge(system, plan, options, w, signals)
  local broadening, scale = options.broadening or 0, nil
  local outcome = refine.converge(system, plan, function(h)
    local transform = {
      frequencies = w, broadening = broadening, tol = refine.tol(options), values = 0 * w, area = 0, time = 0,
      width = FIRST_PHASE / (system.frequency + broadening + 20 / plan.time),
    }
    for _, signal in ipairs(signals(h)) do
      follow(transform, h, signal)
    end
    -- Results are compared on one scale, for as long as it is about right.
    local height = transform.area > 0 and 2 * transform.area or 1
    scale = scale and scale <= height * 1.01 and scale > height / 2 and scale or 0.9 * height
    return transform.values / scale, transform.time
  end)
  return setmetatable({
    frequencies = mori.array(options.frequencies), values = scale * outcome.values, time = outcome.result,
    error = outcome.error and scale * (outcome.error + SHARE * refine.tol(options)), size = outcome.size,
  }, Spectrum)
end

return lineshape
