local door = require "mori.door"
local native = require "mori.native.random"

---Arrays of random numbers.
---@class mori.random
local random = door.namespace "mori.random"

---@class mori.random.Draw
---@field shape mori.Shape
---@field seed? mori.Seed By default drawn from `math.random`.
---@field stream? integer One seed has many independent streams. 0 by default.

---@class mori.random.Permutation
---@field count mori.Count
---@field seed? mori.Seed By default drawn from `math.random`.

---@param options mori.random.Draw
---@param normal boolean
---@return mori.Array
local function draw(options, normal)
  return native.draw(options.shape, options.seed or math.random(0), options.stream or 0, normal)
end

---Numbers that are uniform between 0 and 1, and never equal to either.
---@param options mori.random.Draw
---@return mori.Array
function random.uniform(options)
  return draw(options, false)
end

---Normal numbers of mean 0 and variance 1.
---@param options mori.random.Draw
---@return mori.Array
function random.normal(options)
  return draw(options, true)
end

---The numbers from 1 to `count` in random order.
---@param options mori.random.Permutation
---@return mori.Array
function random.permutation(options)
  return draw({ shape = options.count, seed = options.seed }, false):argsort()
end
