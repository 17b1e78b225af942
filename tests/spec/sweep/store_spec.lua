local mori = require "mori"
local support = require "support"
local samples = require "spec.io.samples"

describe("a stored sweep", function()
  local folder, store
  before_each(function()
    folder = support.scratch()
    store = folder .. "/a.store"
  end)

  local function sweep(run, more)
    local options = { grid = { k = { 1, 2, 3 } }, run = run, store = store }
    for key, value in pairs(more or {}) do
      options[key] = value
    end
    return mori.sweep(options)
  end

  -- Sweeps the function that a chunk returns, with globals of its own.
  local function computed(chunk)
    return sweep(assert(load(chunk, "=chunk", "t", setmetatable({ mori = mori }, { __index = _G })))()).computed
  end

  local function draw(p)
    return p.k + math.random()
  end

  it("computes only what is new", function()
    local first = sweep(draw)
    local larger = sweep(draw, { grid = { k = { 0, 1, 2, 3, 4 } } })
    assert.same({ 3, 2, first[3].value }, { first.computed, larger.computed, larger[4].value })
    assert.same({ 0, 3 }, { sweep(draw).computed, sweep(draw, { seed = 2 }).computed })
    assert.equal(8, #mori.load(store))
    assert.matches("8 points over k", mori.describe(store))
  end)

  it("notices every change to what `run` can reach, and no other", function()
    local chunk = [[
      local scale, shared = 2, { list = { 1, 2 }, H = mori.op.sz, inherits = setmetatable({}, { __index = { a = 1 } }) }
      shared.self, offset, unrelated = shared, 10, 1
      function helper(x) return (function() return math.sin(x) + offset end)() end
      local pick = math.floor
      return function(p) local y = helper(p.k); return pick(scale * y) + shared.list[2] + 0.5 + mori.zeros(1)[1] end]]
    assert.equal(3, computed(chunk))
    for _, same in ipairs { { "local pick", "\n-- a note\nlocal pick" },
      { "unrelated = shared, 10, 1", "k = shared, 10, io.stdin" },
      { "scale", "factor" } } do
      assert.equal(0, computed((chunk:gsub(same[1], same[2]))), same[2])
    end
    for _, change in ipairs { { "= 2,", "= 3," }, { "= 2,", "= 2.0," }, { "1, 2 }", "1, 3 }" }, { "op.sz", "op.sx" },
      { "a = 1", "a = 2" },
      { "10", "11" }, { "sin", "cos" }, { "floor", "ceil" }, { "0.5", "0.25" }, { "scale %* y", "scale / y" } } do
      assert.equal(3, computed((chunk:gsub(change[1], change[2]))), change[2])
    end
  end)

  it("notices a changed input file or required module", function()
    local input, path = samples.write(folder .. "/input.txt", "1"), package.path
    finally(function() package.path = path end)
    package.path = folder .. "/?.lua"
    local function count()
      return sweep(function() return require "model" end, { depends = { input } }).computed
    end
    samples.write(folder .. "/model.lua", "return 1")
    assert.same({ 3, 0 }, { count(), count() })
    samples.write(input, "2")
    assert.equal(3, count())
    samples.write(folder .. "/model.lua", "return 2")
    assert.equal(3, count())
    support.fails(function() sweep(draw, { depends = { folder .. "/absent" } }) end, "No such file")
  end)

  it("notices a change in a file that it runs", function()
    local run = assert(load(("return dofile %q"):format(folder .. "/model.lua")))
    for value = 1, 2 do
      samples.write(folder .. "/model.lua", "return " .. value)
      assert.equal(value, sweep(run)[1].value)
    end
    assert.equal(0, sweep(run).computed)
  end)

  it("notices a unit that the script has added, but not which parts of Mori are loaded", function()
    finally(function() mori.units.furlong = nil end)
    local function count(length)
      mori.units.furlong = length
      return sweep(function() return mori.units.furlong end).computed
    end
    assert.same({ 3, 3 }, { count(1), count(2) })
    for name, member in pairs(mori) do
      assert.is_truthy(member, name)
    end
    assert.equal(0, count(2))
  end)

  it("names what it cannot hash", function()
    local settings = { source = coroutine.create(print) }
    support.fails(function() sweep(function() return settings.x end) end, "run.settings.source is a thread")
    settings = { [{}] = 1 }
    support.fails(function() sweep(function() return settings.x end) end, "has a table as a key")
    assert.equal(1, mori.sweep { points = { { file = io.tmpfile() } }, run = function() return 1 end }[1].value)
  end)

  it("recomputes a damaged or torn record, and keeps those after it #slow", function()
    local right = sweep(draw):stack():totable()
    local bytes = samples.read(store)
    for at = 20, #bytes, 23 do
      samples.write(store, bytes:sub(1, at - 1) .. string.char(bytes:byte(at) ~ 1) .. bytes:sub(at + 1))
      local mended = sweep(draw)
      assert.same({ right, true }, { mended:stack():totable(), mended.computed <= 1 })
      samples.write(store, bytes:sub(1, at - 15))
      assert.same({ right, 0 }, { sweep(draw):stack():totable(), sweep(draw).computed })
    end
  end)

  it("leaves another file alone, and a store that is in use", function()
    samples.write(store, "my notes")
    support.fails(function() sweep(draw) end, "is not the store of a sweep")
    assert.equal("my notes", samples.read(store))
    os.remove(store)
    local path = store
    local inner = sweep(function() return select(2,
      pcall(mori.sweep, { points = { 1 }, run = draw, store = path })) end)
    assert.matches("another sweep is using", inner[1].value)
  end)

  local script = [[
    local mori = require "mori"
    local results = mori.sweep { points = mori.linspace(1, 400, 400), store = arg[1], run = function(x)
      for _ = 1, 20000 do x = x + math.random() end
      return mori.linspace(0, x, 100)
    end }
    mori.save(arg[1] .. ".npy", results:stack())
    io.write(results.computed)]]

  local function launch(prefix, name)
    return support.run(("%s %s %s %s/%s"):format(prefix, support.mori, samples.write(folder .. "/s.lua", script),
      folder, name))
  end

  it("ends as an unbroken one does, after being killed again and again #slow #native", function()
    launch("", "whole")
    for kill = 1, 12 do
      launch(("timeout --foreground -s KILL %.3f"):format(0.02 + 0.003 * kill), "broken")
    end
    launch("", "broken")
    assert.is_true(samples.read(folder .. "/whole.npy") == samples.read(folder .. "/broken.npy"))
  end)

  it("loses nothing to a full disk #native", function()
    assert.matches("The points in it are safe", (launch("trap '' XFSZ; ulimit -f 100;", "full")))
    local kept = #mori.load(folder .. "/full")
    assert.is_true(kept > 40)
    assert.equal(tostring(400 - kept), (launch("", "full")))
  end)
end)
