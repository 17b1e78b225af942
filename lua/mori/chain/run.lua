local Path = require "mori.chain.path"
local clock = require "mori.chain.clock"
local door = require "mori.door"
local native = require "mori.native.chain"

---@class mori.chain.Chain
local Chain = door.class "mori.chain.Chain"

---The digit is the order; "verlet" has order 2 and "pefrl" 4. The last two need K = p²/2m.
---@alias mori.chain.Scheme "verlet"|"pefrl"|"blanes_moan4"|"blanes_moan6"|"rkn4"|"rkn6"

---@class mori.chain.Run
---@field time mori.Positive How long each replica runs.
---@field sample? mori.Positive The time between samples. Default: about a thousandth of `time`.
---@field beta? number Starts each replica from its own draw of exp(-beta H).
---@field start? mori.chain.Path|mori.chain.State In place of `beta`: a path to continue, or a state.
---@field replicas? mori.Count Default: those of `start`, or 1.
---@field seed? mori.Seed
---@field tol? mori.Positive The relative error in energy to stay within. Default 1e-5, unless `dt` is given.
---@field dt? mori.Positive The step, which must divide `sample`. Default: the longest that holds `tol`.
---@field scheme? mori.chain.Scheme|integer A scheme, or its order: 2, 4 or 6. Default: the cheapest.
---@field watch? mori.Index The particle whose Q and P are recorded. Default: the intruder, or the middle one.
---@field snapshots? boolean Whether to record every particle too, in `q` and `p`.

---What the engine is told about the steps. A continued run first tries the steps that it had.
---@param chain mori.chain.Chain
---@param options mori.chain.Run
---@param start mori.chain.State
---@return table
local function plan(chain, options, start)
  local run = { tol = options.tol, dt = options.dt, snapshots = options.snapshots }
  run.sample, run.samples = clock.read(options)
  if type(options.scheme) == "number" then
    run.order = options.scheme
    if run.order ~= 2 and run.order ~= 4 and run.order ~= 6 then
      door.fail("scheme = %d is no order of a scheme: use 2, 4 or 6", run.order)
    end
  elseif options.scheme or options.dt then
    run.scheme = options.scheme
  elseif start.dt and start.scheme and (chain.kinetic == "quadratic" or not start.scheme:find "^rkn") then
    local steps = run.sample / start.dt
    if math.abs(steps - (steps + 0.5) // 1) < 1e-10 * steps then
      run.dt, run.scheme, run.adapt = start.dt, start.scheme, true
    end
  end
  return run
end

---Integrates independent replicas of the chain, and records its intruder.
---@param options mori.chain.Run
---@return mori.chain.Path
function Chain:run(options)
  if not options.beta and not options.start then
    door.fail("give beta, to start from equilibrium, or a start")
  end
  local start = options.start or {}
  start = start.state or start --[[@as mori.chain.State]]
  local run, seed = plan(self, options, start), nil
  run.watch = options.watch or self:watched()
  local state
  if options.start then
    if not start.q and not start.p then
      door.fail("start has neither q nor p. Give a path of this chain, or { q = ..., p = ... }.")
    end
    state = self:complete(start, options.replicas)
  else
    seed = options.seed or math.random(0)
    state = self:equilibrium{ beta = options.beta, replicas = options.replicas, seed = seed }
  end
  local path = native.integrate(self, state, run)
  path.sample, path.echo = run.sample, self.echo
  path.times = clock.times(start.time or 0, run.sample, run.samples)
  path.state.time, path.state.dt, path.state.scheme = path.times[run.samples], path.dt, path.scheme
  path.parameters = { system = tostring(self), beta = seed and options.beta, seed = seed, watch = run.watch }
  return setmetatable(path, Path)
end
