-- mori.save and mori.load. Each format's module is loaded when it is first needed.
local door = require "mori.door"
local files = require "mori.io.files"
local format = require "mori.io.format"
local ranks = require "mori.sweep.ranks"

---@class mori
local mori = door.namespace "mori"

local FORMAT_NAMES = { hdf5 = "HDF5", npy = ".npy", store = "a sweep's store", text = "text" }
local OPTION_FORMATS = {
  parameters = "hdf5",
  dataset = "hdf5",
  attribute = "hdf5",
  slice = "hdf5 npy",
  functions = "hdf5 store",
}
local SEPARATORS = { csv = ",", tsv = "\t", txt = "\t", dat = "\t" }
local READERS = { hdf5 = "mori.io.hdf5_read", npy = "mori.io.npy", store = "mori.sweep.store", text = "mori.io.text" }

---@param options table
---@param path string
---@param found string
local function check_options_apply(options, path, found)
  for key in pairs(options) do
    if not (OPTION_FORMATS[key] or "text"):find(found) then
      door.fail("the option '%s' does not apply to '%s', which is %s.", key, path, FORMAT_NAMES[found])
    end
  end
end

---@class mori.io.Save
---@field parameters? table For HDF5: what made the value. `mori.describe` shows it.
---@field names? string[] For text: a name for each column.

---Saves a value, in the format that the extension names. A save that fails or is killed leaves the earlier file whole.
---
---`.h5` takes any data: arrays, tables, runs, models and sweeps. `.npy` takes one array. `.csv`, `.tsv`, `.txt` and
---`.dat` take an array, a table of named columns or a list of rows.
---@param path string
---@param value table|mori.ArrayLike|mori.Operator|mori.Complex|mori.Float|string|boolean
---@param options? mori.io.Save
function mori.save(path, value, options)
  options = options or {}
  files.check_allowed(path)
  local found = format.to_write(path)
  check_options_apply(options, path, found)
  if not files.writes() then
    ranks.unwritten[path] = true
  elseif found == "hdf5" then
    require("mori.io.hdf5_write").save(path, value, options.parameters)
  elseif found == "npy" then
    require("mori.io.npy").save(path, value)
  else
    require("mori.io.csv").save(path, value, SEPARATORS[format.extension(path)], options.names)
  end
end

---@class mori.io.Load
---@field dataset? string For HDF5: the path of the one dataset or group to read.
---@field attribute? string For HDF5: read this attribute of it instead.
---For HDF5 and .npy: an index, `{ first, last, step }` or `{}` for each axis.
---@field slice? (integer|integer[])[] Negative indices count from the end.
---@field functions? table<string|integer, function> Your own functions that a saved object held, by their field names.
---@field separator? ","|";"|"\t"|"|"|":"|" " For text. A space stands for any white space. Found by default.
---@field decimal? "."|"," For text: the decimal mark. The other may then set off thousands. Found by default.
---@field skip? integer For text: lines to pass over at the top.
---@field header? boolean For text: whether the first line after those, and after comments, names the columns.
---@field missing? string For text: one more word that stands for a missing value.
---@field empty_rows? "skip"|"missing" For text: what a row of empty fields is.
---@field text? (string|mori.Index)[] For text: columns to keep as strings even where they look like numbers.
---@field encoding? string For text that is not UTF-8: its encoding, such as "CP1252".

---Loads a file, and never runs code from it. Its first bytes tell the format.
---
---HDF5 gives what was saved, or another program's groups as tables of arrays. `.npy` gives an array. Text gives a
---`mori.Table`. The store of a sweep gives the points of the latest `run`.
---@param path string
---@param options? mori.io.Load
---@return any
function mori.load(path, options)
  options = options or {}
  if ranks.unwritten[path] then
    door.fail("only rank 0 saves '%s', and it may not have yet. Use the value itself, or load it where "
      .. "mori.rank() == 0.", path)
  end
  local found = format.to_read(path)
  check_options_apply(options, path, found)
  return require(READERS[found]).load(path, options)
end

---Says what a file holds and how it was made.
---@param path string
---@return string
function mori.describe(path)
  return require("mori.io.describe").file(path, format.to_read(path))
end

return mori
