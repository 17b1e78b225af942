local mori = require "mori"
local rotator = require "mori.langevin.rotator"

---A probe of unit inertia, bound to a heavy cage; both are at one temperature. Times are in seconds.
local FRICTION, STIFFNESS, CAGE_INERTIA, CAGE_FRICTION, TEMPERATURE = 100, 16000, 2000, 100, 0.5

---@param coefficients table<string, number>
---@param inertia number
---@return mori.langevin.Product[]
local function linear(coefficients, inertia)
  local terms = {}
  for _, name in ipairs{ "theta", "theta0", "omega", "omega0" } do
    terms[#terms + 1] = { (coefficients[name] or 0) / inertia, { of = name, power = 1 } }
  end
  return terms
end

local STAND_IN = {
  about = "a probe bound to a slow, heavy cage",
  start = { theta = 0, omega = 0, theta0 = 0, omega0 = 0 },
  drift = {
    theta = linear({ omega = 1 }, 1),
    omega = linear({ omega = -FRICTION, theta = -STIFFNESS, theta0 = STIFFNESS }, 1),
    theta0 = linear({ omega0 = 1 }, 1),
    omega0 = linear({ omega0 = -CAGE_FRICTION, theta = STIFFNESS, theta0 = -STIFFNESS }, CAGE_INERTIA),
  },
  diffusion = { omega = TEMPERATURE * FRICTION, omega0 = TEMPERATURE * CAGE_FRICTION / CAGE_INERTIA ^ 2 },
  discard = 100,
}

---The steepest slope of the logarithm of the displacement over an octave, beyond a time.
---@param curves mori.langevin.RotatorCurves
---@param from number
---@return number
local function steepest(curves, from)
  local times, msd, slope = curves.times, curves.msd, 0
  for k = times:lt(from):sum() + 1, #times do
    local later = times:lt(2 * times[k]):sum() + 1
    if later <= #times then
      slope = math.max(slope, math.log(msd[later] / msd[k]) / math.log(times[later] / times[k]))
    end
  end
  return slope
end

local parameters = rotator.parameters(1000)
table.insert(parameters, { "widths", nil, "Widths of the running average to try. By default, all.",
  type = "mori.Positive[]" })

return mori.recipe{
  name = "rotator_dense",
  about = "A blade in a cold granular liquid: a slow variable gives the cage and the superdiffusion (Fig. 9).",
  parameters = parameters,
  run = function(p, out)
    local angles = rotator.angles(p, out, STAND_IN)
    local single = mori.langevin.memory{ series = angles, order = 2, hidden = 0 }
    local single_verdict = single:validate{ seed = p.seed }
    out:print(("One equation for the angular velocity:\n%s\n"):format(single_verdict))

    local scan = mori.langevin.scan{ series = angles, order = 2, widths = p.widths }
    local models = { { single, label = "one variable" } }
    out:print("     width   mismatch of the mean square displacement")
    for k, model in ipairs(scan) do
      out:print(("%10.4g   %.3f%s"):format(model.width, model.mismatch, model == scan.best and "   (best)" or ""))
      if model == scan.best or scan[k + 4] == scan.best then
        table.insert(models, model == scan.best and 2 or #models + 1,
          { model, label = ("σ = %.3g"):format(model.width) })
      end
    end
    local verdict = scan.best:validate{ seed = p.seed }
    out:print(("\nWith the slow variable x0:\n%s\n%s"):format(scan.best, verdict))

    local data, drawn = rotator.draw(p, out, "fig9", angles, models)
    local exponents = { data = steepest(data, scan.best.width), model = steepest(drawn[2], scan.best.width) }
    out:print(("Beyond the cage, the displacement grows as fast as t^%.2f in the data and t^%.2f in the model."):format(
      exponents.data, exponents.model))
    return { simulated = not p.file, single_verdict = single_verdict, model = scan.best, verdict = verdict,
      widths = scan.widths, mismatches = scan.mismatches, exponents = exponents, data = data, curves = drawn[2] }
  end,
}
