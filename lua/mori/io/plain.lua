-- The one encoding, behind saved files, workers' results and stored sweeps.
--
-- Plain data is booleans, numbers, strings, complex numbers, arrays, operators, tables of those, and boxes. A box
-- stands for an object: the name and version of its class, and its fields. Code is never stored: a function that an
-- object holds leaves only its name, under which `load` can be given it again.
local door = require "mori.door"
local packing = require "mori.native.packing"
local files = require "mori.native.files"

-- A table that is met many times is stored as many times, so a small value can be endless.
local TABLE_BYTES, TABLES_BETWEEN_CHECKS = 200, 1 << 18

---@alias mori.io.Box [string, integer, table]
local Box = {}

local byte = string.byte
local SCALARS = { ["nil"] = true, boolean = true, number = true, string = true }
local USERDATA = { ["mori.Array"] = "array", ["mori.Operator"] = "operator", ["mori.Complex"] = "complex" }

local plain = { deepest = 100, scalars = SCALARS }

---@param value table
---@return table? class The value's metatable, if that is one of Mori's classes.
function plain.class_of(value)
  local metatable = getmetatable(value)
  local name = metatable and not USERDATA[door.class_name(value)] and door.class_name(value)
  return name and rawequal(door.find_class(name), metatable) and metatable or nil
end

---@param list table
---@return boolean
local function is_list(list)
  local count, length = 0, rawlen(list)
  for key in next, list do
    if math.type(key) ~= "integer" or key < 1 or key > length then
      return false
    end
    count = count + 1
  end
  return count == length and count > 0
end

---@param value any Plain data.
---@return string kind integer, real, complex, boolean, string, array, operator, list, table or object.
function plain.kind(value)
  local kind = type(value)
  if kind == "number" then
    return math.type(value) == "integer" and "integer" or "real"
  elseif kind == "table" then
    return getmetatable(value) == Box and "object" or is_list(value) and "list" or "table"
  end
  return kind == "userdata" and USERDATA[door.class_name(value)] or kind
end

---Byte by byte, whatever the locale.
---@param a string
---@param b string
---@return boolean
local function bytes_precede(a, b)
  for i = 1, #a do
    local x, y = byte(a, i), byte(b, i) or -1
    if x ~= y then
      return x < y
    end
  end
  return #a < #b
end

---@param a any
---@param b any
---@return boolean
local function precedes(a, b)
  local kind = type(a)
  if kind ~= type(b) then
    return bytes_precede(kind, type(b))
  elseif kind == "string" then
    return bytes_precede(a, b)
  end
  return kind == "number" and a < b or a == false and b == true
end

