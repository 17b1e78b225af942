-- Potentials as users write them, and as the engine reads them.
local door = require "mori.door"

---A potential with its parameters. `{ "harmonic", k = 2 }` is k x²/2, `{ "fput", alpha = 1 }` adds
---alpha x³/3 + beta x⁴/4 to that, "cosine" is k (1 - cos x), "sine" is k sin x and "linear" is k x.
---`{ V, period = 2 }` is the function V, which is tabulated; the force is the table's derivative.
---@class mori.chain.PotentialTable
---@field [integer] mori.chain.PotentialName|fun(x: number): number The name, or the function V.
---@field k? number The strength of a named potential. Default 1.
---@field alpha? number The cubic coefficient of "fput". Default 0.
---@field beta? number The quartic coefficient of "fput". Default 0.
---@field period? mori.Positive The period of V.
---@field range? [number, number] Where V is tabulated. Default: as far as the motion can reach.

---@alias mori.chain.PotentialName "harmonic"|"fput"|"cosine"|"sine"|"linear"
---@alias mori.chain.Potential mori.chain.PotentialTable|mori.chain.PotentialName|fun(x: number): number

local potential = {}

local PARAMETERS = {
  harmonic = { k = true },
  fput = { k = true, alpha = true, beta = true },
  cosine = { k = true },
  sine = { k = true },
  linear = { k = true },
  ["function"] = { period = true, range = true },
}

---@param given mori.chain.PotentialTable
---@param role string
---@return table
local function of_function(given, role)
  local range = given.range or { 0, 0 }
  if given.range and given.period then
    door.fail("%s has both a period and a range. Keep one.", role)
  elseif given.range and range[1] >= range[2] then
    door.fail("the range of %s runs from %g to %g; it must rise", role, range[1], range[2])
  end
  return { kind = "function", energy = given[1], period = given.period, low = range[1], high = range[2] }
end

---The engine's form of a potential; nil stays nil.
---@param given mori.chain.Potential?
---@param role string What messages call it.
---@return table?
function potential.read(given, role)
  if given == nil then
    return nil
  elseif type(given) ~= "table" then
    given = { given --[[@as function]] }
  elseif #given ~= 1 then
    door.fail('%s needs one name or function first, as in { "harmonic", k = 1 }', role)
  end
  local name = type(given[1]) == "string" and given[1] or "function"
  for key in pairs(given) do
    if key ~= 1 and not PARAMETERS[name][key] then
      door.fail("%s is a %s potential, which has no '%s'", role, name, key)
    end
  end
  local k = given.k or 1
  if name == "function" then
    return of_function(given, role)
  elseif name == "cosine" or name == "sine" then
    return { kind = name, k = k }
  elseif name == "linear" then
    return { kind = "polynomial", linear = k }
  end
  return { kind = "polynomial", k = k, cubic = given.alpha, quartic = given.beta }
end

---Whether the engine's form is k x²/2 alone.
---@param read table
---@return boolean
function potential.is_harmonic(read)
  return read.kind == "polynomial" and (read.k or 0) > 0 and (read.cubic or 0) == 0 and (read.quartic or 0) == 0
end

---The formula of the engine's form.
---@param read table
---@return string
function potential.describe(read)
  if read.kind == "function" then
    return "a function"
  elseif read.kind ~= "polynomial" then
    return (read.kind == "cosine" and "%g (1 - cos x)" or "%g sin x"):format(read.k)
  end
  local terms = {}
  for _, term in ipairs{ { "linear", "x" }, { "k", "x²/2" }, { "cubic", "x³/3" }, { "quartic", "x⁴/4" } } do
    if (read[term[1]] or 0) ~= 0 then
      terms[#terms + 1] = ("%g %s"):format(read[term[1]], term[2])
    end
  end
  return #terms > 0 and table.concat(terms, " + ") or "0"
end

return potential
