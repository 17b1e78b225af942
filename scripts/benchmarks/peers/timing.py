"""Timing and reporting for the peers, to match support/harness.lua."""
import time


def best(f):
    """The best wall time of f(), over as many calls as fit in about 0.3 s."""
    least, calls, stop = float("inf"), 1, time.perf_counter() + 0.3
    while True:
        start = time.perf_counter()
        for _ in range(calls):
            f()
        taken = time.perf_counter() - start
        least, calls = min(least, taken / calls), calls * 2 if taken < 0.01 else calls
        if time.perf_counter() > stop:
            return least


def report(name, value):
    """Hands one number to harness.peer."""
    print(f"figure {name} = {float(value)!r}")
