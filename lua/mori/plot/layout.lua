---Places panels, legends and insets on a page. Lengths are in 1/96 inch, from the bottom left.
local door = require "mori.door"
local mori = require "mori"
local native = require "mori.native.plot"
local scene = require "mori.plot.scene"
local series = require "mori.plot.series"
local text = require "mori.plot.text"

local layout = {}

---@alias mori.plot.Box { left: number, right: number, bottom: number, top: number }

---@class mori.plot.Frame
---@field scene mori.plot.Scene
---@field box mori.plot.Box The area inside the axes.
---@field font number
---@field legend mori.plot.Entry[]
---@field corner? mori.plot.Corner|"outside" Of the legend.

---@class mori.plot.Page
---@field width number
---@field height number
---@field font number
---@field title? string
---@field frames mori.plot.Frame[]

local FONT = 13
---In units of the font's size: a character's width, a line's height, a tick with the gap to its label,
---a colour scale with the gap before it, and free space.
layout.CHARACTER, layout.LINE, layout.TICK, layout.SCALE, layout.PAD = 0.63, 1.35, 0.9, 1.8, 0.7
local CHARACTER, LINE, TICK, SCALE, PAD = layout.CHARACTER, layout.LINE, layout.TICK, layout.SCALE, layout.PAD

local CORNERS = { "top right", "top left", "bottom right", "bottom left" }
local SURVEY = { columns = 48, rows = 32 }
local INSET = { width = 0.46, height = 0.48, font = 0.8 }
local SMALLEST, LARGEST = 100, 8000

---@param value string?
---@return number
local function lines_of(value)
  return LINE * select(2, text.size(value))
end

