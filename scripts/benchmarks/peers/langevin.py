"""The least that NumPy and SciPy need for a drift and a diffusion at the lags that Mori fits.

Neither chooses its lags, gives error bars or validates.
"""
import sys

import numpy as np
import timing
from scipy.optimize import curve_fit

x, dt, lags, bins = np.load(sys.argv[1]), 0.1, np.array([1, 2, 3, 4, 6, 8]), 50


def linear():
    """An exponential through the autocovariances, which also allows for noise."""
    y = x - x.mean()
    covariances = [y[:-lag] @ y[lag:] / (len(y) - lag) for lag in lags]
    return curve_fit(lambda t, a, rate: a * np.exp(-rate * t), lags * dt, covariances, (y.var(), 1))


def binned():
    """Conditional moments, taken to lag 0 by a line and a parabola."""
    low = x.min()
    index = ((x - low) * (bins / (x.max() - low))).astype(np.intp)
    count = np.maximum(np.bincount(index, minlength=bins + 1), 1)
    first, second = [], []
    for lag in lags:
        d = x[lag:] - x[:-lag]
        first.append(np.bincount(index[:-lag], d, bins + 1) / (count * lag * dt))
        second.append(np.bincount(index[:-lag], d * d, bins + 1) / (2 * count * lag * dt))
    return np.polyfit(lags, first, 1)[-1], np.polyfit(lags, second, 2)[-1]


timing.report("linear", timing.best(linear))
timing.report("binned", timing.best(binned))
