---Fitting the terms of an equation of several variables, and choosing those that the data ask for.
local correction = require "mori.langevin.several.correction"
local door = require "mori.door"
local library = require "mori.langevin.several.library"
local mori = require "mori"
local regression = require "mori.langevin.several.regression"
local sparse = require "mori.langevin.sparse"

local selection = {}

---The state turns through about this angle in a step of a simulation, and a lag takes at least so many.
local TURN_A_STEP, FEWEST_STEPS = 0.08, 2

---Where a rough polynomial is so wild that it adds to the residuals, its linear part serves better.
---@param problem mori.langevin.Problem
---@param sample mori.langevin.Sample
local function choose_guide(problem, sample)
  local linear = {}
  for k, entry in ipairs(problem.libraries.drift) do
    linear[#linear + 1] = library.degree(entry) <= 1 and k or nil
  end
  local guides, scatter = { false, {} }, {}
  for row = 1, #problem.moved do
    guides[2][row] = linear
  end
  for k, guide in ipairs(guides) do
    problem.guide = guide or nil
    local rough = regression.fit(problem, sample, nil, true)
    local seen = rough and regression.diagnose(problem, sample, rough.rows.drift)
    scatter[k] = seen and seen.scatter or 0
  end
  problem.guide = scatter[2] < scatter[1] and guides[2] or nil
end

---@param work mori.langevin.Work
local function regress(work)
  local problem, sample = work.problem, work.sample
  choose_guide(problem, sample)
  work.found = regression.first(problem, sample) --[[@as mori.langevin.Regression]] or door.fail(
    "too few samples: these terms need %d runs of %d samples, each %g after the last, with no gap. Give more, or "
      .. "fit fewer terms, as with drift = 'linear', diffusion = 'constant'.",
    regression.fewest_windows(problem, sample), problem.order + 2, sample.h)
  work.rows, work.covariances = work.found.rows, regression.covariances(problem, sample, work.found)
  if not work.step then
    local seen = regression.diagnose(problem, sample, work.rows.drift)
    local turn = math.sqrt(2 * math.min(1 - (seen and seen.persistence or 0), 1))
    work.step = sample.h / (turn > 0 and math.max(math.ceil(turn / TURN_A_STEP), FEWEST_STEPS) or FEWEST_STEPS)
  end
end

---Drops the terms of a row that the data do not ask for, and moves the rest to what they are without them.
---@param work mori.langevin.Work
---@param part mori.langevin.Part
---@param row integer
---@param needed boolean Whether the row must keep a term.
---@return boolean dropped
local function prune_row(work, part, row, needed)
  local kept, rows, covariances = work.problem.kept[part][row], work.rows[part], work.covariances[part]
  local chosen, values, covariance = sparse.select(rows[row]:take(kept),
    covariances[row]:take(kept):take(kept, { axis = 2 }), work.found.windows, needed)
  for k, position in ipairs(chosen) do
    chosen[k] = kept[position]
  end
  local pick = mori.eye(#rows[row]):take(chosen)
  rows[row], covariances[row] = values:matmul(pick), pick:transpose():matmul(covariance):matmul(pick)
  work.problem.kept[part][row] = chosen
  return #chosen < #kept
end

---Prunes each row of these parts, and says whether any term was dropped.
---@param work mori.langevin.Work
---@param parts table<mori.langevin.Part, boolean>
---@return boolean
local function prune(work, parts)
  local dropped, diagonal = false, {}
  for i = 1, #work.problem.names do
    diagonal[i * (i + 1) // 2] = true
  end
  for part, wanted in pairs(parts) do
    for row, kept in ipairs(wanted and work.problem.kept[part] or {}) do
      dropped = #kept > 0 and prune_row(work, part, row, part == "diffusion" and diagonal[row] == true) or dropped
    end
  end
  return dropped
end

---Takes the terms that no row keeps out of a library, so that they cost no more time.
---@param problem mori.langevin.Problem
---@param part mori.langevin.Part
local function shrink(problem, part)
  local entries, used, place = {}, { true }, {}
  for _, kept in ipairs(problem.kept[part]) do
    for _, k in ipairs(kept) do
      used[k] = true
    end
  end
  for k, entry in ipairs(problem.libraries[part]) do
    entries[#entries + 1] = used[k] and entry or nil
    place[k] = #entries
  end
  for _, kept in ipairs(problem.kept[part]) do
    for position, k in ipairs(kept) do
      kept[position] = place[k]
    end
  end
  problem.libraries[part] = entries
end

---Puts those terms back, with coefficients of zero.
---@param work mori.langevin.Work
---@param part mori.langevin.Part
---@param all mori.langevin.Entry[]
local function restore(work, part, all)
  local entries, covariances = work.problem.libraries[part], {}
  local spread = mori.zeros{ #entries, #all }
  for i, entry in ipairs(entries) do
    for k = 1, #all do
      spread[i][k] = all[k] == entry and 1 or 0
    end
  end
  for row, covariance in ipairs(work.covariances[part]) do
    covariances[row] = spread:transpose():matmul(covariance):matmul(spread)
  end
  work.rows[part], work.covariances[part] = work.rows[part]:matmul(spread), mori.stack(covariances)
  work.problem.libraries[part] = all
end

---Fits the terms that the regression asks for, then drops those that were only its bias. That rests on the
---errors, which hold only if the fit settles.
---@param problem mori.langevin.Problem
---@param sample mori.langevin.Sample
---@param parts table<mori.langevin.Part, boolean> Those to select from.
---@return mori.langevin.Work
function selection.fit(problem, sample, parts)
  local work = { problem = problem, sample = sample } --[[@as any]]
  local drift, diffusion = problem.libraries.drift, problem.libraries.diffusion
  regress(work)
  if prune(work, parts) then
    shrink(problem, "drift")
    shrink(problem, "diffusion")
    regress(work)
  end
  correction.apply(work)
  if work.settled then
    prune(work, parts)
  end
  restore(work, "drift", drift)
  restore(work, "diffusion", diffusion)
  return work
end

return selection
