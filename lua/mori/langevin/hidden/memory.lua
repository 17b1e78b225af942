---The generalised Langevin equation: its memory kernel, and that kernel's embedding in hidden variables.
local door = require "mori.door"
local embedding = require "mori.langevin.hidden.embedding"
local format = require "mori.langevin.format"
local modes = require "mori.langevin.hidden.modes"
local mori = require "mori"
local native = require "mori.native.sde"
local shape = require "mori.langevin.hidden.shape"
local system = require "mori.langevin.several.system"

---@class mori.langevin
local langevin = door.namespace "mori.langevin"

---u' = -friction u - Int K(s) u(t - s) ds + noise, where u is the variable less its mean or, for order 2,
---its velocity. The variables z1, z2 ... carry the memory, so that the whole is a Markov process.
---@class mori.langevin.Memory: mori.langevin.System
---@field hidden integer How many there are.
---@field friction number The part of the friction that has no delay.
---@field mismatch number The largest share by which the mean square displacement is missed, beyond its errors.
---K, and friction + Int K, straight from the autocorrelation.
---@field measured_kernel { times: mori.Array, integral: mori.Array, values: mori.Array }
---@field package rates mori.Array The drift matrix of u and the hidden variables.
local Memory = door.class("mori.langevin.Memory", { version = 1, parent = "mori.langevin.System" })

local USUAL_HIDDEN, MOST_HIDDEN = 5, 12
---Hidden variables are added until the mismatch is below GOOD and the misses are about one error each.
---Each must earn its place, by cutting the mismatch or by halving the sum of their squares.
local GOOD, WORTHWHILE = 0.015, 0.8
local KERNEL_POINTS = 512
---The density of a series that relaxes fewer times than this is too rough to give a shape.
local FEWEST_RELAXATIONS = 500

---@class mori.langevin.MemoryOptions: mori.langevin.HiddenOptions
---@field hidden? mori.Count|0 How many hidden variables, at most 12. By default, as few as fit, up to 5.

---@param record mori.langevin.Record
---@return mori.langevin.Shape?
local function shape_of(record)
  local s, curve = record.series, record.curve
  local unrelaxed = curve.values:lt(1.5 * s.variance):sum()
  local relaxes = unrelaxed < #curve.lags and curve.lags[unrelaxed + 1] * FEWEST_RELAXATIONS < #s.values
  return record.order == 1 and relaxes and shape.measure(s) or nil
end

---@param record mori.langevin.Record
---@param g? mori.langevin.Shape
---@param noise? number
---@return mori.langevin.Target
local function target_of(record, g, noise)
  local curve, twice = record.curve, 2 * record.series.variance
  return {
    curve = { lags = curve.lags, errors = curve.errors, values = twice * shape.latent_loss(g, curve.values / twice),
      resampled = twice * shape.latent_loss(g, curve.resampled / twice) },
    order = record.order, variance = record.order == 1 and record.series.variance or nil,
    variances = record.order == 1 and embedding.variances(record) or nil,
    noise = noise and noise ^ 2 or "free",
  }
end

