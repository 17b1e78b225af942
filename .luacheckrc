std = "lua54"
max_line_length = 120
files["tests"] = { std = "lua54+busted" }
-- Annotations of native functions have no bodies.
files["lua/mori/native"] = { unused = false, unused_args = false }
-- Such a file adds its members to a table that others read.
files["lua"] = { ignore = { "241", "212/self" } }
