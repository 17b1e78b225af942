---Completes names, fields, option keys and their values. It runs none of the user's code.
local catalog = require "mori.help.catalog"
local context = require "mori.cli.context"
local door = require "mori.door"
local format = require "mori.help.format"

local complete = {}

local MOST_SHOWN = 200

---Ways to finish a word: what the list shows, and what follows it when it is the only one.
---@alias mori.cli.Choices table<string, string>

---The name at the end of some code, with its fields and numeric indices: `a.b[1]:c`.
---@param code string
---@return string
local function last_path(code)
  local masked = code:gsub("%[%d+%]", function(index)
    return ("_"):rep(#index)
  end):gsub("%.%.", "  ")
  return code:sub(#code - #masked:reverse():match "^[%w_.:]*" + 1)
end

---@param value any
---@return boolean
local function is_ours(value)
  return (door.class_name(value) or ""):find "^mori%." ~= nil
end

---Where a value's missing keys are looked up, unless that takes a call.
---@param value any
---@return table?
local function fallback(value)
  local metatable = getmetatable(value)
  local index = type(metatable) == "table" and rawget(metatable, "__index")
  return type(index) == "table" and index ~= value and index or nil
end

---@param value any
---@param key string|integer
---@return any
local function field(value, key)
  if is_ours(value) then
    local found, item = pcall(function()
      return value[key]
    end)
    return found and item or nil
  end
  local own = type(value) == "table" and rawget(value, key)
  return own or fallback(value) and field(fallback(value), key)
end

---The value that a path stands for, if any.
---@param path string
---@return any
function complete.resolve(path)
  local value = _G
  for key in path:gmatch "[%w_]+" do
    value = value and field(value, math.tointeger(key) or key)
  end
  return value
end

---@param value any
---@param methods boolean Whether only functions are wanted.
---@param choices mori.cli.Choices
---@return mori.cli.Choices
local function add_keys(value, methods, choices)
  local topic = catalog.topic_of(value) or catalog.type_named(door.class_name(value))
  if topic and topic.class then
    for _, member in ipairs(catalog.members(topic.name)) do
      choices[catalog.key(member)] = methods == (member.member and member.member.method or false) and "" or nil
    end
  end
  for _, entry in ipairs(topic and type(value) == "userdata" and not methods and catalog.fields(topic.name) or {}) do
    choices[entry.name] = ""
  end
  if type(value) == "table" then
    for key, item in door.class_name(value) == "mori.recipes" and pairs(value) or next, value do
      choices[tostring(key)] = type(key) == "string" and (not methods or type(item) == "function") and "" or nil
    end
  end
  return not topic and fallback(value) and add_keys(fallback(value), methods, choices) or choices
end

---The fields of the tables that a type allows; a list's or a tuple's are under "[integer]".
---@param nodes mori.door.Node[]
---@return table<string, mori.door.Node[]>
local function fields_of(nodes)
  local fields = {}
  local function add(name, type)
    name = name:find "^%[" and "[integer]" or name
    fields[name] = catalog.choices(type, fields[name])
  end
  for _, node in ipairs(nodes) do
    local topic = catalog.type_named(node.name)
    local options = topic and topic.class.kind == "options"
    for _, entry in ipairs(options and catalog.fields(node.name) or node.fields or {}) do
      add(entry.name, entry.type or entry.node)
    end
    for _, part in ipairs(node) do
      add("[integer]", part)
    end
  end
  return fields
end

---The type of one argument of the function that the code ends with.
---@param code string
---@param position integer
---@return mori.door.Node[]
local function argument_type(code, position)
  local callee = complete.resolve(last_path(code:gsub("%s+$", "")))
  if door.class_name(callee) == "mori.Recipe" then
    local fields = {}
    for i, parameter in ipairs(callee.parameters) do
      fields[i] = { name = parameter[1], type = parameter.type }
    end
    return { { form = "record", fields = fields } }
  end
  local topic = catalog.topic_of(callee)
  local param = topic and topic.member and topic.member.params[position]
  return param and catalog.choices(param.type) or {}
end

---The type of the value that starts at the end of `code`, inside the first `depth` open brackets.
---@param levels mori.cli.Level[]
---@param depth integer
---@param code string
---@return mori.door.Node[]
local function expected(levels, depth, code)
  local level = levels[depth]
  local item = level and code:sub(level.item) or code
  local key = item:match "^%s*([%w_]+)%s*=%s*$"
  if not level or item:find "%S" and not key then
    return argument_type(code, 1)
  elseif level.bracket == "(" then
    return argument_type(level.before, level.commas + 1)
  end
  return fields_of(expected(levels, depth - 1, level.before))[key or "[integer]"] or {}
end

---@param choices mori.cli.Choices
---@param word string
---@return string[]
local function matching(choices, word)
  local names = {}
  for name in pairs(choices) do
    local hidden = name:find "^[_[]" and not word:find "^_"
    names[#names + 1] = name:sub(1, #word) == word and not hidden and name or nil
  end
  table.sort(names)
  return names
end

---@param code string
---@return mori.cli.Choices
---@return string word The part that is typed already.
local function choices_for(code)
  local here, choices = context.at_end(code), {}
  local levels, level = here.levels, here.levels[#here.levels]
  if here.quote then
    for _, node in ipairs(expected(levels, #levels, code:sub(1, -#here.quoted - 2))) do
      choices[tostring(node.value)] = type(node.value) == "string" and here.quote or nil
    end
    return choices, here.quoted
  end
  local word = code:reverse():match "^[%w_]*":reverse()
  if level and level.bracket == "{" and code:find("^%s*[%w_]*$", level.item) then
    for key in pairs(fields_of(expected(levels, #levels - 1, level.before))) do
      choices[key] = not level.keys[key] and " = " or nil
    end
  end
  local path = last_path(code:sub(1, #code - #word))
  return matching(choices, word)[1] and choices or add_keys(complete.resolve(path), path:sub(-1) == ":", {}), word
end

---What Tab does at the end of some code.
---@param code string
---@return string? insertion
---@return string? listing
function complete.code(code)
  if ("\n" .. code):find "\n%s*$" then
    return "  "
  end
  local choices, word = choices_for(code)
  local names = matching(choices, word)
  if #names <= 1 then
    return names[1] and names[1]:sub(#word + 1) .. choices[names[1]]
  end
  local shared = #word
  while names[1]:byte(shared + 1) == names[#names]:byte(shared + 1) do
    shared = shared + 1
  end
  if shared > #word then
    return names[1]:sub(#word + 1, shared)
  end
  return nil, #names <= MOST_SHOWN and format.grid(names) or ("(%d names)"):format(#names)
end

return complete
