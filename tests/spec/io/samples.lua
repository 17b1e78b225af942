-- Scratch files, and a strict comparison of data, for the specs of files and sweeps.
local mori = require "mori"

local samples = {}

function samples.write(path, bytes)
  local file <close> = assert(io.open(path, "wb"))
  file:write(bytes)
  return path
end

function samples.read(path)
  local file <close> = assert(io.open(path, "rb"))
  return file:read "a"
end

-- Text that is the same only for the same types, classes and bits.
function samples.canonical(value)
  local class = getmetatable(value)
  local name = type(class) == "table" and class.__name or ""
  if math.type(value) == "float" then
    return value ~= value and "nan" or ("%a"):format(value)
  elseif name == "mori.Complex" then
    return samples.canonical { re = value.re, im = value.im }
  elseif type(value) == "userdata" then
    local array = mori.asarray(value)
    return name .. array.type .. table.concat(array.shape, "x") .. samples.canonical(array:totable())
  elseif type(value) ~= "table" then
    return type(value) == "function" and "function" or ("%q"):format(value)
  end
  local entries = {}
  for key, item in next, value do
    entries[#entries + 1] = samples.canonical(key) .. "=" .. samples.canonical(item)
  end
  table.sort(entries)
  return name .. "{" .. table.concat(entries, ",") .. "}"
end

local function pick(...)
  return (select(math.random(select("#", ...)), ...))
end

local function random_leaf(kind)
  local x = math.random() * 10.0 ^ math.random(-5, 5) + 0.5 ^ 20
  return ({
    x,
    math.random(-9, 9),
    pick(0 / 0, math.huge, math.mininteger, math.maxinteger, x),
    pick(true, false),
    pick("", "text", "β²", "a\0b", "\xff"),
    mori.complex(x, -x),
    mori.array { x, 2 * x },
    mori.array { { x, mori.complex(1, x) } },
    mori.array { 1, 2, 3 }:gt(x),
    mori.op.sy * x,
  })[kind]
end

-- A maker of random values that all have one random form, but for an odd one now and then.
function samples.random_form(depth)
  local choice = depth > 0 and math.random(3) or 1
  if choice == 1 then
    local kind = math.random(10)
    return function() return random_leaf(math.random(8) == 1 and math.random(10) or kind) end
  end
  local makers, item = {}, samples.random_form(depth - 1)
  for i = 1, math.random(0, 3) do
    local key = choice == 2 and i or pick("x", "y", "1", 1, 7, 0.5, true, "a/b", "a_b", ".", "", "mori_parameters")
    makers[key] = choice == 2 and item or samples.random_form(depth - 1)
  end
  return function()
    local value = {}
    for key, make in pairs(makers) do
      value[key] = make()
    end
    return value
  end
end

return samples
