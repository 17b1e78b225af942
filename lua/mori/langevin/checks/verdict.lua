---The outcome of validating a model: one boolean, the reasons, and the figure.
local door = require "mori.door"
local mori = require "mori"

local verdict = {}

---One comparison of a model with data. It fails only if a discrepancy is both large and significant.
---@class mori.langevin.Check
---@field name string
---@field ok boolean
---@field size number The largest significant discrepancy or, if none is significant, the largest.
---@field limit number The size that is tolerated.
---@field significance number That discrepancy in standard errors.
---@field significant boolean Whether chance cannot explain it.
---@field text string What was found, as a sentence.
---@field finding? "negative"|"revival"|"slow tail" Of the autocorrelation: the way in which it differs.
---@field panel? table What was compared, as a panel of `mori.plot`.
---@field beta? number Of the Einstein relation: the inverse temperature that the equation implies.
---@field beta_error? number Its standard error.

---Whether an equation deserves belief. `print` it for the findings of each check.
---@class mori.langevin.Verdict
---@field ok boolean Whether every check passed.
---@field reason? string What the failed checks found.
---@field checks table<integer|string, mori.langevin.Check> The checks, in order and by name.
local Verdict = door.class("mori.langevin.Verdict", { version = 1 })

local WIDTH = 100

---Breaks text between words so that no line passes WIDTH, and indents all lines but the first.
---@param text string
---@param indent integer
---@return string
local function wrapped(text, indent)
  local column = indent
  return (text:gsub("( ?)(%S+)", function(space, word)
    local length = utf8.len(word) or #word
    column = column + #space + length
    if column <= WIDTH then
      return space .. word
    end
    column = indent + length
    return "\n" .. (" "):rep(indent) .. word
  end))
end

---@param checks mori.langevin.Check[]
---@return mori.langevin.Verdict
function verdict.new(checks)
  local indexed, reasons = {}, {}
  for k, check in ipairs(checks) do
    indexed[k], indexed[check.name] = check, check
    if not check.ok then
      reasons[#reasons + 1] = check.text
    end
  end
  local reason = #reasons > 0 and table.concat(reasons, " ") or nil
  return setmetatable({ ok = reason == nil, reason = reason, checks = indexed }, Verdict)
end

---@return string
function Verdict:__tostring()
  local lines = { self.ok and "The equation is accepted." or "The equation is rejected." }
  for _, check in ipairs(self.checks) do
    local mark = not check.ok and "FAIL" or check.significant and "note" or "ok"
    local heading = ("  %-4s  %-18s  "):format(mark, check.name)
    lines[#lines + 1] = heading .. wrapped(check.text, #heading)
  end
  return table.concat(lines, "\n")
end

---@return table
function Verdict:__store()
  return { checks = table.move(self.checks, 1, #self.checks, 1, {}), ok = self.ok, reason = self.reason }
end

---@param fields table
---@return mori.langevin.Verdict
function Verdict.__restore(fields)
  return verdict.new(fields.checks)
end

---Draws what each check compared, a panel each.
---@param options? { file: string? } Where to write the figure, as for `mori.plot`.
function Verdict:plot(options)
  local panels = {}
  for _, check in ipairs(self.checks) do
    if check.panel then
      local panel = { title = check.name:gsub("_", "-") .. (check.ok and ": passed" or ": FAILED") }
      for key, value in pairs(check.panel) do
        panel[key] = value
      end
      panels[#panels + 1] = panel
    end
  end
  mori.plot{ panels = panels, columns = #panels > 4 and 3 or 2, file = options and options.file }
end

return verdict
