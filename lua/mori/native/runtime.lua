---@meta mori.native.runtime

---@class mori.Machine
---@field isa string The instruction set in use.
---@field threads integer
---@field memory_used integer Bytes of Mori's own memory.
---@field memory_peak integer The most that it has held.
---@field memory_free integer Bytes that it could still have.

---@class mori
local mori = {}

---Wall time in seconds, from an arbitrary start.
---@return number
function mori.clock() end

---Gives the number of threads that native work uses and, with an argument, changes it.
---@param count? mori.Count At first OMP_NUM_THREADS, or else all cores.
---@return integer before
function mori.threads(count) end

---What Mori has of this machine.
---@return mori.Machine
function mori.machine() end

---@class mori.native.runtime
---@field version string
local native = {}

---Reports progress, if `shown`, and raises if unfinished work has been interrupted.
---@param task string
---@param fraction number
---@param shown boolean
function native.report(task, fraction, shown) end

---Changes the number of open tasks, and gives it.
---@param change integer
---@return integer
function native.nest(change) end

return native
