-- Namespaces and classes whose functions check their arguments against their annotations.
local native = require "mori.native.door"
local schema = require "mori.schema"
local types = require "mori.door.types"
local words = require "mori.door.words"

local door = {
  show = words.show,
  suggest = words.suggest,
  class_name = words.class_name,
  is_library = native.is_library,
}

---Raises an error that names the user's line and the public function that it called.
---@param format string
---@param ... any
function door.fail(format, ...)
  native.raise(select("#", ...) > 0 and format:format(...) or format)
end

---Raises unless a value is of a type.
---@param type string A type expression.
---@param value any
---@param name string What the message calls the value.
function door.check(type, value, name)
  local fault = types.fault(types.of(type), value)
  if fault then
    native.raise(types.explain(fault, name))
  end
end

---@param owner string The class of a method.
---@param member mori.schema.Member
---@return mori.schema.Entry[]
local function signature(owner, member)
  local params = member.method and { { name = "self", type = owner, doc = "" } } or {}
  return table.move(member.params, 1, #member.params, #params + 1, params)
end

---Puts a body behind the door.
---@param owner string
---@param member mori.schema.Member
---@param body function
---@return function
local function guard(owner, member, body)
  local params, wanted, masks = signature(owner, member), {}, {}
  local repeats = #params > 0 and params[#params].name == "..."
  for i, param in ipairs(params) do
    wanted[i] = types.of(param.optional and ("(%s)?"):format(param.type) or param.type)
    masks[i] = wanted[i].mask
  end
  local function check(...)
    local values, fixed = table.pack(...), repeats and #params - 1 or #params
    for i = 1, math.max(values.n, fixed) do
      local place = repeats and math.min(i, #params) or i
      local fault = wanted[place] and types.fault(wanted[place], values[i])
      if fault and i == 1 and member.method then
        door.fail("this is a method of a %s, not of %s; call it with a colon", owner, words.show(values[1]))
      elseif fault then
        local position = member.method and i - 1 or i
        native.raise(types.explain(fault, i > fixed and "argument " .. position or params[i].name or ""))
      elseif not wanted[place] and values[i] ~= nil then
        door.fail("it takes at most %d argument(s), but was also given %s", #member.params, words.show(values[i]))
      end
    end
  end
  local prefix = member.method and owner:match "[^.]*$" .. ":" or (owner:match "^mori%.(.*)" or owner) .. "."
  return native.wrap(body, prefix .. member.name, check, masks, repeats)
end

---Stores a member, behind the door if it is a public function.
---@param target table
---@param class mori.schema.Class
---@param key any
---@param value any
local function define(target, class, key, value)
  local member = class.members[key]
  rawset(target, key, member and member.params and not member.hidden and guard(class.name, member, value) or value)
end

---Loads the file that defines a member, and gives the member.
---@param target table
---@param class mori.schema.Class
---@param key any
---@return any
local function fetch(target, class, key)
  local member = class.members[key]
  if member then
    local module = require(member.module)
    if member.native then
      define(target, class, key, assert(module[key], key))
    end
  end
  return rawget(target, key)
end

---The public names of a namespace, sorted.
---@param class mori.schema.Class
---@return string[]
local function names_in(class)
  local found, names = {}, {}
  for name, member in pairs(class.members) do
    found[name] = not member.hidden or nil
  end
  for name, other in pairs(schema.classes) do
    local parent, last = name:match "^(.*)%.([^.]*)$"
    if parent == class.name and other.kind == "namespace" then
      found[last] = true
    end
  end
  for name in pairs(found) do
    names[#names + 1] = name
  end
  table.sort(names)
  return names
end

---@type table<string, table>
local made = {}

---@param class mori.schema.Class
---@return table
local function namespace_metatable(class)
  local metatable = { __name = "mori.Namespace", __namespace = class.name }
  function metatable.__index(namespace, key)
    local inner = type(key) == "string" and schema.classes[class.name .. "." .. key]
    if inner and inner.kind == "namespace" then
      rawset(namespace, key, door.namespace(inner.name))
    elseif type(key) == "string" and not class.members[key] and key:sub(1, 1) ~= "_" then
      door.fail("%s has no '%s'; %s", class.name, key, words.suggest(key, names_in(class)))
    end
    return fetch(namespace, class, key)
  end
  function metatable.__newindex(namespace, key, value)
    define(namespace, class, key, value)
  end
  function metatable.__pairs(namespace)
    local names, i = names_in(class), 0
    return function()
      i = i + 1
      return names[i], names[i] and namespace[names[i]]
    end
  end
  function metatable.__tostring()
    return class.name
  end
  if class.members.__call then
    metatable.__call = native.wrap(function(_, ...)
      return made[class.name]:__call(...)
    end, class.name:match "[^.]*$", assert, { native.kind.any }, true)
  end
  return metatable
end

---The one table of a namespace. Its members are loaded as they are first used.
---@param name string
---@return any
function door.namespace(name)
  made[name] = made[name] or setmetatable({}, namespace_metatable(schema.classes[name]))
  return made[name]
end

---Lua looks for metamethods without `__index`, so each starts as a stand-in for the real one.
---@param target table
---@param class mori.schema.Class
local function add_metamethods(target, class)
  for key, member in pairs(class.members) do
    if key:find "^__" and key ~= "__index" and member.params and rawget(target, key) == nil then
      rawset(target, key, function(...)
        require(member.module)
        return door.class(class.name)[key](...)
      end)
    end
  end
  for _, parent in ipairs(class.parents) do
    if schema.classes[parent] then
      add_metamethods(target, schema.classes[parent])
    end
  end
end

---The one metatable of a class of objects. `__name`, `__version` and `__parent` describe it.
---@param name string
---@param traits? { version: integer?, parent: string? }
---@return any
function door.class(name, traits)
  local class = schema.classes[name]
  if not made[name] then
    local methods = { __name = name }
    methods.__index = methods
    made[name] = setmetatable(methods, {
      __index = function(_, key)
        local own, parent = fetch(methods, class, key), rawget(methods, "__parent")
        if own == nil and parent then
          return door.class(parent)[key]
        end
        return own
      end,
      __newindex = function(_, key, value)
        define(methods, class, key, value)
      end,
    })
    add_metamethods(methods, class)
  end
  if traits then
    rawset(made[name], "__version", traits.version)
    rawset(made[name], "__parent", traits.parent)
  end
  return made[name]
end

---The class of objects that has this name, with its file loaded, or nil.
---@param name any
---@return table?
function door.find_class(name)
  local class = schema.classes[name]
  if class and class.kind == "object" then
    require(class.module)
    return door.class(name)
  end
end

return door
