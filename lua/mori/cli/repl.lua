---The prompt.
local complete = require "mori.cli.complete"
local display = require "mori.cli.display"
local mori = require "mori"
local report = require "mori.cli.report"

local repl = {}

local SOURCE = "=prompt"

---Compiles what was typed: as an expression if it is one, and with a leading `local` made global, so
---that it is still there on the next line.
---@param code string
---@return function? chunk
---@return string? problem
local function compile(code)
  local path = code:match "^%s*%?%s*([][%w_.:]*)%s*$" or code:match "^%s*([][%w_.:]+)%?%s*$"
  if path then
    return function()
      mori.help(path ~= "" and (complete.resolve(path) or path) or nil)
    end
  end
  local expression, unfinished = load("return " .. code, SOURCE, "t")
  local chunk = expression or load(code:gsub("^%s*local%s", ""), SOURCE, "t")
  if chunk then
    return chunk
  end
  local statement, problem = load(code, SOURCE, "t")
  return statement, tostring(unfinished):find "<eof>$" and unfinished or problem
end

---The earlier lines of the entry that is being typed.
local earlier = ""

---Reads lines until they make a whole chunk, or cannot.
---@param editor mori.cli.Editor
---@return string|false|nil code False after Ctrl-C, nil at the end of input.
local function read_chunk(editor)
  earlier = ""
  local code = editor:read "mori> "
  if code == "exit" or code == "quit" then
    return nil
  end
  while code do
    local chunk, problem = compile(code)
    if chunk or not tostring(problem):find "<eof>$" then
      return code
    end
    earlier = code .. "\n"
    local more = editor:read "  ... "
    code = more and earlier .. more or false
  end
  return code
end

---@param code string
local function evaluate(code)
  local chunk, problem = compile(code)
  local results = table.pack((chunk or error(problem, 0))())
  if results.n == 0 then
    return
  end
  _G._ = results[1]
  for i = 1, results.n do
    results[i] = display.text(results[i])
  end
  local line = table.concat(results, "\t")
  print(line:find "\n" and table.concat(results, "\n") or line)
end

---@return string
local function history_path()
  local home = os.getenv "HOME"
  return os.getenv "MORI_HISTORY" or home and home .. "/.mori_history" or ""
end

---@param host mori.cli.Host
function repl.run(host)
  _G.help = _G.help or mori.help
  local editor = host.editor(history_path(), function(line)
    return complete.code(earlier .. line)
  end)
  print(("Mori %s. Tab completes, help(x) or ?x explains, Ctrl-C interrupts and Ctrl-D leaves."):format(mori.version))
  repeat
    local code = read_chunk(editor)
    host.settle()
    if not code then
      print()
    elseif code:find "%S" then
      editor:remember(code)
      report.guard(host, "", evaluate, code)
    end
  until code == nil
end

return repl
