-- Turns type expressions into checks.
local native = require "mori.native.door"
local schema = require "mori.schema"
local syntax = require "mori.door.syntax"
local words = require "mori.door.words"

local kind, kinds = native.kind, native.kinds

local types = {}

---Why a value was refused.
---@class mori.door.Fault
---@field path any[] The keys that lead to it, innermost first.
---@field word fun(place: string): string

---A value fits if one of its kinds is in `mask`, or if `inspect` passes it.
---@class mori.door.Type
---@field wanted string[] What fits, in words.
---@field mask integer
---@field choices? string[] The strings that fit.
---@field inspect? fun(value: any): boolean, mori.door.Fault? A fault says that the value is of this sort, but flawed.

---@type table<string, mori.door.Type>
local named = {}
for name, plain in pairs {
  ["nil"] = { nil, kind["nil"] },
  ["function"] = { "a function", kind["function"] },
  any = { "a value", kind.any },
  boolean = { "true or false", kind.boolean },
  string = { "a string", kind.string },
  table = { "a table", kind.table },
  number = { "a finite number", kind.finite },
  integer = { "a whole number", kind.integer },
  ["mori.Float"] = { "a number", kind.float },
  ["mori.Positive"] = { "a finite number above 0", kind.positive },
  ["mori.NonNegative"] = { "a finite number, 0 or more", kind.nonnegative },
  ["mori.Count"] = { "a whole number, 1 or more", kind.count },
  ["mori.Index"] = { "an index, from 1", kind.count },
  ["mori.Array"] = { "an array", kind.array },
  ["mori.ArrayLike"] = { "an array", kind.array | kind.table },
  ["mori.Operator"] = { "an operator", kind.operator },
  ["mori.OperatorLike"] = { "an operator", kind.operator | kind.array | kind.table },
  ["mori.Complex"] = { "a complex number", kind.complex },
} do
  named[name] = { wanted = { plain[1] }, mask = plain[2] }
end

---@param word fun(place: string): string
---@return false, mori.door.Fault
local function flaw(word)
  return false, { path = {}, word = word }
end

---@param type mori.door.Type
---@param value any
---@return mori.door.Fault?
function types.fault(type, value)
  if kinds(value) & type.mask ~= 0 then
    return nil
  end
  local fits, fault = false, nil
  if type.inspect then
    fits, fault = type.inspect(value)
  end
  return not fits and (fault or select(2, flaw(function(place)
    local wanted = words.list(type.wanted, "or")
    if value == nil then
      return ("%s is missing; it must be %s"):format(place, wanted)
    end
    local best, near = words.nearest(tostring(kinds(value) & kind.string ~= 0 and value), type.choices or {})
    local hint = near and kinds(value) & kind.string ~= 0 and ("; did you mean '%s'?"):format(best) or ""
    return ("%s must be %s, not %s%s"):format(place, wanted, words.show(value), hint)
  end))) or nil
end

---The fault, if any, of one entry of a table.
---@param type mori.door.Type
---@param key any
---@param value any
---@return mori.door.Fault?
local function entry_fault(type, key, value)
  local fault = kinds(value) & type.mask == 0 and types.fault(type, value) or nil
  if fault then
    table.insert(fault.path, key)
  end
  return fault
end

---What a table may hold.
---@class mori.door.Layout
---@field fields table<any, mori.door.Type>
---@field required any[]
---@field names string[]
---@field numbered? mori.door.Type Any entry of its list part.
---@field keyed? mori.door.Type Any other entry under a name.

---@param layout mori.door.Layout
---@param key any
---@param class string?
---@return false, mori.door.Fault
local function stray(layout, key, class)
  return flaw(function(place)
    local where = place ~= "" and " in " .. place or ""
    if class then
      return ("%s cannot be a %s"):format(place ~= "" and place or "the argument", class)
    elseif type(key) == "string" and #layout.names > 0 then
      return ("unknown option %s%s; %s"):format(words.show(key), where, words.suggest(key, layout.names))
    end
    local cure = layout.numbered and "a list has the keys 1, 2, 3 and so on, with no holes"
      or #layout.names > 0 and "give each option by name: " .. words.list(layout.names, "or")
      or "it is one too many"
    return ("unexpected entry at key %s%s; %s"):format(words.show(key), where, cure)
  end)
