"""SciPy and NumPy on the inputs of fitting.lua. Arguments: their folder, then the sizes."""
import sys
from math import exp, inf, log, sin, sqrt

import numpy as np
from scipy import integrate, interpolate, optimize
from timing import best, report


def decay(x, a, tau, offset):
    return a * np.exp(-x / tau) + offset


def ramsey(x, a, tau, omega, phase, offset):
    return a * np.exp(-x / tau) * np.cos(omega * x + phase) + offset


for n in sys.argv[2:]:
    t, y, wave, x = np.load(f"{sys.argv[1]}/points{n}.npy")
    at = np.load(f"{sys.argv[1]}/at{n}.npy")
    report(f"fit a decay, {n} points", best(lambda: optimize.curve_fit(decay, t, y, [0.5, 1, 0])))
    report(f"fit a damped cosine, {n} points", best(lambda: optimize.curve_fit(ramsey, t, wave, [0.5, 2, 4.2, 0.1, 0])))
    report(f"interpolate, cubic, {n} knots", best(lambda: interpolate.CubicSpline(x, y)(at)))
    report(f"interpolate, linear, {n} knots", best(lambda: np.interp(at, x, y)))
    report(f"interpolate, monotone, {n} knots", best(lambda: interpolate.PchipInterpolator(x, y)(at)))
    report(f"integrate {n} samples", best(lambda: integrate.simpson(y, x=x)))

INTEGRALS = {
    "smooth": (lambda x: exp(-x) * sin(3 * x), 10, {}),
    "singular": (lambda x: log(x) / sqrt(x), 1, {}),
    "infinite": (lambda x: x**3 * exp(-x) / (1 - exp(-x)), inf, {}),
    "Fourier": (lambda x: 1 / (1 + x * x), inf, {"weight": "cos", "wvar": 3, "epsabs": 1e-11}),
}
for name, (f, to, extra) in INTEGRALS.items():
    options = {"epsabs": 0, "epsrel": 1e-10, **extra}
    report(f"integrate a function, {name}", best(lambda: integrate.quad(f, 0, to, **options)))
