---Turns errors into messages on stderr and exit statuses.
local door = require "mori.door"
local words = require "mori.door.words"

local report = {}

local FAILED, MISUSED, INTERRUPTED = 1, 2, 130
local MOST_FRAMES = 12

local Misuse = {}

---Raises an error in how the program was called.
---@param message string
function report.misuse(message)
  error(setmetatable({ message = message }, Misuse))
end

---The end of a message about an unknown word.
---@param word string
---@param names string[]
---@param command string What lists the names.
---@return string
function report.hint(word, names, command)
  local nearest, near = words.nearest(word, names)
  return near and ("did you mean '%s'?"):format(nearest) or ("see '%s'."):format(command)
end

---The message, and under it the user's own calls that led there.
---@param problem any
---@return any
local function with_callers(problem)
  if getmetatable(problem) == Misuse then
    return problem
  end
  local lines, level = { type(problem) == "string" and problem or require("mori.cli.display").text(problem) }, 2
  local frame = debug.getinfo(level, "Sl")
  while frame and #lines <= MOST_FRAMES do
    local place = ("%s:%d:"):format(frame.short_src, frame.currentline)
    if frame.currentline > 0 and not door.is_library(frame.source) and not lines[#lines]:find(place, 1, true) then
      lines[#lines + 1] = "  called from " .. place
    end
    level = level + 1
    frame = debug.getinfo(level, "Sl")
  end
  return (table.concat(lines, "\n"):gsub("(\n  called from [^\n]*):", "%1"))
end

---Runs a piece of work, and prints its error if it has one.
---@param host mori.cli.Host
---@param prefix string Starts the message.
---@param work function
---@param ... any
---@return integer status
---@return any result
function report.guard(host, prefix, work, ...)
  local succeeded, result = xpcall(work, with_callers, ...)
  local interrupted = host.settle()
  if succeeded then
    return interrupted and INTERRUPTED or 0, result
  end
  local misused = getmetatable(result) == Misuse
  io.stdout:flush()
  io.stderr:write(prefix, misused and result.message or tostring(result), "\n")
  return interrupted and INTERRUPTED or misused and MISUSED or FAILED
end

return report
