-- Computes anything on ever finer hierarchies, until its estimated error is within tol.
local door = require "mori.door"
local expansions = require "mori.heom.expansions"
local hierarchy = require "mori.heom.hierarchy"
local mori = require "mori"
local sequence = require "mori.heom.sequence"

local refine = {}

local DEFAULT_TOL, SMALLEST_TOL = 1e-4, 1e-11
local DEFAULT_MAX_SIZE = 2000000
-- The share of tol that time stepping may take.
local STEPPING = 1 / 30
-- Refinements in a row that may fail to improve on the best.
local PATIENCE = 8
-- Once a steady state has been found, a hierarchy this large that has none ends the search.
local LARGE = 10000

---How accurate a result must be.
---@class mori.heom.Accuracy
---@field tol? mori.Positive The largest error in any element of rho. Default 1e-4.
---@field depth? mori.Count Fixes the depth of the hierarchy, as to repeat a published calculation.
---@field max_size? mori.Count The most auxiliary operators to try. Default 2,000,000 unless `depth` is given.

---@class mori.heom.Plan: mori.heom.Accuracy
---@field time number How long the baths act on what is computed.
---@field frequency? number The highest frequency, if above the system's.
---@field lengthen? boolean Doubles that time whenever the baths are refined, for what has no end.
---@field by_depth? boolean Refines the hierarchy by whole levels, and prunes nothing.
---@field resume? mori.heom.Truncation[] The truncations to try first.

---@class mori.heom.Trial
---@field values mori.Array What is compared.
---@field result any What else was computed.
---@field truncation mori.heom.Truncation
---@field size integer
---@field depth integer
---@field products integer

---The trial on the finest hierarchy.
---@class mori.heom.Outcome: mori.heom.Trial
---@field error? number Of its values; nil if the user fixed a part of the truncation.
---@field witnesses mori.heom.Trial[] The trials on which the estimate rests, ending with this one.

---@param options mori.heom.Accuracy
---@return number
function refine.tol(options)
  local tol = options.tol or DEFAULT_TOL
  if tol < SMALLEST_TOL or tol > 0.1 then
    door.fail("tol = %g is out of reach or means nothing. Give one from %g to 0.1.", tol, SMALLEST_TOL)
  end
  return tol
end

---The error that stepping through time, or tabulating a drive, may add.
---@param options mori.heom.Accuracy
---@return number
function refine.stepping_tol(options)
  return STEPPING * refine.tol(options)
end

---Whether the user fixed the depth, or an expansion that stands for some other bath.
---@param system mori.heom.System
---@param plan mori.heom.Plan
---@return boolean
local function is_fixed(system, plan)
  local fixed = plan.depth ~= nil
  for _, bath in ipairs(system.baths) do
    fixed = fixed or not (expansions.is_free(bath) or bath --[[@as mori.bath.Expansion]].exact)
  end
  return fixed
end

---@param steps mori.heom.Sequence
---@param reason string?
---@param best number The least error reached.
local function give_up(steps, reason, best)
  if steps.plan.depth and steps.truncation.threshold == 0 then
    door.fail("%s. Change depth = %d or the expansions, or leave them to tol.", reason, steps.plan.depth)
  end
  local reached = best < math.huge and ("; the best reached was %.1e"):format(best) or ""
  door.fail("tol = %g cannot be met: %s%s. Raise tol, or shorten the run.", refine.tol(steps.plan), reason, reached)
end

---The hierarchy of the present truncation.
---@param system mori.heom.System
---@param steps mori.heom.Sequence
---@param best number
---@return mori.heom.Hierarchy
local function build(system, steps, best)
  local plan = steps.plan
  local max_size = plan.max_size or not plan.depth and DEFAULT_MAX_SIZE or nil
  local h, too_large = hierarchy.new(system, steps.truncation, refine.stepping_tol(plan), max_size)
  if h and plan.by_depth then
    h.frontier = math.huge
  end
  return h or give_up(steps, too_large, best) --[[@as mori.heom.Hierarchy]]
end

---Gives nil and the reason if the hierarchy is unstable.
---@param h mori.heom.Hierarchy
---@param compute fun(h: mori.heom.Hierarchy): mori.Array, any
---@return mori.heom.Outcome?
---@return string?
local function try(h, compute)
  local _ <close> = h
  local ok, values, result = pcall(compute, h)
  if ok then
    return {
      values = values, result = result, truncation = h.truncation, size = h.size, depth = h.depth,
      products = h.products,
    }
  elseif getmetatable(values) ~= hierarchy.Unstable then
    error(values, 0)
  end
  return nil, tostring(values)
end

---Drops the trials that came before the latest step on each side.
---@param trials mori.heom.Trial[]
---@return mori.heom.Trial[]
local function witnesses(trials)
  local latest = {}
  for i = 2, #trials do
    latest[trials[i].truncation.refined] = i
  end
  local first = math.max(1, math.min(latest.baths or #trials, latest.hierarchy or #trials) - 1)
  return table.move(trials, first, #trials, 1, {})
end

---Runs `compute` on finer hierarchies until its values are within tol, or raises an error.
---It returns an array of numbers that tol applies to, and anything else that is wanted of it.
---@param system mori.heom.System
---@param plan mori.heom.Plan
---@param compute fun(h: mori.heom.Hierarchy): mori.Array, any
---@return mori.heom.Outcome
function refine.converge(system, plan, compute)
  local tol = refine.tol(plan)
  local steps = sequence.new(system, plan, tol)
  local trials, best, stalled = {}, math.huge, 0
  while true do
    local h = build(system, steps, best)
    local trial, unstable = try(h, compute)
    local previous = trials[#trials]
    local difference = trial and previous and mori.abs(trial.values - previous.values):max()
    local estimate = steps:judge(difference, h.frontier) + h.tol + h.slack
    trials[#trials + 1] = trial
    trials = trial and witnesses(trials) or {}
    if trial and estimate <= tol then
      trial.error, trial.witnesses = not is_fixed(system, plan) and estimate or nil, trials
      return trial
    end
    stalled = trial and estimate < best and 0 or stalled + 1
    best = trial and math.min(best, estimate) or best
    if stalled > PATIENCE or unstable and plan.lengthen and best < math.huge and h.size > LARGE then
      give_up(steps, unstable or "finer hierarchies agree no better", best)
    elseif h.tol + h.slack > tol then
      give_up(steps, "the system relaxes too slowly for its steady state to be resolved", best)
    elseif not steps:advance(h.frontier, tol - h.tol - h.slack, not trial) then
      give_up(steps, unstable or "no better expansion of the baths was found", best)
    end
  end
end

---The smallest hierarchy that `converge` could return, unsolved.
---@param system mori.heom.System
---@param plan mori.heom.Plan
---@return mori.heom.Hierarchy
function refine.smallest(system, plan)
  local tol = refine.tol(plan)
  local steps = sequence.new(system, plan, tol)
  local h = build(system, steps, math.huge)
  while steps:judge(0, h.frontier) > tol and steps:advance(h.frontier, tol, false) do
    local _ <close> = h
    h = build(system, steps, math.huge)
  end
  return h
end

return refine
