-- Prints the public annotations as one definition file for lua-language-server.
local catalog = require "mori.help.catalog"

---@param doc string
local function comment(doc)
  if doc ~= "" then
    print("---" .. doc:gsub("\n", "\n---"))
  end
end

---@param tag string
---@param entry mori.schema.Entry
local function annotate(tag, entry)
  local optional = entry.optional and not entry.type:find "%?$" and "?" or ""
  local words = entry.name and entry.name .. optional .. " " .. entry.type or entry.type
  print(("---@%s %s%s"):format(tag, words, entry.doc ~= "" and " # " .. entry.doc:gsub("\n", " ") or ""))
end

---@param variable string
---@param member mori.schema.Member
local function print_member(variable, member)
  print()
  comment(member.doc)
  if not member.params then
    return print(("---@type any\n%s.%s = nil"):format(variable, member.name))
  end
  local names = {}
  for i, param in ipairs(member.params) do
    names[i] = param.name
    annotate("param", param)
  end
  for _, result in ipairs(member.returns) do
    annotate("return", result)
  end
  local name = variable .. (member.method and ":" or ".") .. member.name
  print(("function %s(%s) end"):format(name, table.concat(names, ", ")))
end

---A namespace is declared as the global that the program makes; any other class, as a local of its own block.
---@param class mori.schema.Class
local function print_class(class)
  local namespace = class.kind == "namespace"
  local variable = namespace and class.name or "object"
  print("do")
  comment(class.doc)
  print("---@class " .. class.name)
  for _, field in ipairs(namespace and {} or catalog.fields(class.name)) do
    annotate("field", field)
  end
  if class.members.__call then
    print "---@overload fun(...): any"
  end
  print((namespace and "" or "local ") .. variable .. " = {}")
  for _, topic in ipairs(catalog.members(class.name)) do
    if topic.member then
      print_member(variable, topic.member)
    end
  end
  print("end\n")
end

print "---@meta mori\n"
for _, topic in ipairs(catalog.all()) do
  if topic.class then
    print_class(topic.class)
  elseif topic.alias then
    comment(topic.doc)
    print(("---@alias %s %s\n"):format(topic.name, topic.alias.type))
  end
end
print "return mori"
