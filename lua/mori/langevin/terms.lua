---Turns the drift and diffusion that a user writes into the terms that the stepper sums.
local door = require "mori.door"
local mori = require "mori"

local terms = {}

---One function of one variable: (x - origin)^power, sin or cos of a multiple of x - origin, or `f`.
---@class mori.langevin.Factor
---@field of? string The variable, if there are several.
---@field power? mori.Count
---@field sin? number
---@field cos? number
---@field origin? number Default 0.
---@field f? fun(x: number): number

---A coefficient, then the factors that it multiplies, as in `{ -1, { power = 3 } }`.
---@class mori.langevin.Product
---@field [integer] number|mori.langevin.Factor

---Straight lines through values on an even grid, level beyond its ends.
---@class mori.langevin.Points
---@field grid mori.ArrayLike
---@field values mori.ArrayLike

---@alias mori.langevin.Field number|function|mori.langevin.Product[]|mori.langevin.Points

---An equation being put together.
---@class mori.langevin.Draft: mori.native.Equation
---@field names string[]
---@field index table<string, integer>
---@field known table<string, integer> The place of each factor, so that it is evaluated once.
---@field functions table<integer, function> Functions of all the variables, by output.

local MOST_FACTORS = 8

---@param draft mori.langevin.Draft
---@param name any
---@param what string
---@return integer
function terms.variable(draft, name, what)
  return draft.index[name] or door.fail("%s names the variable %s, and those that have a start are %s.",
    what, door.show(name), table.concat(draft.names, ", "))
end

---@param draft mori.langevin.Draft
---@param factor table
---@return integer
local function place_of(draft, factor)
  local key = ("%s %d %a %a %p"):format(factor.kind, factor.variable, factor.origin or 0, factor.parameter or 0,
    factor.f or factor.values)
  if not draft.known[key] then
    table.insert(draft.factors, factor)
    draft.known[key] = #draft.factors
  end
  return draft.known[key]
end

---@param draft mori.langevin.Draft
---@param given any
---@param what string
---@return integer
local function add_factor(draft, given, what)
  door.check("mori.langevin.Factor", given, "a factor of " .. what)
  local factor = { origin = given.origin, f = given.f, kind = given.f and "function" }
  local kinds = given.f and 1 or 0
  for _, kind in ipairs{ "power", "sin", "cos" } do
    if given[kind] then
      factor.kind, factor.parameter, kinds = kind, given[kind], kinds + 1
    end
  end
  if kinds ~= 1 then
    door.fail("a factor of %s takes exactly one of power, sin, cos and f.", what)
  end
  factor.variable = terms.variable(draft, given.of or #draft.names == 1 and draft.names[1] or nil, what)
  return place_of(draft, factor)
end

---@param draft mori.langevin.Draft
---@param output integer
---@param list mori.langevin.Product[]
---@param what string
local function add_terms(draft, output, list, what)
  for _, given in ipairs(list) do
    if type(given[1]) ~= "number" or #given > MOST_FACTORS + 1 then
      door.fail("a term of %s is a coefficient and then at most %d factors.", what, MOST_FACTORS)
    end
    local term = { output = output, coefficient = given[1] }
    for k = 2, #given do
      term[k - 1] = add_factor(draft, given[k], what)
    end
    if term.coefficient ~= 0 then
      table.insert(draft.terms, term)
    end
  end
end

---@param points mori.langevin.Points
---@param what string
---@return table
local function points_factor(points, what)
  local grid, values = mori.asarray(points.grid), mori.asarray(points.values)
  local count = #grid
  if count < 2 or #values ~= count then
    door.fail("%s has %d values on a grid of %d. Give one for each of 2 points or more.", what, #values, count)
  end
  local spacing = (grid[count] - grid[1]) / (count - 1)
  if not mori.abs(grid - mori.linspace(grid[1], grid[count], count)):lt(1e-3 * spacing):all() then
    door.fail("the grid of %s must rise in even steps.", what)
  end
  return { kind = "points", variable = 1, origin = grid[1], parameter = spacing, values = values }
end

---@param draft mori.langevin.Draft
---@param output integer
---@param field any
---@param what string
---@param several boolean
local function add_field(draft, output, field, what, several)
  door.check("mori.langevin.Field", field, what)
  if type(field) == "number" then
    add_terms(draft, output, { { field } }, what)
  elseif type(field) == "function" and several then
    draft.functions[output] = field
  elseif type(field) == "function" then
    add_terms(draft, output, { { 1, { f = field } } }, what)
  elseif not field.grid then
    add_terms(draft, output, field, what)
  elseif several then
    door.fail("%s cannot be a grid when there are several variables. Give a function.", what)
  else
    table.insert(draft.terms, { place_of(draft, points_factor(field, what)), output = output, coefficient = 1 })
  end
end

---@param draft mori.langevin.Draft
---@return fun(states: mori.Array): table<integer, mori.Array|number>
local function joint_field(draft)
  return function(states)
    local state, rows = {}, {}
    for i, name in ipairs(draft.names) do
      state[name] = states[i]
    end
    for output, f in pairs(draft.functions) do
      rows[output] = f(state) or door.fail("a function of the drift or diffusion returned nothing.")
    end
    return rows
  end
end

---@param draft mori.langevin.Draft
---@param diffusion table
local function add_matrix(draft, diffusion)
  local n, given = #draft.names, {}
  for _, name in ipairs(draft.names) do
    local row = diffusion[name] or {}
    row = type(row) == "table" and row[1] == nil and row or { [name] = row }
    for other in pairs(row) do
      terms.variable(draft, other, "diffusion." .. name)
    end
    for j, other in ipairs(draft.names) do
      local high, low = math.max(draft.index[name], j), math.min(draft.index[name], j)
      local output = n + high * (high - 1) // 2 + low
      if row[other] and not given[output] then
        given[output] = row[other]
        add_field(draft, output, row[other], ("diffusion.%s.%s"):format(name, other), true)
      elseif row[other] and row[other] ~= given[output] then
        door.fail("diffusion.%s.%s is not diffusion.%s.%s. The matrix is symmetric: give one of them.",
          name, other, other, name)
      end
    end
  end
end

---@param draft mori.langevin.Draft
---@param drift any
---@param diffusion any
local function add_several(draft, drift, diffusion)
  for what, fields in pairs{ drift = drift, diffusion = diffusion } do
    if type(fields) ~= "table" then
      door.fail("with several variables, %s is a table by name, as in { %s = ... }.", what, draft.names[1])
    end
    for name in pairs(fields) do
      terms.variable(draft, name, what)
    end
  end
  for i, name in ipairs(draft.names) do
    add_field(draft, i, drift[name] or 0, "drift." .. name, true)
  end
  add_matrix(draft, diffusion)
  draft.field = next(draft.functions) and joint_field(draft) or nil
end

---@param names? string[] Nil for one variable.
---@param drift any
---@param diffusion any
---@return mori.langevin.Draft
function terms.compile(names, drift, diffusion)
  local draft = { names = names or { "x" }, index = {}, factors = {}, terms = {}, known = {}, functions = {} }
  for i, name in ipairs(draft.names) do
    draft.index[name] = i
  end
  if names then
    add_several(draft, drift, diffusion)
  else
    add_field(draft, 1, drift, "drift", false)
    add_field(draft, 2, diffusion, "diffusion", false)
  end
  return draft
end

return terms
