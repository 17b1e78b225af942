---Weighing a discrepancy. Enough data reject every effective equation, so it must be large as well
---as significant.
local mori = require "mori"

local evidence = {}

---In standard errors. It is high because a check looks at many numbers, with errors that are estimates.
evidence.SIGNIFICANT = 4.5

---@class mori.langevin.Discrepancy
---@field name string
---@field difference mori.Array A vector.
---@field error mori.Array Its standard errors.
---@field limit number The largest difference that is tolerated.
---@field significant? number In standard errors.

---A check that lacks only its text, and the element that decided it.
---@param discrepancy mori.langevin.Discrepancy
---@return mori.langevin.Check
---@return integer worst
function evidence.judge(discrepancy)
  local size = mori.abs(discrepancy.difference)
  size = mori.where(size:gt(0), size, 0)
  local significance = size / discrepancy.error
  significance = mori.where(significance:gt(0), significance, 0)
  local beyond_chance = significance:gt(discrepancy.significant or evidence.SIGNIFICANT)
  local significant = beyond_chance:any()
  local worst = (significant and mori.where(beyond_chance, size, 0) or significance):argmax()
  return {
    name = discrepancy.name,
    ok = not (significant and size[worst] > discrepancy.limit),
    size = size[worst],
    limit = discrepancy.limit,
    significance = significance[worst],
    significant = significant,
    text = "",
  }, worst
end

---Of two checks, the one that speaks more against a model.
---@param a mori.langevin.Check?
---@param b mori.langevin.Check
---@return mori.langevin.Check
function evidence.graver(a, b)
  if not a or a.significant ~= b.significant then
    return a and a.significant and a or b
  elseif a.significant then
    return a.size / a.limit >= b.size / b.limit and a or b
  end
  return a.significance >= b.significance and a or b
end

---Gives a check its text: the finding and how much it weighs or, if it is not significant, the all-clear.
---@param check mori.langevin.Check
---@param finding string
---@param all_clear string
---@return mori.langevin.Check
function evidence.word(check, finding, all_clear)
  local weight = check.significance > 100 and "over 100 standard errors"
    or ("%.0f standard errors"):format(check.significance)
  if not check.significant then
    check.text = all_clear .. "."
  elseif check.ok then
    check.text = ("%s (%s, but small enough to pass)."):format(finding, weight)
  else
    check.text = ("%s (%s)."):format(finding, weight)
  end
  return check
end

return evidence
