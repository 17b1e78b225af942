local mori = require "mori"
local bath, op = mori.bath, mori.op

local drude = bath.drude{ lambda = 0.1, gamma = 1, T = 1 }
local noise = bath.noise{ w = { -1, 0, 2 }, S = { 0, 1, 0 } }
local custom = bath.custom{ J = function(w) return w < 1 and w * w or 0 end, T = 0 }
local given = bath.exponents{ coefficients = { 0.1 }, rates = { 1 } }
assert(drude:expand{ method = "pade", terms = 2, time = 1 }.error > 0)
assert((noise + custom + given):expand{ terms = 2, time = 1 }.size == 2)
assert(drude:ladder{ time = 1 }(1))

local run = mori.redfield.solve{ H = op.sx, baths = { { op.sz, drude } }, rho0 = op.ket(2, 1), times = { 0, 1 } }
assert(op.fidelity(run.rho[2], op.partial_trace(op.ket(4, 1), { 2, 2 }, 1)) < 1)
assert(mori.heom.absorption{ H = op.sx, dipoles = { 1, 0 }, frequencies = { 1 }, broadening = 5 }.values[1] > 0)
