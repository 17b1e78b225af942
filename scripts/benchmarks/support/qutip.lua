-- Hands a case of tests/support/heom_cases.lua to QuTiP.
local harness = require "harness"
local mori = require "mori"

local qutip = {}

---A value as Python source.
---@param value any
---@return string
local function literal(value)
  if type(value) == "userdata" then
    return value.shape and literal(value:totable()) or ("(%.17g%+.17gj)"):format(value.re, value.im)
  elseif type(value) == "boolean" then
    return value and "True" or "False"
  elseif type(value) ~= "table" then
    return (math.type(value) == "float" and "%.17g" or "%q"):format(value)
  end
  local items = {}
  for key, item in (value[1] and ipairs or pairs)(value) do
    items[#items + 1] = value[1] and literal(item) or ("%q: %s"):format(key, literal(item))
  end
  return (value[1] and "[%s]" or "{%s}"):format(table.concat(items, ", "))
end

---QuTiP's seconds, its peak bytes and its rho as [time][n][n]; nil if it is not installed.
---@param case table
---@param tolerance number Of its integrator.
---@return { seconds: number, bytes: number, rho: mori.Array }?
function qutip.solve(case, tolerance)
  local input, output = harness.scratch .. "/case.txt", harness.scratch .. "/rho.npy"
  local file = assert(io.open(input, "w"))
  assert(file:write(literal(case)))
  assert(file:close())
  local figures = harness.peer("heom.py", input, output, tolerance)
  return figures and { seconds = figures.seconds, bytes = figures.bytes, rho = mori.load(output) }
end

return qutip
