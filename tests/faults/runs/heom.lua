local mori = require "mori"
local op = mori.op

local baths = { { op.sz, mori.bath.exponents{ coefficients = { 0.1, 0.05 }, rates = { 2, mori.complex(1, 1) } } } }
local steady = mori.heom.steady{ H = op.sx, baths = baths, lindblad = { op.projector(2, 1, 2) }, depth = 2 }
local run = mori.heom.solve{
  H = { op.sx, { op.sz, times = { 0, 0.1, 0.2 }, values = { 0, 1, 0 } } }, baths = baths, rho0 = steady,
  times = { 0, 0.3 }, heat = true, tol = 1e-2,
}
run:auxiliaries()
