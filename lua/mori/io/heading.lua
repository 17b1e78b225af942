-- Sorts the lines above a table's first row into names, units and notes.
local native = require "mori.native.text"
local excerpt = require("mori.io.source").excerpt

local PREFIXES = { "", "a", "f", "p", "n", "u", "µ", "μ", "m", "c", "k", "M", "G", "T" }
local PREFIXED = "s m g K A V W J N Pa bar Hz eV mol l L M T rad Ohm Ω"
local BARE = "- % a.u. au arb. none unit units count counts deg degrees h min d day days yr years BP Å px "
  .. "pixel pixels sec second seconds frame frames ppm ppb permille ‰ dB kcal rpm EUR USD"

local UNIT_FORMS = { "^[(%[].*[)%]]$", "[/^]", "^°", "%-%d$" }
-- A spreadsheet's error, Fortran's overflow, numbers with a space between, and digits of full width.
local SPOILT_FORMS = { "^#%u", "^%*+$", "^[-+]?%d[%d.,]* +[-+]?%d[%d., ]*$", "\xef\xbc[\x90-\x99]" }
-- What starts as a measured number does: 1.5e-3V, 1.5±0.1, 1.5*^-3, (1+2j), Fortran's 1.0E+00-2.0E+00.
local NUMBER_STARTS = { "^%(?[-+]?%d*[.,]%d", "^%(?[-+]?%d[eE][-+]%d", "^%(?[-+]?%d+[-+][%d.]+[ij]%)?$", "^[-+]?%d+±" }
local DOTTED_DATE = "^%d+%.%d+%.%d"

local units = {}
for unit in PREFIXED:gmatch "%S+" do
  for _, prefix in ipairs(PREFIXES) do
    units[prefix .. unit] = true
  end
end
for unit in BARE:gmatch "%S+" do
  units[unit] = true
end

---@class mori.io.Heading
---@field names? string[]
---@field units? string[]
---@field notes string[]

local heading = {}

---@param text string
---@param patterns string[]
---@return boolean
local function matches_any(text, patterns)
  for _, pattern in ipairs(patterns) do
    if text:find(pattern) then
      return true
    end
  end
  return false
end

---Whether a field that is no number looks like a spoilt one, such as 1.5x, (1.5), about 1.5 or #DIV/0!.
---@param field string
---@return boolean
function heading.is_slip(field)
  local before, after = field:match "^(%D*)%d+[.,]?%d*(%D*)$"
  if before and (not before:find "[%a\128-\255]" or after == "" and field:find "%s[-+]?%d+[.,]%d") then
    return true
  end
  return matches_any(field, SPOILT_FORMS) or matches_any(field, NUMBER_STARTS) and not field:find(DOTTED_DATE)
end

---@param fields string[]
---@return boolean
local function are_units(fields)
  local score = 0
  for _, field in ipairs(fields) do
    local unit = units[field] or matches_any(field, UNIT_FORMS)
    score = score + (unit and 1 or field ~= "" and -1 or 0)
  end
  return score >= 0
end

