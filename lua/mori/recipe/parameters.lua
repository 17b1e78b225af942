---A recipe's parameters: declared, checked, read from a command line and written back as one.
local door = require "mori.door"
local format = require "mori.help.format"

local parameters = {}

---@type mori.recipe.Parameter[]
local BUILT_IN = {
  { "seed", 1, "Seed of all random numbers.", type = "mori.Seed" },
  { "folder", nil, "Where the results, the figures and the report go.", type = "string" },
  { "quiet", false, "Print nothing.", type = "boolean" },
}
---They change where the results go, not what they are.
local UNRECORDED = { folder = true, quiet = true }

---@param value any
---@return boolean
local function is_list(value)
  return type(value) == "table" and not getmetatable(value) and #value > 0
end

---@param default any
---@return string
local function type_of(default)
  local kind = type(default)
  if kind == "number" or kind == "string" or kind == "boolean" then
    return kind
  end
  return is_list(default) and type_of(default[1]) .. "[]" or "any"
end

---@param declared mori.recipe.Parameter[]
---@param name any
---@return mori.recipe.Parameter?
local function find(declared, name)
  for _, parameter in ipairs(declared) do
    if parameter[1] == name then
      return parameter
    end
  end
end

---The whole list, with every type filled in and every default checked.
---@param own mori.recipe.Parameter[]
---@return mori.recipe.Parameter[]
function parameters.declare(own)
  local declared = {}
  for i, parameter in ipairs(own) do
    local name, default = parameter[1], parameter[2]
    if not name:find "^[%a_][%w_]*$" or find(declared, name) then
      door.fail("parameter %d is called %s; give each a Lua name of its own.", i, door.show(name))
    end
    declared[i] = { name, default, parameter[3] or "", type = parameter.type or type_of(default) }
    if default ~= nil then
      door.check(declared[i].type, default, "the default of " .. name)
    end
  end
  for _, parameter in ipairs(BUILT_IN) do
    declared[#declared + 1] = not find(declared, parameter[1]) and parameter or nil
  end
  return declared
end

---@param recipe mori.Recipe
---@param name any
---@return mori.recipe.Parameter
local function named(recipe, name)
  local names = {}
  for i, parameter in ipairs(recipe.parameters) do
    names[i] = parameter[1]
  end
  local parameter = find(recipe.parameters, name)
  if not parameter then
    door.fail("%s has no parameter %s; %s", recipe.name, door.show(name), door.suggest(name, names))
  end
  return parameter --[[@as mori.recipe.Parameter]]
end

---A list is copied, so that a run cannot change the default of the next.
---@param value any
---@return any
local function fresh(value)
  if not is_list(value) then
    return value
  end
  local copy = {}
  for key, item in pairs(value) do
    copy[key] = fresh(item)
  end
  return copy
end

---@param recipe mori.Recipe
---@param given table?
---@return table p Checked, and with the defaults filled in.
function parameters.resolve(recipe, given)
  door.check("table?", given, "the argument of " .. recipe.name)
  local p = {}
  for _, parameter in ipairs(recipe.parameters) do
    p[parameter[1]] = fresh(parameter[2])
  end
  for name, value in pairs(given or {}) do
    door.check(named(recipe, name).type, value, name)
    p[name] = value
  end
  if p.folder == "" then
    door.fail("folder is empty; name one, or leave it out.")
  end
  return p
end

---@param wanted string A type.
---@param value any
---@return boolean
local function fits(wanted, value)
  return (pcall(door.check, wanted, value, "value"))
end

---@param word string
---@return boolean|number|string
local function scalar(word)
  if word == "true" or word == "false" then
    return word == "true"
  end
  return tonumber(word) or word
end

---Every value that the text could mean, the likeliest first. None comes from running it.
---@param word string
---@return any[]
local function readings(word)
  local inner = word:match "^%s*{(.*)}%s*$" or word:match "^%s*%[(.*)%]%s*$"
  local values, words, numeric = {}, {}, true
  for item in ((inner or word) .. ","):gmatch "%s*(.-)%s*," do
    words[#words + 1], values[#values + 1] = item, scalar(item)
    numeric = numeric and tonumber(item) ~= nil
  end
  if numeric and (inner or #values > 1) then
    return { values, word, words }
  end
  return { scalar(word), word, values, words }
end

---The value that `name=word` stands for.
---@param recipe mori.Recipe
---@param name string
---@param word string
---@return any
function parameters.parse(recipe, name, word)
  local wanted = named(recipe, name).type --[[@as string]]
  local candidates = readings(word)
  for _, value in ipairs(candidates) do
    if fits(wanted, value) then
      local counts = math.type(value) == "float" and not fits(wanted, value + 0.5)
      return counts and math.tointeger(value) or value
    end
  end
  local listed = wanted:find "%[%]$" and type(candidates[1]) ~= "table"
  return door.check(wanted, candidates[listed and 3 or 1], name)
end

---The shortest text that reads back as this value; nil if a command line cannot hold it.
---@param value any
---@return string?
local function spell(value)
  if math.type(value) == "float" then
    local short = ("%.15g"):format(value)
    return tonumber(short) == value and short or ("%.17g"):format(value)
  elseif is_list(value) then
    local items = {}
    for i, item in ipairs(value) do
      items[i] = type(item) ~= "table" and spell(item) or nil
      if not items[i] or items[i]:find "," then
        return nil
      end
    end
    return table.concat(items, ",")
  end
  return type_of(value) ~= "any" and tostring(value) or nil
end

---The parameters that decide the results, as data. Code is never stored.
---@param recipe mori.Recipe
---@param p table
---@return table
function parameters.record(recipe, p)
  local function as_data(value)
    if type(value) ~= "table" or getmetatable(value) and not getmetatable(value).__call then
      return type(value) == "function" and "(a function)" or value
    end
    local copy = {}
    for key, item in pairs(value) do
      copy[key] = as_data(item)
    end
    return copy
  end
  local record = {}
  for _, parameter in ipairs(recipe.parameters) do
    if not UNRECORDED[parameter[1]] then
      record[parameter[1]] = as_data(p[parameter[1]])
    end
  end
  return record
end

---The shell command that repeats a run.
---@param recipe mori.Recipe
---@param p table
---@return string
function parameters.command(recipe, p)
  local words, unspelt = { "mori run", recipe.name }, {}
  for _, parameter in ipairs(recipe.parameters) do
    local name = parameter[1]
    local word = spell(p[name])
    if word and not UNRECORDED[name] then
      words[#words + 1] = name .. "=" .. (word:find "^[%w_.,+/-]+$" and word or "'" .. word:gsub("'", [['\'']]) .. "'")
    elseif not word and p[name] ~= nil then
      unspelt[#unspelt + 1] = name
    end
  end
  words[#words + 1] = unspelt[1] and "  # and, as in results.h5: " .. table.concat(unspelt, ", ")
  return table.concat(words, " ")
end

---`name=default`, as a command line would give it.
---@param parameter mori.recipe.Parameter
---@return string
function parameters.with_default(parameter)
  return parameter[1] .. "=" .. (parameter[2] == nil and "" or spell(parameter[2]) or "...")
end

---A table of the parameters, their defaults and their meanings.
---@param recipe mori.Recipe
---@return string
function parameters.describe(recipe)
  local rows = {}
  for i, parameter in ipairs(recipe.parameters) do
    rows[i] = { parameters.with_default(parameter), format.meaning(parameter[3], parameter.type) }
  end
  return format.columns(rows)
end

return parameters
