-- Loads a text table, and says what is wrong with one that cannot be read in just one way.
local door = require "mori.door"
local csv = require "mori.io.csv"
local find_layout = require("mori.io.layout").find
local source = require "mori.io.source"
local tables = require "mori.io.table"
local native = require "mori.native.text"

-- So many rows with one format make a shorter last number suspect.
local ROWS_OF_ONE_FORMAT = 8
local TAIL_BYTES = 4096

local text = {}

---@param layout mori.io.Layout
---@param column integer
---@return string
local function column_name(layout, column)
  local name = (layout.heading.names or {})[column]
  return name and name ~= "" and ("column %d (%s)"):format(column, source.excerpt(name)) or "column " .. column
end

---@param file mori.io.Source
---@return boolean
local function ends_mid_line(file)
  return not file:read(file.size - 1, 1):find "[\r\n]"
end

---@param file mori.io.Source
---@param layout mori.io.Layout
---@param parsed mori.io.Parsed
local function report_fault(file, layout, parsed)
  local at, column, width = parsed.fault --[[@as integer]], parsed.column, #layout.columns
  local record = file:record(at)
  local fields = native.fields(record, layout)
  local cut = at == parsed.last_row and ends_mid_line(file) and " The file ends there, so it may be truncated." or ""
  if column > #fields or column > width then
    file:fail(at, "the row has %d field%s, and the table has %d: %s.%s", #fields, #fields == 1 and "" or "s", width,
      source.excerpt(record), cut ~= "" and cut or " Mend it, or give separator or skip.")
  elseif layout.columns:sub(column, column) ~= "n" then
    file:fail(at, "%s has %s here, and words in other rows. Give text = { %d } to keep it all as text, missing = "
      .. "that word, or skip for lines above the table.", column_name(layout, column), source.excerpt(fields[column]),
      column)
  end
  file:fail(at, "%s has %s, which is not a number.%s", column_name(layout, column), source.excerpt(fields[column]),
    cut ~= "" and cut or (" Mend it, or give missing = that word, text = { %d } for a column of labels, or skip for "
      .. "lines above the table."):format(column))
end

---The decimal mark, where some numbers were read with the other. Raises if the file does not settle it.
---@param file mori.io.Source
---@param layout mori.io.Layout
---@param seen mori.io.Parsed
---@return string?
local function settle_decimal(file, layout, seen)
  if seen.point and seen.comma then
    file:fail(math.max(seen.point, seen.comma) --[[@as integer]],
      "line %d has a decimal point and line %d a decimal comma. Use one.", file:line(seen.point), file:line(seen.comma))
  elseif seen.point then
    return seen.maybe_comma and "."
  elseif seen.comma then
    return seen.maybe_point and ","
  end
  local doubt = seen.maybe_comma or layout.separator == ";" and seen.maybe_point --[[@as integer]]
  if doubt then
    file:fail(doubt, 'the mark in %s can be decimal or set off thousands. Give decimal = "." or decimal = ",".',
      file:read(doubt, 16):match "[-+%d.,]*%d" or "a number")
  end
end

---Whether the first column only rises or only falls, as times do. Then leaving out a row shifts nothing.
---@param data mori.Array
---@return boolean
local function is_stamped(data)
  local rows = data.shape[1]
  if data.shape[2] == 1 then
    return false
  end
  local steps = data:slice({}, 1):diff()
  return (steps:ge(0):all() or steps:le(0):all()) and data[1][1] ~= data[rows][1]
end

---A file cut inside its last number still parses, but that number is shorter than those above it.
---@param file mori.io.Source
---@param parsed mori.io.Parsed
local function check_last_number(file, parsed)
  local tail = file:read(math.max(0, file.size - TAIL_BYTES), TAIL_BYTES)
  local last = tail:match "[-+%d.][-+%d.eEdD]*$"
  if not last or file.size - parsed.last_row > #file:record(parsed.last_row) then
    return
  end
  local places, run = 0, 0
  for fraction in tail:gmatch "(%.%d+[-+%deEdD]*)[\r\n]" do
    places, run = #fraction, #fraction == places and run + 1 or 1
  end
  local _, lines = tail:gsub("[^\r\n][\r\n]", "")
  local fixed_format = run >= math.max(ROWS_OF_ONE_FORMAT, lines - 1) and tail:find "0[eEdD\r\n]"
  if fixed_format and #(last:match "%..*" or "") < places then
    file:fail(parsed.last_row, "the file looks truncated: it stops at %s, with fewer digits than the rows above and no "
      .. "line end. If it is whole, end the line.", source.excerpt(last))
  end
end

---@param layout mori.io.Layout
---@param wanted (string|integer)[]
local function mark_text_columns(layout, wanted)
  for _, key in ipairs(wanted) do
    local column = tables.find_column(layout.heading.names, #layout.columns, key)
    layout.columns = layout.columns:sub(1, column - 1) .. "t" .. layout.columns:sub(column + 1)
  end
end

---@param file mori.io.Source
---@param layout mori.io.Layout
---@return mori.io.Parsed
local function parse(file, layout)
  local parsed = native.parse(file.input, layout)
  if parsed.fault then
    report_fault(file, layout, parsed)
  end
  local decimal = not layout.decimal and settle_decimal(file, layout, parsed)
  if decimal then
    layout.decimal = decimal
    return parse(file, layout)
  end
  return parsed
end

---@param path string
---@param options mori.io.Load
---@return mori.Table
function text.load(path, options)
  if options.separator and options.separator == options.decimal then
    door.fail("separator and decimal are both ','. Such a file cannot be read; save it with semicolons.")
  end
  local file <close> = source.open(path, options.encoding)
  local layout = find_layout(file, options)
  layout.keep_gaps = options.empty_rows == "missing"
  mark_text_columns(layout, options.text or {})
  local parsed = parse(file, layout)
  if parsed.first_gap and not options.empty_rows and not is_stamped(parsed.data) then
    file:fail(parsed.first_gap, "an empty row can be a missing sample or only a spacer, and there are no times to "
      .. 'tell. Give empty_rows = "missing" or empty_rows = "skip".')
  end
  if ends_mid_line(file) then
    check_last_number(file, parsed)
  end
  local heading = layout.heading
  for _, strings in pairs(parsed.text) do
    csv.unguard(strings)
  end
  local function line_of(row)
    local again <close> = source.open(path, options.encoding)
    return again:line(native.row_offset(again.input, layout, row))
  end
  return tables.new({
    file = path,
    data = parsed.data,
    names = heading.names and csv.unguard(heading.names),
    units = heading.units,
    notes = heading.notes,
    text = parsed.text,
  }, line_of)
end

return text
