-- Spoils each argument of each call that recorder.lua kept. Run by `scripts/test --walk`, after the other specs.
local calls = require "walk.calls"
local door = require "mori.door"
local guard = require "guard"
local lfs = require "lfs"
local mori = require "mori"
local support = require "support"

local SECONDS, BYTES = 10, 8e9
local STRANGER = coroutine.create(print)

local function with_element(value, element)
  local ok, copy = pcall(mori.array, value)
  if ok and copy.size > 0 and copy.type ~= "boolean" then
    copy:flatten()[(copy.size + 1) // 2] = element
    return copy
  end
  return value
end

-- The bad values that stand in for a good one, by name.
local function spoiled(value)
  local bad = { { "missing" }, { "mistyped", STRANGER }, { "an empty table", {} } }
  local function add(...)
    table.move({ ... }, 1, select("#", ...), #bad + 1, bad)
  end
  if type(value) == "number" then
    add({ "NaN", 0 / 0 }, { "1e300", 1e300 }, { "1e15", 1000000000000000 }, { "the largest integer", math.maxinteger })
    add({ "negative", -1 }, { "zero", 0 })
  elseif type(value) == "string" then
    add({ "empty", "" }, { "very long", ("x"):rep(100000) })
  elseif type(value) == "function" then
    add({ "a function that gives nothing", function() end },
      { "a function that gives NaN", function() return 0 / 0 end })
    add({ "a function that raises", function() error "raised" end })
  elseif type(value) == "userdata" or (type(value) == "table" and not getmetatable(value)) then
    add({ "an empty array", mori.zeros(0) }, { "empty rows", mori.zeros { 2, 0 } }, { "a list of words", { "a", "b" } })
    if with_element(value, 0) ~= value or type(value) == "userdata" then
      add({ "holding NaN", with_element(value, 0 / 0) }, { "holding 1e300", with_element(value, 1e300) })
    end
  end
  return bad
end

local function replaced(list, key, value)
  local copy = {}
  for k, v in next, list do
    copy[k] = v
  end
  copy[key] = value
  return copy
end

-- Every spoiled call of one function, as a label and its arguments.
local function trials_of(entry)
  local trials = {}
  for _, call in ipairs(entry) do
    for _, place in ipairs(call.places) do
      local position, key = place[1], place[2]
      local argument = call.arguments[position]
      for _, bad in ipairs(spoiled(key and argument[key] or argument)) do
        trials[#trials + 1] = {
          label = ("%s is %s"):format(key or "argument " .. position, bad[1]),
          arguments = replaced(call.arguments, position, key and replaced(argument, key, bad[2]) or bad[2]),
        }
      end
    end
  end
  return trials
end

local function attempt(f, arguments)
  return pcall(function()
    f(table.unpack(arguments, 1, arguments.n))
  end)
end

-- Runs trials from `first` on in a child. Gives the trial that killed it, if one did, and adds to `faults`.
local function run_trials(entry, trials, first, faults)
  local folder = support.scratch()
  local signal = guard.run(function()
    local log = io.open(folder .. "/log", "w")
    log:setvbuf "no"
    lfs.chdir(folder)
    io.output "printed"
    io.stderr = io.output() -- luacheck: ignore 122
    mori.threads(1)
    for i = first, #trials do
      log:write("trial ", i, "\n")
      guard.deadline(SECONDS)
      local ok, message = attempt(entry.call, trials[i].arguments)
      if not ok and not tostring(message):find "^[^\n]-_spec%.lua:%d+: " then
        log:write("fault ", trials[i].label, ": ", tostring(message):gsub("\n.*", ""):sub(1, 200), "\n")
      end
    end
  end, BYTES)
  local last
  for line in io.lines(folder .. "/log") do
    last = tonumber(line:match "^trial (%d+)") or last
    faults[#faults + 1] = line:match "^fault (.*)"
  end
  if signal ~= 0 then
    faults[#faults + 1] = ("%s: %s"):format(trials[last].label,
      signal == 27 and "ran on" or "died of signal " .. signal)
    return last
  end
end

-- Loading every public function makes the recorder list those that no spec calls.
for name, class in pairs(require("mori.schema").classes) do
  for key, member in pairs(class.kind ~= "options" and class.members or {}) do
    assert(member.hidden or (class.kind == "object" and door.class or door.namespace)(name)[key] ~= nil)
  end
end

describe("given a missing, mistyped, NaN, empty or absurd argument,", function()
  local names = {}
  for name in pairs(calls) do
    names[#names + 1] = name
  end
  table.sort(names)
  for _, name in ipairs(names) do
    it(name .. " returns, or names the user's line", function()
      assert(#calls[name] > 0, "no spec calls it")
      local trials, faults, stopped = trials_of(calls[name]), {}, 0
      while stopped do
        stopped = run_trials(calls[name], trials, stopped + 1, faults)
      end
      assert(#faults == 0, "\n  " .. table.concat(faults, "\n  "))
    end)
  end
end)
