-- The native form of each bath, made when it is first needed.
local native = require "mori.native.bath"

local handles = {}

local known = setmetatable({}, { __mode = "k" })

---A copy of nested tables that shares everything else.
---@param value any
---@return any
local function snapshot(value)
  if type(value) ~= "table" then
    return value
  end
  local copy = {}
  for key, field in next, value do
    copy[key] = snapshot(field)
  end
  return copy
end

---@param value any
---@param copy any
---@return boolean
local function unchanged(value, copy)
  if type(value) ~= "table" or type(copy) ~= "table" then
    return rawequal(value, copy)
  end
  for key, field in next, copy do
    if not unchanged(rawget(value, key), field) then
      return false
    end
  end
  return true
end

---The native bath. It follows a parameter that the user has changed, as in `b.T = 2`.
---@param b mori.bath.Bath
---@return userdata
function handles.of(b)
  local entry = known[b]
  if not (entry and unchanged(b, entry.fields)) then
    entry = { handle = native.new(), fields = snapshot(b) }
    for _, part in ipairs(rawget(b, "parts") or { b }) do
      native.add(entry.handle, part)
    end
    known[b] = entry
  end
  return entry.handle
end

return handles
