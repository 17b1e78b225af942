-- What a run and a steady state have in common: observables, errors and auxiliary operators.
local door = require "mori.door"
local heat = require "mori.heom.heat"
local hierarchy = require "mori.heom.hierarchy"
local mori = require "mori"
local native = require "mori.native.heom"
local systems = require "mori.heom.system"

local result = {}

-- A fixed truncation that takes an eigenvalue of rho this far below zero has failed.
local MOST_NEGATIVITY = 1e-3

---A solution of the hierarchy. It can be passed as `rho0`, saved or not, to go on from where it ends.
---@class mori.heom.Result
---@field error? number The estimated largest error in any element of rho; nil if the truncation was fixed.
---@field errors table<string, number> What that error allows in each observable; empty if it is nil.
---@field heat_error? number How much the heat currents changed in the last refinements.
---@field negativity number How far below zero an eigenvalue of rho goes: a lower bound on the error.
---@field size integer The number of auxiliary operators, rho included.
---@field depth integer The largest sum of their counts.
---@field expansions mori.bath.Expansion[] What stood for each bath.
---@field parameters table The tol, depth and baths that were asked for.
---@field package history mori.heom.History
---@field package checkpoints mori.heom.Checkpoint[]
---@field package recorded? mori.Array
local Result = door.class("mori.heom.Result", { version = 1 })

---@param observe table<string, mori.OperatorLike>?
---@param levels integer
---@return table<string, mori.Operator>
function result.observables(observe, levels)
  local observables = {}
  for name, A in pairs(observe or {}) do
    observables[name] = systems.operator(A, "observe." .. name, levels)
  end
  return observables
end

---The expectation values in each matrix of [time][n][n]: real ones, for a Hermitian observable.
---@param observables table<string, mori.Operator>
---@param rho mori.Array
---@return table<string, mori.Array>
function result.expectations(observables, rho)
  local expect = {}
  for name, A in pairs(observables) do
    local values = heat.traces(A, rho)
    expect[name] = A:is_hermitian() and mori.real(values) or values
  end
  return expect
end

---How far below zero the eigenvalues of the values, [time][n][n], go. Too far is an error.
---@param outcome mori.heom.Outcome
---@param tol number
---@return number
function result.checked_negativity(outcome, tol)
  local negativity = native.negativity(outcome.values)
  if negativity > math.max(MOST_NEGATIVITY, 2 * #outcome.values[1] * tol) then
    local cause = outcome.error and "No bath has these exponents; check that their spectrum is nowhere negative."
      or "Add terms or depth to the truncation, or leave them to tol."
    door.fail("rho loses positivity: it gets the eigenvalue %.2g. %s", -negativity, cause)
  end
  return negativity
end

---The fields that all results have. Each trial's result holds its last `state`, and maybe `heat`.
---@param outcome mori.heom.Outcome Its values are rho, [time][n][n].
---@param history mori.heom.History
---@param system mori.heom.System
---@param observables table<string, mori.Operator>
---@param parameters { tol: number, depth: integer?, baths: string[]? }
---@return table
function result.fields(outcome, history, system, observables, parameters)
  local fields = {
    error = outcome.error, errors = {}, negativity = result.checked_negativity(outcome, parameters.tol),
    size = outcome.size, depth = outcome.depth,
    expansions = outcome.truncation.expansions, parameters = parameters, history = history, checkpoints = {},
  }
  for name, A in pairs(outcome.error and observables or {}) do
    fields.errors[name] = outcome.error * mori.abs(A:array()):sum()
  end
  for i, trial in ipairs(outcome.witnesses) do
    fields.checkpoints[i] = { truncation = trial.truncation, state = trial.result.state }
  end
  if outcome.error and outcome.result.heat then
    fields.heat_error = mori.abs(outcome.result.heat - outcome.witnesses[1].result.heat):max()
  end
  parameters.baths = {}
  for b, bath in ipairs(system.baths) do
    parameters.baths[b] = tostring(bath)
  end
  return fields
end

---How a result describes its hierarchy and error.
---@param self mori.heom.Result
---@return string
function result.summary(self)
  local accuracy = self.error and ("error %.1e"):format(self.error) or "fixed truncation, error unknown"
  local plural = self.size == 1 and "" or "s"
  return ("%d auxiliary operator%s to depth %d, %s"):format(self.size, plural, self.depth, accuracy)
end

---Auxiliary operators, as they stand in the equations of motion.
---@class mori.heom.Auxiliary
---@field counts mori.Array [operator][function]: the functions of each of `expansions` in turn.
---@field operators mori.Array [operator][n][n], in order of depth; the first is rho.

---The auxiliary operators at the end, or those that `record` kept at the k-th time.
---@param k? mori.Index
---@return mori.heom.Auxiliary
function Result:auxiliaries(k)
  if k and not self.recorded then
    door.fail("only the end of this run was kept. Pass record = depth to heom.solve to keep every time.")
  elseif k and k > #self.recorded then
    door.fail("there is no time number %d; this run has %d.", k, #self.recorded)
  end
  local last, stages = self.checkpoints[#self.checkpoints], self.history.stages
  local h <close> = hierarchy.exactly(stages[#stages].equations, last.truncation, 1e-4)
  local counts, factors = h:labels(k and self.parameters.record or self.depth)
  local state = k and self.recorded[k] or last.state
  return { counts = counts, operators = state * factors:reshape{ #factors, 1, 1 } }
end

---One auxiliary operator, at the end or at the k-th time.
---@param counts integer[] One for each function of each of `expansions`; all zero for rho.
---@param k? mori.Index
---@return mori.Operator
function Result:auxiliary(counts, k)
  local all = self:auxiliaries(k)
  if #counts ~= all.counts.shape[2] then
    door.fail("%d counts are given, and the expansions have %d functions.", #counts, all.counts.shape[2])
  end
  local distances = #counts > 0 and mori.abs(all.counts - mori.array(counts)):sum{ axis = 2 } or mori.zeros(1)
  if distances:min() > 0 then
    door.fail("the operator { %s } was not kept. auxiliaries() lists those that were.", table.concat(counts, ", "))
  end
  return mori.op(all.operators[distances:argmin()])
end

return result
