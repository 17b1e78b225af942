-- Saves data as a text table: each array or list becomes one or more columns, named by its path.
local mori = require "mori"
local door = require "mori.door"
local plain = require "mori.io.plain"
local files = require "mori.native.files"
local native = require "mori.native.text"

local LEADING = { "params", "t", "time", "times" }
local ONE_FIELD = { separator = "\n" }

---@class mori.io.Block
---@field names string[]
---@field values mori.Array|string[] A real matrix, or one column of ready fields.
---@field constant? boolean Whether its one row stands for all.

local csv = {}

---Whether a spreadsheet would run the text as a formula, or a reader take it for a number or a gap.
---@param text string
---@return boolean
local function needs_guard(text)
  local bare = text:match "^'*(.*)"
  return bare:find "^%s*[-=+@]" ~= nil or bare:find "^[\t\r]" ~= nil or native.kinds(bare, ONE_FIELD):find "[nm]" ~= nil
end

---@param text string
---@return string
local function quoted(text)
  if text:find "%z" then
    door.fail("%s holds a zero byte, which a text file cannot. Save it as .h5.", door.show(text))
  end
  return '"' .. (needs_guard(text) and "'" or "") .. text:gsub('"', '""') .. '"'
end

---Takes off the apostrophes that saving puts before such text.
---@param strings string[]
---@return string[] strings
function csv.unguard(strings)
  for i, text in ipairs(strings) do
    if text:byte() == 39 and needs_guard(text) then
      strings[i] = text:sub(2)
    end
  end
  return strings
end

---@param name string
---@param part string|integer
---@param joint string
---@return string
local function joined(name, part, joint)
  return name == "" and tostring(part) or name .. joint .. part
end

