-- mori.sweep.
local door = require "mori.door"
local plain = require "mori.io.plain"
local jobs = require "mori.sweep.job"
local points = require "mori.sweep.points"
local ranks = require "mori.sweep.ranks"
local results = require "mori.sweep.results"
local stores = require "mori.sweep.store"
local workers = require "mori.sweep.workers"
local files = require "mori.native.files"
local native = require "mori.native.sweep"

---@class mori
local mori = door.namespace "mori"

local DEFAULT_SEED = 1

---@param run fun(params: any, seed: integer): any
---@param task mori.sweep.Task
---@return string
local function compute(run, task)
  local _ <close> = ranks.enter()
  local params = task.params
  if type(params) == "table" and not getmetatable(params) then -- so that `run` may change its copy
    params = {}
    for key, value in pairs(task.params) do
      params[key] = value
    end
  end
  math.randomseed(task.seed)
  return plain.encode(run(params, task.seed), "value")
end

---@param options mori.sweep.Options
---@param tasks mori.sweep.Task[]
---@param most integer Workers that can be of use.
---@param default integer
---@return mori.sweep.Workers
local function hire(options, tasks, most, default)
  local function work(task)
    local done, reply = pcall(compute, options.run, tasks[task])
    return done and workers.DONE .. reply or workers.FAILED .. (type(reply) == "string" and reply or door.show(reply))
  end
  return workers.start(math.min(options.workers or default, most, native.queue_length), work, ranks.output)
end

---@param options mori.sweep.Options
---@param tasks mori.sweep.Task[]
---@return string[] replies
---@return integer computed
local function run_here(options, tasks)
  local store <close> = options.store and stores.open(options)
  local job <close> = jobs.new(tasks, store)
  if not job:finished() then
    local crew <close> = hire(options, tasks, #job.pending, mori.threads())
    job:run(crew)
  end
  return job.replies, #job.pending
end

---@param options mori.sweep.Options
---@param tasks mori.sweep.Task[]
---@return string[] replies
---@return integer computed
local function run_on_ranks(options, tasks)
  local _ <close> = ranks.join()
  local rank, size = ranks.place()
  local plan = files.hash(table.concat(plain.pluck(tasks, "identity")))
  local store <close> = rank == 0 and options.store and stores.open(options) or nil
  local crew <close> = hire(options, tasks, #tasks, 1)
  if rank > 0 then
    return ranks.follow(plan, crew)
  end
  local job <close> = jobs.new(tasks, store)
  job.plan = plan
  ranks.lead(job, crew, size)
  return job.replies, #job.pending
end

---@param task mori.sweep.Task
---@param reply string
---@return mori.sweep.Point
local function point_of(task, reply)
  if reply:sub(1, 1) == workers.FAILED then
    return { params = task.params, seed = task.seed, error = reply:sub(2) }
  end
  local decoded, value = pcall(plain.decode, reply, 2)
  return { params = task.params, seed = task.seed, [decoded and "value" or "error"] = value }
end

---A script that never reads a failed point would not learn of it.
---@param all mori.sweep.Results
local function announce_failures(all)
  for _, point in ipairs(io and all.failed > 0 and ranks.place() == 0 and all or {}) do
    if point.error then
      io.stderr:write(("sweep: %d of %d points failed; first, %s\n"):format(all.failed, #all, results.failure(point)))
      return
    end
  end
end

---@class mori.sweep.Options
---@field run fun(params: any, seed: integer): any Computes one point, and returns data.
---@field grid? table<string, table|mori.Array> The values of each parameter. Keys are sorted; the last varies fastest.
---@field points? any[]|mori.Array The parameters of each point, in place of a grid.
---@field seed? mori.Seed From which each point's own seed follows. Default 1.
---@field workers? mori.Index Processes on each machine. Default: one a core, or one a rank under MPI.
---@field store? string A file that keeps each finished point, so that the next sweep computes only what is new.
---@field depends? string[] The files that `run` reads. Stored points are computed again when one changes.

---Runs a function at many points, on all cores, and on all ranks under `mpirun` or `srun`.
---
---`run` sees copies of outer values, and only what it returns comes back. Each point has its own seed, which
---`math.random` gets too. A point that fails or crashes does not stop the others.
---@param options mori.sweep.Options
---@return mori.sweep.Results
function mori.sweep(options)
  local seed = options.seed or DEFAULT_SEED
  local tasks = points.tasks(options, seed)
  local _, size = ranks.place()
  local replies, computed = (size > 1 and run_on_ranks or run_here)(options, tasks)
  local list = {}
  for i, task in ipairs(tasks) do
    list[i], replies[i] = point_of(task, replies[i]), nil
  end
  local all = results.new(list, { seed = seed }, computed)
  announce_failures(all)
  return all
end

---This process's rank under `mpirun` or `srun`, from 0, and the number of ranks. Inside a sweep's point, and without
---MPI, those are 0 and 1.
---@return integer rank
---@return integer size
function mori.rank()
  return ranks.place()
end

return mori
