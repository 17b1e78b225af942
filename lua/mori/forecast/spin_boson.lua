local door = require "mori.door"
local mori = require "mori"

---@class mori.forecast
---@field spin_boson mori.forecast.spin_boson

---The spin-boson data of Ullah and Dral, New J. Phys. 23, 113019 (2021):
---H = epsilon sz + sx, coupled by sz to a Drude bath, from sz = +1.
---@class mori.forecast.spin_boson
local spin_boson = door.namespace "mori.forecast.spin_boson"

---@class mori.forecast.spin_boson.Point
---@field epsilon number
---@field lambda mori.NonNegative
---@field gamma mori.Positive
---@field beta mori.Positive

local BETAS = { 0.1, 0.25, 0.5, 0.75, 1 }

---The paper's hold-out sets, as lambda, gamma and beta, for each epsilon.
local HELD_OUT = {
  [0] = {
    { 0.1, 1, 0.25 }, { 0.1, 1, 0.5 }, { 0.1, 4, 0.1 }, { 0.1, 4, 0.75 }, { 0.1, 6, 0.5 },
    { 0.2, 1, 0.75 }, { 0.2, 3, 0.5 }, { 0.2, 7, 1 }, { 0.2, 8, 1 }, { 0.2, 10, 0.25 },
    { 0.3, 1, 0.25 }, { 0.3, 2, 1 }, { 0.3, 8, 0.25 }, { 0.3, 8, 0.5 }, { 0.3, 8, 0.75 },
    { 0.4, 2, 0.1 }, { 0.4, 2, 0.25 }, { 0.4, 3, 0.75 }, { 0.4, 6, 0.1 }, { 0.4, 6, 0.75 },
    { 0.4, 7, 0.25 }, { 0.4, 8, 1 }, { 0.4, 10, 1 }, { 0.5, 1, 0.25 }, { 0.5, 1, 0.5 },
    { 0.5, 1, 1 }, { 0.5, 6, 0.5 }, { 0.5, 8, 0.1 }, { 0.5, 9, 0.75 }, { 0.6, 2, 0.25 },
    { 0.6, 2, 1 }, { 0.6, 6, 0.5 }, { 0.6, 10, 0.75 }, { 0.7, 6, 0.1 }, { 0.7, 6, 0.75 },
    { 0.7, 7, 0.25 }, { 0.7, 7, 0.5 }, { 0.7, 8, 0.1 }, { 0.7, 8, 0.75 }, { 0.7, 9, 0.1 },
    { 0.8, 3, 1 }, { 0.9, 4, 0.5 }, { 0.9, 10, 1 }, { 1, 2, 0.1 }, { 1, 5, 0.75 },
    { 1, 6, 0.25 }, { 1, 8, 0.5 }, { 1, 8, 1 }, { 1, 9, 0.1 }, { 1, 10, 0.1 },
  },
  [1] = {
    { 0.1, 2, 1 }, { 0.1, 3, 0.75 }, { 0.1, 6, 0.75 }, { 0.1, 7, 0.5 }, { 0.1, 10, 0.1 },
    { 0.2, 1, 0.25 }, { 0.2, 1, 1 }, { 0.2, 2, 0.75 }, { 0.2, 4, 0.1 }, { 0.2, 4, 0.5 },
    { 0.2, 5, 0.75 }, { 0.2, 6, 1 }, { 0.2, 7, 0.25 }, { 0.2, 8, 0.25 }, { 0.2, 8, 0.5 },
    { 0.2, 10, 0.25 }, { 0.3, 2, 0.25 }, { 0.3, 4, 1 }, { 0.3, 7, 0.25 }, { 0.3, 8, 0.75 },
    { 0.3, 8, 1 }, { 0.3, 10, 1 }, { 0.4, 2, 0.75 }, { 0.4, 7, 0.1 }, { 0.4, 7, 1 },
    { 0.4, 8, 0.75 }, { 0.5, 1, 0.5 }, { 0.5, 3, 0.5 }, { 0.5, 8, 0.25 }, { 0.5, 8, 0.75 },
    { 0.6, 1, 0.1 }, { 0.6, 1, 1 }, { 0.6, 4, 1 }, { 0.7, 1, 0.75 }, { 0.7, 5, 0.25 },
    { 0.7, 6, 0.5 }, { 0.7, 9, 0.5 }, { 0.7, 10, 0.1 }, { 0.8, 2, 0.1 }, { 0.8, 2, 0.25 },
    { 0.8, 6, 0.1 }, { 0.8, 10, 0.75 }, { 0.8, 10, 1 }, { 0.9, 4, 0.1 }, { 0.9, 4, 0.25 },
    { 0.9, 6, 0.5 }, { 0.9, 7, 0.1 }, { 0.9, 7, 0.5 }, { 0.9, 10, 0.1 }, { 1, 3, 0.5 },
  },
}

---The paper's grid of 500 baths for one bias, split as the paper split it.
---@param epsilon 0|1
---@return mori.forecast.spin_boson.Point[] training 450 points.
---@return mori.forecast.spin_boson.Point[] held_out 50 points.
function spin_boson.grid(epsilon)
  local function key(lambda, gamma, beta)
    return ("%g %g %g"):format(lambda, gamma, beta)
  end
  local training, held_out = {}, {}
  local list_of = {}
  for _, point in ipairs(HELD_OUT[epsilon]) do
    list_of[key(table.unpack(point))] = held_out
  end
  for tenths = 1, 10 do
    for gamma = 1, 10 do
      for _, beta in ipairs(BETAS) do
        local point = { epsilon = epsilon, lambda = tenths / 10, gamma = gamma, beta = beta }
        table.insert(list_of[key(point.lambda, gamma, beta)] or training, point)
      end
    end
  end
  return training, held_out
end

---@class mori.forecast.spin_boson.Runs
---@field points mori.forecast.spin_boson.Point[]
---@field to? mori.Positive The last time. Default 20.
---@field dt? mori.Positive The step. Default 0.1.
---@field tol? mori.Positive Largest error in any element of rho. Default 1e-6.

---The mean of sz, by HEOM, as series[point][time].
---@param options mori.forecast.spin_boson.Runs
---@return mori.Array
function spin_boson.trajectories(options)
  local op, dt, tol = mori.op, options.dt or 0.1, options.tol or 1e-6
  local steps = require("mori.forecast.series").steps("to", options.to or 20, dt)
  local times = mori.linspace(0, steps * dt, steps + 1)
  local results = mori.sweep{
    points = options.points,
    run = function(p)
      local bath = mori.bath.drude{ lambda = p.lambda, gamma = p.gamma, beta = p.beta }
      return mori.heom.solve{
        H = p.epsilon * op.sz + op.sx,
        baths = { { op.sz, bath } },
        rho0 = op.projector(2, 1),
        times = times,
        observe = { sz = op.sz },
        tol = tol,
      }.expect.sz
    end,
  }
  return results:stack()
end
