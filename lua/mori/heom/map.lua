local door = require "mori.door"
local mori = require "mori"
local native = require "mori.native.heom"
local refine = require "mori.heom.refine"
local result = require "mori.heom.result"
local systems = require "mori.heom.system"

---@class mori.heom
local heom = door.namespace "mori.heom"

---The dynamical map: what becomes of every start that is uncorrelated with thermal baths.
---@class mori.heom.Map
---@field times mori.Array The times asked for.
---@field values mori.Array [time][i][j][k][l]: what rho0[k][l] adds to rho[i][j].
---@field error? number The estimated largest error in a value; nil if the truncation was fixed.
---@field size integer The number of auxiliary operators.
local Map = door.class("mori.heom.Map", { version = 1 })

---@class mori.heom.MapOptions: mori.heom.Model, mori.heom.Accuracy
---@field times mori.ArrayLike Increasing times; the map is the identity at the first.

---The images of all |k><l|, as [time][i][j][k][l]. That of |l><k| is the adjoint.
---@param h mori.heom.Hierarchy
---@param times mori.Array
---@return mori.Array
local function images(h, times)
  local n, rows = h.system.levels, {}
  for k = 1, n do
    rows[k] = {}
    for l = 1, k do
      local image = h:propagate(h:factorised(mori.op.projector(n, k, l)), times)
      rows[l][k] = mori.conj(image):transpose{ 1, 3, 2 }
      rows[k][l] = image
    end
  end
  return mori.array(rows):transpose{ 3, 4, 5, 1, 2 }
end

---The dynamical map, converged like heom.solve. It costs one run for each element of rho.
---@param options mori.heom.MapOptions
---@return mori.heom.Map
function heom.map(options)
  local times = native.times(options.times)
  local system = systems.read(options, times, refine.stepping_tol(options))
  local span, n = times[#times] - times[1], system.levels
  local plan = { tol = options.tol, depth = options.depth, max_size = options.max_size, time = span > 0 and span or 1 }
  local outcome = refine.converge(system, plan, function(h) return images(h, times) end)
  local values = outcome.values:copy()
  -- A map is completely positive if its Choi matrix is a state.
  outcome.values = values:transpose{ 1, 4, 2, 5, 3 }:reshape{ #times, n * n, n * n } / n
  result.checked_negativity(outcome, refine.tol(options))
  return setmetatable({ times = times, values = values, error = outcome.error, size = outcome.size }, Map)
end

---The map at the k-th time, with its four indices in this order, as a matrix.
---@param map mori.heom.Map
---@param k integer
---@param order integer[]
---@return mori.Operator
local function arranged(map, k, order)
  if k > #map.times then
    door.fail("there is no time number %d; this map has %d.", k, #map.times)
  end
  local n = map.values.shape[2]
  return mori.op(map.values[k]:transpose(order):reshape{ n * n, n * n })
end

---The superoperator at the k-th time. It acts on rho with its columns stacked, as QuTiP's do.
---@param k mori.Index
---@return mori.Operator
function Map:superoperator(k)
  return arranged(self, k, { 2, 1, 4, 3 })
end

---The Choi matrix at the k-th time: the sum of kron(|i><j|, the image of |i><j|).
---@param k mori.Index
---@return mori.Operator
function Map:choi(k)
  return arranged(self, k, { 3, 1, 4, 2 })
end

---What a ket or a matrix becomes, at each time.
---@param rho0 mori.OperatorLike|mori.ArrayLike
---@return mori.Operator[]
function Map:apply(rho0)
  local count, n = #self.times, self.values.shape[2]
  local rho = systems.operator(mori.op.density(rho0), "rho0", n)
  local flat = mori.linalg.matmul(self.values:reshape{ count * n * n, n * n }, rho:array():reshape{ n * n })
  return native.operators(flat:reshape{ count, n, n })
end
