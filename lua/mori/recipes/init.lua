local door = require "mori.door"
local schema = require "mori.schema"

---@class mori
local mori = door.namespace "mori"

local names, known = {}, {}
for _, module in ipairs(schema.modules) do
  local name = module:match "^mori%.recipes%.([^.]+)$"
  if name then
    names[#names + 1], known[name] = name, module
  end
end
table.sort(names)

local shelf = { __name = "mori.recipes" }

---@param name any
---@return mori.Recipe
function shelf.__index(_, name)
  if not known[name] then
    door.fail("there is no recipe %s; %s", door.show(name), door.suggest(name, names))
  end
  return (require(known[name]))
end

---@param recipes table
---@return fun(): string?, mori.Recipe?
function shelf.__pairs(recipes)
  local i = 0
  return function()
    i = i + 1
    return names[i], names[i] and recipes[names[i]]
  end
end

---@param recipes table
---@return string
function shelf.__tostring(recipes)
  local rows = {}
  for name, recipe in pairs(recipes) do
    rows[#rows + 1] = { name, recipe.about }
  end
  return require("mori.help.format").columns(rows)
end

---The built-in recipes, by name. Printing this lists them.
---@type table<string, mori.Recipe>
mori.recipes = setmetatable({}, shelf)
