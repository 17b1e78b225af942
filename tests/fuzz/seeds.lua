-- Writes the first inputs of every target, each in a folder of its name: seeds.lua FOLDER
local mori = require "mori"
local plain = require "mori.io.plain"

local folder = arg[1]

local function write(target, inputs)
  for i, bytes in ipairs(inputs) do
    require("mori.io.files").write(("%s/%s/seed%d"):format(folder, target, i), bytes)
  end
end

local function npy(header, data)
  return "\x93NUMPY\1\0" .. string.pack("<s2", header) .. data
end

write("number", { "-1.5e-300", "9007199254740993", "1'234.5", "\u{2212}1\u{a0}000,5", "1.5D+3", "1.25-100",
  "-Infinity" })
write("lzf", { "\2abc\x20\2\xe0\9\0" })
write("text", {
  "Title\n# note\nt,x\ns,nm\n0,1.5\n1,NA\n,\n2,-3e-4\n",
  '\u{feff}sep=;\r\n"a";"b ""c""\r\nd";\r\nx;1.234,5;\r\ny;0,5;\r\n',
  "# t (s)  x\n 1.0D0\t2 # late\n\n 3 nan\n",
  "x\n1,5\n\n-0,25\n#N/A",
  "\xff\xfe1\0\t\0002\0\n\0",
  ("1.50e+00|2.50e+00\n"):rep(9) .. "1.50e+00|2.5",
})
write("npy", {
  npy("{'descr': '>c8', 'fortran_order': True, 'shape': (2, 1), }", ("\1"):rep(16)),
  npy("{'descr': [('t', '<f2'), ('ok', '|b1'), ('n', '<i4')], 'fortran_order': False, 'shape': (2,), }",
    ("\1"):rep(14)),
})
local value = { 1, 2.5, "text", z = mori.complex(1, 2), [true] = false, a = mori.zeros { 2, 1 }:gt(0), H = mori.op.sy }
write("packing", { plain.encode(value, "value"), plain.encode(mori.zeros { 2, 2 }, "value") })
mori.sweep { points = { 1, 2 }, run = function() return value end, store = folder .. "/store/seed1" }
