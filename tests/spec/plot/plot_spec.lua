local helpers = require "spec.host.helpers"
local layout = require "mori.plot.layout"
local mori = require "mori"
local native = require "mori.native.plot"
local support = require "support"

local has, read = helpers.has, helpers.read
local x = mori.linspace(1, 10, 10)

local function every_kind()
  return {
    { { x, x * x, label = "line" }, { x, math.sqrt, dash = true }, { x, x, error = 1, label = "data" },
      { x, lower = x - 1, upper = x + 1, label = "band" }, { hline = 3 }, { vline = 2, color = "#102030" },
      title = "curves", xlabel = "x", ylabel = "y", inset = { { x, x, style = "both" }, xlog = true, ylog = true } },
    { { histogram = { 1, 2, 2, 3, 3, 3 }, bins = 3, label = "density" }, legend = "outside" },
    { { { 3, 1, 2 }, { 1, -2, 3 }, style = "bars", color = "red" }, { y = { { 1, 2 }, { 2, 1 } } } },
    { { { 1, 10, 100 }, { 0, 1 }, heat = { { 1, 2, 3 }, { 4, 5, 0 / 0 } } }, xlog = true, zlabel = "z", zlog = true },
  }
end

local function frame(panel)
  return layout.page(panel, { panel }).frames[1]
end

