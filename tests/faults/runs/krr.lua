local mori = require "mori"

local x = mori.random.uniform{ shape = { 12, 2 }, seed = 1 }
local groups = { 1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3, 3 }
for _, solver in ipairs{ "exact", "lowrank" } do
  local fit = mori.krr.fit{ x = x, y = x:sum{ axis = 2 }, sigma = 1, ridge = 1e-6, solver = solver }
  fit:predict(x)
  fit:variance(x)
  fit:cross_validate{ groups = groups }
end
mori.krr.farthest{ x = x, count = 3 }
