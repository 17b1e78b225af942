-- What the specs share.
local assert = require "luassert"
local lfs = require "lfs"
local mori = require "mori"

local support = {}

-- The absolute path of the program under test, and of the project.
support.mori = os.getenv "MORI_PROGRAM"
support.root = lfs.currentdir()

local function values_of(value)
  return (type(value) == "number" or getmetatable(value) == getmetatable(mori.complex(0, 0))) and value
    or mori.asarray(value)
end

-- Asserts that numbers, arrays, operators or nested tables differ by at most `tolerance` anywhere.
-- An expected number stands for every element; otherwise the shapes must agree.
function support.near(expected, actual, tolerance)
  expected, actual = values_of(expected), values_of(actual)
  if type(expected) == "userdata" and expected.shape then
    assert.same(expected.shape, type(actual) == "userdata" and actual.shape)
  end
  local gap = mori.abs(expected - actual)
  gap = type(gap) == "number" and gap or gap.size == 0 and 0 or gap:max()
  tolerance = tolerance or 1e-12
  if gap > tolerance or gap ~= gap then
    error(("off by %g, where %g is allowed\nexpected %s\nbut got  %s"):format(gap, tolerance, expected, actual), 2)
  end
end

-- Asserts that f raises an error that names a line of the spec and holds each of the given plain texts.
function support.fails(f, ...)
  local ok, message = pcall(f)
  assert.is_false(ok, "expected an error")
  assert.matches("_spec%.lua:%d+: ", tostring(message))
  for _, text in ipairs { ... } do
    assert.matches(text, message, 1, true)
  end
  return message
end

function support.quote(word)
  return "'" .. word:gsub("'", [['\'']]) .. "'"
end

local folders = 0

-- A new empty folder, removed when the run ends; with a name, the path of that file in a new folder.
function support.scratch(name)
  folders = folders + 1
  local folder = ("%s/%d"):format(os.getenv "MORI_SCRATCH", folders)
  assert(lfs.mkdir(folder))
  return name and folder .. "/" .. name or folder
end

-- The path of a file of other people's data, or nil where that folder is absent.
function support.shared(name)
  local path = ("%s/../shared/%s"):format(support.root, name)
  return lfs.attributes(path) and path or nil
end

-- Runs a shell command. Gives its output, stderr included, and its exit status.
function support.run(command)
  local pipe = io.popen("{ " .. command .. "\n} 2>&1")
  local output = pipe:read "a"
  local _, how, code = pipe:close()
  return output, how == "signal" and 128 + code or code
end

return support
