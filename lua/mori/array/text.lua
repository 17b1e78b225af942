-- Arrays, operators and complex numbers as text.
local door = require "mori.door"

---@class mori.Array
local Array = door.class "mori.Array"

---@class mori.Operator
local Operator = door.class "mori.Operator"

---A complex number, made by `mori.complex(re, im)`. It takes part in arithmetic with numbers and arrays.
---@class mori.Complex
---@field re number
---@field im number
---@operator add(mori.Scalar): mori.Complex
---@operator sub(mori.Scalar): mori.Complex
---@operator mul(mori.Scalar): mori.Complex
---@operator div(mori.Scalar): mori.Complex
---@operator pow(mori.Scalar): mori.Complex
---@operator unm: mori.Complex
local Complex = door.class("mori.Complex", {})

-- An axis longer than LONGEST shows EDGE entries at each end.
local LONGEST, EDGE = 10, 3

---@param value any
---@param digits integer
---@return string
local function element(value, digits)
  if type(value) == "number" then
    return value ~= value and "nan" or ("%." .. digits .. "g"):format(value + 0.0 == 0 and 0 or value)
  elseif type(value) == "boolean" then
    return tostring(value)
  end
  return ("%s%s%si"):format(element(value.re, digits), value.im < 0 and "-" or "+", element(math.abs(value.im), digits))
end

---The texts of the elements that are shown, as nested lists, and the widest of them.
---@param a mori.Array
---@return table, integer
local function cells(a)
  local shown, width = {}, 0
  local function add(index)
    local text, length
    if a.rank > 1 then
      text, length = cells(a[index])
    else
      text = element(a[index], 6)
    end
    shown[#shown + 1], width = text, math.max(width, length or #text)
  end
  for index = 1, #a > LONGEST and EDGE or #a do
    add(index)
  end
  shown[#shown + 1] = #a > LONGEST and "..." or nil
  for index = #a - (#a > LONGEST and EDGE or 0) + 1, #a do
    add(index)
  end
  return shown, width
end

---@param shown table|string
---@param width integer
---@param indent string
---@return string
local function layout(shown, width, indent)
  if type(shown) == "string" then
    return (" "):rep(shown == "..." and 0 or width - #shown) .. shown
  end
  local parts = {}
  for i, part in ipairs(shown) do
    parts[i] = layout(part, width, indent .. "  ")
  end
  local separator = type(shown[1]) == "table" and ",\n  " .. indent or ", "
  return #parts == 0 and "{}" or "{ " .. table.concat(parts, separator) .. " }"
end

---@param a mori.Array
---@param prefix string
---@return string
local function render(a, prefix)
  local shown, width = cells(a)
  local text = prefix .. layout(shown, a.rank > 1 and width or 0, (" "):rep(#prefix))
  return text:find "%.%.%." and ("%s  (%s)"):format(text, table.concat(a.shape, " x ")) or text
end

---@return string
function Array:__tostring()
  return render(self, "")
end

---@return string
function Operator:__tostring()
  local matrix = self:array()
  return render(matrix:imag():any() and matrix or matrix:real(), "op")
end

---@return string
function Complex:__tostring()
  return element(self, 14)
end

---@param other any
---@return boolean
function Complex:__eq(other)
  return door.class_name(other) == "mori.Complex" and self.re == other.re and self.im == other.im
end
