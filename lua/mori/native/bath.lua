---@meta mori.native.bath

---The numerics of baths. A `handle` is a native bath.
---@class mori.native.bath
local native = {}

---An empty bath.
---@return userdata handle
function native.new() end

---Adds one part, which is any bath but a sum.
---@param handle userdata
---@param part mori.bath.Bath
function native.add(handle, part) end

---Tabulates a spectral density, as the fields `pieces`, `rise` and `fall`.
---@param J fun(w: number): number
---@param peaks mori.ArrayLike
---@return table
function native.survey(J, peaks) end

---The fields of the expansion with these terms.
---@param coefficients mori.ArrayLike
---@param rates mori.ArrayLike
---@return table
function native.exponents(coefficients, rates) end

---@param handle userdata
---@param w number|mori.ArrayLike
---@return any
function native.density(handle, w) end

---@param handle userdata
---@param w number|mori.ArrayLike
---@return any
function native.spectrum(handle, w) end

---@param handle userdata
---@param w number|mori.ArrayLike
---@return any
function native.shift(handle, w) end

---@param handle userdata
---@param t number|mori.ArrayLike
---@return any
function native.correlation(handle, t) end

---@param handle userdata
---@return number
function native.reorganisation(handle) end

---The fields of an expansion by residues.
---@param handle userdata
---@param method string
---@param terms integer
---@param terminator boolean
---@return table
function native.series(handle, method, terms, terminator) end

---The fields of the best fit with at most `size` functions.
---@param handle userdata
---@param window table
---@param size integer
---@return table
function native.fit(handle, window, size) end

---@param handle userdata
---@param window table
---@param expansion table
---@return number
function native.error(handle, window, expansion) end

---@param handle userdata
---@param window table
---@return userdata ladder
function native.ladder(handle, window) end

---The fields of the ladder's next rung, if there is one. The bath is passed to keep it alive.
---@param handle userdata
---@param ladder userdata
---@return table?
function native.climb(handle, ladder) end

return native
