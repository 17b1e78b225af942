---Regression of differences on the state, with an earlier state as the instrument.
---
---Neither the kicks nor the measurement noise of a difference are correlated with an earlier state, so
---they leave no bias, as they would in least squares. What a finite lag leaves is small and smooth.
local door = require "mori.door"
local library = require "mori.langevin.library"
local mori = require "mori"
local native = require "mori.native.series"
local series = require "mori.series"

local regression = {}

---@alias mori.langevin.Part "drift"|"diffusion"|"noise"

---@class mori.langevin.Problem: mori.langevin.Layout
---@field order 1|2
---@field kept table<mori.langevin.Part, integer[][]> For each row, the entries that may differ from 0.
---@field noise? number Its standard deviation, if known.

---@class mori.langevin.Sample
---@field variables mori.Series[]
---@field lag integer

---Matrices [row][entry]. The rows of the diffusion are its lower triangle; the noise is a variance.
---@alias mori.langevin.Rows table<mori.langevin.Part, mori.Array>

---Instruments, regressors and targets, each [row][window].
---@alias mori.langevin.Relation { Z: mori.Array, X: mori.Array, T: mori.Array }

regression.PARTS = { "drift", "diffusion", "noise" }

local CHUNK = 4096
---Errors and diagnostics are taken from at most this many chunks.
local SOME_CHUNKS = 32
---Windows more than this many lags apart have independent errors.
local LAGS_A_BLOCK = 8

---The covariances of successive residuals, at lags 0 and 1, are `motion` D / h + `noise` sigma^2 / h^(2 order).
local COVARIANCES = { { motion = { 2, 0 }, noise = { 2, -1 } }, { motion = { 4 / 3, 1 / 3 }, noise = { 6, -4 } } }

