---@meta mori.native.langevin

---The numerics of a one-variable Langevin fit; `mori/langevin.h` gives the units and the layouts.
---@class mori.native.langevin
local native = {}

---The mean and variance of the measured increment, each [lag][bin].
---@param problem table `lags`, `start`, `score`, `slope`, `periodic`, `drift`, `diffusion` and `noise`.
---@return mori.Array mean
---@return mori.Array variance
function native.predict(problem) end

---The parameters and their covariance, or nil and the reason why the data do not give them.
---@param problem table The fields of `mori_langevin_problem` and of its transitions, and a `guess`.
---@return mori.Array? parameters
---@return any covariance
function native.fit(problem) end

---The samples at t and t + lag, as [2][pair].
---@param request table `series`, `lag`, `stride`, `bins`, `low`, `high` and `most`; with `force`, also `drift`.
---@return mori.Array
function native.pairs(request) end

return native
