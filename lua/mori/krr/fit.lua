local door = require "mori.door"
local mori = require "mori"
local native = require "mori.native.krr"
local system = require "mori.krr.system"
local tune = require "mori.krr.tune"

---@class mori
---@field krr mori.krr

---Kernel ridge regression.
---@class mori.krr
local krr = door.namespace "mori.krr"

---A fitted function, f(x) = sum of coefficients[i] k(x, centres[i]).
---@class mori.krr.Fit
---@field kernel mori.krr.KernelName
---@field nu? number The order of a Matern kernel.
---@field sigma number|mori.Array The length scale, or one for each input.
---@field period? number|mori.Array
---@field ridge number
---@field solver "exact"|"lowrank" The solver that was used.
---@field rank integer How many centres there are.
---@field residual number The share of the kernel's trace that the centres leave out; 0 if exact.
---@field converged boolean False if a given `rank` stopped the fit short of `tol`.
---@field centres? mori.Array The centres of a low-rank fit. Those of an exact fit are `problem.x`.
---@field coefficients mori.Array [centre][output]
---@field offset? mori.Array What is added to f for each output, if a tuned fit's y lay far from 0.
---@field scalar boolean Whether y was one number a row.
---@field problem mori.native.krr.Problem The data and settings that the solver was given.
local Fit = door.class("mori.krr.Fit", { version = 1 })

---@alias mori.krr.KernelName "gaussian"|"laplacian"|"matern"|"periodic"|"linear"

---@class mori.krr.Options
---@field x mori.ArrayLike Inputs, [row][input], or [row] for a single input.
---@field y mori.ArrayLike Outputs, [row] or [row][output].
---@field kernel? mori.krr.KernelName Default "gaussian".
---The length scale, or one for each input.
---@field sigma? mori.Positive|mori.ArrayLike|"each" Left out it is tuned; "each" tunes one for each input.
---@field ridge? mori.NonNegative Added to the kernel's diagonal. Left out it is tuned.
---@field nu? mori.Positive The Matern order: 0.5, 1.5 or 2.5 (the default).
---@field period? mori.Positive|mori.ArrayLike Of the periodic kernel. Left out it is tuned.
---@field weights? mori.ArrayLike One for each row; a row's ridge is divided by it.
---@field groups? mori.ArrayLike A number for each row. Tuning holds out rows of equal number together.
---@field solver? "auto"|"exact"|"lowrank" By default, exact up to 20,000 rows.
---The `residual` that a low-rank fit must reach.
---@field tol? mori.Positive Default ridge / 100, kept from 1e-12 to 1e-6.
---@field rank? mori.Count Accept a low-rank fit of at most this many centres, even if it misses `tol`.
---@field seed? mori.Seed For the choice of centres and of the rows to tune on.

---In standard deviations of an output.
local FAR = 100

---The factorisation of each fit that has one in memory.
---@type table<mori.krr.Fit, mori.native.krr.System>
local factorised = setmetatable({}, { __mode = "k" })

---@param value mori.ArrayLike
---@param name string
---@return mori.Array matrix
---@return boolean vector Whether the value was one column.
local function as_matrix(value, name)
  local array = system.finite(value, name)
  local shape = array.shape
  if #shape > 2 or #array == 0 or shape[2] == 0 then
    door.fail("%s has shape %s; give [row] or [row][column], not empty.", name, table.concat(shape, " x "))
  end
  return #shape == 1 and array:reshape{ #array, 1 } or array, #shape == 1
end

