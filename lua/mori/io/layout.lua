-- Works out from the start of a text file where its rows begin and what each column holds.
local door = require "mori.door"
local dialect = require "mori.io.dialect"
local heading = require "mori.io.heading"
local native = require "mori.native.text"
local excerpt = require("mori.io.source").excerpt

local BATCH_RECORDS, BATCH_BYTES = 64, 1 << 20
local MOST_RECORDS_ABOVE = 10000

---@class mori.io.Layout: mori.io.Rows
---@field used integer The columns up to the last that has a value.
---@field first_record integer The number of the record that is the first row.
---@field heading mori.io.Heading

local layout = {}

---GROMACS and Grace start lines with @, Fortran programs with !.
---@param text string
---@return string? comment
local function comment_in(text)
  if text:find "^%s*[@!]" or text:find "^%s*//" or native.kinds(text, { separator = "\n" }) == "" then
    return text:match "^%s*[#%%@!/]*%s*(.*)"
  end
end

---The lines of a file, more of them at each call. Blank ones are left out.
---@param file mori.io.Source
---@param skip integer
---@return fun(): mori.io.Line[]?
local function batches(file, skip)
  local lines, number, offset = {}, 0, file.start
  while skip > 0 and offset < file.size do
    local texts, _, after = native.records(file.input, offset, math.min(skip, BATCH_RECORDS), BATCH_BYTES)
    skip, offset = skip - #texts, after
  end
  return function()
    if offset >= file.size or number >= MOST_RECORDS_ABOVE then
      return nil
    end
    repeat
      local texts, offsets
      texts, offsets, offset = native.records(file.input, offset, BATCH_RECORDS, BATCH_BYTES)
      for i, text in ipairs(texts) do
        number = number + 1
        local missing_value = #lines > 0 and text == '""' -- as pandas writes it in a table of one column
        if missing_value or not text:find '^[%s,;|"]*$' then
          local comment = text:find "^%s*[#%%@!/]" and comment_in(text)
          lines[#lines + 1] = { text = text, offset = offsets[i], number = number, comment = comment }
        end
      end
    until #lines > 2 or offset >= file.size or number >= MOST_RECORDS_ABOVE
    return lines
  end
end

---@param file mori.io.Source
---@param options mori.io.Load
---@return mori.io.Line[]
---@return mori.io.Survey?
local function read_start(file, options)
  local seen = {}
  if options.skip and options.skip < 0 then
    door.fail("skip must be 0 or more lines, not %d.", options.skip)
  end
  for lines in batches(file, options.skip or 0) do
    local stated = lines[1] and lines[1].text:match '^"?sep=(.)"?$' -- a hint that Excel reads and writes
    if stated then
      options = setmetatable({ separator = options.separator or stated }, { __index = options })
      table.remove(lines, 1)
    end
    local surveyed = dialect.find(file, lines, options)
    if surveyed then
      return lines, surveyed
    end
    seen = lines
  end
  return seen
end

---A column is text ("w") if it has words and no numbers, unless those words are spoilt numbers ("s").
---@param survey mori.io.Survey
---@return string[]
local function column_kinds(survey)
  local kinds = {}
  for column, field in ipairs(native.fields(survey.rows[1].text, survey.dialect)) do
    local seen = ""
    for _, row in ipairs(not survey.clean and survey.rows or {}) do
      seen = seen .. row.kinds:sub(column, column)
    end
    kinds[column] = seen:find "w" and not seen:find "n" and (heading.is_slip(field) and "s" or "w") or "n"
  end
  return kinds
end

---The columns that the user calls text may have words from the first row on. The names are not yet known.
---@param kinds string[]
---@param wanted (string|integer)[]
---@param lines mori.io.Line[]
---@param found mori.io.Dialect
local function allow_words(kinds, wanted, lines, found)
  for _, key in ipairs(wanted) do
    for _, line in ipairs(lines) do
      for column, field in ipairs(native.fields(line.comment or line.text, found)) do
        if kinds[column] and (key == column or key == field) then
          kinds[column] = "s"
        end
      end
    end
  end
end

---A row has words only in columns of text. Straight below the names, its numbers may all be missing.
---@param kinds string
---@param columns string
---@param above string The kinds of the line before.
---@return boolean
local function is_row(kinds, columns, above)
  local at = kinds:find "w"
  while at do
    if not columns:sub(at, at):find "[ws]" then
      return false
    end
    at = kinds:find("w", at + 1)
  end
  return kinds:find "[nm]" ~= nil or above == ("w"):rep(#columns)
end

---Where no row is sound, the last line stands in, so that parsing it names the fault.
---@param lines mori.io.Line[]
---@param found mori.io.Layout
---@param header? boolean
---@return integer index
---@return boolean sound
local function first_row(lines, found, header)
  local headings, above, last = header and 1 or 0, "", #lines
  for i, line in ipairs(lines) do
    if not line.comment then
      local kinds = native.kinds(line.text, found)
      if headings <= 0 and (header == false or is_row(kinds, found.columns, above)) then
        return i, true
      end
      headings, above, last = headings - 1, kinds, i
    end
  end
  return last, false
end

---Separators that end every row make no column.
---@param lines mori.io.Line[]
---@param first integer
---@param found mori.io.Layout
---@return integer
local function columns_used(lines, first, found)
  local used, width = 1, #found.columns
  for i = first, #lines do
    used = math.max(used, native.kinds(lines[i].text, found):match "^.*()[^e]" or 0)
    if used >= width then
      return width
    end
  end
  return used
end

---pandas names nameless columns 0, 1, 2, which would pass for a row.
---@param file mori.io.Source
---@param line mori.io.Line
---@param following mori.io.Line?
---@param found mori.io.Layout
local function check_not_numbered(file, line, following, found)
  if not line.text:find "^%W*0%W+1%W+2[%d%s,;|]*$" or not following or not following.text:find "%d%.%d" then
    return
  end
  local count = 0
  for number in line.text:gmatch "%d+" do
    count = number == tostring(count) and count + 1 or math.mininteger
  end
  if count >= #found.columns - 1 then
    file:fail(line.offset, "%s can be names or a row. Give header = true or header = false.", excerpt(line.text))
  end
end

---@param file mori.io.Source
---@param options mori.io.Load
---@return mori.io.Layout
function layout.find(file, options)
  local lines, survey = read_start(file, options)
  if #lines == 0 then
    door.fail("%s: the file is empty.", file.path)
  elseif not survey then
    file:fail(lines[#lines].offset, "no row of numbers was found up to here, where the file has %s.",
      excerpt(lines[#lines].text))
  end
  ---@cast survey mori.io.Survey
  local found = survey.dialect --[[@as mori.io.Layout]]
  local kinds = column_kinds(survey)
  allow_words(kinds, options.text or {}, lines, found)
  found.columns = table.concat(kinds)
  local first, sound = first_row(lines, found, options.header)
  if first == 1 and options.header == nil then
    check_not_numbered(file, lines[1], lines[2], found)
  end
  if options.header and not sound then
    file:fail(lines[first].offset, "there is no row of numbers below the names.")
  end
  found.start, found.first_record = lines[first].offset, lines[first].number
  found.used = columns_used(lines, first, found)
  local above = table.move(lines, 1, sound and options.header ~= false and first - 1 or 0, 1, {})
  found.heading = heading.find(file, above, found, options.header)
  local names, units = found.heading.names or {}, found.heading.units or {}
  while #names > found.used and names[#names] == "" do
    names[#names], units[#names] = nil, nil
  end
  found.columns = found.columns:sub(1, math.max(found.used, #names)):gsub("s", "n")
  return found
end

return layout
