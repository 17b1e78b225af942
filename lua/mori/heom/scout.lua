-- Finds where a Lua function of time can jump or change fast, however briefly, by running a copy of it
-- on intervals. The copy has its own variables and calls nothing with an effect.
local interval = require "mori.heom.interval"

local scout = {}

-- Calls of one function; each takes a microsecond or a few.
local MOST_CALLS = 200000
-- Relative to the times, the shortest interval that a table of pieces can hold.
local SHORTEST = 2e-13

local function refuse()
  error "not on intervals"
end

---@type table<function, function>
local BUILT_IN = {
  [assert] = assert, [ipairs] = ipairs, [pairs] = pairs, [select] = select, [table.unpack] = table.unpack,
  [type] = function(x) return interval.is(x) and "number" or type(x) end,
}

local copy

---A table that reads the original, and keeps what is written to itself.
---@param original table
---@param copies table
---@return table
local function view(original, copies)
  local function index(self, key)
    local value = copy(original[interval.is(key) and refuse() or key], copies)
    rawset(self, key, value)
    return value
  end
  return setmetatable({}, {
    __index = index,
    __len = function() return #original end,
    __call = function(self, ...) return copy(getmetatable(original).__call, copies)(self, ...) end,
    __pairs = function(self)
      return function(_, key)
        key = next(original, key)
        return key, key ~= nil and self[key] or false
      end
    end,
  })
end

---@param value any
---@param copies table What has been copied so far.
---@return any
function copy(value, copies)
  if type(value) == "table" then
    copies[value] = copies[value] or view(value, copies)
  elseif type(value) ~= "function" then
    return value
  elseif debug.getinfo(value, "S").what == "C" then
    return interval.forms[value] or BUILT_IN[value] or refuse
  elseif not copies[value] then
    local twin = assert(load(string.dump(value), nil, "b"))
    copies[value] = twin
    for i = 1, debug.getinfo(value, "u").nups do
      debug.setupvalue(twin, i, copy(select(2, debug.getupvalue(value, i)), copies))
    end
  end
  return copies[value]
end

---Cuts a run into stretches in which f has no feature much shorter than the stretch.
---@param f fun(t: number): number
---@param from number
---@param to number
---@return number[] edges In order, from `from` to `to`.
---@return boolean complete False if f could not be followed on some stretch.
function scout.edges(f, from, to)
  local copied, twin = pcall(copy, f, {})
  local edges, ends = { from }, { to }
  local shortest = SHORTEST * math.max(math.abs(from), math.abs(to))
  for _ = 1, copied and MOST_CALLS or 0 do
    local low, high = edges[#edges], ends[#ends]
    local ok, failure = pcall(twin, interval.between(low, high))
    if not ok and failure ~= interval.TOO_WIDE then
      break
    elseif ok or high - low < shortest then
      edges[#edges + 1] = table.remove(ends)
    else
      ends[#ends + 1] = (low + high) / 2
    end
    if #ends == 0 then
      return edges, true
    end
  end
  edges[#edges + 1] = to
  return edges, false
end

return scout
