local door = require "mori.door"

---@class mori
---@field units mori.units

---Physical units, with hbar = kB = 1. Multiply to give a quantity, and divide to read one back.
---Times are held in ps, and energies, frequencies and temperatures in rad/ps.
---@class mori.units
local units = door.namespace "mori.units"

-- The SI's defining constants, and CODATA 2018's Hartree energy.
local PLANCK, CHARGE, BOLTZMANN, AVOGADRO = 6.62607015e-34, 1.602176634e-19, 1.380649e-23, 6.02214076e23
local LIGHT_IN_CM, HARTREE_IN_EV = 2.99792458e10, 27.211386245988
local HERTZ = 2 * math.pi * 1e-12
local JOULE = HERTZ / PLANCK

---The second.
units.s = 1e12
---The millisecond.
units.ms = 1e9
---The microsecond.
units.us = 1e6
---The nanosecond.
units.ns = 1e3
---The picosecond.
units.ps = 1.0
---The femtosecond.
units.fs = 1e-3

---One cycle a second, with its 2 pi. A decay rate has none: write 1 / (20 * units.us).
units.Hz = HERTZ
---The kilohertz, with its 2 pi.
units.kHz = 1e3 * HERTZ
---The megahertz, with its 2 pi.
units.MHz = 1e6 * HERTZ
---The gigahertz, with its 2 pi.
units.GHz = 1e9 * HERTZ
---The terahertz, with its 2 pi.
units.THz = 1e12 * HERTZ
---The wavenumber, 1/cm.
units.per_cm = LIGHT_IN_CM * HERTZ

---The joule.
units.joule = JOULE
---The electronvolt.
units.eV = CHARGE * JOULE
---The millielectronvolt.
units.meV = 1e-3 * units.eV
---The microelectronvolt.
units.ueV = 1e-6 * units.eV
---The atomic unit of energy; its inverse is that of time.
units.hartree = HARTREE_IN_EV * units.eV
---The kilojoule a mole.
units.kJ_per_mol = 1e3 * JOULE / AVOGADRO
---The thermochemical kilocalorie a mole.
units.kcal_per_mol = 4.184 * units.kJ_per_mol

---The kelvin.
units.kelvin = BOLTZMANN * JOULE
---The millikelvin.
units.mK = 1e-3 * units.kelvin
