local support = require "support"

local helpers = {}

function helpers.read(path)
  local file <close> = io.open(path, "rb")
  return file and file:read "a"
end

function helpers.write(path, text)
  local file <close> = assert(io.open(path, "wb"))
  assert(file:write(text))
end

function helpers.has(text, part)
  assert(text:find(part, 1, true), ("%q is not in:\n%s"):format(part, text))
end

-- Runs a shell command in a folder, with `mori` on its PATH. Returns what it printed, and its status.
function helpers.shell(folder, command)
  return support.run(('export PATH="$(dirname %s):$PATH"; cd %s && { %s\n}'):format(support.mori, folder, command))
end

-- What a function prints.
function helpers.printed(f, ...)
  local path, before = support.scratch() .. "/printed", io.output()
  io.output(path)
  local ok, problem = pcall(f, ...)
  io.close()
  io.output(before)
  assert(ok, problem)
  return helpers.read(path)
end

return helpers
