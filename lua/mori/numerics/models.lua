-- The named models of `mori.curve_fit`, each with a start that it reads off the data.
local mori = require "mori"

---@class mori.numerics.Model
---@field names string[]
---@field formula string
---@field f fun(x: mori.Array, p: table<string, number>): mori.Array
---@field guess fun(x: mori.Array, y: mori.Array): table<string, number> For points sorted by x.
---@field tidy? fun(p: table<string, number>): table<string, number> The usual ones among equivalent values.

---@type table<string, mori.numerics.Model>
local models = {}

local SCAN_POINTS = 256

---The least squares of y = slope * shape + offset.
---@param shape mori.Array
---@param y mori.Array
---@return number slope
---@return number offset
---@return number gain By how much it lowers the sum of squares.
local function regress(shape, y)
  local mean = shape:mean()
  local centred = shape - mean
  local overlap, square = centred:matmul(y), centred:matmul(centred)
  local slope = square > 0 and overlap / square or 0
  return slope, y:mean() - slope * mean, slope * overlap
end

---The best of some values of one parameter, with A and the offset solved for at each.
---@param model mori.numerics.Model
---@param x mori.Array
---@param y mori.Array
---@param p table<string, number> The other parameters; it is completed and returned.
---@param name string
---@param values number[]
---@return table<string, number>
local function scan(model, x, y, p, name, values)
  local best, most = { A = 0, offset = 0, [name] = values[1] }, 0
  p.A, p.offset = 1, 0
  for _, value in ipairs(values) do
    p[name] = value
    local A, offset, gain = regress(model.f(x, p), y)
    if gain > most and gain < math.huge then
      best, most = { A = A, offset = offset, [name] = value }, gain
    end
  end
  p.A, p.offset, p[name] = best.A, best.offset, best[name]
  return p
end

---Scales from a few times the span of x down to its spacing, a factor of 3 apart.
---@param x mori.Array
---@return number[]
local function scales(x)
  local span = x[#x] - x[1]
  local list, finest = { 3 * span }, math.max(math.min(x[2] - x[1], span / #x), 1e-9 * span)
  while list[#list] > finest do
    list[#list + 1] = list[#list] / 3
  end
  return list
end

---@param model mori.numerics.Model
---@param p table<string, number>
---@param x mori.Array
---@param y mori.Array
---@return table<string, number>
local function guess_decay(model, p, x, y)
  local stride = { 1, #x, math.max(#x // SCAN_POINTS, 1) }
  x, y = x:slice(stride):copy(), y:slice(stride):copy()
  local times = scales(x)
  if math.abs(y[#y] - y[#y // 2 + 1]) > math.abs(y[#y // 2 + 1] - y[1]) and not p.n then
    table.move({ -times[1], -times[2], -times[#times // 2 + 1] }, 1, 3, #times + 1, times)
  end
  return scan(model, x, y, p, "tau", times)
end

models.line = {
  names = { "slope", "offset" },
  formula = "slope x + offset",
  f = function(x, p) return p.slope * x + p.offset end,
  guess = function(x, y)
    local slope, offset = regress(x, y)
    return { slope = slope, offset = offset }
  end,
}

models.exponential = {
  names = { "A", "tau", "offset" },
  formula = "A exp(-x/tau) + offset",
  f = function(x, p) return p.A * mori.exp(x * (-1 / p.tau)) + p.offset end,
  guess = function(x, y) return guess_decay(models.exponential, {}, x, y) end,
}

models.stretched = {
  names = { "A", "tau", "n", "offset" },
  formula = "A exp(-(x/tau)^n) + offset",
  f = function(x, p) return p.A * mori.exp(-(x / p.tau) ^ p.n) + p.offset end,
  guess = function(x, y) return guess_decay(models.stretched, { n = 1.2 }, x, y) end,
}

---The angular frequency and phase of the strongest wave, from the points put on an even grid.
---@param x mori.Array
---@param y mori.Array
---@return number omega
---@return number phase
local function strongest_wave(x, y)
  local count, span = #x, x[#x] - x[1]
  local distinct = x + mori.linspace(0, 1e-9 * span, count)
  local even = mori.interpolate{ x = distinct, y = y - y:mean(), method = "linear", outside = "clamp" }
  -- Zeros on both sides refine the frequencies, and leave the points in the flat middle of the window.
  local padded = mori.zeros(1 << math.ceil(math.log(3 * count, 2)))
  local first = (#padded - count) // 2
  padded:slice{ first + 1, first + count }:assign(even(mori.linspace(x[1], x[count], count)))
  local spectrum = mori.spectrum{ series = padded, dt = span / (count - 1), segment = #padded, period = false }
  local omega = 2 * math.pi * spectrum.frequencies[spectrum.values:slice{ 2, -1 }:argmax() + 1]
  return omega, math.atan(-even.y:matmul(mori.sin(omega * x)), even.y:matmul(mori.cos(omega * x)))
end

models.damped_cosine = {
  names = { "A", "tau", "omega", "phase", "offset" },
  formula = "A exp(-x/tau) cos(omega x + phase) + offset",
  f = function(x, p) return p.A * mori.exp(x * (-1 / p.tau)) * mori.cos(p.omega * x + p.phase) + p.offset end,
  guess = function(x, y)
    local omega, phase = strongest_wave(x, y)
    return guess_decay(models.damped_cosine, { omega = omega, phase = phase }, x, y)
  end,
  tidy = function(p)
    local phase = (p.omega < 0 and -p.phase or p.phase) + (p.A < 0 and math.pi or 0)
    local turns = (phase + math.pi) // (2 * math.pi)
    return { A = math.abs(p.A), omega = math.abs(p.omega), phase = phase - 2 * math.pi * turns }
  end,
}

---@param formula string
---@param shape fun(z: mori.Array): mori.Array Of (x - centre) / width.
---@return mori.numerics.Model
local function peak(formula, shape)
  local model = { names = { "A", "centre", "width", "offset" }, formula = formula }
  function model.f(x, p)
    return p.A * shape((x - p.centre) * (1 / p.width)) + p.offset
  end
  function model.guess(x, y)
    local ends = (y[1] + y[#y]) / 2
    return scan(model, x, y, { centre = x[mori.abs(y - ends):argmax()] }, "width", scales(x))
  end
  function model.tidy(p)
    return { width = math.abs(p.width) }
  end
  return model
end

models.gaussian = peak("A exp(-(x - centre)²/(2 width²)) + offset", function(z) return mori.exp(-0.5 * z * z) end)
models.lorentzian = peak("A / (1 + ((x - centre)/width)²) + offset", function(z) return 1 / (1 + z * z) end)

return models
