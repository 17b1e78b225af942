-- What is recorded about the making of a stored file.
local mori = require "mori"

local provenance = {}

---Mori's version, the time, and the script with its arguments.
---@return table<string, string>
function provenance.now()
  local arguments, words = rawget(_G, "arg"), {}
  for i = 0, type(arguments) == "table" and #arguments or -1 do
    words[#words + 1] = arguments[i] and tostring(arguments[i])
  end
  return {
    version = mori.version,
    created = os and os.date "!%Y-%m-%dT%H:%M:%SZ",
    command = words[1] and table.concat(words, " "),
  }
end

return provenance
