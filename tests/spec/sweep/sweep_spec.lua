local mori = require "mori"
local support = require "support"
local samples = require "spec.io.samples"

-- Runs a script in a Mori of its own, since failures are announced on standard error.
local function run(script)
  local folder = support.scratch()
  samples.write(folder .. "/script.lua", 'local mori = require "mori"\n' .. script)
  return support.run(("%s %s/script.lua %s"):format(support.mori, folder, folder))
end

local function draw(_, seed)
  return { math.random(), seed }
end

describe("a sweep", function()
  it("sorts the keys of a grid by byte, and varies the last fastest", function()
    local results = mori.sweep { grid = { a = { "x", "y" }, Z = mori.array { 1, 2 } },
      run = function(p) return p.Z .. p.a end }
    local values = {}
    for i, point in ipairs(results) do
      values[i] = point.value
    end
    assert.same({ { "1.0x", "1.0y", "2.0x", "2.0y" }, { a = "x", Z = 2 } }, { values, results[3].params })
    assert.matches("^sweep of 4 points\n  { Z = 1, a = 'x' } %-> '1.0x'\n", tostring(results))
  end)

  it("brings back any data, and nothing else", function()
    math.randomseed(4)
    local values, changed = { mori.linspace(0, 1, 200000) }, false
    for i = 2, 100 do
      values[i] = samples.random_form(3)()
    end
    local results = mori.sweep { points = mori.linspace(1, 101, 101), workers = 3, run = function(i)
      changed = true
      return values[math.floor(i + 0.5)]
    end }
    assert.is_true(results[1].value:eq(values[1]):all())
    for i = 2, 101 do
      assert.equal(samples.canonical(values[i]), samples.canonical(results[i].value))
    end
    assert.is_false(changed)
  end)

  it("seeds each point by its parameters, whatever the grid and the workers", function()
    local small = mori.sweep { grid = { k = { 2, 3 } }, run = draw, workers = 1 }
    local large = mori.sweep { grid = { k = { 1, 2, 3, 3 } }, run = draw, workers = 4 }
    assert.same({ small[1].value, small[2].value }, { large[2].value, large[3].value })
    assert.are_not.equal(large[3].value[1], large[4].value[1])
    assert.are_not.equal(small[1].value[1], mori.sweep { grid = { k = { 2 } }, run = draw, seed = 5 }[1].value[1])
    math.randomseed(small[1].seed)
    assert.same({ math.random(), small[1].seed }, small[1].value)
  end)

  it("takes more points than its queue holds, and sweeps within points", function()
    local many = mori.sweep { points = mori.linspace(1, 3000, 3000), run = function(x) return 2 * x end }
    support.near(3000 * 3001, many:stack():sum(), 1e-6)
    local nested = mori.sweep { points = { 1, 2 }, run = function(a)
      return mori.sweep { points = { 10, 20 }, run = function(b) return a + b end }
    end }
    assert.same({ { 11, 21 }, { 12, 22 } }, nested:stack(function(inner) return inner:stack() end):totable())
  end)

  it("runs in a coroutine, where a point that yields or raises a table only fails", function()
    local output, status = run [[
      local function misuse(how) return how == "yield" and coroutine.yield() or error {} end
      local function sweep() return mori.sweep { points = { "yield", "raise" }, run = misuse } end
      local forked = coroutine.wrap(sweep)()
      local inline = mori.sweep { points = { 1 }, run = function() return coroutine.wrap(sweep)() end }[1].value
      for _, results in ipairs { forked, inline } do
        assert(results[1].error:find "attempt to yield" and results[2].error == "a table")
      end]]
    assert.equal(0, status, output)
  end)

  it("works after threads have run, and leaves them working", function()
    local function work()
      return mori.exp(mori.zeros(2000000)):sum()
    end
    assert.same({ 2e6, 2e6, 2e6 }, { work(), mori.sweep { points = { 1, 2 }, run = work }[2].value, work() })
  end)

  it("loses only the point that fails, exits or is killed, and keeps that through a save", function()
    local output, status = run [[
      io.write "once "
      local results = mori.sweep { grid = { k = { 1, 2, 3, 4, 5, 6 } }, workers = 2, run = function(p)
        if p.k == 2 then error "too cold" elseif p.k == 3 then os.exit(7) end
        if p.k == 4 then os.execute "kill -9 $PPID" end
        return p.k == 5 and { f = print } or { x = p.k }
      end }
      mori.save(arg[1] .. "/r.h5", results)
      local back = mori.load(arg[1] .. "/r.h5")
      for _, point in ipairs(back) do print(pcall(function() return point.value.x end)) end
      print(back)]]
    assert.equal(0, status)
    assert.equal(1, select(2, output:gsub("once", "")))
    for _, part in ipairs { "4 of 6 points failed", "true\t1\n", "{ k = 2 } failed: ", "too cold",
      "exited with status 7",
      "died of signal 9", "value.f is a function", "true\t6\n", "of which 4 failed" } do
      assert.is_truthy(output:find(part, 1, true), output)
    end
  end)

  it("stops at Ctrl-C #native", function()
    local output, status = run [[
      local parent = io.popen "echo $PPID":read "n"
      mori.sweep { points = { 1, 2 }, run = function() os.execute("kill -INT " .. parent) while true do end end }]]
    assert.matches("interrupted", output)
    assert.are_not.equal(0, status)
  end)

  it("saves as a table of parameters and values", function()
    local path = support.scratch() .. "/r.csv"
    mori.save(path, mori.sweep { grid = { k = { 1, 2 } }, run = function(p) return { y = p.k / 4 } end })
    assert.same({ "params/k", "seeds", "values/y" }, mori.load(path).names)
    assert.same({ 0.25, 0.5 }, mori.load(path):column("values/y"):totable())
  end)

  it("refuses bad input before it starts", function()
    local thousand = mori.linspace(0, 1, 1000)
    for message, options in pairs {
      ["either grid or points"] = {},
      ["not both"] = { grid = { k = { 1 } }, points = { 1 } },
      ["grid is empty"] = { grid = {} },
      ["points is empty"] = { points = {} },
      ["grid.k is"] = { grid = { k = { 1, nil, 3 } } },
      ["1000000000 points"] = { grid = { a = thousand, b = thousand, c = thousand } },
    } do
      options.run = error
      support.fails(function() mori.sweep(options) end, message)
    end
    local uneven = mori.sweep { points = { 1, 2 }, run = function(n) return { x = mori.zeros(n) } end }
    support.fails(function() uneven:stack() end, "Pick one out")
    support.fails(function() uneven:stack(function(value) return value.x end) end, "do not stack")
  end)
end)
