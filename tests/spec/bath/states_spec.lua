local mori = require "mori"
local support = require "support"
local op, near, fails = mori.op, support.near, support.fails

local z = mori.complex

local function random_matrix(n)
  local rows = {}
  for i = 1, n do
    rows[i] = {}
    for j = 1, n do
      rows[i][j] = z(math.random() - 0.5, math.random() - 0.5)
    end
  end
  return op(rows)
end

local function random_state(n)
  local A = random_matrix(n)
  return A * A:dag() / A:norm() ^ 2
end

local bell = (op.ket(4, 1) + z(0, 1) * op.ket(4, 4)) / math.sqrt(2)

describe("ladder operators", function()
  it("count quanta, and lower a coherent state to itself", function()
    near(op.number(6), op.create(6) * op.destroy(6), 1e-14)
    near({ { 0 } }, op.destroy(1), 0)
    local ket = op.coherent(40, z(1, -0.5))
    near(z(1, -0.5) * ket, op.destroy(40) * ket, 1e-14)
    near(1.25, op.expect(op.number(40), ket), 1e-14)
    near(z(1, -0.5), op.expect(op.destroy(40), op.density(ket)), 1e-14)
    near(op.ket(3, 1), op.coherent(3, 0), 0)
  end)

  it("of a spin obey its algebra", function()
    local x, y, up = op.spin(2.5)
    near(z(0, 1) * up, op.commutator(x, y), 1e-14)
    near(8.75 * op.identity(6), x * x + y * y + up * up, 1e-14)
    near(2 * op.spin(0.5), op.sp + op.sm, 0)
    near(op.sz, op.commutator(op.sp, op.sm), 0)
  end)

  it("refuse what does not fit", function()
    fails(function() op.ket(2, 3) end, "no level 3")
    fails(function() op.coherent(5, 3) end, "Take about 29")
    fails(function() op.spin(0.3) end, "multiple of 1/2")
  end)
end)

describe("a Gibbs state", function()
  it("is exp(-H/T) / Z, from any origin of energy", function()
    local H = op.sz + 0.3 * op.sy
    local weights = (-2 * H):exp()
    near(weights / weights:trace(), op.gibbs(H + 1e4, { beta = 2 }), 1e-11)
  end)

  it("mixes degenerate ground states evenly at T = 0", function()
    near((1 - op.kron(op.sx, op.sx)) / 4, op.gibbs(op.kron(op.sx, op.sx), { T = 0 }), 1e-15)
  end)
end)

describe("the partial trace", function()
  it("recovers the factors of a product, in the order asked for", function()
    math.randomseed(1)
    local a, b, c = random_state(2), random_state(3), random_state(4)
    near(b, op.partial_trace(op.kron(a, b, c), { 2, 3, 4 }, 2), 1e-15)
    near(op.kron(c, a), op.partial_trace(op.kron(a, b, c), { 2, 3, 4 }, { 3, 1 }), 1e-15)
  end)

  it("of a ket is that of its density matrix", function()
    local ket = random_matrix(12)[1]
    near(op.partial_trace(op.density(ket), { 2, 3, 2 }, { 1, 3 }), op.partial_trace(ket, { 2, 3, 2 }, { 1, 3 }), 1e-15)
  end)

  it("refuses subsystems that do not match", function()
    fails(function() op.partial_trace(bell, { 2, 3 }, 1) end, "sizes multiply to 6")
    fails(function() op.partial_trace(bell, { 2, 2 }, 3) end, "from 1 to 2")
    fails(function() op.partial_trace(bell, { 2, 2 }, { 1, 1 }) end, "at most once")
  end)
end)

describe("measures of states", function()
  it("have their known values on Werner states", function()
    for _, p in ipairs{ 0, 0.2, 0.5, 1 } do
      local rho = p * op.density(bell) + (1 - p) / 4
      near(math.max(0, (3 * p - 1) / 2), op.concurrence(rho), 1e-14)
      near(math.sqrt((1 + 3 * p) / 4), op.fidelity(rho, bell), 1e-14)
      near((1 + 3 * p * p) / 4, op.purity(rho), 1e-14)
      near(0.75 * (1 - p), op.trace_distance(bell, rho), 1e-14)
    end
    near(math.log(2), op.entropy(op.partial_trace(bell, { 2, 2 }, 1)), 1e-15)
    near(0, op.entropy(bell), 0)
  end)

  it("agree with their definitions on random states", function()
    math.randomseed(2)
    for n = 1, 6 do
      local a, b = random_state(n), random_state(n)
      near(((a ^ 0.5 * b * a ^ 0.5) ^ 0.5):trace(), op.fidelity(a, b), 1e-11)
      near(-(a * a:apply(math.log)):trace(), op.entropy(a), 1e-12)
    end
  end)

  it("refuse what is no state", function()
    fails(function() op.entropy(op.identity(2)) end, "the trace 2")
    fails(function() op.entropy{ 1, 1 } end, "squared norm 2")
    fails(function() op.entropy(op.sx + 0.5) end, "eigenvalue -0.5")
    fails(function() op.entropy(op.sp + 0.5) end, "not Hermitian")
    fails(function() op.entropy{} end, "not empty")
    fails(function() op.fidelity(bell, op.ket(2, 1)) end, "same size")
    fails(function() op.concurrence(op.ket(3, 1)) end, "two qubits have 4")
  end)
end)
