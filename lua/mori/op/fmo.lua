local door = require "mori.door"
local mori = require "mori"

---@class mori.op
local op = door.namespace "mori.op"

---The seven sites of the FMO complex, the usual test of energy transfer, in the units of `mori.units`.
---From Adolphs and Renger, Biophys. J. 91, 2778 (2006), with the lowest site at zero.
---@return mori.Operator
function op.fmo()
  return mori.units.per_cm * mori.op{
    { 200, -87.7, 5.5, -5.9, 6.7, -13.7, -9.9 },
    { -87.7, 320, 30.8, 8.2, 0.7, 11.8, 4.3 },
    { 5.5, 30.8, 0, -53.5, -2.2, -9.6, 6.0 },
    { -5.9, 8.2, -53.5, 110, -70.7, -17.0, -63.3 },
    { 6.7, 0.7, -2.2, -70.7, 270, 81.1, -1.3 },
    { -13.7, 11.8, -9.6, -17.0, 81.1, 420, 39.7 },
    { -9.9, 4.3, 6.0, -63.3, -1.3, 39.7, 230 },
  }
end
