-- Writing files and folders. Under MPI, ranks other than 0 write nothing outside a sweep's points.
local native = require "mori.native.files"
local ranks = require "mori.sweep.ranks"

local files = { check_allowed = native.check_allowed }

---Whether this process is the one that writes.
---@return boolean
function files.writes()
  return ranks.place() == 0
end

---Replaces a file whole, or not at all.
---@param path string
---@param bytes string
function files.write(path, bytes)
  if files.writes() then
    local output <close> = native.create(path)
    native.append(output, bytes)
    native.commit(output)
  end
end

---Makes a folder, and those above it.
---@param path string
---@return boolean made False if it was there already.
function files.make_folder(path)
  if not files.writes() then
    return true
  end
  local above = ""
  for step in path:gsub("[^/]+/*$", ""):gmatch "/*[^/]+/" do
    above = above .. step
    native.make_folder(above)
  end
  return native.make_folder(path)
end

return files
