---Regression of differences on the state, weighted by the state just before them.
---
---The kicks and the measurement noise of a difference are correlated with that state in a known way, so
---their part is taken off, window by window. What a finite lag leaves is a small and smooth bias.
local door = require "mori.door"
local library = require "mori.langevin.several.library"
local mori = require "mori"
local windows = require "mori.langevin.several.windows"

local regression = {}

---@alias mori.langevin.Part "drift"|"diffusion"|"noise"

---@class mori.langevin.Problem: mori.langevin.Layout
---@field order 1|2
---@field kept table<mori.langevin.Part, integer[][]> For each row, the entries that may differ from 0.
---@field guide? integer[][] The entries of the rough drift, if they are not those that are kept.
---@field noise? number Its standard deviation, if known.

---Matrices [row][entry]. The rows of the diffusion are its lower triangle; the noise is a variance.
---@alias mori.langevin.Rows table<mori.langevin.Part, mori.Array>

---The normal equations are the sums over windows of Z (T[row] - rows[row] X) - slopes[j] shared[row][j].
---@class mori.langevin.Relation
---@field Z mori.Array [entry][window]
---@field X mori.Array [entry][window]
---@field T mori.Array [row][window]
---@field slopes? mori.Array[] Of Z along each variable.
---@field shared? mori.Array[] For each variable, its covariance with T that is not drift.

regression.PARTS = { "drift", "diffusion", "noise" }

---Windows more than this many lags apart have independent errors.
local LAGS_A_BLOCK = 8
---In standard deviations: where a state's weight halves, and the most that a drift explains.
local OUTLYING, FURTHEST = 3, 4
local WINDOWS_A_TERM = 10
local SLOPE_STEP = 1e-6

---For each order, in units of D / h and of sigma^2 / h^(2 order): the covariances of a residual with
---itself, with the next, and with the state before it over h.
local COVARIANCES = {
  { motion = { 2, 0, 0 }, noise = { 2, -1, -1 } },
  { motion = { 4 / 3, 1 / 3, 1 / 3 }, noise = { 6, -4, -3 } },
}

---A step dt of the stepper moves a position by the velocity amid it, which scatters it by D dt^3 / 3 more than
---the equation does. That random walk would pass for measurement noise, unless it is counted as motion.
---@param order 1|2
---@param step? number As a share of h.
---@return number[]
local function motion_covariances(order, step)
  local m, walk = COVARIANCES[order].motion, order == 2 and (step or 0) ^ 2 / 3 or 0
  return { m[1] + 2 * walk, m[2] - walk, m[3] - walk }
end

