local axis = require "mori.plot.axis"
local mori = require "mori"
local native = require "mori.native.plot"
local support = require "support"

local GRID = { columns = 100, rows = 60 }

local function noise(n, scale)
  local values = {}
  for i = 1, n do
    values[i] = 0.5 + scale * (math.random() - 0.5)
  end
  return mori.array(values)
end

local function labels(panel, least, greatest)
  local texts = {}
  for _, tick in ipairs(axis.new(panel, "x", { least = least, greatest = greatest, below = 0, above = 0 }, 6).ticks) do
    texts[#texts + 1] = tick.text
  end
  return table.concat(texts, " ")
end

describe("thinning", function()
  before_each(function() math.randomseed(7) end)

  it("keeps the peak of every column of a long line", function()
    local n = 50000
    local x, y = mori.linspace(0, 1, n), noise(n, 0.2)
    y[12345] = 0.99
    local rows = native.line(GRID, x, y):totable()
    assert.is_true(#rows < 8 * GRID.columns)
    local tops = {}
    for _, row in ipairs(rows) do
      if row[1] == row[1] then
        tops[row[1] // 0.01] = math.max(tops[row[1] // 0.01] or 0, row[2])
      end
    end
    assert.equal(0.99, tops[x[12345] // 0.01])
    for i = 1, n - 1 do
      assert(y[i] < tops[x[i] // 0.01] + 2 / GRID.rows)
    end
  end)

  it("keeps a point in every occupied cell, and no second one", function()
    local x, y = noise(20000, 0.6), noise(20000, 0.6)
    local function cell(a, b) return math.floor(a * GRID.columns) * GRID.rows + math.floor(b * GRID.rows) end
    local kept = {}
    for _, row in ipairs(native.points(GRID, x, y):totable()) do
      assert(not kept[cell(row[1], row[2])])
      kept[cell(row[1], row[2])] = true
    end
    for i = 1, #x do
      assert(kept[cell(x[i], y[i])])
    end
  end)

  it("bounds a tangled line by the cells of the panel", function()
    assert.is_true(#native.line(GRID, noise(50000, 3), noise(50000, 3)) <= 3 * GRID.columns * GRID.rows)
  end)

  it("clips a stroke where it crosses the frame, however far it goes", function()
    support.near(native.line(GRID, { -1, 2 }, { 0.2, 0.8 }), { { 0, 0.4 }, { 1, 0.6 } }, 1e-15)
    support.near(native.line(GRID, { 0.2, 0.4 }, { 1e300, 0.5 }), { { 0.4, 1 }, { 0.4, 0.5 } }, 1e-15)
    assert.equal(0, #native.line(GRID, { -1, 0.1 }, { 0.9, 2 }))
  end)

  it("lifts the pen at NaN, and pinches a band there", function()
    local x, y = { 0, 0.1, 0.2, 0.3, 0.4 }, { 0.5, 0.5, 0 / 0, 0.5, 0.5 }
    local gap = native.line(GRID, x, y)[3][1]
    assert.is_true(gap ~= gap)
    local band = native.band(GRID, x, y, { 1, 1, 1, 1, 1 }):totable()
    assert.same({ { 0.1, 0.5, 0.5 }, { 0.3, 0.5, 0.5 } }, { band[3], band[4] })
  end)

  it("keeps the envelope of a long band", function()
    local top = noise(20000, 0.1)
    local rows = native.band(GRID, mori.linspace(0, 1, 20000), top - 0.3, top)
    assert.is_true(#rows <= 4 * GRID.columns)
    assert.equal(top:max(), rows:max { axis = 1 }[3])
    assert.equal((top - 0.3):min(), rows:min { axis = 1 }[2])
  end)

  it("gives a pixel its own cell of a heat map, or the mean of those it covers", function()
    local z = { { 1, 2, 3, 0 / 0 } }
    support.near(native.raster({ columns = 2, rows = 1 }, { 0, 0.25, 0.5, 0.75, 1 }, { 0, 1 }, z), { { 1.5, 3 } }, 0)
    support.near(native.raster({ columns = 4, rows = 1 }, { 1, 0.75, 0 }, { 0, 1 }, { { 1, 2 } }), { { 2, 2, 2, 1 } })
  end)
end)

describe("an axis", function()
  it("has round labels with the digits that tell them apart", function()
    assert.equal("−1.0 −0.5 0 0.5 1.0", labels({}, -1, 1))
    assert.equal("0 1×10⁻⁶ 2×10⁻⁶ 3×10⁻⁶ 4×10⁻⁶ 5×10⁻⁶", labels({}, 0, 5e-6))
    assert.equal("1000.000 1000.005 1000.010 1000.015 1000.020", labels({}, 1000, 1000.02))
    assert.equal("0.90 0.95 1.00 1.05 1.10", labels({}, 1 - 1e-15, 1 + 1e-15))
  end)

  it("is labelled at any logarithmic span", function()
    assert.equal("10⁻² 10⁻¹ 10⁰ 10¹", labels({ xlog = true }, 0.01, 10))
    assert.equal("2 5 10 20", labels({ xlog = true }, 1.5, 30))
    assert.equal("2 3 4 5 6", labels({ xlog = true }, 2, 6))
    assert.equal("10⁻³⁰⁰ 10⁻²⁰⁰ 10⁻¹⁰⁰ 10⁰ 10¹⁰⁰ 10²⁰⁰ 10³⁰⁰", labels({ xlog = true }, 1e-300, 1e300))
  end)

  it("may run backwards, or follow the data at one end", function()
    local extent = { least = 1, greatest = 9, below = 0, above = 0 }
    support.near(native.place(axis.new({ xrange = { 10, 0 } }, "x", extent, 5), { 10, 2 }), { 0, 0.8 }, 1e-15)
    assert.equal(9, axis.new({ xrange = { 0, math.huge } }, "x", extent, 5).to)
  end)
end)
