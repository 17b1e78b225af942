-- Writes the reference manual into the folder arg[1]: a page for each namespace, and an index.
local catalog = require "mori.help.catalog"
local files = require "mori.io.files"
local mori = require "mori"
local page = require "mori.help.page"
local parameters = require "mori.recipe.parameters"

local NOTICE = "<!-- Made from the annotations by `make reference`. Edit those, not this. -->"

local topics = catalog.all()

---The innermost namespace that holds a name.
---@param name string
---@return string
local function home(name)
  local topic = catalog.type_named(name)
  return topic and topic.class and topic.class.kind == "namespace" and name or home(name:match "^(.*)[.:]" or "mori")
end

---Anchors ignore case, so the heading of the type heom.Solve must differ from that of heom.solve.
---@param name string
---@return string
local function title(name)
  return catalog.type_named(name) and home(name) ~= name and "Type " .. name or name
end

---@param name string
---@return string
local function link(name)
  return ("%s.md#%s"):format(home(name), title(name):lower():gsub("[.:]", ""):gsub(" ", "-"))
end

---Text as Markdown shows it literally, but for what is already code.
---@param text string
---@return string
local function escaped(text)
  return (text:gsub("([^`]*)(`?[^`]*`?)", function(prose, code)
    return prose:gsub("[<*[]", "\\%0") .. code
  end))
end

---@param text string
---@return string
local function cell(text)
  return (escaped(text):gsub("|", "\\|"):gsub("\n", " "))
end

---@param type string
---@return string
local function linked(type)
  return (cell(type):gsub("mori%.[%w_.]+", function(name)
    return catalog.type_named(name) and ("[%s](%s)"):format(name:sub(6), link(name))
  end))
end

---@param section mori.help.Section
---@param owner string? The class whose members are listed.
---@return string
local function table_of(section, owner)
  local typed = section.rows[1].type
  local head = typed and "| %s | Type | Meaning |\n|---|---|---|" or "| %s | Meaning |\n|---|---|"
  local lines = { head:format(section.title) }
  for _, row in ipairs(section.rows) do
    local name = ("`%s%s`"):format(row.name:gsub("|", "\\|"), row.optional and "?" or "")
    if owner and not typed then
      name = ("[%s](%s)"):format(name, link(owner .. "." .. row.name))
    end
    lines[#lines + 1] = ("| %s |%s %s |"):format(name, typed and " " .. linked(row.type) .. " |" or "", cell(row.doc))
  end
  return table.concat(lines, "\n")
end

---A function's options are described once, under their class.
---@param topic mori.help.Topic
---@return string
local function article(topic)
  local heading = page.heading(topic)
  local parts = { (home(topic.name) == topic.name and "# " or "## ") .. title(topic.name) }
  parts[#parts + 1] = heading ~= topic.name and linked(heading) or nil
  parts[#parts + 1] = topic.doc ~= "" and ("\n" .. topic.doc):gsub("\n([^ \n][^\n]*)", function(line)
    return "\n" .. escaped(line)
  end):sub(2) or nil
  for _, section in ipairs(page.sections(topic)) do
    parts[#parts + 1] = section.of and ("%s: %s."):format(section.title, linked(section.of))
      or table_of(section, topic.class and topic.name)
  end
  return table.concat(parts, "\n\n")
end

---@param name string
---@param parts string[]
local function write(name, parts)
  files.write(("%s/%s.md"):format(arg[1], name), NOTICE .. "\n\n" .. table.concat(parts, "\n\n") .. "\n")
end

local pages, index = {}, { "| Namespace | Holds |", "|---|---|" }
for _, topic in ipairs(topics) do
  local name = home(topic.name)
  if name == topic.name then
    pages[name] = { functions = {}, types = {} }
    index[#index + 1] = ("| [%s](%s.md) | %s |"):format(name, name, cell(page.summary(topic.doc)))
  end
  local own = name == topic.name or topic.member and topic.name:match "^(.*)%." == name and not topic.member.method
  table.insert(pages[name][own and "functions" or "types"], article(topic))
end
for name, parts in pairs(pages) do
  write(name, table.move(parts.types, 1, #parts.types, #parts.functions + 1, parts.functions))
end

local recipes = { "# Recipes" }
for name, recipe in pairs(mori.recipes) do
  local rows = {}
  for i, parameter in ipairs(recipe.parameters) do
    local term = parameters.with_default(parameter)
    rows[i] = { name = term, type = parameter.type, doc = parameter[3] }
  end
  local listing = table_of({ title = "Parameters", rows = rows })
  recipes[#recipes + 1] = ("## %s\n\n%s\n\n%s"):format(name, escaped(recipe.about), listing)
end
write("recipes", recipes)

write("README", {
  "# Reference", "A name that ends in `?` is optional. The built-in [recipes](recipes.md) have a page of their own.",
  table.concat(index, "\n"),
})
