local door = require "mori.door"
local format = require "mori.langevin.format"
local models = require "mori.numerics.models"
local search = require "mori.numerics.search"

---@class mori
local mori = door.namespace "mori"

---"line": slope, offset. "exponential": A exp(-x/tau) + offset. "stretched": A exp(-(x/tau)^n) + offset.
---"damped_cosine": A exp(-x/tau) cos(omega x + phase) + offset. "gaussian" and "lorentzian": A, centre,
---width (the standard deviation, or the half width at half height) and offset.
---@alias mori.CurveName "line"|"exponential"|"stretched"|"damped_cosine"|"gaussian"|"lorentzian"

---A model fitted to points.
---@class mori.CurveFit
---@field parameters table<string, number> The fixed ones included.
---@field errors table<string, number> One standard error of each; 0 for a fixed one.
---@field names string[] The parameters that were fitted, in the order of `covariance`.
---@field covariance mori.Array
---@field residuals mori.Array y less the model.
---@field chi2 number The sum of the squared residuals, each over its `error`.
---@field dof integer Points less fitted parameters.
---@field ok boolean False if the residuals show that the model, or the errors given, do not suit the data.
---@field reason? string What they show.
---@field model mori.CurveName|function
local Fit = door.class("mori.CurveFit", { version = 1 })

---@class mori.CurveFitOptions
---@field x mori.ArrayLike
---@field y mori.ArrayLike
---@field model mori.CurveName|fun(x: any, p: table<string, number>): any A function gets all of x, if it can take it.
---@field start? table<string, number> A function's parameters, by name. A named model finds its own.
---@field fixed? table<string, number> Parameters that are held at these values.
---@field error? mori.Positive|mori.ArrayLike The standard error of each y. By default it is estimated from the scatter.
---@field iterations? mori.Count At most. Default 500.

---Standard errors by which a test must fail before it counts.
local SIGNIFICANT = 4
---Residuals below this share of y are rounding, and have no pattern to test.
local ROUNDING = 1e-7
---The share of y to which a minimum is found. It sets the errors of a fit to exact data.
local PRECISION = 1e-9

---The model as a function of an array. One that is written for numbers is called point by point.
---@param model mori.CurveName|function
---@param x mori.Array
---@param p table<string, number>
---@return fun(x: mori.Array, p: table<string, number>): mori.Array
local function on_arrays(model, x, p)
  if type(model) == "string" then
    return models[model].f
  end
  local took, values = pcall(model, x, p)
  if took and type(values) == "userdata" then
    return model
  end
  return function(points, parameters)
    return points:map(function(point) return model(point, parameters) end)
  end
end

---@param values any
---@param name string
---@param count integer?
---@return mori.Array
local function read_column(values, name, count)
  local column = mori.asarray(values, name)
  if column.rank ~= 1 or #column ~= (count or #column) or #column == 0 then
    door.fail("%s has the shape %s; it must be a list%s", name, table.concat(column.shape, " x "),
      count and (" of %d, as x is"):format(count) or " of numbers")
  elseif column.type ~= "real" then
    door.fail("%s is not real. Fit its real part or its size, as in mori.abs(%s).", name, name)
  end
  local finite = column:isfinite()
  if not finite:all() then
    local at = (~finite):find()[1]
    door.fail("%s[%d] is %g. Leave such points out.", name, at, column[at])
  end
  return column
end

