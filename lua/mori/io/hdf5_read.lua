-- Reads HDF5: what hdf5_write stacked is taken apart again, and other programs' groups become tables.
local mori = require "mori"
local door = require "mori.door"
local writer = require "mori.io.hdf5_write"
local plain = require "mori.io.plain"
local slab = require "mori.io.slab"
local files = require "mori.native.files"
local native = require "mori.native.hdf5"

-- Links can make a few groups look like very many.
local MOST_REVISITS = 10000
local TABLE_BYTES = 100

---An open file.
---@class mori.io.Hdf5
---@field name string
---@field file mori.io.Handle
---@field functions? table
---@field raw? boolean Whether Mori's own attributes are ignored.
---@field visits table<integer, boolean>
---@field revisits integer
local Reader = {}
Reader.__index = Reader

---Closes the file.
function Reader:__close()
  local _ <close> = self.file
end

---@param path string
---@param sound any
function Reader:require(path, sound)
  if not sound then
    door.fail("%s: '%s' is damaged: it does not agree with its attributes.", self.name, path)
  end
end

---@param path string
---@param name string
---@return string
function Reader.join(path, name)
  return (path == "/" and path or path .. "/") .. name
end

---@param shape integer[]
---@return integer
local function size_of(shape)
  local size = 1.0
  for _, extent in ipairs(shape) do
    size = size * extent
  end
  files.check_memory(size * TABLE_BYTES, "a list in the file")
  return math.floor(size)
end

---Groups a flat list into lists, for each of the axes from the last to `first`.
---@param items any[]
---@param shape integer[]
---@param first integer
---@return any[]
local function nest(items, shape, first)
  for axis = #shape, first, -1 do
    local lists, length = {}, shape[axis]
    for i = 1, size_of { table.unpack(shape, 1, axis - 1) } do
      lists[i] = #items == length and i == 1 and items or table.move(items, (i - 1) * length + 1, i * length, 1, {})
    end
    items = lists
  end
  return items
end

---A dataset, attribute or field as any program wrote it.
---@param path string
---@param attribute? string
---@param field? string
---@param slice? (integer|integer[])[]
---@return any
function Reader:foreign(path, attribute, field, slice)
  local kind, shape = native.inspect(self.file, path, attribute, field)
  if kind == "record" and not attribute and not field then
    local record = {}
    for _, name in ipairs(native.members(self.file, path)) do
      record[name] = self:foreign(path, nil, name, slice)
    end
    return record
  elseif kind == "record" or kind == "other" then
    door.fail("%s: '%s' holds neither numbers nor text. Load the others, each with dataset = its path.", self.name,
      attribute or field and path .. ":" .. field or path)
  elseif #shape == 0 or kind == "string" or kind == "ragged" then
    if slice then
      door.fail("%s: '%s' is not an array of numbers, so it cannot be sliced.", self.name, path)
    end
    return nest(native.read_list(self.file, path, attribute, field), shape, 1)[1]
  elseif slice then
    local part = slab.of(slice, shape)
    return slab.shaped(native.read_array(self.file, path, nil, field, part.start, part.step, part.count), part)
  end
  return native.read_array(self.file, path, attribute, field)
end

---Mori's attributes of an object, without their prefix.
---@param path string
---@return table<string, any>
function Reader:marks(path)
  local marks = {}
  for _, name in ipairs(native.attributes(self.file, path)) do
    local mark = name:match "^mori_(.+)"
    if mark then
      local values = native.read_list(self.file, path, name)
      marks[mark] = mark == "list" and values or values[1]
    end
  end
  return marks
end

---The arrays that are stacked along the first `depth` axes of one.
---@param array mori.Array
---@param depth integer
---@return mori.Array[]
local function unstack(array, depth)
  if depth == 0 then
    return { array }
  end
  local shape, items = array.shape, {}
  local rows = array:reshape { size_of { table.unpack(shape, 1, depth) }, table.unpack(shape, depth + 1) }
  for i = 1, #rows do
    items[i] = rows[i]
  end
  return items
end

---@type table<string, fun(item: any): any>
local conversions = {
  mixed = function(item) return math.tointeger(item) or item end,
  operator = function(item) return mori.op(item) end,
}

