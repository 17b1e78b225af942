-- Ever finer truncations of one system, and the estimate of the error that each leaves.
--
-- A step improves either the expansions of the baths or the hierarchy, whichever is to blame for more
-- of the error. What it changes in the result then measures the error that is left on that side.
local expansions = require "mori.heom.expansions"

local sequence = {}

-- The factor by which a step lowers the threshold.
local THRESHOLD_STEP = 16
-- Where whole levels are added instead, the depth to begin with.
local FIRST_DEPTH = 2
-- For each side: the least share of a difference that is taken to remain after it, and the steepest
-- fall of the estimate that is believed, since two results can agree by accident.
local REMAINS = { baths = 0.8, hierarchy = 0.6 }
local STEEPEST = { baths = 1 / 8, hierarchy = 1 / 30 }
-- How far a nearly tight bound, or the lack of any, can raise an estimate that was measured.
local MOST_DOUBT = 3
-- More terms in the baths are more for the hierarchy to leave out.
local STALENESS = 1.4
-- Once an expansion has this many more functions, the hierarchy has to be tested again.
local RETEST_AFTER = 2
-- Terms that cancel can keep a hierarchy from converging, where a better expansion has none. The
-- signs are a step on the hierarchy that changes this much, or this share of the step before it.
local LARGE_CHANGE, SLOW_FALL = 0.02, 0.4

---@alias mori.heom.Side "baths"|"hierarchy"

---@class mori.heom.Sequence
---@field plan mori.heom.Plan
---@field tol number
---@field deepened? number What the latest step changed, if it was on the hierarchy.
---@field struggling? boolean Whether the hierarchy is not converging on these expansions.
---@field tested_with integer The size of the largest expansion at the latest step on the hierarchy.
---@field choices mori.heom.Expansions
---@field truncation mori.heom.Truncation The present one.
---@field count integer Its number.
---@field errors table<mori.heom.Side, number> What is estimated to be left on each side.
---@field differences table<mori.heom.Side, number> What the latest step on each side changed.
local Sequence = {}
Sequence.__index = Sequence

---@param truncation mori.heom.Truncation
function Sequence:adopt(truncation)
  self.truncation, self.count = truncation, self.count + 1
  if truncation.refined ~= "hierarchy" or self.count == 1 then
    self.choices:adopt(truncation.expansions)
  end
end

---The error that the expansions leave. Their bounds hold within their window, so they limit nothing
---in a calculation that outlasts every window.
---@param measured number
---@return number
function Sequence:missed(measured)
  local bounded = self.choices:missed(measured)
  return self.plan.lengthen and self.choices:any_free() and math.max(bounded, measured) or bounded
end

---@param system mori.heom.System
---@param plan mori.heom.Plan
---@param tol number
---@return mori.heom.Sequence
function sequence.new(system, plan, tol)
  local first = plan.resume and plan.resume[1]
  local window = {
    time = first and first.time or plan.time,
    frequency = first and first.frequency or math.max(system.frequency, plan.frequency or 0),
  }
  local choices = expansions.new(system, window, tol, plan.lengthen == true)
  local prunes = plan.depth == nil
  for _, bath in ipairs(system.baths) do
    prunes = prunes or expansions.is_free(bath)
  end
  local self = setmetatable({ plan = plan, tol = tol, choices = choices, count = 0, tested_with = 0 }, Sequence)
  self:adopt(first or {
    expansions = choices:first(tol), depth = plan.by_depth and FIRST_DEPTH or plan.depth,
    threshold = prunes and not plan.by_depth and math.min(tol, 1e-3) or 0,
    time = window.time, frequency = window.frequency,
  })
  self.errors = { baths = self:missed(math.huge), hierarchy = math.huge }
  self.differences = { baths = choices:expected() }
  return self
end

---The error that is left on one side after a step that made this difference.
---@param side mori.heom.Side
---@param difference number
---@return number
function Sequence:remaining(side, difference)
  local earlier = self.differences[side] or 0
  local ratio = earlier > 0 and math.min(difference / earlier, 0.75) or 0
  local left = difference * math.max(REMAINS[side], ratio / (1 - ratio))
  left = math.max(left, earlier * REMAINS[side] * STEEPEST[side])
  local unchecked = self.plan.lengthen and earlier == 0
  local expected = unchecked and math.huge or self.choices:expected() / 2
  return side == "baths" and math.max(left, math.min(expected, MOST_DOUBT * left)) or left
end

---Takes in what the present truncation changed, and gives the error that it leaves.
---@param difference number? Nil if it, or the one before it, gave no result.
---@param frontier number The largest effect among the operators that it leaves out.
---@return number
function Sequence:judge(difference, frontier)
  local side, errors = self.count > 1 and self.truncation.refined, self.errors
  local deepened = side == "hierarchy" and difference or nil
  self.struggling = deepened and deepened > math.min(LARGE_CHANGE, SLOW_FALL * (self.deepened or math.huge))
  self.deepened = deepened
  if side and difference then
    local left = self:remaining(side, difference)
    errors[side], self.differences[side] = left, difference
    if side == "baths" then
      errors.baths = self:missed(left)
    end
    if side == "baths" and not self.plan.by_depth then
      -- What their bounds cannot explain comes from pruning the new terms.
      errors.hierarchy = STALENESS * errors.hierarchy + math.max(0, left - self.choices:missed(left))
    end
  elseif side then
    errors.hierarchy, errors.baths = math.huge, self:missed(math.huge)
  end
  -- What whole levels leave out depends on C(t), and not on the terms that it is split into.
  if side == "hierarchy" or self.plan.by_depth then
    self.tested_with = self.choices:largest()
  elseif errors.baths + errors.hierarchy <= self.tol and self.choices:largest() >= self.tested_with + RETEST_AFTER then
    errors.hierarchy = math.huge
  end
  return errors.baths + (frontier > 0 and errors.hierarchy or 0)
end

---The present truncation, improved on one side; nil if that side is as good as it gets.
---@param side mori.heom.Side
---@param frontier number
---@return mori.heom.Truncation?
function Sequence:improved(side, frontier)
  local old = self.truncation
  local new = {
    expansions = old.expansions, depth = old.depth, threshold = old.threshold, time = old.time,
    frequency = old.frequency, refined = side,
  }
  if side == "hierarchy" and self.plan.by_depth then
    new.depth = old.depth + 1
    return new
  elseif side == "hierarchy" then
    new.threshold = frontier / THRESHOLD_STEP
    return frontier > 0 and new or nil
  elseif self.plan.lengthen then
    new.time = 2 * old.time
    self.choices:set_window{ time = new.time, frequency = new.frequency }
  end
  new.expansions = self.choices:better()
  return new.expansions and new or nil
end

---Moves to a finer truncation. False if none could bring the error within `allowed`.
---@param frontier number
---@param allowed number
---@param unstable boolean Whether the present one gave no result; then the sides take turns.
---@return boolean
function Sequence:advance(frontier, allowed, unstable)
  local first, second = "hierarchy", "baths"
  local baths_turn = unstable and self.truncation.refined == "hierarchy"
    or self.struggling and self.errors.baths > allowed
  if baths_turn or frontier == 0 or self.errors.baths > self.errors.hierarchy then
    first, second = second, first
  end
  local finer = self.plan.resume and self.plan.resume[self.count + 1] or self:improved(first, frontier)
    or (unstable or self.errors[first] < allowed) and self:improved(second, frontier)
  if finer then
    self:adopt(finer)
  end
  return finer and true or false
end

return sequence