---All parameters at the start, and the names of those to fit.
---@param options mori.CurveFitOptions
---@param x mori.Array Sorted.
---@param y mori.Array
---@return table<string, number> parameters
---@return string[] names
local function read_start(options, x, y)
  local named, fixed = models[options.model], options.fixed or {}
  if named and (#x < 3 or x[1] == x[#x]) then
    door.fail("the model '%s' needs 3 points or more, at different x", options.model)
  end
  local p, names = named and named.guess(x, y) or {}, {}
  for _, given in ipairs{ options.start or {}, fixed } do
    for name, value in pairs(given) do
      if named and not p[name] then
        door.fail("the model %s has no parameter '%s'", named.formula, name)
      end
      p[name] = value
    end
  end
  for name in pairs(p) do
    names[#names + 1] = not fixed[name] and name or nil
  end
  if #names == 0 then
    door.fail("no parameter is left to fit. Name them in start, as in start = { A = 1, tau = 2 }.")
  end
  table.sort(names)
  return p, names
end

---Whether the residuals look like the noise that the errors assume.
---@param fit mori.CurveFit
---@param scaled mori.Array The residuals over their errors, sorted by x.
---@param known boolean Whether those errors were given.
---@return string? reason
local function diagnose(fit, scaled, known)
  local count, dof = #scaled, math.max(fit.dof, 1)
  local serial = scaled:slice{ 2, count }:matmul(scaled:slice{ 1, count - 1 }) / fit.chi2
  -- The cube root of chi2 / dof is nearly normal (Wilson and Hilferty).
  local excess = ((fit.chi2 / dof) ^ (1 / 3) - 1 + 2 / (9 * dof)) / math.sqrt(2 / (9 * dof))
  if serial > 0.2 and math.log((1 + serial) / (1 - serial)) / 2 * math.sqrt(count) > SIGNIFICANT then
    return ("neighbouring residuals are correlated (%.2f): the model misses a trend, or the noise is not "
      .. "independent, and the errors are too small"):format(serial)
  elseif known and excess > SIGNIFICANT and fit.chi2 > 1.2 * dof then
    return ("chi2 is %.3g times the degrees of freedom: the model is wrong, or the errors given are too small")
      :format(fit.chi2 / dof)
  end
  return nil
end

---Fits y = model(x, p) by least squares, and gives each parameter its standard error.
---A parameter that the data do not determine, or a fit that does not converge, is an error.
---@param options mori.CurveFitOptions
---@return mori.CurveFit
function mori.curve_fit(options)
  local x = read_column(options.x, "x")
  local y, sigma = read_column(options.y, "y", #x), options.error
  sigma = sigma and read_column(type(sigma) == "number" and mori.full(#x, sigma) or sigma, "error", #x)
  local order = x:diff():lt(0):any() and x:argsort()
  local function sorted(values)
    return order and values:take(order) or values
  end
  local p, names = read_start(options, sorted(x), sorted(y))
  local dof = #x - #names
  if dof < (sigma and 0 or 1) then
    door.fail("%d points are too few for %d parameters and their errors", #x, #names)
  end
  local f = on_arrays(options.model, x, p)
  local data = { x = x, y = y, error = sigma, iterations = options.iterations or 500 }
  local found = search.minimise(options, f, data, p, names)
  local fit = { model = options.model, parameters = p, names = names, errors = {}, chi2 = found.cost, dof = dof }
  local square = y:matmul(y)
  fit.covariance = sigma and found.covariance or found.covariance * math.max(found.cost / dof, PRECISION ^ 2 * square)
  fit.residuals = y - f(x, p)
  for name in pairs(p) do
    fit.errors[name] = 0
  end
  for i, name in ipairs(names) do
    fit.errors[name] = math.sqrt(fit.covariance[i][i])
  end
  if #x > 1 and fit.residuals:matmul(fit.residuals) > ROUNDING ^ 2 * square then
    fit.reason = diagnose(fit, sorted(sigma and fit.residuals / sigma or fit.residuals), sigma ~= nil)
  end
  fit.ok = not fit.reason
  return setmetatable(fit, Fit)
end

---The fitted curve at x, and its standard error there.
---@param x number|mori.ArrayLike
---@return number|mori.Array value
---@return number|mori.Array error
function Fit:predict(x)
  local single, p = type(x) == "number", setmetatable({}, { __index = self.parameters })
  local points = mori.asarray(single and { x } or x --[[@as mori.Array]])
  local f = on_arrays(self.model, points, p)
  local values, slopes, variance = f(points, p), {}, 0 * points
  for i, name in ipairs(self.names) do
    local step = math.max(1e-4 * self.errors[name], 1e-12 * math.abs(p[name]), 1e-300)
    p[name] = p[name] + step
    slopes[i] = (f(points, p) - values) / step
    p[name] = self.parameters[name]
    for j = 1, i do
      variance = variance + (j < i and 2 or 1) * self.covariance[i][j] * slopes[i] * slopes[j]
    end
  end
  local errors = mori.sqrt(mori.abs(variance))
  return single and values[1] or values, single and errors[1] or errors
end

---@return string
function Fit:__tostring()
  local named = models[self.model]
  local lines = { named and "y = " .. named.formula or nil }
  for _, name in ipairs(named and named.names or self.names) do
    lines[#lines + 1] = ("%s = %s"):format(name, format.measured(self.parameters[name], self.errors[name]))
  end
  lines[#lines + 1] = ("chi2 = %.4g with %d degrees of freedom"):format(self.chi2, self.dof)
  lines[#lines + 1] = self.reason and "Not to be trusted: " .. self.reason .. "."
  return table.concat(lines, "\n")
end
