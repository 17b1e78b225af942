---@meta mori.native.series

---@class mori.native.series
local native = {}

---Lays tracks end to end.
---@param tracks mori.ArrayLike[]
---@param name string What errors call them.
---@return mori.Array values
---@return mori.Array ends
function native.join(tracks, name) end

---Fills in `count`, `longest`, `mean`, `variance`, `min`, `max`, `largest_step` and `step_rms`.
---@param series table
---@return mori.Series
function native.summary(series) end

---Raises unless the tracks have the same lengths.
---@param x mori.Series
---@param y mori.Series
function native.same_tracks(x, y) end

---@param series table
---@param times mori.Array One for each sample, or for each sample of the longest track.
---@return number step The clock's, or the median spacing if there is no clock.
---@return boolean regular Whether all spacings are whole numbers of steps.
---@return boolean plain Whether all are one step, forwards.
function native.find_grid(series, times) end

---@param series table
---@param times mori.Array
---@param step number
---@param regular boolean
---@param dt number
---@return mori.Array values
---@return mori.Array ends
function native.fill_grid(series, times, step, regular, dt) end

---@param series mori.Series
---@param stride integer
---@return mori.Array values
---@return mori.Array ends
function native.thin(series, stride) end

---@param series mori.Series
---@param lag integer
---@return mori.Array
function native.increments(series, lag) end

---@param series mori.Series
---@return mori.Array values
---@return mori.Array ends
function native.unwrap(series) end

---The running average in a Gaussian window.
---@param series mori.Series
---@param width number In samples.
---@return mori.Array
function native.average(series, width) end

---The windows with no gap among those at `count` times from `first`.
---@param variables mori.Series[] With the same tracks.
---@param offsets integer[]
---@param first integer
---@param count integer
---@return mori.Array windows [variable][offset][window]
function native.windows(variables, offsets, first, count) end

return native