describe("mori.plot", function()
  local folder
  before_each(function() folder = support.scratch() end)

  local function drawn(figure, name)
    figure.file = folder .. "/" .. name
    mori.plot(figure)
    return read(figure.file)
  end

  it("draws every kind in each format", function()
    local png = drawn({ panels = every_kind(), title = "all", size = { 900, 600 } }, "a.png")
    assert.same({ "\137PNG", 1350, 900 }, { png:sub(1, 4), (">I4"):unpack(png, 17), ((">I4"):unpack(png, 21)) })
    assert.matches("^%%PDF.*%%%%EOF%s*$", drawn({ panels = every_kind() }, "a.PDF"))
    local svg = drawn({ panels = every_kind() }, "a.svg")
    for _, part in ipairs { ">curves<", ">density<", ">10¹<", "<image", "<polygon", "rgb( 16,  32,  48)", "</svg>" } do
      has(svg, part)
    end
  end)

  it("draws every kind in the terminal", function()
    local text = helpers.printed(mori.plot, { panels = every_kind(), title = "all" })
    for _, part in ipairs { "curves", "── line   • data   ▒ band", "100 ┤", "┬", "█", "density" } do
      has(text, part)
    end
  end)

  it("puts a rising line from the bottom left to the top right", function()
    local rows = {}
    for dots in helpers.printed(mori.plot, { x, x }):gmatch "\226\148[\130\164]([^\n]*)" do
      rows[#rows + 1] = dots:find "%S"
    end
    assert.equal(1, rows[#rows])
    for i = 2, #rows do
      assert.is_true(rows[i] < rows[i - 1])
    end
  end)

  it("shows labels and writes file names as they are typed", function()
    local label = ("`touch %s/ran` \"1'; @a \\n %%s x_1^2 {/a} #"):format(folder)
    local svg = drawn({ { x, x, label = label }, title = "=1\n&#x41 <b\0", xlabel = label, size = { 1500, 500 } },
      "|a `b` 'c'\n\".svg")
    assert.equal(2, select(2, svg:gsub("<text>" .. label:gsub("%p", "%%%0") .. "</text>", "")))
    has(svg, ">=1<")
    has(svg, ">&#x26;#x41 &lt;b <")
    assert.is_nil(read(folder .. "/ran"))
  end)

  it("keeps the earlier file when gnuplot is missing or fails", function()
    helpers.write(folder .. "/a.png", "earlier")
    local command = [[PATH=. %s -e 'mori.plot{ { y = { 1, 2 } }, file = "a.png" }']]
    has(helpers.shell(folder, command:format(support.mori)), "gnuplot is not on the PATH")
    helpers.write(folder .. "/gnuplot", "#!/bin/sh\necho half; echo 'line 1: no cairo' >&2; exit 1")
    has(helpers.shell(folder, "chmod +x gnuplot; " .. command:format(support.mori)), "gnuplot failed: line 1: no cairo")
    assert.equal("earlier", read(folder .. "/a.png"))
  end)

  it("fits y to the data inside xrange", function()
    support.near(frame { { x, x * x }, xrange = { 1, 3 } }.scene.y.to, 9 + 0.04 * 8, 1e-12)
  end)

  it("puts the first row of a heat map at the first y", function()
    local pixels = frame { { { 1, 2 }, { 5, 6, 7 }, heat = { { 0, 1 }, { 2, 3 }, { 4, 4 } } } }.scene.marks[1].rows
    assert.same({ 0, 0.25, 1 }, { pixels[1][1], pixels[1][pixels.shape[2]], pixels[#pixels][1] })
  end)

  it("draws a crowd with fewer marks that cover the same places", function()
    local draws, grid = mori.random.normal { shape = { 2, 200000 }, seed = 1 }, { columns = 40, rows = 30 }
    local view = frame { { draws[1], draws[2], style = "points" } }.scene
    local fill, fringe = table.unpack(view.marks)
    assert.is_true(#fill.rows + #fringe.rows < fringe.crowd)
    local all = mori.stack({ native.place(view.x, draws[1]), native.place(view.y, draws[2]) }, { axis = 2 })
    local missed = native.cover(grid, "points", all) * 1
      - (native.cover(grid, "line", fill.rows) * 1 + native.cover(grid, "points", fringe.rows)):gt(0)
    assert.is_true(missed:abs():sum() <= 2)
  end)

  it("keeps the legend off the data", function()
    assert.equal("top left", frame { { x, x, label = "up" } }.corner)
    assert.equal("top right", frame { { x, -x, label = "down" } }.corner)
    assert.is_true(frame { { x, lower = 0, upper = 1, label = "full" } }.scene.y.to > 1.1)
    local many = {}
    for i = 1, 30 do
      many[i] = { x, i * x, label = i }
    end
    assert.equal("outside", frame(many).corner)
    assert.is_nil(frame { { x, x, label = "hidden" }, legend = false }.corner)
  end)

  it("puts an inset under the legend if they want the same corner", function()
    local panel = { { x, 1 / x ^ 3, label = "steep" }, inset = { x, x } }
    local outer, inner = table.unpack(layout.page(panel, { panel }).frames)
    assert.equal("top right", outer.corner)
    assert.is_true(inner.box.left > (outer.box.left + outer.box.right) / 2)
    assert.is_true(inner.box.top < outer.box.top - 2 * outer.font)
  end)

  it("survives a function that raises, yields, plots or returns no number", function()
    local function plot_of(f) return helpers.printed(mori.plot, { { x, f } }) end
    support.fails(function() mori.plot { { x, function() error "mine" end } } end, "mine")
    support.fails(function() mori.plot { { x, tostring } } end, "function value must be a number")
    assert.has_error(coroutine.wrap(function() mori.plot { { x, coroutine.yield } } end))
    assert.equal(plot_of(math.sqrt), plot_of(function(at) return plot_of(math.sin) and math.sqrt(at) end))
  end)

  it("names the fault in bad input", function()
    for message, figure in pairs {
      ["nothing to draw"] = {},
      ["y has 2 values, but x has 10"] = { { x, { 1, 2 } } },
      ["has 3 arrays"] = { { x, x, x } },
      ["its y is nil"] = { { x } },
      ["series 2 must be a table"] = { { x, x }, x },
      ["an inset of its own"] = { x, x, inset = { x, x, inset = { x, x } } },
      ["is empty"] = { { {}, {} } },
      ["is complex"] = { { x, x * mori.complex(0, 1) } },
      ["too many axes"] = { { y = mori.zeros { 2, 2, 2 } } },
      ["no finite y"] = { { y = { 0 / 0, 1 / 0 } } },
      ["no positive y"] = { { x, -x }, ylog = true },
      ["which xlog cannot show"] = { { x, x }, xlog = true, xrange = { 0, 1 } },
      ["holds NaN"] = { { x, x }, xrange = { 0 / 0, 1 } },
      ["two different ends"] = { { x, x }, yrange = { 1, 1 } },
      ["leaves out all the data"] = { { x, x }, xrange = { 20, math.huge } },
      ["more than a double"] = { { y = { -1e308, 1e308 } } },
      ["a band needs both"] = { { x, lower = x } },
      ["negative values"] = { { x, x, error = -x } },
      ["bars take one"] = { { y = mori.ones { 2, 2 }, style = "bars" } },
      ["Transpose it"] = { { { 1, 2 }, { 1, 2, 3 }, heat = mori.zeros { 2, 3 } } },
      ["rise or fall"] = { { { 1, 3, 2 }, { 1 }, heat = mori.zeros { 1, 3 } } },
      ["bins, which does not go with"] = { { x, x, bins = 3 } },
      ["this panel has none"] = { { x, x }, zlog = true },
      ["did you mean 'xlabel'"] = { { x, x }, xlable = "x" },
      ["one of black"] = { { x, x, color = "bleu" } },
      ["not UTF-8"] = { { x, x }, title = "\197ngstr\246m" },
      ["put it inside a panel"] = { panels = { { { x, x } } }, xlabel = "x" },
      ["give from 1 to 100"] = { panels = {} },
      [".png, .svg or .pdf"] = { { x, x }, file = "a.jpg" },
      ["from 100 to 8000"] = { { x, x }, size = { 6, 4 }, file = folder .. "/a.png" },
      ["folder does not exist"] = { { x, x }, file = folder .. "/absent/a.svg" },
    } do
      support.fails(function() mori.plot(figure) end, message)
    end
  end)
end)

describe("a panel", function()
  it("keeps the error bar that reaches below zero on a logarithmic axis", function()
    local bar = frame { { { 1, 2 }, { 1, 10 }, error = { 2, 0 } }, ylog = true }.scene.marks[1].rows
    assert.is_true(bar[1][2] <= 0 and bar[2][2] > 0.4)
  end)

  it("bins by equal ratios on a logarithmic axis, and keeps the density's unit area", function()
    local panel = { { histogram = { 1, 2, 3, 50, 100 }, bins = 2 }, xlog = true }
    local band = require("mori.plot.series").read(panel)[1]
    support.near(band.x, { 1, 1, 10, 10, 100, 100 }, 1e-9)
    support.near(band.top, { 0, 0.6 / 9, 0.6 / 9, 0.4 / 90, 0.4 / 90, 0 }, 1e-9)
  end)

  it("counts ticks from an offset far from zero, and names it in the label", function()
    local view = frame { { 1.7e9 + x, -1200 - x / 1e4 }, xlabel = "t" }.scene
    assert.same({ "t − 1.7×10⁹", "y + 1200.001" }, { view.texts.xlabel, view.texts.ylabel })
    assert.same({ text = "10", at = 1 }, view.x.ticks[#view.x.ticks])
  end)
end)
