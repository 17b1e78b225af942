-- Chooses an expansion for each bath, improves them, and keeps account of what they still miss.
local mori = require "mori"

local expansions = {}

-- An expansion's bound is for a system that never forgets, and is often this much too high.
local PESSIMISM = 1000
-- By how much a refinement lowers the bound, at least.
local GAIN = 2.5

---@class mori.heom.Choice
---@field bath mori.bath.Bath
---@field weight number The squared spread of the coupling.
---@field dephases boolean Whether the coupling commutes with H, which makes the bound nearly tight.
---@field ladder fun(k: integer): mori.bath.Expansion?
---@field expansion mori.bath.Expansion
---@field missed number The estimated error that it leaves in rho.
---@field improved? boolean Whether the latest refinement changed it.

---@class mori.heom.Expansions
---@field [integer] mori.heom.Choice
---@field endless boolean Whether the baths act for longer than any window.
---@field negligible number The error of one bath that is not worth a refinement.
local Expansions = {}
Expansions.__index = Expansions

---Whether the solver chooses the expansion of this bath.
---@param bath mori.bath.Bath
---@return boolean
function expansions.is_free(bath)
  return bath.kind ~= "exponents"
end

---The most that an expansion's error can do to rho; nothing, if it is the user's.
---@param choice mori.heom.Choice
---@param expansion mori.bath.Expansion
---@return number
local function bound(choice, expansion)
  return expansions.is_free(choice.bath) and choice.weight * expansion.error or 0
end

---The first rung within a bound that has at least this many functions, or else the last.
---@param choice mori.heom.Choice
---@param wanted number
---@param size integer
---@return mori.bath.Expansion
local function rung_within(choice, wanted, size)
  local k, rung = 1, choice.ladder(1) --[[@as mori.bath.Expansion]]
  while (bound(choice, rung) > wanted or rung.size < size) and choice.ladder(k + 1) do
    k, rung = k + 1, choice.ladder(k + 1) --[[@as mori.bath.Expansion]]
  end
  return rung
end

---A fit cannot tell how far a mode that outlasts its window will move in the end, and a steady state
---depends on just that. So the slowest such mode takes up what is missing of the reorganisation energy.
---@param fit mori.bath.Expansion
---@param reorganisation number
---@param time number
---@return mori.bath.Expansion
local function with_reorganisation(fit, reorganisation, time)
  local slowest, rate = nil, 1 / time
  for i, block in ipairs(fit.blocks) do
    if #block.G == 1 and block.G[1][1] < rate then
      slowest, rate = i, block.G[1][1]
    end
  end
  if not slowest then
    return fit
  end
  local mended, old = {}, fit.blocks[slowest]
  for key, value in pairs(fit) do
    mended[key] = value
  end
  mended.blocks = table.move(fit.blocks, 1, #fit.blocks, 1, {})
  mended.blocks[slowest] = {
    G = old.G, re = old.re, im = { old.im[1] - rate * (reorganisation - fit:reorganisation()) },
  }
  return setmetatable(mended, getmetatable(fit))
end

---@param bath mori.bath.Bath
---@param window mori.bath.Window
---@return fun(k: integer): mori.bath.Expansion?
local function lasting_ladder(bath, window)
  local ladder, rungs = bath:ladder(window), {}
  return expansions.is_free(bath) and function(k)
    local fit = not rungs[k] and ladder(k)
    rungs[k] = rungs[k] or fit and with_reorganisation(fit, bath:reorganisation(), window.time)
    return rungs[k]
  end or ladder
end

---Gives each bath its ladder for a window, made when first climbed. Pairs with one bath share it.
---@param window mori.bath.Window
function Expansions:set_window(window)
  local ladders = {}
  for _, choice in ipairs(self) do
    local bath = choice.bath
    choice.ladder = function(k)
      ladders[bath] = ladders[bath] or self.endless and lasting_ladder(bath, window) or bath:ladder(window)
      return ladders[bath](k)
    end
  end
end

---Takes these expansions, one for each bath.
---@param list mori.bath.Expansion[]
function Expansions:adopt(list)
  for b, choice in ipairs(self) do
    choice.improved = list[b] ~= choice.expansion and bound(choice, list[b]) > 0
    choice.missed = list[b] == choice.expansion and choice.missed or bound(choice, list[b])
    choice.expansion = list[b]
  end
end

---@param system mori.heom.System
---@param window mori.bath.Window
---@param tol number
---@param endless boolean
---@return mori.heom.Expansions
function expansions.new(system, window, tol, endless)
  local self = setmetatable({ negligible = tol / 10 / math.max(1, #system.baths), endless = endless }, Expansions)
  for b, bath in ipairs(system.baths) do
    local spread = system.spreads[b]
    local dephases = expansions.is_free(bath) and #system.drives == 0
      and mori.op.commutator(system.H, system.couplings[b]):norm() * window.time <= spread
    self[b] = { bath = bath, weight = spread ^ 2, dephases = dephases } --[[@as any]]
  end
  self:set_window(window)
  return self
end

---Whether any bath that acts on the system has an expansion of the solver's choice.
---@return boolean
function Expansions:any_free()
  for _, choice in ipairs(self) do
    if bound(choice, choice.expansion) > 0 then
      return true
    end
  end
  return false
end

---The error that the bounds alone give reason to expect: that of baths which only dephase.
---@return number
function Expansions:expected()
  local sum = 0
  for _, choice in ipairs(self) do
    sum = sum + (choice.dephases and bound(choice, choice.expansion) / 3 or 0)
  end
  return sum
end

---The most functions that any expansion has.
---@return integer
function Expansions:largest()
  local largest = 0
  for _, choice in ipairs(self) do
    largest = math.max(largest, choice.expansion.size)
  end
  return largest
end

---The expansions to begin with.
---@param tol number
---@return mori.bath.Expansion[]
function Expansions:first(tol)
  local list = {}
  for b, choice in ipairs(self) do
    list[b] = rung_within(choice, math.min(PESSIMISM * tol, 1), 0)
  end
  return list
end

---Better expansions for the baths that may still matter, or nil if there are none. Where no window
---is long enough, every bath may, and only a further function shows what its fit still misses.
---@return mori.bath.Expansion[]?
function Expansions:better()
  local list, changed = {}, false
  for b, choice in ipairs(self) do
    local present = bound(choice, choice.expansion)
    list[b] = choice.expansion
    if self.endless or present > self.negligible then
      local size = self.endless and list[b].size + 1 or 0
      local rung = rung_within(choice, math.max(present / GAIN, self.negligible), size)
      local gains = bound(choice, rung) < math.max(present, self.negligible) or self.endless and rung.size >= size
      list[b] = gains and rung or list[b]
    end
    changed = changed or list[b] ~= choice.expansion
  end
  return changed and list or nil
end

---The error that the expansions leave in rho.
---@param measured number What is estimated for those that the latest refinement improved, together.
---@return number
function Expansions:missed(measured)
  local improved, others = 0, 0
  for _, choice in ipairs(self) do
    if choice.improved then
      choice.missed = math.min(choice.missed, measured)
      improved = improved + choice.missed
    else
      others = others + choice.missed
    end
  end
  return math.min(improved, measured) + others
end

return expansions
