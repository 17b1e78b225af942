local door = require "mori.door"
local handles = require "mori.bath.handles"
local mori = require "mori"
local native = require "mori.native.bath"
local temperature = require "mori.bath.temperature"

---@class mori
---@field bath mori.bath

---Bosonic baths, with C(t) = (1/pi) Int J(w) [coth(beta w/2) cos wt - i sin wt] dw.
---@class mori.bath
local bath = door.namespace "mori.bath"

---A bath. It holds the parameters that it was made with, and `a + b` is the bath of both.
---@class mori.bath.Bath
---@field kind string "drude", "brownian", "ohmic", "custom", "table", "noise", "exponents" or "sum".
---@field T? number The temperature, if it has one.
---@field parts? mori.bath.Bath[] The terms of a sum.
---@operator add(mori.bath.Bath): mori.bath.Bath
local Bath = door.class("mori.bath.Bath", { version = 1 })

---Makes the native bath at once, so that bad values are reported where they were given.
---@param fields table
---@return mori.bath.Bath
local function made(fields)
  handles.of(fields)
  return setmetatable(fields, Bath)
end

---@class mori.bath.Drude: mori.Temperature
---@field lambda mori.NonNegative The reorganisation energy.
---@field gamma mori.Positive The cutoff frequency: one over the correlation time.

---The Drude-Lorentz bath, J = 2 lambda gamma w / (w^2 + gamma^2).
---@param options mori.bath.Drude
---@return mori.bath.Bath
function bath.drude(options)
  return made{ kind = "drude", lambda = options.lambda, gamma = options.gamma, T = temperature.of(options) }
end

---@class mori.bath.Brownian: mori.Temperature
---@field lambda mori.NonNegative The reorganisation energy.
---@field gamma mori.Positive The friction; 2 omega is critical.
---@field omega mori.Positive The frequency of the mode.

---A damped mode, J = 2 lambda gamma omega^2 w / ((omega^2 - w^2)^2 + gamma^2 w^2).
---@param options mori.bath.Brownian
---@return mori.bath.Bath
function bath.brownian(options)
  return made{
    kind = "brownian", lambda = options.lambda, gamma = options.gamma, omega = options.omega,
    T = temperature.of(options),
  }
end

---@class mori.bath.Ohmic: mori.Temperature
---@field alpha mori.NonNegative The strength.
---@field cutoff mori.Positive The cutoff frequency.
---@field s? mori.Positive The power: sub-Ohmic below 1, super-Ohmic above. Default 1.

---The Ohmic family, J = alpha w^s cutoff^(1-s) exp(-w/cutoff).
---@param options mori.bath.Ohmic
---@return mori.bath.Bath
function bath.ohmic(options)
  return made{
    kind = "ohmic", alpha = options.alpha, cutoff = options.cutoff, s = options.s or 1, T = temperature.of(options),
  }
end

---@class mori.bath.Custom: mori.Temperature
---@field J fun(w: number): number The spectral density at one w > 0.
---@field peaks? mori.ArrayLike The frequencies of any features narrower than a thousandth of them.

---A bath with any spectral density. J is tabulated now, to about 1e-12, and not called again.
---@param options mori.bath.Custom
---@return mori.bath.Bath
function bath.custom(options)
  local T = temperature.of(options)
  local fields = native.survey(options.J, options.peaks or {})
  fields.kind, fields.T = "custom", T
  return made(fields)
end

---@class mori.bath.Table: mori.Temperature
---@field w mori.ArrayLike Frequencies, in increasing order.
---@field J mori.ArrayLike The spectral density at each.

---A bath from measured values of J, joined by a cubic that does not overshoot them.
---J falls linearly to zero below the table, and is zero above it.
---@param options mori.bath.Table
---@return mori.bath.Bath
function bath.table(options)
  local w, J = mori.array(options.w), mori.array(options.J)
  return made{ kind = "table", w = w, J = J, T = temperature.of(options) }
end

---@class mori.bath.Noise: mori.Temperature
---@field w mori.ArrayLike Frequencies, in increasing order.
---@field S mori.ArrayLike The spectrum Int C(t) exp(iwt) dt = 2 J (n + 1) at each.

---A bath from a measured noise spectrum. With a temperature, S is needed at w >= 0 only. Without
---one it must cover both signs of w, and need not be thermal: an even S is classical noise.
---@param options mori.bath.Noise
---@return mori.bath.Bath
function bath.noise(options)
  local T = (options.T or options.beta) and temperature.of(options)
  return made{ kind = "noise", w = mori.array(options.w), S = mori.array(options.S), T = T }
end

---The bath whose correlation function is the sum of these baths'. Their temperatures may differ.
---@param baths mori.bath.Bath[]
---@return mori.bath.Bath
function bath.sum(baths)
  local parts = {}
  for _, b in ipairs(baths) do
    local own = b.parts or { b }
    table.move(own, 1, #own, #parts + 1, parts)
  end
  if #parts == 0 or #parts > 1000 then
    door.fail("a sum takes 1 to 1000 baths, and this has %d. Give many modes as one J.", #parts)
  end
  local T = parts[1].T
  for _, part in ipairs(parts) do
    T = part.T == T and T or nil
  end
  return setmetatable({ kind = "sum", parts = parts, T = T }, Bath)
end

function Bath.__add(a, b)
  door.check("mori.bath.Bath", a, "the left side of +")
  door.check("mori.bath.Bath", b, "the right side of +")
  return bath.sum{ a, b }
end

function Bath:__tostring()
  local words = {}
  for _, part in ipairs(self.parts or {}) do
    words[#words + 1] = tostring(part)
  end
  if self.parts then
    return table.concat(words, " + ")
  end
  for _, name in ipairs{ "lambda", "gamma", "omega", "alpha", "cutoff", "s", "T" } do
    local value = rawget(self, name)
    words[#words + 1] = value and ("%s = %g"):format(name, value)
  end
  return ("bath.%s{ %s }"):format(self.kind, table.concat(words, ", "))
end

---The spectral density J(w), which is odd in w.
---@param w number|mori.ArrayLike
---@return any J A number, or an array of the shape of w.
function Bath:density(w)
  return native.density(handles.of(self), w)
end

---The spectrum Int C(t) exp(iwt) dt = 2 J (n + 1): the rate at which the bath takes the energy w.
---@param w number|mori.ArrayLike
---@return any S A number, or an array of the shape of w.
function Bath:spectrum(w)
  return native.spectrum(handles.of(self), w)
end

---Im Int C(t) exp(iwt) dt over t > 0, from which Lamb shifts are made. At w = 0 it is -lambda.
---@param w number|mori.ArrayLike
---@return any shift A number, or an array of the shape of w.
function Bath:shift(w)
  return native.shift(handles.of(self), w)
end

---The correlation function C(t), less any white remainder. For a Drude bath, t = 0 is an error.
---@param t number|mori.ArrayLike
---@return any C A complex number, or an array of the shape of t.
function Bath:correlation(t)
  return native.correlation(handles.of(self), t)
end

---The reorganisation energy, (1/pi) Int J(w) / w dw.
---@return number
function Bath:reorganisation()
  return native.reorganisation(handles.of(self))
end
