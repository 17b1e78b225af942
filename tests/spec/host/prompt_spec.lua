local catalog = require "mori.help.catalog"
local complete = require "mori.cli.complete"
local display = require "mori.cli.display"
local helpers = require "spec.host.helpers"
local mori = require "mori"
local repl = require "mori.cli.repl"
local support = require "support"

local has = helpers.has

local function help(topic)
  return helpers.printed(mori.help, topic)
end

describe("completion", function()
  setup(function()
    _G.sample = {
      list = { { inner = 1 } }, array = mori.zeros { 2 }, text = "a",
      trap = setmetatable({}, { __index = error, __pairs = error }),
    }
  end)
  teardown(function() _G.sample = nil end)

  it("finishes what has one ending", function()
    for code, ending in pairs {
      ["x = samp"] = "le", ["'a'..sample.list[1].in"] = "ner", ["mori.lins"] = "pace", ["sample.array.sh"] = "ape",
      ["sample.array:argso"] = "rt", ["sample.text:upp"] = "er", ["mori.recipes.spin_bos"] = "on",
      ["if x then\n"] = "  ",
      ["mori.plot{ xla"] = "bel = ", ["mori.plot({ title = 'a, {', xla"] = "bel = ", ["mori.plot{ { samp"] = "le",
      ["mori.plot{ panels = { { inset = {\n{ x, f(1, 2), das"] = "h = ", ['mori.plot{ { style = "po'] = 'ints"',
      ["mori.stack({ a, b }, { "] = "axis = ", ["sample.array:mean{ ax"] = "is = ",
      ["mori.recipes.spin_boson{ fol"] = "der = ",
    } do
      assert.equal(ending, (complete.code(code)), code)
    end
  end)

  it("lists the choices, less the keys that are given", function()
    assert.matches("^xlog +xrange$", select(2, complete.code "mori.plot{ xlabel = 't', x"))
  end)

  it("offers nothing for what is not there, and calls no metamethod", function()
    for _, code in ipairs { "absent.x", "mori.absent.x", "sample.trap.a.b", "sample.trap.", "f{ a = 'b" } do
      assert.is_nil((complete.code(code)))
    end
  end)
end)

describe("a value at the prompt", function()
  it("is a readable table, however deep, long or circular", function()
    local ring = { name = "a\n" }
    ring.self = ring
    assert.equal('{ 1, 2.5, [true] = 3, ["a b"] = {}, f = mori.plot }',
      display.text { 1, 2.5, f = mori.plot, ["a b"] = {}, [true] = 3 })
    assert.equal('{ name = "a\\n", self = {...} }', display.text(ring))
    assert.matches("40.0, %.%.%. %(1000 in all%)\n}$", (display.text(mori.range(1, 1000):totable()):gsub("\n  ", " ")))
    assert.matches('β"%.%.%. %(2000 bytes%)', display.text { ("β"):rep(1000) })
  end)

  it("is a signature, for a function", function()
    has(display.text(mori.linspace), "mori.linspace(first, last, count) -> mori.Array\n")
  end)
end)

describe("an entry at the prompt", function()
  local function session(lines)
    local printed, real_print = {}, print
    local editor = { read = function() return table.remove(lines, 1) end, remember = function() end }
    _G.print = function(text) printed[#printed + 1] = text end
    finally(function() _G.print, _G.help, _G._, _G.kept = real_print, nil, nil, nil end)
    repl.run { editor = function() return editor end, settle = function() end }
    return { table.unpack(printed, 2) }
  end

  it("may be an expression, a lasting local, or several lines", function()
    assert.same({ "3\tnil", "6", "{ 1, 2 }" }, session { "local kept = 1 +", "2", "kept, nil", "_ * 2", "{ 1,", "2 }" })
  end)

  it("is dropped by Ctrl-C", function()
    assert.same({ "1" }, session { "kept = {", false, "1" })
  end)

  it("may ask for help", function()
    has(helpers.printed(session, { "?mori.plot" }), "mori.plot{ ... }")
  end)
end)

describe("help", function()
  it("gives a function's options and its result's fields, by value or by name", function()
    for _, part in ipairs { "mori.heom.solve{ ... } -> ", "Options:", "  tol?", "Fields of the result:", "  expect" } do
      has(help(mori.heom.solve), part)
    end
    assert.equal(help(mori.heom.solve), help "heom.solve")
    assert.equal(help(mori.zeros { 1 }.mean), help "Array:mean")
  end)

  it("explains namespaces, values and recipes, and searches", function()
    assert.matches("Members:.*  plot .*Namespaces:.*  heom ", help())
    assert.matches("^mori.Array\n.*Methods:", help(mori.zeros { 1 }))
    has(help(mori.recipes.spin_boson), "seed=")
    has(help "PNG, SVG", "mori.plot")
    has(help(print), "plain Lua function")
    support.fails(function() mori.help "heom.slove" end, "did you mean 'heom.solve'")
    support.fails(function() mori.help "forcast" end, "did you mean 'forecast'")
  end)

  it("has something to say about every public function", function()
    local silent = {}
    for _, topic in ipairs(catalog.all()) do
      silent[#silent + 1] = topic.member and topic.doc == "" and topic.name or nil
    end
    assert.same({}, silent)
  end)
end)

describe("the generated manual #slow", function()
  it("has no broken link", function()
    local folder, anchors, text = support.scratch(), {}, ""
    assert.same({ "", 0 }, { support.run(support.mori .. " scripts/manual/reference.lua " .. folder) })
    for name in helpers.shell(folder, "ls"):gmatch "%S+" do
      local page = helpers.read(folder .. "/" .. name)
      for heading in page:gmatch "\n#+ ([^\n]*)" do
        anchors[name .. "#" .. heading:lower():gsub("[.:]", ""):gsub(" ", "-")] = true
      end
      text = text .. page
    end
    has(text, "## mori.heom.solve")
    for target in text:gmatch "%]%(([%w_.]+#[%w_-]+)%)" do
      assert(anchors[target], target)
    end
  end)

  it("has stubs that declare the functions of the library", function()
    local stubs = assert(load(support.run(support.mori .. " scripts/manual/stubs.lua"), "stubs", "t", {}))()
    for name, value in pairs(mori.heom) do
      assert.equal(type(value), type(stubs.heom[name]))
    end
  end)
end)
