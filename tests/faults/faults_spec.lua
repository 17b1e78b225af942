local lfs = require "lfs"
local support = require "support"

-- MORI_FAULTS=0 fails every allocation; by default an even share of them.
local MOST = os.getenv "MORI_FAULTS" or "40"

describe("when an allocation fails, the error says so and nothing leaks:", function()
  for name in lfs.dir "tests/faults/runs" do
    if name:find "%.lua$" then
      it(name, function()
        local output, status = support.run(("cd %s && %s %s %s"):format(support.quote(support.scratch()),
          support.quote(support.mori:gsub("mori$", "tests/allocator")),
          support.quote(support.root .. "/tests/faults/runs/" .. name), MOST))
        assert(status == 0, output)
      end)
    end
  end
end)
