-- What a sweep returns.
local mori = require "mori"
local door = require "mori.door"
local plain = require "mori.io.plain"

local SHOWN = 8

---One point of a sweep.
---@class mori.sweep.Point
---@field params any Its parameters.
---@field seed integer The seed that `run` was given.
---@field value any What `run` returned. Reading it raises the error of a point that failed.
---@field error? string Why it failed.

---The points of a sweep, in order.
---@class mori.sweep.Results
---@field [integer] mori.sweep.Point
---@field failed integer How many points failed.
---@field computed integer How many were run, and not found in the store.
---@field parameters table The seed of the sweep.
local Results = door.class("mori.sweep.Results", { version = 1 })

local results = {}

---A value, with the first few fields of a plain table.
---@param value any
---@return string
local function shown(value)
  if type(value) ~= "table" or getmetatable(value) then
    return door.show(value)
  end
  local keys, fields = plain.sorted_keys(value), {}
  for i = 1, math.min(#keys, SHOWN) do
    fields[i] = (keys[i] == i and "" or tostring(keys[i]) .. " = ") .. door.show(value[keys[i]])
  end
  return ("{ %s%s }"):format(table.concat(fields, ", "), #keys > SHOWN and ", ..." or "")
end

---@param point mori.sweep.Point
---@return string
function results.failure(point)
  return ("the point %s failed: %s"):format(shown(point.params), point.error)
end

local Failed = {}

---@param key any
function Failed:__index(key)
  if key == "value" then
    door.fail("%s", results.failure(self))
  end
end

---@param points mori.sweep.Point[]
---@param parameters table
---@param computed? integer
---@return mori.sweep.Results
function results.new(points, parameters, computed)
  local self = points --[[@as mori.sweep.Results]]
  self.failed, self.computed, self.parameters = 0, computed or 0, parameters
  for _, point in ipairs(points) do
    if point.error then
      self.failed = self.failed + 1
      setmetatable(point, Failed)
    end
  end
  return setmetatable(self, Results)
end

---The values as one array, whose first index is the point's.
---@param pick? fun(value: any, params: any): any Takes a number or an array from each value.
---@return mori.Array
function Results:stack(pick)
  local rows, shape = {}, nil
  for i, point in ipairs(self) do
    local row = point.value
    if pick then
      row = pick(row, point.params)
    end
    local kind = plain.kind(row)
    if kind == "nil" or kind == "string" or kind == "table" then
      door.fail("point %d gives %s, which is no number or array. Pick one out, as in stack(function(value) return "
        .. "value.x end).", i, door.show(row))
    end
    rows[i] = (kind == "list" or kind == "array" or kind == "operator") and mori.asarray(row) or row
    local own = plain.kind(rows[i]) == "array" and "the shape " .. table.concat(rows[i].shape, " x ") or "a number"
    if own ~= (shape or own) then
      door.fail("point 1 gives %s and point %d %s, so they do not stack.", shape, i, own)
    end
    shape = own
  end
  return mori.array(rows)
end

---A stand-in of the same form, so that the other values stack in their places: NaN for each number.
---@param value any
---@return any
local function blank(value)
  local kind, class = plain.kind(value), plain.class_of(value)
  if kind == "array" or kind == "operator" or kind == "complex" then
    return kind == "array" and value.type == "boolean" and value or value * (0 / 0)
  elseif type(value) ~= "table" or class and (class.__store or class.__restore) then
    return math.type(value) and 0 / 0 or kind == "string" and "" or value
  end
  local copy = {}
  for key, item in next, value do
    copy[key] = blank(item)
  end
  return setmetatable(copy, class)
end

---@return table
function Results:__store()
  local stored, stand_in = { params = {}, values = {}, seeds = {}, parameters = self.parameters }, false
  local errors, absent, any_absent = {}, {}, false
  for i, point in ipairs(self) do
    local value = rawget(point, "value")
    stored.params[i], stored.values[i], stored.seeds[i] = point.params or false, value, point.seed
    errors[i], absent[i], any_absent = point.error or "", value == nil, any_absent or value == nil
    stand_in = stand_in or value
  end
  if any_absent then
    stored.errors, stored.absent, stand_in = errors, absent, blank(stand_in or 0)
    for i in ipairs(self) do
      stored.values[i] = absent[i] and stand_in or stored.values[i]
    end
  end
  return stored
end

---@param stored table
---@return mori.sweep.Results
function Results.__restore(stored)
  local points = {}
  for i, seed in ipairs(stored.seeds) do
    points[i] = { params = stored.params[i], seed = seed, value = stored.values[i] }
    if stored.absent and stored.absent[i] then
      points[i].value, points[i].error = nil, stored.errors[i] ~= "" and stored.errors[i] or nil
    end
  end
  return results.new(points, stored.parameters)
end

---@return string
function Results:__tostring()
  local failed = self.failed > 0 and (", of which %d failed"):format(self.failed) or ""
  local lines = { ("sweep of %d point%s%s"):format(#self, #self == 1 and "" or "s", failed) }
  for i = 1, math.min(#self, SHOWN) do
    local point = self[i]
    lines[i + 1] = ("  %s -> %s"):format(shown(point.params), point.error and "failed" or shown(point.value))
  end
  return table.concat(lines, "\n") .. (#self > SHOWN and "\n  ..." or "")
end

return results
