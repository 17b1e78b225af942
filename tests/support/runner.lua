-- Runs busted inside the mori program.
package.path = "tests/?.lua;tests/?/init.lua;" .. package.path
require "busted.runner" { standalone = false, output = "tests/support/output.lua" }
