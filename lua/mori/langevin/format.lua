---Numbers with their errors, and sums of terms, as text.
local format = {}

---The power of ten of a number's leading digit.
---@param x number
---@return integer
local function magnitude(x)
  return math.floor(math.log(math.abs(x), 10))
end

---"1.02 ± 0.03": the error to two digits, and the value to the same place.
---@param value number
---@param error number
---@return string
function format.measured(value, error)
  if not (error > 0 and error < math.huge) then
    return ("%.4g"):format(value)
  end
  local last = magnitude(error) - 1
  local first = magnitude(math.max(math.abs(value), error))
  local exponent = (first < -3 or first > 5 or last > 0) and first or 0
  local digits = math.min(math.max(exponent - last, 0), 15)
  local pattern = "%." .. digits .. "f ± %." .. digits .. "f"
  local text = pattern:format(value / 10.0 ^ exponent, error / 10.0 ^ exponent)
  return exponent == 0 and text or ("(%s)e%d"):format(text, exponent)
end

---The standard deviation of measurement noise, or a bound on it if it is not significant.
---@param noise number
---@param error number By how much one standard error of its variance raises it; 0 if it was not fitted.
---@return string
function format.noise(noise, error)
  local variance_error = (noise + error) ^ 2 - noise ^ 2
  if error == 0 then
    return ("taken to be %g"):format(noise)
  elseif noise ^ 2 < 2 * variance_error then
    return ("none found, below %.2g"):format(math.sqrt(noise ^ 2 + 2 * variance_error))
  end
  return format.measured(noise, error)
end

---"(0.50 ± 0.01) - (1.02 ± 0.03) x". A name of "" or "1" is the constant; exact zeros are left out.
---@param names string[]
---@param coefficients number[]|mori.Array
---@param errors number[]|mori.Array
---@return string
function format.sum(names, coefficients, errors)
  local parts = {}
  for k, name in ipairs(names) do
    local value = coefficients[k]
    if value ~= 0 or errors[k] ~= 0 then
      local sign = value < 0 and (#parts == 0 and "-" or " - ") or (#parts == 0 and "" or " + ")
      local number = format.measured(math.abs(value), errors[k])
      number = number:sub(1, 1) == "(" and number or "(" .. number .. ")"
      parts[#parts + 1] = sign .. number .. ((name == "" or name == "1") and "" or " " .. name)
    end
  end
  return #parts == 0 and "0" or table.concat(parts)
end

return format
