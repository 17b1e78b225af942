-- A qubit keeps its coherence for longer under a train of short pi pulses (CPMG).
local mori = require "mori"
local op = mori.op

local noise = mori.bath.drude{ lambda = 0.02, gamma = 0.2, T = 2 }
local duration, width = 20, 0.02

-- The amplitude of sx / 2 for `count` evenly spaced rectangular pulses, each of area pi.
local function pulse_train(count)
  local period = duration / count
  return function(t)
    return math.abs(t % period - period / 2) < width / 2 and math.pi / width or 0
  end
end

local figure = { xlabel = "t", ylabel = "⟨σx⟩", file = "dynamical_decoupling.png" }
for _, count in ipairs{ 0, 4, 10, 40 } do
  local run = mori.heom.solve{
    H = count > 0 and { { op.sx / 2, pulse_train(count) } } or 0 * op.sz,
    baths = { { op.sz, noise } },
    rho0 = (op.identity(2) + op.sx) / 2,
    times = mori.linspace(0, duration, 801),
    observe = { sx = op.sx },
  }
  print(("%2d pulses: <sx> ends at %.4f ± %.0e"):format(count, run.expect.sx[#run.times], run.errors.sx))
  figure[#figure + 1] = { run.times, run.expect.sx, label = count .. " pulses" }
end
mori.plot(figure)
