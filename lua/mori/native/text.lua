---@meta mori.native.text

---Text tables. Places in a file are offsets from 0.
---@class mori.native.text
local text = {}

---@class mori.io.Dialect
---@field separator string
---@field decimal? string Either mark is taken if there is none.
---@field missing? string

---@class mori.io.Rows: mori.io.Dialect
---@field start integer Where the first row is.
---@field columns string A letter each: n for numbers, w for words, t for any text.
---@field keep_gaps? boolean

---@class mori.io.Parsed
---@field data mori.Array
---@field text table<integer, string[]>
---@field fault? integer The first row that does not fit.
---@field column integer Its first field that does not.
---@field last_row integer
---@field first_gap? integer
---@field point? integer The first number whose decimal mark is surely a point.
---@field comma? integer
---@field maybe_point? integer The first like 1.234.
---@field maybe_comma? integer

---Reads at most `count` records, and none that starts after `bytes`.
---@param input mori.io.Handle
---@param offset integer
---@param count integer
---@param bytes integer
---@return string[] records
---@return integer[] offsets
---@return integer next
function text.records(input, offset, count, bytes) end

---@param record string
---@param dialect mori.io.Dialect
---@return string kinds A letter a field: number, word, missing or empty. None for a comment.
function text.kinds(record, dialect) end

---@param record string
---@param dialect mori.io.Dialect
---@return string[]
function text.fields(record, dialect) end

---@param input mori.io.Handle
---@param offset integer
---@return integer
function text.line_at(input, offset) end

---@param input mori.io.Handle
---@param rows mori.io.Rows
---@param row integer
---@return integer
function text.row_offset(input, rows, row) end

---@param input mori.io.Handle
---@param rows mori.io.Rows
---@return mori.io.Parsed
function text.parse(input, rows) end

---@param output mori.io.Handle
---@param blocks (mori.Array|string[])[] Real matrices and lists of ready fields, side by side.
---@param rows integer
---@param separator string
function text.write_rows(output, blocks, rows, separator) end

return text
