---A fitted function of x, with its error.
local basis = require "mori.langevin.basis"
local format = require "mori.langevin.format"
local grid = require "mori.langevin.single.grid"
local mori = require "mori"

local curve = {}

---The covariance of the coefficients is `spread` times its transpose. The curves of one fit share the
---columns of `spread`, which are independent sources of error, so their correlation is kept too.
---@class mori.langevin.Curve
---@field basis mori.langevin.Basis
---@field coefficients mori.Array
---@field spread mori.Array [term][source]

---Elements that are evaluated together, which bounds the memory that the terms take.
local CHUNK = 16384
---Knots in the table that replaces a user's functions in a file.
local STORED_KNOTS = 257

---The standard error of each row of [row][source].
---@param spread mori.Array
---@return mori.Array
function curve.standard_errors(spread)
  return mori.sqrt((spread * spread):sum{ axis = 2 })
end

---@param c mori.langevin.Curve
---@param x mori.Array A vector.
---@return mori.Array
function curve.values(c, x)
  return c.coefficients:matmul(basis.evaluate(c.basis, x))
end

---How the values at x move with each source of error, as [element][source].
---@param c mori.langevin.Curve
---@param x mori.Array A vector.
---@return mori.Array
function curve.spread(c, x)
  return basis.evaluate(c.basis, x):transpose():matmul(c.spread)
end

---@param c mori.langevin.Curve
---@param x mori.Array A vector.
---@return mori.Array
function curve.errors(c, x)
  return curve.standard_errors(curve.spread(c, x))
end

---`curve.values` or `curve.errors` at a number, or at an array of any shape.
---@param quantity fun(c: mori.langevin.Curve, x: mori.Array): mori.Array
---@param c mori.langevin.Curve
---@param g mori.langevin.Grid
---@param x number|mori.ArrayLike
---@return any
function curve.at(quantity, c, g, x)
  if type(x) == "number" then
    return quantity(c, grid.place(g, mori.array{ x }))[1]
  end
  local array = mori.asarray(x)
  local flat = array:flatten()
  local result = mori.zeros(#flat)
  for first = 1, #flat, CHUNK do
    local range = { first, math.min(first + CHUNK - 1, #flat) }
    result:slice(range):assign(quantity(c, grid.place(g, flat:slice(range))))
  end
  return result:reshape(array.shape)
end

---The coefficients as users see them, and their standard errors.
---@param c mori.langevin.Curve
---@return mori.Array
---@return mori.Array
function curve.expanded(c)
  local expansion = basis.expansion(c.basis)
  return expansion:matmul(c.coefficients), curve.standard_errors(expansion:matmul(c.spread))
end

---@param c mori.langevin.Curve
---@return string
function curve.formula(c)
  return format.sum(c.basis.names, c.coefficients, curve.standard_errors(c.spread))
end

---The same curve as plain data: a user's functions become a table over the range of the data.
---@param c mori.langevin.Curve
---@param g mori.langevin.Grid
---@return mori.langevin.Curve
function curve.plain(c, g)
  if c.basis.kind ~= "functions" then
    return c
  end
  local knots = basis.knots(STORED_KNOTS, g.low, g.high, g.winds and g.period or nil)
  local x = mori.linspace(0, STORED_KNOTS - 1, STORED_KNOTS) * knots.step + g.low
  return { basis = knots, coefficients = curve.values(c, x), spread = curve.spread(c, x) }
end

return curve
