-- The text of mori.describe. No large dataset is read, and no object is restored.
local hdf5 = require "mori.io.hdf5_read"
local writer = require "mori.io.hdf5_write"
local npy = require "mori.io.npy"
local text = require "mori.io.text"
local store = require "mori.sweep.store"
local files = require "mori.native.files"
local native = require "mori.native.hdf5"

local SHOWN_MEMBERS, SHOWN_VALUES, SHOWN_DEPTH = 40, 8, 3
-- These say how a result was made, so they are shown in full.
local IN_FULL = { parameters = true, recipe = true, [writer.parameters] = true }
local MOST_VALUES = 200

local describe = {}

---A file's own text must not move the cursor or start a line.
---@param lines string[]
---@param depth integer
---@param format string
---@param ... any
local function add(lines, depth, format, ...)
  lines[#lines + 1] = ("  "):rep(depth) .. format:format(...):gsub("%c", "?")
end

---@param lines string[]
---@param depth integer
---@param made table<string, any>
local function add_provenance(lines, depth, made)
  add(lines, depth, "made by Mori %s at %s", tostring(made.version), tostring(made.created))
  if made.command then
    add(lines, depth, "command: %s", tostring(made.command))
  end
end

---@param reader mori.io.Hdf5
---@param path string
---@param attribute string?
---@param full boolean
---@return string
local function summary(reader, path, attribute, full)
  local kind, shape = native.inspect(reader.file, path, attribute)
  local size = 1.0
  for _, extent in ipairs(shape) do
    size = size * extent
  end
  local most = full and MOST_VALUES or SHOWN_VALUES
  if size > most or size == 0 or kind == "record" or kind == "other" or kind == "ragged" then
    return (#shape > 0 and table.concat(shape, " x ") .. " " or "") .. kind
  end
  local values = native.read_list(reader.file, path, attribute)
  for i, value in ipairs(values) do
    local rounded = math.type(value) == "float" and (value ~= value and "NaN" or not full and ("%.6g"):format(value))
    values[i] = rounded or type(value) == "string" and '"' .. value .. '"' or tostring(value)
  end
  local listed = table.concat(values, ", ")
  return #shape == 0 and listed or ("%s{ %s }"):format(#shape > 1 and table.concat(shape, " x ") .. " " or "", listed)
end

---What says how a result was made comes first.
---@param names string[]
---@return string[]
local function ordered(names)
  local list = {}
  for _, name in ipairs(names) do
    table.insert(list, IN_FULL[name] and 1 or #list + 1, name)
  end
  return list
end

---@param marks table<string, any>
---@return string
local function group_summary(marks)
  local list = marks.list and "list of " .. table.concat(marks.list, " x ")
  return list and marks.class and ("%s, each a %s"):format(list, marks.class) or tostring(list or marks.class or "")
end

---@param lines string[]
---@param reader mori.io.Hdf5
---@param path string
---@param depth integer
---@param levels number How many levels of groups to open, objects and uneven lists excepted; infinite for all.
local function add_members(lines, reader, path, depth, levels)
  for _, name in ipairs(native.attributes(reader.file, path)) do
    if not name:find "^mori_" then
      add(lines, depth, "@%s: %s", name, summary(reader, path, name, false))
    end
  end
  local kind, _, address = native.inspect(reader.file, path)
  if kind ~= "group" then
    return
  end
  reader:visit(path, address, depth)
  local names = ordered(native.members(reader.file, path))
  for i = 1, levels == math.huge and #names or math.min(#names, SHOWN_MEMBERS) do
    local child, below = reader.join(path, names[i]), IN_FULL[names[i]] and math.huge or levels - 1
    local readable, found = pcall(native.inspect, reader.file, child)
    local marks = readable and found == "group" and reader:marks(child)
    local what = not readable and "cannot be read" or marks and group_summary(marks)
      or summary(reader, child, nil, below == math.huge)
    local label = names[i] == writer.parameters and "saved with parameters" or names[i]
    add(lines, depth, what == "" and "%s:" or "%s: %s", label, what)
    if readable and (below == math.huge or not marks or below > 0 and not marks.class and marks.kind ~= "items") then
      add_members(lines, reader, child, depth + 1, below)
    end
  end
  if #names > SHOWN_MEMBERS and levels < math.huge then
    add(lines, depth, "... of %d members in all", #names)
  end
end

---@type table<string, fun(lines: string[], path: string)>
local describers = {}

function describers.hdf5(lines, path)
  local reader <close> = hdf5.open(path)
  local marks = reader:marks "/"
  if marks.format then
    add(lines, 0, "%s: %s in HDF5, format %s", path, marks.class or "data", marks.format)
    add_provenance(lines, 0, marks)
  else
    add(lines, 0, "%s: HDF5 from another program", path)
  end
  add_members(lines, reader, "/", 1, SHOWN_DEPTH)
end

function describers.npy(lines, path)
  local input <close> = files.open(path)
  local header = npy.header(path, input)
  add(lines, 0, "%s: NumPy array of shape (%s), in %s order", path, table.concat(header.shape, ", "),
    header.fortran and "Fortran" or "C")
  for _, field in ipairs(header.fields) do
    add(lines, 1, "%s: %s%s%d", field.name or "type", field.order, field.kind, field.size)
  end
end

function describers.text(lines, path)
  local loaded = text.load(path, {})
  add(lines, 0, "%s", tostring(loaded))
  if loaded.units then
    add(lines, 1, "units: %s", table.concat(loaded.units, ", "))
  end
  for i = 1, math.min(#loaded.notes, SHOWN_MEMBERS) do
    add(lines, 1, "# %s", loaded.notes[i])
  end
end

function describers.store(lines, path)
  add(lines, 0, "%s: the store of a sweep", path)
  for _, study in ipairs(store.studies(path)) do
    add(lines, 1, "%d point%s over %s", #study.records, #study.records == 1 and "" or "s", study.made.over)
    add_provenance(lines, 2, study.made)
  end
end

---@param path string
---@param format string
---@return string
function describe.file(path, format)
  local lines = {}
  describers[format](lines, path)
  return table.concat(lines, "\n")
end

return describe
