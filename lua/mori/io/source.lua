-- An open text file, and errors that name a line of it.
local door = require "mori.door"
local files = require "mori.native.files"
local native = require "mori.native.text"

local LONGEST_EXCERPT = 60

---@class mori.io.Source
---@field path string
---@field input mori.io.Handle
---@field size integer
---@field start integer The offset after any byte-order mark.
local Source = {}
Source.__index = Source

---Closes the file.
function Source:__close()
  local _ <close> = self.input
end

---@param offset integer
---@param size integer
---@return string bytes As many of those as the file has.
function Source:read(offset, size)
  return files.read(self.input, offset, math.min(size, files.size(self.input) - offset))
end

---@param offset integer
---@return string record
function Source:record(offset)
  return native.records(self.input, offset, 1, 1)[1]
end

---@param offset integer
---@return integer
function Source:line(offset)
  return native.line_at(self.input, offset)
end

---Raises "file:line: message".
---@param offset integer
---@param format string
---@param ... any
function Source:fail(offset, format, ...)
  door.fail("%s:%d: %s", self.path, self:line(offset), format:format(...))
end

local source = {}

---Some of a file's text, short and printable enough for a message.
---@param text string
---@return string
function source.excerpt(text)
  local start = text:sub(1, LONGEST_EXCERPT):gsub("[%z\1-\8\10-\31\127]", "?")
  return "'" .. start .. (#text > LONGEST_EXCERPT and "...'" or "'")
end

---@param path string
---@param encoding? string
---@return mori.io.Source
function source.open(path, encoding)
  local self = setmetatable({ path = path, input = files.open(path) }, Source)
  local mark = self:read(0, 2)
  if encoding or mark == "\xff\xfe" or mark == "\xfe\xff" then
    files.recode(self.input, encoding or "UTF-16")
  end
  self.size = files.size(self.input)
  self.start = self:read(0, 3) == "\u{feff}" and 3 or 0
  return self
end

return source
