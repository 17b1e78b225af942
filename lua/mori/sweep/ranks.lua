-- A sweep over the ranks of an MPI job. Rank 0 hands out the points; every rank computes them in its workers.
--
-- The others speak first: each request carries finished points and asks for more, and rank 0 answers it. A rank with
-- nothing left to do is answered last, with all the results. So no send waits on another.
local door = require "mori.door"
local packing = require "mori.native.packing"
local native = require "mori.native.sweep"

-- MPI has nothing to sleep on, so ranks look for messages, less often the longer none has come.
local SHORTEST_PAUSE, LONGEST_PAUSE = 2e-5, 1e-3

local ranks = {}

---Where standard output went before it was silenced.
---@type integer?
ranks.output = nil

---The files that this rank has left to rank 0 since the last sweep, and that may not be there yet.
---@type table<string, boolean>
ranks.unwritten = {}

local inside, broken = 0, false

---Rank 0 of 1 inside a sweep's point, since that runs on one rank only.
---@return integer rank
---@return integer size
function ranks.place()
  if inside > 0 then
    return 0, 1
  end
  return native.launch()
end

---Counts the code that runs until the result is closed as inside a point.
---@return table
function ranks.enter()
  inside = inside + 1
  return ranks
end
setmetatable(ranks, { __close = function() inside = inside - 1 end })

---Stops ranks other than 0 from printing, but for their points.
function ranks.silence()
  ranks.output = ranks.output or ranks.place() > 0 and native.mute() or nil
end

---Starts MPI. A sweep that breaks off leaves messages on their way, so no other may follow it.
---@return table guard To be closed when the sweep ends.
function ranks.join()
  if broken then
    door.fail("an earlier sweep broke off, so the ranks are out of step. Run the script again.")
  end
  native.join()
  ranks.unwritten = {}
  return setmetatable({}, { __close = function(_, failure) broken = failure ~= nil end })
end

---@param message string
---@return table
local function unpacked(message)
  return (packing.unpack(message, 1, error))
end

---@param pause number
---@param active any
---@return number
local function next_pause(pause, active)
  return active and SHORTEST_PAUSE or math.min(2 * pause, LONGEST_PAUSE)
end

---Takes in a request. False if the rank has nothing more to do.
---@param job mori.sweep.Job
---@param rank integer
---@param request table
---@return boolean
local function answer(job, rank, request)
  if request.plan ~= job.plan then
    door.fail("rank %d has other points than rank 0. Make the script the same on each: seed whatever is random.", rank)
  end
  for task, reply in pairs(request.replies) do
    job:deliver(task, reply)
  end
  local tasks = job:take(request.free)
  if #tasks > 0 or request.busy > 0 then
    native.send(rank, packing.pack { tasks = tasks })
  end
  return #tasks > 0 or request.busy > 0
end

---@param job mori.sweep.Job
---@param workers mori.sweep.Workers
---@param size integer
function ranks.lead(job, workers, size)
  local working, pause = size - 1, SHORTEST_PAUSE
  local function deliver(task, reply)
    job:deliver(task, reply)
  end
  while working > 0 or not job:finished() do
    workers:offer(job:take(workers.size - workers.busy))
    local rank, message = native.receive(0)
    if rank and not answer(job, rank, unpacked(message)) then
      working = working - 1
    end
    pause = next_pause(pause, rank)
    workers:collect(rank and 0 or pause, deliver)
    job:tend()
  end
  local all = packing.pack { replies = job.replies, computed = #job.pending }
  for rank = 1, size - 1 do
    native.send(rank, all)
  end
end

---@param request table
---@return table
local function ask(request)
  native.send(0, packing.pack(request))
  local pause = SHORTEST_PAUSE
  while true do
    local rank, message = native.receive(pause)
    if rank then
      return unpacked(message)
    end
    pause = next_pause(pause)
  end
end

---@param plan string
---@param workers mori.sweep.Workers
---@return string[] replies
---@return integer computed
function ranks.follow(plan, workers)
  local replies = {}
  local function deliver(task, reply)
    replies[task] = reply
  end
  while true do
    local order = ask { plan = plan, replies = replies, busy = workers.busy, free = workers.size - workers.busy }
    if order.replies then
      return order.replies, order.computed
    end
    replies = {}
    workers:offer(order.tasks)
    repeat
      workers:collect(0.1, deliver)
    until next(replies)
  end
end

return ranks
