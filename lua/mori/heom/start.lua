-- Where a run starts: a density matrix, a steady state or an earlier run.
--
-- Auxiliary operators mean something only on the truncation that made them. So a result keeps its
-- history, from which its state can be found on any truncation, and its states on the last few,
-- which spare that work for as long as those are accurate enough.
local door = require "mori.door"
local expansions = require "mori.heom.expansions"
local hierarchy = require "mori.heom.hierarchy"
local mori = require "mori"
local native = require "mori.native.heom"
local relaxation = require "mori.heom.relaxation"
local systems = require "mori.heom.system"

local start = {}

---One part of a history: a steady state, or a propagation between two times.
---@class mori.heom.Stage
---@field equations mori.heom.Equations
---@field times? number[]

---@class mori.heom.History
---@field rho? mori.Operator The first state, unless that is the steady state of the first stage.
---@field stages mori.heom.Stage[]
---@field time number How long the baths have acted.
---@field frequency number The highest of any stage.
---@field baths mori.Array Some numbers to know the baths by.

---@class mori.heom.Checkpoint
---@field truncation mori.heom.Truncation
---@field state mori.Array

---@class mori.heom.Start
---@field history mori.heom.History
---@field checkpoints mori.heom.Checkpoint[]
local Start = {}
Start.__index = Start

-- How far a typed density matrix may be from having trace 1 and no negative eigenvalue.
local SLOPPINESS = 1e-6
local FREQUENCIES = mori.concat{ -mori.geomspace(1e-15, 1e15, 31), mori.geomspace(1e-15, 1e15, 31) }

---@param system mori.heom.System
---@return mori.Array
local function fingerprint(system)
  local marks = { { #system.baths } }
  for _, bath in ipairs(system.baths) do
    marks[#marks + 1] = bath:spectrum(FREQUENCIES)
    marks[#marks + 1] = { bath:reorganisation() }
  end
  return mori.concat(marks)
end

---@param given any
---@param levels integer
---@return mori.Operator
local function density_matrix(given, levels)
  local is_ket = mori.asarray(given, "rho0").rank == 1
  if is_ket and #given ~= levels then
    door.fail("rho0 is a ket of %d levels and H is %d x %d. Give them the same size.", #given, levels, levels)
  end
  local rho = is_ket and mori.linalg.outer(given, mori.conj(given)) or given
  rho = systems.operator(rho, "rho0", levels)
  native.spread(rho, "rho0")
  local trace = rho:trace().re
  if math.abs(trace - 1) > SLOPPINESS then
    door.fail("rho0 has %s %.9g. Normalise it to 1.", is_ket and "the squared norm" or "the trace", trace)
  end
  local negativity = native.negativity(rho:array():reshape{ 1, levels, levels })
  if negativity > 100 * SLOPPINESS then
    door.fail("rho0 has the eigenvalue %.3g. A density matrix has none below zero.", -negativity)
  end
  return rho
end

---@param a mori.Array
---@param b mori.Array
---@return boolean
local function alike(a, b)
  return #a == #b and (mori.abs(a - b) - 1e-9 * mori.abs(b)):max() <= 0
end

---@param history mori.heom.History
---@param system mori.heom.System
local function check_same_baths(history, system)
  local before = history.stages[1].equations
  local same = before.levels == system.levels and alike(history.baths, fingerprint(system))
  for b, coupling in ipairs(system.couplings) do
    same = same and alike(before.couplings[b]:array(), coupling:array())
  end
  if not same then
    door.fail("rho0 was computed with other baths or couplings than these. Pass the same `baths`, "
      .. "or start from its rho alone, without its correlations.")
  end
end

---The start from the steady state of a system without its drives.
---@param system mori.heom.System
---@return mori.heom.Start
function start.steady(system)
  local history = {
    stages = { { equations = systems.equations(system, false) } },
    time = relaxation.steady_time(system), frequency = system.frequency, baths = fingerprint(system),
  }
  return setmetatable({ history = history, checkpoints = {} }, Start)
end

---@param rho0 any
---@param system mori.heom.System
---@return mori.heom.Start
function start.read(rho0, system)
  if rho0 == "steady" then
    return start.steady(system)
  elseif type(rho0) == "table" and door.class_name(rho0) and rho0.history then
    check_same_baths(rho0.history, system)
    return setmetatable({ history = rho0.history, checkpoints = rho0.checkpoints }, Start)
  end
  local history = {
    rho = density_matrix(rho0, system.levels), stages = {}, time = 0, frequency = 0, baths = fingerprint(system),
  }
  return setmetatable({ history = history, checkpoints = {} }, Start)
end

---The history after one more propagation.
---@param system mori.heom.System
---@param times mori.Array
---@return mori.heom.History
function Start:followed_by(system, times)
  local before = self.history
  local stages = table.move(before.stages, 1, #before.stages, 1, {})
  stages[#stages + 1] = { equations = systems.equations(system, true), times = { times[1], times[#times] } }
  return {
    rho = before.rho, stages = stages, baths = before.baths,
    time = before.time + times[#times] - times[1], frequency = math.max(before.frequency, system.frequency),
  }
end

---Whether the checkpoints' truncations serve for a history that goes on like this.
---@param history mori.heom.History
---@param system mori.heom.System
---@param depth integer?
---@return boolean
function Start:can_resume(history, system, depth)
  local first = self.checkpoints[1] and self.checkpoints[1].truncation
  if not first or first.depth ~= depth or self.checkpoints[#self.checkpoints].truncation.depth ~= depth then
    return false
  end
  local all_fixed = true
  for _, bath in ipairs(system.baths) do
    all_fixed = all_fixed and not expansions.is_free(bath)
  end
  return all_fixed or history.time <= first.time and history.frequency <= 1.5 * first.frequency
end

---How to refine a calculation whose whole history is this.
---@param history mori.heom.History
---@param system mori.heom.System
---@param accuracy mori.heom.Accuracy
---@return mori.heom.Plan
function Start:plan(history, system, accuracy)
  local plan = {
    tol = accuracy.tol, depth = accuracy.depth, max_size = accuracy.max_size, frequency = history.frequency,
    time = history.time > 0 and history.time or 1, lengthen = history.rho == nil,
  }
  if self:can_resume(history, system, accuracy.depth) then
    plan.resume = {}
    for i, checkpoint in ipairs(self.checkpoints) do
      plan.resume[i] = checkpoint.truncation
    end
  elseif #self.checkpoints > 0 then
    -- Room to go on again, so that a long chain of runs repeats its history only now and then.
    plan.time = 2 * plan.time
  end
  return plan
end

---The state at the end of the history, on the truncation of `h`.
---@param h mori.heom.Hierarchy
---@return mori.Array
function Start:state(h)
  for _, checkpoint in ipairs(self.checkpoints) do
    if checkpoint.truncation == h.truncation then
      return checkpoint.state
    end
  end
  local state = self.history.rho and h:factorised(self.history.rho)
  for _, stage in ipairs(self.history.stages) do
    local earlier <close> = hierarchy.exactly(stage.equations, h.truncation, h.tol)
    state = stage.times and select(2, earlier:propagate(state, stage.times)) or earlier:steady()
    h.slack = math.max(h.slack, earlier.slack)
  end
  return state
end

return start
