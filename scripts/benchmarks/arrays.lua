-- Arrays and linear algebra beside NumPy and SciPy, which run the Python in the third column.
local harness = require "harness"
local mori = require "mori"

local linalg = mori.linalg

-- x and y are vectors of n, z is complex, A is n x n and S is symmetric.
local on_vectors = {
  { "x + y", function(v) return v.x + v.y end, "x + y" },
  { "2 x y + 1", function(v) return 2 * v.x * v.y + 1 end, "2 * x * y + 1" },
  { "z z", function(v) return v.z * v.z end, "z * z" },
  { "exp", function(v) return mori.exp(v.x) end, "np.exp(x)" },
  { "sin", function(v) return mori.sin(v.x) end, "np.sin(x)" },
  { "sum", function(v) return v.x:sum() end, "x.sum()" },
  { "max", function(v) return v.x:max() end, "x.max()" },
  { "std", function(v) return v.x:std() end, "x.std()" },
  { "select", function(v) return v.x:select(v.x:gt(0)) end, "x[x > 0]" },
  { "sort", function(v) return v.x:sort() end, "np.sort(x)" },
  { "argsort", function(v) return v.x:argsort() end, "np.argsort(x)" },
  { "median", function(v) return v.x:median() end, "np.median(x)" },
  { "normal", function(v) return mori.random.normal { shape = #v.x, seed = 1 } end, "rng.standard_normal(n)" },
}
local on_matrices = {
  { "matmul", function(v) return v.A:matmul(v.A) end, "A @ A" },
  { "solve", function(v) return linalg.solve(v.A, v.x) end, "np.linalg.solve(A, x)" },
  { "eigh", function(v) return linalg.eigh(v.S) end, "np.linalg.eigh(S)" },
  { "expm", function(v) return linalg.expm(v.A) end, "scipy.linalg.expm(A)" },
}

---@param cases table[]
---@param n integer
---@param side integer Of the matrices.
local function compare(cases, n, side)
  local v = { x = mori.random.normal { shape = n }, y = mori.random.normal { shape = n } }
  v.z, v.A = mori.complex(v.x, v.y), mori.random.normal { shape = { side, side } }
  v.S = v.A + v.A:transpose()
  local chosen, expressions = {}, {}
  for _, case in ipairs(cases) do
    if harness.wanted(case[1]) then
      chosen[#chosen + 1], expressions[#chosen + 1] = case, case[3]
    end
  end
  local peer = #chosen > 0 and harness.peer("arrays.py", n, side, table.unpack(expressions)) or {}
  for _, case in ipairs(chosen) do
    local seconds = harness.time(function()
      return case[2](v)
    end)
    local name = ("%s, n = %d"):format(case[1], n)
    harness.row { name = name, seconds = seconds, peer = "NumPy", peer_seconds = peer[case[3]] }
  end
end

for _, n in ipairs { 100, 100000, 10000000 } do
  compare(on_vectors, n, 1)
end
for _, n in ipairs { 8, 100, 1000 } do
  compare(on_matrices, n, n)
end
