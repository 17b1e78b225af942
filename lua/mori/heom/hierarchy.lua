-- One truncation of a system's hierarchy, on which states are propagated.
--
-- A state is a complex array [operator][n][n], rho first. It may stop short: the rest is zero.
local door = require "mori.door"
local mori = require "mori"
local native = require "mori.native.heom"

---What makes a hierarchy of a system. It is plain data.
---@class mori.heom.Truncation
---@field expansions mori.bath.Expansion[] One for each bath.
---@field depth? integer The largest sum of counts.
---@field threshold number The least estimated effect of an operator; 0 keeps all.
---@field time number The length of run that it was chosen for.
---@field frequency number The highest frequency that it was chosen for.
---@field refined? mori.heom.Side What is better in it than in the one before.

---@class mori.heom.Hierarchy
---@field system mori.heom.Equations
---@field truncation mori.heom.Truncation
---@field tol number Of each propagation.
---@field size integer
---@field depth integer
---@field functions integer
---@field frontier number The largest estimated effect of an operator that was left out.
---@field products integer How many it has applied.
---@field slack number The largest error that a search for the steady state left.
---@field handle any
local Hierarchy = {}
Hierarchy.__index = Hierarchy

local hierarchy = {}

---Raised when a truncation has no answer, which a finer one may have.
hierarchy.Unstable = { __tostring = function(failure) return failure.reason end }

---@param reason string
local function unstable(reason)
  error(setmetatable({ reason = reason }, hierarchy.Unstable))
end

---Gives nil and the reason if it is too large.
---@param system mori.heom.Equations
---@param truncation mori.heom.Truncation
---@param tol number
---@param max_size integer?
---@return mori.heom.Hierarchy?
---@return string?
function hierarchy.new(system, truncation, tol, max_size)
  local handle, self = native.new(system, truncation, max_size)
  if not handle then
    return nil, self
  end
  self.handle, self.system, self.truncation = handle, system, truncation
  self.tol, self.products, self.slack = tol, 0, 0
  return setmetatable(self, Hierarchy)
end

---The hierarchy of a truncation that has been used before.
---@param system mori.heom.Equations
---@param truncation mori.heom.Truncation
---@param tol number
---@return mori.heom.Hierarchy
function hierarchy.exactly(system, truncation, tol)
  local h, reason = hierarchy.new(system, truncation, tol)
  return h or door.fail("%s.", reason) --[[@as mori.heom.Hierarchy]]
end

---Releases the native memory now.
function Hierarchy:__close()
  local _ <close> = self.handle
end

---The state in which the baths are thermal and uncorrelated with this matrix.
---@param rho mori.OperatorLike
---@return mori.Array
function Hierarchy:factorised(rho)
  return mori.op(rho):array():reshape{ 1, self.system.levels, self.system.levels }
end

---Propagates a state, Hermitian or not, from times[1].
---@param state mori.Array
---@param times mori.ArrayLike
---@param recorded integer? How many leading operators to record.
---@return mori.Array record rho as [time][n][n]; with `recorded`, [time][recorded][n][n].
---@return mori.Array state At the last time.
function Hierarchy:propagate(state, times, recorded)
  local record, last, products = native.propagate(self.handle, state, times, self.tol, recorded or 1)
  if not record then
    unstable(last)
  end
  ---@cast record -nil
  self.products = self.products + products
  return recorded and record or record:reshape{ #record, self.system.levels, self.system.levels }, last
end

---The stationary state.
---@return mori.Array
function Hierarchy:steady()
  local state, slack = native.steady(self.handle, self.tol)
  if not state then
    unstable(slack)
  end
  self.slack = math.max(self.slack, slack)
  return state --[[@as mori.Array]]
end

---The counts [operator][function] of the operators up to a depth, and the factor that turns each
---one's matrix in a state into the auxiliary operator of the equations.
---@param depth integer
---@return mori.Array counts
---@return mori.Array factors
function Hierarchy:labels(depth)
  return native.labels(self.handle, depth)
end

---The state after operators have acted on the system: left state right. Either may be nil.
---@type fun(state: mori.Array, left: mori.OperatorLike?, right: mori.OperatorLike?): mori.Array
hierarchy.multiply = native.multiply

return hierarchy