---The best sum of modes in one variable, in two, and so on, until one is good or is the size asked for.
---@param target mori.langevin.Target
---@param wanted? integer
---@return mori.langevin.Modes
local function search(target, wanted)
  local best, chosen, least = { [0] = modes.NONE }, modes.NONE, math.huge
  local most = (#target.curve.lags - 1) // 2
  if wanted and wanted > math.min(most - 1, MOST_HIDDEN) then
    door.fail("hidden = %d is too many: the limit is %d, and these data have lags enough for %d.", wanted, MOST_HIDDEN,
      most - 1)
  end
  for size = 1, math.min((wanted or USUAL_HIDDEN) + 1, most) do
    local decay = modes.add(target, best[size - 1], "decay")
    local oscillator = size > 1 and modes.add(target, best[size - 2], "oscillator")
    best[size] = oscillator and oscillator.cost < decay.cost and oscillator or decay
    local mismatch = modes.mismatch(target, best[size])
    local closer = least >= GOOD and mismatch < math.max(WORTHWHILE * least, GOOD)
    if wanted or closer or best[size].cost < chosen.cost / 2 then
      chosen, least = best[size], mismatch
    end
    if not wanted and least < GOOD and chosen.cost < #target.curve.lags then
      break
    end
  end
  return chosen
end

---Reflects the modes so that their sum is the first variable, and gives all the variance of that sum.
---@param process mori.langevin.Process
---@param order 1|2
---@param dt number
---@return mori.Array rates
---@return number variance
local function embed(process, order, dt)
  local normal = mori.array(process.weights)
  local variance = normal:matmul(normal)
  normal[1] = normal[1] + math.sqrt(variance)
  local mirror = mori.eye(#normal) - normal:reshape{ -1, 1 } * normal * (2 / normal:matmul(normal))
  return mirror:matmul(process.A):matmul(mirror) / dt, variance / dt ^ (2 * order - 2)
end

---Solves C(0) - C(t) = Int G(s) C(t - s) ds for the running friction G, by the midpoint rule.
---@param C mori.Array
---@param dt number
---@return { times: mori.Array, integral: mori.Array, values: mori.Array }
local function deconvolve(C, dt)
  local count = #C - 1
  local between, G = (C:slice{ 1, count } + C:slice{ 2, count + 1 }) * (dt / 2), mori.zeros(count)
  for k = 1, count do
    local earlier = k > 1 and G:slice{ 1, k - 1 }:matmul(between:slice{ k, 2, -1 }) or 0
    G[k] = (C[1] - C[k + 1] - earlier) / between[1]
  end
  local before, after = G:slice{ 1, count - 1 }, G:slice{ 2, count }
  return { times = mori.linspace(dt, (count - 1) * dt, count - 1), integral = (before + after) / 2,
    values = (after - before) / dt }
end

---The kernel over the times in which the variable or its velocity decorrelates, with the noise taken out.
---@param record mori.langevin.Record
---@param g? mori.langevin.Shape
---@param variance number
---@param noise number
---@return table
local function measured_kernel(record, g, variance, noise)
  local s, lags = record.series, record.curve.lags
  local u = record.order == 1 and s or s:increments(1)
  local found = mori.autocorrelation{ series = u,
    lags = math.floor(math.min(lags[#lags], KERNEL_POINTS, u.longest - 2)) }
  local rho = mori.where(found.values:isfinite(), found.values, 0)
  local C = u.variance * (1 - shape.latent_loss(g, 1 - rho))
  if record.order == 2 then
    C[2] = C[2] + noise
    C = C / s.dt ^ 2
  end
  C[1] = variance
  local kernel = deconvolve(C, s.dt)
  if found.pairs:min() == 0 then
    kernel.integral, kernel.values = kernel.integral * (0 / 0), kernel.values * (0 / 0)
  end
  return kernel
end

---Fits a linear equation with memory: the way on when one variable is not Markovian. It matches the mean
---square displacement at all lags, and so the autocorrelation and the spectrum. If the density is not
---Gaussian, what is measured is taken to be a rising function of a variable whose density is.
---@param options mori.langevin.MemoryOptions
---@return mori.langevin.Memory
function langevin.memory(options)
  local record = embedding.read(options)
  local g, dt, order = shape_of(record), record.series.dt, record.order
  local target = target_of(record, g, options.noise)
  local function linear(process)
    local rates, variance = embed(process, order, dt)
    return { A = mori.concat({ mori.zeros{ #rates, order - 1 }, rates }, { axis = 2 }),
      D = -variance / 2 * (rates + rates:transpose()), noise = process.noise }
  end
  local found = search(target, options.hidden)
  local with_noise = linear(modes.process(target, found))
  found = modes.without_faint_noise(target, found)
  if not modes.resolved(target, found) then
    door.fail("the %s relaxes within dt = %g, so no rate can be measured. Give closer samples%s.",
      order == 1 and "series" or "velocity", dt, order == 1 and "" or ", or fit a first-order equation")
  end

  local size, names = modes.size(found.kinds), order == 1 and { "x" } or { "x", "v" }
  for k = 1, size - 1 do
    names[#names + 1] = "z" .. k
  end
  local model = embedding.system(record, {
    variables = names, velocities = order == 2 and { x = "v" } or {}, centred = { [names[order]] = true },
    fit = function(group)
      return linear(modes.process(target, group and modes.refine(target, found, group) or found))
    end,
    rival = with_noise,
  }) --[[@as mori.langevin.Memory]]

  local process = modes.process(target, found)
  local rates, variance = embed(process, order, dt)
  model.hidden, model.rates, model.friction, model.shape = size - 1, rates, -rates[1][1], g
  model.mismatch, model.measured_kernel = modes.mismatch(target, found), measured_kernel(record, g, variance,
    process.noise)
  return setmetatable(model, Memory)
end

---K(t) of the embedding, without the part that has no delay.
---@param t mori.NonNegative|mori.ArrayLike
---@return number|mori.Array
function Memory:kernel(t)
  if type(t) ~= "number" then
    local times = mori.asarray(t)
    local values = times:reshape(-1):totable()
    for k, time in ipairs(values) do
      values[k] = self:kernel(time)
    end
    return mori.array(values):reshape(times.shape)
  elseif self.hidden == 0 then
    return 0
  end
  local rest = { 2, self.hidden + 1 }
  local pushed = self.rates:transpose()[1]:slice(rest)
  return -self.rates[1]:slice(rest):matmul(pushed + native.response(self.rates:slice(rest, rest), pushed, t, { 1 })[1])
end

---@return string
function Memory:__tostring()
  local name = self.layout.moved[1]
  local error = self.errors.drift[name][#self.variables - self.hidden + 1]
  return ("%s\n  hidden variables: %d; friction %s at once, and a kernel that starts at %.4g"):format(
    system.describe(self), self.hidden, format.measured(self.friction, error), self:kernel(0))
end

---Draws the kernel of the embedding beside the one that was measured.
---@param options? { file: string? } Where to write the figure, as for `mori.plot`.
function Memory:plot(options)
  local measured = self.measured_kernel
  local fitted = self:kernel(measured.times) --[[@as mori.Array]]
  local large = mori.abs(fitted):ge(0.02 * mori.abs(fitted):max())
  local shown = { 1, math.min(2 * mori.where(large, mori.linspace(1, #fitted, #fitted), 0):argmax() + 8, #fitted) }
  local times = measured.times:slice(shown)
  mori.plot{ { times, measured.values:slice(shown), style = "points", label = "from the autocorrelation" },
    { times, fitted:slice(shown), label = "embedding" }, { hline = 0, color = "grey" },
    xlabel = "t", ylabel = "memory kernel K(t)", file = options and options.file }
end

return langevin
