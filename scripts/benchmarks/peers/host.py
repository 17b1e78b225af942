"""matplotlib's time for one plot: warm, or for the kind "script", from a new interpreter.

Usage: host.py KIND N FILE"""
import subprocess
import sys

import matplotlib.style
import numpy as np
from matplotlib.figure import Figure

import timing

kind, n, path = sys.argv[1], int(sys.argv[2]), sys.argv[3]
matplotlib.style.use("fast")
x, y = np.random.default_rng().standard_normal((2, n))
if kind == "path":
    x, y = x.cumsum(), y.cumsum()
elif kind == "line":
    x = np.arange(n)


def draw(x, y):
    figure = Figure(figsize=(6.4, 4.2), dpi=150)
    axes = figure.add_subplot(xlabel="x", ylabel="y")
    if kind == "heat":
        figure.colorbar(axes.imshow(x.reshape(int(len(x) ** 0.5), -1), aspect="auto", origin="lower"))
    else:
        if kind == "histogram":
            axes.stairs(*np.histogram(x, 50, density=True), fill=True, label=kind)
        else:
            axes.plot(x, y, "." if kind == "points" else "-", markersize=3, markeredgewidth=0, label=kind)
        axes.legend(loc="upper right")
    figure.savefig(path)


if kind == "script":
    code = f"from matplotlib.figure import Figure; f = Figure((6.4, 4.2), 150); f.gca().plot(range({n})); f.savefig({path!r})"
    timing.report("seconds", timing.best(lambda: subprocess.run([sys.executable, "-c", code], check=True)))
else:
    draw(x[:100], y[:100])
    timing.report("seconds", timing.best(lambda: draw(x, y)))
