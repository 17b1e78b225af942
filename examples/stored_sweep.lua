-- How a qubit's polarisation at t = 5 depends on its bath, as a sweep that survives being killed.
--
--   mori stored_sweep.lua                 on all cores; run it again, and nothing is computed
--   mpirun -np 8 mori stored_sweep.lua    the same on many machines; see slurm/study.sbatch
local mori = require "mori"
local op = mori.op

local side = arg[1] == "quick" and 3 or 12
local lambdas, gammas = mori.linspace(0.05, 0.5, side), mori.linspace(1, 10, side)

local results = mori.sweep{
  grid = { gamma = gammas, lambda = lambdas },
  store = "polarisation.store",
  run = function(p)
    local run = mori.heom.solve{
      H = op.sx,
      baths = { { op.sz, mori.bath.drude{ lambda = p.lambda, gamma = p.gamma, beta = 1 } } },
      rho0 = op.projector(2, 1),
      times = { 0, 5 },
      observe = { sz = op.sz },
    }
    return { sz = run.expect.sz[2], error = run.error }
  end,
}
print(("%d of %d points were computed, and the rest were in the store"):format(results.computed, #results))

mori.save("polarisation.h5", results)
local sz = results:stack(function(value) return value.sz end):reshape({ side, side })
mori.plot{ { lambdas, gammas, heat = sz }, xlabel = "λ", ylabel = "γ", zlabel = "⟨σz⟩", file = "polarisation.png" }
