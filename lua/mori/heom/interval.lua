-- Intervals of numbers, whose arithmetic raises where it could hide a narrow feature.
--
-- Sums and products of smooth functions hide nothing. A comparison or a rounding does if it can go
-- either way, and a function such as exp or 1/x does if its argument covers many of its own scales.
local mori = require "mori"

local interval = {}

local abs, floor, log, max, min = math.abs, math.floor, math.log, math.max, math.min

-- The widest argument near 0, and the highest power, that is taken to be gentle.
local GENTLE = 4

---Raised by an interval that has to be divided.
interval.TOO_WIDE = {}

---@class mori.heom.Interval
---@field low number
---@field high number
local Interval = {}

---@alias mori.heom.Range mori.heom.Interval|number

---@param holds boolean
local function demand(holds)
  if not holds then
    error(interval.TOO_WIDE)
  end
end

---@param a number
---@param b number
---@return mori.heom.Range
local function between(a, b)
  demand(a <= b or b < a)
  return a == b and a or setmetatable({ low = min(a, b), high = max(a, b) }, Interval)
end
interval.between = between

---@param x any
---@return boolean
function interval.is(x)
  return getmetatable(x) == Interval
end

---@param x mori.heom.Range
---@return number low
---@return number high
local function ends(x)
  if type(x) == "number" then
    return x, x
  end
  return x.low, x.high
end

---Further from 0, an argument may cover more: there a function has died, or levelled off.
---@param a number
---@param b number
local function demand_gentle(a, b)
  demand(a == b or abs(b - a) <= GENTLE + (a * b > 0 and min(abs(a), abs(b)) / 2 or 0))
end

---@param x mori.heom.Range
---@return mori.heom.Range
local function magnitude(x)
  local a, b = ends(x)
  demand(a >= 0 or b <= 0)
  return between(abs(a), abs(b))
end

---@param f fun(x: number): number Monotone, with a scale of 1.
---@return fun(x: mori.heom.Range): mori.heom.Range
local function monotone(f)
  return function(x)
    local a, b = ends(x)
    demand_gentle(a, b)
    return between(f(a), f(b))
  end
end

---@param f fun(x: number): number
---@return fun(x: mori.heom.Range): number
local function level(f)
  return function(x)
    local a, b = ends(x)
    demand(f(a) == f(b))
    return f(a)
  end
end

local exp, round_down = monotone(math.exp), level(floor)

---@param x mori.heom.Range
---@param base number?
---@return mori.heom.Range
local function logarithm(x, base)
  local a, b = ends(x)
  demand_gentle(log(a), log(b))
  return between(log(a, base), log(b, base))
end

---@param x mori.heom.Range
---@param crest number Where it is 1.
---@param f fun(x: number): number
---@return mori.heom.Range
local function wave(x, crest, f)
  local a, b = ends(x)
  local first, last = (a - crest) // math.pi, (b - crest) // math.pi
  local low, high = min(f(a), f(b)), max(f(a), f(b))
  if last > first then
    low, high = (last > first + 1 or last % 2 == 1) and -1 or low, (last > first + 1 or last % 2 == 0) and 1 or high
  end
  return between(low, high)
end

function Interval.__add(x, y)
  local a, b = ends(x)
  local c, d = ends(y)
  return between(a + c, b + d)
end

function Interval.__unm(x)
  return between(-x.high, -x.low)
end

function Interval.__sub(x, y)
  return x + -y
end

function Interval.__mul(x, y)
  local a, b = ends(x)
  local c, d = ends(y)
  return between(min(a * c, a * d, b * c, b * d), max(a * c, a * d, b * c, b * d))
end

function Interval.__div(x, y)
  if type(y) == "number" then
    return between(x.low / y, x.high / y)
  end
  return x * y ^ -1
end

function Interval.__pow(x, n)
  if type(n) ~= "number" then
    return exp(n * logarithm(x))
  end
  local a, b = x.low, x.high
  if n ~= floor(n) or n < 0 or n > GENTLE then
    demand(a >= 0 or b <= 0)
    demand_gentle(n * log(abs(a)), n * log(abs(b)))
  elseif a < 0 and b > 0 and n % 2 == 0 then
    return between(0 ^ n, max(-a, b) ^ n)
  end
  return between(a ^ n, b ^ n)
end

function Interval.__idiv(x, y)
  return round_down(x / y) + 0.0
end

function Interval.__mod(x, y)
  return x - x // y * y
end

function Interval.__lt(x, y)
  local a, b = ends(x)
  local c, d = ends(y)
  demand(b <= c or a >= d)
  return b <= c
end

-- They differ only at an end of the interval.
Interval.__le = Interval.__lt

---@param sign integer 1 for the least, and -1 for the greatest.
---@return fun(best: mori.heom.Range, ...: mori.heom.Range): mori.heom.Range
local function extreme(sign)
  return function(best, ...)
    for _, x in ipairs{ ... } do
      best = sign * x < sign * best and x or best
    end
    return best
  end
end

local FORMS = {
  abs = magnitude, exp = exp, log = logarithm, floor = round_down, ceil = level(math.ceil), sign = level(mori.sign),
  round = level(mori.round), tanh = monotone(mori.tanh), sinh = monotone(mori.sinh), erf = monotone(mori.erf),
  min = extreme(1), max = extreme(-1), minimum = extreme(1), maximum = extreme(-1),
  sin = function(x) return wave(x, math.pi / 2, math.sin) end,
  cos = function(x) return wave(x, 0, math.cos) end,
  sqrt = function(x) return x ^ 0.5 end,
  cosh = function(x) return (exp(x) + exp(-x)) / 2 end,
  atan = function(y, x) return assert(not x) and monotone(math.atan)(y) end,
  fmod = function(x, y) return x < 0 and -(-x % magnitude(y)) or x % magnitude(y) end,
}

---For each function of `math` or `mori` that can take an interval, the form that does.
---@type table<function, function>
interval.forms = {}
for name, form in pairs(FORMS) do
  for _, library in ipairs{ math, mori } do
    local found, f = pcall(function() return library[name] end)
    if found and f then
      interval.forms[f] = form
    end
  end
end

return interval
