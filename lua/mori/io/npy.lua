-- NumPy's .npy files. The header is matched as text and never run, and pickled objects are refused.
local mori = require "mori"
local door = require "mori.door"
local plain = require "mori.io.plain"
local slab = require "mori.io.slab"
local native = require "mori.native.files"

local SIGNATURE = "\x93NUMPY"
local LONGEST_HEADER = 1 << 16
local MOST_AXES = 8
local DESCRIPTORS = { boolean = "|b1", real = "<f8", complex = "<c16" }

---@class mori.io.NpyField
---@field name? string
---@field order string
---@field kind string
---@field size integer
---@field offset integer

---@class mori.io.NpyHeader
---@field shape integer[]
---@field fortran boolean
---@field fields mori.io.NpyField[] One without a name, unless the elements are records.
---@field stride integer

local npy = {}

---@param descriptor string
---@param offset integer
---@return mori.io.NpyField?
local function field_of(descriptor, offset)
  local order, kind, size = descriptor:match "^([<>|=]?)(%a)(%d?%d?%d?%d?%d?%d?)%f[^%w]"
  size = (tonumber(size) or 0) * (kind == "U" and 4 or 1)
  return kind and { order = order, kind = kind, size = size, offset = offset }
end

---@param text string
---@param offset integer Where the data starts.
---@return mori.io.NpyField[]? fields
local function fields_of(text, offset)
  local descriptor = text:match "['\"]descr['\"]%s*:%s*(.*)" or ""
  if descriptor:find "^['\"]" then
    local field = field_of(descriptor:sub(2), offset)
    return field and { field }
  end
  local fields = {}
  for entry in (descriptor:match "^%b[]" or ""):gmatch "%b()" do
    local name, kind = entry:match "^%('([^']*)', '([^']*)'%)$"
    local field = name and field_of(kind, offset)
    if not field then
      return nil
    end
    field.name, offset, fields[#fields + 1] = name, offset + field.size, field
  end
  return fields[1] and fields
end

---@param text string
---@return integer[]?
local function shape_of(text)
  local extents, shape = text:match "['\"]shape['\"]%s*:%s*%(([%d%s,L]*)%)", {}
  for extent in (extents or ""):gmatch "%d+" do
    shape[#shape + 1] = math.tointeger(tonumber(extent)) or math.maxinteger
  end
  return extents and shape
end

---@param path string
---@param input mori.io.Handle
---@return mori.io.NpyHeader
function npy.header(path, input)
  local version = native.read(input, #SIGNATURE, 1):byte()
  local width = version == 1 and 2 or 4
  local length = string.unpack("<I" .. width, native.read(input, 8, width))
  if version < 1 or version > 3 or length > LONGEST_HEADER then
    door.fail("%s: the header is damaged, or of a later format (version %d, %d bytes).", path, version, length)
  end
  local text, start = native.read(input, 8 + width, length), 8 + width + length
  local fields, shape = fields_of(text, start), shape_of(text)
  local order = text:match "['\"]fortran_order['\"]%s*:%s*(%a+)"
  if not (fields and shape and (order == "True" or order == "False")) then
    door.fail("%s: the header is damaged, or describes nested records.", path)
  elseif #shape > MOST_AXES then
    door.fail("%s: it has %d axes, and an array has at most %d.", path, #shape, MOST_AXES)
  end
  ---@cast fields mori.io.NpyField[]
  local last = fields[#fields]
  return { shape = shape, fortran = order == "True", fields = fields, stride = last.offset + last.size - start }
end

---@param input mori.io.Handle
---@param header mori.io.NpyHeader
---@param field mori.io.NpyField
---@param slice (integer|integer[])[]?
---@return any
local function read_field(input, header, field, slice)
  local rank, stored = #header.shape, { 1 }
  for axis, extent in ipairs(header.shape) do
    stored[header.fortran and rank + 1 - axis or axis] = extent
  end
  local part = slice and slab.of(slice, header.shape)
  local array = native.read_numbers(input, stored, field.order, field.kind, field.size, field.offset, header.stride)
  array = header.fortran and rank > 1 and array:transpose() or array
  if rank == 0 or not part then
    return rank == 0 and array[1] or array
  end
  local ranges = {}
  for axis, start in ipairs(part.start) do
    ranges[axis] = { start + 1, start + 1 + (part.count[axis] - 1) * part.step[axis], part.step[axis] }
  end
  return slab.shaped(array:slice(table.unpack(ranges)):copy(), part)
end

---@param path string
---@param options mori.io.Load
---@return any
function npy.load(path, options)
  local input <close> = native.open(path)
  local header, record = npy.header(path, input), {}
  for _, field in ipairs(header.fields) do
    if field.kind == "O" then
      door.fail("%s: it holds pickled Python objects, which are code and are not loaded. Save numbers.", path)
    elseif not field.name then
      return read_field(input, header, field, options.slice)
    elseif field.name ~= "" then
      record[field.name] = read_field(input, header, field, options.slice)
    end
  end
  return record
end

---@param path string
---@param value any
function npy.save(path, value)
  if type(value) == "table" and plain.kind(value) ~= "list" or plain.scalars[type(value)] then
    door.fail(".npy holds one array, and the value is %s. Save it as .h5.", door.show(value))
  end
  local array = mori.asarray(value, "the value")
  local header = ("{'descr': '%s', 'fortran_order': False, 'shape': (%s,), }"):format(DESCRIPTORS[array.type],
    table.concat(array.shape, ", "))
  header = header .. (" "):rep(-(#header + 11) % 64) .. "\n"
  local output <close> = native.create(path)
  native.append(output, SIGNATURE .. string.pack("<BBs2", 1, 0, header))
  native.append(output, array)
  native.commit(output)
end

return npy
