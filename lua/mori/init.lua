local door = require "mori.door"

---@alias mori.Float number Any number, NaN and the infinities included.
---@alias mori.Positive number A finite number above 0.
---@alias mori.NonNegative number A finite number, 0 or more.
---@alias mori.Count integer A whole number, 1 or more.
---@alias mori.Index integer A position, counted from 1.
---@alias mori.Seed integer The same seed gives the same numbers, on any number of threads.
---@alias mori.Scalar mori.Float|mori.Complex A real or complex number.
---@alias mori.ArrayLike mori.Array|any[]|any[][] An array, or a nested table of numbers.
---@alias mori.OperatorLike mori.Operator|mori.ArrayLike An operator, or a square matrix.
---@alias mori.Values mori.Scalar|boolean|mori.ArrayLike A number or an array.

---A small system in a large bath: exact dynamics, reduced models, and checks of one against the other.
---@class mori
---@field op mori.op
---@field linalg mori.linalg
---@field random mori.random
local mori = door.namespace "mori"

---The version of Mori, such as "0.1.0".
mori.version = require("mori.native.runtime").version

return mori