end

---@param layout mori.door.Layout
---@param value any
---@return boolean, mori.door.Fault?
local function inspect_table(layout, value)
  if type(value) ~= "table" then
    return false
  end
  local length = rawlen(value)
  for key, item in next, value do
    local listed = math.type(key) == "integer" and key >= 1 and key <= length
    local wanted = layout.fields[key] or (listed and layout.numbered) or (type(key) == "string" and layout.keyed)
    if not wanted then
      return stray(layout, key, words.class_name(value))
    end
    local fault = entry_fault(wanted, key, item)
    if fault then
      return false, fault
    end
  end
  for key = 1, layout.numbered and length or 0 do
    if rawget(value, key) == nil then
      return stray(layout, length)
    end
  end
  for _, key in ipairs(layout.required) do
    local fault = value[key] == nil and entry_fault(layout.fields[key], key, nil)
    if fault then
      return false, fault
    end
  end
  return true
end

---@type fun(node: mori.door.Node): mori.door.Type
local compile

---@param fields { name: any, optional: boolean?, node: mori.door.Node }[]
---@return mori.door.Layout
local function layout_of(fields)
  local layout, optional, order = { fields = {}, required = {}, names = {} }, {}, {}
  for _, field in ipairs(fields) do
    local key = tonumber(field.name:match "^%[(%d+)%]$") or field.name:match '^%["(.*)"%]$' or field.name
    if key == "[integer]" or key == "[number]" then
      layout.numbered = compile(field.node)
    elseif key == "[string]" or key == "[any]" then
      layout.keyed = compile(field.node)
    else
      order[#order + 1] = not layout.fields[key] and key or nil
      layout.fields[key], optional[key] = compile(field.node), field.optional
    end
  end
  for _, key in ipairs(order) do
    layout.required[#layout.required + 1] = not optional[key] and key or nil
    layout.names[#layout.names + 1] = type(key) == "string" and key or nil
  end
  return layout
end

---A type of tables. Its fields are compiled on first use, since they may mention the type itself.
---@param wanted string
---@param fields fun(): table[]
---@return mori.door.Type
local function table_type(wanted, fields)
  local layout
  local function inspect(value)
    layout = layout or layout_of(fields())
    return inspect_table(layout, value)
  end
  return { wanted = { wanted }, mask = 0, inspect = inspect }
end

---The fields of a class, its ancestors' first.
---@param name string
---@param into? mori.schema.Entry[]
---@return mori.schema.Entry[]
function types.fields(name, into)
  local class, fields = schema.classes[name], into or {}
  for _, parent in ipairs(class and class.parents or {}) do
    types.fields(parent, fields)
  end
  return table.move(class and class.fields or {}, 1, class and #class.fields or 0, #fields + 1, fields)
end

---@param name string?
---@param ancestor string
---@return boolean
local function descends(name, ancestor)
  for _, parent in ipairs(name ~= ancestor and schema.classes[name] and schema.classes[name].parents or {}) do
    if descends(parent, ancestor) then
      return true
    end
  end
  return name == ancestor
end

---@param class mori.schema.Class
---@return mori.door.Type
local function class_type(class)
  local as_table = table_type("a table", function()
    local fields = {}
    for i, field in ipairs(types.fields(class.name)) do
      fields[i] = { name = field.name, optional = field.optional, node = syntax.parse(field.type) }
    end
    return fields
  end)
  local function inspect(value)
    if type(value) == "table" and descends(words.class_name(value), class.name) then
      return true
    elseif class.kind == "options" then
      return as_table.inspect(value)
    end
    return false
  end
  return { wanted = { class.kind == "options" and "a table" or "a " .. class.name }, mask = 0, inspect = inspect }
end

---@type table<string, fun(node: mori.door.Node): mori.door.Type>
local forms = {}

function forms.name(node)
  local name = node.name --[[@as string]]
  if not named[name] then
    local alias, class = schema.aliases[name], schema.classes[name]
    named[name] = alias and types.of(alias.type) or class and class_type(class) or named.any
  end
  return named[name]
end

function forms.literal(node)
  local function inspect(value)
    return value == node.value
  end
  local choices = type(node.value) == "string" and { node.value } or nil
  return { wanted = { words.show(node.value) }, mask = 0, inspect = inspect, choices = choices }
end

function forms.union(node)
  local union, inspected, said = { wanted = {}, mask = 0, choices = {} }, {}, {}
  for _, part in ipairs(node) do
    local type = compile(part)
    union.mask = union.mask | type.mask
    inspected[#inspected + 1] = type.inspect
    table.move(type.choices or {}, 1, #(type.choices or {}), #union.choices + 1, union.choices)
    for _, phrase in ipairs(type.wanted) do
      union.wanted[#union.wanted + 1], said[phrase] = not said[phrase] and phrase or nil, true
    end
  end
  -- Of several faults, the one that lies deepest shows best what was meant.
  function union.inspect(value)
    local deepest
    for _, inspect in ipairs(inspected) do
      local fits, fault = inspect(value)
      if fits then
        return true
      end
      deepest = fault and (not deepest or #fault.path > #deepest.path) and fault or deepest
    end
    return false, deepest
  end
  return union
end

function forms.list(node)
  local list = table_type("a list", function()
    return { { name = "[integer]", node = node[1] } }
  end)
  local function inspect(value)
    if kinds(value) & kind.array == 0 then
      return list.inspect(value)
    end
    local element = compile(node[1])
    for index = 1, #value do
      local fault = entry_fault(element, index, value[index])
      if fault then
        return false, fault
      end
    end
    return true
  end
  return { wanted = list.wanted, mask = 0, inspect = inspect }
end

function forms.tuple(node)
  return table_type(#node == 2 and "a pair" or ("a list of %d"):format(#node), function()
    local fields = {}
    for i, part in ipairs(node) do
      fields[i] = { name = ("[%d]"):format(i), node = part }
    end
    return fields
  end)
end

function forms.record(node)
  return table_type("a table", function()
    return node.fields
  end)
end

function forms.map(node)
  local function inspect(value)
    if type(value) ~= "table" then
      return false
    end
    local keys, items = compile(node[1]), compile(node[2])
    for key, item in next, value do
      if types.fault(keys, key) then
        return flaw(function(place)
          return ("each key of %s must be %s, not %s"):format(place, words.list(keys.wanted, "or"), words.show(key))
        end)
      end
      local fault = entry_fault(items, key, item)
      if fault then
        return false, fault
      end
    end
    return true
  end
  return { wanted = { "a table" }, mask = 0, inspect = inspect }
end

---@type table<mori.door.Node|string, mori.door.Type>
local compiled = {}

function compile(node)
  compiled[node] = compiled[node] or forms[node.form](node)
  return compiled[node]
end

---The check for a type expression.
---@param text string
---@return mori.door.Type
function types.of(text)
  compiled[text] = compiled[text] or compile((syntax.parse(text)))
  return compiled[text]
end

---A fault as a sentence. The keys of a table that is called "options" stand alone.
---@param fault mori.door.Fault
---@param name string
---@return string
function types.explain(fault, name)
  local place = name == "options" and "" or name
  for i = #fault.path, 1, -1 do
    local key = fault.path[i]
    if type(key) == "string" then
      place = place == "" and key or place .. "." .. key
    else
      place = ("%s[%s]"):format(place == "" and "entry " or place, words.show(key))
    end
  end
  return (fault.word(place):gsub("^ ", "the argument "))
end

return types
