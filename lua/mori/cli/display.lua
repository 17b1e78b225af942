---Values as the prompt shows them.
local catalog = require "mori.help.catalog"
local format = require "mori.help.format"
local page = require "mori.help.page"

local display = {}

local MOST_ITEMS, MOST_DEPTH, MOST_CHARACTERS = 40, 4, 200
---A list ends once its items have run over this many more lines.
local MOST_LINES = 6

---@param value string
---@return string
local function quoted(value)
  local characters = utf8.len(value) or 0
  local start = value:sub(1, characters > 0 and utf8.offset(value, math.min(characters, MOST_CHARACTERS) + 1) - 1
    or MOST_CHARACTERS)
  local literal = ("%q"):format(start):gsub("\\\n", "\\n")
  return #start < #value and ("%s... (%d bytes)"):format(literal, #value) or literal
end

---@param a any
---@param b any
---@return boolean
local function in_order(a, b)
  if type(a) ~= type(b) then
    return type(a) < type(b)
  end
  return (type(a) == "number" or type(a) == "string") and a < b
end

---The keys of a table that are not in its list part, in order.
---@param value table
---@return any[]
local function other_keys(value)
  local keys, length = {}, rawlen(value)
  for key in next, value do
    keys[#keys + 1] = not (math.type(key) == "integer" and key >= 1 and key <= length) and key or nil
  end
  table.sort(keys, in_order)
  return keys
end

---Items between braces: on one line if they fit, else on a line each, or several to a line if all are short.
---@param items string[]
---@param depth integer
---@param plain boolean Whether they are a list of numbers and words.
---@return string
local function braced(items, depth, plain)
  local line = table.concat(items, ", ")
  if #line + 4 * depth + 16 <= format.width() and not line:find "\n" then
    return line == "" and "{}" or "{ " .. line .. " }"
  end
  local body = plain and format.wrap(line, 2) or table.concat(items, ",\n"):gsub("\n", "\n  ")
  return "{\n  " .. body .. "\n}"
end

local show

---@param value table
---@param depth integer
---@param open table<table, boolean> The tables that hold this one.
---@return string
local function table_text(value, depth, open)
  local keys, length = other_keys(value), rawlen(value)
  local items, plain, most = {}, #keys == 0, MOST_ITEMS // (depth + 1)
  open[value] = true
  local lines = 0
  while #items < math.min(length + #keys, most) and (lines < MOST_LINES or #items >= length) do
    local i = #items + 1
    local key = i <= length and i or keys[i - length]
    local item = rawget(value, key)
    local name = type(key) == "string" and key:match "^[%a_][%w_]*$" or "[" .. show(key, MOST_DEPTH, open) .. "]"
    items[i] = (i <= length and "" or name .. " = ") .. show(item, depth + 1, open)
    plain = plain and not items[i]:find "%s"
    lines = lines + select(2, items[i]:gsub("\n", ""))
  end
  open[value] = nil
  items[#items + 1] = length + #keys > #items and ("... (%d in all)"):format(length + #keys) or nil
  return braced(items, depth, plain)
end

---@param value any
---@param depth integer
---@param open table<table, boolean>
---@return string
function show(value, depth, open)
  local meta = getmetatable(value)
  local topic = catalog.topic_of(value)
  if topic then
    return depth == 0 and page.heading(topic) .. "\n  " .. format.wrap(page.summary(topic.doc), 2) or topic.name
  elseif type(value) == "string" then
    return depth == 0 and value or quoted(value)
  elseif type(value) ~= "table" or type(meta) == "table" and rawget(meta, "__tostring") then
    return tostring(value)
  end
  local class = type(meta) == "table" and rawget(meta, "__name")
  local fields = (open[value] or depth >= MOST_DEPTH) and "{...}" or table_text(value, depth, open)
  return class and class .. " " .. fields or fields
end

---@param value any
---@return string
function display.text(value)
  return show(value, 0, {})
end

return display
