-- Writes the C file that holds the Lua library as bytecode, its schema and the list of native modules.
-- Usage: lua5.4 scripts/build/library.lua OUTPUT.c SOURCE.lua...
local annotations = dofile "scripts/build/annotations.lua"

---Plain data as Lua source, with sorted keys so that the build is reproducible.
---@param value any
---@return string
local function literal(value)
  if type(value) ~= "table" then
    return ("%q"):format(value)
  end
  local parts = {}
  for key, item in pairs(value) do
    parts[#parts + 1] = math.type(key) and literal(item) or ("[%q]=%s"):format(key, literal(item))
  end
  if #value == 0 then
    table.sort(parts)
  end
  return "{" .. table.concat(parts, ",") .. "}"
end

local escapes = {}
for byte = 0, 255 do
  escapes[string.char(byte)] = ("\\%03o"):format(byte)
end

---The entry of `mori_modules` for a Lua module.
---@param module string
---@param source string
---@param path string
---@return string
local function compiled(module, source, path)
  local code = string.dump(assert(load(source, "@[mori]/" .. path:gsub("^lua/mori/", ""))))
  return ('{"%s", nullptr, "%s", %d},'):format(module, code:gsub("[^%w ]", escapes), #code)
end

local schema = { classes = {}, aliases = {}, modules = {} }
local declarations, entries = {}, {}
for _, path in ipairs { table.unpack(arg, 2) } do
  local module = path:match "^lua/(.*)%.lua$":gsub("/init$", ""):gsub("/", ".")
  local file <close> = assert(io.open(path))
  local source, native = file:read "a", module:match "^mori%.native%.(.*)"
  annotations.read(schema, path, module)
  table.insert(schema.modules, module)
  if native then
    table.insert(declarations, ("MORI_NATIVE(%s);"):format(native))
    table.insert(entries, ('{"%s", mori_native_%s, nullptr, 0},'):format(module, native))
  elseif not source:find "^%-%-%-@meta" then
    table.insert(entries, compiled(module, source, path))
  end
end
table.insert(entries, compiled("mori.schema", "return " .. literal(schema), "schema.lua"))

local output <close> = assert(io.open(arg[1], "w"))
assert(output:write('#include "bindings/library.h"\n', table.concat(declarations, "\n"), "\n"))
assert(output:write("const mori_module mori_modules[] = {\n", table.concat(entries, "\n"), "\n{0}};\n"))
