-- The Fourier transform of a correlation function, which is followed until it has died away.
local door = require "mori.door"
local expansions = require "mori.heom.expansions"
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
-- A signal is followed until it is far below tol, so it may last this many of a window's times.
local OVERRUN = 3
local FEWEST_INTERVALS, MOST_INTERVALS = 4, 20000

---A spectrum.
---@class mori.heom.Spectrum
---@field frequencies mori.Array The frequencies asked for.
---@field values mori.Array The spectrum at each.
---@field error? number The estimated largest error in a value; nil if the truncation was fixed.
---@field time number How long the correlation function was followed.
---@field size integer The number of auxiliary operators.
local Spectrum = door.class("mori.heom.Spectrum", { version = 1 })

function Spectrum:__tostring()
  local top = self.values:argmax()
  return ("spectrum at %d frequencies, highest (%.4g) at %g; %s"):format(#self.values, self.values[top],
    self.frequencies[top], self.error and ("error %.1e"):format(self.error) or "fixed truncation, error unknown")
end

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

---The longest period among the baths' underdamped modes, after which C may return from nothing.
---@param h mori.heom.Hierarchy
---@return number
local function echo_time(h)
  local longest = 0
  for _, expansion in ipairs(h.truncation.expansions) do
    for _, block in ipairs(expansion.blocks) do
      local G = block.G
      local square = #G == 2 and -G[1][2] * G[2][1] - (G[1][1] - G[2][2]) ^ 2 / 4 or 0
      if square > 0 and square > (G[1][1] + G[2][2]) ^ 2 then
        longest = math.max(longest, 2 * math.pi / math.sqrt(square))
      end
    end
  end
  return longest
end

---How large a signal may yet become. Until a stretch is long enough to have shown any echo, all that
---the hierarchy holds counts. After that it acts on the system at second order only.
---@param record mori.Array The system's block over the latest stretch.
---@param state mori.Array The hierarchy at its end.
---@param first number The largest element at the start.
---@param may_echo boolean
---@return number
local function envelope_of(record, state, first, may_echo)
  local held = state:abs():max()
  return may_echo and held or math.min(held, math.max(record:abs():max(), held * held / first))
end

---Adds a signal to the transform, in stretches that are each a quarter as long as all before.
---@param transform mori.heom.Transform
---@param h mori.heom.Hierarchy
---@param signal mori.heom.Signal
local function follow(transform, h, signal)
  local state, time, width, intervals = signal.state, 0, transform.width, 0
  local reach, first, echo = native.singular_values(signal.A)[1], state:abs():max(), echo_time(h)
  local envelope, left = first, reach * first > 0 and math.huge or 0
  while left > SHARE * transform.tol * transform.area do
    local count = math.max(FEWEST_INTERVALS, math.floor(time / width / 4))
    intervals = intervals + count
    if intervals > MOST_INTERVALS then
      door.fail("the correlation function has not died away by t = %g, so its lines are too sharp to resolve. "
        .. "Give a broadening of %.1g or more.", time, 100 / time)
    end
    local edges, length = edges_of(time, width, count), count * width
    local times = native.nodes(edges)
    local record, last = h:propagate(state, times)
    local C = heat.traces(signal.A, record) * mori.exp(-transform.broadening * times)
    local values, area, roughness = native.lineshape(edges, C, transform.frequencies)
    local noise = h.tol * reach * state:abs():max() * math.exp(-transform.broadening * time) * length / 10
    local allowed = SHARE * transform.tol * (area + transform.area / 10) + noise
    if roughness > allowed then
      width = width / 2
    else
      transform.values, transform.area = transform.values + values, transform.area + area
      state, time, width = last, edges[#edges], roughness < 1e-4 * allowed and 1.5 * width or width
      local before = envelope
      envelope = envelope_of(record, state, first, length < echo) * math.exp(-transform.broadening * time)
      local decay_time = envelope < before and length / math.log(before / envelope) or math.huge
      left = reach * envelope * math.min(math.max(decay_time, time / 8), 100 * time)
    end
  end
  transform.time = math.max(transform.time, time)
end

---The frequencies of a request, checked.
---@param options mori.heom.Resolution
---@return mori.Array
function lineshape.frequencies(options)
  local frequencies = mori.asarray(options.frequencies, "frequencies")
  local is_list = frequencies.rank == 1 and #frequencies > 0 and frequencies.type == "real"
  if not is_list or not frequencies:abs():le(1e30):all() then
    door.fail("frequencies is %s. Give a list of one or more real numbers, none beyond 1e30.", door.show(frequencies))
  end
  return frequencies
end

---Raised when a signal lasts far longer than the baths were expanded for.
local Outlasted = {}

---The converged sum of 2 Re Int C(t) exp(i w t) dt over some signals. Nobody knows in advance how long
---they last, so the refinement starts again whenever they outlast the plan's time.
---@param system mori.heom.System
---@param plan mori.heom.Plan
---@param options mori.heom.Resolution
---@param w mori.Array The frequencies as the signals see them.
---@param signals fun(h: mori.heom.Hierarchy): mori.heom.Signal[]
---@return mori.heom.Spectrum
function lineshape.converge(system, plan, options, w, signals)
  local broadening, tol, scale = options.broadening or 0, refine.tol(options), nil
  local width = FIRST_PHASE / (system.frequency + broadening + 20 / plan.time)
  local fitted = false
  for _, bath in ipairs(system.baths) do
    fitted = fitted or expansions.is_free(bath)
  end
  local function spectrum_on(h)
    local transform = {
      frequencies = w, broadening = broadening, tol = tol, values = 0 * w, area = 0, time = 0, width = width,
    }
    for _, signal in ipairs(signals(h)) do
      follow(transform, h, signal)
    end
    if fitted and transform.time > OVERRUN * h.truncation.time then
      plan.time = math.min(transform.time / 2, 100 * h.truncation.time)
      error(Outlasted)
    end
    -- Results are compared on one scale, for as long as it is about right.
    local height = transform.area > 0 and 2 * transform.area or 1
    scale = scale and scale <= height * 1.01 and scale > height / 2 and scale or 0.9 * height
    return transform.values / scale, transform.time
  end
  local ok, outcome
  repeat
    ok, outcome = pcall(refine.converge, system, plan, spectrum_on)
    if not ok and outcome ~= Outlasted then
      error(outcome, 0)
    end
  until ok
  return setmetatable({
    frequencies = mori.array(options.frequencies), values = scale * outcome.values, time = outcome.result,
    error = outcome.error and scale * (outcome.error + SHARE * tol), size = outcome.size,
  }, Spectrum)
end

return lineshape
