local layout = require "mori.plot.layout"
local mori = require "mori"

local x = mori.linspace(0, 1, 5000)
layout.page({}, {
  { { x, x, label = "line" }, { x, x, style = "points" }, { x, lower = 0, upper = x } },
  { { heat = { { 1, 2 } } } },
})
