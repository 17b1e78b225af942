-- Parses the type expressions of LuaCATS. The build uses it too, so it requires nothing.
local syntax = {}

---@class mori.door.Node
---@field form "name"|"literal"|"union"|"list"|"tuple"|"map"|"record"
---@field name? string
---@field value? any Of a literal.
---@field fields? { name: string, optional: boolean, node: mori.door.Node }[] Of a record.
---@field [integer] mori.door.Node The parts.

---@class mori.door.Cursor
---@field text string
---@field at integer

---Steps over a pattern, if it is next, and gives its capture.
---@param cursor mori.door.Cursor
---@param pattern string With one capture.
---@return string?
local function accept(cursor, pattern)
  local _, last, capture = cursor.text:find("^" .. pattern, cursor.at)
  cursor.at = last and last + 1 or cursor.at
  return capture
end

---@param cursor mori.door.Cursor
---@param pattern string
---@return string
local function expect(cursor, pattern)
  return accept(cursor, "%s*" .. pattern) or error(("cannot read the type '%s'"):format(cursor.text), 0)
end

---@type fun(cursor: mori.door.Cursor): mori.door.Node
local union

---@param cursor mori.door.Cursor
---@param node mori.door.Node
---@param closer string
---@return mori.door.Node
local function parts(cursor, node, closer)
  repeat
    node[#node + 1] = union(cursor)
  until not accept(cursor, "%s*(,)")
  expect(cursor, closer)
  return node
end

---@param cursor mori.door.Cursor
---@return mori.door.Node
local function record(cursor)
  local fields = {}
  while not accept(cursor, "%s*(})") do
    local name = expect(cursor, "([%w_.%[%]]+)")
    local optional = expect(cursor, "(%??):") == "?"
    fields[#fields + 1] = { name = name, optional = optional, node = union(cursor) }
    accept(cursor, "%s*(,)")
  end
  return { form = "record", fields = fields }
end

---@param cursor mori.door.Cursor
---@return mori.door.Node
local function primary(cursor)
  accept(cursor, "(%s*)")
  local text, number = accept(cursor, '"([^"]*)"') or accept(cursor, "'([^']*)'"), accept(cursor, "(%-?%d+)")
  if text or number then
    return { form = "literal", value = text or tonumber(number) }
  elseif accept(cursor, "(%()") then
    return parts(cursor, { form = "union" }, "(%))")
  elseif accept(cursor, "(%[)") then
    return parts(cursor, { form = "tuple" }, "(%])")
  elseif accept(cursor, "({)") then
    return record(cursor)
  elseif accept(cursor, "(table<)") then
    return parts(cursor, { form = "map" }, "(>)")
  elseif accept(cursor, "(fun%b())") then
    local returns = accept(cursor, "(:)") ~= nil
    while returns do
      union(cursor)
      returns = not cursor.text:find("^,%s*[%w_]+%??:", cursor.at) and accept(cursor, "(,)") ~= nil
    end
    return { form = "name", name = "function" }
  end
  local name = expect(cursor, "([%w_.`]+)")
  accept(cursor, "(%b<>)")
  if name == "true" or name == "false" then
    return { form = "literal", value = name == "true" }
  end
  return { form = "name", name = name }
end

function union(cursor)
  local choices = { form = "union" }
  repeat
    local node = primary(cursor)
    while accept(cursor, "(%[%])") do
      node = { form = "list", node }
    end
    choices[#choices + 1] = node
    choices[#choices + 1] = accept(cursor, "(%?)") and { form = "name", name = "nil" } or nil
  until not accept(cursor, "%s*(|)")
  return #choices == 1 and choices[1] or choices
end

---Parses the type at the start of a text.
---@param text string
---@return mori.door.Node
---@return integer after The position that follows it.
function syntax.parse(text)
  local cursor = { text = text, at = 1 }
  return union(cursor), cursor.at
end

return syntax
