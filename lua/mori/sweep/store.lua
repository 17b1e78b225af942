-- The store of a sweep: a log with a record for each finished point, and one for each study.
--
-- A study is the hash of `run`, the files it depends on and Mori's version. Its record is "S", that hash and how it was
-- made. A point's record is "P", the study, the point's identity, its parameters and seed, and its value.
local mori = require "mori"
local door = require "mori.door"
local plain = require "mori.io.plain"
local provenance = require "mori.io.provenance"
local fingerprint = require "mori.sweep.fingerprint"
local results = require "mori.sweep.results"
local files = require "mori.native.files"
local packing = require "mori.native.packing"
local native = require "mori.native.sweep"

local HASH_BYTES = 16
local AFTER_STUDY, AFTER_IDENTITY = 2 + HASH_BYTES, 2 + 2 * HASH_BYTES

---@class mori.sweep.Store
---@field log mori.io.Handle
---@field study string
---@field announced? boolean
---@field synced integer
local Store = {}
Store.__index = Store

local store = {}

---@param options mori.sweep.Options
---@return string
local function study_of(options)
  local parts = { mori.version, fingerprint.of(options.run, "run") }
  for _, path in ipairs(options.depends or {}) do
    local input <close> = files.open(path)
    parts[#parts + 1] = files.hash(input)
  end
  return files.hash(table.concat(parts))
end

---@param record string
---@return integer
local function start_of_value(record)
  return select(2, packing.unpack(record, AFTER_IDENTITY, type))
end

---The encoded values that the store has for these tasks, by their number.
---@param tasks mori.sweep.Task[]
---@return table<integer, string>
function Store:recall(tasks)
  local wanted, values = {}, {}
  for i, task in ipairs(tasks) do
    wanted["P" .. self.study .. task.identity] = i
  end
  for record in native.next_record, self.log do
    local i = wanted[record:sub(1, AFTER_IDENTITY - 1)]
    if i then
      values[i] = record:sub(start_of_value(record))
    end
  end
  return values
end

---@param params any
---@return string
local function names_in(params)
  local names = {}
  for i, key in ipairs(type(params) == "table" and plain.sorted_keys(params) or { "a list" }) do
    names[i] = tostring(key)
  end
  return table.concat(names, ", ")
end

---Parameters that are code are kept only in the hash.
---@param task mori.sweep.Task
---@param value string Encoded.
function Store:add(task, value)
  if not self.announced then
    local made = provenance.now()
    made.over, self.announced = names_in(task.params), true
    native.add_record(self.log, "S" .. self.study .. plain.encode(made, "provenance"))
  end
  local storable, point = pcall(plain.encode, { task.seed, task.params }, "params")
  point = storable and point or packing.pack { task.seed }
  native.add_record(self.log, "P" .. self.study .. task.identity .. point .. value)
end

---Waits for the disk, at most once a second.
function Store:tend()
  if os.time() ~= self.synced then
    native.sync_log(self.log)
    self.synced = os.time()
  end
end

---Waits for the disk, and gives up the lock.
function Store:__close(failure)
  local log <close> = self.log
  if not failure then
    native.sync_log(log)
  end
end

---@param options mori.sweep.Options
---@return mori.sweep.Store
function store.open(options)
  files.check_allowed(options.store)
  local study = study_of(options)
  return setmetatable({ log = native.open_log(options.store, true), study = study, synced = os.time() }, Store)
end

---The table at a place in a record. A checksum shows only that the record is as some program wrote it.
---@param path string
---@param record string
---@param first integer
---@param functions? table
---@return table
---@return integer after
local function table_at(path, record, first, functions)
  local value, after = plain.decode(record, first, functions)
  if type(value) ~= "table" then
    door.fail("%s holds a record that no sweep wrote.", door.show(path))
  end
  return value, after
end

---The studies in a store, the latest last.
---@param path string
---@return { made: table, records: string[] }[]
function store.studies(path)
  local log <close> = native.open_log(path, false)
  local studies, by_hash, count = {}, {}, 0
  for record in native.next_record, log do
    local hash = record:sub(2, AFTER_STUDY - 1)
    if not by_hash[hash] then
      by_hash[hash] = { made = { over = "unknown parameters" }, records = {} }
      studies[#studies + 1] = by_hash[hash]
    end
    local study = by_hash[hash]
    count = count + 1
    study.latest = count
    if record:find "^S" then
      study.made = table_at(path, record, AFTER_STUDY)
    else
      study.records[#study.records + 1] = record
    end
  end
  table.sort(studies, function(a, b) return a.latest < b.latest end)
  return studies
end

---@param path string
---@param options mori.io.Load
---@return mori.sweep.Results
function store.load(path, options)
  local studies, points = store.studies(path), {}
  for i, record in ipairs(studies[1] and studies[#studies].records or {}) do
    local point, after = table_at(path, record, AFTER_IDENTITY, options.functions)
    points[i] = { seed = point[1], params = point[2], value = plain.decode(record, after, options.functions) }
  end
  return results.new(points, {})
end

return store
