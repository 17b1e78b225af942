local helpers = require "spec.host.helpers"
local mori = require "mori"
local support = require "support"

local has = helpers.has

describe("the mori program", function()
  local folder
  before_each(function() folder = support.scratch() end)

  local function shell(command, script)
    helpers.write(folder .. "/s.lua", script or "")
    return helpers.shell(folder, command)
  end

  -- Sends SIGINT once the script has printed its first line, and then `more` times after a pause.
  local function interrupted(script, more)
    local start = "mkfifo ready; mori s.lua > ready & exec 3< ready; read line <&3; "
    return shell(start .. "kill -INT $!; " .. ("sleep 1.2; kill -INT $!; "):rep(more or 0) .. "cat <&3; wait $!",
      "local function ready() print() io.flush() end\n" .. script)
  end

  it("gives a script its arguments, as lua does", function()
    local script = "\239\187\191#!/usr/bin/env mori\r\nprint(arg[0], #arg, x, ...)"
    assert.same({ "s.lua\t2\t1\t-e\tb c\n", 0 }, { shell("mori -e x=1 -- s.lua -e 'b c'", script) })
  end)

  it("runs standard input", function()
    assert.equal("1\n2\ta\n", (shell "echo 'print(1)' | mori; echo 'print(2, ...)' | mori - a"))
  end)

  it("prints its version and its usage", function()
    has(shell "mori --version", "mori " .. mori.version)
    has(shell "mori --help", "mori run NAME")
    has(shell "mori help linspace", "mori.linspace(")
  end)

  it("reports an error with the user's own calls, and status 1", function()
    local output, status = shell("mori s.lua", "local function f()\n  error('no')\nend\nf()")
    assert.same({ "mori: s.lua:2: no\n  called from s.lua:4\n", 1 }, { output, status })
    assert.equal(1, select(2, shell("mori s.lua", "x = = 1")))
  end)

  it("gives status 2 for what it does not know", function()
    for words, message in pairs {
      ["--verson"] = "did you mean '--version'?", recipe = "did you mean 'recipes'?", ["absent.lua"] = "cannot open",
      ["-e"] = "needs Lua code", show = "needs a file", ["help qqqq"] = "qqqq", ["recipes a"] = "no arguments",
    } do
      local output, status = shell("mori " .. words)
      has(output, message)
      assert.equal(2, status)
    end
  end)

  it("fails if its output is lost", function()
    assert.equal(1, select(2, shell "mori -e 'print(1)' > /dev/full"))
  end)

  it("stops a loop of Lua at Ctrl-C, and closes what is open", function()
    local output, status = interrupted [[
      local _ <close> = setmetatable({}, { __close = function() print "closed" end })
      ready() while true do end]]
    has(output, "closed")
    has(output, "interrupted")
    assert.equal(130, status)
  end)

  it("warns before Ctrl-C ends work that cannot be stopped #slow", function()
    local output, status = interrupted("coroutine.wrap(function() ready() while true do end end)()", 2)
    has(output, "press Ctrl-C again to quit")
    assert.equal(130, status)
  end)

  it("stops a script that catches every error", function()
    assert.equal(130, select(2, interrupted "ready() while true do pcall(function() while true do end end) end"))
  end)
end)
