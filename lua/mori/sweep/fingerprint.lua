-- Hashes a value with all that it can reach: tables by their sorted keys, and functions by their code, their upvalues
-- and the globals that they name. Mori's own parts and functions written in C count by name.
local door = require "mori.door"
local plain = require "mori.io.plain"
local schema = require "mori.schema"
local bytecode = require "mori.sweep.bytecode"
local files = require "mori.native.files"
local packing = require "mori.native.packing"

-- A host may leave out the debug library. Then functions cannot be hashed.
local metatable_of = debug and debug.getmetatable or getmetatable

local SCALARS = plain.scalars
local DEEPEST = 1000
-- A public function is a C closure that has its name among its upvalues.
local DOOR_UPVALUES, DOOR_NAME = 4, 2
local STANDARD = { "_G", "coroutine", "debug", "io", "math", "os", "package", "string", "table", "utf8" }

---@class mori.sweep.Hashing
---@field parts string[]
---@field seen table<any, integer>
---@field count integer Of those seen.
---@field name string
---@field keys any[] The way down, for an error.
---@field lenient? boolean Whether what cannot be hashed counts by its type alone.
---@field library? table<any, string>

local fingerprint = {}

---The names of those of Mori's modules that were loaded when a function was last met.
---@type table<table, string>
local module_names = {}

local function note_modules()
  for name, module in pairs(package.loaded) do
    module_names[module] = type(name) == "string" and name:find "^mori%." and name or module_names[module]
  end
end