---The states along the windows of one chunk, and the differences that the drift should explain.
---@param problem mori.langevin.Problem
---@param sample mori.langevin.Sample
---@param windows mori.Array [variable][offset][window]
---@return { instrument: table, states: table[], targets: mori.Array[], count: integer }
local function unpack_windows(problem, sample, windows)
  local h, second = sample.lag * sample.variables[1].dt, problem.order == 2
  local _, length, count = table.unpack(windows.shape)
  local chunk = { instrument = {}, states = {}, targets = {}, count = count }
  for i, name in ipairs(problem.names) do
    local x, period, velocity = windows[i], sample.variables[i].period, problem.moved[i]
    local rates = series.short_way(x:diff{ axis = 1 }, period) / h
    chunk.instrument[velocity] = rates[1]
    chunk.instrument[name] = x[problem.order]
    for k = 1, length - (second and 4 or 1) do
      local state, at = chunk.states[k] or {}, second and k + 3 or k + 1
      chunk.states[k], state[name] = state, x[at]
      if second then
        state[velocity] = (rates[at - 1] + rates[at]) / 2
      end
      if at < length then
        chunk.targets[k] = chunk.targets[k] or mori.zeros{ #problem.names, count }
        chunk.targets[k][i] = second and (rates[at] - rates[at - 1]) / h or rates[at]
      end
    end
  end
  return chunk
end

---Iterates over chunks whose windows hold `steps` successive differences.
---@param problem mori.langevin.Problem
---@param sample mori.langevin.Sample
---@param steps integer
---@param most? integer Chunks, spread evenly. All by default.
---@return fun(): table?
local function chunks(problem, sample, steps, most)
  local offsets, size = {}, #sample.variables[1].values
  for k = 1 - 2 * problem.order, steps do
    offsets[#offsets + 1] = k * sample.lag
  end
  local first, hop = 1, math.max(CHUNK, most and size // most or 0)
  return function()
    while first <= size do
      local windows = native.windows(sample.variables, offsets, first, math.min(CHUNK, size - first + 1))
      first = first + hop
      if windows.shape[3] > 0 then
        return unpack_windows(problem, sample, windows)
      end
    end
  end
end

---The terms of the drift over each step: at its middle or, by the trapezoidal rule, at its ends.
---@param problem mori.langevin.Problem
---@param chunk table
---@param weigh fun(terms: mori.Array): mori.Array
---@param steps integer
---@return mori.Array[]
local function over_steps(problem, chunk, weigh, steps)
  local at = {}
  for k = 1, steps + 2 - problem.order do
    at[k] = weigh(library.evaluate(problem.libraries.drift, chunk.states[k]))
    if problem.order == 1 and k > 1 then
      at[k - 1] = (at[k - 1] + at[k]) / 2
    end
  end
  return at
end

---@param problem mori.langevin.Problem
---@param chunk table
---@param drift mori.Array
---@return mori.Array[] residuals For each step, [variable][window].
local function residuals(problem, chunk, drift)
  local explained = over_steps(problem, chunk, function(terms) return drift:matmul(terms) end, #chunk.targets)
  local left = {}
  for k, target in ipairs(chunk.targets) do
    left[k] = target - explained[k]
  end
  return left
end

---@param problem mori.langevin.Problem
---@param chunk table
---@return mori.langevin.Relation
local function drift_design(problem, chunk)
  local X = over_steps(problem, chunk, function(terms) return terms end, 1)[1]
  return { Z = library.evaluate(problem.libraries.drift, chunk.instrument), X = X, T = chunk.targets[1] }
end

---Tells the diffusion from the measurement noise by how successive residuals are correlated.
---@param problem mori.langevin.Problem
---@param h number
---@param chunk table
---@param drift mori.Array
---@return table<mori.langevin.Part, mori.langevin.Relation>
local function scatter_designs(problem, h, chunk, drift)
  local n, unit = #problem.names, h ^ (2 * problem.order)
  local m, s = COVARIANCES[problem.order].motion, COVARIANCES[problem.order].noise
  local determinant = m[1] * s[2] - m[2] * s[1]
  local now, later = table.unpack(residuals(problem, chunk, drift))
  local diffusion, noise = mori.zeros{ n * (n + 1) // 2, chunk.count }, mori.zeros{ n, chunk.count }
  for i = 1, n do
    for j = 1, i do
      local same, next_to = now[i] * now[j] + later[i] * later[j], now[i] * later[j] + later[i] * now[j]
      local row = i * (i - 1) // 2 + j
      if problem.noise then
        diffusion[row] = (same / 2 - (i == j and s[1] * problem.noise ^ 2 / unit or 0)) * (h / m[1])
      else
        diffusion[row] = (s[2] * same - s[1] * next_to) * (h / (2 * determinant))
      end
      if i == j then
        noise[i] = problem.noise and problem.noise ^ 2 or (m[1] * next_to - m[2] * same) * (unit / (2 * determinant))
      end
    end
  end
  local terms, ones = problem.libraries.diffusion, mori.ones{ 1, chunk.count }
  local middle = chunk.states[3 - problem.order]
  return {
    diffusion = { Z = library.evaluate(terms, chunk.instrument), X = library.evaluate(terms, middle), T = diffusion },
    noise = { Z = ones, X = ones, T = noise },
  }
end

---@class mori.langevin.Normal
---@field ZX mori.Array
---@field TZ mori.Array

---@param sums? mori.langevin.Normal
---@param design mori.langevin.Relation
---@return mori.langevin.Normal
local function add_design(sums, design)
  local ZX, TZ = design.Z:matmul(design.X:transpose()), design.T:matmul(design.Z:transpose())
  return { ZX = sums and sums.ZX + ZX or ZX, TZ = sums and sums.TZ + TZ or TZ }
end

---The inverse of the part of ZX that is kept, with zeros for the rest.
---@param ZX mori.Array
---@param kept integer[]
---@param part string
---@return mori.Array
local function kept_inverse(ZX, kept, part)
  local pick = mori.zeros{ #kept, #ZX }
  for k, entry in ipairs(kept) do
    pick[k][entry] = 1 / math.sqrt(math.abs(ZX[entry][entry]))
  end
  if #kept == 0 then
    return 0 * ZX
  end
  local ok, inverse = pcall(mori.linalg.inv, pick:matmul(ZX):matmul(pick:transpose()))
  if not ok then
    door.fail("the terms of the %s are not finite, or cannot be told apart in these data. Is one variable a "
      .. "function of the others? Use fewer of either.", part)
  end
  return pick:transpose():matmul(inverse):matmul(pick)
end

---@class mori.langevin.Regression
---@field rows mori.langevin.Rows
---@field inverses table<mori.langevin.Part, mori.Array[]>
---@field windows integer

---@param found mori.langevin.Regression
---@param problem mori.langevin.Problem
---@param part mori.langevin.Part
---@param sums mori.langevin.Normal
local function solve(found, problem, part, sums)
  found.rows[part], found.inverses[part] = 0 * sums.TZ, {}
  for row, kept in ipairs(problem.kept[part]) do
    found.inverses[part][row] = kept_inverse(sums.ZX, kept, part)
    found.rows[part][row] = found.inverses[part][row]:matmul(sums.TZ[row])
  end
end

---@param problem mori.langevin.Problem
---@param sample mori.langevin.Sample
---@param fewest integer Windows, with fewer than which there is no estimate.
---@param quick? boolean Whether to look at only some of a long series.
---@return mori.langevin.Regression?
function regression.fit(problem, sample, fewest, quick)
  local found, sums = { rows = {}, inverses = {}, windows = 0 }, {}
  local h, most = sample.lag * sample.variables[1].dt, quick and SOME_CHUNKS or nil
  for chunk in chunks(problem, sample, 2, most) do
    sums.drift, found.windows = add_design(sums.drift, drift_design(problem, chunk)), found.windows + chunk.count
  end
  if found.windows < math.max(fewest, 1) then
    return nil
  end
  solve(found, problem, "drift", sums.drift)
  for chunk in chunks(problem, sample, 2, most) do
    for part, design in pairs(scatter_designs(problem, h, chunk, found.rows.drift)) do
      sums[part] = add_design(sums[part], design)
    end
  end
  solve(found, problem, "diffusion", sums.diffusion)
  solve(found, problem, "noise", sums.noise)
  return found
end

---The covariance of each row, from the scatter of the normal equations between blocks of windows.
---@param problem mori.langevin.Problem
---@param sample mori.langevin.Sample
---@param found mori.langevin.Regression
---@return table<mori.langevin.Part, mori.Array> covariances [row][entry][entry]
function regression.covariances(problem, sample, found)
  local scatter, used = { drift = {}, diffusion = {}, noise = {} }, 0
  for chunk in chunks(problem, sample, 2, SOME_CHUNKS) do
    local block = math.min(LAGS_A_BLOCK * problem.order * sample.lag, chunk.count, math.max(found.windows // 16, 1))
    local whole = { 1, chunk.count - chunk.count % block }
    local designs = scatter_designs(problem, sample.lag * sample.variables[1].dt, chunk, found.rows.drift)
    designs.drift, used = drift_design(problem, chunk), used + whole[2]
    for part, design in pairs(designs) do
      for row, left in ipairs(design.T - found.rows[part]:matmul(design.X)) do
        local pulls = (design.Z:slice({}, whole) * left:slice(whole)):reshape{ #design.Z, -1, block }:sum{ axis = 3 }
        scatter[part][row] = pulls:matmul(pulls:transpose()) + (scatter[part][row] or 0)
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

---What speaks for and against a lag. Each figure is that of the worst variable.
---@class mori.langevin.Diagnosis
---@field noise number The share of the residuals' variance that is measurement noise.
---@field memory number A correlation of the residuals that neither white kicks nor noise can cause.
---@field strength number The correlation between the instrument and the state.

---@param a mori.Array
---@param b mori.Array
---@return number
local function correlation(a, b)
  a, b = a - a:mean(), b - b:mean()
  return a:matmul(b) / math.sqrt(a:matmul(a)) / math.sqrt(b:matmul(b))
end

---@param problem mori.langevin.Problem
---@param sample mori.langevin.Sample
---@param drift mori.Array
---@return mori.langevin.Diagnosis?
function regression.diagnose(problem, sample, drift)
  local lagged, strengths, count = 0, mori.zeros(#problem.names), 0
  for chunk in chunks(problem, sample, problem.order + 2, SOME_CHUNKS) do
    local left = mori.stack(residuals(problem, chunk, drift))
    lagged, count = lagged + (left * left[1]):sum{ axis = 3 }, count + chunk.count
    for i, name in ipairs(problem.moved) do
      local strength = correlation(chunk.instrument[name], chunk.states[1][name])
      strengths[i] = strengths[i] + (strength == strength and strength * chunk.count or 0)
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
    strength = strengths:min() / count }
end

---States that the data went through, as many as are asked for, spread evenly and repeated if need be.
---@param problem mori.langevin.Problem
---@param sample mori.langevin.Sample
---@param count integer
---@return table<string, mori.Array>
function regression.states(problem, sample, count)
  local parts = {}
  for chunk in chunks(problem, sample, 2, SOME_CHUNKS) do
    for name, values in pairs(chunk.states[1]) do
      parts[name] = parts[name] or {}
      table.insert(parts[name], values)
    end
  end
  local states = {}
  for name, list in pairs(parts) do
    local all = mori.concat(list)
    states[name] = all:take(mori.round(mori.linspace(1, #all, count)))
  end
  return states
end

return regression
