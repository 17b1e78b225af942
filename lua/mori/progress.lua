-- Progress of work that Lua drives. Only the outermost task is reported to the host.
local native = require "mori.native.runtime"

local progress = {}

---@class mori.progress.Bar
---@field task string
---@field total number
---@field done number
---@field outermost boolean
local Bar = {}
Bar.__index = Bar

---Counts finished work. Raises if the work has been interrupted.
---@param amount? number 1 by default.
function Bar:step(amount)
  self.done = self.done + (amount or 1)
  native.report(self.task, math.min(self.done / self.total, 0.999), self.outermost)
end

function Bar:__close()
  native.nest(-1)
  native.report(self.task, 1, self.outermost)
end

---Starts a task. Hold the result in a `<close>` variable.
---@param task string
---@param total number
---@return mori.progress.Bar
function progress.start(task, total)
  local bar = setmetatable({ task = task, total = total > 0 and total or 1, done = 0 }, Bar)
  bar.outermost = native.nest(1) == 1
  return bar
end

return progress
