local door = require "mori.door"
local mori = require "mori"
local support = require "support"

local fails = support.fails

describe("the door", function()
  it("names the user's line, the function and the nearest option", function()
    local line = debug.getinfo(1, "l").currentline + 2
    local message = fails(function()
      return mori.random.normal { shape = 3, sede = 1 }
    end)
    local expected = "door_spec.lua:%d: random.normal: unknown option 'sede'; did you mean 'seed'?"
    assert.matches(expected:format(line), message, 1, true)
  end)

  it("names the function that the user called, not the one that failed inside it", function()
    fails(function() mori.linalg.inv { { 1, 2 }, { 2, 4 } } end, "linalg.inv: the matrix is singular")
  end)

  it("names a missing option, and a value that is out of range", function()
    fails(function() mori.random.normal {} end, "shape is missing")
    fails(function() mori.linspace(0, 0 / 0, 3) end, "last must be a finite number, not NaN")
    fails(function() mori.linspace(0, 1, 2.5) end, "count must be a whole number, 1 or more, not 2.5")
    fails(function() mori.zeros(3, "complx") end, "did you mean 'complex'?")
  end)

  it("refuses arguments that would be ignored", function()
    fails(function() mori.log(8, 2) end, "at most 1 argument")
    fails(function() mori.ones(3):sum { 1 } end, "give each option by name: axis")
  end)

  it("refuses a method that is called with a dot, or on another object", function()
    fails(function() mori.ones(3).sum() end, "call it with a colon")
    fails(function() mori.op.sz.exp(mori.ones(3)) end, "method of a mori.Operator")
  end)

  it("suggests the nearest name in a namespace", function()
    fails(function() return mori.linspce end, "did you mean 'linspace'?")
  end)

  it("lists a namespace without its private members", function()
    local names = {}
    for name in pairs(mori.op) do
      names[name] = true
    end
    assert.is_true(names.kron)
    assert.is_nil(names.__call)
  end)

  it("leads to the entry at fault in nested types", function()
    door.check("{ a: [number, string][], b?: table<string, integer> }", { a = { { 1, "x" } } }, "t")
    door.check("number[]", mori.ones(3), "t")
    for _, case in ipairs {
      { "{ a: [number, string][] }", { a = { { 1, "x" }, { 1, 2 } } }, "t.a[2][2] must be a string, not 2" },
      { "[number, number]", { 1, 2, 3 }, "one too many" },
      { "number[]", { 1, 2, [5] = 3 }, "no holes" },
      { "mori.Positive[]", mori.array { 1, -1 }, "t[2] must be a finite number above 0" },
      { "table<string, integer>", { 1 }, "each key of t must be a string" },
      { "table<string, integer>", { n = 0.5 }, "t.n must be a whole number" },
      { "string|{ x: number }", { x = "1" }, "t.x must be a finite number, not '1'" },
      { "fun(x: number): number, number", 1, "t must be a function" },
    } do
      fails(function() door.check(case[1], case[2], "t") end, case[3])
    end
  end)
end)

describe("the clock", function()
  it("goes on while the process sleeps", function()
    local before = mori.clock()
    os.execute "sleep 0.02"
    assert.is_true(mori.clock() - before >= 0.02)
  end)
end)
