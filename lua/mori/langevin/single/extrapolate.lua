---The textbook estimate: conditional moments at several lags, taken to lag 0 by polynomials.
local basis = require "mori.langevin.basis"
local door = require "mori.door"
local grid = require "mori.langevin.single.grid"
local increments = require "mori.langevin.single.increments"
local mori = require "mori"
local study = require "mori.langevin.single.study"

local extrapolation = {}

---@class mori.langevin
local langevin = door.namespace "mori.langevin"

---The first moment is fitted by a line, and the second by a parabola.
local MOMENTS = { drift = { sum = "first", power = 1 }, diffusion = { sum = "second", power = 2 } }
local ROLES = { "drift", "diffusion" }
local FEWEST_LAGS = 3
local DEFAULT_BINS, DRAWN_BINS = 16, 5

---The user's lags, or those from an eighth to three quarters of the relaxation time.
---@param s mori.langevin.Study
---@param options { lags: integer[]? }
---@return integer[]
function extrapolation.lags(s, options)
  local list = {}
  for _, lag in ipairs(s.ladder) do
    if options.lags or (lag >= s.time / 8 and (lag <= 0.8 * s.time or #list < FEWEST_LAGS)) then
      list[#list + 1] = lag
    end
  end
  if #list < FEWEST_LAGS then
    door.fail("a parabola needs %d lags, and there are %d. Give more lags, or longer tracks.", FEWEST_LAGS, #list)
  end
  return list
end

---The powers of the lags, as a share of the last: [lag][power].
---@param lags mori.Array
---@param last number
---@param degree integer
---@return mori.Array
local function vandermonde(lags, last, degree)
  return (lags / last):reshape{ -1, 1 } ^ mori.linspace(0, degree, degree + 1)
end

---Regresses one moment on some functions of the start, at each lag, and fits polynomials in the lag.
---@param from mori.langevin.Increments
---@param role "drift"|"diffusion"
---@param terms mori.Array [term][bin]
---@return { at_lags: mori.Array, polynomials: mori.Array, spread: mori.Array } fit The coefficients as
---[lag][term] and [power][term], and how each block pulls those at lag 0, as [term][block].
local function regress(from, role, terms)
  local moment, lags = MOMENTS[role], mori.array(from.lags)
  local design = vandermonde(lags, lags[#lags], moment.power)
  local to_polynomial = mori.linalg.solve(design:transpose():matmul(design), design:transpose())
  local unit = grid.width(from.grid) ^ moment.power / (moment.power * from.dt)
  local at_lags, spread = {}, 0
  for k, lag in ipairs(from.lags) do
    local sums = increments.sum(from.sums, moment.sum):slice({}, k) * (unit / lag)
    local gram = (terms * from.count[k]):matmul(terms:transpose())
    local projection = mori.linalg.solve(gram + mori.eye(#terms) * (1e-12 * mori.linalg.diag(gram) + 1e-300), terms)
    at_lags[k] = projection:matmul(sums:sum{ axis = 1 })
    local residuals = sums - increments.sum(from.sums, "pairs"):slice({}, k) * at_lags[k]:matmul(terms)
    spread = spread + to_polynomial[1][k] * projection:matmul(residuals:transpose())
  end
  local stacked = mori.stack(at_lags)
  return { at_lags = stacked, polynomials = to_polynomial:matmul(stacked), spread = spread }
end

---@param from mori.langevin.Increments
---@param ansatz mori.langevin.Ansatz
---@return mori.langevin.Estimate
function extrapolation.estimate(from, ansatz)
  local found = { noise = 0, noise_error = 0, lags = from.lags, ansatz = ansatz }
  for _, role in ipairs(ROLES) do
    local b = ansatz[role]
    local kept = mori.eye(#b.names)
    kept = ansatz.kept and kept:take(ansatz.kept[role]) or kept
    local fit = regress(from, role, kept:matmul(basis.evaluate(b, grid.centres(from.grid))))
    found[role] = { basis = b, coefficients = fit.polynomials[1]:matmul(kept),
      spread = kept:transpose():matmul(fit.spread) }
  end
  return found
end

---Conditional moments against the lag, and their limits.
---@class mori.langevin.Extrapolation
---@field x mori.Array The mean start in each bin.
---@field times mori.Array The lags.
---@field drift mori.Array The limit in each bin.
---@field diffusion mori.Array
---@field drift_error mori.Array One standard error, which leaves out the bias of the method.
---@field diffusion_error mori.Array
---@field moments table<string, mori.Array> For "drift" and "diffusion": <d>/t and <d^2>/2t, as [lag][bin].
---@field polynomials table<string, mori.Array> Their fits in powers of t over the last lag, as [power][bin].
local Extrapolation = door.class("mori.langevin.Extrapolation", { version = 1 })

---@class mori.langevin.Extrapolate: mori.SeriesOptions
---@field lags? mori.Count[] In samples. By default, from an eighth to three quarters of the relaxation time.
---@field bins? mori.Count At most this many, with about equal numbers of samples. Default 16.

---Takes <d>/t to t = 0 along a line and <d^2>/2t along a parabola, in each bin of starts. The limits are
---a few per cent low, and measurement noise spoils them: `langevin.fit` has neither fault.
---@param options mori.langevin.Extrapolate
---@return mori.langevin.Extrapolation
function langevin.extrapolate(options)
  local s = study.new(options)
  local from = study.increments(s, extrapolation.lags(s, options))
  local groups = grid.groups(from.count[#from.lags], options.bins or DEFAULT_BINS):transpose()
  local result = { times = mori.array(from.lags) * from.dt, moments = {}, polynomials = {},
    x = s.grid.low + grid.width(s.grid) * groups:matmul(from.count[1] * from.start[1]) / groups:matmul(from.count[1]) }
  for _, role in ipairs(ROLES) do
    local fit = regress(from, role, groups)
    result[role], result[role .. "_error"] = fit.polynomials[1], mori.sqrt((fit.spread ^ 2):sum{ axis = 2 })
    result.moments[role], result.polynomials[role] = fit.at_lags, fit.polynomials
  end
  return setmetatable(result, Extrapolation)
end

---Draws the moments of a few bins against the lag, with their polynomials.
---@param options? { file: string? } Where to write the figure, as for `mori.plot`.
function Extrapolation:plot(options)
  local last, panels, drawn = self.times[#self.times], {}, math.min(DRAWN_BINS, #self.x)
  local t = mori.linspace(0, last, 50)
  for k, role in ipairs(ROLES) do
    local panel = { xlabel = "Δt", ylabel = k == 1 and "⟨Δx⟩ / Δt" or "⟨Δx²⟩ / 2Δt" }
    local curves = vandermonde(t, last, MOMENTS[role].power):matmul(self.polynomials[role])
    for color = 1, drawn do
      local bin = 1 + (color - 1) * (#self.x - 1) // math.max(drawn - 1, 1)
      panel[#panel + 1] = { self.times, self.moments[role]:slice({}, bin), style = "points", color = color,
        label = ("x = %.3g"):format(self.x[bin]) }
      panel[#panel + 1] = { t, curves:slice({}, bin), color = color }
    end
    panels[k] = panel
  end
  mori.plot{ panels = panels, columns = 2, file = options and options.file }
end

return extrapolation
