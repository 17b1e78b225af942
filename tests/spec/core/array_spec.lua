local mori = require "mori"
local support = require "support"

local near, fails = support.near, support.fails
local i = mori.complex(0, 1)

local function counting(shape)
  return mori.range(1, mori.zeros(shape).size):reshape(shape)
end

describe("an array", function()
  it("holds what its nested table held", function()
    local a = mori.array { { 1, 2, 3 }, { 4, 5, 6 } }
    assert.same({ 2, 3 }, a.shape)
    assert.same({ 2, 2, 6, "real" }, { #a, a.rank, a.size, a.type })
    assert.equal(4, a[2][1])
    assert.same({ { 1, 2, 3 }, { 4, 5, 6 } }, a:totable())
  end)

  it("is complex if any element is, and may be built from rows that are arrays", function()
    local a = mori.array { { 1, 2 }, mori.array { 3, i } }
    assert.equal("complex", a.type)
    assert.equal(i, a[2][2])
    assert.equal("boolean", mori.array { true, false }.type)
  end)

  it("refuses a table from which something would be lost", function()
    fails(function() mori.array { { 1, 2 }, { 3 } } end, "[2] has 1 entries", "first row has 2")
    fails(function() mori.array { { 1, 2 }, mori.ones(3) } end, "[2] has shape 3")
    fails(function() mori.array { 1, "2" } end, "[2] is a string")
    fails(function() mori.array { 1, true } end, "[2] is a boolean")
    fails(function() mori.array { [0] = 1, 2 } end, "index 0")
    fails(function() mori.array { 1, [3] = 2 } end, "key '3'")
    fails(function() mori.array { x = 1 } end, "key 'x'")
    fails(function() mori.array({ i }, "real") end, "complex values do not fit")
    local cycle = {}
    cycle[1] = cycle
    fails(function() mori.array(cycle) end, "nested too deeply")
  end)

  it("ends ipairs one past its length, and refuses any other stray index", function()
    local a, sum = mori.array { 1, 2, 3 }, 0
    for _, x in ipairs(a) do
      sum = sum + x
    end
    assert.equal(6, sum)
    fails(function() return a[0] end, "indices start at 1")
    fails(function() return a[5] end, "from 1 to 3")
    fails(function() return a[1.5] end, "whole number")
    fails(function() a[4] = 1 end, "from 1 to 3")
    fails(function() return a[a:gt(1)] end, "a:select")
    fails(function() a[1] = i end, "complex values do not fit")
  end)

  it("shares memory with its slices, which include both ends", function()
    local a = counting { 3, 4 }
    assert.same({ { 2, 4 }, { 10, 12 } }, a:slice({ 1, 3, 2 }, { 2, 4, 2 }):totable())
    assert.same({ 11, 7, 3 }, a:slice({ nil, nil, -1 }, -2):totable())
    assert.equal(0, #a:slice { 4, 3 })
    a:slice({}, 1):assign(0)
    a[2]:slice { 2, 3 }[2] = -1
    a[3] = { 9, 9, 9, 9 }
    assert.same({ { 0, 2, 3, 4 }, { 0, 6, -1, 8 }, { 9, 9, 9, 9 } }, a:totable())
    fails(function() a:slice { 1, 4 } end, "from 1 to 3")
    fails(function() a:slice { 3, 1 } end, "do not lead")
    fails(function() a:slice { 1, 2, 0 } end, "step other than 0")
    fails(function() a:slice { 1.5, 2 } end, "whole numbers")
    fails(function() a:slice(1, 1, 1) end, "3 ranges")
  end)

  it("can be assigned from a view that overlaps it", function()
    local a = counting(5000)
    a:assign(a:slice { nil, nil, -1 })
    near(mori.range(5000, 1, -1), a, 0)
  end)

  it("lives as long as any view of it", function()
    for _, n in ipairs { 4, 4000 } do
      local view = counting { n, 2 }:transpose()[2]
      collectgarbage()
      mori.zeros { n, 2 }
      assert.equal(2 * n, view[n])
    end
  end)

  it("is refused to a finaliser that outlived it", function()
    local outcome
    do
      local holder = setmetatable({}, { __gc = function(self)
        outcome = select(2, pcall(function() return self.array[1] end))
      end })
      holder.array = mori.ones(10000)
    end
    collectgarbage()
    assert.matches("already been collected", outcome)
  end)

  it("is collected as promptly as its size warrants", function()
    collectgarbage()
    local before, most = mori.machine().memory_used, 0
    for _ = 1, 60 do
      mori.zeros(1e6)
      most = math.max(most, mori.machine().memory_used - before)
    end
    assert.is_true(most < 15 * 8e6)
  end)

  it("is refused at once if it cannot fit", function()
    fails(function() mori.zeros { 1e7, 1e7 } end, "GB are free")
    fails(function() mori.zeros { 0, 1e15, 1e15 } end, "too long")
    fails(function() mori.zeros(-1) end, "whole number from 0")
  end)

  it("changes shape without changing order", function()
    local a = counting { 2, 3 }
    assert.same({ { 1, 2 }, { 3, 4 }, { 5, 6 } }, a:reshape { -1, 2 }:totable())
    assert.same({ 1, 4, 2, 5, 3, 6 }, a:transpose():flatten():totable())
    assert.equal(counting { 2, 3, 4 }[2][1][3], counting { 2, 3, 4 }:transpose { 3, 1, 2 }[3][2][1])
    fails(function() a:reshape { 4, -1 } end, "6 elements")
    fails(function() a:transpose { 1, 1 } end, "each of the 2 axes once")
  end)

  it("has read-only sliding windows", function()
    local w = counting(4):windows(3)
    assert.same({ { 1, 2, 3 }, { 2, 3, 4 } }, w:totable())
    fails(function() w[1][1] = 0 end, "read-only")
    fails(function() counting(4):windows(5) end, "do not fit")
  end)

  it("joins others along any axis", function()
    local a = counting { 2, 2 }
    assert.same({ { 1, 2 }, { 3, 4 }, { 0, 0 } }, mori.concat { a, { { 0, 0 } } }:totable())
    assert.same({ { 1, 2, 1, 2 }, { 3, 4, 3, 4 } }, mori.concat({ a, a }, { axis = 2 }):totable())
    assert.same({ { 1, 5 }, { 2, 6 } }, mori.stack({ a[1], { 5, 6 } }, { axis = 2 }):totable())
    assert.equal("complex", mori.concat { { 1 }, { i } }.type)
    fails(function() mori.concat { a, { { 1 } } } end, "differ along axis 1 only")
  end)

  it("is picked from by masks and indices", function()
    local a = counting { 2, 3 }
    assert.same({ 3, 4 }, a:select(a:gt(2) & ~a:ge(5)):totable())
    assert.same({ { 4, 5, 6 } }, a:select { false, true }:totable())
    assert.same({ 1, 6 }, (a:le(1) | a:eq(6)):find():totable())
    assert.same({ { 3, 1 }, { 6, 4 } }, a:take({ 3, 1 }, { axis = 2 }):totable())
    assert.same({ 0, 2, 3 }, mori.where(a[1]:lt(2), 0, a[1]):totable())
    fails(function() return a < 1 end, "a:lt", "a:gt", "a:select")
    fails(function() a:select { true } end, "does not match")
    fails(function() a:select(a) end, "mask of booleans")
    fails(function() a:take { 3 } end, "from 1 to 2")
  end)

  it("has ranges that end where they are told to", function()
    assert.equal(0.3, mori.range(0, 0.3, 0.1)[4])
    assert.same({ 1, 3 }, mori.range(1, 4, 2):totable())
    assert.equal(0, #mori.range(1, 0))
    near({ 0.01, 0.1, 1 }, mori.geomspace(0.01, 1, 3), 1e-16)
    fails(function() mori.range(0, 1, 0) end, "step of 0")
  end)

  it("prints as the table that makes it, abridged if long", function()
    assert.equal("{ {  1, 20 },\n  { -3,  4 } }", tostring(mori.array { { 1, 20 }, { -3, 4 } }))
    assert.equal("{ 1, 2, 3, ..., 98, 99, 100 }  (100)", tostring(counting(100)))
    assert.equal("1-2.5i", tostring(mori.complex(1, -2.5)))
    assert.equal("op{ { 0, 1 },\n    { 1, 0 } }", tostring(mori.op.sx))
  end)
end)

describe("elementwise arithmetic", function()
  it("is there as methods, of arrays and of complex numbers", function()
    near({ 1, -1 }, mori.array { 0, math.pi }:cos())
    assert.same({ false, true }, mori.array { 1, 0 / 0 }:isnan():totable())
    local z = 3 + 4 * i
    near({ 5, math.atan(4, 3), 25 }, { z:abs(), z:angle(), (z * z:conj()).re })
  end)

  it("broadcasts as plain loops would, for any shapes and strides", function()
    math.randomseed(1)
    for trial = 1, 60 do
      local full, thin = {}, {}
      for axis = 1, 3 do
        full[axis] = math.random(axis == trial % 3 + 1 and 700 or 6)
        thin[axis] = math.random(2) == 1 and full[axis] or 1
      end
      local a = mori.random.normal { shape = { full[3], full[2], full[1] }, seed = trial }:transpose()
      local b = mori.random.normal { shape = thin, seed = -trial }
      local sum = (trial % 2 == 0 and a or a:copy()) - b
      for _ = 1, 20 do
        local x, y, z = math.random(full[1]), math.random(full[2]), math.random(full[3])
        local other = b[math.min(x, thin[1])][math.min(y, thin[2])][math.min(z, thin[3])]
        assert.equal(a[x][y][z] - other, sum[x][y][z])
      end
    end
    fails(function() return mori.ones { 2, 3 } + mori.ones(2) end, "2 x 3 and 2 do not match")
    fails(function() return mori.ones(2) & mori.ones(2) end, "takes masks")
    fails(function() return mori.ones(2) + nil end, "not nil")
  end)

  it("agrees with Lua's own, at every length around the vector width", function()
    local cases = {
      exp = math.exp, log = math.log, sin = math.sin, cos = math.cos, tan = math.tan, sqrt = math.sqrt,
      asin = math.asin, acos = math.acos, atan = math.atan, abs = math.abs, floor = math.floor, ceil = math.ceil,
      log10 = function(x) return math.log(x, 10) end,
      log1p = function(x) return math.log(1 + x) end,
      expm1 = function(x) return math.exp(x) - 1 end,
      sinh = function(x) return (math.exp(x) - math.exp(-x)) / 2 end,
      cosh = function(x) return (math.exp(x) + math.exp(-x)) / 2 end,
      tanh = function(x) return 1 - 2 / (math.exp(2 * x) + 1) end,
    }
    for n = 0, 17 do
      local x = mori.random.uniform { shape = n, seed = n }
      for name, f in pairs(cases) do
        near(x:map(f), mori[name](x), 1e-14)
      end
      near(x:map(function(v) return (5 * v - 3) % -0.7 + v // 0.3 + v ^ 1.5 + math.atan(v, -2) end),
        (5 * x - 3) % -0.7 + x // 0.3 + x ^ 1.5 + mori.atan2(x, -2), 1e-14)
    end
    near(0.8427007929497149, mori.erf(1), 1e-15)
    assert.same({ -2, 0, 2 }, mori.round { -1.5, 0.5, 1.6 }:totable())
    assert.same({ -1, 0, 1 }, mori.sign { -3, 0, 2 }:totable())
    assert.same({ 0, 0.5, 1 }, mori.array { -1, 0.5, 2 }:clip(0, 1):totable())
  end)

  it("obeys the identities of complex analysis", function()
    local z = mori.complex(mori.random.normal { shape = 11, seed = 1 }, mori.random.uniform { shape = 11, seed = 2 })
    near(mori.cos(z) + i * mori.sin(z), mori.exp(i * z))
    near(z, mori.exp(mori.log(z)))
    near(z, mori.sqrt(z) ^ 2)
    near(z, z:abs() * mori.exp(i * z:angle()))
    near(z:real() ^ 2 + z:imag() ^ 2, z * z:conj())
    near(1, z ^ -3 * z ^ 2.5 * z ^ 0.5)
    near(z, mori.tan(mori.atan(z)) + mori.sin(mori.asin(z)) - mori.cos(mori.acos(z)))
    near(mori.tanh(z), mori.sinh(z) / mori.cosh(z))
    assert.equal(mori.complex(-1, 0), i ^ 2)
    near(5, mori.abs(mori.complex(3e300, -4e300)) / 1e300, 1e-15)
    fails(function() return i < 1 end, "no order")
    fails(function() z:lt(1) end, "real values")
  end)
end)

describe("a reduction", function()
  it("agrees with a plain loop along each axis", function()
    for _, shape in ipairs { { 3, 5, 2 }, { 1, 700, 1 }, { 2, 40, 4 }, { 600, 1, 40 } } do
      local a = mori.random.normal { shape = shape, seed = 3 }
      for axis, order in ipairs { { 2, 3, 1 }, { 1, 3, 2 }, { 1, 2, 3 } } do
        local lines = a:transpose(order)
        local line, along = lines[#lines][1]:totable(), { axis = axis }
        local sum, squares = 0, 0
        for _, x in ipairs(line) do
          sum, squares = sum + x, squares + x * x
        end
        near(sum, a:sum(along)[#lines][1], 1e-11)
        near(squares / #line - (sum / #line) ^ 2, a:var(along)[#lines][1])
        near(sum, a:cumsum(along):transpose(order)[#lines][1][#line], 1e-11)
        assert.equal(math.max(table.unpack(line)), a:max(along)[#lines][1])
        assert.equal(math.min(table.unpack(line)), line[a:argmin(along)[#lines][1]])
        table.sort(line)
        assert.same(line, a:sort(along):transpose(order)[#lines][1]:totable())
      end
    end
  end)

  it("keeps its accuracy on long and offset data, on any number of threads", function()
    local a = mori.random.normal { shape = 1e6, seed = 4 }
    near(1e5, mori.full(1e6, 0.1):sum(), 1e-9)
    near(a:var(), (a + 1e8):var(), 1e-8)
    local threads = mori.threads(1)
    local alone = a:sum()
    mori.threads(3)
    assert.equal(alone, a:sum())
    mori.threads(threads)
  end)

  it("never hides a NaN", function()
    local a = mori.ones(100)
    a[37] = 0 / 0
    for _, name in ipairs { "sum", "min", "max", "median", "std" } do
      assert.is_true(mori.isnan(a[name](a)))
    end
    fails(function() a:argmax() end, "holds NaN")
    assert.equal(37, a:argsort()[100])
  end)

  it("has the textbook values on small data", function()
    local a = mori.array { { 1, 2 }, { 3, 6 } }
    assert.same({ 2, 4 }, a:mean { axis = 1 }:totable())
    assert.same({ 2.5, 3.75, 4 }, { a:median(), a:quantile(0.75), a:argmax() })
    assert.same({ 1.5, 4.5 }, a:median { axis = 2 }:totable())
    assert.same({ { 1 }, { 3 } }, a:diff():totable())
    near(14 / 3, a:var { ddof = 1 })
    near(1, mori.array { i, -i, 1, -1 }:var())
    assert.same({ true, false }, { a:gt(5):any(), a:gt(5):all() })
    assert.same({ false, true }, a:gt(2):all { axis = 2 }:totable())
    assert.equal(0, mori.zeros(0):sum())
    fails(function() mori.zeros(0):mean() end, "empty")
    fails(function() a:sum { axis = 3 } end, "axes 1 to 2")
  end)

  it("sorts stably, however the values cluster", function()
    local a = mori.floor(mori.random.normal { shape = 50000, seed = 5 } * 300) * 1e-200
    a[7], a[8] = math.huge, -math.huge
    local order = a:argsort()
    local steps = a:take(order):diff()
    assert.is_true((steps:gt(0) | (steps:eq(0) & order:diff():gt(0))):all())
    near(mori.range(1, 50000), order:sort(), 0)
  end)

  it("sorts, finds a median and selects as plain Lua does, at every length and for awkward values", function()
    math.randomseed(2)
    local awkward = { 0, -0.0, math.huge, -math.huge, 5e-324, 1, 1 + 2 ^ -52, 1e308 }
    local draws = {
      math.random, function(k) return -k end, function() return awkward[math.random(#awkward)] end,
      function() return -math.huge end, function(k) return k % 50 == 0 and 1e300 or 1 + math.random(99) * 2 ^ -52 end,
    }
    for n = 1, 280 do
      local values, order, large, draw = {}, {}, {}, draws[n % #draws + 1]
      for k = 1, n > 275 and 30001 or n do
        values[k], order[k] = draw(k) + 0.0, k
        large[#large + 1] = values[k] > 0.5 and values[k] or nil
      end
      table.sort(order, function(p, q) return values[p] < values[q] or (values[p] == values[q] and p < q) end)
      local a = mori.array(values)
      local sorted = a:take(order)
      assert.equal(mori.array(order), a:argsort())
      assert.equal(sorted, a:sort())
      assert.same(large, a:select(a:gt(0.5)):totable())
      assert.is_true(#a % 2 == 0 or a:median() == sorted[(#a + 1) // 2])
      a[n] = 0 / 0
      assert.is_true(a:sort():isnan()[#a] and a:argsort()[#a] == n and mori.isnan(a:median()))
    end
  end)

  it("gives quantiles between infinite values", function()
    assert.equal(math.huge, mori.array { 1, math.huge, math.huge }:quantile(0.75))
    assert.equal(-math.huge, mori.array { -math.huge, 1 }:median())
  end)

  it("sorts many long rows, each by itself", function()
    local a = mori.random.normal { shape = { 5, 9000 }, seed = 6 }
    local sorted, order, medians = a:sort(), a:argsort(), a:transpose():median { axis = 1 }
    for row = 1, 5 do
      assert.is_true(sorted[row]:diff():gt(0):all())
      assert.equal(sorted[row], a[row]:take(order[row]))
      near((sorted[row][4500] + sorted[row][4501]) / 2, medians[row])
    end
  end)
end)

describe("random numbers", function()
  it("have the moments of their distributions", function()
    local n = 400000
    local u, z = mori.random.uniform { shape = n, seed = 1 }, mori.random.normal { shape = n, seed = 1 }
    near({ 1 / 2, 1 / 12 }, { u:mean(), u:var() }, 2e-3)
    near({ 0, 1, 0 }, { z:mean(), z:var(), (z:slice { 9, n } * z:slice { 1, n - 8 }):mean() }, 8e-3)
    near(3, (z ^ 4):mean(), 0.06)
  end)

  it("depend on the seed and the stream, and not on how many are drawn", function()
    for _, draw in ipairs { mori.random.uniform, mori.random.normal } do
      local long = draw { shape = 50000, seed = 7 }
      assert.equal(long:slice { 1, 21 }, draw { shape = 21, seed = 7 })
      assert.is_false(long:eq(draw { shape = 50000, seed = 7, stream = 1 }):any())
    end
    near(mori.range(1, 9), mori.random.permutation { count = 9, seed = 1 }:sort(), 0)
  end)
end)
