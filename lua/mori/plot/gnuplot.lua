---Writes a page as gnuplot commands. Data go as raw doubles, and no file name goes at all.
local colors = require "mori.plot.colors"
local door = require "mori.door"
local layout = require "mori.plot.layout"
local native = require "mori.native.plot"
local text = require "mori.plot.text"

local gnuplot = {}

---Each terminal has its own idea of a size; `font`, `line` and `point` bring them to the page's units.
---@class mori.plot.Format
---@field terminal string A pattern for the width and the height.
---@field scale number The terminal's lengths in one of the page's.
---@field font number
---@field line number
---@field point number
---@field escape? table<string, string> What the terminal would otherwise take for markup.

---@type table<string, mori.plot.Format>
local FORMATS = {
  png = {
    terminal = "pngcairo size %.0f,%.0f font 'sans,14.6' dashlength 3.5",
    scale = 1.5, font = 1.125, line = 1.5, point = 1.5,
  },
  pdf = {
    terminal = "pdfcairo size %.3fin,%.3fin font 'sans,14.6' dashlength 2.3",
    scale = 1 / 96, font = 1.125, line = 1.5, point = 0.75,
  },
  svg = {
    terminal = "svg size %.0f,%.0f dynamic font 'sans-serif,10' dashlength 1.3",
    scale = 1, font = 1, line = 1, point = 0.67,
    escape = { ["&#x"] = "&#x26;#x" },
  },
}

local PREAMBLE = [[
set encoding utf8
set terminal %s noenhanced rounded background "white"
set multiplot
set xrange [0:1]; set yrange [0:1]; set cbrange [0:1]
set tics out nomirror scale 0.6,0.3
set style textbox opaque noborder
set palette defined (%s)]]

---The commands of one figure, and the data between them.
---@class mori.plot.Script
---@field parts (string|mori.Array)[]
---@field page mori.plot.Page
---@field format mori.plot.Format
local Script = {}
Script.__index = Script

