local catalog = require "mori.help.catalog"
local door = require "mori.door"
local format = require "mori.help.format"
local page = require "mori.help.page"

---@class mori
local mori = door.namespace "mori"

---Wraps the paragraphs of a text; those that are indented, or are lists, stay as they are.
---@param doc string
---@return string
local function paragraphs(doc)
  return ((doc .. "\n\n"):gsub("(.-)\n\n", function(paragraph)
    local laid_out = ("\n" .. paragraph):find "\n[ |]" or ("\n" .. paragraph):find "\n%- "
    return (laid_out and paragraph or format.wrap(paragraph, 0)) .. "\n\n"
  end):sub(1, -3))
end

---@param topic mori.help.Topic
---@return string
local function explanation(topic)
  local parts = { page.heading(topic), topic.doc ~= "" and paragraphs(topic.doc) or nil }
  for _, section in ipairs(page.sections(topic, true)) do
    local rows = {}
    for i, row in ipairs(section.rows) do
      rows[i] = { row.name .. (row.optional and "?" or ""), format.meaning(row.doc, row.type) }
    end
    parts[#parts + 1] = section.title .. ":\n" .. format.columns(rows)
  end
  return table.concat(parts, "\n\n")
end

---The topics of this name, or failing that, those whose name ends in it, or those that mention it.
---@param word string
---@return mori.help.Topic[]
local function search(word)
  local wanted, ending, mentioning, names = "." .. word:gsub(":", "."), {}, {}, {}
  for _, topic in ipairs(catalog.all()) do
    local name = "." .. topic.name:gsub(":", ".")
    if name == wanted or name == ".mori" .. wanted then
      return { topic }
    end
    ending[#ending + 1] = name:sub(-#wanted) == wanted and topic or nil
    mentioning[#mentioning + 1] = (name .. " " .. topic.doc):lower():find(word:lower(), 1, true) and topic
    local typed = topic.member or topic.class and topic.class.kind == "namespace"
    names[#names + 1] = typed and topic.name:gsub("^mori%.", "") or nil
  end
  if #mentioning + #ending == 0 then
    door.fail("nothing is called %s or mentions it; %s", door.show(word), door.suggest(word:gsub("^mori%.", ""), names))
  end
  return ending[1] and ending or mentioning
end

---@param word string
---@return string
local function about_word(word)
  local topics, rows = search(word), {}
  for i, topic in ipairs(topics) do
    rows[i] = { topic.name, page.summary(topic.doc) }
  end
  return #topics == 1 and explanation(topics[1]) or format.columns(rows)
end

---@param value any
---@return string
local function about(value)
  local class = door.class_name(value)
  if type(value) == "string" then
    return about_word(value)
  elseif class == "mori.Recipe" or class == "mori.recipes" then
    return tostring(value)
  end
  local topic = catalog.topic_of(value) or catalog.type_named(class)
  return topic and explanation(topic) or ("This is a plain Lua %s, with no help of its own."):format(type(value))
end

---Explains a function, a namespace, a recipe or the class of a value. A string is taken as a name, such as
---"heom.solve" or "Array:mean", or else is searched for. At the prompt, this is the global `help`.
---@param topic? any Left out, it lists what Mori has.
function mori.help(topic)
  io.write(about(topic == nil and mori or topic), "\n")
end