---@param options mori.krr.Options
---@return mori.krr.Data
---@return boolean scalar
local function read_data(options)
  local y, scalar = as_matrix(options.y, "y")
  local data = { x = as_matrix(options.x, "x"):copy(), y = y:copy() }
  data.weights = options.weights and system.finite(options.weights, "weights"):flatten():copy()
  data.groups = options.groups and system.finite(options.groups, "groups"):flatten()
  for _, name in ipairs{ "y", "weights", "groups" } do
    if data[name] and #data[name] ~= #data.x then
      door.fail("%s has %d rows and x has %d; give one for each row of x.", name, #data[name], #data.x)
    end
  end
  return data, scalar
end

---@param scale? number|mori.ArrayLike
---@return (number|mori.Array)?
local function own(scale)
  if scale == nil or type(scale) == "number" then
    return scale
  end
  return mori.array(scale)
end

---@param fit mori.krr.Fit
---@return mori.krr.Kernel
local function kernel_of(fit)
  return system.kernel(fit, fit.problem.x.shape[2], fit.sigma, fit.period)
end

---@generic T
---@param value? T
---@param message? string
---@return T
local function unless_singular(value, message)
  return value or door.fail("%s", message)
end

---The mean of each output that lies so far from 0 that the kernel would spend its digits on that.
---@param y mori.Array
---@return mori.Array?
local function far_offset(y)
  local mean = y:mean{ axis = 1 }
  local far = mean:abs():gt(FAR * y:std{ axis = 1 })
  return far:any() and mean * far or nil
end

---Fits f(x) = sum alpha_i k(x, x_i), with (K + ridge / weights) alpha = y.
---What is left out is tuned by cross-validation, on at most 1,000 of the rows.
---@param options mori.krr.Options
---@return mori.krr.Fit
function krr.fit(options)
  if options.solver == "exact" and (options.rank or options.tol) then
    door.fail("rank and tol are for a low-rank fit; drop them, or solver = \"exact\".")
  end
  local data, scalar = read_data(options)
  local offset = not tune.is_complete(options) and far_offset(data.y) or nil
  data.y = offset and data.y - offset or data.y
  local sigma, ridge, period = tune.complete(options, data)
  local fit = { kernel = options.kernel or "gaussian", nu = options.nu, scalar = scalar, ridge = ridge }
  fit.sigma, fit.period, fit.offset = own(sigma), own(period), offset
  fit.problem = {
    x = data.x, y = data.y, weights = data.weights, solver = options.solver, rank = options.rank, seed = options.seed,
  }
  local kernel = kernel_of(fit)
  fit.problem.tol = options.tol or math.min(math.max(ridge / tune.ridge_unit(kernel, data) / 100, 1e-12), 1e-6)
  local handle
  handle, fit.solver, fit.residual = native.new(kernel, fit.problem)
  fit.problem.solver = fit.solver
  fit.coefficients = unless_singular(native.solve(handle, ridge))
  fit.centres = fit.solver == "lowrank" and native.centres(handle) or nil
  fit.rank = #fit.coefficients
  fit.converged = not options.rank or fit.residual <= fit.problem.tol
  factorised[fit] = handle
  return setmetatable(fit, Fit)
end

---The fit's factorisation. One that was loaded from a file makes it again.
---@param fit mori.krr.Fit
---@return mori.native.krr.System
local function factorisation(fit)
  if not factorised[fit] then
    local handle = native.new(kernel_of(fit), fit.problem)
    unless_singular(native.solve(handle, fit.ridge))
    factorised[fit] = handle
  end
  return factorised[fit]
end

---@param fit mori.krr.Fit
---@param x number|mori.ArrayLike
---@return mori.Array rows
---@return boolean single Whether x was one row.
local function read_rows(fit, x)
  local rows, vector = as_matrix(type(x) == "number" and { x } or x --[[@as table]], "x")
  if type(x) == "number" or vector and fit.problem.x.shape[2] > 1 then
    return rows:reshape{ 1, #rows }, true
  end
  return rows, false
end

---@param fit mori.krr.Fit
---@param y mori.Array
---@return mori.Array
local function shaped_as_y(fit, y)
  return fit.scalar and y:reshape{ #y } or y
end

---The fitted function at each row of x, or at one row.
---@param x number|mori.ArrayLike
---@return mori.Array|number
function Fit:predict(x)
  local rows, single = read_rows(self, x)
  local centres = self.centres or self.problem.x
  local y = native.predict(kernel_of(self), centres, self.coefficients, rows)
  y = shaped_as_y(self, self.offset and y + self.offset or y)
  return single and y[1] or y
end

---The predictive variance of the Gaussian process that has this kernel, and noise of variance ridge / weight.
---It is in the kernel's units, 1 far from the data; times `amplitude()` it is in those of y squared.
---@param x number|mori.ArrayLike
---@return mori.Array|number
function Fit:variance(x)
  local rows, single = read_rows(self, x)
  local variance = native.variance(factorisation(self), rows)
  return single and variance[1] or variance
end

---The most likely variance of that process, y . alpha / rows, for each output.
---@return mori.Array|number
function Fit:amplitude()
  local problem, alpha = self.problem, self.coefficients
  if self.centres then
    if self.ridge == 0 then
      door.fail("a low-rank fit with ridge = 0 has no amplitude. Raise ridge.")
    end
    local weights = problem.weights and problem.weights:reshape{ #problem.x, 1 } or 1
    alpha = weights * (problem.y - native.predict(kernel_of(self), self.centres, alpha, problem.x)) / self.ridge
  end
  local amplitude = (problem.y * alpha):mean{ axis = 1 }
  return self.scalar and amplitude[1] or amplitude
end

---@class mori.krr.CrossValidate
---@field groups? mori.ArrayLike A number for each row; rows of equal number are left out together.

---@class mori.krr.Validation
---@field errors mori.Array y minus the prediction of a fit without that row, or its group.
---@field mae number
---@field rmse number
---@field max number

---Leave-one-out or grouped cross-validation, from the fit's own factorisation.
---@param options? mori.krr.CrossValidate
---@return mori.krr.Validation
function Fit:cross_validate(options)
  local errors = unless_singular(native.cross_validate(factorisation(self), options and options.groups))
  local sizes = mori.abs(errors)
  return {
    errors = shaped_as_y(self, errors),
    mae = sizes:mean(),
    rmse = math.sqrt((sizes * sizes):mean()),
    max = sizes:max(),
  }
end

function Fit:__tostring()
  local sigma = type(self.sigma) == "number" and ("sigma = %.3g"):format(self.sigma) or "a sigma for each input"
  local text = ("%s kernel fit of %d rows, %s, ridge = %.3g, "):format(self.kernel, #self.problem.x, sigma, self.ridge)
  if self.solver == "exact" then
    return text .. "exact"
  end
  local verdict = self.converged and "" or (", SHORT of tol = %.2g"):format(self.problem.tol)
  return text .. ("rank %d, residual %.2g%s"):format(self.rank, self.residual, verdict)
end

---@class mori.krr.Farthest
---@field x mori.ArrayLike Points, [row][input].
---@field count mori.Count How many rows to choose, the given ones included.
---@field given? mori.Index[] Rows that are already chosen. By default the first is the farthest from the mean.

---Farthest-point sampling: the indices of rows, each the farthest from those before it.
---@param options mori.krr.Farthest
---@return integer[]
function krr.farthest(options)
  local given = options.given or {}
  return native.farthest(as_matrix(options.x, "x"), options.count, table.move(given, 1, #given, 1, {}))
end
