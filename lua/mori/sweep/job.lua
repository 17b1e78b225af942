-- The books of a running sweep: which points are left, their replies, the store and the progress bar.
local progress = require "mori.progress"
local workers = require "mori.sweep.workers"

---@class mori.sweep.Job
---@field tasks mori.sweep.Task[]
---@field plan string? A hash of them, which other ranks must share.
---@field replies table<integer, string>
---@field pending integer[] The tasks that the store does not have.
---@field taken integer
---@field delivered integer
---@field store? mori.sweep.Store
---@field bar table
local Job = {}
Job.__index = Job

---Hands out the next tasks.
---@param most integer
---@return integer[]
function Job:take(most)
  local first = self.taken + 1
  self.taken = math.min(self.taken + most, #self.pending)
  return table.move(self.pending, first, self.taken, 1, {})
end

---A failure is not stored, so the next sweep tries that point again.
---@param task integer
---@param reply string
function Job:deliver(task, reply)
  if self.store and reply:sub(1, 1) == workers.DONE then
    self.store:add(self.tasks[task], reply:sub(2))
  end
  self.replies[task], self.delivered = reply, self.delivered + 1
  self.bar:step()
end

---@return boolean
function Job:finished()
  return self.delivered == #self.pending
end

---To be called often.
function Job:tend()
  if self.store then
    self.store:tend()
  end
end

---Computes all that is pending on this machine.
---@param crew mori.sweep.Workers
function Job:run(crew)
  local function deliver(task, reply)
    self:deliver(task, reply)
  end
  while not self:finished() do
    if 2 * crew.busy < crew.capacity then
      crew:offer(self:take(crew.capacity - crew.busy))
    end
    crew:collect(0.1, deliver)
    self:tend()
  end
end

---Takes down the bar.
function Job:__close()
  local _ <close> = self.bar
end

local job = {}

---@param tasks mori.sweep.Task[]
---@param store? mori.sweep.Store
---@return mori.sweep.Job
function job.new(tasks, store)
  local self = { tasks = tasks, store = store, replies = {}, pending = {}, taken = 0, delivered = 0 }
  local stored = store and store:recall(tasks) or {}
  for i = 1, #tasks do
    self.replies[i] = stored[i] and workers.DONE .. stored[i]
    self.pending[#self.pending + 1] = not stored[i] and i or nil
  end
  self.bar = progress.start("sweep", #self.pending)
  return setmetatable(self, Job)
end

return job
