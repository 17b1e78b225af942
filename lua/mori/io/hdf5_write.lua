-- Writes plain data to HDF5. The manual's page on files gives the layout.
--
-- Values are written a block at a time. A block is a list of values and a shape that they fill; one value has the
-- shape {}. Lists of one length add an axis, tables with the same keys split into a block for each key, and so
-- like values end up stacked in one dataset.
local door = require "mori.door"
local plain = require "mori.io.plain"
local provenance = require "mori.io.provenance"
local native = require "mori.native.hdf5"

local MOST_AXES = 8
local WHOLE_IN_A_FLOAT = 1 << 53

---@class mori.io.Node
---@field file mori.io.Handle
---@field path string
---@field attributes table<string, any> Scalars and lists of integers, written once the node is there.

local writer = { format = 1, parameters = "mori_parameters", root = "data" }

---@param shape integer[]
---@param more integer[]
---@return integer[]
local function extended(shape, more)
  return table.move(more, 1, #more, #shape + 1, { table.unpack(shape) })
end

---@param text string
---@return boolean
local function is_text(text)
  return utf8.len(text) ~= nil and not text:find("\0", 1, true)
end

---@param node mori.io.Node
local function write_attributes(node)
  for _, name in ipairs(plain.sorted_keys(node.attributes)) do
    local value = node.attributes[name]
    local list = type(value) == "table"
    local items = list and value or { value }
    native.write(node.file, node.path, name, plain.kind(items[1]), list and { #items } or {}, items)
  end
end

---@param node mori.io.Node
---@param kind string
---@param shape? integer[]
---@param items? any[]
local function create(node, kind, shape, items)
  if node.path ~= "/" then
    native.write(node.file, node.path, nil, kind, shape, items)
  end
  write_attributes(node)
end

---@param parent mori.io.Node
---@param name string
---@return mori.io.Node
local function child_of(parent, name)
  return { file = parent.file, path = parent.path:gsub("/$", "") .. "/" .. name, attributes = {} }
end

---Whether the numbers come back as they are from floats, once the whole ones are made integers again.
---@param items number[]
---@return boolean
local function whole_means_integer(items)
  for _, item in ipairs(items) do
    if (math.type(item) == "integer") ~= (math.tointeger(item) ~= nil) then
      return false
    end
  end
  return true
end

---The kind that all the values share, if any. Integers beside floats are "mixed".
---@param items any[]
---@return string?
local function common_kind(items)
  local kind, large = plain.kind(items[1]), false
  for i = 1, #items do
    local item = items[i]
    local own = math.type(item) == "float" and "real" or plain.kind(item)
    large = large or own == "integer" and (item > WHOLE_IN_A_FLOAT or item < -WHOLE_IN_A_FLOAT)
    if own ~= kind then
      if not (math.type(item) and math.type(items[1])) then
        return nil
      end
      kind = "mixed"
    end
  end
  return not (kind == "mixed" and large) and kind or nil
end

---@param items any[]
---@param trait fun(item: any): any
---@return boolean
local function agree(items, trait)
  local first = items[2] ~= nil and trait(items[1])
  for i = 2, #items do
    if trait(items[i]) ~= first then
      return false
    end
  end
  return true
end

local write_block

---A key that is no fit name gets one that is, and is kept in an attribute.
---@param key any
---@param record table
---@param taken table<string, boolean>
---@return string
local function name_for(key, record, taken)
  if type(key) == "string" and not is_text(key) then
    door.fail("the key %s is not UTF-8 text, so HDF5 cannot keep it. Rename it.", door.show(key))
  end
  local name = tostring(key):gsub("/", "_"):gsub("^%.?$", "_")
  while taken[name] or (name ~= key and record[name] ~= nil) do
    name = name .. "_"
  end
  taken[name] = true
  return name
end

---@param node mori.io.Node
---@param records table[]
---@param shape integer[]
local function write_fields(node, records, shape)
  create(node, "group")
  local taken = { [writer.parameters] = node.path == "/" }
  for _, key in ipairs(plain.sorted_keys(records[1])) do
    local name = name_for(key, records[1], taken)
    local child = child_of(node, name)
    if name ~= key then
      child.attributes.mori_key = key
    end
    write_block(child, plain.pluck(records, key), shape)
  end
end

---Each writes a block of one kind, or returns false if its values cannot be stacked.
---@type table<string, fun(node: mori.io.Node, items: any[], shape: integer[], kind: string): boolean?>
local stackers = {}

function stackers.real(node, items, shape, kind)
  create(node, kind, shape, items)
end
stackers.integer, stackers.boolean, stackers.complex = stackers.real, stackers.real, stackers.real

function stackers.mixed(node, items, shape)
  node.attributes.mori_kind = whole_means_integer(items) and "mixed" or nil
  create(node, "real", shape, items)
end

function stackers.string(node, items, shape)
  if agree(items, is_text) and is_text(items[1]) then
    return create(node, "string", shape, items)
  elseif #shape > 0 then
    return false
  end
  local bytes = {}
  for i = 1, #items[1] do
    bytes[i] = items[1]:byte(i)
  end
  node.attributes.mori_kind = "bytes"
  create(node, "integer", { #bytes }, bytes)
end

function stackers.array(node, items, shape, kind)
  local first = items[1]
  local function form(array)
    return array.type .. table.concat(array.shape, ",")
  end
  if #shape + #first.shape > MOST_AXES or not agree(items, form) then
    return false
  end
  node.attributes.mori_kind = kind == "operator" and kind or nil
  create(node, first.type, extended(shape, first.shape), items)
end
stackers.operator = stackers.array

function stackers.table(node, items, shape)
  return plain.have_same_keys(items) and write_fields(node, items, shape)
end

function stackers.object(node, items, shape)
  local records = plain.pluck(items, 3)
  if not (agree(items, function(box) return box[1] end) and plain.have_same_keys(records)) then
    return false
  end
  node.attributes.mori_class, node.attributes.mori_class_version = items[1][1], items[1][2]
  write_fields(node, records, shape)
end

function stackers.list(node, items, shape)
  if #shape == MOST_AXES or not agree(items, rawlen) then
    return false
  end
  local length, flat = #items[1], #items == 1 and items[1] or {}
  for i = 1, #items > 1 and #items or 0 do
    table.move(items[i], 1, length, (i - 1) * length + 1, flat)
  end
  node.attributes.mori_list = extended(node.attributes.mori_list or {}, { length })
  write_block(node, flat, extended(shape, { length }))
end

---Values that are not alike become the members 1, 2, ... of a group, along the first axis.
---@param node mori.io.Node
---@param items any[]
---@param shape integer[]
local function write_apart(node, items, shape)
  node.attributes.mori_kind = "items"
  create(node, "group")
  local each, rest = #items // shape[1], { table.unpack(shape, 2) }
  for i = 1, shape[1] do
    write_block(child_of(node, tostring(i)), table.move(items, (i - 1) * each + 1, i * each, 1, {}), rest)
  end
end

---@param node mori.io.Node
---@param items any[]
---@param shape integer[]
function write_block(node, items, shape)
  local kind = common_kind(items)
  if not kind or stackers[kind](node, items, shape, kind) == false then
    write_apart(node, items, shape)
  end
end

---@param path string
---@param value any
---@param parameters table?
function writer.save(path, value, parameters)
  value, parameters = plain.flatten(value, "the value"), plain.flatten(parameters, "parameters")
  local file <close> = native.create(path)
  ---@type mori.io.Node
  local root = { file = file, path = "/", attributes = { mori_format = writer.format } }
  for name, text in pairs(provenance.now()) do
    root.attributes["mori_" .. name] = is_text(text) and text or text:gsub("[%z\128-\255]", "?")
  end
  local kind = plain.kind(value)
  if kind == "table" or kind == "object" then
    write_block(root, { value }, {})
  else
    root.attributes.mori_root = writer.root
    write_attributes(root)
    write_block(child_of(root, writer.root), { value }, {})
  end
  if parameters then
    write_block(child_of(root, writer.parameters), { parameters }, {})
  end
  native.commit(file)
end

return writer
