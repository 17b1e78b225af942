---@meta mori.native.plot

---The loops of plotting. Panel coordinates run from 0 to 1.
---@class mori.native.plot
local native = {}

---The cells of a panel. Detail within a cell may be dropped.
---@alias mori.plot.Grid { columns: number, rows: number }

---The least and greatest values that an axis can show; infinite, and in the wrong order, if none.
---@param values mori.Array
---@param log boolean?
---@param across mori.Array? Only samples for which this lies between 0 and 1 count.
---@return number least
---@return number greatest
function native.extent(values, log, across) end

---Panel coordinates.
---@param axis mori.plot.Axis
---@param values mori.ArrayLike
---@return mori.Array
function native.place(axis, values) end

---The visible strokes of a line, as rows of (x, y); NaN lifts the pen.
---@param grid mori.plot.Grid
---@param x mori.Array
---@param y mori.Array
---@param solid mori.Array? Cells that are drawn already.
---@return mori.Array
function native.line(grid, x, y, solid) end

---The visible points, as rows of (x, y).
---@param grid mori.plot.Grid
---@param x mori.Array
---@param y mori.Array
---@param solid mori.Array? Cells that are drawn already.
---@return mori.Array
function native.points(grid, x, y, solid) end

---The outline of a band, as rows of (x, y, top).
---@param grid mori.plot.Grid
---@param x mori.Array
---@param y mori.Array
---@param top mori.Array
---@return mori.Array
function native.band(grid, x, y, top) end

---Which cells the rows of a line, of points or of a band would ink, as booleans [column][row].
---@param grid mori.plot.Grid
---@param kind string
---@param rows mori.Array
---@return mori.Array
function native.cover(grid, kind, rows) end

---The inked cells that have only inked ones around them, and the rows of a line that fills them.
---@param grid mori.plot.Grid
---@param inked mori.Array
---@return mori.Array solid
---@return mori.Array rows
function native.solid(grid, inked) end

---A heat map resampled to the grid, lowest row first.
---@param grid mori.plot.Grid
---@param x_edges mori.Array
---@param y_edges mori.Array
---@param values mori.Array
---@return mori.Array
function native.raster(grid, x_edges, y_edges, values) end

---Feeds gnuplot these commands and raw arrays, and returns what it writes.
---@param parts (string|mori.Array)[]
---@return string
function native.gnuplot(parts) end

---The size of the terminal that standard output goes to; nothing if it goes elsewhere.
---@return integer? columns
---@return integer? rows
function native.terminal() end

return native
