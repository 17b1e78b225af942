---@meta mori.schema
-- What the build reads from the annotations. The build supplies this module.

---A parameter, a returned value, a field or an alias.
---@class mori.schema.Entry
---@field name? string
---@field type string As it is written.
---@field optional? boolean
---@field doc string
---@field module? string Where a field is declared.
---@field hidden? boolean Whether a field is private.

---A function or value of a namespace or class.
---@class mori.schema.Member
---@field name string
---@field module string Where it is defined.
---@field doc string
---@field hidden? boolean Whether it is private or a metamethod.
---@field native? boolean Whether its body is the function of that name in a native module.
---@field method? boolean Whether it is called with a colon.
---@field params? mori.schema.Entry[] Absent for a value.
---@field returns? mori.schema.Entry[]

---@class mori.schema.Class
---@field name string
---@field doc string
---@field kind "namespace"|"object"|"options"
---@field module? string Where a namespace or class of objects is first declared.
---@field parents string[]
---@field fields mori.schema.Entry[] In the order of the source.
---@field members table<string, mori.schema.Member>
---@field order string[] The names of the members, in the order of the source.

---@class mori.Schema
---@field classes table<string, mori.schema.Class>
---@field aliases table<string, mori.schema.Entry>
---@field modules string[] Every module of the library.
local schema = {}

return schema
