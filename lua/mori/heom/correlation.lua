local door = require "mori.door"
local heat = require "mori.heom.heat"
local hierarchy = require "mori.heom.hierarchy"
local mori = require "mori"
local native = require "mori.native.heom"
local refine = require "mori.heom.refine"
local singular_values = require("mori.native.quantum").singular_values
local starts = require "mori.heom.start"
local systems = require "mori.heom.system"

---@class mori.heom
local heom = door.namespace "mori.heom"

---A two-time correlation function.
---@class mori.heom.Correlation
---@field times mori.Array The delays.
---@field at? mori.Array The earlier times, if they were given.
---@field values mori.Array Complex: [delay], or with `at`, [earlier time][delay].
---@field error? number The estimated largest error in a value; nil if the truncation was fixed.
---@field size integer The number of auxiliary operators.
local Correlation = door.class("mori.heom.Correlation", { version = 1 })

---@class mori.heom.Correlate: mori.heom.Model, mori.heom.Accuracy
---@field A mori.OperatorLike The operator at the later time.
---@field B mori.OperatorLike The operator at the earlier time.
---@field C? mori.OperatorLike A third, at the earlier time and on the left, as in <C(t) A(t + tau) B(t)>.
---@field times mori.ArrayLike The delays tau: increasing, from 0 or more.
---@field at? mori.ArrayLike Increasing earlier times t. Default 0 alone.
---@field rho0? mori.heom.State The state at the first earlier time. Default "steady".

---The delays, from 0.
---@param times mori.Array
---@return mori.Array
local function from_zero(times)
  if times[1] < 0 then
    door.fail("times[1] = %g is negative. Give delays of 0 or more; <A(-t) B> is the conjugate of <A'(t) B'> "
      .. "in a steady state.", times[1])
  end
  return times[1] == 0 and times or mori.concat{ { 0 }, times }
end

---The correlation function <A(t + tau) B(t)>. The baths keep their memory across both times, so the
---quantum regression theorem is not assumed. tol is relative to the product of the operators' norms.
---@param options mori.heom.Correlate
---@return mori.heom.Correlation
function heom.correlation(options)
  local times, at = native.times(options.times), native.times(options.at or { 0 })
  local delays = from_zero(times)
  local span = mori.array{ at[1], at[#at] + delays[#delays] }
  local system = systems.read(options, span, refine.stepping_tol(options))
  local A, B = systems.operator(options.A, "A", system.levels), systems.operator(options.B, "B", system.levels)
  local C = options.C and systems.operator(options.C, "C", system.levels)
  local scale = singular_values(A)[1] * singular_values(B)[1] * (C and singular_values(C)[1] or 1)
  scale = scale > 0 and scale or 1
  local start = starts.read(options.rho0 or "steady", system)
  local plan = start:plan(start:followed_by(system, span), system, options)
  local outcome = refine.converge(system, plan, function(h)
    local state, rows = start:state(h), {}
    for k, t in ipairs(at) do
      state = k == 1 and state or select(2, h:propagate(state, { at[k - 1], t }))
      local record = h:propagate(hierarchy.multiply(state, B, C), t + delays)
      rows[k] = heat.traces(A, record):slice{ #delays - #times + 1, #delays } / scale
    end
    return options.at and mori.stack(rows) or rows[1]
  end)
  return setmetatable({
    times = times, at = options.at and at, values = scale * outcome.values,
    error = outcome.error and scale * outcome.error, size = outcome.size,
  }, Correlation)
end
