local mori = require "mori"

local a = mori.random.normal { shape = { 20, 20 }, seed = 1 }
a:assign(a:transpose())
assert(mori.linalg.solve(a, mori.linalg.expm(a)):sort():max() > 0)
assert(#mori.linalg.eig(a) == #mori.linalg.lstsq(a, a))
assert(mori.ones(20000):sum() == 20000)
