-- Three jobs as a recipe, which `mori run` runs whole. The second result gives each job by itself.
local mori = require "mori"

local op = mori.op

---Each makes the inputs of a size, and returns the work on them.
---@type table<string, fun(size: integer): fun(): table>
local jobs = {}

function jobs.heom(depth)
  return function()
    local bath = mori.bath.drude { lambda = 0.5, gamma = 5, T = 2 }
    return mori.heom.solve { H = op.sz + op.sx, rho0 = { 1, 0 }, times = mori.linspace(0, 20, 401), depth = depth,
      baths = { { op.sz, bath:expand { method = "pade", terms = 3, terminator = false } } }, tol = 1e-7 }
  end
end

function jobs.krr(rows)
  local x, y = mori.random.uniform { shape = { rows, 41 } }, mori.random.uniform { shape = rows }
  return function() return mori.krr.fit { x = x, y = y, sigma = 3, ridge = 1e-6 } end
end

function jobs.moments(samples)
  local x = mori.random.uniform { shape = samples }
  return function() return mori.moments { series = x, dt = 1, bins = 50, range = { 0, 1 }, period = false } end
end

return mori.recipe {
  name = "job",
  about = "One job of the benchmark of interfaces.",
  parameters = { { "job", "heom", "heom, krr or moments." }, { "size", 4, "Its size.", type = "mori.Count" } },
  run = function(p) return { result = jobs[p.job](p.size)() } end,
}, jobs
