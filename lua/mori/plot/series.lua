---Checks the series of a panel, and turns each into layers of four plain kinds.
local colors = require "mori.plot.colors"
local door = require "mori.door"
local mori = require "mori"
local text = require "mori.plot.text"

local series = {}

---@class mori.plot.Look
---@field color integer
---@field dash? boolean
---@field width number

---@class mori.plot.Layer
---@field kind "line"|"points"|"band"|"heat"
---@field look mori.plot.Look
---@field x? mori.Array Without it, the layer spans the panel; so too for `y`.
---@field y? mori.Array
---@field top? mori.Array A band's other edge.
---@field z? mori.Array A heat map's values; `x` and `y` are then the edges of its cells.
---@field grounded? boolean Whether it stands on y = 0, as bars do.
---@field whisker? boolean A thin line that the legend does not show.

---@class mori.plot.Entry
---@field label string
---@field look mori.plot.Look
---@field kinds table<string, boolean> The kinds of layer that the series has.

---@param value any
---@param name string
---@param length integer? Required along the last axis; a number is repeated to it.
---@param most_axes integer? Default 1.
---@return mori.Array
local function numbers(value, name, length, most_axes)
  if type(value) == "number" and length then
    return mori.full({ length }, value)
  end
  door.check("mori.ArrayLike", value, name)
  local array = mori.asarray(value, name)
  local shape = array.shape
  if array.type == "complex" then
    door.fail("%s is complex; plot its :real(), :imag() or :abs().", name)
  elseif #shape > (most_axes or 1) then
    door.fail("%s has the shape %s, which is too many axes. Index it first.", name, table.concat(shape, " x "))
  elseif array.size == 0 then
    door.fail("%s is empty, so there is nothing to draw.", name)
  elseif length and shape[#shape] ~= length then
    door.fail("%s has %d values%s, but x has %d.%s", name, shape[#shape], #shape > 1 and " in a row" or "", length,
      shape[1] == length and " Transpose it." or " Give one for each x.")
  end
  return array.type == "boolean" and array * 1 or array
end

---The elements of the arrays in turn: a[1], b[1], a[2], b[2] and so on.
---@param ... mori.Array
---@return mori.Array
local function weave(...)
  return mori.stack({ ... }, { axis = 2 }):flatten()
end

---The rows of a matrix as one line, with a gap after each.
---@param rows mori.Array
---@return mori.Array
local function end_to_end(rows)
  return mori.concat({ rows, mori.full({ #rows, 1 }, 0 / 0) }, { axis = 2 }):flatten()
end

---The boundaries of cells with these centres: halfway between neighbours, on the axis's scale.
---@param centres mori.Array
---@param name string
---@param log boolean?
---@return mori.Array
local function edges_around(centres, name, log)
  local at, n = (log and mori.log(centres) or centres):totable(), #centres
  local first_step = n > 1 and at[2] - at[1] or 1
  local edges = { at[1] - first_step / 2 }
  for i = 1, n do
    local step = i < n and at[i + 1] - at[i] or (n > 1 and at[n] - at[n - 1] or 1)
    local orderly = step * first_step > 0 and math.abs(at[i]) < math.huge
    if not orderly then
      door.fail("%s must be %s and either rise or fall throughout, but has %g at index %d.", name,
        log and "positive" or "finite", centres[i], i)
    end
    edges[i + 1] = at[i] + step / 2
  end
  return log and mori.exp(edges) or mori.array(edges)
end

---Bars as one band, which drops to zero between them.
---@param x mori.Array
---@param y mori.Array
---@param name string
---@param log boolean?
---@return mori.plot.Layer
local function bars(x, y, name, log)
  local order = x:argsort()
  x, y = x:take(order), y:take(order)
  local edges, n = edges_around(x, name .. "'s x, once sorted,", log), #x
  local left, right = 0.8 * edges:slice { 1, n } + 0.2 * x, 0.8 * edges:slice { 2, n + 1 } + 0.2 * x
  local zero = mori.zeros { n }
  return {
    kind = "band", grounded = true,
    x = weave(left, left, right, right), y = mori.zeros { 4 * n }, top = weave(zero, y, y, zero),
  }
end

---@param given mori.plot.Series
---@param name string
---@return mori.Array x
---@return mori.Array? y
local function coordinates(given, name)
  local x, y = given[1], given[2]
  if given.y then
    y = numbers(given.y, name .. "'s y", nil, 2)
    return mori.range(1, y.shape[y.rank]), y
  elseif x == nil or #given > 2 then
    door.fail("%s has %d arrays; write { x, y }, with one pair of braces for each series.", name, #given)
  elseif y == nil and not given.lower then
    door.fail("%s has an x, but its y is nil. To draw values against 1, 2, 3, write { y = values }.", name)
  end
  local xs = numbers(x, name .. "'s x")
  if type(y) == "function" then
    local values = {}
    for i, at in ipairs(xs:totable()) do
      values[i] = y(at)
      door.check("mori.Float", values[i], name .. "'s function value")
    end
    y = values
  end
  return xs, y and numbers(y, name .. "'s y", #xs, 2)
end

---@param x mori.Array
---@param y mori.Array
---@param given mori.plot.Series
---@param name string
---@return mori.plot.Layer
local function error_bars(x, y, given, name)
  local half, gap = numbers(given.error, name .. "'s error", #x), mori.full({ #x }, 0 / 0)
  if half:lt(0):any() then
    door.fail("%s's error has negative values; give the half length of each bar.", name)
  end
  return { kind = "line", x = weave(x, x, gap), y = weave(y - half, y + half, gap), whisker = true }
end

---@alias mori.plot.Reader fun(given: mori.plot.Series, name: string, panel: mori.plot.Panel): mori.plot.Layer[]

---@type mori.plot.Reader
local function curves(given, name, panel)
  if (given.lower == nil) ~= (given.upper == nil) then
    door.fail("%s has only one of lower and upper; a band needs both.", name)
  end
  local x, y = coordinates(given, name)
  local layers = {}
  if given.lower then
    local lower, upper = numbers(given.lower, name .. "'s lower", #x), numbers(given.upper, name .. "'s upper", #x)
    layers[1] = { kind = "band", x = x, y = lower, top = upper }
  end
  if not y then
    return layers
  end
  local style = given.style or ((given.error or #x == 1) and "points" or "lines")
  if y.rank == 2 and (style == "bars" or given.error) then
    door.fail("%s has %d rows, and bars take one. Make each a series of its own.", name, #y)
  elseif y.rank == 2 then
    x, y = end_to_end(x + mori.zeros { #y, 1 }), end_to_end(y)
  end
  layers[#layers + 1] = style == "bars" and bars(x, y, name, panel.xlog) or nil
  layers[#layers + 1] = given.error and error_bars(x, y, given, name) or nil
  layers[#layers + 1] = (style == "lines" or style == "both") and { kind = "line", x = x, y = y } or nil
  layers[#layers + 1] = (style == "points" or style == "both") and { kind = "points", x = x, y = y } or nil
  return layers
end

---Bins of equal ratio. The density stays that of the samples themselves, of which those not positive count too.
---@param samples mori.Array
---@param bins integer?
---@param name string
---@return { edges: mori.Array, density: mori.Array }
local function logarithmic_bins(samples, bins, name)
  local positive = samples:select(samples:gt(0))
  if #positive == 0 then
    door.fail("%s's histogram has no positive sample. Leave out xlog.", name)
  end
  local binned = mori.histogram { series = mori.log(positive), bins = bins }
  local edges = mori.exp(binned.edges)
  return { edges = edges, density = binned.counts / edges:diff() / samples:eq(samples):sum() }
end

---@type mori.plot.Reader
local function histogram(given, name, panel)
  local samples = numbers(given.histogram, name .. "'s histogram", nil, math.maxinteger):flatten()
  local binned = panel.xlog and logarithmic_bins(samples, given.bins, name)
    or mori.histogram { series = samples, bins = given.bins }
  local n = #binned.density
  local x = weave(binned.edges, binned.edges)
  local top = mori.concat { { 0 }, weave(binned.density, binned.density), { 0 } }
  return {
    { kind = "band", x = x, y = mori.zeros { 2 * n + 2 }, top = top, grounded = true },
    { kind = "line", x = x, y = top, grounded = true, whisker = true },
  }
end

---@type mori.plot.Reader
local function heat(given, name, panel)
  local z = numbers(given.heat, name .. "'s heat", nil, 2)
  if z.rank ~= 2 then
    door.fail("%s's heat has one axis; give one row for each y.", name)
  end
  local x = given[1] and numbers(given[1], name .. "'s x") or mori.range(1, z.shape[2])
  local y = given[2] and numbers(given[2], name .. "'s y") or mori.range(1, z.shape[1])
  if #y ~= z.shape[1] or #x ~= z.shape[2] then
    door.fail("%s's heat is %d x %d, but needs one row for each of %d y and one column for each of %d x.%s", name,
      z.shape[1], z.shape[2], #y, #x, #x == z.shape[1] and #y == z.shape[2] and " Transpose it." or "")
  end
  return { {
    kind = "heat", z = z,
    x = edges_around(x, name .. "'s x", panel.xlog), y = edges_around(y, name .. "'s y", panel.ylog),
  } }
end

---@type mori.plot.Reader
local function rule(given)
  local value = given.hline or given.vline
  return { { kind = "line", [given.hline and "y" or "x"] = mori.array { value, value } } }
end

local LOOK = " label color dash width "
---The key that marks each kind of series, its reader, and the other keys that it takes.
---@type [string|integer, mori.plot.Reader, string][]
local KINDS = {
  { "histogram", histogram, LOOK .. "bins " },
  { "heat", heat, " 1 2 " },
  { "hline", rule, LOOK },
  { "vline", rule, LOOK },
  { "y", curves, LOOK .. "style error lower upper " },
  { 1, curves, LOOK .. "2 3 style error lower upper " },
}

---@param given mori.plot.Series
---@param name string
---@return mori.plot.Reader
local function reader_for(given, name)
  for _, kind in ipairs(KINDS) do
    local marker, reader, others = table.unpack(kind)
    if given[marker] ~= nil then
      for key in pairs(given) do
        if key ~= marker and not others:find(" " .. key .. " ", 1, true) then
          door.fail("%s has %s, which does not go with %s. Remove it, or make it a series of its own.", name,
            math.type(key) and "an array" or key, marker == 1 and "{ x, y }" or marker)
        end
      end
      return reader
    end
  end
  return curves
end

---@param panel mori.plot.Panel
---@return mori.plot.Layer[] layers
---@return mori.plot.Entry[] legend
function series.read(panel)
  if #panel == 0 then
    door.fail("there is nothing to draw; give series, as in mori.plot{ { x, y } }.")
  elseif panel.inset and panel.inset.inset then
    door.fail("an inset has an inset of its own; make that a panel instead.")
  end
  local layers, legend, colors_used = {}, {}, 0
  local list = type(panel[1]) == "table" and panel or { { table.unpack(panel) } }
  for i, given in ipairs(list --[[@as mori.plot.Series[] ]]) do
    local name = "series " .. i
    door.check("table", given, name)
    local reader = reader_for(given, name)
    local color = given.color or reader == rule and "grey"
    colors_used = colors_used + ((color or reader == heat) and 0 or 1)
    local look = { color = colors.of(color or colors_used), dash = given.dash, width = given.width or 1 }
    local entry = { label = text.clean(given.label), look = look, kinds = {} }
    for _, layer in ipairs(reader(given, name, panel)) do
      local thin = layer.whisker or reader == rule
      layer.look = thin and { color = look.color, dash = look.dash, width = 0.65 * look.width } or look
      entry.kinds[layer.kind] = entry.kinds[layer.kind] or not layer.whisker
      layers[#layers + 1] = layer
    end
    legend[#legend + 1] = entry.label and panel.legend ~= false and entry or nil
  end
  return layers, legend
end

return series
