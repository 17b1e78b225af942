local helpers = require "spec.host.helpers"
local mori = require "mori"
local parameters = require "mori.recipe.parameters"
local support = require "support"

local has, read = helpers.has, helpers.read

local SOURCE = [[
return mori.recipe{
  name = "toy", about = "A toy.",
  parameters = {
    { "rate", 0.5, "A rate.", type = "mori.Positive" },
    { "count", 3, "A count.", type = "mori.Count" },
    { "times", { 1, 2 }, "Some times." },
    { "label", "none", "Some text." },
    { "extra", nil, "Anything." },
  },
  run = function(p, out)
    out:print("label", p.label)
    out:plot("figure.svg", { { y = { 1, p.rate } }, title = p.label })
    return { total = p.rate * p.count, draw = math.random() }
  end,
}]]

describe("a recipe", function()
  local toy, folder
  before_each(function()
    toy, folder = assert(load(SOURCE, "toy.lua", "t", { mori = mori, math = math }))(), support.scratch()
    helpers.write(folder .. "/toy.lua", SOURCE)
  end)

  it("is a function with defaults, whose seed fixes its random numbers", function()
    assert.equal(6, toy { rate = 2, quiet = true }.total)
    assert.equal(toy { quiet = true }.draw, toy { seed = 1, quiet = true }.draw)
    assert.not_equal(toy { quiet = true }.draw, toy { seed = 2, quiet = true }.draw)
  end)

  it("cannot change its own defaults", function()
    local grow = mori.recipe {
      name = "grow", parameters = { { "list", { 1 } } },
      run = function(p) table.insert(p.list, 1) return #p.list end,
    }
    assert.same({ 2, 2 }, { grow(), grow() })
  end)

  it("leaves its results, figures, parameters, seed and version in its folder", function()
    toy { rate = 0.1, seed = 5, extra = print, folder = folder .. "/a/b", quiet = true }
    local stored = mori.load(folder .. "/a/b/results.h5")
    assert.same({ 0.1 * 3, "toy", 0.1, 5, mori.version },
      { stored.total, stored.recipe.name, stored.recipe.parameters.rate, stored.recipe.seed, stored.recipe.version })
    has(read(folder .. "/a/b/report.txt"), "mori run toy rate=0.1 count=3 times=1,2 label=none seed=5")
    has(read(folder .. "/a/b/figure.svg"), ">none<")
  end)

  it("stores its results before it reports a figure that failed", function()
    local broken = mori.recipe { name = "broken", run = function(_, out) out:plot("figure", {}) return 42 end }
    support.fails(function() broken { folder = folder } end, "nothing to draw")
    assert.equal(42, mori.load(folder .. "/results.h5").results)
  end)

  it("refuses bad parameters and bad definitions", function()
    support.fails(function() toy { rat = 1 } end, "did you mean 'rate'")
    support.fails(function() toy { rate = -1 } end, "rate")
    support.fails(function() toy { folder = "" } end, "folder is empty")
    support.fails(function() mori.recipe { name = "../a", run = print } end, "use letters")
    support.fails(function() mori.recipe { name = "a", parameters = { { "b" }, { "b" } }, run = next } end, "its own")
    support.fails(function() return mori.recipes.nothing_like_it end, "there is no recipe")
  end)

  it("reads each value from a command line as its type asks", function()
    for _, case in ipairs {
      { "rate", "1e-3", 1e-3 }, { "count", "1e3", 1000 }, { "times", "4", { 4 } }, { "times", "{1, 2.5}", { 1, 2.5 } },
      { "label", "007", "007" }, { "label", "1,2", "1,2" }, { "quiet", "true", true }, { "extra", "a,b", "a,b" },
      { "extra", "[1,2]", { 1, 2 } }, { "extra", "os.exit()", "os.exit()" },
    } do
      assert.same(case[3], parameters.parse(toy, case[1], case[2]))
    end
    assert.equal("integer", math.type(parameters.parse(toy, "count", "1e3")))
  end)

  it("gets a new folder from each `mori run`, which `mori show` describes", function()
    local output, status = helpers.shell(folder, "mori run toy.lua rate=2 && mori run toy --rate=3 && mori show toy-2")
    assert.equal(0, status)
    has(output, "The results are in toy-2")
    assert.matches("rate%D+3", output)
    assert.equal(6, mori.load(folder .. "/toy/results.h5").total)
  end)

  it("is repeated by the command in its report, whatever the text", function()
    local label = "=`touch ran` $(touch ran) 'a' \"b\"\nc"
    toy { label = label, rate = 1 / 3, folder = folder .. "/first", quiet = true }
    helpers.shell(folder, read(folder .. "/first/report.txt"):match "\n(.-)\n\n")
    local again = mori.load(folder .. "/toy/results.h5").recipe.parameters
    assert.same({ label, 1 / 3 }, { again.label, again.rate })
    assert.is_nil(read(folder .. "/ran"))
  end)

  it("lists its parameters under --help", function()
    assert.matches("rate=0.5 +A rate. %(Positive%)", (helpers.shell(folder, "mori run toy.lua --help")))
  end)

  it("is listed if it is built in, and its near misses are corrected", function()
    local listing, count = helpers.shell(folder, "mori run --help"), 0
    for name, recipe in pairs(mori.recipes) do
      assert.equal(name, recipe.name)
      has(listing, name)
      count = count + 1
    end
    assert.is_true(count > 0)
    local name = pairs(mori.recipes)(mori.recipes)
    local output, status = helpers.shell(folder, "mori run " .. name .. "x")
    assert.equal(2, status)
    has(output, ("did you mean '%s'?"):format(name))
  end)

  it("gives status 2 for a mistake on the command line, and makes no folder", function()
    helpers.write(folder .. "/plain.lua", "return 1")
    for words, message in pairs {
      ["toy rte=1"] = "did you mean 'rate'?", ["toy rate=fast"] = "fast", ["toy times=1,x"] = "times",
      ["toy rate 1"] = "KEY=VALUE", ["toy rate=1 rate=2"] = "twice", ["plain.lua"] = "does not return a recipe",
      ["absent.lua"] = "cannot open", [""] = "needs the name",
    } do
      local output, status = helpers.shell(folder, "mori run " .. words)
      has(output, message)
      assert.equal(2, status)
    end
    assert.equal("plain.lua\ntoy.lua\n", (helpers.shell(folder, "ls")))
  end)
end)
