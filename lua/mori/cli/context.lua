---Where the cursor is in unfinished Lua code: in which string, and in which tables and calls.
local context = {}

---An open bracket.
---@class mori.cli.Level
---@field bracket string
---@field before string The code that comes before it.
---@field commas integer How many items are complete.
---@field item integer Where the current item starts in the code.
---@field keys table<string, boolean> The keys that a table has so far.

---@class mori.cli.Context
---@field levels mori.cli.Level[] The outermost first.
---@field quote? string The mark that opened the string which the cursor is in.
---@field quoted? string That string so far.

---@param code string
---@param start integer The position of an opening quote.
---@return integer? position Of the closing one.
local function end_of_string(code, start)
  local quote = code:sub(start, start)
  local position = code:find("[\\" .. quote .. "]", start + 1)
  while position and code:sub(position, position) ~= quote do
    position = code:find("[\\" .. quote .. "]", position + 2)
  end
  return position
end

---@param levels mori.cli.Level[]
---@param code string
---@param at integer The position of a bracket or a separator.
local function step(levels, code, at)
  local mark, level = code:sub(at, at), levels[#levels]
  if mark:find "[({[]" then
    levels[#levels + 1] = { bracket = mark, before = code:sub(1, at - 1), commas = 0, item = at + 1, keys = {} }
  elseif mark:find "[])}]" then
    levels[#levels] = nil
  elseif level then
    level.keys[code:match("^%s*([%w_]+)%s*=", level.item) or ""] = true
    level.commas, level.item = level.commas + 1, at + 1
  end
end

---@param code string Up to the cursor.
---@return mori.cli.Context
function context.at_end(code)
  local self = { levels = {} }
  local at = code:find "[][(){},;'\"]"
  while at do
    local mark = code:sub(at, at)
    local done = at --[[@as integer?]]
    if mark == "'" or mark == '"' then
      done = end_of_string(code, at)
      if not done then
        self.quote, self.quoted = mark, code:sub(at + 1)
      end
    else
      step(self.levels, code, at)
    end
    at = done and code:find("[][(){},;'\"]", done + 1)
  end
  return self
end

return context
