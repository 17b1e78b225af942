-- Wording for errors: values, lists and near misses.
local words = {}

local LONGEST_SHOWN = 60

---The class of an object, an array or the like, if it has one.
---@param value any
---@return string?
function words.class_name(value)
  local metatable = getmetatable(value)
  local name = type(metatable) == "table" and rawget(metatable, "__name")
  return type(name) == "string" and name or nil
end

---A value as a message shows it.
---@param value any
---@return string
function words.show(value)
  local kind, class = type(value), words.class_name(value)
  if kind == "string" then
    return ("'%s'"):format(#value > LONGEST_SHOWN and value:sub(1, LONGEST_SHOWN) .. "..." or value)
  elseif kind == "number" then
    return value ~= value and "NaN" or ("%.14g"):format(value)
  elseif kind == "nil" or kind == "boolean" or (kind == "userdata" and class == "mori.Complex") then
    return tostring(value)
  elseif kind == "userdata" and (class == "mori.Array" or class == "mori.Operator") then
    return ("an %s of shape %s"):format(class:sub(6):lower(), table.concat(value.shape, " x "))
  end
  return "a " .. (class or kind)
end

---"a, b or c".
---@param items string[]
---@param conjunction string
---@return string
function words.list(items, conjunction)
  if #items < 2 then
    return items[1] or ""
  end
  return ("%s %s %s"):format(table.concat(items, ", ", 1, #items - 1), conjunction, items[#items])
end

---The number of insertions, deletions, changes and swaps that turn one word into another.
---@param a string
---@param b string
---@return integer
local function distance(a, b)
  local rows = {}
  for i = 0, #a do
    local row = { [0] = i }
    for j = 1, #b do
      local change = a:byte(i) == b:byte(j) and 0 or 1
      row[j] = i == 0 and j or math.min(rows[i - 1][j] + 1, row[j - 1] + 1, rows[i - 1][j - 1] + change)
      if i > 1 and j > 1 and a:byte(i) == b:byte(j - 1) and a:byte(i - 1) == b:byte(j) then
        row[j] = math.min(row[j], rows[i - 2][j - 2] + 1)
      end
    end
    rows[i] = row
  end
  return rows[#a][#b]
end

---The name nearest to a word, and whether it is near enough to be a slip.
---@param word string
---@param names string[]
---@return string?
---@return boolean
function words.nearest(word, names)
  local typed, best, least = word:sub(1, LONGEST_SHOWN):lower(), nil, math.huge
  for _, name in ipairs(names) do
    local lower = name:lower()
    local abridged = lower:find(typed, 1, true) == 1 or typed:find(lower, 1, true) == 1
    local gap = math.min(distance(typed, lower), abridged and 1.5 + 1 / #lower or math.huge)
    if gap < least then
      best, least = name, gap
    end
  end
  return best, least <= math.max(2, #typed / 3 + 0.5) and least < #typed + 1
end

---The end of a message about an unknown word: "did you mean 'x'?", or else the choices.
---@param word any
---@param names string[]
---@return string
function words.suggest(word, names)
  local best, near = words.nearest(tostring(word), names)
  if near or #names > 30 then
    return ("did you mean '%s'?"):format(best)
  end
  return #names == 0 and "there are none" or "the choices are " .. words.list(names, "and")
end

return words
