local door = require "mori.door"
local hierarchies = require "mori.native.heom"
local mori = require "mori"
local native = require "mori.native.quantum"
local result = require "mori.heom.result"
local starts = require "mori.heom.start"
local systems = require "mori.heom.system"

local matmul = mori.linalg.matmul

---Bloch-Redfield theory: second order in the coupling, and Markovian. It is cheap, and has no error
---estimate; compare it with `mori.heom`.
---@class mori.redfield
local redfield = door.namespace "mori.redfield"

-- Frequencies are secular partners within this share of the least gap between levels, as in QuTiP.
local SECULAR_CUTOFF = 0.1

---A Bloch-Redfield trajectory.
---@class mori.redfield.Run
---@field times mori.Array The times asked for.
---@field rho mori.Operator[] The density matrix at each.
---@field expect table<string, mori.Array> Each observable at each time.
---@field negativity number How far below zero an eigenvalue of rho goes: a lower bound on the error.
local Run = door.class("mori.redfield.Run", { version = 1 })

---@class mori.redfield.Solve: mori.heom.Model
---@field rho0 mori.OperatorLike A density matrix or a ket, at times[1].
---@field times mori.ArrayLike Increasing times at which results are wanted.
---@field observe? table<string, mori.OperatorLike> Operators whose expectation values are wanted.
---@field secular? boolean Drops the terms that oscillate, as QuTiP does. Default true.
---@field lamb_shift? boolean Includes the baths' shifts of the levels, which QuTiP leaves out. Default false.

---Makes levels that differ by rounding error equal.
---@param energies mori.Array
---@return number gap The least difference that is left.
local function merge_degenerate(energies)
  local gap, rounding = math.huge, 1e-14 * #energies * energies:abs():max()
  for k = 2, #energies do
    local step = energies[k] - energies[k - 1]
    if step <= rounding then
      energies[k] = energies[k - 1]
    else
      gap = math.min(gap, step)
    end
  end
  return gap
end

---Q_ab times the half-sided transform of C at the frequency E_b - E_a.
---@param Q mori.Array In the eigenbasis.
---@param bath mori.bath.Bath
---@param frequencies mori.Array
---@param lamb_shift boolean?
---@return mori.Array
local function filtered(Q, bath, frequencies, lamb_shift)
  local sizes = Q:abs()
  local rates = mori.where(sizes:gt(1e-13 * sizes:max()), bath:spectrum(frequencies) / 2, 0)
  if not rates:isfinite():all() then
    door.fail("the spectrum of %s is infinite at w = 0, and so is the rate of dephasing. Use heom.solve.", bath)
  end
  return Q * (lamb_shift and rates + mori.complex(0, 1) * bath:shift(frequencies) or rates)
end

---V m V' for each Hermitian matrix m of [time][n][n].
---@param matrices mori.Array
---@param vectors mori.Array
---@return mori.Array
local function from_eigenbasis(matrices, vectors)
  local shape, adjoint = matrices.shape, vectors:transpose():conj()
  local half = matmul(matrices:reshape{ -1, #vectors }, adjoint):reshape(shape)
  return matmul(half:transpose{ 1, 3, 2 }:conj():reshape{ -1, #vectors }, adjoint):reshape(shape)
end

---Propagates a density matrix under a constant H, with the options of `heom.solve`.
---@param options mori.redfield.Solve
---@return mori.redfield.Run
function redfield.solve(options)
  local times = hierarchies.times(options.times)
  local system = systems.read(options, times)
  if #system.drives > 0 then
    door.fail("H is driven, and Bloch-Redfield theory needs a constant one. Use heom.solve.")
  end
  local observables = result.observables(options.observe, system.levels)
  local energies, vectors = system.H:eigh()
  local adjoint = vectors:transpose():conj()
  local function in_eigenbasis(A) return matmul(matmul(adjoint, A), vectors) end
  local cutoff = SECULAR_CUTOFF * merge_degenerate(energies)
  local frequencies, channels = energies - energies:reshape{ -1, 1 }, {}
  for b, bath in ipairs(system.baths) do
    local Q = in_eigenbasis(system.couplings[b])
    channels[b] = { A = filtered(Q, bath, frequencies, options.lamb_shift), B = Q }
    channels[b].cutoff = options.secular ~= false and cutoff < math.huge and cutoff or nil
  end
  for _, L in ipairs(system.lindblad) do
    channels[#channels + 1] = { A = in_eigenbasis(L) / 2, B = in_eigenbasis(L:dag()) }
  end
  local rho0 = in_eigenbasis(starts.read(options.rho0, system).history.rho)
  local rho = from_eigenbasis(native.redfield({ energies = energies, rho0 = rho0 }, channels, times), vectors)
  if not rho:abs():lt(2):all() then
    door.fail("rho grows without bound: the coupling is too strong for Bloch-Redfield theory. Use heom.solve.")
  end
  return setmetatable({
    times = times, rho = hierarchies.operators(rho), expect = result.expectations(observables, rho),
    negativity = hierarchies.negativity(rho),
  }, Run)
end