---Weights that fall off for outlying states, lest a few of those decide the fit.
---@param problem mori.langevin.Problem
---@param sample mori.langevin.Sample
---@param state mori.langevin.State
---@return mori.Array
local function weights(problem, sample, state)
  local sum = mori.ones(#state[problem.names[1]])
  for _, variable in ipairs(problem.state) do
    if not variable.period then
      local z = (state[variable.name] - sample.centres[variable.name]) / (OUTLYING * sample.spreads[variable.name])
      z = z * z
      sum = sum + z * z
    end
  end
  return 1 / sum
end

---The terms of the drift over each difference: amid it or, by the trapezoidal rule, at its ends.
---@param problem mori.langevin.Problem
---@param chunk mori.langevin.Chunk
---@param steps integer
---@return mori.Array[]
local function drift_terms(problem, chunk, steps)
  local at = {}
  for k = 1, steps + 2 - problem.order do
    at[k] = library.evaluate(problem.libraries.drift, chunk.states[k])
    if problem.order == 1 and k > 1 then
      at[k - 1] = (at[k - 1] + at[k]) / 2
    end
  end
  return at
end

---At an outlying state a polynomial can be wild, so it may not explain more than a difference ever needs.
---@param chunk mori.langevin.Chunk
---@param terms mori.Array[]
---@param drift mori.Array
---@return mori.Array[] residuals For each step, [variable][window].
local function residuals(chunk, terms, drift)
  local first, left = chunk.targets[1], {}
  local reach = FURTHEST * mori.sqrt((first * first):mean{ axis = 2 }):reshape{ -1, 1 }
  for k, target in ipairs(chunk.targets) do
    left[k] = target - drift:matmul(terms[k]):clip(-reach, reach)
  end
  return left
end

---Tells the diffusion from the measurement noise by how successive residuals are correlated.
---@param problem mori.langevin.Problem
---@param sample mori.langevin.Sample
---@param now mori.Array
---@param later mori.Array
---@return mori.Array diffusion [row][window]
---@return mori.Array noise
---@return mori.Array[] shared
local function local_scatter(problem, sample, now, later)
  local h = sample.h
  local n, count, unit = #now, now.shape[2], h ^ (2 * problem.order)
  local m, s = motion_covariances(problem.order, sample.step), COVARIANCES[problem.order].noise
  local determinant = 2 * (m[1] * s[2] - m[2] * s[1])
  local diffusion, noise, shared = mori.zeros{ n * (n + 1) // 2, count }, mori.zeros{ n, count }, {}
  for i = 1, n do
    shared[i] = mori.zeros{ n, count }
    for j = 1, i do
      local same, next_to = now[i] * now[j] + later[i] * later[j], now[i] * later[j] + later[i] * now[j]
      local blur = i ~= j and 0 or problem.noise and problem.noise ^ 2 / unit
        or (m[1] * next_to - m[2] * same) / determinant
      local D = (same / 2 - s[1] * blur) * (h / m[1])
      diffusion[i * (i - 1) // 2 + j], shared[i][j] = D, m[3] * D + s[3] * h * blur
      shared[j][i] = shared[i][j]
      noise[i] = i == j and blur * unit or 0
    end
  end
  return diffusion, noise, shared
end

---@param problem mori.langevin.Problem
---@param sample mori.langevin.Sample
---@param chunk mori.langevin.Chunk
---@param guess? mori.Array A drift, whose residuals tell the kicks and the noise. Without it they are ignored.
---@return table<mori.langevin.Part, mori.langevin.Relation>
local function relations(problem, sample, chunk, guess)
  local before, w = chunk.before, weights(problem, sample, chunk.before)
  local X = drift_terms(problem, chunk, guess and 2 or 1)
  local drift = { Z = library.evaluate(problem.libraries.drift, before) * w, X = X[1], T = chunk.targets[1],
    slopes = {} }
  if not guess then
    return { drift = drift }
  end
  for j, name in ipairs(problem.moved) do
    local step, x = SLOPE_STEP * sample.spreads[name], before[name]
    before[name] = x + step
    local moved = library.evaluate(problem.libraries.drift, before) * weights(problem, sample, before)
    drift.slopes[j], before[name] = (moved - drift.Z) / step, x
  end
  local terms, left = problem.libraries.diffusion, residuals(chunk, X, guess)
  local diffusion, noise, shared = local_scatter(problem, sample, left[1], left[2])
  drift.shared = shared
  return {
    drift = drift,
    diffusion = { Z = library.evaluate(terms, before) * w,
      X = library.evaluate(terms, chunk.states[3 - problem.order]), T = diffusion },
    noise = { Z = w:reshape{ 1, -1 }, X = mori.ones{ 1, chunk.count }, T = noise },
  }
end

---@param sums { ZX: any, TZ: any }
---@param relation mori.langevin.Relation
local function add(sums, relation)
  sums.ZX = sums.ZX + relation.Z:matmul(relation.X:transpose())
  sums.TZ = sums.TZ + relation.T:matmul(relation.Z:transpose())
  for j, slope in ipairs(relation.slopes or {}) do
    sums.TZ = sums.TZ - relation.shared[j]:matmul(slope:transpose())
  end
end

---The inverse of the part of ZX that is kept, with zeros for the rest.
---@param ZX mori.Array
---@param kept integer[]
---@param part string
---@return mori.Array
local function kept_inverse(ZX, kept, part)
  if #kept == 0 then
    return 0 * ZX
  end
  local pick = mori.zeros{ #kept, #ZX }
  for k, entry in ipairs(kept) do
    pick[k][entry] = 1 / math.sqrt(math.abs(ZX[entry][entry]))
  end
  local scaled = pick:matmul(ZX):matmul(pick:transpose())
  local inverse, rank = nil, 0
  if scaled:isfinite():all() then
    inverse, rank = mori.linalg.lstsq(scaled, mori.eye(#kept), 1e-12)
  end
  if rank < #kept then
    door.fail("the terms of the %s are not finite, or cannot be told apart in these data. Is one variable a "
      .. "function of the others? Use fewer of either.", part)
  end
  return pick:transpose():matmul(inverse --[[@as mori.Array]]):matmul(pick)
end

---@class mori.langevin.Regression
---@field rows mori.langevin.Rows
---@field inverses table<mori.langevin.Part, mori.Array[]>
---@field guess? mori.Array The drift whose residuals were taken.
---@field windows integer

---@param problem mori.langevin.Problem
---@param sample mori.langevin.Sample
---@param guess? mori.Array A drift near the truth. Without it, only a rough drift is found.
---@param some? boolean Whether to look at only some of a long series.
---@return mori.langevin.Regression? found Nil if there are too few windows.
function regression.fit(problem, sample, guess, some)
  local found, sums = { rows = {}, inverses = {}, guess = guess, windows = 0 }, {}
  for chunk in windows.chunks(problem, sample, 2, some) do
    found.windows = found.windows + chunk.count
    for part, relation in pairs(relations(problem, sample, chunk, guess)) do
      sums[part] = sums[part] or { ZX = 0, TZ = 0 }
      add(sums[part], relation)
    end
  end
  if found.windows < regression.fewest_windows(problem, sample) then
    return nil
  end
  for part, sum in pairs(sums) do
    found.rows[part], found.inverses[part] = 0 * sum.TZ, {}
    for row, kept in ipairs(not guess and problem.guide or problem.kept[part]) do
      found.inverses[part][row] = kept_inverse(sum.ZX, kept, part)
      found.rows[part][row] = found.inverses[part][row]:matmul(sum.TZ[row])
    end
  end
  return found
end

---A fit that needs no guess.
---@param problem mori.langevin.Problem
---@param sample mori.langevin.Sample
---@param some? boolean
---@return mori.langevin.Regression?
function regression.first(problem, sample, some)
  local rough = regression.fit(problem, sample, nil, true) or not some and regression.fit(problem, sample) or nil
  return rough and regression.fit(problem, sample, rough.rows.drift, some)
end

---@param problem mori.langevin.Problem
---@param sample mori.langevin.Sample
---@return integer
function regression.fewest_windows(problem, sample)
  return WINDOWS_A_TERM * sample.lag * (#problem.libraries.drift + #problem.libraries.diffusion)
end

---What each block of windows adds to the normal equations of a row, as [entry][block].
---@param relation mori.langevin.Relation
---@param row integer
---@param coefficients mori.Array
---@param block integer
---@return mori.Array
local function pulls(relation, row, coefficients, block)
  local terms = relation.Z * (relation.T[row] - coefficients:matmul(relation.X))
  for j, slope in ipairs(relation.slopes or {}) do
    terms = terms - slope * relation.shared[j][row]
  end
  return terms:slice({}, { 1, terms.shape[2] // block * block }):reshape{ #terms, -1, block }:sum{ axis = 3 }
end

---The covariance of each row, from the scatter of the normal equations between blocks of windows.
---@param problem mori.langevin.Problem
---@param sample mori.langevin.Sample
---@param found mori.langevin.Regression
---@return table<mori.langevin.Part, mori.Array> covariances [row][entry][entry]
function regression.covariances(problem, sample, found)
  local scatter, used = { drift = {}, diffusion = {}, noise = {} }, 0
  for chunk in windows.chunks(problem, sample, 2, true) do
    local block = math.min(LAGS_A_BLOCK * problem.order * sample.lag, chunk.count, math.max(found.windows // 16, 1))
    used = used + chunk.count // block * block
    for part, relation in pairs(relations(problem, sample, chunk, found.guess)) do
      for row, coefficients in ipairs(found.rows[part]) do
        local each = pulls(relation, row, coefficients, block)
        scatter[part][row] = each:matmul(each:transpose()) + (scatter[part][row] or 0)
      end
    end
  end
  for part, rows in pairs(scatter) do
    for row, inverse in ipairs(found.inverses[part]) do
      rows[row] = inverse:matmul(rows[row]):matmul(inverse:transpose()) * (found.windows / used)
    end
    scatter[part] = mori.stack(rows)
  end
  return scatter
end

---The residuals of a drift over one lag, with the state before each, for some of the windows.
---@param problem mori.langevin.Problem
---@param sample mori.langevin.Sample
---@param drift mori.Array
---@return fun(): mori.Array?, mori.langevin.State? iterator The residuals are [variable][window].
function regression.residuals(problem, sample, drift)
  local chunks = windows.chunks(problem, sample, 2, true)
  return function()
    local chunk = chunks()
    if chunk then
      return residuals(chunk, drift_terms(problem, chunk, 2), drift)[problem.order], chunk.before
    end
  end
end

---What speaks for and against a lag. Each figure is that of the worst variable.
---@class mori.langevin.Diagnosis
---@field noise number The share of the residuals' variance that is measurement noise.
---@field memory number A correlation of the residuals that neither white kicks nor noise can cause.
---@field scatter number The logarithm of the product of the residuals' variances.
---@field persistence number The correlation of the state, or its velocity, over one lag.

---@param problem mori.langevin.Problem
---@param sample mori.langevin.Sample
---@param drift mori.Array
---@return mori.langevin.Diagnosis?
function regression.diagnose(problem, sample, drift)
  local lagged, products, count = 0, mori.zeros{ 2, #problem.names }, 0
  for chunk in windows.chunks(problem, sample, problem.order + 2, true) do
    local left = mori.stack(residuals(chunk, drift_terms(problem, chunk, #chunk.targets), drift))
    lagged, count = lagged + (left * (left[1] * weights(problem, sample, chunk.before))):sum{ axis = 3 },
      count + chunk.count
    for i, name in ipairs(problem.moved) do
      local now = chunk.before[name] - sample.centres[name]
      local later = problem.order == 1 and chunk.states[2][name] - sample.centres[name]
        or now + chunk.targets[1][i] * sample.h
      products[1][i], products[2][i] = products[1][i] + now:matmul(later), products[2][i] + now:matmul(now)
    end
  end
  if count == 0 then
    return nil
  end
  local m, s = COVARIANCES[problem.order].motion, COVARIANCES[problem.order].noise
  local rho = lagged / lagged[1]
  local share = (rho[2] - m[2] / m[1]) / (s[2] / s[1] - m[2] / m[1])
  local excess = mori.maximum(mori.abs(rho[problem.order + 2]), rho[2] - m[2] / m[1])
  return { noise = share:max(), memory = excess:max() - 3 * math.sqrt(problem.order * sample.lag / count),
    scatter = mori.log(lagged[1]):sum(), persistence = (products[1] / products[2]):min() }
end

return regression