---@param path string
---@param shape integer[]
---@param marks table<string, any>
---@return any[]
function Reader:dataset(path, shape, marks)
  if #shape == 0 and not marks.kind then
    return { self:foreign(path) }
  end
  local _, extents = native.inspect(self.file, path)
  for axis, extent in ipairs(shape) do
    self:require(path, extents[axis] == extent)
  end
  if marks.kind == "bytes" then
    local bytes = native.read_list(self.file, path)
    for i, byte in ipairs(bytes) do
      bytes[i] = string.char(byte)
    end
    return { table.concat(bytes) }
  end
  local items = #extents == #shape and native.read_list(self.file, path)
    or unstack(native.read_array(self.file, path), #shape)
  local convert = conversions[marks.kind]
  for i = 1, convert and #items or 0 do
    items[i] = convert(items[i])
  end
  return items
end

---@param path string
---@param shape integer[]
---@param depth integer
---@return any[]
function Reader:apart(path, shape, depth)
  self:require(path, shape[1])
  local items, rest = {}, { table.unpack(shape, 2) }
  for i = 1, shape[1] do
    local part = self:block(self.join(path, tostring(i)), rest, depth + 1)
    table.move(part, 1, #part, #items + 1, items)
  end
  return items
end

---@param path string
---@param shape integer[]
---@param marks table<string, any>
---@param depth integer
---@return table[]
function Reader:records(path, shape, marks, depth)
  local records = {}
  for i = 1, size_of(shape) do
    records[i] = {}
  end
  for _, name in ipairs(native.members(self.file, path)) do
    if not (marks.format and name == writer.parameters) then
      local values, key = self:block(self.join(path, name), shape, depth + 1)
      self:require(path, #values == #records and key == key)
      for i, record in ipairs(records) do
        record[key == nil and name or key] = values[i]
      end
    end
  end
  for i = 1, marks.class and #records or 0 do
    records[i] = plain.restore({ marks.class, marks.class_version, records[i] }, self.functions)
  end
  return records
end

---@param path string
---@param address integer
---@param depth integer
function Reader:visit(path, address, depth)
  self.revisits = self.revisits + (self.visits[address] and 1 or 0)
  self.visits[address] = true
  if depth > plain.deepest + 1 or self.revisits > MOST_REVISITS then
    door.fail("%s: its groups are nested too deeply, or linked in a circle, at '%s'. "
      .. "Load a part with dataset = its path.", self.name, path:sub(1, 80))
  end
end

---The values of a block, in one list.
---@param path string
---@param outer integer[] The shape that the lists above this object give it.
---@param depth integer
---@return any[] values
---@return any key The table key that it stands for, if its name is not that.
function Reader:block(path, outer, depth)
  local kind, _, address = native.inspect(self.file, path)
  local marks = self:marks(path)
  marks = self.raw and { key = marks.key } or marks
  local shape = { table.unpack(outer) }
  for _, length in ipairs(marks.list or {}) do
    self:require(path, math.type(length) == "integer" and length > 0 and #shape < 8)
    shape[#shape + 1] = length
  end
  if kind ~= "group" then
    return nest(self:dataset(path, shape, marks), shape, #outer + 1), marks.key
  end
  self:visit(path, address, depth)
  local items = marks.kind == "items" and self:apart(path, shape, depth) or self:records(path, shape, marks, depth)
  return nest(items, shape, #outer + 1), marks.key
end

---@param path string
---@return any
function Reader:value(path)
  return self:block(path, {}, 0)[1]
end

---@param path string
---@param name string
---@param names string[]
---@param what string
function Reader:check_among(path, name, names, what)
  for _, other in ipairs(names) do
    if other == name then
      return
    end
  end
  door.fail("%s: '%s' has no %s '%s'. It has: %s.", self.name, path, what, name,
    #names == 0 and "none" or table.concat(names, ", ", 1, math.min(#names, 20)))
end

---Checks each step of a user's path. What lies inside a stacked list is read as it is stored.
---@param wanted string
---@return string path
function Reader:descend(wanted)
  local path = "/"
  for name in wanted:gmatch "[^/]+" do
    local group = native.inspect(self.file, path) == "group"
    self:check_among(path, name, group and native.members(self.file, path) or {}, "member")
    self.raw = self.raw or self:marks(path).list ~= nil
    path = self.join(path, name)
  end
  return path
end

local reader = {}

---@param name string
---@param functions? table
---@return mori.io.Hdf5
function reader.open(name, functions)
  local self = { name = name, file = native.open(name), functions = functions, visits = {}, revisits = 0 }
  return setmetatable(self, Reader)
end

---@param name string
---@param options mori.io.Load
---@return any
function reader.load(name, options)
  local self <close> = reader.open(name, options.functions)
  local marks = self:marks "/"
  if marks.format and marks.format ~= writer.format then
    door.fail("%s: it is in format %s, from Mori %s, and this version reads format %d. Update Mori.", name,
      tostring(marks.format), tostring(marks.version), writer.format)
  end
  local path = self:descend(options.dataset or marks.root and writer.root or "/")
  if options.attribute then
    self:check_among(path, options.attribute, native.attributes(self.file, path), "attribute")
    return self:foreign(path, options.attribute)
  elseif not options.slice then
    return self:value(path)
  elseif native.inspect(self.file, path) == "group" then
    door.fail("%s: '%s' is a group, and only a dataset can be sliced. Name one with dataset.", name, path)
  end
  return self:foreign(path, nil, nil, options.slice)
end

return reader
