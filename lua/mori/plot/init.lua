local door = require "mori.door"
local files = require "mori.io.files"
local gnuplot = require "mori.plot.gnuplot"
local layout = require "mori.plot.layout"
local terminal = require "mori.plot.terminal"

---@class mori
local mori = door.namespace "mori"

---One thing to draw: `{ x, y }`, or `{ y = values }` against 1, 2, 3 and so on. y may be a function
---of x, or have one row for each of several curves. NaN leaves a gap.
---@class mori.plot.Series
---@field [integer] mori.ArrayLike|function x and y.
---@field y? mori.ArrayLike Values with no x.
---@field label? string|number Its name in the legend.
---@field style? "lines"|"points"|"both"|"bars" Default "lines"; "points" with `error`.
---@field color? mori.Index|string A place in the cycle of colours, a name such as "black", or "#rrggbb".
---@field dash? boolean Whether the line is dashed.
---@field width? mori.Positive Scales the thickness of lines and the size of points. Default 1.
---@field error? mori.ArrayLike|mori.NonNegative Half the length of each error bar.
---@field lower? mori.ArrayLike|number With `upper`, the edges of a shaded band over x.
---@field upper? mori.ArrayLike|number See `lower`.
---@field histogram? mori.ArrayLike Samples, whose probability density is drawn.
---@field bins? mori.Count The histogram's number of bins.
---@field heat? mori.ArrayLike A heat map: `heat[j][i]` is the value at `x[i]`, `y[j]`.
---@field hline? number A horizontal line at this y.
---@field vline? number A vertical line at this x.

---The two ends of an axis.
---@alias mori.plot.Range [mori.Float, mori.Float]

---@alias mori.plot.Corner "top right"|"top left"|"bottom right"|"bottom left"

---A pair of axes, and the list of series on them. All text is shown as it is typed.
---@class mori.plot.Panel
---@field [integer] mori.plot.Series|mori.Array The series, each in its own braces; or just x and y.
---@field title? string Goes above the panel, or above all of `panels`.
---@field xlabel? string The label of the x axis.
---@field ylabel? string The label of the y axis.
---@field zlabel? string The label of a heat map's colour scale.
---@field xlog? boolean A logarithmic axis leaves out values that are not positive.
---@field ylog? boolean The same for y.
---@field zlog? boolean The same for the colour scale.
---@field xrange? mori.plot.Range The ends of the x axis. An infinite end follows the data.
---@field yrange? mori.plot.Range The same for y.
---@field zrange? mori.plot.Range The same for the colour scale.
---@field legend? mori.plot.Corner|"outside"|boolean Where the legend goes, or false. Default: the emptiest corner.
---@field inset? mori.plot.Panel A small panel, drawn in the emptiest corner.

---One panel, or a grid of them.
---@class mori.plot.Figure: mori.plot.Panel
---@field panels? mori.plot.Panel[] Several panels, row by row.
---@field columns? mori.Count Panels in a row. Default: about as many as there are rows.
---@field size? [mori.Positive, mori.Positive] Width and height, in 1/96 inch. Default 640 by 420 for one panel.
---@field file? string Ends in .png, .svg or .pdf. Without it, the plot is printed as text.

local MOST_PANELS = 100
local WHOLE_FIGURE = { panels = true, columns = true, size = true, file = true, title = true }

---@param figure mori.plot.Figure
---@return mori.plot.Panel[]
local function panels_of(figure)
  local panels = figure.panels
  if not panels then
    return { figure }
  end
  if #panels == 0 or #panels > MOST_PANELS then
    door.fail("panels has %d entries; give from 1 to %d.", #panels, MOST_PANELS)
  end
  for key in pairs(figure) do
    if not WHOLE_FIGURE[key] then
      door.fail("%s is given beside panels; put it inside a panel.", math.type(key) and "a series" or key)
    end
  end
  return panels
end

---Draws a figure into a PNG, SVG or PDF file, or in the terminal if no file is named.
---An earlier file of that name is replaced only when the new one is complete.
---
---    mori.plot{ { t, y, label = "exact" }, { t, fit, dash = true }, xlabel = "t", file = "y.png" }
---@param options mori.plot.Figure
function mori.plot(options)
  local panels = panels_of(options)
  if options.file then
    local format = gnuplot.format_of(options.file)
    files.check_allowed(options.file)
    files.write(options.file, gnuplot.render(layout.page(options, panels), format))
  else
    io.write(terminal.render(panels, options.panels and options.title))
  end
end
