-- Heat flows through two coupled qubits, from a hot bath to a cold one. The current first grows
-- with the coupling to the baths and then turns over, which weak-coupling theories miss.
local mori = require "mori"
local op = mori.op

local one, raise = op.identity(2), op{ { 0, 1 }, { 0, 0 } }
local exchange = op.kron(raise, raise:dag())
local H = (op.kron(op.sz, one) + op.kron(one, op.sz)) / 2 + 0.1 * (exchange + exchange:dag())

local function baths(lambda)
  return {
    { op.kron(op.sx, one), mori.bath.drude{ lambda = lambda, gamma = 2, T = 2.5 } },
    { op.kron(one, op.sx), mori.bath.drude{ lambda = lambda, gamma = 2, T = 1.5 } },
  }
end

local lambdas = { 0.002, 0.005, 0.01, 0.015, 0.025, 0.04, 0.06, 0.1, 0.15, 0.25 }
local currents = {}
for i, lambda in ipairs(lambdas) do
  local steady = mori.heom.steady{ H = H, baths = baths(lambda) }
  currents[i] = steady.heat[1]
  print(("lambda = %-5g  current = %.6f ± %.0e"):format(lambda, steady.heat[1], steady.heat_error))
end

local run = mori.heom.solve{
  H = H, baths = baths(0.025), rho0 = op.identity(4) / 4, times = mori.linspace(0, 30, 301), heat = true,
}

mori.plot{
  panels = {
    { { lambdas, currents, style = "both" }, xlabel = "λ", ylabel = "steady current", xlog = true },
    {
      { run.times, run.heat[1], label = "out of the hot bath" },
      { run.times, -run.heat[2], label = "into the cold bath" },
      xlabel = "t", ylabel = "current at λ = 0.025", yrange = { -0.03, 0.03 },
    },
  },
  columns = 2, file = "heat_transport.png",
}
