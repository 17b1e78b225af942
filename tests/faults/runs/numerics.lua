local mori = require "mori"

local x = mori.linspace(0, 3, 8)
mori.curve_fit{ x = x, y = 2 * x, model = function(at, p) return p.a * at end, start = { a = 1 } }
mori.interpolate{ x = x, y = x * x }:integral(0, mori.linspace(0, 3, 20))
mori.integrate{ f = math.sin, from = 0, to = 1 }
