---@meta mori.native.sweep

---Forked workers, the log of a stored sweep, and MPI.
---@class mori.native.sweep
---@field queue_length integer The most tasks that may be on offer.
local sweep = {}

---@return boolean
function sweep.may_fork() end

---@param workers integer
---@param work fun(task: integer): string
---@param output? integer A descriptor for their standard output.
---@return mori.io.Handle crew
function sweep.start(workers, work, output) end

---@param crew mori.io.Handle
---@param tasks integer[]
function sweep.offer(crew, tasks) end

---@param crew mori.io.Handle
---@param work fun(task: integer): string For a worker that replaces a dead one.
---@param seconds number
function sweep.wait(crew, work, seconds) end

---@param crew mori.io.Handle
---@return integer? task
---@return string reply
---@return boolean crashed
function sweep.take(crew) end

---@param path string
---@param writing boolean
---@return mori.io.Handle log
function sweep.open_log(path, writing) end

---@param log mori.io.Handle
---@return string?
function sweep.next_record(log) end

---@param log mori.io.Handle
---@param body string
function sweep.add_record(log, body) end

---@param log mori.io.Handle
function sweep.sync_log(log) end

---@return integer rank
---@return integer size
function sweep.launch() end

---Loads and starts MPI.
function sweep.join() end

---@param rank integer
---@param message string
function sweep.send(rank, message) end

---@param seconds number To sleep if nothing has come.
---@return integer? rank
---@return string message
function sweep.receive(seconds) end

---Sends standard output nowhere.
---@return integer descriptor Of where it went before.
function sweep.mute() end

return sweep
