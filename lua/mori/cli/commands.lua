---The program's commands. Each takes the words after its own name.
local door = require "mori.door"
local files = require "mori.io.files"
local mori = require "mori"
local parameters = require "mori.recipe.parameters"
local report = require "mori.cli.report"

local commands = {}

local RUN_USAGE = "Usage: mori run %s [KEY=VALUE...]"

---@param word string?
---@return boolean
local function asks_for_help(word)
  return word == "--help" or word == "-h"
end

---@return string[]
local function recipe_names()
  local names = {}
  for name in pairs(mori.recipes) do
    names[#names + 1] = name
  end
  return names
end

---@param words string[]
function commands.recipes(words)
  if words[1] and not asks_for_help(words[1]) then
    report.misuse(("recipes takes no arguments; for one recipe, see 'mori run %s --help'."):format(words[1]))
  end
  print(mori.recipes)
  print("\n'mori run NAME' runs one; 'mori run NAME --help' lists its parameters.")
end

---A built-in recipe, or the one that a file returns.
---@param name string
---@return mori.Recipe
local function find_recipe(name)
  local names = recipe_names()
  for _, known in ipairs(names) do
    if known == name:gsub("-", "_") then
      return mori.recipes[known]
    end
  end
  local path = name:find "%.lua$" and name or name .. ".lua"
  local chunk, problem = loadfile(path, "t")
  if not chunk and tostring(problem):find "^cannot " then
    report.misuse(name:find "[./]" and problem
      or ("there is no recipe '%s'; %s"):format(name, report.hint(name, names, "mori recipes")))
  end
  local recipe = (chunk or error(problem, 0))()
  if door.class_name(recipe) ~= "mori.Recipe" then
    report.misuse(("%s does not return a recipe; end it with 'return mori.recipe{ ... }'."):format(path))
  end
  return recipe
end

---@param recipe mori.Recipe
---@param words string[] Each is KEY=VALUE, with or without two dashes before it.
---@return table
local function read_parameters(recipe, words)
  local given = {}
  for _, word in ipairs(words) do
    local name, value = word:gsub("^%-%-", ""):match "^([^=]+)=(.*)$"
    if not name then
      error(("'%s' is not KEY=VALUE; write it with no spaces, as in seed=2."):format(word), 0)
    elseif given[name] ~= nil then
      error(("%s is given twice; keep one."):format(name), 0)
    end
    given[name] = parameters.parse(recipe, name, value)
  end
  return parameters.resolve(recipe, given)
end

---Makes the first of NAME, NAME-2, NAME-3 and so on that is free, so that no run replaces another.
---@param name string
---@return string
local function new_folder(name)
  local folder, count = name, 1
  while not files.make_folder(folder) do
    count = count + 1
    folder = ("%s-%d"):format(name, count)
  end
  return folder
end

---@param words string[]
function commands.run(words)
  local name = table.remove(words, 1) or report.misuse("run needs the name of a recipe; see 'mori recipes'.")
  if asks_for_help(name) then
    print(RUN_USAGE:format "NAME" .. "\n\nNAME is a file that returns a recipe, or one of:\n")
    return commands.recipes {}
  end
  local recipe = find_recipe(name)
  for _, word in ipairs(words) do
    if asks_for_help(word) then
      return print(("%s\n\n%s"):format(RUN_USAGE:format(name), recipe))
    end
  end
  local valid, p = pcall(read_parameters, recipe, words)
  if not valid then
    report.misuse(tostring(p))
  end
  p.folder = p.folder or new_folder(recipe.name)
  recipe(p)
  if not p.quiet then
    io.stdout:flush()
    io.stderr:write("The results are in ", p.folder, "\n")
  end
end

---@param words string[]
function commands.show(words)
  if #words == 0 then
    report.misuse("show needs a file, or the folder of a run.")
  elseif asks_for_help(words[1]) then
    return print "Usage: mori show FILE...\n\nSays what each stored file, or the folder of a run, holds."
  end
  for _, path in ipairs(words) do
    local results = path:gsub("/$", "") .. "/results.h5"
    local found <close> = io.open(results)
    print(mori.describe(found and results or path))
  end
end

---@param words string[]
function commands.help(words)
  local found, problem = pcall(mori.help, not asks_for_help(words[1]) and words[1] or nil)
  if not found then
    report.misuse(tostring(problem))
  end
end

return commands
