-- A busted helper that keeps, for every public function, a few calls that the specs made with success.
-- A call is kept if it fills a parameter or option that no earlier one did.
local native = require "mori.native.door"

local recorded = {}
package.loaded["walk.calls"] = recorded

local function note(name, arguments, results)
  local entry = recorded[name]
  local places = {}
  for position = 1, arguments.n do
    local value = arguments[position]
    local options = type(value) == "table" and not getmetatable(value) and value or {}
    for key in next, options do
      if type(key) == "string" and not entry.seen[position .. key] and #places < 40 then
        entry.seen[position .. key], places[#places + 1] = true, { position, key }
      end
    end
    if value ~= nil and not entry.seen[position] then
      entry.seen[position], places[#places + 1] = true, { position }
    end
  end
  if (#places > 0 or #entry == 0) and #entry < 12 then
    entry[#entry + 1] = { arguments = arguments, places = places }
  end
  return table.unpack(results, 1, results.n)
end

-- Under the library's name, so that errors go on naming the spec's line.
local observe = load([[
  local body, name, note = ...
  return function(...) return note(name, table.pack(...), table.pack(body(...))) end
]], "@[mori]/recorder")

local wrap = native.wrap
function native.wrap(body, name, ...)
  local door = wrap(observe(body, name, note), name, ...)
  recorded[name] = { seen = {}, call = wrap(body, name, ...) }
  return door
end
