-- Tells the format of a file: by its first bytes if it exists, and by its extension if it is to be written.
local door = require "mori.door"
local native = require "mori.native.files"

local SIGNATURES = { hdf5 = "\x89HDF\r\n\26\n", npy = "\x93NUMPY", store = "Mori sweep store " }
local FOREIGN = {
  ["PK\3\4"] = "a zip archive, as .npz and .xlsx are. Save the data as .npy or .csv",
  ["\xd0\xcf\x11\xe0"] = "an old Excel workbook. Save it as .csv",
  ["\x1f\x8b"] = "compressed with gzip. Unpack it first",
}
local EXTENSIONS = { h5 = "hdf5", hdf5 = "hdf5", npy = "npy", csv = "text", tsv = "text", txt = "text", dat = "text" }
local FIRST_USER_BLOCK = 512

local format = {}

---@param path string
---@return string
function format.extension(path)
  return (path:match "%.(%w+)$" or ""):lower()
end

---@param path string
---@return "hdf5"|"npy"|"text"
function format.to_write(path)
  return EXTENSIONS[format.extension(path)]
    or door.fail("cannot tell the format of '%s'. End its name with .h5, .npy, .csv, .tsv, .txt or .dat.", path)
end

---HDF5 may follow a block of the user's, as in MATLAB's files, of 512 bytes times a power of two.
---@param input mori.io.Handle
---@return boolean
local function has_late_hdf5(input)
  local offset = FIRST_USER_BLOCK
  while offset + #SIGNATURES.hdf5 <= native.size(input) do
    if native.read(input, offset, #SIGNATURES.hdf5) == SIGNATURES.hdf5 then
      return true
    end
    offset = 2 * offset
  end
  return false
end

---@param path string
---@return "hdf5"|"npy"|"store"|"text"
function format.to_read(path)
  local input <close> = native.open(path)
  local start = native.read(input, 0, math.min(native.size(input), #SIGNATURES.store))
  for name, signature in pairs(SIGNATURES) do
    if start:sub(1, #signature) == signature then
      return name
    end
  end
  for signature, what in pairs(FOREIGN) do
    if start:sub(1, #signature) == signature then
      door.fail("%s: the file is %s.", path, what)
    end
  end
  local named = EXTENSIONS[format.extension(path)]
  if named ~= "text" and has_late_hdf5(input) then
    return "hdf5"
  elseif named and named ~= "text" then
    local fault = start == "" and "is empty" or ("does not start as .%s files do"):format(format.extension(path))
    door.fail("%s: the file %s.", path, fault)
  end
  return "text"
end

return format
