local mori = require "mori"
local near = require("support").near

local bath, heom, op = mori.bath, mori.heom, mori.op

-- Under f(t) sx / 2 alone, <sz> is the cosine of the area under f.
local function final_sz(drive, duration)
  drive[1] = op.sx / 2
  local run = heom.solve{ H = { drive }, rho0 = { 1, 0 }, times = { 0, duration }, tol = 1e-7 }
  return (op.sz * run.rho[2]):trace().re
end

describe("a drive", function()
  it("turns a spin as the rotating frame says, within the estimated error", function()
    local omega, rabi, times = 7, 0.8, mori.linspace(0, 40, 201)
    local run = heom.solve{
      H = {
        omega / 2 * op.sz,
        { rabi / 2 * op.sx, function(t) return math.cos(omega * t) end },
        { rabi / 2 * op.sy, function(t) return math.sin(omega * t) end },
      },
      rho0 = { 1, 0 }, times = times, observe = { sz = op.sz }, tol = 1e-6,
    }
    near(mori.cos(rabi * times), run.expect.sz, run.errors.sz)
  end)

  it("is not stepped over when it is short", function()
    local function rectangle(t) return t >= 61.3 and t < 61.31 and 100 or 0 end
    local function gaussian(t) return math.exp(-((t - 47.1) / 1e-3) ^ 2) / 1e-3 end
    near(math.cos(1), final_sz({ [2] = rectangle }, 100), 1e-7)
    near(math.cos(math.sqrt(math.pi)), final_sz({ [2] = gaussian }, 100), 1e-7)
  end)

  local width, exp = 1e-4, math.exp
  local train = { starts = { 12.3, 45.6, 78.9 } }
  function train:at(t)
    local sum = 0
    for _, start in ipairs(self.starts) do
      sum = sum + (t >= start and t < start + width and 1 / width or 0)
    end
    return sum
  end
  for name, case in pairs{
    rectangle = { 1, function(t) return math.abs(t - 61.3) < width / 2 and 1 / width or 0 end },
    Gaussian = { math.sqrt(math.pi), function(t) return exp(-((t - 47.1) / width) ^ 2) / width end },
    sech = { math.pi, function(t) return 1 / mori.cosh((t - 47.1) / width) / width end },
    triangle = { 1, function(t) return math.max(0, 1 - math.abs(t - 3.7) / width) / width end },
    ["train from a table"] = { 3, function(t) return train:at(t) end },
    ["periodic train"] = { 4, function(t) return (t + 7) % 25 < width and 1 / width or 0 end },
    ["bump on a wave"] = {
      math.sin(100) + 2,
      function(t) return math.cos(t) + (mori.tanh((t - 9) / width) - mori.tanh((t - 9) / width - 1)) / width end,
    },
  } do
    it("is found in its code at 1e-6 of the run: " .. name, function()
      near(math.cos(case[1]), final_sz({ [2] = case[2] }, 100), 2e-7)
    end)
  end

  it("never sees anything but numbers in its own variables", function()
    local seen, latest = {}, 0
    final_sz({ [2] = function(t)
      seen[type(t)], seen.last, latest = true, t, math.max(latest, t)
      return 1
    end }, 1)
    assert.is_nil(seen.table)
    near(1, latest, 1e-9)
  end)

  it("whose code cannot be followed is probed, and found from its breaks however short", function()
    local function opaque(t) return tonumber(("%a"):format(t)) end
    local function pulse(t) return math.exp(-((opaque(t) - 0.7) / 2e-5) ^ 2) / 2e-5 end
    near(math.cos(math.sqrt(math.pi)), final_sz({ [2] = pulse }, 1), 1e-6)
    local function spike(t) return math.exp(-((opaque(t) - 0.7) / 1e-8) ^ 2) / 1e-8 end
    near(math.cos(math.sqrt(math.pi)), final_sz({ [2] = spike, breaks = { 0.7 } }, 1), 1e-6)
  end)

  it("may jump and have kinks", function()
    local function f(t) return t < 1.234 and math.sin(t) or math.abs(t - 2) end
    near(math.cos(1 - math.cos(1.234) + 0.766 ^ 2 / 2 + 0.5), final_sz({ [2] = f }, 3), 1e-7)
  end)

  it("is interpolated between samples as asked, and is zero beyond them", function()
    local times, values = { 1, 1.001, 1.003, 1.004 }, { 0, 500, 250, 0 }
    near(math.cos(1.25), final_sz({ times = times, values = values, interpolation = "step" }, 50), 1e-7)
    near(math.cos(1.125), final_sz({ times = times, values = values, interpolation = "linear" }, 50), 1e-7)
    near(math.cos(4), final_sz({ times = { 0, 1, 2, 3 }, values = { 0, 1, 8, 27 } }, 2), 1e-7)
  end)

  it("that is constant acts like a part of H", function()
    local function solve(H)
      return heom.solve{
        H = H, baths = { { op.sz, bath.drude{ lambda = 0.3, gamma = 2, T = 1 } } }, rho0 = { 1, 0 },
        times = mori.linspace(0, 5, 11), observe = { sz = op.sz }, tol = 1e-6,
      }.expect.sz
    end
    near(solve{ op.sz, 0.7 * op.sx }, solve{ op.sz, { op.sx, function() return 0.7 end } }, 4e-6)
  end)

  it("that commutes with the coupling only adds a phase, under a stiff bath", function()
    local times = mori.linspace(0, 4, 21)
    local function coherence(H)
      return heom.solve{
        H = H, baths = { { op.sz, bath.drude{ lambda = 0.05, gamma = 3, T = 0.5 } } }, rho0 = (1 + op.sx) / 2,
        times = times, observe = { lower = { { 0, 0 }, { 1, 0 } } }, tol = 1e-5,
      }.expect.lower
    end
    local phase = mori.exp(mori.complex(0, -2) * mori.sin(times))
    near(phase * coherence(0 * op.sz), coherence{ { op.sz, math.cos } }, 2e-5)
  end)
end)
