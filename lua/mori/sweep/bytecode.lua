-- Reads what string.dump gives in Lua 5.4, to learn a function's code apart from its place in a file, and the globals
-- that it names. Nothing here is ever loaded again.

local HEADER_BYTES = 32
local GETUPVAL, GETTABUP = 9, 11
local INTEGER, FLOAT, SHORT_STRING, LONG_STRING = 3, 19, 4, 20

---@class mori.sweep.Code
---@field bytes string The stripped bytecode, without line numbers.
---@field fields table<integer, table<string, boolean>> For each upvalue, the constant keys that are read from it.
---@field whole table<integer, boolean> The upvalues that are used in any other way.
---@field strings table<string, boolean> Every string constant.

---@class mori.sweep.Dump
---@field text string
---@field at integer
---@field kept string[]
---@field strings table<string, boolean>

---@param dump mori.sweep.Dump
---@return integer
local function read_size(dump)
  local size, byte = 0, 0
  while byte < 128 do
    byte = dump.text:byte(dump.at)
    size, dump.at = size << 7 | byte & 127, dump.at + 1
  end
  return size
end

---@param dump mori.sweep.Dump
---@param size integer
---@return string
local function keep(dump, size)
  local bytes = dump.text:sub(dump.at, dump.at + size - 1)
  dump.at, dump.kept[#dump.kept + 1] = dump.at + size, string.pack("s4", bytes)
  return bytes
end

---@param dump mori.sweep.Dump
---@return table<integer, string> strings By their number, from 0.
local function read_constants(dump)
  local strings = {}
  for i = 0, read_size(dump) - 1 do
    local tag = keep(dump, 1):byte()
    if tag == INTEGER or tag == FLOAT then
      keep(dump, 8)
    elseif tag == SHORT_STRING or tag == LONG_STRING then
      strings[i] = keep(dump, read_size(dump) - 1)
      dump.strings[strings[i]] = true
    end
  end
  return strings
end

---@param uses mori.sweep.Code
---@param upvalue integer
---@param key string
local function note_field(uses, upvalue, key)
  uses.fields[upvalue] = uses.fields[upvalue] or {}
  uses.fields[upvalue][key] = true
end

---@param instructions string
---@param strings table<integer, string>
---@return mori.sweep.Code
local function uses_of_upvalues(instructions, strings)
  local uses = { fields = {}, whole = {} }
  for at = 1, #instructions, 4 do
    local instruction = string.unpack("I4", instructions, at)
    local operation, upvalue = instruction & 127, (instruction >> 16 & 255) + 1
    if operation == GETTABUP then
      note_field(uses, upvalue, strings[instruction >> 24])
    elseif operation == GETUPVAL then
      uses.whole[upvalue] = true
    end
  end
  return uses
end

---An inner function's use of an upvalue that it has from the outer one counts for the outer one.
---@param uses mori.sweep.Code
---@param inner mori.sweep.Code
---@param origins string For each upvalue of the inner function: whether it is a local, its index, and its kind.
local function inherit(uses, inner, origins)
  for upvalue = 1, #origins // 3 do
    local is_local, index = origins:byte(3 * upvalue - 2, 3 * upvalue - 1)
    if is_local == 0 then
      uses.whole[index + 1] = uses.whole[index + 1] or inner.whole[upvalue]
      for key in pairs(inner.fields[upvalue] or {}) do
        note_field(uses, index + 1, key)
      end
    end
  end
end

---@param dump mori.sweep.Dump
---@return mori.sweep.Code uses
---@return string origins
local function read_function(dump)
  for _ = 1, 3 do -- the source, which is stripped, and the first and last lines
    read_size(dump)
  end
  keep(dump, 3)
  local instructions = keep(dump, 4 * read_size(dump))
  local uses = uses_of_upvalues(instructions, read_constants(dump))
  local origins = keep(dump, 3 * read_size(dump))
  for _ = 1, read_size(dump) do
    inherit(uses, read_function(dump))
  end
  keep(dump, 4) -- the empty lists of debugging information
  return uses, origins
end

local bytecode = {}

---@param f function A Lua function.
---@return mori.sweep.Code
function bytecode.read(f)
  local dump = { text = string.dump(f, true), at = HEADER_BYTES + 1, kept = {}, strings = {} }
  local code = read_function(dump)
  assert(dump.at == #dump.text + 1, "this Lua dumps functions in a form that Mori does not know")
  code.bytes, code.strings = table.concat(dump.kept), dump.strings
  return code
end

return bytecode
