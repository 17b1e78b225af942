---A fitted Langevin equation of one variable.
local basis = require "mori.langevin.basis"
local curve = require "mori.langevin.single.curve"
local door = require "mori.door"
local estimate = require "mori.langevin.single.estimate"
local format = require "mori.langevin.format"
local grid = require "mori.langevin.single.grid"
local mori = require "mori"

local equation = {}

---dx = F(x) dt + sqrt(2 D(x)) dW, after Ito, with x measured through white noise. `print` it for the formula.
---@class mori.langevin.Equation
---@field coefficients { drift: mori.Array, diffusion: mori.Array } Lowest power first; if binned, the values at `x`.
---@field errors { drift: mori.Array, diffusion: mori.Array } Their standard errors.
---@field terms { drift: string[], diffusion: string[] } What the printed coefficients multiply.
---@field x mori.Array The centres of the bins or, if nothing is binned, points across the data.
---@field noise number The standard deviation of the measurement noise.
---@field noise_error number Its standard error; 0 if it was not fitted.
---@field exposure? number If the samples are blurred, the time over which each is an average.
---@field lags integer[] The lags that were fitted, in samples.
---@field relaxation_time? number In which the data's correlation falls by e, if it does.
---@field relaxations number How many of those the data hold; 0 if they do not relax.
---@field dt number
---@field period? number
---@field samples integer
---@field parameters { method: string, forced: boolean, sparse: boolean } How it was fitted.
---@field curves table<string, mori.langevin.Curve> F and D as they are evaluated.
---@field grid mori.langevin.Grid The range of the data, from `low` to `high`, in fine bins.
---@field count mori.Array Samples in each bin of the grid.
local Equation = door.class("mori.langevin.Equation", { version = 1 })

---The study that each equation came from. It is no field, so that a stored equation is small.
---@type table<mori.langevin.Equation, mori.langevin.Study>
equation.studies = setmetatable({}, { __mode = "k" })

local SHOWN_POINTS = 21
local FEW_RELAXATIONS = 30
local ROLES = { "drift", "diffusion" }

