---Lays out plain text for a terminal.
local native = require "mori.native.plot"

local format = {}

local WIDEST_TERM = 30

---The columns to fill: the terminal's, up to a width that reads well.
---@return integer
function format.width()
  return math.max(40, math.min(native.terminal() or 100, 100) - 1)
end

---Breaks a paragraph into lines.
---@param paragraph string
---@param indent integer Of every line; the first is taken to start there already.
---@return string
function format.wrap(paragraph, indent)
  local lines, room = {}, format.width() - indent
  for word in paragraph:gmatch "%S+" do
    local joined = lines[1] and lines[#lines] .. " " .. word
    if joined and (utf8.len(joined) or #joined) <= room then
      lines[#lines] = joined
    else
      lines[#lines + 1] = word
    end
  end
  return table.concat(lines, "\n" .. (" "):rep(indent))
end

---What a name means, and then its type.
---@param doc string
---@param type string?
---@return string
function format.meaning(doc, type)
  return type and ("%s (%s)"):format(doc, type:gsub("mori%.", "")) or doc
end

---Terms, each with its explanation beside it, or beneath it if the term is long.
---@param rows [string, string][]
---@return string
function format.columns(rows)
  local widest, lines = 0, {}
  for _, row in ipairs(rows) do
    widest = #row[1] <= WIDEST_TERM and math.max(widest, #row[1]) or widest
  end
  local indent = widest + 4
  for i, row in ipairs(rows) do
    local term = "  " .. row[1]
    local gap = #row[1] <= widest and (" "):rep(indent - #term) or "\n" .. (" "):rep(indent)
    lines[i] = row[2] == "" and term or term .. gap .. format.wrap(row[2], indent)
  end
  return table.concat(lines, "\n")
end

---Names in a grid, read across.
---@param names string[]
---@return string
function format.grid(names)
  local widest, lines = 0, {}
  for _, name in ipairs(names) do
    widest = math.max(widest, #name + 2)
  end
  local across = math.max(1, format.width() // math.max(widest, 1))
  for i, name in ipairs(names) do
    local line = (i - 1) // across + 1
    lines[line] = (lines[line] or "") .. name .. (" "):rep(widest - #name)
  end
  return (table.concat(lines, "\n"):gsub(" +\n", "\n"):gsub(" +$", ""))
end

return format
