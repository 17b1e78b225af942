local door = require "mori.door"
local heat = require "mori.heom.heat"
local native = require "mori.native.heom"
local refine = require "mori.heom.refine"
local result = require "mori.heom.result"
local starts = require "mori.heom.start"
local systems = require "mori.heom.system"

---@class mori
---@field heom mori.heom

---Exact dynamics of open quantum systems, by the hierarchical equations of motion.
---@class mori.heom
local heom = door.namespace "mori.heom"

-- What two cores of a recent x86 processor sustain on a hierarchy, in operations a second.
local NOMINAL_SPEED = 5e10

---A solved trajectory.
---@class mori.heom.Run: mori.heom.Result
---@field times mori.Array The times asked for.
---@field rho mori.Operator[] The density matrix at each.
---@field expect table<string, mori.Array> Each observable at each time; complex unless it is Hermitian.
---@field products integer How often the generator was applied, on the last hierarchy.
---@field heat? mori.Array [bath][time]: the energy that each bath loses in unit time.
---@field system_heat? mori.Array [bath][time]: the part of the change in H's mean that each bath causes.
local Run = door.class("mori.heom.Run", { version = 1, parent = "mori.heom.Result" })

function Run:__tostring()
  return ("heom run over %d times from %g to %g: %s"):format(
    #self.times, self.times[1], self.times[#self.times], result.summary(self))
end

---A density matrix or a ket starts uncorrelated with thermal baths. An earlier run or steady state
---brings its correlations. "steady" is the correlated steady state of the system without its drives.
---@alias mori.heom.State mori.OperatorLike|mori.ArrayLike|mori.heom.Result|"steady"

---@class mori.heom.Solve: mori.heom.Model, mori.heom.Accuracy
---@field rho0 mori.heom.State The state at times[1].
---@field times mori.ArrayLike Increasing times at which results are wanted.
---@field observe? table<string, mori.OperatorLike> Operators whose expectation values are wanted.
---@field heat? boolean Whether to find the heat currents.
---@field record? mori.Count Keeps the auxiliary operators up to this depth at every time, as well as all at the end.

---A calculation, read and checked.
---@class mori.heom.Task
---@field times mori.Array
---@field system mori.heom.System
---@field observables table<string, mori.Operator>
---@field start mori.heom.Start
---@field history mori.heom.History
---@field plan mori.heom.Plan

---@param options mori.heom.Solve
---@return mori.heom.Task
local function read(options)
  local times = native.times(options.times)
  local system = systems.read(options, times, refine.stepping_tol(options))
  local start = starts.read(options.rho0, system)
  local history = start:followed_by(system, times)
  if options.heat and #system.baths == 0 then
    door.fail("heat = true, but there are no baths. Add one, or leave heat out.")
  end
  return {
    times = times, system = system, observables = result.observables(options.observe, system.levels),
    start = start, history = history, plan = start:plan(history, system, options),
  }
end

---Propagates a density matrix. It chooses the expansions and the hierarchy, refines both until two
---results agree within tol, and returns the finer. A tol that cannot be met is an error.
---@param options mori.heom.Solve
---@return mori.heom.Run
function heom.solve(options)
  local task = read(options)
  local depth = options.record or options.heat and 1 or 0
  local outcome = refine.converge(task.system, task.plan, function(h)
    local record, state = h:propagate(task.start:state(h), task.times, #h:labels(depth))
    local found = { state = state, recorded = options.record and record }
    if options.heat then
      found.heat, found.system_heat = heat.currents(task.system, h, record, task.times)
    end
    return record:transpose{ 2, 1, 3, 4 }[1], found
  end)
  local parameters = { tol = refine.tol(options), depth = options.depth, record = options.record }
  local run = result.fields(outcome, task.history, task.system, task.observables, parameters)
  run.times, run.expect = task.times, result.expectations(task.observables, outcome.values)
  run.rho, run.products = native.operators(outcome.values), outcome.products
  run.heat, run.system_heat, run.recorded = outcome.result.heat, outcome.result.system_heat, outcome.result.recorded
  return setmetatable(run, Run)
end

---What one propagation is expected to take.
---@class mori.heom.Cost
---@field size integer Auxiliary operators.
---@field depth integer The largest sum of their counts.
---@field bytes number Memory.
---@field products number Applications of the generator; rough, if there are drives.
---@field flops number Floating-point operations.
---@field seconds number Those at a nominal 50 GFlop/s.

---The cost of heom.solve with these options, without solving. With a fixed truncation it is that of
---the run. Otherwise it is that of the smallest hierarchy that could be returned.
---@param options mori.heom.Solve
---@return mori.heom.Cost
function heom.cost(options)
  local task = read(options)
  local h <close> = refine.smallest(task.system, task.plan)
  local cost = native.cost(h.handle, task.times[#task.times] - task.times[1], h.tol)
  return {
    size = h.size, depth = h.depth, bytes = cost.bytes, products = cost.products, flops = cost.flops,
    seconds = cost.flops / NOMINAL_SPEED,
  }
end