---@param frame mori.plot.Frame
---@return number width
---@return number height
local function legend_size(frame)
  local widest = 0
  for _, entry in ipairs(frame.legend) do
    widest = math.max(widest, (text.size(entry.label)))
  end
  return frame.font * (0.92 * CHARACTER * widest + 4), frame.font * (LINE * #frame.legend + PAD)
end

---The room that ticks and labels need on each side of the axes.
---@param frame mori.plot.Frame
---@return mori.plot.Box
local function margins_of(frame)
  local view, font = frame.scene, frame.font
  local texts = view.texts
  local right = math.max(PAD, CHARACTER * text.widest(view.x.ticks) / 2)
  if view.z then
    right = SCALE + TICK + CHARACTER * text.widest(view.z.ticks) + lines_of(texts.zlabel)
  end
  return {
    left = font * (PAD + lines_of(texts.ylabel) + CHARACTER * text.widest(view.y.ticks) + TICK + 0.3),
    right = font * (PAD + right) + (frame.corner == "outside" and legend_size(frame) or 0),
    bottom = font * (PAD + lines_of(texts.xlabel) + LINE + TICK / 2),
    top = font * (1.5 * PAD + lines_of(texts.title)),
  }
end

---@param cell mori.plot.Box
---@param margins mori.plot.Box
---@return mori.plot.Box
local function inside(cell, margins)
  local box = {
    left = cell.left + margins.left, right = cell.right - margins.right,
    bottom = cell.bottom + margins.bottom, top = cell.top - margins.top,
  }
  if box.right - box.left < FONT or box.top - box.bottom < FONT then
    door.fail("the labels leave no room for the plot. Shorten them, or raise size.")
  end
  return box
end

---The corner where a box with these shares of the panel hides the least ink, and how much.
---@param view mori.plot.Scene
---@param width number
---@param height number
---@param taken table<string, number>? The share of the height that a corner has given away already.
---@return mori.plot.Corner
---@return number
local function emptiest(view, width, height, taken)
  local ink = mori.zeros { SURVEY.columns, SURVEY.rows }
  for _, mark in ipairs(view.marks) do
    ink = mark.kind == "heat" and ink or ink + native.cover(SURVEY, mark.kind, mark.rows)
  end
  local wide = math.ceil(math.min(width, 1) * SURVEY.columns)
  local tall = math.ceil(math.min(height, 1) * SURVEY.rows)
  local best, least = CORNERS[1], math.huge
  for _, corner in ipairs(CORNERS) do
    local columns = corner:find "left" and { 1, wide } or { -wide, -1 }
    local skip = math.ceil((taken and taken[corner] or 0) * SURVEY.rows)
    local rows = corner:find "bottom" and { skip + 1, skip + tall } or { -skip - tall, -skip - 1 }
    local hidden = skip + tall <= SURVEY.rows and ink:slice(columns, rows):sum() or math.huge
    if hidden < least then
      best, least = corner, hidden
    end
  end
  return best, least
end

---@param cell mori.plot.Box
---@param font number
---@return mori.plot.Room
local function room_in(cell, font)
  local width, height = cell.right - cell.left - 6 * font, cell.top - cell.bottom - 5 * font
  local function grid(density)
    return { columns = math.ceil(density * width), rows = math.ceil(density * height) }
  end
  return {
    xticks = width / (5 * font), yticks = height / (3 * font),
    grids = { line = grid(1.5), band = grid(1.5), points = grid(0.6), heat = grid(1) },
  }
end

---Puts a panel's legend where it hides nothing, if need be by making room above the data.
---@param frame mori.plot.Frame
---@param panel mori.plot.Panel
---@param cell mori.plot.Box
---@param redraw fun(headroom: number): mori.plot.Scene
local function place_legend(frame, panel, cell, redraw)
  local box = inside(cell, margins_of(frame))
  local width, height = legend_size(frame)
  width, height = width / (box.right - box.left), height / (box.top - box.bottom)
  local corner, hidden = emptiest(frame.scene, width, height)
  if height > 0.9 or hidden > 0 and height > 0.4 and width < 0.5 then
    frame.corner = "outside"
  elseif hidden > 0 and height <= 0.4 and not panel.yrange and not frame.scene.z then
    frame.scene = redraw(height / (1 - height))
    frame.corner = emptiest(frame.scene, width, height)
  else
    frame.corner = corner
  end
end

---@param panel mori.plot.Panel
---@param cell mori.plot.Box
---@param font number
---@return mori.plot.Frame
local function frame_in(panel, cell, font)
  local layers, legend = series.read(panel)
  local room = room_in(cell, font)
  local frame = { scene = scene.new(panel, layers, room), font = font, legend = legend }
  if #legend > 0 and type(panel.legend) == "string" then
    frame.corner = panel.legend
  elseif #legend > 0 then
    place_legend(frame, panel, cell, function(headroom)
      room.headroom = headroom
      return scene.new(panel, layers, room)
    end)
  end
  return frame
end

---@param panel mori.plot.Panel
---@param parent mori.plot.Frame
---@return mori.plot.Frame
local function inset_in(panel, parent)
  local box, gap = parent.box, 0.3 * parent.font
  local legend_height = select(2, legend_size(parent))
  local taken = { [parent.corner or "outside"] = legend_height / (box.top - box.bottom) }
  local corner = emptiest(parent.scene, INSET.width, INSET.height, taken)
  local clearance = taken[corner] and legend_height or gap
  local width, height = INSET.width * (box.right - box.left), INSET.height * (box.top - box.bottom)
  local left = corner:find "left" and box.left + gap or box.right - gap - width
  local bottom = corner:find "bottom" and box.bottom + clearance or box.top - clearance - height
  local cell = { left = left, right = left + width, bottom = bottom, top = bottom + height }
  local frame = frame_in(panel, cell, INSET.font * parent.font)
  frame.box = inside(cell, margins_of(frame))
  return frame
end

---Gives the panels of a column the same left margin, and those of a row the same top and bottom.
---@param frames mori.plot.Frame[]
---@param cells mori.plot.Box[]
local function align(frames, cells)
  local own = {}
  for i, frame in ipairs(frames) do
    own[i] = margins_of(frame)
  end
  for i, frame in ipairs(frames) do
    local shared = {}
    for side in pairs(own[i]) do
      shared[side] = 0
      for j in ipairs(frames) do
        shared[side] = math.max(shared[side], cells[j][side] == cells[i][side] and own[j][side] or 0)
      end
    end
    frame.box = inside(cells[i], shared)
  end
end

---@param figure mori.plot.Figure
---@param columns integer
---@param rows integer
---@return number width
---@return number height
local function size_of(figure, columns, rows)
  if not figure.size then
    return columns == 1 and 640 or 460 * columns, rows * columns == 1 and 420 or 320 * rows
  end
  local width, height = figure.size[1], figure.size[2]
  if math.min(width, height) < SMALLEST or math.max(width, height) > LARGEST then
    door.fail("size is %g by %g; give each from %d to %d, in units of 1/96 inch.", width, height, SMALLEST, LARGEST)
  end
  return width, height
end

---@param page mori.plot.Page
---@param columns integer
---@param rows integer
---@return mori.plot.Box[]
local function cells_of(page, columns, rows)
  local top = page.height - (page.title and FONT * (PAD + lines_of(page.title)) or 0)
  local cells, width, height = {}, page.width / columns, top / rows
  for row = 0, rows - 1 do
    for column = 0, columns - 1 do
      cells[#cells + 1] = {
        left = column * width, right = (column + 1) * width,
        bottom = top - (row + 1) * height, top = top - row * height,
      }
    end
  end
  return cells
end

---@param figure mori.plot.Figure
---@param panels mori.plot.Panel[]
---@return mori.plot.Page
function layout.page(figure, panels)
  local columns = math.min(#panels, figure.columns or #panels <= 3 and #panels or math.ceil(math.sqrt(#panels)))
  local rows = math.ceil(#panels / columns)
  local page = { font = FONT, title = text.clean(figure.panels and figure.title), frames = {} }
  page.width, page.height = size_of(figure, columns, rows)
  local cells, beside = cells_of(page, columns, rows), 0
  for i, panel in ipairs(panels) do
    page.frames[i] = frame_in(panel, cells[i], FONT)
    beside = math.max(beside, page.frames[i].corner == "outside" and legend_size(page.frames[i]) or 0)
  end
  page.width = figure.size and page.width or math.min(page.width + columns * beside, LARGEST)
  align(page.frames, cells_of(page, columns, rows))
  for i, panel in ipairs(panels) do
    page.frames[#page.frames + 1] = panel.inset and inset_in(panel.inset, page.frames[i])
  end
  return page
end

return layout
