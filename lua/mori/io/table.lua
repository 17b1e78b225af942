-- The table that a text file loads as.
local door = require "mori.door"

local LISTED_NAMES = 12

---A table read from text.
---@class mori.Table
---@field data mori.Array The numbers, as `data[row][column]`. Missing values and text are NaN.
---@field names? string[] The names of the columns, if the file has them.
---@field units? string[] Their units, if it has a row of those.
---@field notes string[] The other lines above the table: titles and comments.
---@field text table<integer, string[]> The columns of words, by number.
---@field file string Where it was read from.
local Table = door.class("mori.Table", { version = 1 })

local tables = {}

local line_finders = setmetatable({}, { __mode = "k" })
local owners = setmetatable({}, { __mode = "k" })

---@param name string
---@return string
local function letters_of(name)
  return (name:lower():gsub("[%s%p]", ""))
end

---@param names string[]
---@param key string
---@param form fun(name: string): string
---@return integer?
local function only_match(names, key, form)
  local found
  for column, name in ipairs(names) do
    if form(name) == form(key) then
      if found then
        door.fail("columns %d and %d both answer to '%s'. Ask for one by its number.", found, column, key)
      end
      found = column
    end
  end
  return found
end

---@param names string[]
---@return string
local function listed(names)
  return table.concat(names, ", ", 1, math.min(#names, LISTED_NAMES)) .. (#names > LISTED_NAMES and ", ..." or "")
end

---@param names string[]?
---@param width integer
---@param key string|integer
---@return integer
function tables.find_column(names, width, key)
  if type(key) == "number" then
    if key < 1 or key > width then
      door.fail("there is no column %d; they run from 1 to %d.", key, width)
    end
    return math.tointeger(key) --[[@as integer]]
  end
  ---@cast key string
  local column = names and (only_match(names, key, tostring) or only_match(names, key, letters_of))
  if not names then
    door.fail("the columns have no names, so there is no '%s'. Ask by number, from 1 to %d.", key, width)
  elseif not column then
    door.fail("there is no column '%s'. The columns are %s.", key, listed(names))
  end
  return column --[[@as integer]]
end

---@param fields table
---@param line_of fun(row: integer): integer
---@return mori.Table
function tables.new(fields, line_of)
  line_finders[fields] = line_of
  return setmetatable(fields, Table)
end

---Where an element of a column came from, if the array is one that `Table:column` returned.
---@param column any
---@param row integer
---@return string?
function tables.origin(column, row)
  return owners[column] and owners[column]:origin(row)
end

---One column, which shares its memory with `data`. A column of words is a list of strings.
---@param key string|integer Its name or number. Where no name is exact, case and punctuation are ignored.
---@return mori.Array|string[]
function Table:column(key)
  local column = tables.find_column(self.names, self.data.shape[2], key)
  local values = self.text[column] or self.data:slice({}, column)
  owners[values] = self
  return values
end

---The place of a row in its file, as "trace.csv:17".
---@param row mori.Index
---@return string
function Table:origin(row)
  if row > #self.data then
    door.fail("there is no row %d; they run from 1 to %d.", row, #self.data)
  end
  local found, line = pcall(line_finders[self], row)
  return found and ("%s:%d"):format(self.file, line) or ("%s, row %d"):format(self.file, row)
end

---@return string
function Table:__tostring()
  local shape = self.data.shape
  return ("table of %d row%s and %d column%s from %s%s"):format(shape[1], shape[1] == 1 and "" or "s", shape[2],
    shape[2] == 1 and "" or "s", self.file, self.names and ": " .. listed(self.names) or "")
end

return tables
