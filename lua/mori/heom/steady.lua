local door = require "mori.door"
local heat = require "mori.heom.heat"
local mori = require "mori"
local refine = require "mori.heom.refine"
local result = require "mori.heom.result"
local starts = require "mori.heom.start"
local systems = require "mori.heom.system"

---@class mori.heom
local heom = door.namespace "mori.heom"

---A steady state: with one bath, the equilibrium of the system and the bath together.
---@class mori.heom.Steady: mori.heom.Result
---@field rho mori.Operator The density matrix.
---@field expect table<string, mori.Scalar> Each observable; complex unless it is Hermitian.
---@field heat number[] The energy that each bath loses in unit time.
local Steady = door.class("mori.heom.Steady", { version = 1, parent = "mori.heom.Result" })

function Steady:__tostring()
  return "heom steady state: " .. result.summary(self)
end

-- The kinds of bath whose poles are their own, so that their terms hardly cancel.
local RATIONAL = { drude = true, brownian = true, exponents = true }
local MOST_UNPRUNED_BATHS = 3

---A steady state rests on ratios of rates, which in other baths are small differences between terms.
---Pruning upsets them, and whole levels do not; but the levels of many baths are too large.
---@param system mori.heom.System
---@return boolean
local function suits_whole_levels(system)
  for _, bath in ipairs(#system.baths <= MOST_UNPRUNED_BATHS and system.baths or {}) do
    for _, part in ipairs(bath.parts or { bath }) do
      if not RATIONAL[part.kind] then
        return true
      end
    end
  end
  return false
end

---@class mori.heom.SteadyOptions: mori.heom.Model, mori.heom.Accuracy
---@field observe? table<string, mori.OperatorLike> Operators whose expectation values are wanted.

---The state that every start ends in, converged like heom.solve. If there are several, it is an error.
---@param options mori.heom.SteadyOptions
---@return mori.heom.Steady
function heom.steady(options)
  local system = systems.read(options)
  local observables = result.observables(options.observe, system.levels)
  local start, n = starts.steady(system), system.levels
  local plan = start:plan(start.history, system, options)
  plan.by_depth = not options.depth and suits_whole_levels(system)
  local outcome = refine.converge(system, plan, function(h)
    local state = h:steady()
    local record = state:reshape{ 1, #state, n, n }
    return state:slice{ 1, 1 }, { state = state, heat = #system.baths > 0 and heat.currents(system, h, record) or nil }
  end)
  local parameters = { tol = refine.tol(options), depth = options.depth }
  local steady = result.fields(outcome, start.history, system, observables, parameters)
  steady.rho, steady.expect = mori.op(outcome.values[1]), {}
  for name, values in pairs(result.expectations(observables, outcome.values)) do
    steady.expect[name] = values[1]
  end
  steady.heat = outcome.result.heat and outcome.result.heat:reshape{ #system.baths }:totable() or {}
  return setmetatable(steady, Steady)
end