---Booleans, then numbers, then strings by their bytes.
---@param fields table
---@return any[]
function plain.sorted_keys(fields)
  local keys = {}
  for key in next, fields do
    keys[#keys + 1] = key
  end
  table.sort(keys, precedes)
  return keys
end

---@param records table[]
---@param key any
---@return any[]
function plain.pluck(records, key)
  local values = {}
  for i = 1, #records do
    values[i] = records[i][key]
  end
  return values
end

---@param records any[]
---@return boolean
function plain.have_same_keys(records)
  local first, size = records[1], nil
  for _, record in ipairs(records) do
    local count = 0
    for key in next, type(record) == "table" and record or {} do
      count = count + (first[key] == nil and math.huge or 1)
    end
    if count ~= (size or count) then
      return false
    end
    size = count
  end
  return true
end

---A value's place, as Lua would write it.
---@param name string
---@param keys any[]
---@param depth integer
---@return string
function plain.path(name, keys, depth)
  for i = 1, math.min(depth, 12) do
    local key = keys[i]
    name = name .. (type(key) == "string" and key:find "^[%a_][%w_]*$" and "." .. key or "[" .. door.show(key) .. "]")
  end
  return depth > 12 and name .. "..." or name
end

---@class mori.io.Walk
---@field name string
---@field keys any[]
---@field flat table<table, table|false> The plain form of each table; false for those on the way down.
---@field sizes table<table, number> How many tables each stands for.
---@field depths table<table, integer> The deepest that each was met.
---@field tables number
---@field checked number
---@field objects integer How many are on the way down.

local flatten

---@param fields table
---@param walk mori.io.Walk
---@param depth integer
---@return table fields A copy, if anything in it had to change.
local function flatten_fields(fields, walk, depth)
  local changes = getmetatable(fields) ~= nil and {} or nil
  for key, item in next, fields do
    if not SCALARS[type(key)] then
      door.fail("%s has a %s as a key, which cannot be stored.", plain.path(walk.name, walk.keys, depth), type(key))
    elseif not SCALARS[type(item)] then
      walk.keys[depth + 1] = key
      local flat = flatten(item, walk, depth + 1)
      if not rawequal(flat, item) then
        changes = changes or {}
        changes[key] = flat
      end
    end
  end
  if not changes then
    return fields
  end
  for key, item in next, fields do
    changes[key] = changes[key] or item
  end
  return changes
end

---@param walk mori.io.Walk
---@param tables number
local function count_tables(walk, tables)
  walk.tables = walk.tables + tables
  if walk.tables > walk.checked + TABLES_BETWEEN_CHECKS then
    files.check_memory(walk.tables * TABLE_BYTES, "storing " .. walk.name)
    walk.checked = walk.tables
  end
end

---@param value any
---@param walk mori.io.Walk
---@param depth integer
---@return any
function flatten(value, walk, depth)
  if type(value) == "function" and walk.objects > 0 then
    return setmetatable({ "function", 1, { name = walk.keys[depth] } }, Box)
  elseif type(value) ~= "table" then
    if not SCALARS[type(value)] and not USERDATA[door.class_name(value)] then
      door.fail("%s is a %s, and only data can be stored. Leave it out, or keep its values in its place.",
        plain.path(walk.name, walk.keys, depth), door.class_name(value) or type(value))
    end
    return value
  elseif walk.flat[value] == false or depth >= plain.deepest then
    door.fail("%s %s, so it cannot be stored.", plain.path(walk.name, walk.keys, depth),
      depth < plain.deepest and "is a table that contains itself" or "is nested deeper than " .. plain.deepest)
  elseif walk.flat[value] and depth <= walk.depths[value] then
    count_tables(walk, walk.sizes[value])
    return walk.flat[value]
  end
  local class, before, objects = plain.class_of(value), walk.tables, walk.objects
  walk.flat[value], walk.objects = false, class and objects + 1 or objects
  count_tables(walk, 1)
  local fields = flatten_fields(class and class.__store and class.__store(value) or value, walk, depth)
  walk.flat[value] = class and setmetatable({ class.__name, class.__version or 1, fields }, Box) or fields
  walk.sizes[value], walk.depths[value], walk.objects = walk.tables - before, depth, objects
  return walk.flat[value]
end

---The plain form of a value, which shares what needs no change. Metatables other than Mori's are dropped.
---@param value any
---@param name string What an error calls it.
---@return any
function plain.flatten(value, name)
  local walk = { name = name, keys = {}, flat = {}, sizes = {}, depths = {}, tables = 0, checked = 0, objects = 0 }
  return flatten(value, walk, 0)
end

---@param name any
---@return function
local function absent_function(name)
  return function()
    door.fail("the function %s was not stored, since code never is. Give it to mori.load: functions = { [%s] = ... }.",
      door.show(name), door.show(name))
  end
end

---@param box mori.io.Box
---@param functions? table What the user gave to `load`.
---@return table|function
function plain.restore(box, functions)
  local name, version, fields = box[1], box[2], box[3]
  if name == "function" and type(fields) == "table" then
    return functions and functions[fields.name] or absent_function(fields.name)
  end
  local class = not USERDATA[name] and door.find_class(name) or nil
  if not class or math.type(version) ~= "integer" or type(fields) ~= "table" then
    door.fail("the stored data holds a %s, which this version of Mori does not know.", door.show(name))
  elseif version > (class.__version or 1) then
    door.fail("the stored %s is of version %d, which a later Mori wrote. Update Mori.", name, version)
  end
  ---@cast class table
  return class.__restore and class.__restore(fields, version) or setmetatable(fields, class)
end

---@param value any
---@param name string What an error calls it.
---@return string
function plain.encode(value, name)
  return packing.pack(SCALARS[type(value)] and value or plain.flatten(value, name))
end

---@param bytes string
---@param first? integer
---@param functions? table
---@return any value
---@return integer next Where the following value starts.
function plain.decode(bytes, first, functions)
  return packing.unpack(bytes, first or 1, function(box)
    return plain.restore(box, functions)
  end)
end

return plain
