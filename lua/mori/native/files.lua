---@meta mori.native.files

---A native resource, released when it is closed or collected.
---@class mori.io.Handle
---@field package __close function

---Files that are read at any offset, or written aside and then committed.
---@class mori.native.files
local files = {}

---Raises unless the host allows files.
---@param path string
function files.check_allowed(path) end

---Raises if so much memory cannot be had, or after Ctrl-C.
---@param bytes number
---@param what string
function files.check_memory(bytes, what) end

---@param path string
---@return boolean made False if it was there already.
function files.make_folder(path) end

---@param path string
---@return mori.io.Handle input
function files.open(path) end

---@param input mori.io.Handle
---@return integer
function files.size(input) end

---Turns the input into UTF-8.
---@param input mori.io.Handle
---@param encoding string
function files.recode(input, encoding) end

---@param input mori.io.Handle
---@param offset integer From 0.
---@param size integer
---@return string
function files.read(input, offset, size) end

---Reads numbers of one of NumPy's types.
---@param input mori.io.Handle
---@param shape integer[]
---@param order string The letter for the byte order.
---@param kind string
---@param size integer
---@param offset integer
---@param stride integer
---@return mori.Array
function files.read_numbers(input, shape, order, kind, size, offset, stride) end

---@param bytes string|mori.io.Handle A string or an input.
---@return string digest Of 16 bytes.
function files.hash(bytes) end

---@param path string
---@return mori.io.Handle output Closing it without a commit leaves the earlier file as it was.
function files.create(path) end

---@param output mori.io.Handle
---@param bytes string|mori.Array
function files.append(output, bytes) end

---@param output mori.io.Handle
function files.commit(output) end

return files
