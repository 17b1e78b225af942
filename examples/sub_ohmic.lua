-- The sub-Ohmic spin-boson model at T = 0: as the coupling grows, tunnelling slows and dies away.
-- Bloch-Redfield theory, dashed, follows only the weakest coupling.
local mori = require "mori"
local op = mori.op

local times = mori.linspace(0, 15, 151)

local figure = { xlabel = "t", ylabel = "⟨σz⟩", title = "s = 1/2, T = 0", file = "sub_ohmic.png" }
for k, alpha in ipairs{ 0.02, 0.1, 0.3 } do
  local model = {
    H = 0.5 * op.sx,
    baths = { { op.sz, mori.bath.ohmic{ alpha = alpha, cutoff = 5, s = 0.5, T = 0 } } },
    rho0 = op.ket(2, 1),
    times = times,
    observe = { sz = op.sz },
  }
  local redfield = mori.redfield.solve(model)
  model.tol = 1e-3
  local run = mori.heom.solve(model)
  print(("alpha = %.2f: %d exponents, %s"):format(alpha, run.expansions[1].size, run))
  figure[#figure + 1] = { times, run.expect.sz, label = "α = " .. alpha, color = k }
  figure[#figure + 1] = { times, redfield.expect.sz, color = k, dash = true }
end

mori.plot(figure)
