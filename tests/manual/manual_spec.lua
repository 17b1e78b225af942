-- Runs every example, and the code of every page of the manual. Run by `scripts/test --manual`.
local lfs = require "lfs"
local support = require "support"

local function listed(pattern)
  return support.run("ls " .. pattern):gmatch "[^\n]+"
end

local function run_in(folder, script, argument)
  local output, status = support.run(("cd %s && %s %s %s </dev/null"):format(support.quote(folder),
    support.quote(support.mori), support.quote(script), argument))
  assert(status == 0, output)
end

-- The page with all but its `lua` blocks blanked, so that an error names the page's own line.
local function code_of(page)
  local lines, inside = {}, false
  for line in io.lines(page) do
    local fence = line:match "^%s*```(.*)"
    lines[#lines + 1] = inside and not fence and line or ""
    inside = fence == "lua" or (inside and not fence)
  end
  return table.concat(lines, "\n")
end

describe("runs as written:", function()
  for example in listed "examples/*.lua" do
    it(example, function()
      run_in(support.scratch(), support.root .. "/" .. example, "quick")
    end)
  end

  for page in listed "README.md doc/*.md" do
    local code = code_of(page)
    if code:find "%S" then
      it(page, function()
        local folder, name = support.scratch(), page:match "[^/]*$"
        assert(io.open(folder .. "/" .. name, "w")):write(code):close()
        run_in(folder, name, "")
      end)
    end
  end
end)

it("every link in the manual leads to a file", function()
  for page in listed "README.md doc/*.md doc/reference/*.md" do
    local text = assert(io.open(page)):read "a":gsub("```.-```", ""):gsub("`[^`\n]*`", "")
    for target in text:gmatch "%]%(([^):#]+)[#)]" do
      assert(lfs.attributes(page:gsub("[^/]*$", "") .. target), page .. " links to " .. target)
    end
  end
end)
