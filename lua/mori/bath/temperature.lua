-- The temperature, as users give it.
local door = require "mori.door"

local temperature = {}

---@class mori.Temperature
---@field T? mori.NonNegative The temperature; give this or beta.
---@field beta? mori.Float One over the temperature.

---@param options mori.Temperature
---@return number T
function temperature.of(options)
  local T, beta = options.T, options.beta
  if T and beta then
    door.fail("both T = %g and beta = %g are given. Give only one of them.", T, beta)
  elseif not (T or beta) then
    door.fail("the temperature is missing. Give T or beta.")
  elseif beta and (beta <= 0 or beta ~= beta) then
    door.fail("beta = %g; it must be positive. For absolute zero, give T = 0.", beta)
  end
  return T or (1 / beta)
end

return temperature
