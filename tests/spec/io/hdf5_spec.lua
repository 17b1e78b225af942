local mori = require "mori"
local support = require "support"
local samples = require "spec.io.samples"
local plain = require "mori.io.plain"
local native = require "mori.native.hdf5"

local folder, path

local function reloaded(value)
  mori.save(path, value)
  return mori.load(path)
end

local function listing()
  return (support.run("ls -A " .. folder))
end

describe("saving to HDF5", function()
  before_each(function()
    folder = support.scratch()
    path = folder .. "/a.h5"
  end)

  it("and the encoding of sweeps both give back any data, bit for bit #slow", function()
    math.randomseed(3)
    local values = {}
    for i = 1, 400 do
      values["v" .. i] = samples.random_form(4)()
    end
    local back = reloaded(values)
    for key, value in pairs(values) do
      assert.equal(samples.canonical(value), samples.canonical(back[key]))
      assert.equal(samples.canonical(value), samples.canonical((plain.decode(plain.encode(value, key)))))
    end
  end)

  it("takes a value that is no table of fields", function()
    local deep = { { { { { { { { { { 1, 2 } } } } } } } } } }
    for _, value in ipairs { 1.5, "text", false, { 1, 2.5 }, {}, deep, mori.op.sy, mori.zeros { 0, 3 },
      { mori_parameters = 1 } } do
      assert.equal(samples.canonical(value), samples.canonical(reloaded(value)))
    end
    local large = mori.linspace(0, 1, 1200000):reshape { 2, 600000 }:transpose()
    assert.is_true(reloaded(large):eq(large):all())
  end)

  it("gives objects their class back", function()
    local text = mori.load(samples.write(folder .. "/t.csv", "t,x\n0,1\n"))
    local back = reloaded { text, text }
    assert.equal(1, back[2]:column("x")[1])
    assert.equal(folder .. "/t.csv, row 1", back[1]:origin(1))
  end)

  it("keeps only the name of an object's function, and takes the function again", function()
    local function model(x, p)
      return p.slope * x
    end
    local back = reloaded(mori.curve_fit { x = { 1, 2, 3 }, y = { 2, 4, 6 }, model = model, start = { slope = 1 } })
    support.near(2, back.parameters.slope, 1e-8)
    support.fails(function() back:predict(4) end, "functions = { ['model'] = ... }")
    support.near(8, (mori.load(path, { functions = { model = model } }):predict(4)), 1e-8)
  end)

  it("reads one dataset, or a slice of it", function()
    mori.save(path, { a = { x = mori.array { { 1, 2, 3 }, { 4, 5, 6 } } }, rows = { { n = 1 }, { n = 2 } } })
    assert.same({ 4, 6 }, mori.load(path, { dataset = "a/x", slice = { 2, { 1, 3, 2 } } }):totable())
    assert.same({ 1, 2 }, mori.load(path, { dataset = "/rows/n" }):totable())
    support.fails(function() mori.load(path, { dataset = "a/y" }) end, "'/a' has no member 'y'. It has: x")
    support.fails(function() mori.load(path, { slice = { 1 } }) end, "only a dataset can be sliced")
  end)

  it("records how the file was made", function()
    mori.save(path, { x = mori.zeros { 30, 2 }, recipe = { name = "a\27[2J" } },
      { parameters = { tol = 1e-6, n = { 1, 2 } } })
    local text = mori.describe(path)
    for _, part in ipairs { "format 1", "Mori " .. mori.version, "x: 30 x 2 real", "tol: 1e-06", "n: { 1, 2 }",
      '"a?[2J"' } do
      assert.is_truthy(text:find(part, 1, true), text)
    end
  end)

  it("names what cannot be stored, and keeps the earlier file", function()
    mori.save(path, { x = 1 })
    local circle, deep, endless = {}, {}, {}
    circle.inner = { circle }
    for _ = 1, 100 do
      deep = { deep }
    end
    for _ = 1, 60 do
      endless = { endless, endless }
    end
    support.fails(function() mori.save(path, endless) end, "storing the value needs about")
    support.fails(function() mori.save(folder .. "/a.npy", { x = 1 }) end, ".npy holds one array")
    support.fails(function() mori.save(path, { a = { 1, print } }) end, "value.a[2] is a function")
    support.fails(function() mori.save(path, circle) end, "value.inner[1] is a table that contains itself")
    support.fails(function() mori.save(path, deep) end, "nested deeper than 100")
    support.fails(function() mori.save(path, { [{}] = 1 }) end, "has a table as a key")
    support.fails(function() mori.save(path, { a = 1, ["\xff"] = 1 }) end, "not UTF-8")
    support.fails(function() mori.save(folder .. "/no/a.h5", {}) end, "folder does not exist")
    support.fails(function() mori.save(folder .. "/a.json", {}) end, "End its name with .h5")
    assert.same({ { x = 1 }, "a.h5\n" }, { mori.load(path), listing() })
    assert.same(deep[1], reloaded(deep[1]))
  end)

  it("leaves the earlier file whole when the disk is full, in each format #native", function()
    local script = samples.write(support.scratch() .. "/full.lua", [[
      local mori, many = require "mori", {}
      for i = 1, 3000 do many["x" .. i] = "text" end
      for _, case in ipairs { { ".h5", mori.zeros(1e6) }, { ".h5", many },
        { ".npy", mori.zeros(1e6) }, { ".csv", mori.zeros(1e6) } } do
        local path = arg[1] .. "/a" .. case[1]
        mori.save(path, { 1, 2 })
        local saved, message = pcall(mori.save, path, case[2])
        assert(not saved and message:find "File too large", message)
        assert(#(case[1] == ".csv" and mori.load(path).data or mori.load(path)) == 2)
      end]])
    local output, status = support.run(("trap '' XFSZ; ulimit -f 600; %s %s %s"):format(support.mori, script, folder))
    assert.same({ "", 0, "a.csv\na.h5\na.npy\n" }, { output, status, listing() })
    output = support.run(("trap '' XFSZ; ulimit -f 0; %s -e 'mori.save(%q, {})'"):format(support.mori, path))
    assert.matches("^[^\n]*File too large\n$", output)
  end)

  it("leaves a whole file whenever it is killed #slow #native", function()
    mori.save(path, { x = mori.zeros(300000) })
    local script = samples.write(folder .. "/loop.lua",
      "for i = 1, 1e4 do require'mori'.save(arg[1], { x = require'mori'.zeros(300000) + i }) end")
    for delay = 4, 9 do
      support.run(("timeout -s KILL 0.0%d %s %s %s"):format(delay, support.mori, script, path))
      local x = mori.load(path).x
      assert.same({ 300000, x:min() }, { #x, x:max() })
    end
  end)

  it("and other writing can make the folders that it needs", function()
    local files, deep = require "mori.io.files", folder .. "/a//b/c/"
    assert.same({ true, false }, { files.make_folder(deep), files.make_folder(deep) })
    files.write(deep .. "note.txt", "text")
    assert.equal("text", samples.read(deep .. "note.txt"))
    support.fails(function() files.make_folder(deep .. "note.txt/d") end, "cannot make the folder")
  end)

  it("keeps the permissions of the earlier file, and links to it", function()
    mori.save(path, { x = 1 })
    support.run(("cd %s && chmod 640 a.h5 && ln -s a.h5 link.h5"):format(folder))
    mori.save(folder .. "/link.h5", { x = 2 })
    assert.same({ { x = 2 }, "640\n" }, { mori.load(path), (support.run("stat -c %a " .. path)) })
  end)

  it("refuses a later format, an unknown or later class, and a truncated file", function()
    for message, marks in pairs {
      ["it is in format 2"] = { mori_format = 2 },
      ["'os.exit', which this version"] = { mori_class = "os.exit", mori_class_version = 1 },
      ["is of version 99"] = { mori_class = "mori.Table", mori_class_version = 99 },
      ["does not agree with its attributes"] = { mori_list = -1 },
    } do
      local file <close> = native.create(path)
      for name, value in pairs(marks) do
        native.write(file, "/", name, plain.kind(value), {}, { value })
      end
      native.commit(file)
      support.fails(function() mori.load(path) end, message)
    end
    mori.save(path, { x = mori.zeros(1000) })
    samples.write(path, samples.read(path):sub(1, -100))
    support.fails(function() mori.load(path) end, "truncated")
  end)
end)

describe("h5py #slow", function()
  local python = "/usr/bin/python3"
  if select(2, support.run(python .. " -c 'import h5py'")) ~= 0 then
    return pending "is not installed"
  end

  local function load(file, dataset, slice)
    return mori.load(folder .. "/" .. file, { dataset = dataset, slice = slice })
  end

  setup(function()
    folder = support.scratch()
    local sweep = mori.sweep { grid = { k = { 1, 2, 3 } },
      run = function(p) return p.k ~= 2 and { x = { p.k, p.k ^ 2 } } or nil end }
    mori.save(folder .. "/mine.h5", {
      expect = { sz = mori.array { { 1, 2, 3 }, { 4, 5, 6 } } }, op = mori.op.sy, label = "β", ok = true, sweep = sweep,
      odd = { "a", 2, 3, 4, 5, 6, 7, 8, 9, 10, 11 },
    }, { parameters = { tol = 1e-6 } })
    mori.save(folder .. "/mine.npy", { { 1, mori.complex(0, 2) } })
    assert.same({ "", 0 }, { support.run(python .. " tests/spec/io/foreign.py " .. folder) })
  end)

  it("writes numeric datasets that Mori reads, whole or in slices", function()
    local all = load "theirs.h5"
    for kind, array in pairs(all.types) do
      assert.same({ 4, 5, 6, 7 }, array[2]:real():totable(), kind)
    end
    assert.same({ 899997, 899997, 299999 }, { all.gzip:sum(), all.lzf:sum(), all.large[300000] })
    assert.same({ 0, 3, 6 }, load("theirs.h5", "lzf", { { 8, 14, 3 } }):totable())
    assert.same({ { false, false, true, true }, { "ab", "c" }, { 0, 3 } },
      { all.alias[2]:totable(), all.names, all.empty.shape })
    assert.same({ { 0.5, 1.5 }, { 1, 2 }, { "a", "b" } },
      { all.records.t:totable(), all.records.n:totable(), all.records.s })
    assert.same({ { 1, 2 }, { 3 } }, { all.tracks[1]:totable(), all.tracks[2]:totable() })
    assert.equal(0.5, mori.load(folder .. "/theirs.h5", { dataset = "large", attribute = "dt" }))
    assert.matches("@dt: 0.5", mori.describe(folder .. "/theirs.h5"))
  end)

  it("can point outside a file, in circles or at too much, and Mori does not follow", function()
    for dataset, message in pairs { link = "not followed", external = "in other files", virtual = "in other files",
      circle = "linked in a circle", huge = "needs about", opaque = "neither numbers nor text" } do
      support.fails(function() load("outward.h5", dataset) end, message)
    end
    assert.same({ 0, 0 }, load("outward.h5", "huge", { 5000000, { 1, 2 } }):totable())
  end)
end)
