-- Expansions of a bath's correlation function in exponentials.
local door = require "mori.door"
local handles = require "mori.bath.handles"
local native = require "mori.native.bath"

---@class mori.bath
local bath = door.namespace "mori.bath"

---@class mori.bath.Bath
local Bath = door.class("mori.bath.Bath", { version = 1 })

---One or two functions phi, with phi' = -G phi and phi(0) = (1) or (1, 0).
---@class mori.bath.Block
---@field G number[][] The matrix of rates.
---@field re number[] The coefficient of each function in Re C.
---@field im number[] The coefficient of each function in Im C.

---A bath whose C(t) is the sum of (re + i im) . phi(t) over its blocks, plus 2 white delta(t).
---The solver uses it as it is.
---@class mori.bath.Expansion: mori.bath.Bath
---@field blocks mori.bath.Block[] The terms.
---@field white number The white remainder, or terminator.
---@field size integer The number of functions.
---@field error? number Its error against the bath that it came from, if a time was given.
---@field method? string How it was made.
---@field exact? boolean True if it is the bath itself, and approximates no other.
local Expansion = door.class("mori.bath.Expansion", { version = 1, parent = "mori.bath.Bath" })

---@param fields table
---@param method string?
---@return mori.bath.Expansion
local function expansion(fields, method)
  fields.kind, fields.method = "exponents", method
  return setmetatable(fields, Expansion)
end

function Expansion:__tostring()
  local size = ("%d exponent%s"):format(self.size, self.size == 1 and "" or "s")
  local made = self.method and (" (%s)"):format(self.method) or ""
  local off = self.error and not self.exact and (", error %.1e"):format(self.error) or ""
  return ("expansion in %s%s, white = %g%s"):format(size, made, self.white, off)
end

---@class mori.bath.Exponents
---@field coefficients mori.ArrayLike The real or complex c of each term c exp(-rate t).
---@field rates mori.ArrayLike The real or complex rate of each, with a positive real part.
---@field white? mori.NonNegative Adds 2 white delta(t). Default 0.

---A bath whose correlation function is the given sum of exponentials, for t >= 0.
---@param options mori.bath.Exponents
---@return mori.bath.Expansion
function bath.exponents(options)
  local fields = native.exponents(options.coefficients, options.rates)
  fields.white, fields.exact = options.white or 0, true
  local given = expansion(fields)
  handles.of(given)
  return given
end

---What a system sees of a bath. An expansion's error over it bounds the double integral of the
---error in C; rho is off by at most about that times the squared spread of the coupling's eigenvalues.
---@class mori.bath.Window
---@field time mori.Positive The length of the run.
---@field frequency? mori.NonNegative The system's highest frequency. By default, the bath's own.

---Ever more accurate expansions: `ladder(k)` has at most half the error of `ladder(k - 1)`, and is
---nil when there is no better one. An expansion is its own only rung.
---@param window mori.bath.Window
---@return fun(k: integer): mori.bath.Expansion?
function Bath:ladder(window)
  if self.kind == "exponents" then
    return function(k) return k == 1 and self --[[@as mori.bath.Expansion]] or nil end
  end
  local handle = handles.of(self)
  local ladder, rungs = native.ladder(handle, window), {}
  return function(k)
    door.check("mori.Count", k, "the rung")
    while #rungs < k do
      local fields = native.climb(handle, ladder)
      if not fields then
        return nil
      end
      rungs[#rungs + 1] = expansion(fields, "fit")
    end
    return rungs[k]
  end
end

---@class mori.bath.Expand
---@field method? "fit"|"matsubara"|"pade"|"balanced" Default "fit", which needs the fewest terms.
---@field terms? integer The functions of a fit; for the others, those beyond the poles of J.
---@field tol? mori.Positive In place of terms: the largest error over the window.
---@field terminator? boolean Whether what a series leaves out acts as white noise. Default true.
---@field time? mori.Positive The window's length, which a fit and tol need.
---@field frequency? mori.NonNegative The window's highest frequency. By default, the bath's own.

---@param method string
---@param options mori.bath.Expand
local function check_request(method, options)
  if (options.terms == nil) == (options.tol == nil) then
    door.fail("give one of terms and tol; %s given.", options.tol and "both are" or "neither is")
  elseif options.terms and options.terms < 0 then
    door.fail("terms = %d; it must be 0 or more.", options.terms)
  elseif not options.time and (method == "fit" or options.tol or options.frequency) then
    door.fail("time is missing. Give the length of the run that the expansion is for.")
  elseif method == "fit" and options.terminator == false then
    door.fail('a fit always has a terminator. Leave that option out, or use "pade" or "matsubara".')
  end
end

---The first of a sequence of expansions that is within tol.
---@param rung fun(k: integer): table?
---@param tol number
---@return table
local function first_within(rung, tol)
  local k, best, candidate = 1, math.huge, rung(1)
  while candidate and candidate.error > tol do
    k, best = k + 1, math.min(best, candidate.error)
    candidate = rung(k)
  end
  if not candidate then
    door.fail("tol = %g cannot be met; the best reached was %.1e. Raise tol.", tol, best)
  end
  return candidate --[[@as table]]
end

local MOST_TERMS = { matsubara = 500, pade = 100, balanced = 14 }

---The bath as a fixed sum of exponentials, to pass to the solver in its place.
---"matsubara" and "pade" are QuTiP's, for Drude and Brownian baths; "balanced" is for Drude baths.
---@param options mori.bath.Expand
---@return mori.bath.Expansion
function Bath:expand(options)
  local method, handle = options.method or "fit", handles.of(self)
  check_request(method, options)
  local function series(terms)
    local fields = native.series(handle, method, terms, options.terminator ~= false)
    fields.error = options.time and native.error(handle, options, fields)
    return fields
  end
  if options.terms then
    return expansion(method == "fit" and native.fit(handle, options, options.terms) or series(options.terms), method)
  end
  local ladder = method == "fit" and native.ladder(handle, options)
  return expansion(first_within(function(k)
    if ladder then
      return native.climb(handle, ladder)
    end
    return k <= MOST_TERMS[method] + 1 and series(k - 1) or nil
  end, options.tol), method)
end