---@param array mori.Array
---@param name string
---@param blocks mori.io.Block[]
local function add_array(array, name, blocks)
  if array.type == "complex" then
    add_array(array:real(), joined(name, "re", "_"), blocks)
    return add_array(array:imag(), joined(name, "im", "_"), blocks)
  end
  local names, shape = { name }, array.shape
  for axis = 2, #shape do
    local outer = names
    names = {}
    for _, start in ipairs(outer) do
      for i = 1, shape[axis] do
        names[#names + 1] = start == "" and "" or joined(start, i, "_")
      end
    end
  end
  if #names == 0 or #array == 0 then
    door.fail("%s is empty, so there is nothing to write.", name == "" and "the value" or name)
  end
  local numbers = array.type == "real" and array or mori.array(array, "real")
  blocks[#blocks + 1] = { names = names, values = #shape == 2 and numbers or numbers:reshape { #array, #names } }
end

---@param value any
---@return string
local function field_of(value)
  if type(value) == "string" then
    return quoted(value)
  end
  return type(value) == "boolean" and (value and "1" or "0") or tostring(value)
end

---@param fields table
---@return any[]
local function column_order(fields)
  local order, placed = {}, {}
  for _, key in ipairs(LEADING) do
    order[#order + 1], placed[key] = fields[key] ~= nil and key or nil, true
  end
  for _, key in ipairs(plain.sorted_keys(fields)) do
    order[#order + 1] = not placed[key] and key or nil
  end
  return order
end

---What of a table or object is written. That of a run is its results over time.
---@param value table
---@return table
local function written_fields(value)
  if plain.kind(value) ~= "object" then
    return value
  end
  local fields = value[3]
  return fields.times and fields.expect and { times = fields.times, expect = fields.expect, rho = fields.rho }
    or fields.seeds and { params = fields.params, seeds = fields.seeds, values = fields.values, errors = fields.errors }
    or fields
end

---Whether the list is all integers, all strings or all booleans, which are written as they are.
---@param list any[]
---@return boolean
local function is_verbatim(list)
  for _, item in ipairs(list) do
    if type(item) ~= type(list[1]) or not plain.scalars[type(item)] or math.type(item) == "float" then
      return false
    end
  end
  return true
end

---@param row any
---@return boolean
local function is_record(row)
  local kind = plain.kind(row)
  for _, item in ipairs(kind == "list" and row or {}) do
    kind = type(item) == "string" and "table" or kind
  end
  return kind == "table" or kind == "object"
end

---@param list any[]
---@param name string
---@param blocks mori.io.Block[]
local function add_list(list, name, blocks)
  local items = {}
  if is_verbatim(list) then
    for i, item in ipairs(list) do
      items[i] = field_of(item)
    end
    blocks[#blocks + 1] = { names = { name }, values = items }
  elseif is_record(list[1]) then
    for i, item in ipairs(list) do
      items[i] = written_fields(item)
    end
    if not plain.have_same_keys(items) then
      door.fail("the rows of %s differ in their fields. Save it as .h5.", name == "" and "the list" or name)
    end
    for _, key in ipairs(column_order(items[1])) do
      local nameless = name == "" and math.type(key)
      add_list(plain.pluck(items, key), nameless and "" or joined(name, tostring(key), "/"), blocks)
    end
  else
    add_array(mori.asarray(list, name == "" and "the value" or name), name, blocks)
  end
end

---@param value any Plain data.
---@param name string
---@param blocks mori.io.Block[]
local function add_value(value, name, blocks)
  local kind, first = plain.kind(value), #blocks + 1
  if kind == "array" or kind == "operator" then
    add_array(mori.asarray(value), name, blocks)
  elseif kind == "list" then
    add_list(value, name, blocks)
  elseif kind == "table" or kind == "object" then
    local fields = written_fields(value)
    for _, key in ipairs(column_order(fields)) do
      add_value(fields[key], joined(name, tostring(key), "/"), blocks)
    end
  else
    add_list({ value }, name, blocks)
    for i = first, #blocks do
      blocks[i].constant = true
    end
  end
end

---@param loaded mori.Table
---@return mori.io.Block[]
local function table_blocks(loaded)
  local blocks = {}
  for column = 1, loaded.data.shape[2] do
    add_value(loaded:column(column), loaded.names and loaded.names[column] or "", blocks)
  end
  return blocks
end

---Repeats each constant down its column, and returns the number of rows.
---@param blocks mori.io.Block[]
---@return integer
local function align(blocks)
  local model
  for _, block in ipairs(blocks) do
    model = model or not block.constant and block or nil
    if not block.constant and #block.values ~= #model.values then
      door.fail("%s has %d rows and %s has %d. Save columns of one length, or save as .h5.", model.names[1],
        #model.values, block.names[1], #block.values)
    end
  end
  local rows = model and #model.values or 1
  for _, block in ipairs(blocks) do
    local values = block.values
    if block.constant and type(values) == "table" then
      for row = 2, rows do
        values[row] = values[1]
      end
    elseif block.constant then
      block.values = mori.full({ rows, 1 }, values)
    end
  end
  return rows
end

---@param blocks mori.io.Block[]
---@param given string[]?
---@param separator string
---@return string
local function header_line(blocks, given, separator)
  local names = {}
  for _, block in ipairs(blocks) do
    table.move(block.names, 1, #block.names, #names + 1, names)
  end
  if given and #given ~= #names then
    door.fail("there are %d names for %d columns.", #given, #names)
  end
  for i, name in ipairs(given or names) do
    names[i] = (name == "" or name:find "^[%a_][%w_/.]*$" and not needs_guard(name)) and name or quoted(name)
  end
  return table.concat(names) == "" and "" or table.concat(names, separator) .. "\n"
end

---@param path string
---@param value any
---@param separator string
---@param names string[]?
function csv.save(path, value, separator, names)
  local blocks = {}
  if door.class_name(value) == "mori.Table" then
    blocks = table_blocks(value)
  else
    add_value(plain.flatten(value, "the value"), "", blocks)
  end
  if #blocks == 0 then
    door.fail("the value is empty, so there is nothing to write.")
  end
  local rows, header = align(blocks), header_line(blocks, names, separator)
  local output <close> = files.create(path)
  files.append(output, header)
  native.write_rows(output, plain.pluck(blocks, "values"), rows, separator)
  files.commit(output)
end

return csv
