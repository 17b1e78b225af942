-- The workers of one machine: forked processes, or this process where the host allows no others.
local mori = require "mori"
local native = require "mori.native.sweep"

---Replies start with one of these, before the encoded value or the error.
local workers = { DONE = "+", FAILED = "-" }

---@class mori.sweep.Workers
---@field size integer
---@field capacity integer The most tasks that may be open.
---@field busy integer The tasks that were offered and have no reply yet.
---@field offer fun(self: mori.sweep.Workers, tasks: integer[])
---@field collect fun(self: mori.sweep.Workers, seconds: number, deliver: fun(task: integer, reply: string))

---@class mori.sweep.Forked: mori.sweep.Workers
---@field crew mori.io.Handle
---@field work fun(task: integer): string
---@field open table<integer, boolean>
local Forked = {}
Forked.__index = Forked

---@param tasks integer[]
function Forked:offer(tasks)
  native.offer(self.crew, tasks)
  self.busy = self.busy + #tasks
  for _, task in ipairs(tasks) do
    self.open[task] = true
  end
end

---@param seconds number
---@param deliver fun(task: integer, reply: string)
function Forked:collect(seconds, deliver)
  native.wait(self.crew, self.work, seconds)
  for task, reply, crashed in native.take, self.crew do
    if self.open[task] then
      self.open[task], self.busy = nil, self.busy - 1
      deliver(task, crashed and workers.FAILED .. reply or reply)
    end
  end
end

---Ends the processes.
function Forked:__close()
  local _ <close> = self.crew
end

---@class mori.sweep.Inline: mori.sweep.Workers
---@field work fun(task: integer): string
---@field task? integer
---@field threads integer
---@field random integer
local Inline = {}
Inline.__index = Inline

---@param tasks integer[]
function Inline:offer(tasks)
  self.task, self.busy = self.task or tasks[1], self.busy + #tasks
end

---@param _ number
---@param deliver fun(task: integer, reply: string)
function Inline:collect(_, deliver)
  local task = self.task
  if task then
    local reply = self.work(task)
    self.task, self.busy = nil, 0
    deliver(task, reply)
  end
end

---Gives back the threads, and leaves math.random independent of the points.
function Inline:__close()
  mori.threads(self.threads)
  math.randomseed(self.random)
end

local in_worker = false

---@param size integer
---@param work fun(task: integer): string
---@param output? integer A descriptor for the workers' standard output.
---@return mori.sweep.Workers
function workers.start(size, work, output)
  if in_worker or not native.may_fork() then
    local self = { size = 1, capacity = 1, busy = 0, work = work, threads = mori.threads(1), random = math.random(0) }
    return setmetatable(self, Inline)
  end
  local self = { size = size, capacity = native.queue_length, busy = 0, open = {} }
  function self.work(task)
    in_worker = true
    return work(task)
  end
  self.crew = native.start(size, self.work, output)
  return setmetatable(self, Forked)
end

return workers
