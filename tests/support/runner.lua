-- Runs busted inside the mori program.
package.path = "tests/?.lua;tests/?/init.lua;" .. package.path
package.cpath = os.getenv("MORI_PROGRAM"):gsub("mori$", "tests/?.so;") .. package.cpath
require "busted.runner" { standalone = false, output = "tests/support/output.lua" }
