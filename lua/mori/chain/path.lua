local door = require "mori.door"

---What a run records of its intruder. The first sample is the start.
---@class mori.chain.Path
---@field times mori.Array
---@field sample number The time between samples.
---@field Q mori.Array The position, [replica][time]. It is never wrapped.
---@field P mori.Array The momentum, [replica][time].
---@field velocity mori.Array K'(P), [replica][time].
---@field period? number The period of P, if it has one; P is then wrapped into the period around 0.
---@field energy_error number The largest relative change in energy that was met.
---@field beta number Of a chain, measured as ⟨K''⟩/⟨K'²⟩ over all its particles.
---@field dt? number The step of a chain.
---@field scheme? mori.chain.Scheme
---@field echo? number In a harmonic chain, the time at which sound from the intruder comes back to it.
---@field q? mori.Array With `snapshots`, all positions: [replica][time][particle].
---@field p? mori.Array With `snapshots`, all momenta.
---@field magnetisation? mori.Array In a spin bath, the sum of the spins: [replica][time].
---@field state table Where the run ended, to serve as a `start`.
---@field parameters table How the path was made.
local Path = door.class("mori.chain.Path", { version = 1 })

---The end of a chain's run with every momentum reversed. Run from there, the chain retraces its steps.
---@return mori.chain.State
function Path:reversed()
  local state = self.state
  if not state.p then
    door.fail("spins flip at random, so their run cannot be reversed")
  end
  return { q = state.q, p = -state.p, dt = state.dt, scheme = state.scheme }
end

---@return string
function Path:__tostring()
  local times = self.times
  local text = ("%d replicas from t = %g to %g, every %g; beta %.4g, energy error %.2g"):format(
    #self.P, times[1], times[#times], self.sample, self.beta, self.energy_error)
  if self.scheme then
    text = text .. (" (%s, dt = %.3g)"):format(self.scheme, self.dt)
  end
  if self.echo and times[#times] > self.echo then
    text = text .. ("\nSound comes back to the intruder at t = %g: past that, the chain is no bath."):format(self.echo)
  end
  return text
end

return Path
