-- What `make install` leaves, used from outside the tree as a C programmer or a user of stock Lua would.
local helpers = require "spec.host.helpers"
local mori = require "mori"
local support = require "support"

local has = helpers.has

describe("an installed Mori #native #slow", function()
  local prefix

  local function succeeds(command)
    local output, status = support.run(command)
    assert(status == 0, output)
    return output
  end

  local function example(name)
    return succeeds(([[cd %s && export PKG_CONFIG_PATH=lib/pkgconfig LD_LIBRARY_PATH=lib &&
      ${CC:-cc} -std=c23 -Wall -Wextra -Werror $CFLAGS $LDFLAGS -o example share/doc/mori/examples/embedding/%s.c \
        $(pkg-config --cflags --libs mori) -lm -pthread && ./example]]):format(prefix, name))
  end

  local function numbers(text)
    local found = {}
    for number in text:gmatch "= (%-?[%d.]+)" do
      found[#found + 1] = tonumber(number)
    end
    return found
  end

  setup(function()
    local stage = support.scratch()
    prefix = stage .. "/final"
    succeeds(("make -s install PREFIX=%s DESTDIR=%s/staged"):format(prefix, stage))
    assert(os.rename(stage .. "/staged" .. prefix, prefix))
  end)

  it("has a program, a manual page and a version for pkg-config", function()
    has(succeeds("cd / && " .. prefix .. "/bin/mori recipes"), "spin_boson")
    has(helpers.read(prefix .. "/share/man/man1/mori.1"), "Mori " .. mori.version)
    assert.equal(mori.version .. "\n", succeeds("pkg-config --modversion " .. prefix .. "/lib/pkgconfig/mori.pc"))
  end)

  it("is a module for stock Lua", function()
    -- A sanitizer's runtime has to be the first library of the interpreter.
    local command = [[cd %s && LD_PRELOAD="$(ldd lib/lua/5.4/mori.so | grep -o '/.*lib[at]san[^ ]*')" \
      LUA_CPATH_5_4='lib/lua/5.4/?.so' lua5.4 -e 'print(require("mori").linspace(0, 1, 5):sum())']]
    assert.equal("2.5\n", succeeds(command:format(prefix)))
  end)

  it("gives a Rabi oscillation in a host's own state", function()
    support.near({ math.cos(2) }, numbers(example "state"), 1e-6)
  end)

  it("shares arrays both ways, and releases them", function()
    assert.equal("field[1][2] = 21\n5 points, 0.25 apart\nLua has let go of field\n", example "arrays")
  end)

  it("takes a spectral density and a potential in C", function()
    local output = example "functions"
    support.near({ 2 / math.pi }, numbers(output), 1e-6)
    has(output, "energy is kept:\ttrue")
  end)

  it("obeys the host's allocator, memory limit and cancelling", function()
    assert.matches("needs about 800 MB.*\n.*interrupted\ndone\n0 bytes are left\n$", example "control")
  end)

  it("gives in two threads what it gives in one", function()
    local op, expected = mori.op, {}
    for field = 0, 1 do
      expected[field + 1] = mori.heom.solve {
        H = field * op.sz + op.sx, baths = { { op.sz, mori.bath.drude { lambda = 0.1, gamma = 1, T = 1 } } },
        rho0 = op.projector(2, 1), times = { 0, 5 }, observe = { sz = op.sz },
      }.expect.sz[2]
    end
    support.near(expected, numbers(example "threads"), 1e-6)
  end)

  it("can be shut off from files and processes", function()
    local output = example "confined"
    assert.equal(3, select(2, output:gsub("\nfalse\t[^\n]*allow", "")))
    assert.matches("^sum\t2.5\n.*\nnil\tnil\tnil\tnil\tnil\tnil\nnil\tattempt to load a binary chunk", output)
    assert.not_matches("data%.", succeeds("ls " .. prefix))
  end)

  it("gives the exact loss of phase with no Lua", function()
    local t, lambda, exponent = 2, 0.1, 0
    for k = 0, 100000 do
      local rate = k == 0 and 1 or 2 * math.pi * k
      local weight = k == 0 and lambda / math.tan(0.5) or 4 * lambda * rate / (rate ^ 2 - 1)
      exponent = exponent + 4 * weight * (rate * t + math.exp(-rate * t) - 1) / rate ^ 2
    end
    support.near({ 0.5 * math.exp(-exponent) }, numbers(example "numerics"), 1e-5)
  end)

  it("is also a Debian package that names its libraries", function()
    if select(2, support.run "dpkg-shlibdeps --version") ~= 0 then
      return pending "dpkg-dev is not installed"
    end
    local package = succeeds "DPKG_DEB_COMPRESSOR_TYPE=none make -s deb":match "in '%.%./(.-)'"
    package = (os.getenv "BUILD" or "build") .. "/" .. package
    assert.matches("libhdf5.*gnuplot", succeeds("dpkg-deb --field " .. package .. " Depends"))
    assert.matches("/lua/5.4/mori.so", succeeds("dpkg-deb --contents " .. package .. " && rm " .. package))
  end)

  it("is removed without a trace", function()
    succeeds(("make -s uninstall PREFIX=%s && rm %s/example"):format(prefix, prefix))
    assert.equal("", succeeds(("find %s -type f"):format(prefix)))
  end)
end)
