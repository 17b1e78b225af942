local door = require "mori.door"
local output = require "mori.recipe.output"
local parameters = require "mori.recipe.parameters"

---@class mori
local mori = door.namespace "mori"

---A study as a function of a table of parameters: `recipe{ tol = 1e-4, folder = "out" }` runs it and
---returns its results. Every recipe also takes `seed`, `folder` and `quiet`.
---@class mori.Recipe
---@field name string
---@field about string
---@field parameters mori.recipe.Parameter[] Its own, and then those that every recipe has.
---@field run fun(p: table, out: mori.recipe.Output): any
---@overload fun(parameters: table?): any
local Recipe = door.class "mori.Recipe"

---`{ name, default, text }`. With a default of nil, the parameter is optional.
---@class mori.recipe.Parameter
---@field [1] string
---@field [2]? any
---@field [3]? string
---@field type? string A type, as written in annotations. By default, that of the default.

---@class mori.recipe.Definition
---@field name string Letters, digits, `_` and `-`; it also names the folder of `mori run`.
---@field about? string One line on what it does.
---@field parameters? mori.recipe.Parameter[]
---@field run fun(p: table, out: mori.recipe.Output): any Does the study, and returns the results to store.

---Makes a recipe. A file that returns one can be run by `mori run FILE key=value ...`.
---@param options mori.recipe.Definition
---@return mori.Recipe
function mori.recipe(options)
  if not options.name:find "^[%w_][%w_-]*$" then
    door.fail("name is %s; use letters, digits, '_' and '-'.", door.show(options.name))
  end
  return setmetatable({
    name = options.name,
    about = options.about or "",
    parameters = parameters.declare(options.parameters or {}),
    run = options.run,
  }, Recipe --[[@as table]])
end

---What is stored: the fields of the results, and how they were made.
---@param results any
---@param record table
---@return table
local function stored_form(results, record)
  if type(results) ~= "table" or getmetatable(results) or results.recipe ~= nil or results[1] ~= nil then
    return { results = results, recipe = record }
  end
  local stored = { recipe = record }
  for key, value in pairs(results) do
    stored[key] = value
  end
  return stored
end

---@param given table?
---@return any
function Recipe:__call(given)
  local p = parameters.resolve(self, given)
  local record = { name = self.name, parameters = parameters.record(self, p), seed = p.seed, version = mori.version }
  local heading = ("mori %s\n%s\n\n"):format(mori.version, parameters.command(self, p))
  local out = output.new(p.folder, p.quiet)
  math.randomseed(p.seed)
  local results = self.run(p, out)
  output.finish(out, heading, stored_form(results, record))
  return results
end

---@return string
function Recipe:__tostring()
  return ("%s: %s\n\n%s"):format(self.name, self.about, parameters.describe(self))
end