---Between spaces, a unit in brackets belongs to the name before it, and wider gaps part whole phrases.
---@param text string
---@param dialect mori.io.Dialect
---@param width integer
---@return string[]
local function split(text, dialect, width)
  local fields = native.fields(text, dialect)
  if dialect.separator == " " and #fields > width then
    local tabbed = text:match("^%s*(.*%S)"):gsub("%s+", function(gap) return gap ~= " " and "\t" end)
    fields = native.fields(tabbed, { separator = "\t" })
    if #fields ~= width then
      fields = native.fields(text:gsub("%s+([(%[])", "%1"), dialect)
    end
  end
  while #fields > width and fields[#fields] == "" do
    fields[#fields] = nil
  end
  return fields
end

---@param fields string[]
---@return integer
local function filled(fields)
  local count = 0
  for _, field in ipairs(fields) do
    count = count + (field ~= "" and 1 or 0)
  end
  return count
end

---Whether a line is more like a row with a slip in it than like names or a note.
---@param line mori.io.Line
---@param layout mori.io.Layout
---@return boolean
local function is_spoilt_row(line, layout)
  local kinds, width = native.kinds(line.text, layout), #layout.columns
  local _, numbers = kinds:gsub("n", "")
  if numbers > 0 or #kinds ~= width then
    return numbers > 0 and (#kinds == width or 2 * numbers > width)
  end
  local slips = 0
  for column, field in ipairs(native.fields(line.text, layout)) do
    if layout.columns:sub(column, column) == "n" and field ~= "" then
      slips = heading.is_slip(field) and slips + 1 or math.mininteger
    end
  end
  return slips == 1 -- several are names, as in 300 K, 400 K
end

---The line just above the rows must not be one of them, nor names for another number of columns.
---@param file mori.io.Source
---@param line mori.io.Line
---@param layout mori.io.Layout
local function check_last(file, line, layout)
  if is_spoilt_row(line, layout) then
    file:fail(line.offset, "%s has a word among numbers. Mend it; or give header = true if it names the columns, "
      .. "or skip = %d if it is a note.", excerpt(line.text), file:line(line.offset))
  end
  local width = #layout.columns
  local fields = split(line.text, layout, width)
  if layout.separator ~= " " and width > 1 and filled(fields) > 1 and (#fields > width or #fields < layout.used) then
    file:fail(line.offset, "there are %d names here, and %d fields in the rows below. Mend it, or give skip = %d.",
      #fields, width, file:line(line.offset))
  end
end

---The line's fields, if it has one for each column. A title padded with separators has not.
---@param line mori.io.Line?
---@param layout mori.io.Layout
---@return string[]?
local function labels(line, layout)
  local width = #layout.columns
  local fields = line and split(line.comment or line.text, layout, width) or {}
  local title = layout.used > 1 and filled(fields) == 1 and fields[1] ~= ""
  return #fields >= layout.used and #fields <= width and filled(fields) > 0 and not title and fields or nil
end

---The comment that names the columns: PLUMED's "#! FIELDS", or else the last line.
---@param lines mori.io.Line[]
---@return mori.io.Line? line
---@return string? names
local function naming_comment(lines)
  for _, line in ipairs(lines) do
    local fields = line.text:match "^#! FIELDS (.*)"
    if fields then
      return line, fields
    end
  end
  local last = lines[#lines]
  if last and last.text:find "^%s*[#%%!/]" then
    return last, last.comment
  end
end

---@param file mori.io.Source
---@param lines mori.io.Line[] Those above the first row.
---@param layout mori.io.Layout
---@param stated? boolean Whether the user says that the last of them has the names.
---@return mori.io.Heading
function heading.find(file, lines, layout, stated)
  local plain, found, used = {}, { notes = {} }, {}
  for _, line in ipairs(lines) do
    plain[#plain + 1] = not line.comment and line or nil
  end
  local last, before = plain[#plain], plain[#plain - 1]
  if last and not stated and last.number + 1 == layout.first_record then
    check_last(file, last, layout)
  end
  local upper, lower = labels(before, layout), last and split(last.text, layout, #layout.columns)
  local two_rows = upper and before.number + 1 == last.number and #lower <= #upper
  local commented, comment = naming_comment(lines)
  if two_rows and are_units(lower) then
    found.names, found.units, used = upper, lower, { [before] = true, [last] = true }
  elseif two_rows and layout.used == 1 and native.kinds(last.text, { separator = " " }):find "n" then
    file:fail(last.offset, "%s can be a name, or a word among numbers. Mend it, or give skip = %d.", excerpt(last.text),
      file:line(before.offset))
  elseif labels(last, layout) then
    found.names, used = lower, { [last] = true }
  elseif stated then
    file:fail(last.offset, "%s does not name %d columns.", excerpt(last.text), layout.used)
  elseif commented and comment and not native.kinds(comment, layout):find "n" then
    local names = labels({ text = comment, offset = 0, number = 0 }, layout)
    found.names = names and not (layout.used == 1 and names[1]:find "%s[^(%[]") and names or nil
    used[commented] = found.names
  end
  for _, line in ipairs(lines) do
    found.notes[#found.notes + 1] = not used[line] and (line.comment or line.text) or nil
  end
  return found
end

return heading
