---Whether the kicks have, in each part of the range of each variable, the size that an equation gives them.
local correction = require "mori.langevin.several.correction"
local evidence = require "mori.langevin.checks.evidence"
local mori = require "mori"
local regression = require "mori.langevin.several.regression"
local windows = require "mori.langevin.several.windows"

local kicks = {}

---The discrepancy that is tolerated in the logarithm of a variance.
local LIMIT = 0.25
---Parts are a standard deviation wide, but the outer two have no end. Those of an angle share its turn.
local PARTS = 5
local FEWEST_WINDOWS, SIMULATED_PATHS = 50, 8192

---Where a variable's first part would begin, and the width of each.
---@param variable mori.langevin.Variable
---@param sample mori.langevin.Sample
---@return number low
---@return number width
local function parts_of(variable, sample)
  if variable.period then
    return 0, variable.period / PARTS
  end
  local spread = sample.spreads[variable.name]
  return sample.centres[variable.name] - PARTS / 2 * spread, spread
end

---The variance of the residuals, from their mean size so that no outlier decides it.
---@param problem mori.langevin.Problem
---@param sample mori.langevin.Sample
---@param drift mori.Array
---@return mori.Array logarithm [moved variable][part of each variable in turn]
---@return mori.Array variance Of that; infinite where there are too few windows.
local function sizes(problem, sample, drift)
  local count, first, second, index = mori.zeros(PARTS * #problem.state), 0, 0, mori.range(0, PARTS - 1)
  for left, before in regression.residuals(problem, sample, drift) do
    local inside = {}
    for k, variable in ipairs(problem.state) do
      local x, low, width = before[variable.name], parts_of(variable, sample)
      local part = mori.floor(((variable.period and x % variable.period or x) - low) / width):clip(0, PARTS - 1)
      inside[k] = mori.where(part:reshape{ -1, 1 }:eq(index), 1, 0)
    end
    local member = mori.concat(inside, { axis = 2 })
    count = count + member:sum{ axis = 1 }
    first, second = first + left:abs():matmul(member), second + (left * left):matmul(member)
  end
  local independent = count / (problem.order * sample.lag)
  return 2 * mori.log(first / count),
    mori.where(independent:ge(FEWEST_WINDOWS), 4 * (second * count / first ^ 2 - 1) / independent, math.huge)
end

---@param model mori.langevin.System With no hidden variables.
---@param variables mori.Series[]
---@param lag integer
---@param seed integer
---@return mori.langevin.Check? check Nil if the data have no run of samples without a gap.
function kicks.check(model, variables, lag, seed)
  local order = next(model.layout.velocities) and 2 or 1
  local problem = setmetatable({ order = order }, { __index = model.layout }) --[[@as any]]
  local sample = windows.at_lag(problem, variables, lag)
  if not windows.chunks(problem, sample, 2, true)() then
    return nil
  end
  local imitation = correction.imitate(model, sample, windows.states(problem, sample, SIMULATED_PATHS), seed)
  local measured, scatter = sizes(problem, sample, model.rows.drift)
  local expected, chance = sizes(problem, imitation, model.rows.drift)
  local difference = (measured - expected):flatten()
  local check, worst = evidence.judge{ name = "shape", difference = difference,
    error = (scatter + chance):sqrt():flatten(), limit = LIMIT }
  local row, column = (worst - 1) // measured.shape[2] + 1, (worst - 1) % measured.shape[2]
  local variable = problem.state[column // PARTS + 1]
  local low, width = parts_of(variable, sample)
  return evidence.word(check,
    ("The form of the equation is off: near %s = %.3g the kicks of %s have %.2f times the model's variance"):format(
      variable.name, low + (column % PARTS + 0.5) * width, problem.moved[row], math.exp(difference[worst])),
    "The kicks have the model's size throughout the range")
end

return kicks