---@param pattern string
---@param ... any
function Script:say(pattern, ...)
  self.parts[#self.parts + 1] = pattern:format(...) .. "\n"
end

---A string that gnuplot only shows. Punctuation goes as octal escapes, which are read after backquotes and
---macros are looked for. An escape that starts with 0 takes four digits, any other three.
---@param value string
---@return string
function Script:quote(value)
  return '"' .. value:gsub("&#x", self.format.escape or {}):gsub("[%p\n]", function(character)
    return (character:byte() < 64 and "\\%04o" or "\\%03o"):format(character:byte())
  end) .. '"'
end

---@param size number
---@return string
function Script:font(size)
  return ('font ",%.2f"'):format(size * self.format.font)
end

---@param x number
---@param y number
---@return string
function Script:at(x, y)
  return ("screen %.5f,%.5f"):format(x / self.page.width, y / self.page.height)
end

---A centred label, whose first line has its middle at (x, y).
---@param value string?
---@param x number
---@param y number
---@param font number
---@param upright boolean?
function Script:label(value, x, y, font, upright)
  if value then
    self:say("set label %s at %s center rotate by %d %s front", self:quote(value), self:at(x, y),
      upright and 90 or 0, self:font(font))
  end
end

---@param name string
---@param axis mori.plot.Axis
---@param font number
---@param offset string
function Script:ticks(name, axis, font, offset)
  local list = {}
  for i, tick in ipairs(axis.ticks) do
    list[i] = ('"%s" %.6f %d'):format(tick.text or "", tick.at, tick.text and 0 or 1)
  end
  self:say("set %stics (%s) offset %s %s", name, table.concat(list, ","), offset, self:font(font))
end

---@param frame mori.plot.Frame
function Script:axes(frame)
  local box, font, view = frame.box, frame.font, frame.scene
  local across, up, line = (box.left + box.right) / 2, (box.bottom + box.top) / 2, font * layout.LINE
  for side, span in pairs { left = "width", right = "width", bottom = "height", top = "height" } do
    self:say("set %smargin at screen %.5f", side:sub(1, 1), box[side] / self.page[span])
  end
  self:say("set border 15 front linewidth %.2f linecolor rgb '#404040'", 0.8 * self.format.line)
  self:ticks("x", view.x, font, ("0,%.2f"):format(1.15 - font / self.page.font))
  self:ticks("y", view.y, font, "0.4,0")
  local function beside(axis)
    return font * (layout.TICK + layout.CHARACTER * text.widest(axis.ticks) + 0.3)
  end
  local function lines(value)
    return select(2, text.size(value))
  end
  local texts = view.texts
  self:label(texts.title, across, box.top + line * (lines(texts.title) - 0.25), 1.08 * font)
  self:label(texts.xlabel, across, box.bottom - font * layout.TICK / 2 - 1.6 * line, font)
  self:label(texts.ylabel, box.left - beside(view.y) - line * (lines(texts.ylabel) - 0.5), up, font, true)
  if view.z then
    self:ticks("cb", view.z, font, "-0.4,0")
    self:say("set colorbox vertical user origin %s size %s", self:at(box.right + font * (layout.SCALE - 1), box.bottom),
      self:at(font, box.top - box.bottom))
    self:label(texts.zlabel, box.right + font * layout.SCALE + beside(view.z) + line / 2, up, font, true)
  end
end

---@param frame mori.plot.Frame
function Script:key(frame)
  local box, corner, gap = frame.box, frame.corner, 0.4 * frame.font
  if not corner then
    return self:say("unset key")
  end
  local x = corner:find "left" and box.left + gap or box.right - gap
  local y = corner:find "bottom" and box.bottom + gap or box.top - gap
  if corner == "outside" then
    x, corner = box.right + gap + (frame.scene.z and 8 * frame.font or 0), "top left"
  end
  self:say("set key at %s %s vertical Left reverse samplen 1.8 spacing 1.1 %s %s", self:at(x, y), corner,
    frame.scene.z and "opaque" or "noopaque", self:font(0.92 * frame.font))
end

---@param kind string
---@param look mori.plot.Look
---@param crowd integer How many points are drawn; a crowd gets smaller ones.
---@return string
function Script:style(kind, look, crowd)
  local color = ("rgb '#%06x'"):format(look.color)
  if kind == "band" then
    return ("fillcolor %s fillstyle transparent solid 0.3 noborder"):format(color)
  end
  local size = self.format.point * look.width * (crowd <= 100 and 0.85 or crowd <= 2000 and 0.6 or 0.45)
  local width = 1.6 * look.width * self.format.line
  local line = ("linewidth %.2f dashtype %s"):format(width, look.dash and "(4,4)" or "solid")
  local point = ("pointtype 7 pointsize %.2f"):format(size)
  return ("linecolor %s %s %s"):format(color, kind ~= "points" and line or "", kind ~= "line" and point or "")
end

local DRAWING = {
  line = "format='%2double' using 1:2 with lines",
  points = "format='%2double' using 1:2 with points",
  band = "format='%3double' using 1:2:3 with filledcurves",
}

---@param mark mori.plot.Mark
---@return string
function Script:clause(mark)
  local rows = mark.rows
  if mark.kind == "heat" then
    local width, height = rows.shape[2], rows.shape[1]
    return ("'-' binary array=(%d,%d) dx=%.12f dy=%.12f center=(0.5,0.5) format='%%double' with image notitle"):format(
      width, height, 1 / width, 1 / height)
  end
  local style = self:style(mark.kind, mark.look, mark.crowd or #rows)
  return ("'-' binary record=%d %s %s notitle"):format(#rows, DRAWING[mark.kind], style)
end

---@param entry mori.plot.Entry
---@return string
function Script:entry(entry)
  local kinds = entry.kinds
  local kind = kinds.line and (kinds.points and "both" or "line") or kinds.points and "points" or "band"
  local drawing = ({ line = "lines", both = "linespoints", points = "points", band = "boxes" })[kind]
  local label = self:quote((entry.label:gsub("\n", " ")))
  return ("keyentry with %s %s title %s"):format(drawing, self:style(kind, entry.look, 1), label)
end

---@param frame mori.plot.Frame
function Script:frame(frame)
  self:axes(frame)
  self:key(frame)
  self:say("set object 1 rectangle from graph 0,0 to graph 1,1 behind fillcolor rgb 'white' fillstyle solid noborder")
  local clauses = { "NaN notitle" }
  for _, mark in ipairs(frame.scene.marks) do
    clauses[#clauses + 1] = self:clause(mark)
  end
  for _, entry in ipairs(frame.legend) do
    clauses[#clauses + 1] = self:entry(entry)
  end
  self:say("plot %s", table.concat(clauses, ", "))
  for _, mark in ipairs(frame.scene.marks) do
    self.parts[#self.parts + 1] = mark.rows
  end
  self:say("\nunset label")
end

---@param file string
---@return mori.plot.Format
function gnuplot.format_of(file)
  return FORMATS[(file:match "%.(%w+)$" or ""):lower()]
    or door.fail("file is %s; end its name with .png, .svg or .pdf.", door.show(file))
end

---@param page mori.plot.Page
---@param format mori.plot.Format
---@return string bytes The whole file.
function gnuplot.render(page, format)
  local script = setmetatable({ parts = {}, page = page, format = format }, Script)
  local stops = {}
  for i, color in ipairs(colors.SCALE) do
    stops[i] = ("%d '#%06x'"):format(i, color)
  end
  script:say(PREAMBLE, format.terminal:format(format.scale * page.width, format.scale * page.height),
    table.concat(stops, ","))
  script:label(page.title, page.width / 2, page.height - page.font * (layout.PAD + layout.LINE / 2), 1.15 * page.font)
  for _, frame in ipairs(page.frames) do
    script:frame(frame)
  end
  script:say("unset multiplot")
  return native.gnuplot(script.parts)
end

return gnuplot
