---The colours of series and of heat maps, as 0xRRGGBB.
local door = require "mori.door"

local colors = {}

---The first six are Okabe and Ito's, which stay distinct under colour blindness.
local CYCLE = { 0x0072B2, 0xD55E00, 0x009E73, 0xCC79A7, 0xE69F00, 0x56B4E9, 0x5D3A9B, 0x8C564B, 0x333333, 0x999933 }
local NAMED = {
  black = 0x000000, grey = 0x888888, gray = 0x888888, white = 0xFFFFFF, blue = CYCLE[1], red = 0xC8281E,
  green = CYCLE[3], pink = CYCLE[4], orange = CYCLE[5], purple = CYCLE[7], brown = CYCLE[8],
}

---Evenly spaced stops of the viridis scale, by van der Walt and Smith.
colors.SCALE = { 0x440154, 0x472D7B, 0x3B528B, 0x2C728E, 0x21918C, 0x28AE80, 0x5EC962, 0xADDC30, 0xFDE725 }

---@param color integer|string A place in the cycle, a name or "#rrggbb".
---@return integer
function colors.of(color)
  if type(color) == "number" then
    return CYCLE[(color - 1) % #CYCLE + 1]
  end
  local digits = color:match "^#(%x%x%x%x%x%x)$"
  local rgb = digits and tonumber(digits, 16) or NAMED[color]
  if not rgb then
    local names = {}
    for name in pairs(NAMED) do
      names[#names + 1] = name
    end
    table.sort(names)
    door.fail('color is %s; give a number, "#rrggbb" or one of %s.', door.show(color), table.concat(names, ", "))
  end
  return rgb
end

return colors
