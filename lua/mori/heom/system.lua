-- Reads and checks the description of an open system.
local door = require "mori.door"
local drives = require "mori.heom.drives"
local mori = require "mori"
local native = require "mori.native.heom"

local system = {}

---`{ H0, { H1, f }, ... }` stands for H0 + f(t) H1 + ...; plain operators are added up.
---@alias mori.heom.Hamiltonian mori.OperatorLike|(mori.heom.Drive|mori.OperatorLike)[]

---An open system.
---@class mori.heom.Model
---@field H mori.heom.Hamiltonian The Hamiltonian, constant or driven.
---@field baths? [mori.OperatorLike, mori.bath.Bath][] Pairs of a Hermitian coupling and its own, independent bath.
---@field lindblad? mori.OperatorLike[] Jump operators L, each adding L rho L' - {L' L, rho} / 2.

---The operators of the equations of motion, as plain data.
---@class mori.heom.Equations
---@field levels integer
---@field H mori.Operator The constant part.
---@field drives mori.heom.Tabulated[]
---@field lindblad mori.Operator[]
---@field couplings mori.Operator[]

---@class mori.heom.System: mori.heom.Equations
---@field baths mori.bath.Bath[]
---@field spreads number[] Of each coupling's eigenvalues.
---@field amplitudes (fun(t: number): number)[] Of each drive.
---@field frequency number The spread of the energies, with the drives at their mean strength.

---An operator that fits a system of this many levels.
---@param value mori.OperatorLike
---@param name string
---@param levels integer?
---@return mori.Operator
function system.operator(value, name, levels)
  local matrix = mori.asarray(value, name)
  if matrix.rank ~= 2 or matrix.shape[1] ~= matrix.shape[2] then
    door.fail("%s has the shape %s. It must be a square matrix.", name, table.concat(matrix.shape, " x "))
  end
  local operator = mori.op(matrix)
  if levels and #operator ~= levels then
    door.fail("%s is %d x %d and H is %d x %d. Give them the same size; op.kron extends an operator to more parts.",
      name, #operator, #operator, levels, levels)
  end
  return operator
end

---Whether an item of H is a drive, as opposed to an operator or a row of numbers.
---@param item any
---@return boolean
local function is_drive(item)
  return type(item) == "table" and (type(item[2]) == "function" or item.times ~= nil or item.values ~= nil
    or door.class_name(item[1]) == "mori.Operator")
end

---Whether H is a list of terms, as opposed to one operator.
---@param H any
---@return boolean
local function is_list(H)
  local first = type(H) == "table" and H[1]
  if type(first) == "table" then
    return is_drive(first) or type(first[1]) == "table"
  end
  local class = door.class_name(first)
  return class == "mori.Operator" or class == "mori.Array" and H[1].rank == 2
end

---@param self mori.heom.System
---@param drive mori.heom.Drive
---@param name string
---@param times mori.Array?
---@param tol number
local function add_drive(self, drive, name, times, tol)
  if not times then
    door.fail("%s is a drive, and a driven system has no steady state. Propagate it with heom.solve.", name)
  end
  ---@cast times -nil
  local H = system.operator(drive[1], name, self.levels)
  local spread = native.spread(H, name)
  local reach = math.max(spread * (times[#times] - times[1]), 1e-100)
  local pieces, mean, amplitude = drives.tabulate(drive, name, times, tol / 10 / reach)
  table.insert(self.drives, { H = H, pieces = pieces })
  table.insert(self.amplitudes, amplitude)
  self.frequency = self.frequency + mean * spread
end

---@param terms any[]
---@return mori.Operator
local function constant_part(terms)
  local H
  for i, term in ipairs(terms) do
    local name, driven = #terms > 1 and ("H[%d]"):format(i) or "H", is_drive(term)
    door.check(driven and "mori.heom.Drive" or "mori.OperatorLike", term, name)
    local operator = system.operator(driven and term[1] or term, name, H and #H)
    H = H and (driven and H or H + operator) or driven and mori.op.zeros(#operator) or operator
  end
  return H
end

---@param model mori.heom.Model
---@param times mori.Array? Over which drives are needed; without them, drives are refused.
---@param tol number? The error that tabulating the drives may cause in rho.
---@return mori.heom.System
function system.read(model, times, tol)
  local terms = is_list(model.H) and model.H --[[@as any[] ]] or { model.H }
  local H = constant_part(terms)
  local self = {
    levels = #H, H = H, frequency = native.spread(H, "H"),
    drives = {}, amplitudes = {}, lindblad = {}, couplings = {}, baths = {}, spreads = {},
  }
  for b, pair in ipairs(model.baths or {}) do
    local name = ("the coupling of baths[%d]"):format(b)
    self.couplings[b], self.baths[b] = system.operator(pair[1], name, self.levels), pair[2]
    self.spreads[b] = native.spread(self.couplings[b], name)
  end
  for i, L in ipairs(model.lindblad or {}) do
    self.lindblad[i] = system.operator(L, ("lindblad[%d]"):format(i), self.levels)
  end
  for i, term in ipairs(terms) do
    if is_drive(term) then
      add_drive(self, term, ("H[%d]"):format(i), times, (tol or 1e-12) / #terms)
    end
  end
  return self
end

---@param self mori.heom.System
---@param drives_too boolean
---@return mori.heom.Equations
function system.equations(self, drives_too)
  return {
    levels = self.levels, H = self.H, drives = drives_too and self.drives or {}, lindblad = self.lindblad,
    couplings = self.couplings,
  }
end

return system
