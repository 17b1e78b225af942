local mori = require "mori"
local support = require "support"

local near, fails = support.near, support.fails
local linalg, op, i = mori.linalg, mori.op, mori.complex(0, 1)

local function adjoint(a)
  return a:transpose():conj()
end

for _, type in ipairs { "real", "complex" } do
  local function random(rows, columns)
    local re = mori.random.normal { shape = { rows, columns }, seed = 100 * rows + columns }
    return type == "real" and re or mori.complex(re, mori.random.normal { shape = re.shape, seed = rows })
  end

  describe(type .. " linear algebra", function()
    it("multiplies as the sum over the inner index does, transposed views included", function()
      local a, b = random(5, 3), random(3, 4)
      local expected = (a:reshape { 5, 3, 1 } * b):sum { axis = 2 }
      near(expected, a:matmul(b))
      near(expected, a:transpose():copy():transpose():matmul(b:transpose():copy():transpose()))
      near(expected[2], a[2]:matmul(b))
      near(expected[2], b:transpose():matmul(a[2]))
      near(expected[2][3], linalg.matmul(a[2], b:slice({}, 3)))
      near(mori.zeros { 5, 2 }, a:slice({}, { 1, 0 }):matmul(mori.zeros { 0, 2 }))
      fails(function() a:matmul(a) end, "5 x 3 by 5 x 3")
    end)

    it("has factors that multiply back, at sizes 1, 2 and odd", function()
      for _, size in ipairs { { 1, 1 }, { 2, 2 }, { 7, 3 }, { 3, 7 }, { 33, 33 } } do
        local a = random(size[1], size[2])
        local q, r = linalg.qr(a)
        near(a, q:matmul(r))
        near(mori.eye(#r), adjoint(q):matmul(q))
        local u, s, vh = linalg.svd(a)
        near(a, (u * s):matmul(vh))
        near(linalg.norm(s), linalg.norm(a))
        local gram = a:matmul(adjoint(a)) + mori.eye(#a)
        local lower = linalg.cholesky(gram)
        near(gram, lower:matmul(adjoint(lower)))
        local values, vectors = linalg.eigh(gram)
        near(vectors * values, gram:matmul(vectors), 1e-11)
        near(mori.log(values):sum(), mori.log(linalg.det(gram)), 1e-10)
      end
    end)

    it("solves, inverts and finds eigenvectors", function()
      for _, n in ipairs { 1, 2, 9 } do
        local a, x = random(n, n), random(n, 3)
        near(x, linalg.solve(a, a:matmul(x)), 1e-11)
        near(mori.eye(n), linalg.inv(a):matmul(a), 1e-11)
        local values, vectors = linalg.eig(a)
        near(vectors * values, a:matmul(vectors))
        near(linalg.trace(a), values:sum())
        near((vectors * mori.exp(3 * values)):matmul(linalg.inv(vectors)) / 1e4, linalg.expm(3 * a) / 1e4, 1e-9)
      end
    end)

    it("leaves a least-squares residual orthogonal to the columns", function()
      local a, b = random(9, 4), random(9, 1):flatten()
      local x, rank = linalg.lstsq(a, b)
      near(0, adjoint(a):matmul(a:matmul(x) - b))
      assert.equal(4, rank)
      near(x, adjoint(a):matmul((linalg.lstsq(adjoint(a), x))))
    end)
  end)
end

describe("linear algebra", function()
  it("takes a badly scaled matrix, and refuses a singular one", function()
    near({ 1, 1 }, linalg.solve({ { 1e-30, 2e-30 }, { 3, 1 } }, { 3e-30, 4 }))
    near(-1, linalg.det(linalg.diag { 1e200, 1e200, -1e-200, 1e-200 }))
    fails(function() linalg.solve({ { 1, 2, 3 }, { 4, 5, 6 }, { 7, 8, 9 } }, { 1, 0, 0 }) end, "singular")
  end)

  it("refuses what LAPACK would answer wrongly", function()
    fails(function() linalg.eigh { { 1, 2 }, { 0, 1 } } end, "not Hermitian")
    fails(function() linalg.cholesky { { 1, 2 }, { 2, 1 } } end, "not positive definite")
    fails(function() linalg.svd { { 1, 0 / 0 } } end, "[1][2] is NaN")
    fails(function() linalg.det { { 1, 2 } } end, "must be square")
    fails(function() linalg.solve({ { 1 } }, { 1, 2 }) end, "must agree")
    fails(function() linalg.expm { { 1000 } } end, "overflows")
  end)
end)

describe("operators", function()
  it("give their rows as tables", function()
    local rows = mori.op.sy:totable()
    assert.same({ -1, 1 }, { rows[1][2].im, rows[2][1].im })
  end)

  it("obey the Pauli algebra", function()
    assert.equal(i * op.sz, op.sx * op.sy)
    assert.equal(2 * i * op.sx, op.commutator(op.sy, op.sz))
    assert.equal(op.identity(2), op.sy ^ 2)
    assert.equal(-op.sy, op.sy:transpose())
    assert.equal(op.sy:conj(), op.sy:transpose():dag():copy())
    near(math.cos(0.7) + i * math.sin(0.7) * op.sy, (0.7 * i * op.sy):exp())
  end)

  it("take an added number for a multiple of the identity", function()
    assert.equal(op.projector(2, 1), (op.sz + 1) / 2)
    assert.equal(op.diag { 0, 2 }, 1 - op.sz)
  end)

  it("have matrix powers and functions", function()
    local A = 2 + op.sx + 0.5 * op.sy
    near(A, A ^ 0.5 * A ^ 0.5)
    near(op.identity(2), A ^ -3 * A ^ 3)
    near(A:exp(), A:apply(math.exp))
    near({ 2 - 1.25 ^ 0.5, 2 + 1.25 ^ 0.5 }, (A:eigh()))
    assert.same({ true, false }, { A:is_hermitian(), op.projector(2, 1, 2):is_hermitian() })
  end)

  it("act on kets, factor by factor in a tensor product", function()
    local a, b = mori.array { 1, 2 }, mori.array { i, 3 }
    near(op.kron(op.sx * a, op.sy * b), op.kron(op.sx, op.sy) * op.kron(a, b))
    near(0, op.kron(op.sz, op.identity(3), op.sx):trace())
  end)

  it("do not mix with arrays by accident", function()
    fails(function() return op.sz * mori.eye(2) end, "op(a)", "A:array()")
    fails(function() return mori.eye(2) * op.sz end, "op(a)", "A:array()")
    fails(function() mori.exp(op.sz) end, "A:exp()")
    fails(function() return op.sz + op.identity(3) end, "2 and 3 levels")
    fails(function() return op { { 1, 2 } } end, "square matrix")
    fails(function() return op.sz / 0 end, "finite")
    fails(function() op.projector(2, 3) end, "no level 3")
  end)

  it("that are constants cannot be changed", function()
    fails(function() op.sz[1][1] = 2 end, "read-only")
    local H = op.sz:copy()
    H[1][1] = 2
    assert.same({ 2, 1 }, { H[1][1].re, op.sz[1][1].re })
  end)
end)
