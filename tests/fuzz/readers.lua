-- The readers that reader.c fuzzes. Each may refuse its input, but only with a message of its own.
local plain = require "mori.io.plain"
local packing = require "mori.native.packing"

-- An error that names a line of the library is a slip of its own. So is a disagreement of the two passes over text.
local function attempt(f, ...)
  local done, result = pcall(f, ...)
  assert(done or result:find "^tests/fuzz/readers.lua:" and not result:find "changed while it was read$", result)
  return done and result
end

local readers = {}

function readers.text(path, bytes)
  local choices = { {}, {}, { empty_rows = "missing" }, { header = true, text = { 1 } }, { decimal = ",", skip = 1 } }
  local loaded = attempt(require("mori.io.text").load, path, choices[#bytes % #choices + 1])
  if loaded then
    assert(#loaded.data > 0 and loaded:origin(#loaded.data):find ":%d+$")
  end
end

function readers.npy(path, bytes)
  attempt(require("mori.io.npy").load, path, { slice = #bytes % 3 == 0 and { { 1, 2 } } or nil })
end

function readers.store(path)
  attempt(require("mori.sweep.store").load, path, {})
end

-- Checksums keep mutations of a store away from the values in it, so those are fuzzed apart.
function readers.packing(_, bytes)
  local value = attempt(packing.unpack, bytes, 1, function(box) return box end)
  if type(value) == "userdata" then
    assert(plain.encode(value, "value") == bytes:sub(1, #packing.pack(value)))
  end
end

return readers
