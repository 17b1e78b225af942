-- Reads the LuaCATS annotations of the library into the schema that lua/mori/schema.lua describes.
local syntax = dofile "lua/mori/door/syntax.lua"

local annotations = {}

---The comment lines that stand before one line of code.
---@class build.Block
---@field text string[]
---@field params mori.schema.Entry[]
---@field returns mori.schema.Entry[]
---@field private_ boolean?
---@field class mori.schema.Class?
---@field alias mori.schema.Entry?

---What is known while one file is read.
---@class build.File
---@field schema mori.Schema
---@field module string
---@field native boolean
---@field owners table<string, mori.schema.Class> The class that each local variable stands for.
---@field block build.Block

---@return build.Block
local function new_block()
  return { text = {}, params = {}, returns = {} }
end

---Takes the text that has gathered in a block.
---@param block build.Block
---@return string
local function take_text(block)
  local text = table.concat(block.text, "\n")
  block.text = {}
  return text
end

---@param name string? With `?` at its end if it is optional.
---@param rest string A type, then words.
---@return mori.schema.Entry
local function entry(name, rest)
  local _, after = syntax.parse(rest)
  local type = rest:sub(1, after - 1):match "^%s*(.-)%s*$"
  return {
    name = name and name:match "^(.-)%??$",
    type = type,
    optional = (name or ""):sub(-1) == "?" or type:sub(-1) == "?" or nil,
    doc = rest:sub(after):match "^%s*#?%s*(.-)%s*$",
  }
end

---@param schema mori.Schema
---@param name string
---@return mori.schema.Class
local function class_named(schema, name)
  schema.classes[name] = schema.classes[name]
    or { name = name, doc = "", kind = "options", parents = {}, fields = {}, members = {}, order = {} }
  return schema.classes[name]
end

---@type table<string, fun(file: build.File, rest: string)>
local tags = {}

function tags.class(file, rest)
  local name, parents = rest:gsub("^%b()%s*", ""):match "^([%w_.]+)%s*:?%s*(.*)"
  local class, doc = class_named(file.schema, name), take_text(file.block)
  if #doc > #class.doc then
    class.doc = doc
  end
  for parent in parents:gsub("%b<>", ""):gsub("%b{}", ""):gmatch "[%w_.]+" do
    table.insert(class.parents, parent)
  end
  file.block.class = class
end

function tags.field(file, rest)
  local hidden, remainder = rest:match "^(%l+)%s+(%S+%s+%S.*)"
  hidden = (hidden == "private" or hidden == "package" or hidden == "protected") or nil
  local name, type = (hidden and remainder or rest):match "^(%S+)%s+(.*)"
  local field, above = entry(name, type), take_text(file.block)
  field.doc = above ~= "" and above .. (field.doc ~= "" and " " .. field.doc or "") or field.doc
  field.module, field.hidden = file.module, hidden
  table.insert(file.block.class.fields, field)
end

function tags.alias(file, rest)
  local name, type = rest:match "^(%S+)%s*(.*)"
  local alias = type ~= "" and entry(name, type) or { name = name, type = "", doc = "" }
  alias.doc = alias.doc ~= "" and alias.doc or take_text(file.block)
  file.schema.aliases[name], file.block.alias = alias, alias
end

function tags.param(file, rest)
  table.insert(file.block.params, entry(rest:match "^(%S+)%s+(.*)"))
end

tags["return"] = function(file, rest)
  table.insert(file.block.returns, entry(nil, rest))
end

function tags.private(file)
  file.block.private_ = true
end

tags.package, tags.protected = tags.private, tags.private

---@param file build.File
---@param comment string What follows the three dashes.
local function read_comment(file, comment)
  local block = file.block
  local tag, rest = comment:match "^%s*@(%a+)%s*(.*)"
  local latest = block.returns[#block.returns] or block.params[#block.params]
  if tag then
    return tags[tag] and tags[tag](file, rest)
  elseif block.alias and comment:match "^%s*|" then
    local choice = entry(nil, comment:match "|%s*(.*)").type
    block.alias.type = block.alias.type == "" and choice or block.alias.type .. "|" .. choice
  elseif latest then
    latest.doc = latest.doc .. " " .. comment:match "^%s*(.*)"
  else
    table.insert(block.text, comment)
  end
end

---Notes `local X = door.namespace "name"` and its like.
---@param file build.File
---@param line string
local function read_owner(file, line)
  local variable, kind, name = line:match '^local ([%w_]+) = door%.(%l+)[ (]*"([%w_.]+)"'
  local class = file.block.class
  if kind == "namespace" or kind == "class" then
    class = class_named(file.schema, name)
    class.kind = kind == "class" and "object" or "namespace"
    class.module = line:find "{" and file.module or class.module or file.module
    file.owners[variable] = class
  elseif file.native and class and not class.name:find "^mori%.native" then
    file.owners[line:match "^local ([%w_]+) = {}" or ""] = class
  end
end

---The parameters of a public function, in the order of its code.
---@param block build.Block
---@param names string
---@return mori.schema.Entry[]
local function parameters(block, names)
  local annotated, params = {}, {}
  for _, param in ipairs(block.params) do
    annotated[param.name] = param
  end
  for name in names:gmatch "[%w_.]+" do
    params[#params + 1] = annotated[name] or error(("the parameter '%s' needs a ---@param"):format(name), 0)
  end
  return params
end

---Notes `function X.name(...)` and `X.name = ...`.
---@param file build.File
---@param line string
local function read_member(file, line)
  local variable, separator, name, names = line:match "^function ([%w_]+)([.:])([%w_]+)%((.-)%)"
  if not variable then
    variable, name = line:match "^([%w_]+)%.([%w_]+) = "
  end
  local class, block = file.owners[variable], file.block
  if not class then
    return
  end
  local hidden = block.private_ or name:find "^__" and true
  class.members[name] = {
    name = name,
    module = file.module,
    doc = take_text(block),
    hidden = hidden,
    native = file.native or nil,
    method = separator == ":" or nil,
    params = names and (hidden and {} or parameters(block, names)),
    returns = names and block.returns,
  }
  table.insert(class.order, name)
end

---Adds the annotations of one file to the schema.
---@param schema mori.Schema
---@param path string
---@param module string
function annotations.read(schema, path, module)
  local file = { schema = schema, module = module, native = module:find "^mori%.native%." ~= nil, owners = {} }
  file.block = new_block()
  local number = 0
  for line in io.lines(path) do
    number = number + 1
    local ok, problem = pcall(function()
      if line:find "^%-%-%-" then
        return read_comment(file, line:sub(4))
      end
      read_owner(file, line)
      read_member(file, line)
      file.block = new_block()
    end)
    if not ok then
      error(("%s:%d: %s"):format(path, number, problem), 0)
    end
  end
end

return annotations
