local mori = require "mori"
local support = require "support"
local samples = require "spec.io.samples"

local path

local function load(text, options)
  return mori.load(samples.write(path, text), options)
end

local function rows(text, options)
  return samples.canonical(load(text, options).data)
end

local function expect(list)
  return samples.canonical(mori.array(list))
end

local function refused(text, message, options)
  support.fails(function() load(text, options) end, message)
end

local nan = 0 / 0

describe("a text table", function()
  setup(function() path = support.scratch() .. "/t.csv" end)

  local spellings = {
    commas = "t,x\n0,-0.5\n1,1234.5\n2,3e-4\n",
    ["CRLF and a byte-order mark"] = "\u{feff}t,x\r\n0,-0.5\r\n1,1234.5\r\n2,3e-4\r\n",
    ["old Mac line ends, and none at the end"] = "t,x\r0,-0.5\r1,1234.5\r2,3e-4",
    ["doubled carriage returns"] = "t,x\r\r\n0,-0.5\r\r\n1,1234.5\r\r\n2,3e-4\r\r\n",
    ["UTF-16"] = "\xff\xfe" .. ("t\tx\r\n0\t-0.5\r\n1\t1234.5\r\n2\t3e-4\r\n"):gsub(".", "%0\0"),
    ["semicolons and decimal commas"] = "t;x\n0;-0,5\n1;1234,5\n2;3,0E-04\n",
    ["tabs and decimal commas"] = "t\tx\n0\t-0,5\n1\t1.234,5\n2\t0,0003\n",
    ["spaces and decimal commas"] = "t x\n0,0 -0,5\n1,0 1234,5\n2,0 0,0003\n",
    ["quoted thousands"] = '"t","x"\n"0","-0.5"\n"1","1,234.5"\n"2","3e-4"\n',
    ["typographic numbers"] = "t;x\n0;\u{2212}0,5\n1;1\u{a0}234,5\n2;0,0003\n",
    bars = "t | x\n0 | -.5\n1. | +1234.5\n2 | 3e-4\n",
    ["Fortran's layout"] = "! run 3\n   t   x\n  0.0D0  -5.0D-01\n  1.0d0   1.2345+003\n  2.0D0   3.0-004\n",
    ["indenting tabs"] = "\tt\tx\n\t0\t-0.5\n\t1\t1234.5\n\t2\t3e-4\n",
    ["NumPy's header"] = "# made on Monday\n# t x\n0 -0.5\n1 1234.5 # odd\n\n# more\n2 3e-4 \n",
    ["a title and details"] = "Run 3, cold\nRate,1500\n\nt,x\n0,-0.5\n1,1234.5\n2,3e-4\n",
    ["a padded title and units"] = "Run 3,\n,\nt,x\ns,[nm]\n0,-0.5\n1,1234.5\n2,3e-4\n",
    ["group names"] = "Clock,Bead\nt,x\n0,-0.5\n1,1234.5\n2,3e-4\n",
    ["Excel's hint and leftovers"] = "sep=;\nt;x;\n0;-0.5;\n;;\n1;1234.5;\n2;3e-4;\n;;\n;;\n",
    ["spaces after commas"] = "T, X \n0, -0.5\n1, 1234.5\n   \n2, 3e-4\n\n\n",
  }
  for name, text in pairs(spellings) do
    it("is the same with " .. name, function()
      local t = load(text)
      assert.equal(expect { { 0, -0.5 }, { 1, 1234.5 }, { 2, 3e-4 } }, samples.canonical(t.data))
      assert.same({ -0.5, 1234.5, 3e-4 }, t:column("x"):totable())
    end)
  end

  it("keeps its units and notes", function()
    local t = load "Run 3\n# cold\ntime,place\n(s),µm\n0,1.5\n"
    assert.same({ { "time", "place" }, { "(s)", "µm" }, { "Run 3", "cold" } }, { t.names, t.units, t.notes })
    assert.matches("1 row and 2 columns .*: time, place\n  units: %(s%), µm\n  # Run 3", mori.describe(path))
    assert.same({ "time (s)", "bead x" }, load("time (s)   bead x\n0 1\n").names)
  end)

  it("has NaN for missing values", function()
    assert.equal(expect { { 0, nan, 1 }, { 1, nan, nan }, { nan, nan, -math.huge } },
      rows "a,b,c\n0,,1\n1,NA,\n#N/A,NaN,-Inf\n")
    assert.equal(expect { { 1.5 }, { nan }, { 2 } }, rows 'x\n1.5\n""\n2\n')
    assert.equal(expect { { 0, nan }, { 1, 2 } }, rows("0 -\n1 2\n", { missing = "-" }))
    assert.equal(expect { { 0, nan, 1 }, { 1, nan, 2 } }, rows "a\tb\tc\n0\t\t1\n1\t\t2\n")
  end)

  it("gives a column of words as strings", function()
    local t = load 'day,x,note\n2024-01-05 10:00,1.5,"a, ""b""\nc"\n2024-01-06 10:00,2.5,\n'
    assert.same({ 'a, "b"\nc', "" }, t:column "note")
    assert.equal(expect { { nan, 1.5, nan }, { nan, 2.5, nan } }, samples.canonical(t.data))
    assert.same({ "007", "A" }, load("id,x\n007,1\nA,2\n", { text = { "id" }, header = true }):column(1))
  end)

  it("reads one column with decimal commas where something shows that it is one", function()
    assert.equal(expect { { 1.5 }, { 2 } }, rows "x (um)\n1,5\n2\n")
    assert.equal(expect { { -0.5 }, { 2.25 } }, rows "-0,5\n2,25\n")
    assert.equal(expect { { 1234.5 }, { 2345.5 } }, rows "x\n1,234.5\n2,345.5\n")
    assert.equal(expect { { 1234.5 }, { 2345.5 } }, rows "x\n1.234,5\n2.345,5\n")
    assert.equal(expect { { 1, 5 }, { 2, 25 } }, rows "a,b\n1,5\n2,25\n")
  end)

  it("is refused if it can be read in two ways, and read once told which", function()
    for _, case in ipairs {
      { "1,5\n2,25\n", ":1: '1,5' can be two columns", { separator = "," }, { { 1, 5 }, { 2, 25 } } },
      { "1,5\n2,25\n", "decimal comma", { decimal = "," }, { { 1.5 }, { 2.25 } } },
      { "1\t1,234\n", ":1: the mark in 1,234", { decimal = "." }, { { 1, 1234 } } },
      { "a;b\n1;1.234\n", ":2: the mark in 1.234", { decimal = "," }, { { 1, 1234 } } },
      { "x\n1\n\n2\n", ":3: an empty row", { empty_rows = "missing" }, { { 1 }, { nan }, { 2 } } },
      { "x,y\n2,1\n,\n1,2\n3,1\n", ":3: an empty row", { empty_rows = "skip" }, { { 2, 1 }, { 1, 2 }, { 3, 1 } } },
      { "t,0.1,0.2\n0,1,2\n", ":1: 't,0.1,0.2' has a word", { header = true }, { { 0, 1, 2 } } },
      { "0,1,2\n0.5,1.5,2.5\n", "names or a row", { header = false }, { { 0, 1, 2 }, { 0.5, 1.5, 2.5 } } },
      { "2\n1 2\n3 4\n5 6\n", ":1: the row has 1 field", { skip = 1 }, { { 1, 2 }, { 3, 4 }, { 5, 6 } } },
    } do
      refused(case[1], case[2])
      assert.equal(expect(case[4]), rows(case[1], case[3]))
    end
  end)

  it("lets one sure decimal mark settle the doubtful ones", function()
    assert.equal(expect { { 0.5, 1200 } }, rows 'a,b\n0.5,"1,200"\n')
    assert.equal(expect { { 0.5, 1200 } }, rows "a;b\n0,5;1.200\n")
    refused("a;b\n0,5;1\n1;0.5\n", "line 3 has a decimal point and line 2 a decimal comma")
  end)

  it("names the file, line and cause of a fault", function()
    refused("t,x\n0,1\n1,2\n2\n3,4\n", "t.csv:4: the row has 1 field")
    refused("0 1\n1 2\n2 3 4\n", "t.csv:3: the row has 3 fields")
    refused("t,x\n0,1\n1,oops\n2,3\n", "t.csv:3: column 2 ('x') has 'oops'")
    refused("t,x\n0,oops\n1,2\n2,3\n", "t.csv:2: '0,oops' has a word among numbers")
    refused("x\nabout 0.5\n1\n2\n", "t.csv:2:")
    refused("id,x\na,about 0.5\nb,1\nc,2\nd,3\ne,4\nf,5\n", "t.csv:2:")
    refused("t,x\n0,(1.5)\n1,(2.5)\n", "t.csv:2: column 2 ('x') has '(1.5)'")
    for _, spoilt in ipairs { "1.5e-3V", "1.5*^-3", "1.5±0.1", "1.52(3)", "(1+2j)", "1.0E+00-2.0E+00" } do
      refused(("t,x\n0,%s\n1,%s\n"):format(spoilt, spoilt), ("t.csv:2: column 2 ('x') has '%s'"):format(spoilt))
    end
    refused("x\n1\n#DIV/0!\n2\n", "t.csv:3: column 1 ('x') has '#DIV/0!'")
    refused("t\tx\n0\t1 234\n1\t2 345\n", "t.csv:2: column 2 ('x') has '1 234'")
    refused("t,0.5\n1,2\n", "t.csv:1: 't,0.5' has a word")
    refused("t,x\n0,1\n1,1e999\n", "'1e999', which is not a number")
    refused("t,x\n0,5,1,5\n1,5,2,5\n", "t.csv:1: there are 2 names here, and 4 fields")
    refused("t,x,y\n0,1,2\n1,2,3\n2,3", "t.csv:4: the row has 2 fields")
    refused(("1.500e-01 2.500e-01\n"):rep(20) .. "1.500e-01 2.50", "t.csv:21: the file looks truncated")
    refused("t,x\n0,1\n\0\0\0", "byte 9 is zero")
    refused("t,x\n", "no row of numbers")
    refused("", "the file is empty")
    refused("PK\3\4", "zip archive")
    refused("1,2\n", "separator and decimal", { separator = ",", decimal = "," })
    refused("1 2\n", "'dataset' does not apply", { dataset = "x" })
    support.fails(function() mori.load(path .. ".absent") end, "No such file")
    support.fails(function() mori.load "/" end, "folder")
  end)

  it("keeps every row of a column that is called text", function()
    for _, key in ipairs { 2, "v" } do
      assert.same({ "1.5 mV", "2.5 mV" }, load("t,v\n0,1.5 mV\n1,2.5 mV\n", { text = { key } }):column "v")
      assert.same({ "a", "2", "3" }, load("t,v\n0,a\n1,2\n2,3\n", { text = { key } }):column "v")
    end
  end)

  it("keeps a first sample that pandas wrote as missing", function()
    assert.equal(expect { { nan }, { nan }, { 1 }, { 2 } }, rows 'x\n""\n""\n1\n2\n')
  end)

  it("takes PLUMED's names from its line of fields", function()
    assert.same({ "time", "phi", "psi" }, load("#! FIELDS time phi psi\n#! SET min_phi -pi\n0 1.5 2.5\n").names)
  end)

  it("takes names in another encoding", function()
    assert.same({ "µm" }, load("\xb5m\n1\n", { encoding = "CP1252" }).names)
    refused("x\n1\n", "unknown encoding", { encoding = "runes" })
    refused("\xb5m\n1\n", "byte 1 is not UTF-8", { encoding = "UTF-8" })
  end)

  it("says which columns there are, and where a row came from", function()
    local t = load "# note\nt,x,X\n0,1,2\n\n# later\n1,2,3\n"
    assert.equal(path .. ":6", t:origin(2))
    assert.equal(path .. ":3", require("mori.io.table").origin(t:column "t", 1))
    support.fails(function() t:column "y" end, "The columns are t, x, X")
    support.fails(function() t:column "x_" end, "columns 2 and 3 both")
    support.fails(function() t:column(4) end, "from 1 to 3")
    support.fails(function() t:origin(3) end, "no row 3")
    support.fails(function() load("1 2\n"):column "x" end, "no names")
  end)

  it("rounds as the C library does, across pieces and threads", function()
    math.randomseed(1)
    local lines, values = {}, {}
    for i = 1, 30000 do
      local x = (math.random() - 0.5) * 10.0 ^ (i % 3 == 0 and math.random(-320, 300) or math.random(-9, 9))
      local number = ("%." .. math.random(0, 24) .. "e"):format(x)
      lines[i], values[i] = i .. " " .. number, tonumber(number)
    end
    assert.equal(expect(values), samples.canonical(load(table.concat(lines, "\n") .. "\n"):column(2)))
    assert.equal(expect { { 2 ^ 53 }, { 2 ^ 53 + 2 } },
      rows("9007199254740993\n9007199254740993." .. ("0"):rep(900) .. "1\n"))
    lines[20000], lines[29000] = "1 x", "1 y"
    refused(table.concat(lines, "\n"), "t.csv:20000:")
  end)

  it("may have rows longer than a block", function()
    local t = load((("0.25 "):rep(60000) .. "\n"):rep(4))
    assert.same({ { 4, 60000 }, 60000 }, { t.data.shape, t.data:sum() })
  end)

  it("loads the measured files as they are", function()
    local folder = support.shared "data/measured"
    if not folder then
      return pending "needs the measured files"
    end
    local ice = mori.load(folder .. "/NGRIP_10yr.csv")
    assert.same({ "Age_BP", "Na", "Ca", "lt", "d18O" }, ice.names)
    assert.equal(59995, ice:column("Age_BP")[#ice.data])
    assert.equal(-0.0150164, mori.load(folder .. "/optical_trap.csv"):column("x_um")[1])
    assert.equal(149, #mori.load(folder .. "/trajectories_x_pattern5.txt").data)
  end)
end)

describe("saving text", function()
  setup(function() path = support.scratch() .. "/t.csv" end)

  local function saved(value, options)
    mori.save(path, value, options)
    return samples.read(path)
  end

  it("keeps every bit of a number", function()
    math.randomseed(2)
    local values = { 0.0, -0.0, 5e-324, 1.7976931348623157e308, math.huge, -math.huge, nan, 1e15, 1e16, 1e-4, 1e-5,
      0.1 }
    for i = #values + 1, 6000 do
      values[i] = string.unpack("d", string.pack("i8", math.random(0)))
    end
    local array = mori.array(values):reshape { 3000, 2 }
    for _, name in ipairs { path, path .. ".dat" } do
      mori.save(name, array)
      assert.equal(samples.canonical(array), samples.canonical(mori.load(name).data))
    end
  end)

  it("names columns by their paths, and repeats constants", function()
    assert.equal("times,e/z_re,e/z_im,n,ok,w\n0.0,1.0,2.0,3,1.0,0.5\n0.5,3.0,0.0,3,0.0,0.5\n", saved {
      times = { 0, 0.5 }, n = 3, w = 0.5, ok = mori.array { 1, 0 }:gt(0),
        e = { z = mori.array { mori.complex(1, 2), 3 } },
    })
    assert.equal("a,b_1,b_2\n1,1.0,2.0\n2,3.0,4.0\n", saved { { a = 1, b = { 1, 2 } }, { a = 2, b = { 3, 4 } } })
    assert.equal('x,"y, z"\n1.0,2.0\n', saved({ { 1, 2 } }, { names = { "x", "y, z" } }))
    assert.equal('x,"y, z"\n1.0,2.0\n', saved(mori.load(path)))
  end)

  it("takes rows of words and numbers, and a run", function()
    assert.equal('1,"a"\n2,"b"\n', saved { { 1, "a" }, { 2, "b" } })
    local op = mori.op
    local run = mori.heom.solve { H = op.sx, baths = {}, rho0 = op.projector(2, 1), times = { 0, 1 },
      observe = { sz = op.sz } }
    assert.matches("^times,expect/sz,rho_re_1_1,", saved(run))
    support.near({ 1, math.cos(2) }, mori.load(path):column "expect/sz", 1e-4)
    saved { ["300 K"] = { 1 }, ["400 K"] = { 2 } }
    assert.same({ "300 K", "400 K" }, mori.load(path).names)
  end)

  it("keeps formulas, quotes and line ends as text", function()
    local labels = { "=1+1", "+A1", "-x", "@SUM(1)", "'=1", "12", "NA", 'a "b"', "two\nlines", "`date`", "#1" }
    local text = saved { ["=name"] = labels, x = mori.linspace(0, 1, #labels) }
    assert.is_nil(text:find '%f[^\n\0]"?[=+@-]')
    assert.same(labels, mori.load(path):column "=name")
  end)

  it("refuses what is no table, and keeps the earlier file", function()
    local before = saved { x = { 1 } }
    support.fails(function() saved { x = { 1, 2 }, y = { 1, 2, 3 } } end, "x has 2 rows and y has 3")
    support.fails(function() saved { { a = 1 }, { b = 1 } } end, "differ in their fields")
    support.fails(function() saved {} end, "empty")
    support.fails(function() saved { x = { "a\0" } } end, "zero byte")
    support.fails(function() saved({ 1, 2 }, { names = { "a", "b" } }) end, "2 names for 1 columns")
    assert.equal(before, samples.read(path))
  end)
end)
