"""The statistics of one series with no gaps. None of these gives errors or checks its input."""
import sys

import numpy as np
import timing
from scipy import fft, signal

x, bins, last = np.load(sys.argv[1]), 50, 1000


def moments(lags):
    low = x.min()
    index = ((x - low) * (bins / (x.max() - low))).astype(np.intp)
    sums = [np.bincount(index)]
    for lag in lags:
        step = x[lag:] - x[:-lag]
        sums += [np.bincount(index[:-lag], step), np.bincount(index[:-lag], step * step)]
    return sums


def products(y):
    size = fft.next_fast_len(len(y) + last, real=True)
    spectrum = fft.rfft(y, size, workers=-1)
    return fft.irfft(spectrum.real**2 + spectrum.imag**2, size, workers=-1)[: last + 1]


def msd():
    y = x - x.mean()
    ends = np.concatenate(([0], np.cumsum(y[:last] ** 2 + y[: -last - 1 : -1] ** 2)))
    return (2 * (y @ y) - ends - 2 * products(y)) / (len(y) - np.arange(last + 1))


def spectrum():
    with fft.set_workers(-1):
        return signal.welch(x, nperseg=4096, detrend=False)


rng = np.random.Generator(np.random.SFC64())
moments([1])  # The first touch of fresh memory is slow, and is no part of the work.
timing.report("moments", timing.best(lambda: moments([1])))
timing.report("moments10", timing.best(lambda: moments(range(1, 11))))
timing.report("histogram", timing.best(lambda: np.histogram(x, bins)))
timing.report("correlation", timing.best(lambda: products(x - x.mean())))
timing.report("msd", timing.best(msd))
timing.report("spectrum", timing.best(spectrum))
timing.report("linear", timing.best(lambda: signal.lfilter([0.14], [1, -0.99], rng.standard_normal(len(x)))))
