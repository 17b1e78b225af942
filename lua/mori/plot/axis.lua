---The range and the ticks of an axis.
local door = require "mori.door"

local axis = {}

---@class mori.plot.Axis
---@field from number The value at panel coordinate 0, or its logarithm.
---@field to number The same at 1.
---@field log boolean
---@field ticks mori.plot.Tick[]
---@field offset? string What the ticks leave out, to follow the label: " − 1.7×10⁹".

---@class mori.plot.Tick
---@field at number A panel coordinate.
---@field text? string None for a minor tick.

---What the data of a panel ask of an axis.
---@class mori.plot.Extent
---@field least number
---@field greatest number
---@field below number Free space to leave, as a share of the span.
---@field above number

---Values that agree to this share of their size differ by rounding alone.
local RESOLUTION = 1e-13
---Ticks are counted from an offset where the values are this many times their span.
local FAR = 1e5
local SUPERSCRIPTS = {
  ["-"] = "⁻", ["0"] = "⁰", ["1"] = "¹", ["2"] = "²", ["3"] = "³", ["4"] = "⁴",
  ["5"] = "⁵", ["6"] = "⁶", ["7"] = "⁷", ["8"] = "⁸", ["9"] = "⁹",
}

---@param value number
---@return integer
local function decade(value)
  return math.floor(math.log(value, 10) + 1e-9)
end

---@param exponent integer
---@return string
local function power_text(exponent)
  return "10" .. tostring(exponent):gsub(".", SUPERSCRIPTS)
end

---A multiple of `step`, with the digits that tell it from its neighbours up to `largest`.
---@param value number
---@param step number
---@param largest number
---@return string
local function number_text(value, step, largest)
  local exponent = decade(largest)
  if exponent >= -3 and exponent <= 4 then
    exponent = 0
  end
  if value == 0 then
    return "0"
  end
  local pattern = ("%%.%df"):format(math.max(0, exponent - decade(step)))
  local digits = pattern:format(value / 10 ^ exponent):gsub("^-", "−")
  return exponent == 0 and digits or digits .. "×" .. power_text(exponent)
end

---@alias mori.plot.AddTick fun(value: number, text: string?)

---@param low number
---@param high number
---@param most number
---@param add mori.plot.AddTick
local function linear_ticks(low, high, most, add)
  local rough = (high - low) / most
  local step = 10 ^ decade(rough)
  local ratio = rough / step
  step = step * (ratio <= 1.01 and 1 or ratio <= 2.01 and 2 or ratio <= 5.01 and 5 or 10)
  local first, last = math.ceil(low / step - 1e-6), math.floor(high / step + 1e-6)
  if last - first < (most < 4 and 1 or 2) then
    return linear_ticks(low, high, most * 1.5, add)
  end
  for k = first, last do
    add(k * step, number_text(k * step, step, math.max(-first, last) * step))
  end
end

---@param low number A logarithm, as is `high`.
---@param high number
---@param most number
---@param add mori.plot.AddTick
local function log_ticks(low, high, most, add)
  if high - low < 1 then
    return linear_ticks(10 ^ low, 10 ^ high, most, add)
  end
  local stride = math.ceil((high - low) / most)
  local short = high - low < 2
  for exponent = math.floor(low), math.ceil(high) do
    local power = 10 ^ exponent
    for digit = 1, stride == 1 and 9 or 1 do
      if short and (digit <= 2 or digit == 5) then
        add(digit * power, number_text(digit * power, power, power))
      else
        add(digit * power, digit == 1 and exponent % stride == 0 and power_text(exponent) or nil)
      end
    end
  end
end

---A round number near a linear axis that lies far from zero; otherwise 0.
---@param self mori.plot.Axis
---@return number
---@return string? text
local function offset_of(self)
  local span, size = math.abs(self.to - self.from), math.abs(self.from)
  if self.log or size < FAR * span then
    return 0
  end
  local unit = 10 ^ (decade(span) + 1)
  local round = math.floor(size / unit + 0.5) * unit
  local text = number_text(round, unit, round):gsub("(%.%d-)0+%f[%D]", "%1"):gsub("%.%f[^.%d]", "")
  return self.from > 0 and round or -round, (self.from > 0 and " − " or " + ") .. text
end

---@param self mori.plot.Axis
---@param most number
local function add_ticks(self, most)
  local ticks = self.log and log_ticks or linear_ticks
  local offset, named = offset_of(self)
  self.offset = named
  local from, to = self.from - offset, self.to - offset
  ticks(math.min(from, to), math.max(from, to), most, function(value, text)
    local at = ((self.log and math.log(value, 10) or value) - from) / (to - from)
    if at > -1e-6 and at < 1 + 1e-6 then
      self.ticks[#self.ticks + 1] = { at = math.min(math.max(at, 0), 1), text = text }
    end
  end)
end

---@param a number
---@param b number
---@return boolean
local function distinct(a, b)
  return math.abs(b - a) > math.max(RESOLUTION * math.max(math.abs(a), math.abs(b)), 1e-300)
end

---@param extent mori.plot.Extent
---@param log boolean
---@return number from
---@return number to
local function fitted(extent, log)
  local low, high = extent.least, extent.greatest
  local flat = not distinct(low, high)
  if log then
    low, high = math.log(low, 10), math.log(high, 10)
  end
  if flat then
    local half = (log or math.abs(low) < 1e-290) and 0.5 or 0.1 * math.abs(low)
    return low - half, high + half
  end
  return low - extent.below * (high - low), high + extent.above * (high - low)
end

---One end of a range that the user gave, on the axis's scale; nil if it follows the data.
---@param name string
---@param value number?
---@param log boolean
---@return number?
local function given_end(name, value, log)
  if not value or math.abs(value) == math.huge then
    return nil
  elseif value ~= value then
    door.fail("%srange holds NaN; give numbers, or math.huge for an end that follows the data.", name)
  elseif log and value <= 0 then
    door.fail("%srange holds %g, which %slog cannot show. Give positive ends.", name, value, name)
  end
  return log and math.log(value, 10) or value + 0.0
end

---@param panel mori.plot.Panel
---@param name "x"|"y"|"z"
---@param extent mori.plot.Extent
---@param most number Roughly the most labelled ticks that fit.
---@return mori.plot.Axis
function axis.new(panel, name, extent, most)
  local log, range = panel[name .. "log"] or false, panel[name .. "range"] or {}
  local from, to = given_end(name, range[1], log), given_end(name, range[2], log)
  if not (from and to) then
    if extent.least > extent.greatest then
      door.fail("there is no %s %s value to draw. Check the data%s.", log and "positive" or "finite", name,
        log and ", or leave out " .. name .. "log" or "")
    end
    local low, high = fitted(extent, log)
    from, to = from or low, to or high
    if from >= to then
      door.fail("%srange leaves out all the data, which lie from %g to %g.", name, extent.least, extent.greatest)
    end
  elseif not distinct(from, to) then
    door.fail("%srange runs from %g to %g; give two different ends.", name, range[1], range[2])
  end
  if math.abs(to - from) == math.huge then
    door.fail("the %s values span more than a double can hold. Rescale them.", name)
  end
  local self = { from = from, to = to, log = log, ticks = {} }
  add_ticks(self, math.max(most, 3))
  return self
end

return axis
