---The functions of which a drift or a diffusion is a sum.
local door = require "mori.door"
local grid = require "mori.langevin.single.grid"
local mori = require "mori"

local basis = {}

---Plain data, but for `functions`.
---@class mori.langevin.Basis
---@field kind "powers"|"harmonics"|"knots"|"functions"
---@field names string[] Of the terms.
---@field origin? number Of the powers, or the first knot.
---@field step? number Between knots.
---@field level? boolean Whether to stay level past the last knots, as a diffusion must to stay positive.
---@field period? number Of the harmonics, or of knots on a circle.
---@field functions? function[]

basis.DEGREES = { constant = 0, linear = 1, quadratic = 2, cubic = 3, quartic = 4, quintic = 5 }

---Powers are taken of x itself unless the data lie further from zero than this many times their range.
local FAR = 1

---Zero, or a round number amid data that lie far from zero.
---@param centre number
---@param range number
---@return number
function basis.origin(centre, range)
  if math.abs(centre) <= FAR * range then
    return 0
  end
  local unit = 10.0 ^ math.floor(math.log(range / 20, 10))
  return unit * ((centre / unit + 0.5) // 1)
end

---@param degree integer
---@param origin number
---@param variable? string Default "x".
---@return mori.langevin.Basis
function basis.powers(degree, origin, variable)
  local x = variable or "x"
  x = origin == 0 and x or ("(%s %s %.15g)"):format(x, origin > 0 and "-" or "+", math.abs(origin))
  local names = { "1" }
  for power = 1, degree do
    names[power + 1] = power == 1 and x or x .. "^" .. power
  end
  return { kind = "powers", names = names, origin = origin }
end

---1, then the sine and the cosine of each multiple of the angle up to `order`.
---@param order integer
---@param period number
---@param variable? string Default "x".
---@return mori.langevin.Basis
function basis.harmonics(order, period, variable)
  local names = { "1" }
  for k = 1, order do
    local angle = ("(%.4g %s)"):format(2 * math.pi * k / period, variable or "x"):gsub("^%(1 ", "(")
    names[2 * k], names[2 * k + 1] = "sin" .. angle, "cos" .. angle
  end
  return { kind = "harmonics", names = names, period = period }
end

---Cubic interpolation between values at evenly spaced knots, which goes on straight past the last,
---or round a circle of this period.
---@param count integer
---@param low number
---@param high number
---@param period? number
---@return mori.langevin.Basis
function basis.knots(count, low, high, period)
  local step = period and period / count or (high - low) / (count - 1)
  local names = {}
  for k = 1, count do
    names[k] = ("%.6g"):format(low + (k - 1) * step)
  end
  return { kind = "knots", names = names, origin = low, step = step, period = period }
end

---The basis that a user listed.
---@param list mori.langevin.Term[]
---@param role string
---@return mori.langevin.Basis
function basis.listed(list, role)
  if #list == 0 then
    door.fail("%s is an empty list. Give it a function, or a name such as 'constant'.", role)
  end
  local b = { kind = "functions", names = {}, functions = {} }
  for k, term in ipairs(list) do
    local named = type(term) == "table"
    b.names[k] = named and term[1] or ("%s%d(x)"):format(role == "drift" and "f" or "g", k)
    b.functions[k] = named and term[2] or term
  end
  return b
end

---The basis that a user named or listed.
---@param choice mori.langevin.Form
---@param role "drift"|"diffusion"
---@param g mori.langevin.Grid
---@param count mori.Array Samples in each bin.
---@return mori.langevin.Basis
function basis.chosen(choice, role, g, count)
  if type(choice) == "table" then
    return basis.listed(choice, role)
  elseif choice == "sinusoidal" then
    if not g.period then
      door.fail("%s = 'sinusoidal' is for angles. Give the period.", role)
    end
    return basis.harmonics(1, g.period)
  elseif g.winds and choice ~= "constant" then
    door.fail("%s = '%s' is not periodic, and this angle goes all the way round. Use 'sinusoidal', "
      .. "a list of periodic functions, or leave it out.", role, choice)
  end
  return basis.powers(basis.DEGREES[choice], basis.origin(grid.quantile(g, count, 0.5), g.high - g.low))
end

---A user's function at each element of a vector.
---@param f function
---@param x mori.Array
---@param name string
---@return mori.Array
function basis.sample(f, x, name)
  local values = x:totable()
  for k, at in ipairs(values) do
    local value = f(at)
    if type(value) ~= "number" or value - value ~= 0 then
      door.fail("%s gives %s at x = %g. It must give a finite number there.", name, door.show(value), at)
    end
    values[k] = value
  end
  return mori.array(values)
end

---The Catmull-Rom weight of a knot that is `distance` steps away.
---@param distance mori.Array
---@return mori.Array
local function cardinal(distance)
  local u = mori.minimum(mori.abs(distance), 2)
  return mori.where(u:lt(1), (1.5 * u - 2.5) * u * u + 1, ((2.5 - 0.5 * u) * u - 4) * u + 2)
end

---@type table<string, fun(b: mori.langevin.Basis, x: mori.Array): mori.Array>
local evaluators = {}

function evaluators.powers(b, x)
  local rows, shifted = { mori.ones(#x) }, x - b.origin
  for k = 2, #b.names do
    rows[k] = rows[k - 1] * shifted
  end
  return mori.stack(rows)
end

function evaluators.harmonics(b, x)
  local rows = { mori.ones(#x) }
  for k = 1, #b.names // 2 do
    local angle = x * (2 * math.pi * k / b.period)
    rows[2 * k], rows[2 * k + 1] = mori.sin(angle), mori.cos(angle)
  end
  return mori.stack(rows)
end

function evaluators.functions(b, x)
  local rows = {}
  for k, f in ipairs(b.functions) do
    rows[k] = basis.sample(f, x, b.names[k])
  end
  return mori.stack(rows)
end

function evaluators.knots(b, x)
  local count = #b.names
  local at, knots = (x - b.origin) / b.step, mori.linspace(0, count - 1, count):reshape{ count, 1 }
  if b.period then
    return cardinal(grid.wrap(at - knots, -count / 2, count))
  end
  local inside = at:clip(0, count - 1)
  local rows = cardinal(inside - knots)
  -- A ghost knot beyond each end, and the line beyond that, both continue the last interval.
  local below, above = cardinal(inside + 1), cardinal(inside - count)
  local beyond = b.level and 0 or at - inside
  local falling, rising = below + mori.maximum(-beyond, 0), above + mori.maximum(beyond, 0)
  rows[1] = rows[1] + below + falling
  rows[2] = rows[2] - falling
  rows[count] = rows[count] + above + rising
  rows[count - 1] = rows[count - 1] - rising
  return rows
end

---The terms at the elements of a vector, as [term][element].
---@param b mori.langevin.Basis
---@param x mori.Array
---@return mori.Array
function basis.evaluate(b, x)
  return evaluators[b.kind](b, x)
end

---The matrix R for which c R c is the sum of the squared second differences of the values c at knots.
---@param b mori.langevin.Basis
---@return mori.Array
function basis.roughness(b)
  local count = #b.names
  local differences = mori.zeros{ count, count }
  for k = 1, b.period and count or count - 2 do
    local row = differences[k]
    row[k], row[k % count + 1], row[(k + 1) % count + 1] = 1, -2, 1
  end
  return differences:transpose():matmul(differences)
end

---The matrix that turns a basis's coefficients into those that users see: of x^k, not (x - origin)^k.
---@param b mori.langevin.Basis
---@return mori.Array
function basis.expansion(b)
  local matrix = mori.eye(#b.names)
  for k = 2, b.kind == "powers" and #b.names or 0 do
    for j = 1, k - 1 do
      matrix[j][k] = (j > 1 and matrix[j - 1][k - 1] or 0) - b.origin * matrix[j][k - 1]
    end
  end
  return matrix
end

return basis
