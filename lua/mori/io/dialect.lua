-- Finds a text table's separator from a few of its rows.
local native = require "mori.native.text"
local excerpt = require("mori.io.source").excerpt

local SAMPLE_ROWS = 5
local SEPARATORS = { "\t", ";", "|", ",", " " }
-- With no separator in sight, a line is one field.
local ONE_COLUMN = "\t"
local COMMA_NUMBERS = {
  "^%d+,?%d*$", "^%d+,%d+[eE][-+]?%d+$", "^[1-9]%d?%d?,%d%d%d%.%d+$", "^[1-9]%d?%d?%.%d%d%d,%d+$",
}

---@class mori.io.Line
---@field text string
---@field offset integer
---@field number integer Its place among the records, blank ones included.
---@field comment? string The text after the sign of a comment.

---How the last rows read with one separator.
---@class mori.io.Survey
---@field dialect mori.io.Dialect
---@field width integer The commonest number of fields.
---@field rows { text: string, kinds: string }[] Those of that width.
---@field even boolean Whether those are all of them.
---@field clean boolean Whether most hold no word.

local dialect = {}

---@param lines mori.io.Line[]
---@return string[]
local function last_rows(lines)
  local texts = {}
  for i = #lines, 1, -1 do
    if not lines[i].comment and #texts < SAMPLE_ROWS then
      table.insert(texts, 1, lines[i].text)
    end
  end
  return texts
end

---The rows with numbers that follow the last heading.
---@param texts string[]
---@param trial mori.io.Dialect
---@return { text: string, kinds: string }[]
local function numeric_rows(texts, trial)
  local rows, after_heading = {}, false
  for _, text in ipairs(texts) do
    local kinds = native.kinds(text, trial)
    if kinds:find "n" or not kinds:find "w" then
      rows = after_heading and {} or rows
      rows[#rows + 1] = { text = text, kinds = kinds }
    end
    after_heading = rows[#rows] == nil or rows[#rows].text ~= text
  end
  return rows
end

---@param texts string[]
---@param trial mori.io.Dialect
---@return mori.io.Survey?
local function survey(texts, trial)
  local rows, by_width, best = numeric_rows(texts, trial), {}, {}
  for _, row in ipairs(rows) do
    local alike = by_width[#row.kinds] or { clean = 0 }
    by_width[#row.kinds], alike[#alike + 1] = alike, row
    alike.clean = alike.clean + (row.kinds:find "w" and 0 or 1)
    best = #alike > #best and alike or best
  end
  return best[1]
    and { dialect = trial, width = #best[1].kinds, rows = best, even = #best == #rows, clean = 2 * best.clean > #rows }
end

---Tabs that indent or align are white space, and the commas of "1,5 2,5" are decimal.
---@param found mori.io.Survey
---@param lines mori.io.Line[]
---@return boolean
local function separates(found, lines)
  local separator, row = found.dialect.separator, found.rows[1]
  if separator == "\t" and row.kinds:find "e[^e]" then
    for _, line in ipairs(lines) do
      if not line.comment and not line.text:find "^\t" then
        return found.even or not found.clean or #found.rows > SAMPLE_ROWS - 2
      end
    end
    return false
  end
  return found.width > 1 and not (separator == "," and row.text:find ",%d+%s+[-+]?%d+,")
end

---Whether a line could be one number whose comma is decimal or sets off thousands.
---@param text string
---@return boolean
local function is_comma_number(text)
  local unsigned = text:match "^%s*[-+]?([%d.,eE+-]*)%s*$" or ""
  for _, form in ipairs(COMMA_NUMBERS) do
    if unsigned:find(form) then
      return true
    end
  end
  return false
end

---Whether some line names exactly these columns.
---@param found mori.io.Survey
---@param lines mori.io.Line[]
---@return boolean
local function is_headed(found, lines)
  for _, line in ipairs(lines) do
    if native.kinds(line.text, found.dialect) == ("w"):rep(found.width) then
      return true
    end
  end
  return false
end

---Whether lines such as 12,5 are one column. Raises where nothing tells them from two.
---@param file mori.io.Source
---@param lines mori.io.Line[]
---@return boolean
local function has_one_column(file, lines)
  local heading, example, decimal
  for _, line in ipairs(lines) do
    if line.comment or (not example and not line.text:find "^%s*[-+]?[%d.]") then
      heading = not example and (line.comment or line.text) or heading
    elseif is_comma_number(line.text) then
      example = example or line.text:find "," and line
      decimal = decimal or line.text:find "^%s*%-0," or line.text:find "^%s*0,0%d"
    elseif line.text:find "%d" or line.text:find "," then
      return false
    end
  end
  local names = heading and native.fields(heading:gsub("%s*[(%[].-[)%]]", ""), { separator = "," }) or {}
  if not example or (#names == 2 and not decimal) then
    return false
  elseif not decimal and not (#names == 1 and names[1]:find "^%S+$") then
    file:fail(example.offset, '%s can be two columns, or one with a decimal comma. '
      .. 'Give separator = "," or decimal = ",".', excerpt(example.text))
  end
  return true
end

---@param file mori.io.Source
---@param lines mori.io.Line[] The start of the file, less its blank lines.
---@param options mori.io.Load
---@return mori.io.Survey? survey Nil if those hold no numbers.
function dialect.find(file, lines, options)
  local texts = last_rows(lines)
  local function try(separator)
    return survey(texts, { separator = separator, decimal = options.decimal, missing = options.missing })
  end
  if options.separator then
    return try(options.separator)
  end
  local best
  for _, separator in ipairs(SEPARATORS) do
    local found = try(separator)
    if found and separates(found, lines) and not (best and not found.clean) then
      if separator == "," and options.decimal ~= "." and found.width == 2 then
        found = (options.decimal or has_one_column(file, lines)) and try(ONE_COLUMN) or found
      end
      best = found
      if found.clean or separator == ";" or separator == "|" or separator == "\t" and is_headed(found, lines) then
        return found
      end
    end
  end
  local last_is_whole = best and native.kinds(texts[#texts], best.dialect) == "n" -- so only a title was split
  return not last_is_whole and best or try(ONE_COLUMN)
end

return dialect
