local door = require "mori.door"
local hierarchy = require "mori.heom.hierarchy"
local lineshape = require "mori.heom.lineshape"
local mori = require "mori"
local starts = require "mori.heom.start"
local relaxation = require "mori.heom.relaxation"
local systems = require "mori.heom.system"

local op = mori.op

---@class mori.heom
local heom = door.namespace "mori.heom"

---How to refine a spectrum, whose length in time is not known in advance.
---@param system mori.heom.System
---@param options mori.heom.Resolution
---@param history mori.heom.History?
---@return mori.heom.Plan
local function plan_for(system, options, history)
  local broadening = options.broadening or 0
  local time = math.min(relaxation.time(system), broadening > 0 and 3 / broadening or math.huge)
  return {
    tol = options.tol, depth = options.depth, max_size = options.max_size,
    -- A signal that dies away by itself within the window shows that the steady state is reached in it.
    lengthen = broadening > 0 and history ~= nil and history.rho == nil,
    time = math.max(time, history and history.time or 0), frequency = history and history.frequency,
  }
end

---@class mori.heom.SpectrumOptions: mori.heom.Model, mori.heom.Resolution
---@field A mori.OperatorLike The operator at the later time.
---@field B? mori.OperatorLike The operator at the earlier time. By default, the adjoint of A.
---@field rho0? mori.heom.State The state at the earlier time. Default "steady".

---The spectrum 2 Re Int <A(t) B(0)> exp(iwt) dt over t > 0, with <B> taken from B, which removes
---the elastic peak at w = 0. As in `b:spectrum`, positive w is energy that the system takes up.
---@param options mori.heom.SpectrumOptions
---@return mori.heom.Spectrum
function heom.spectrum(options)
  local system, w = systems.read(options), lineshape.frequencies(options)
  local A = systems.operator(options.A, "A", system.levels)
  local B = systems.operator(options.B or A:dag(), "B", system.levels)
  local start = starts.read(options.rho0 or "steady", system)
  return lineshape.converge(system, plan_for(system, options, start.history), options, w, function(h)
    local state = start:state(h)
    local fluctuation = B - (B * op(state[1])):trace() / op(state[1]):trace()
    return { { A = A, state = hierarchy.multiply(state, fluctuation) } }
  end)
end

---An aggregate: H, the couplings and any Lindblad operators act on its excited states alone, with
---energies counted from a ground state that Mori adds.
---@class mori.heom.Aggregate: mori.heom.Model, mori.heom.Resolution
---The transition dipole of each excited state: a number, or a vector, which gives the average over orientations.
---@field dipoles mori.ArrayLike

---The operator with the ground state added as its last level.
---@param operator mori.Operator
---@return mori.Operator
local function with_ground(operator)
  local whole = op.zeros(#operator + 1)
  whole:array():slice({ 1, #operator }, { 1, #operator }):assign(operator:array())
  return whole
end

---The raising part of the dipole operator for each direction, weighted for the average.
---@param given mori.ArrayLike
---@param n integer
---@return mori.Operator[]
local function raising_operators(given, n)
  local dipoles = mori.asarray(given, "dipoles")
  if #dipoles ~= n or dipoles.rank > 2 or (dipoles.shape[2] or 1) > 3 or dipoles.shape[2] == 0 then
    door.fail("dipoles has the shape %s and H has %d excited states. Give each a number, or a vector of up to 3.",
      table.concat(dipoles.shape, " x "), n)
  end
  if not dipoles:isfinite():all() then
    door.fail("dipoles holds NaN or an infinity. Give finite numbers.")
  end
  local by_direction = dipoles.rank == 1 and { dipoles } or dipoles:transpose()
  local raising, weight = {}, dipoles.rank == 1 and 1 or math.sqrt(3)
  for d, components in ipairs(by_direction) do
    raising[d] = op(mori.linalg.outer(mori.concat{ components, { 0 } }, op.ket(n + 1, n + 1))) / weight
  end
  return raising
end

---The whole system, in a frame that rotates at the mean excitation energy, so that a large optical
---gap costs nothing.
---@param options mori.heom.Aggregate
---@return mori.heom.System
---@return number gap
local function rotating_system(options)
  local excited = systems.read(options)
  local gap = mori.real(excited.H:trace()) / excited.levels
  local model = { H = with_ground(excited.H - gap), baths = {}, lindblad = {} }
  for b, coupling in ipairs(excited.couplings) do
    model.baths[b] = { with_ground(coupling), excited.baths[b] }
  end
  for k, L in ipairs(excited.lindblad) do
    model.lindblad[k] = with_ground(L)
  end
  return systems.read(model), gap
end

---The linear absorption spectrum of an aggregate, 2 Re Int <mu(t) mu(0)> exp(iwt) dt from its
---ground state. It has no factor of w, and its area is 2 pi times the sum of the squared dipoles.
---@param options mori.heom.Aggregate
---@return mori.heom.Spectrum
function heom.absorption(options)
  local system, gap = rotating_system(options)
  local raising = raising_operators(options.dipoles, system.levels - 1)
  local plan = plan_for(system, options)
  return lineshape.converge(system, plan, options, lineshape.frequencies(options) - gap, function(h)
    local signals = {}
    for d, up in ipairs(raising) do
      -- The adjoint evolves apart and A is blind to it; with it the state is Hermitian, at half the cost.
      signals[d] = { A = up:dag(), state = h:factorised(up + up:dag()) }
    end
    return signals
  end)
end

---The correlated equilibrium of the excited states. A pump empties the ground state, which makes
---the steady state unique and leaves them as they were.
---@param h mori.heom.Hierarchy
---@param system mori.heom.System
---@return mori.Array
local function relaxed(h, system)
  local n, equations = system.levels, systems.equations(system, false)
  local rate = system.frequency + 1 / h.truncation.time
  local pump = math.sqrt(rate) * op.projector(n, 1, n)
  equations.lindblad = { pump, table.unpack(system.lindblad) }
  local pumped <close> = hierarchy.exactly(equations, h.truncation, h.tol)
  local state = pumped:steady()
  h.slack = math.max(h.slack, pumped.slack)
  return state
end

---The emission spectrum of an aggregate whose excitation has come to equilibrium with the baths.
---It has no factor of w^3, and lies at the positive frequencies of the light given off.
---@param options mori.heom.Aggregate
---@return mori.heom.Spectrum
function heom.emission(options)
  local system, gap = rotating_system(options)
  local raising = raising_operators(options.dipoles, system.levels - 1)
  local plan = plan_for(system, options, starts.steady(system).history)
  return lineshape.converge(system, plan, options, gap - lineshape.frequencies(options), function(h)
    local state, signals = relaxed(h, system), {}
    for d, up in ipairs(raising) do
      signals[d] = { A = up, state = hierarchy.multiply(state, up:dag()) + hierarchy.multiply(state, nil, up) }
    end
    return signals
  end)
end
