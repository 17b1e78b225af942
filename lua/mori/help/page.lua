---What is said about a topic, apart from how it is laid out.
local catalog = require "mori.help.catalog"

local page = {}

---A name, with its type if it has one, and what it means.
---@alias mori.help.Row { name: string, type: string?, optional: boolean?, doc: string }

---@class mori.help.Section
---@field title string
---@field rows mori.help.Row[]
---@field of? string The class whose fields these are.

---The first sentence of a text, on one line. An initial, as in "New J. Phys.", does not end it.
---@param doc string
---@return string
function page.summary(doc)
  local paragraph = (doc .. "\n\n"):match "^(.-)\n\n":gsub("%s+", " ")
  return paragraph:match "^(.-%S[^.%s]%.) [%u`]" or paragraph
end

---The class that a type stands for, if it is one class and nothing else but nil.
---@param type string
---@return mori.schema.Class?
local function only_class(type)
  local topic = catalog.type_named(type:match "^([%w_.]+)%??$")
  return topic and topic.class
end

---@param member mori.schema.Member
---@return mori.schema.Class?
local function options_of(member)
  local last = member.params[#member.params]
  local class = last and only_class(last.type)
  return class and class.kind == "options" and class or nil
end

---How a topic is called or written.
---@param topic mori.help.Topic
---@return string
function page.heading(topic)
  local member = topic.member
  if not (member and member.params) then
    return topic.alias and topic.name .. " = " .. topic.alias.type or topic.name
  end
  local params, results = {}, {}
  for i, param in ipairs(member.params) do
    params[i] = param.name .. (param.optional and "?" or "")
  end
  for i, result in ipairs(member.returns) do
    results[i] = result.type
  end
  local call = #params == 1 and options_of(member) and "{ ... }" or "(" .. table.concat(params, ", ") .. ")"
  return topic.name .. call .. (results[1] and " -> " .. table.concat(results, ", ") or "")
end

---@param name string Of a class or a namespace.
---@param part "member"|"class" Its own members, or the namespaces inside it.
---@return mori.help.Row[]
local function member_rows(name, part)
  local rows = {}
  for _, topic in ipairs(catalog.members(name)) do
    rows[#rows + 1] = topic[part] and { name = catalog.key(topic), doc = page.summary(topic.doc) }
  end
  return rows
end

---@param member mori.schema.Member
---@return mori.help.Section[]
local function function_sections(member)
  local options = options_of(member)
  local params, results = { table.unpack(member.params) }, {}
  if options and params[#params].doc == "" then
    params[#params] = nil
  end
  for _, result in ipairs(member.returns) do
    local name, doc = (result.doc .. " "):match "^([%w_]+) %f[%u\0](.-) ?$"
    results[#results + 1] = result.doc ~= "" and { name = name or "value", type = result.type, doc = doc or result.doc }
      or nil
  end
  local fields = options and catalog.fields(options.name) or {}
  local item = fields[1] and fields[1].name == "[integer]" and only_class(fields[1].type:match "^[^|]*") or nil
  return {
    { title = "Parameters", rows = params },
    { title = "Options", rows = fields, of = options and options.name },
    { title = "Each item of the list", rows = item and catalog.fields(item.name) or {}, of = item and item.name },
    { title = "Returns", rows = results },
  }
end

---@param class mori.schema.Class
---@param suffix string Of the sections' titles.
---@return mori.help.Section[]
local function class_sections(class, suffix)
  if class.kind == "namespace" then
    return {
      { title = "Members", rows = member_rows(class.name, "member") },
      { title = "Namespaces", rows = member_rows(class.name, "class") },
    }
  end
  return {
    { title = "Fields" .. suffix, rows = catalog.fields(class.name) },
    { title = "Methods" .. suffix, rows = member_rows(class.name, "member") },
  }
end

---Classes that so many functions return that help does not describe them each time.
local FAMILIAR = { ["mori.Array"] = true, ["mori.Operator"] = true, ["mori.Complex"] = true }

---@param topic mori.help.Topic
---@param with_result boolean? Whether to describe the class that a function returns, too.
---@return mori.help.Section[]
function page.sections(topic, with_result)
  local member = topic.member
  local sections = topic.class and class_sections(topic.class, "")
    or member and member.params and function_sections(member) or {}
  local result = with_result and member and member.returns and member.returns[1]
  local class = result and only_class(result.type)
  if class and not FAMILIAR[class.name] then
    table.move(class_sections(class, " of the result"), 1, 2, #sections + 1, sections)
  end
  local filled = {}
  for _, section in ipairs(sections) do
    filled[#filled + 1] = section.rows[1] and section
  end
  return filled
end

return page
