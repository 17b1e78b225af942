"""Solves a fixed hierarchy with QuTiP. Usage: heom.py CASE OUTPUT.npy TOLERANCE

CASE is a file that holds a case of tests/support/heom_cases.lua as a Python literal. The density
matrices go to OUTPUT.npy. The time that is reported includes the solver's set-up.
"""
import ast
import resource
import sys

import numpy as np
import qutip
import timing
from qutip.solver.heom import HEOMSolver


def environment(bath):
    """The bath's exponents and its terminator's strength."""
    if bath["kind"] == "drude":
        exact = qutip.DrudeLorentzEnvironment(T=bath["T"], lam=bath["lambda"], gamma=bath["gamma"])
    else:
        lam = bath["omega"] * np.sqrt(2 * bath["lambda"])
        exact = qutip.UnderDampedEnvironment(T=bath["T"], lam=lam, gamma=bath["gamma"], w0=bath["omega"])
    return exact.approximate(bath["method"], Nk=bath["terms"], compute_delta=True)


def amplitude(drive):
    if "omega" in drive:
        omega = drive["omega"]
        return qutip.coefficient(lambda t: np.cos(omega * t))
    return qutip.coefficient(np.array(drive["values"]), tlist=np.array(drive["times"]))


def solver(case, tolerance):
    generator = qutip.liouvillian(qutip.Qobj(case["H"]), [qutip.Qobj(L) for L in case.get("lindblad", [])])
    baths = []
    for bath in case["baths"]:
        coupling = qutip.Qobj(bath["coupling"]).to("csr")
        exponents, delta = environment(bath)
        baths.append((exponents, coupling))
        if bath["terminator"]:
            generator += qutip.system_terminator(coupling, delta)
    terms = [generator.to("csr")]
    for drive in case.get("drives", []):
        terms.append([qutip.liouvillian(qutip.Qobj(drive["H"])).to("csr"), amplitude(drive)])
    options = {"method": "dop853", "atol": tolerance, "rtol": tolerance, "nsteps": 10**6,
               "progress_bar": "", "store_states": True}
    return HEOMSolver(qutip.QobjEvo(terms), baths, case["depth"], options=options)


def solve(case, tolerance):
    heom = solver(case, tolerance)
    if "count" not in case:
        return [heom.steady_state()[0]]
    start = qutip.fock_dm(len(case["H"]), 0)
    return heom.run(start, np.linspace(0, case["time"], case["count"])).states


def main():
    with open(sys.argv[1], encoding="ascii") as file:
        case = ast.literal_eval(file.read())
    states = []

    def run():
        states[:] = solve(case, float(sys.argv[3]))

    timing.report("seconds", timing.best(run))
    timing.report("bytes", resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024)
    np.save(sys.argv[2], [state.full() for state in states])


main()
