"""Heun's scheme for a double well: on arrays of replicas, or on plain floats for one."""
import sys

import numpy as np
import timing

replicas, steps, dt = int(sys.argv[1]), 1000, 0.01
rng = np.random.Generator(np.random.SFC64())


def heun():
    kicks = np.sqrt(dt) * rng.standard_normal((steps, replicas))
    x, kicks = (1.0, kicks[:, 0].tolist()) if replicas == 1 else (np.ones(replicas), kicks)
    path = []
    for k, kick in enumerate(kicks):
        force = x - x * x * x
        guess = x + dt * force + kick
        x = guess + dt / 2 * (guess - guess * guess * guess - force)
        if k % 10 == 9:
            path.append(x)
    return path


timing.report("heun", timing.best(heun))
