---@meta mori.native.stochastic

---@class mori.native.stochastic
local native = {}

---@alias mori.native.Bins { count: integer, low: number, high: number }

---@param series mori.Series
---@param bins mori.native.Bins
---@return mori.Array counts
function native.histogram(series, bins) end

---@param series mori.Series
---@param bins mori.native.Bins
---@param lags mori.ArrayLike
---@param blocks integer
---@return mori.Array sums [block][lag][bin], each the pairs and the sums of x - low, d and d^2.
function native.moments(series, bins, lags, blocks) end

---Sums of (x[t] - x_centre) (y[t + lag] - y_centre).
---@param x mori.Series
---@param x_centre number
---@param y mori.Series
---@param y_centre number
---@param last integer
---@param blocks integer
---@return mori.Array sums [block][lag + 1]
---@return mori.Array pairs
function native.correlate(x, x_centre, y, y_centre, last, blocks) end

---Sums of (x[t + lag] - x[t])^2.
---@param series mori.Series
---@param last integer
---@param blocks integer
---@return mori.Array sums [block][lag + 1]
---@return mori.Array pairs
function native.displacements(series, last, blocks) end

---@param series mori.Series
---@param centre number
---@param length integer
---@param blocks integer
---@return mori.Array power [block][frequency]
---@return mori.Array weights [block]
function native.spectrum(series, centre, length, blocks) end

---The mean over the first axis, and its standard error.
---@param sums mori.Array
---@param weights mori.Array Of the same shape, or one for each block.
---@return mori.Array mean
---@return mori.Array error
function native.block_mean(sums, weights) end

return native
