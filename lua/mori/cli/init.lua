---The command line of the mori program.
local mori = require "mori"
local report = require "mori.cli.report"

local cli = {}

---What src/host supplies.
---@class mori.cli.Host
---@field arguments string[] The program's name is at index 0.
---@field interactive boolean Whether standard input is a terminal.
---@field settle fun(): boolean Tidies up after a piece of work, and says whether Ctrl-C was pressed.
---@field editor fun(history: string, complete: fun(line: string): string?, string?): mori.cli.Editor

---@class mori.cli.Editor
---@field read fun(self: mori.cli.Editor, prompt: string): string|false|nil False after Ctrl-C, nil at the end.
---@field remember fun(self: mori.cli.Editor, text: string)

local USAGE = [=[
Usage: mori [-e CODE]... [-i] [SCRIPT [ARGUMENT...]]
       mori recipes                     list the built-in studies
       mori run NAME [KEY=VALUE...]     run one of them, or a recipe file; --help lists its parameters
       mori show FILE...                say what a stored file holds and how it was made
       mori help [NAME]                 explain a function, such as heom.solve

With no script, mori opens a prompt, or runs what is piped into it.

  -e CODE        run this Lua code
  -i             open the prompt afterwards
  -              take the script from standard input
  -v, --version  print the version
  -h, --help     print this text
]=]

local COMMANDS = { "recipes", "run", "show", "help" }

---@class mori.cli.Plan
---@field snippets string[]
---@field prompt? boolean
---@field answer? string Text to print in place of running anything.
---@field script integer The position of the script among the arguments; past their end if there is none.

---@param arguments string[]
---@return mori.cli.Plan
local function read_options(arguments)
  local plan, i = { snippets = {} }, 1
  while arguments[i] and arguments[i]:find "^%-." and arguments[i] ~= "--" do
    local option = arguments[i]
    if option == "-e" then
      i = i + 1
      plan.snippets[#plan.snippets + 1] = arguments[i] or report.misuse("-e needs Lua code after it.")
    elseif option == "-i" then
      plan.prompt = true
    elseif option == "-v" or option == "--version" then
      plan.answer = ("mori %s (%s)\n"):format(mori.version, _VERSION)
    elseif option == "-h" or option == "--help" then
      plan.answer = USAGE
    else
      local hint = report.hint(option, { "--help", "--version" }, "mori --help")
      report.misuse(("unknown option '%s'; %s"):format(option, hint))
    end
    i = i + 1
  end
  plan.script = arguments[i] == "--" and i + 1 or i
  return plan
end

---@param path string "-" for standard input.
---@return function
local function load_script(path)
  local script, problem = loadfile(path ~= "-" and path or nil, "t")
  if not script and tostring(problem):find "^cannot " then
    report.misuse(path:find "[./]" and problem or problem .. "; " .. report.hint(path, COMMANDS, "mori --help"))
  end
  return script or error(problem, 0)
end

---@param plan mori.cli.Plan
---@param host mori.cli.Host
local function run_lua(plan, host)
  local path = host.arguments[plan.script]
  _G.arg = table.move(host.arguments, 0, #host.arguments, path and -plan.script or 0, {})
  for _, code in ipairs(plan.snippets) do
    local snippet, problem = load(code, "=(command line)", "t")
    snippet = snippet or error(problem, 0)
    snippet()
  end
  if path then
    load_script(path)(table.unpack(arg))
  elseif #plan.snippets == 0 and not plan.prompt then
    load_script("-")()
  end
end

---@param host mori.cli.Host
---@return boolean? prompt Whether to open the prompt now.
local function dispatch(host)
  local arguments = host.arguments
  for _, command in ipairs(COMMANDS) do
    if arguments[1] == command then
      require("mori.cli.commands")[command](table.move(arguments, 2, #arguments, 1, {}))
      return false
    end
  end
  local plan = read_options(arguments)
  if plan.answer then
    io.write(plan.answer)
    return false
  end
  plan.prompt = plan.prompt or #arguments == 0 and host.interactive
  run_lua(plan, host)
  return plan.prompt
end

---@param host mori.cli.Host
---@return integer status The program's exit status.
function cli.main(host)
  _G.mori = mori
  if os.getenv "OMPI_COMM_WORLD_RANK" or os.getenv "PMI_RANK" or os.getenv "SLURM_PROCID" then
    require("mori.sweep.ranks").silence()
  end
  local status, prompt = report.guard(host, "mori: ", dispatch, host)
  if status == 0 and prompt then
    require("mori.cli.repl").run(host)
  end
  return status
end

return cli
