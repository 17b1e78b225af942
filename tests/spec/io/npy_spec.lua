local mori = require "mori"
local support = require "support"
local samples = require "spec.io.samples"

describe("a .npy file", function()
  local path
  setup(function() path = support.scratch() .. "/a.npy" end)

  local function load(descriptor, order, shape, data, options)
    local header = ("{'descr': %s, 'fortran_order': %s, 'shape': (%s), }\n"):format(descriptor, order, shape)
    return mori.load(samples.write(path, "\x93NUMPY\1\0" .. string.pack("<s2", header) .. data), options)
  end

  it("loads equal to the array or view that was saved", function()
    local a = mori.linspace(0, 1, 24):reshape { 2, 3, 4 }
    for _, value in ipairs { a, a:slice(2, { 1, 3, 2 }), a * mori.complex(1, 2), a:gt(0.5),
      mori.linspace(0, 1, 700000) } do
      mori.save(path, value)
      local back = mori.load(path)
      assert.same({ value.type, value.shape, true }, { back.type, back.shape, back:eq(value):all() })
    end
    assert.equal(0, (#samples.read(path) - 8 * 700000) % 64)
  end)

  it("may hold any numeric type in either byte order", function()
    for kind, code in pairs { i1 = "i1", i2 = "i2", i4 = "i4", i8 = "i8", u1 = "I1", u2 = "I2", u4 = "I4", u8 = "I8",
      f4 = "f", f8 = "d" } do
      for _, order in ipairs { "<", ">" } do
        local first = kind:find "u" and 200 or -100
        local data = string.pack(order .. code:rep(2), first, 7)
        assert.same({ first, 7 }, load("'" .. order .. kind .. "'", "False", "2,", data):totable())
      end
    end
    assert.same({ 1, -2.5, 2 ^ -24, math.huge },
      load("'<f2'", "False", "4,", string.pack("<HHHH", 0x3c00, 0xc100, 1, 0x7c00)):totable())
    assert.equal(mori.complex(1, -2), load("'>c8'", "False", "", string.pack(">ff", 1, -2)))
  end)

  it("may be in Fortran's order, sliced, or made of records", function()
    assert.same({ { 1, 3, 5 }, { 2, 4, 6 } }, load("'|u1'", "True", "2, 3", "\1\2\3\4\5\6"):totable())
    assert.same({ 2, 6 }, mori.load(path, { slice = { 2, { 1, 3, 2 } } }):totable())
    assert.equal(4, mori.load(path, { slice = { 2, 2 } }))
    assert.matches("shape %(2, 3%), in Fortran order", mori.describe(path))
    assert.same({ 4, 6 }, mori.load(path, { slice = { -1, { -2, -1 } } }):totable())
    for _, outside in ipairs { 3, 0, -3, { 1, 2, 0 }, { math.mininteger, 1 } } do
      support.fails(function() mori.load(path, { slice = { outside } }) end, "runs from 1 to 2")
    end
    support.fails(function() mori.load(path, { slice = { 1, 1, 1 } }) end, "has 2 axes")
    local record = load("[('t', '<f4'), ('', '|V2'), ('n', '>i2')]", "False", "2,",
      string.pack("<fxx>i2<fxx>i2", 0.5, 1, 1.5, 2))
    assert.same({ { 0.5, 1.5 }, { 1, 2 } }, { record.t:totable(), record.n:totable() })
  end)

  it("is refused if it is truncated, pickled or damaged", function()
    support.fails(function() load("'<f8'", "False", "3,", ("\0"):rep(23)) end, "a.npy: the file is truncated")
    support.fails(function() load("'<f8'", "False", "99999999999999999999, 9", "") end, "truncated")
    support.fails(function() load("'|O'", "False", "1,", "pickle") end, "are not loaded")
    support.fails(function() load("'<U3'", "False", "1,", ("\0"):rep(12)) end, "not numbers")
    support.fails(function() load("'<f8'", "exit()", "1,", "") end, "header is damaged")
    support.fails(function() load("'<f8'", "False", ("1,"):rep(9), "") end, "9 axes")
    support.fails(function() mori.load(samples.write(path, "1,2\n")) end, "does not start as .npy files do")
  end)

  it("loads the published trajectories, whose trace is 1", function()
    local folder = support.shared "data/qd3set"
    if not folder then
      return pending "needs those files"
    end
    local rows = mori.load(folder .. "/2_epsilon-0.0_Delta-1.0_lambda-0.1_gamma-1.0_beta-0.1.npy")
    assert.same({ 401, 5 }, rows.shape)
    support.near(1, (rows[401][2] + rows[401][5]).re, 1e-6)
  end)
end)
