---A panel ready to draw on any device: its axes, and its marks in panel coordinates.
local axis = require "mori.plot.axis"
local door = require "mori.door"
local mori = require "mori"
local native = require "mori.native.plot"
local text = require "mori.plot.text"

local scene = {}

---@class mori.plot.Mark
---@field kind "line"|"points"|"band"|"heat"
---@field rows mori.Array Its coordinates; for a heat map, pixels between 0 and 1.
---@field look mori.plot.Look
---@field crowd? integer How many rows it stands for, if more than it has.

---@class mori.plot.Scene
---@field x mori.plot.Axis
---@field y mori.plot.Axis
---@field z? mori.plot.Axis
---@field marks mori.plot.Mark[]
---@field texts table<"title"|"xlabel"|"ylabel"|"zlabel", string?>

---What a device can show of a panel.
---@class mori.plot.Room
---@field xticks number Roughly the most labelled ticks that fit.
---@field yticks number
---@field grids table<string, mori.plot.Grid> The finest detail of each kind of mark.
---@field headroom? number More free space above the data, as a share of their span.

local MARGIN = 0.04
---More rows than this are worth searching for solid areas.
local CROWD = 6000
local LEVELS = { heat = 1, band = 2, line = 3, points = 3 }
local EDGE_TO_EDGE, BELOW = { 0, 1 }, -1

---@param extent mori.plot.Extent
---@param values mori.Array?
---@param log boolean?
---@param across mori.Array?
local function include(extent, values, log, across)
  if values then
    local least, greatest = native.extent(values, log, across)
    extent.least, extent.greatest = math.min(extent.least, least), math.max(extent.greatest, greatest)
  end
end

---@param layers mori.plot.Layer[]
---@param name "x"|"y"|"z"
---@param log boolean?
---@param across table<mori.plot.Layer, mori.Array> Where given, samples beside the panel do not count.
---@return mori.plot.Extent
local function extent_of(layers, name, log, across)
  local margin = (name == "z" or name == "x" and not log) and 0 or MARGIN
  local extent = { least = math.huge, greatest = -math.huge }
  local grounded, tiled = false, false
  for _, layer in ipairs(layers) do
    local window = layer.kind ~= "heat" and across[layer] or nil
    include(extent, layer[name], log, window)
    include(extent, name == "y" and layer.top or nil, log, window)
    grounded, tiled = grounded or layer.grounded == true, tiled or layer.kind == "heat"
    margin = name == "x" and (layer.kind == "points" or layer.grounded) and MARGIN or margin
  end
  extent.above = tiled and 0 or margin
  extent.below = name == "y" and grounded and extent.least == 0 and 0 or extent.above
  return extent
end

---@param self mori.plot.Scene
---@param layer mori.plot.Layer
---@param x mori.Array
---@param grid mori.plot.Grid
---@return mori.Array
local function rows_of(self, layer, x, grid)
  local y = layer.y and native.place(self.y, layer.y) or mori.array(EDGE_TO_EDGE)
  if layer.whisker and self.y.log then -- it runs off the bottom, where a curve would have a gap
    y = mori.where(layer.y:le(0), BELOW, y)
  end
  if layer.kind == "heat" then
    return native.raster(grid, x, y, native.place(self.z, layer.z))
  elseif layer.kind == "band" then
    return native.band(grid, x, y, native.place(self.y, layer.top))
  end
  return native[layer.kind](grid, x, y)
end

---@param panel mori.plot.Panel
---@param layers mori.plot.Layer[]
---@param x table<mori.plot.Layer, mori.Array>
---@param room mori.plot.Room
---@return mori.plot.Axis
local function vertical_axis(panel, layers, x, room)
  local extent = extent_of(layers, "y", panel.ylog, panel.xrange and x or {})
  if extent.least > extent.greatest then
    extent = extent_of(layers, "y", panel.ylog, {})
  end
  extent.above = extent.above + (room.headroom or 0)
  return axis.new(panel, "y", extent, room.yticks)
end

---@param panel mori.plot.Panel
---@param layers mori.plot.Layer[]
---@param most number
---@return mori.plot.Axis
local function horizontal_axis(panel, layers, most)
  local extent = extent_of(layers, "x", panel.xlog, {})
  local widest = text.widest(axis.new(panel, "x", extent, most).ticks)
  return axis.new(panel, "x", extent, most * math.min(1, 7 / (widest + 2)))
end

---The mark, or if it is a crowd, its solid areas as a few long strokes and then its fringe.
---@param mark mori.plot.Mark
---@param grid mori.plot.Grid
---@return mori.plot.Mark
---@return mori.plot.Mark?
local function simplified(mark, grid)
  local kind, look = mark.kind, mark.look
  if #mark.rows <= CROWD or LEVELS[kind] ~= LEVELS.line or look.width < 1 then
    return mark
  end
  local solid, strokes = native.solid(grid, native.cover(grid, kind, mark.rows))
  local columns = mark.rows:transpose()
  return { kind = "line", rows = strokes, look = { color = look.color, width = kind == "points" and 2 or 1 } },
    { kind = kind, rows = native[kind](grid, columns[1], columns[2], solid), look = look, crowd = #mark.rows }
end

---Heat maps, then bands, then lines and points, each in the order given.
---@param layers mori.plot.Layer[]
---@return mori.plot.Layer[]
local function back_to_front(layers)
  local ordered = {}
  for level = 1, 3 do
    for _, layer in ipairs(layers) do
      ordered[#ordered + 1] = LEVELS[layer.kind] == level and layer or nil
    end
  end
  return ordered
end

---@param panel mori.plot.Panel
---@param layers mori.plot.Layer[]
---@param room mori.plot.Room
---@return mori.plot.Scene
function scene.new(panel, layers, room)
  local self = { x = horizontal_axis(panel, layers, room.xticks), marks = {}, texts = {} }
  local x, placed = {}, {}
  for _, layer in ipairs(layers) do
    if layer.x then
      placed[layer.x] = placed[layer.x] or native.place(self.x, layer.x)
      x[layer] = placed[layer.x]
    end
    if layer.z and not self.z then
      self.z = axis.new(panel, "z", extent_of(layers, "z", panel.zlog, {}), room.yticks)
    end
  end
  if not self.z and (panel.zlabel or panel.zlog or panel.zrange) then
    door.fail("zlabel, zlog and zrange belong to a heat map, and this panel has none.")
  end
  self.y = vertical_axis(panel, layers, x, room)
  for _, layer in ipairs(back_to_front(layers)) do
    local grid = room.grids[layer.kind]
    local rows = rows_of(self, layer, x[layer] or mori.array(EDGE_TO_EDGE), grid)
    for _, mark in ipairs { simplified({ kind = layer.kind, rows = rows, look = layer.look }, grid) } do
      self.marks[#self.marks + 1] = #mark.rows > 0 and mark or nil
    end
  end
  self.texts.title = text.clean(panel.title)
  for _, name in ipairs { "x", "y", "z" } do
    local label, offset = text.clean(panel[name .. "label"]), self[name] and self[name].offset
    self.texts[name .. "label"] = offset and (label or name) .. offset or label
  end
  return self
end

return scene
