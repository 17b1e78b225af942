-- Turns the functions and samples of a driven Hamiltonian into tables of checked accuracy.
local door = require "mori.door"
local mori = require "mori"
local native = require "mori.native.heom"
local scout = require "mori.heom.scout"

local drives = {}

-- A function is looked at this often on each stretch that its code sets apart, and this often over the run.
local PROBES_PER_STRETCH, PROBES = 3, 1 << 10
-- If its code cannot be followed: this often over the run, or this often between two times if that is more.
local BLIND_PROBES, PROBES_PER_TIME, MOST_PROBES = 1 << 16, 16, 1 << 24

---A term f(t) H1 of the Hamiltonian: `{ H1, f }`, or `{ H1, times = ..., values = ... }`.
---@class mori.heom.Drive
---@field [1] mori.OperatorLike A Hermitian operator.
---@field [2]? fun(t: number): number Its real amplitude. Jumps are found and stepped to exactly.
---@field breaks? mori.ArrayLike The edges or centres of very short pulses, if f gets them from C code.
---@field times? mori.ArrayLike In place of f, the times of samples. Beyond them the amplitude is zero.
---@field values? mori.ArrayLike The samples.
---@field interpolation? "cubic"|"linear"|"step" Between samples. Default "cubic", a spline.

---The ends of the run, and the given times that lie between them, in order.
---@param given number[]
---@param from number
---@param to number
---@return number[]
local function breaks_within(given, from, to)
  local gap = 1e-12 * math.max(math.abs(from), math.abs(to))
  local breaks = { from }
  table.sort(given)
  for _, t in ipairs(given) do
    if t > breaks[#breaks] + gap and t < to - gap then
      breaks[#breaks + 1] = t
    end
  end
  breaks[#breaks + 1] = to
  return breaks
end

---The function that holds each value until the next time.
---@param times number[]
---@param values number[]
---@return fun(t: number): number
local function staircase(times, values)
  return function(t)
    local low, high = 1, #times
    while low < high do
      local middle = (low + high + 1) // 2
      low, high = times[middle] <= t and middle or low, times[middle] <= t and high or middle - 1
    end
    return values[low]
  end
end

---@param drive mori.heom.Drive
---@param name string
---@param from number
---@param to number
---@return fun(t: number): number
---@return number[] times
local function sampled(drive, name, from, to)
  local times, values = native.times(drive.times), mori.asarray(drive.values)
  local curve = mori.interpolate{ x = times, y = values, method = drive.interpolation == "linear" and "linear" or nil }
  local between = drive.interpolation == "step" and staircase(times:totable(), values:totable()) or curve
  local first, last = times[1], times[#times]
  local gap, negligible = 1e-9 * (last - first), 1e-12 * mori.abs(values):max()
  if from < first - gap and math.abs(values[1]) > negligible
    or to > last + gap and math.abs(values[#values]) > negligible then
    door.fail(
      "the samples of %s cover t = %g to %g and the run %g to %g. Cover the run, or end them with a zero.",
      name, first, last, from, to)
  end
  return function(t)
    return t >= first - gap and t <= last + gap and between(math.min(math.max(t, first), last)) or 0
  end, times:totable()
end

---Even times between each two edges. An irrational offset keeps them off the round times of jumps.
---@param edges number[]
---@param count integer
---@return mori.Array
local function spread(edges, count)
  local all = mori.array(edges):reshape{ #edges, 1 }
  local left, right = all:slice{ 1, #edges - 1 }, all:slice{ 2, #edges }
  return (left + (right - left) * ((mori.range(0, count - 1) + math.sqrt(0.5)) / count)):flatten()
end

---The times at which a function is compared with its table.
---@param f fun(t: number): number
---@param from number
---@param to number
---@param outputs integer
---@return mori.Array
local function probes_for(f, from, to, outputs)
  local edges, complete = scout.edges(f, from, to)
  local count = complete and PROBES or math.min(math.max(BLIND_PROBES, PROBES_PER_TIME * outputs), MOST_PROBES)
  local even = spread({ from, to }, count)
  return #edges > 2 and mori.concat{ even, spread(edges, PROBES_PER_STRETCH) }:sort() or even
end

---@class mori.heom.Tabulated
---@field H mori.Operator
---@field pieces mori.Array

---@param drive mori.heom.Drive
---@param name string
---@param times mori.Array Of the run.
---@param tol number The largest error in the amplitude.
---@return mori.Array pieces
---@return number mean Of the absolute amplitude.
---@return fun(t: number): number amplitude
function drives.tabulate(drive, name, times, tol)
  local from, to = times[1], math.max(times[#times], times[1] + 1e-9 * (1 + math.abs(times[1])))
  local has_samples = drive.times ~= nil and drive.values ~= nil
  if (drive[2] ~= nil) == has_samples or drive[2] and (drive.times or drive.values or drive.interpolation) then
    door.fail("%s needs either a function, as { H1, f }, or samples, as { H1, times = ..., values = ... }.", name)
  end
  local f, probes = drive[2], {}
  local known
  if f then
    known = mori.asarray(drive.breaks or {}):flatten():totable()
    probes = probes_for(f, from, to, #times)
  else
    f, known = sampled(drive, name, from, to)
  end
  local pieces, mean = native.tabulate(f, breaks_within(known, from, to), probes, tol)
  return pieces, mean, f
end

return drives
