"""Times a pool of multiprocessing on points that cost nothing: sweeps.py COUNT.

It hands out points one at a time, as Mori does, since that is what balances uneven costs. "batched" is its default."""
import multiprocessing
import sys

import timing

points = [{"a": i % 10, "b": i // 10 + 0.5} for i in range(int(sys.argv[1]))]


def run(p):
    return p["a"] * p["b"]


def sweep(chunksize):
    with multiprocessing.get_context("fork").Pool() as pool:
        return pool.map(run, points, chunksize)


timing.report("single", timing.best(lambda: sweep(1)))
timing.report("batched", timing.best(lambda: sweep(None)))
