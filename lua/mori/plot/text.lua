---Users' text, measured and made safe to show.
local door = require "mori.door"

local text = {}

---The text with every control character but the newline turned into a space.
---@param value string|number?
---@return string?
function text.clean(value)
  if value == nil or value == "" then
    return nil
  end
  local given = math.type(value) and ("%g"):format(value) or tostring(value)
  local valid, position = utf8.len(given)
  if not valid then
    door.fail("a label is not UTF-8: it has the byte 0x%02X after '%s'. Save the script as UTF-8.",
      given:byte(position), given:sub(1, position - 1))
  end
  return (given:gsub("[%z\1-\9\11-\31\127]", " "))
end

---@param value string?
---@return integer columns The characters of its longest line.
---@return integer lines
function text.size(value)
  local columns, lines = 0, 0
  for line in (value and value .. "\n" or ""):gmatch "(.-)\n" do
    columns, lines = math.max(columns, utf8.len(line) or #line), lines + 1
  end
  return columns, lines
end

---The characters of the longest label of an axis.
---@param ticks mori.plot.Tick[]
---@return integer
function text.widest(ticks)
  local columns = 0
  for _, tick in ipairs(ticks) do
    columns = math.max(columns, (text.size(tick.text)))
  end
  return columns
end

return text
