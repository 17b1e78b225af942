---Looks things up in the annotations, for help, completion, the reference and the editor stubs.
local door = require "mori.door"
local schema = require "mori.schema"
local syntax = require "mori.door.syntax"
local types = require "mori.door.types"

local catalog = {}

---Something that has a name and an explanation: one of the last three fields is set.
---@class mori.help.Topic
---@field name string
---@field doc string
---@field member? mori.schema.Member
---@field class? mori.schema.Class
---@field alias? mori.schema.Entry

---@param owner string
---@param member mori.schema.Member
---@return mori.help.Topic
local function member_topic(owner, member)
  return { name = owner .. (member.method and ":" or ".") .. member.name, doc = member.doc, member = member }
end

---@param name string?
---@return mori.help.Topic?
function catalog.type_named(name)
  local class, alias = schema.classes[name], schema.aliases[name]
  return (class or alias) and { name = name, doc = (class or alias).doc, class = class, alias = alias }
end

---@param topics mori.help.Topic[]
---@return mori.help.Topic[]
local function sorted(topics)
  table.sort(topics, function(a, b)
    return a.name < b.name
  end)
  return topics
end

---The public members of a class or namespace, with what it inherits and the namespaces inside it.
---@param name string
---@return mori.help.Topic[]
function catalog.members(name)
  local class, topics = schema.classes[name], {}
  for _, parent in ipairs(class.parents) do
    for _, topic in ipairs(schema.classes[parent] and catalog.members(parent) or {}) do
      topics[#topics + 1] = not class.members[topic.member.name] and member_topic(name, topic.member) or nil
    end
  end
  for _, member in pairs(class.members) do
    topics[#topics + 1] = not member.hidden and member_topic(name, member) or nil
  end
  for inner, other in pairs(class.kind == "namespace" and schema.classes or {}) do
    if other.kind == "namespace" and inner:match "^(.*)%." == name then
      topics[#topics + 1] = catalog.type_named(inner)
    end
  end
  return sorted(topics)
end

---The public fields of a class. One that it declares again hides its ancestor's.
---@param name string
---@return mori.schema.Entry[]
function catalog.fields(name)
  local fields, place = {}, {}
  for _, field in ipairs(types.fields(name)) do
    if not field.hidden then
      place[field.name] = place[field.name] or #fields + 1
      fields[place[field.name]] = field
    end
  end
  return fields
end

---The last part of a topic's name.
---@param topic mori.help.Topic
---@return string
function catalog.key(topic)
  return topic.name:match "[^.:]*$"
end

---The names of the types that a topic's own annotations mention.
---@param topic mori.help.Topic
---@return mori.help.Topic[]
function catalog.mentions(topic)
  local member, found = topic.member or {}, {}
  local fields = topic.class and catalog.fields(topic.name) or {}
  for _, entries in ipairs { member.params or {}, member.returns or {}, fields, { topic.alias } } do
    for _, entry in ipairs(entries) do
      for name in entry.type:gmatch "[%w_.]+" do
        found[#found + 1] = catalog.type_named(name)
      end
    end
  end
  return found
end

---Every topic that can be reached from `mori`, by name.
---@return mori.help.Topic[]
function catalog.all()
  local topics, seen = {}, {}
  local function visit(topic)
    if not seen[topic.name] then
      topics[#topics + 1], seen[topic.name] = topic, true
      for _, others in ipairs { catalog.mentions(topic), topic.class and catalog.members(topic.name) } do
        for _, other in ipairs(others) do
          visit(other)
        end
      end
    end
  end
  visit(catalog.type_named "mori")
  return sorted(topics)
end

---The topic of a public function or of a namespace.
---@param value any
---@return mori.help.Topic?
function catalog.topic_of(value)
  if door.class_name(value) == "mori.Namespace" then
    return catalog.type_named(getmetatable(value).__namespace)
  end
  for name, class in pairs(type(value) == "function" and schema.classes or {}) do
    local holder = class.kind == "namespace" and door.namespace(name) or class.kind == "object" and door.class(name)
    for key, member in pairs(holder and class.members or {}) do
      if rawget(holder, key) == value and not member.hidden then
        return member_topic(name, member)
      end
    end
  end
end

---The alternatives of a type, with its unions and aliases opened.
---@param wanted string|mori.door.Node
---@param into? mori.door.Node[]
---@return mori.door.Node[]
function catalog.choices(wanted, into)
  local node, choices = type(wanted) == "table" and wanted or syntax.parse(tostring(wanted)), into or {}
  if node.form == "union" then
    for _, part in ipairs(node) do
      catalog.choices(part, choices)
    end
  elseif schema.aliases[node.name] then
    catalog.choices(schema.aliases[node.name].type, choices)
  else
    choices[#choices + 1] = node
  end
  return choices
end

return catalog
