---Prints panels as text, one below another, with eight Braille dots to a character.
local colors = require "mori.plot.colors"
local native = require "mori.native.plot"
local scene = require "mori.plot.scene"
local series = require "mori.plot.series"
local text = require "mori.plot.text"

local terminal = {}

local BRAILLE = 0x2800
---The bit of each dot of a character, by column and then by row from the bottom.
local DOT = { [0] = { [0] = 0x40, 0x04, 0x02, 0x01 }, { [0] = 0x80, 0x20, 0x10, 0x08 } }
local SHADES = { "·", "░", "▒", "▓", "█" }
local GUTTER = 10

---@class mori.plot.Screen
---@field columns integer Of the area inside the axes, as is `rows`.
---@field rows integer
---@field colored boolean

---@return mori.plot.Screen
local function screen_now()
  local columns, rows = native.terminal()
  return {
    columns = math.max(20, math.min(columns or 80, 110) - GUTTER - 6),
    rows = math.max(6, math.min((rows or 24) - 8, 20)),
    colored = columns ~= nil and (os.getenv "NO_COLOR" or "") == "",
  }
end

---Text in the nearest of the terminal's 216 colours. Greys take its own, which shows on any background.
---@param screen mori.plot.Screen
---@param glyphs string
---@param rgb integer
---@return string
local function paint(screen, glyphs, rgb)
  if not screen.colored or rgb % 0x010101 == 0 then
    return glyphs
  end
  local code = 0
  for shift = 16, 0, -8 do
    code = 6 * code + math.max(0, ((rgb >> shift & 0xFF) - 35) // 40)
  end
  return ("\27[38;5;%dm%s\27[0m"):format(16 + code, glyphs)
end

---@param screen mori.plot.Screen
---@param level number Between 0 and 1.
---@return string
local function shade(screen, level)
  local function step(scale)
    return scale[math.floor(math.min(math.max(level, 0), 0.999) * #scale) + 1]
  end
  return screen.colored and paint(screen, "█", step(colors.SCALE)) or step(SHADES)
end

---@param screen mori.plot.Screen
---@return mori.plot.Grid
local function dots_of(screen)
  return { columns = 2 * screen.columns, rows = 4 * screen.rows }
end

---Adds the dots of a line, of points or of a band, which is stippled.
---@param cells table<integer, string>
---@param bits table<integer, integer>
---@param mark mori.plot.Mark
---@param screen mori.plot.Screen
local function add_dots(cells, bits, mark, screen)
  local dots, bold = dots_of(screen), mark.kind == "points" and (mark.crowd or #mark.rows) <= 100
  for _, index in ipairs(native.cover(dots, mark.kind, mark.rows):flatten():find():totable()) do
    local column, row = math.floor(index - 1) // dots.rows, math.floor(index - 1) % dots.rows
    local cell = column // 2 + row // 4 * screen.columns
    if mark.kind ~= "band" or (column + row) % 2 == 0 then
      bits[cell] = (bits[cell] or 0) | DOT[column % 2][row % 4]
      cells[cell] = paint(screen, bold and "•" or utf8.char(BRAILLE + bits[cell]), mark.look.color)
    end
  end
end

---@param view mori.plot.Scene
---@param screen mori.plot.Screen
---@return table<integer, string> cells By column + row * columns, both from 0.
local function cells_of(view, screen)
  local cells, bits = {}, {}
  for _, mark in ipairs(view.marks) do
    if mark.kind == "heat" then
      for i, level in ipairs(mark.rows:flatten():totable()) do
        cells[i - 1] = level == level and shade(screen, level) or cells[i - 1]
      end
    else
      add_dots(cells, bits, mark, screen)
    end
  end
  return cells
end

---@param axis mori.plot.Axis
---@param cells integer
---@return table<integer, string> labels By cell, from 0.
local function labels_of(axis, cells)
  local labels = {}
  for _, tick in ipairs(axis.ticks) do
    local cell = math.min(math.floor(tick.at * cells), cells - 1)
    labels[cell] = tick.text or labels[cell]
  end
  return labels
end

---@param value string
---@param start number The column of its first character, from 0.
---@return string
local function indented(value, start)
  local margin = (" "):rep(math.floor(start))
  return margin .. value:gsub("\n", "\n" .. margin)
end

---@param view mori.plot.Scene
---@param screen mori.plot.Screen
---@param gutter integer
---@return string rule
---@return string labels
local function bottom_axis(view, screen, gutter)
  local labels, rule, line = labels_of(view.x, screen.columns), {}, ""
  for column = 0, screen.columns - 1 do
    local label = labels[column]
    rule[column + 1] = label and "┬" or "─"
    local gap = label and gutter + 1 + column - text.size(label) // 2 - text.size(line) or 0
    line = gap > 0 and line .. indented(label, gap) or line
  end
  return indented("└" .. table.concat(rule), gutter), line
end

---@param view mori.plot.Scene
---@param legend mori.plot.Entry[]
---@param screen mori.plot.Screen
---@return string?
local function key_of(view, legend, screen)
  local keys = {}
  for i, entry in ipairs(legend) do
    local sample = entry.kinds.line and "──" or entry.kinds.points and "•" or "▒"
    keys[i] = paint(screen, sample, entry.look.color) .. " " .. entry.label
  end
  keys[#keys + 1] = view.texts.zlabel
  for _, tick in ipairs(view.z and view.z.ticks or {}) do
    keys[#keys + 1] = tick.text and shade(screen, tick.at) .. " " .. tick.text
  end
  return keys[1] and table.concat(keys, "   ")
end

---@param lines string[]
---@param panel mori.plot.Panel
---@param screen mori.plot.Screen
local function add_panel(lines, panel, screen)
  local layers, legend = series.read(panel)
  local fine = dots_of(screen)
  local view = scene.new(panel, layers, {
    xticks = screen.columns / 9, yticks = screen.rows / 3,
    grids = { line = fine, points = fine, band = fine, heat = screen },
  })
  local gutter = text.widest(view.y.ticks) + 1
  local function centred(value)
    return value and indented(value, gutter + math.max(0, screen.columns - text.size(value)) / 2)
  end
  lines[#lines + 1] = centred(view.texts.title)
  lines[#lines + 1] = view.texts.ylabel
  local cells, labels = cells_of(view, screen), labels_of(view.y, screen.rows)
  for row = screen.rows - 1, 0, -1 do
    local line = { labels[row] and indented(labels[row] .. " ┤", gutter - 1 - text.size(labels[row]))
      or indented("│", gutter) }
    for column = 0, screen.columns - 1 do
      line[column + 2] = cells[column + row * screen.columns] or " "
    end
    lines[#lines + 1] = table.concat(line):gsub(" +$", "")
  end
  table.move({ bottom_axis(view, screen, gutter) }, 1, 2, #lines + 1, lines)
  lines[#lines + 1] = centred(view.texts.xlabel)
  local key = key_of(view, legend, screen)
  lines[#lines + 1] = key and indented(key, gutter + 1)
end

---@param panels mori.plot.Panel[]
---@param title string?
---@return string
function terminal.render(panels, title)
  local lines, screen = { text.clean(title) }, screen_now()
  for _, panel in ipairs(panels) do
    for _, part in ipairs { panel, panel.inset } do
      lines[#lines + 1] = lines[1] and ""
      add_panel(lines, part, screen)
    end
  end
  return table.concat(lines, "\n") .. "\n"
end

return terminal
