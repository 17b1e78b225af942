local mori = require "mori"
local plain = require "mori.io.plain"

local value = { t = mori.linspace(0, 1, 200), label = "a", z = mori.complex(1, 2) }
for _, path in ipairs { "a.h5", "a.csv" } do
  mori.save(path, value)
  mori.load(path)
end
mori.save("a.npy", value.t:gt(0.5))
mori.load "a.npy"
plain.decode(plain.encode(value, "value"))
