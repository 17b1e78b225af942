---@meta mori.native.hdf5

---HDF5 files. A place is an object's path, then perhaps an attribute of it and a field of that.
---@class mori.native.hdf5
local hdf5 = {}

---@param path string
---@return mori.io.Handle file
function hdf5.open(path) end

---@param path string
---@return mori.io.Handle file Closing it without a commit leaves the earlier file as it was.
function hdf5.create(path) end

---@param file mori.io.Handle
function hdf5.commit(file) end

---@param file mori.io.Handle
---@param path string
---@param attribute? string
---@param field? string
---@return string kind boolean, real, complex, integer, string, ragged, record, group or other.
---@return integer[] shape
---@return integer address Of a group.
function hdf5.inspect(file, path, attribute, field) end

---The members of a group, or the fields of a record.
---@param file mori.io.Handle
---@param path string
---@return string[]
function hdf5.members(file, path) end

---@param file mori.io.Handle
---@param path string
---@return string[]
function hdf5.attributes(file, path) end

---@param file mori.io.Handle
---@param path string
---@param attribute? string
---@param field? string
---@param start? integer[] From 0.
---@param step? integer[]
---@param count? integer[]
---@return mori.Array
function hdf5.read_array(file, path, attribute, field, start, step, count) end

---All the elements, in one list.
---@param file mori.io.Handle
---@param path string
---@param attribute? string
---@param field? string
---@return any[]
function hdf5.read_list(file, path, attribute, field) end

---@param file mori.io.Handle
---@param path string
---@param attribute string?
---@param kind string
---@param shape? integer[]
---@param items? any[] Scalars, or arrays of one size, which fill the shape.
function hdf5.write(file, path, attribute, kind, shape, items) end

return hdf5
