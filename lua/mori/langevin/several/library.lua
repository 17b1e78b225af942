---The functions of several variables of which a drift or a diffusion is a sum.
local basis = require "mori.langevin.basis"
local door = require "mori.door"
local mori = require "mori"

local library = {}

---A product of factors, or else a user's function of all the variables.
---@class mori.langevin.Entry
---@field name string
---@field factors? mori.langevin.Factor[]
---@field f? function

---@class mori.langevin.Variable
---@field name string
---@field origin number Of its powers.
---@field period? number

local MOST_TERMS = 120

library.CONSTANT = { { name = "1", factors = {} } }

---The factors of one variable, each with the degree that it counts for.
---@param variable mori.langevin.Variable
---@param degree integer
---@return { name: string, degree: integer, factor: mori.langevin.Factor }[]
local function factors_of(variable, degree)
  local list, of = {}, variable.name
  if variable.period then
    local names = basis.harmonics(degree, variable.period, of).names
    for k = 2, #names do
      local factor = { of = of, [k % 2 == 0 and "sin" or "cos"] = 2 * math.pi * (k // 2) / variable.period }
      list[k - 1] = { name = names[k], degree = k // 2, factor = factor }
    end
  else
    local names = basis.powers(degree, variable.origin, of).names
    for k = 1, degree do
      list[k] = { name = names[k + 1], degree = k, factor = { of = of, power = k, origin = variable.origin } }
    end
  end
  return list
end

---All products up to a total degree, the lowest first.
---@param variables mori.langevin.Variable[]
---@param degree integer
---@param role string
---@return mori.langevin.Entry[]
local function products(variables, degree, role)
  local by_degree = { [0] = { library.CONSTANT[1] } }
  for d = 1, degree do
    by_degree[d] = {}
  end
  local count = 1
  for _, variable in ipairs(variables) do
    for d = degree - 1, 0, -1 do
      for _, own in ipairs(factors_of(variable, degree - d)) do
        for _, entry in ipairs(by_degree[d]) do
          local factors = { table.unpack(entry.factors) }
          factors[#factors + 1] = own.factor
          local name = d == 0 and own.name or entry.name .. " " .. own.name
          table.insert(by_degree[d + own.degree], { name = name, factors = factors })
          count = count + 1
        end
      end
    end
    if count > MOST_TERMS then
      door.fail("the %s would have more than %d terms. Take a lower degree, or list the terms.", role, MOST_TERMS)
    end
  end
  local entries = {}
  for d = 0, degree do
    table.move(by_degree[d], 1, #by_degree[d], #entries + 1, entries)
  end
  return entries
end

---@param form mori.langevin.Form
---@param variables mori.langevin.Variable[]
---@param role "drift"|"diffusion"
---@return mori.langevin.Entry[]
function library.chosen(form, variables, role)
  if type(form) == "string" then
    return products(variables, basis.DEGREES[form] or 1, role)
  end
  local listed, entries = basis.listed(form, role), {}
  for k, f in ipairs(listed.functions) do
    entries[k] = { name = listed.names[k], f = f }
  end
  return entries
end

---@param factor mori.langevin.Factor
---@param x mori.Array
---@return mori.Array
local function factor_at(factor, x)
  if not factor.power then
    return factor.sin and mori.sin(factor.sin * x) or mori.cos(factor.cos * x)
  end
  local shifted = factor.origin == 0 and x or x - factor.origin
  local power = shifted
  for _ = 2, factor.power do
    power = power * shifted
  end
  return power
end

---@param entries mori.langevin.Entry[]
---@param state table<string, mori.Array> Vectors of one length.
---@return mori.Array values [entry][element]
function library.evaluate(entries, state)
  local values, known = mori.zeros{ #entries, #select(2, next(state)) }, {}
  for k, entry in ipairs(entries) do
    local product = entry.f and (entry.f(state) or door.fail("the term %s returned nothing.", entry.name))
    for _, factor in ipairs(entry.factors or {}) do
      known[factor] = known[factor] or factor_at(factor, state[factor.of])
      product = product and product * known[factor] or known[factor]
    end
    values[k] = product or 1
  end
  return values
end

---A sum of entries, in the form that `langevin.simulate` takes.
---@param entries mori.langevin.Entry[]
---@param coefficients mori.Array
---@return mori.langevin.Field
function library.field(entries, coefficients)
  if entries[1].f then
    return function(state)
      return coefficients:matmul(library.evaluate(entries, state))
    end
  end
  local sum = {}
  for k, entry in ipairs(entries) do
    sum[k] = { coefficients[k], table.unpack(entry.factors) }
  end
  return sum
end

---Infinite unless the entry is a product of powers.
---@param entry mori.langevin.Entry
---@return number
function library.degree(entry)
  local degree = entry.f and math.huge or 0
  for _, factor in ipairs(entry.factors or {}) do
    degree = degree + (factor.power or math.huge)
  end
  return degree
end

---The highest degree of any term in use that holds each variable.
---@param entries mori.langevin.Entry[]
---@param coefficients mori.Array [row][entry]
---@param names string[] The variables, on all of which a user's function is taken to depend.
---@return table<string, number>
function library.degrees(entries, coefficients, names)
  local degrees, used = {}, mori.abs(coefficients):sum{ axis = 1 }
  for k, entry in ipairs(entries) do
    for _, factor in ipairs(used[k] > 0 and entry.factors or {}) do
      degrees[factor.of] = math.max(degrees[factor.of] or 0, library.degree(entry))
    end
    for _, name in ipairs(entry.f and names or {}) do
      degrees[name] = math.huge
    end
  end
  return degrees
end

return library
