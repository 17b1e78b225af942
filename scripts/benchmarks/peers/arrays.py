"""Times each expression on the command line. Usage: arrays.py N SIDE EXPRESSION..."""
import sys

import numpy as np
import scipy.linalg

import timing

n, side = int(sys.argv[1]), int(sys.argv[2])
rng = np.random.Generator(np.random.SFC64())
x, y, A = rng.standard_normal(n), rng.standard_normal(n), rng.standard_normal((side, side))
names = dict(np=np, scipy=scipy, rng=rng, n=n, x=x, y=y, z=x + 1j * y, A=A, S=A + A.T)
for expression in sys.argv[3:]:
    timing.report(expression, timing.best(eval("lambda: " + expression, names)))