---@param s mori.langevin.Study
---@param found mori.langevin.Estimate
---@return mori.Array
local function shown_points(s, found)
  for _, role in ipairs(ROLES) do
    local b = found[role].basis
    if b.kind == "knots" then
      return b.origin + b.step * mori.linspace(0, #b.names - 1, #b.names)
    end
  end
  return mori.linspace(grid.quantile(s.grid, s.count, 0.002), grid.quantile(s.grid, s.count, 0.998), SHOWN_POINTS)
end

---@param s mori.langevin.Study
---@param found mori.langevin.Estimate
---@param options mori.langevin.Fit
---@return mori.langevin.Equation
function equation.new(s, found, options)
  local variance, dt = math.max(found.noise, 0), s.series.dt
  local noise = math.sqrt(variance)
  local eq = {
    coefficients = {}, errors = {}, terms = {}, x = shown_points(s, found), noise = noise,
    noise_error = math.sqrt(variance + found.noise_error) - noise, lags = found.lags,
    exposure = found.noise < 0 and estimate.exposure(found, s) or nil,
    relaxation_time = s.scales.relaxation and s.scales.relaxation * dt, dt = dt, period = s.grid.period,
    relaxations = s.scales.relaxation and #s.series.values / s.time or 0,
    samples = s.series.count, grid = s.grid, count = s.count,
    curves = { drift = found.drift, diffusion = found.diffusion },
    parameters = { method = options.method or "likelihood", forced = s.force ~= nil, sparse = options.sparse == true },
  }
  for _, role in ipairs(ROLES) do
    eq.coefficients[role], eq.errors[role] = curve.expanded(found[role])
    eq.terms[role] = found[role].basis.names
  end
  equation.studies[eq] = s
  return setmetatable(eq, Equation)
end

---F(x).
---@param x number|mori.ArrayLike
---@return number|mori.Array
function Equation:drift(x)
  return curve.at(curve.values, self.curves.drift, self.grid, x)
end

---D(x), or 0 where its formula is negative.
---@param x number|mori.ArrayLike
---@return number|mori.Array
function Equation:diffusion(x)
  return mori.maximum(curve.at(curve.values, self.curves.diffusion, self.grid, x), 0)
end

---One standard error of F(x).
---@param x number|mori.ArrayLike
---@return number|mori.Array
function Equation:drift_error(x)
  return curve.at(curve.errors, self.curves.drift, self.grid, x)
end

---One standard error of D(x).
---@param x number|mori.ArrayLike
---@return number|mori.Array
function Equation:diffusion_error(x)
  return curve.at(curve.errors, self.curves.diffusion, self.grid, x)
end

---The inverse temperature at which the Einstein relation F = -beta D K' + D' holds best over the data.
---@param kinetic fun(p: number): number The kinetic energy K.
---@return number beta
---@return number error One standard error.
function Equation:beta(kinetic)
  local x, half = grid.centres(self.grid), grid.width(self.grid) / 64
  local function derivative(f)
    return (f(x + half) - f(x - half)) / (2 * half)
  end
  local velocity = derivative(function(at) return basis.sample(kinetic, at, "kinetic") end)
  local weight = self.count * velocity
  -- Both sides are linear in the curves, so they serve for their values and for their errors.
  local function sides(quantity)
    local function diffusion(at) return quantity(self.curves.diffusion, at) end
    local friction = weight:matmul(derivative(diffusion) - quantity(self.curves.drift, x))
    return friction, (weight * velocity):matmul(diffusion(x))
  end
  local friction, diffusion = sides(curve.values)
  if diffusion == 0 then
    door.fail("kinetic is constant over the data, so it implies no temperature. Give K as a function of x.")
  end
  local beta = friction / diffusion
  local friction_spread, diffusion_spread = sides(curve.spread)
  local spread = (friction_spread - beta * diffusion_spread) / diffusion
  return beta, math.sqrt(spread:matmul(spread))
end

---@return string
function Equation:__tostring()
  local lines = { ("dx = %s dt + sqrt(2 D(x)) dW"):format(self.parameters.forced and "(F(x) + force)" or "F(x)") }
  local binned = false
  for _, role in ipairs(ROLES) do
    local c = self.curves[role]
    binned = binned or c.basis.kind == "knots"
    lines[#lines + 1] = ("  %s(x) = %s"):format(role == "drift" and "F" or "D",
      c.basis.kind == "knots" and "as in the table" or curve.formula(c))
  end
  if binned then
    local function row(x, drift, diffusion)
      lines[#lines + 1] = ("  %12s   %-28s %s"):format(x, drift, diffusion)
    end
    row("x", "F(x) ± error", "D(x) ± error")
    for _, x in ipairs(self.x) do
      row(("%.5g"):format(x), format.measured(self:drift(x) --[[@as number]], self:drift_error(x) --[[@as number]]),
        format.measured(self:diffusion(x) --[[@as number]], self:diffusion_error(x) --[[@as number]]))
    end
  end
  lines[#lines + 1] = self.exposure
    and ("  the samples look blurred by an exposure of %.2g; if they are not, give noise = 0"):format(self.exposure)
    or "  measurement noise: " .. format.noise(self.noise, self.noise_error)
  lines[#lines + 1] = ("  from %d samples, at lags of %.4g to %.4g; %s"):format(self.samples, self.lags[1] * self.dt,
    self.lags[#self.lags] * self.dt, self.relaxation_time and ("the data relax in %.3g"):format(self.relaxation_time)
      or "the data do not relax within the series")
  if self.relaxations < FEW_RELAXATIONS then
    lines[#lines + 1] = "  the data hold few relaxation times, so a restoring force is uncertain"
  end
  return table.concat(lines, "\n")
end

---@return table
function Equation:__store()
  local fields = {}
  for key, value in pairs(self) do
    fields[key] = value
  end
  fields.curves = { drift = curve.plain(self.curves.drift, self.grid),
    diffusion = curve.plain(self.curves.diffusion, self.grid) }
  return fields
end

---Draws F and D, each with a band of two standard errors.
---@param options? { file: string? } Where to write the figure, as for `mori.plot`.
function Equation:plot(options)
  local x, panels = mori.linspace(self.x[1], self.x[#self.x], 200), {}
  for k, role in ipairs(ROLES) do
    local c = self.curves[role]
    local values, band = curve.values(c, x), 2 * curve.errors(c, x)
    panels[k] = { { x, lower = values - band, upper = values + band, color = k }, { x, values, color = k },
      { hline = 0, color = "grey" }, xlabel = "x", ylabel = k == 1 and "drift F(x)" or "diffusion D(x)" }
    if c.basis.kind == "knots" then
      table.insert(panels[k], { self.x, curve.values(c, self.x), style = "points", color = k })
    end
  end
  mori.plot{ panels = panels, columns = 2, file = options and options.file }
end

return equation
