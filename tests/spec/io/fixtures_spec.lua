local lfs = require "lfs"
local mori = require "mori"
local schema = require "mori.schema"
local support = require "support"
local samples = require "spec.io.samples"

local kinds = dofile "tests/fixtures/kinds.lua"

-- Some uses solve again, and later solvers need agree only to their tolerance.
local TOLERANCE = 2e-4
-- Stored without a class, never stored, or only ever a parent.
local UNSTORED = "mori.Array mori.Complex mori.Operator mori.Recipe mori.recipe.Output mori.Series mori.heom.Result "

for version in lfs.dir "tests/fixtures" do
  local folder = "tests/fixtures/" .. version
  if version:find "^%d" then
    describe("what Mori " .. version .. " stored still works:", function()
      for _, kind in ipairs(kinds) do
        local path = ("%s/%s.h5"):format(folder, kind.name)
        if version == mori.version or lfs.attributes(path) then
          it(kind.name, function()
            local stored = mori.load(path)
            support.near(stored.expected, kind.use(stored.value), TOLERANCE)
            assert.is_string(tostring(stored.value))
          end)
        end
      end

      it("the store of a sweep", function()
        local results = mori.load(folder .. "/sweep.store")
        assert.equal(2, #results)
        for _, point in ipairs(results) do
          local k, value = point.params.k, point.value
          assert.same({ { k, 0.5, "text", true }, k, { k, k } }, { value.list, value.z.im, value.x:totable() })
          support.near(k * mori.op.sy, value.H)
          support.near(k / 2, value.f(0.5))
        end
      end)
    end)
  end
end

describe("the fixtures of this version", function()
  it("hold every class that can be stored", function()
    local stored = {}
    for i, kind in ipairs(kinds) do
      stored[i] = samples.canonical(mori.load(("tests/fixtures/%s/%s.h5"):format(mori.version, kind.name)))
    end
    local all = table.concat(stored)
    for name, class in pairs(schema.classes) do
      if class.kind == "object" and not UNSTORED:find(name .. " ", 1, true) then
        assert(all:find(name .. "{", 1, true), name .. " needs a kind in tests/fixtures/kinds.lua")
      end
    end
  end)
end)