---The names of the C functions and streams of the loaded modules, the standard ones first.
---@return table<any, string>
local function library_names()
  local names, modules = {}, plain.sorted_keys(package.loaded)
  table.move(STANDARD, 1, #STANDARD, #modules + 1, modules)
  for _, module in ipairs(modules) do
    local members = package.loaded[module]
    for _, key in ipairs(type(members) == "table" and module ~= "_G" and plain.sorted_keys(members) or {}) do
      local member = rawget(members, key)
      if type(member) == "function" or module == "io" then
        names[member] = ("%s.%s"):format(module, key)
      end
    end
  end
  for name in ("assert collectgarbage dofile error getmetatable ipairs load loadfile next pairs pcall print rawequal "
    .. "rawget rawlen rawset require select setmetatable tonumber tostring type warn xpcall"):gmatch "%S+" do
    names[rawget(_G, name) or name] = name
  end
  return names
end

---@param state mori.sweep.Hashing
---@param tag string
---@param bytes string
local function put(state, tag, bytes)
  state.parts[#state.parts + 1] = string.pack("<c1s4", tag, bytes)
end

---@param state mori.sweep.Hashing
---@param depth integer
---@param what string
local function refuse(state, depth, what)
  if not state.lenient then
    door.fail("a stored sweep must know when `run` changes, but %s %s, which cannot be hashed. "
      .. "Make it inside `run`, or leave out `store`.", plain.path(state.name, state.keys, depth), what)
  end
  put(state, "?", what)
end

local add

---@param state mori.sweep.Hashing
---@param key any
---@param value any
---@param depth integer
local function add_under(state, key, value, depth)
  state.keys[depth + 1] = key
  add(state, value, depth + 1)
end

---@param state mori.sweep.Hashing
---@param fields table
---@param depth integer
local function add_table(state, fields, depth)
  if plain.kind(fields) == "list" then
    put(state, "[", tostring(rawlen(fields)))
    for i = 1, rawlen(fields) do
      add_under(state, i, rawget(fields, i), depth)
    end
  else
    local keys = plain.sorted_keys(fields)
    put(state, "{", tostring(#keys))
    for _, key in ipairs(keys) do
      if not SCALARS[type(key)] then
        return refuse(state, depth, "has a " .. type(key) .. " as a key")
      end
      add(state, key, depth)
      add_under(state, key, rawget(fields, key), depth)
    end
  end
  add_under(state, "metatable", metatable_of(fields), depth)
end

---The Lua file that a literal stands for, as the name of a module or as a path.
---@param name string
---@return string?
local function source_named(name)
  if name:find "%.lua$" then
    return name
  end
  return not name:find "^mori%f[.\0]" and name:find "^[%w_.-]+$" and package.searchpath(name, package.path) or nil
end

---A file that a function requires or runs is part of that function.
---@param state mori.sweep.Hashing
---@param code mori.sweep.Code
---@param depth integer
local function add_required(state, code, depth)
  for _, name in ipairs(plain.sorted_keys(code.strings)) do
    local file = source_named(name)
    local chunk = file and loadfile(file, "t")
    if file and chunk then
      add_under(state, name, state.seen[file] and file or chunk, depth)
      state.seen[file] = 0
      add_under(state, name, package.loaded[name], depth)
    end
  end
end

---@param state mori.sweep.Hashing
---@param globals table
---@param names table<string, boolean>
---@param depth integer
local function add_globals(state, globals, names, depth)
  for _, name in ipairs(plain.sorted_keys(names)) do
    local found, value = pcall(function() return globals[name] end) -- a strict environment may raise
    add_under(state, name, found and value, depth)
    put(state, "g", type(value))
  end
end

---@param state mori.sweep.Hashing
---@param f function
---@param depth integer
local function add_function(state, f, depth)
  local code, own = bytecode.read(f), door.is_library(debug.getinfo(f, "S").source)
  put(state, "F", code.bytes)
  note_modules()
  for index = 1, debug.getinfo(f, "u").nups do
    local name, value = debug.getupvalue(f, index)
    local globals = (name == "_ENV" or value == _G) and not code.whole[index] and (code.fields[index] or {})
    local cache = own and type(value) == "table" and rawget(metatable_of(value) or {}, "__mode")
    if globals and not own then
      add_globals(state, value, globals, depth)
      if globals.require or globals.dofile or globals.loadfile then
        add_required(state, code, depth)
      end
    elseif not globals and not cache then
      add_under(state, name, value, depth)
    end
  end
end

---What a script has added to one of Mori's namespaces, such as a unit of its own.
---@param state mori.sweep.Hashing
---@param namespace any
---@param depth integer
local function add_extensions(state, namespace, depth)
  if door.class_name(namespace) ~= "mori.Namespace" then
    return
  end
  local name = tostring(namespace)
  for _, key in ipairs(plain.sorted_keys(namespace)) do
    if schema.classes[("%s.%s"):format(name, key)] then
      add_extensions(state, namespace[key], depth)
    elseif not schema.classes[name].members[key] then
      put(state, "+", ("%s.%s"):format(name, key))
      add_under(state, key, namespace[key], depth)
    end
  end
end

---The name of a public function, namespace, class or module of Mori's.
---@param value any
---@return string?
local function name_in_mori(value)
  if type(value) == "function" and debug then
    local upvalue, name = debug.getupvalue(value, DOOR_NAME)
    return upvalue == "" and type(name) == "string" and debug.getinfo(value, "u").nups == DOOR_UPVALUES and name or nil
  elseif type(value) ~= "table" then
    return nil
  elseif door.class_name(value) == "mori.Namespace" then
    return tostring(value)
  end
  return rawequal(door.find_class(rawget(value, "__name")), value) and value.__name or module_names[value]
end

---@param state mori.sweep.Hashing
---@param value any
---@param depth integer
local function add_reference(state, value, depth)
  local kind = plain.kind(value)
  local own = name_in_mori(value)
  if own then
    put(state, "m", own)
    add_extensions(state, value, depth)
  elseif kind == "array" or kind == "operator" or kind == "complex" then
    put(state, "#", files.hash(packing.pack(value)))
  elseif type(value) == "table" then
    add_table(state, value, depth)
  elseif kind == "function" and debug and debug.getinfo(value, "S").what ~= "C" then
    add_function(state, value, depth)
  else
    state.library = state.library or library_names()
    if not state.library[value] then
      return refuse(state, depth, "is a " .. (kind == "function" and "C function" or door.class_name(value) or kind))
    end
    put(state, "c", state.library[value])
  end
end

---@param state mori.sweep.Hashing
---@param value any
---@param depth integer
function add(state, value, depth)
  if SCALARS[type(value)] then
    state.parts[#state.parts + 1] = packing.pack(value)
  elseif state.seen[value] then
    put(state, "^", tostring(state.seen[value]))
  elseif depth > DEEPEST then
    refuse(state, depth, "is nested deeper than " .. DEEPEST)
  else
    state.count = state.count + 1
    state.seen[value] = state.count
    add_reference(state, value, depth)
  end
end

---@param value any
---@param name string What an error calls it.
---@param lenient? boolean Whether to pass over what cannot be hashed.
---@return string digest Of 16 bytes.
function fingerprint.of(value, name, lenient)
  local state = { parts = {}, seen = {}, count = 0, keys = {}, name = name, lenient = lenient }
  add(state, value, 0)
  return files.hash(table.concat(state.parts))
end

return fingerprint
