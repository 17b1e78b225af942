local mori = require "mori"
local rotator = require "mori.langevin.rotator"

---Seconds, and (radians a second)^2.
local TAU, VARIANCE = 0.05, 4

local STAND_IN = {
  about = ("a Brownian rotor that relaxes in %g s"):format(TAU),
  start = { theta = 0, omega = 0 },
  drift = { theta = { { 1, { of = "omega", power = 1 } } }, omega = { { -1 / TAU, { of = "omega", power = 1 } } } },
  diffusion = { omega = VARIANCE / TAU },
  discard = 20 * TAU,
}

return mori.recipe{
  name = "rotator_dilute",
  about = "A blade in a granular gas: one Langevin equation for its angular velocity (Fig. 8).",
  parameters = rotator.parameters(300),
  run = function(p, out)
    local angles = rotator.angles(p, out, STAND_IN)
    local model = mori.langevin.memory{ series = angles, order = 2, hidden = 0 }
    local verdict = model:validate{ seed = p.seed }
    local tau, c = 1 / model.friction, math.sqrt(2 * model.coefficients.diffusion.v.v[1])
    out:print(("omega' = -omega / tau + c eta, with tau = %.4g and c = %.4g\n%s\n%s"):format(tau, c, model, verdict))
    local data, drawn = rotator.draw(p, out, "fig8", angles, { { model, label = "Langevin equation" } })
    return { simulated = not p.file, tau = tau, c = c, model = model, verdict = verdict, data = data,
      curves = drawn[1] }
  end,
}
