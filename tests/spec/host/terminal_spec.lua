-- A real session at the prompt, typed into tmux.
local helpers = require "spec.host.helpers"
local support = require "support"

local PATIENCE = 60

describe("a session in a terminal #native #slow", function()
  local folder

  local function tmux(words)
    return (helpers.shell(folder, "LC_ALL=C.UTF-8 tmux -u -f /dev/null -S socket " .. words))
  end

  local function press(keys)
    tmux("send-keys " .. keys)
  end

  local function type_in(text, keys)
    tmux(("send-keys -l '%s' \\; send-keys %s"):format(text, keys or "Enter"))
  end

  local function expect(pattern)
    local deadline, screen = os.time() + PATIENCE, ""
    while not screen:find(pattern) do
      assert(os.time() < deadline, ("%q is not on the screen:\n%s"):format(pattern, screen))
      screen = tmux "capture-pane -p -J -S -100; sleep 0.02":gsub("%s+$", ""):gsub(" +\n", "\n")
    end
  end

  local function start()
    tmux "new-session -d -x 90 -y 30 'MORI_HISTORY=history mori; echo status $?; MORI_HISTORY=history mori'"
    expect "mori>$"
  end

  before_each(function()
    folder = support.scratch()
    start()
  end)
  after_each(function() tmux "kill-server" end)

  it("completes names, fields and option keys", function()
    type_in("b = mor", "Tab")
    type_in(".bath.dr", "Tab")
    type_in("{ lam", "Tab")
    expect "b = mori.bath.drude{ lambda =$"
    type_in("0.5, ", "Tab")
    expect "beta +gamma\n"
    type_in "gamma = 5, T = 1 }"
    type_in("b:reorg", "Tab")
    type_in "()"
    expect "b:reorganisation%(%)\n0.5\nmori>$"
  end)

  it("explains, reports an error, and plots", function()
    type_in "help(mori.heom.solve)"
    expect "rho0.*mori>$"
    type_in "mori.bath.drude{ lamda = 1 }"
    expect "did you mean 'lambda'%?\nmori>$"
    type_in 'mori.plot{ { y = { 1, 4, 9 }, label = "β²" } }'
    expect "8 ┤.*└.*── β²\nmori>$"
  end)

  it("survives an interrupted solve, which shows its progress", function()
    type_in "local op, kept = mori.op, 42"
    type_in "b = mori.bath.drude{ lambda = 1, gamma = 1, T = 1 }:expand{ method = \"pade\", terms = 4 }"
    type_in "mori.heom.solve{ H = op.sx, baths = { { op.sz, b } }, depth = 12,"
    expect "%.%.%.$"
    type_in "rho0 = op.projector(2, 1), times = mori.linspace(0, 1e4, 1e4) }"
    expect "%[[#-]+%] %d+%%"
    press "C-c"
    expect "interrupted\nmori>$"
    type_in("dropped", "End")
    expect "dropped$"
    press "C-c"
    expect "dropped.*\nmori>$"
    type_in "kept + mori.ones{ 3 }:sum()"
    expect "\n45.0\nmori>$"
  end)

  it("brings back an entry of several lines in the next session", function()
    type_in "for i = 1, 2 do"
    type_in "print(i * 111) end"
    expect "222\nmori>$"
    press "C-d"
    expect "status 0.*mori>$"
    press "Up Enter"
    expect "status 0.*111\n222\nmori>$"
  end)
end)
