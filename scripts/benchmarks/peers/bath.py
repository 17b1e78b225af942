"""Times one case of ../bath.lua with QuTiP. Usage: bath.py CASE SIZE OUTPUT.npy

Each case prepares its input and returns the function to time. QuTiP has no correlation functions or
spectra for a hierarchy, so those cases do what its users do: they propagate the hierarchy's state, and
take a spectrum by the faster of sparse solves and a transform in time.
"""
import sys

import numpy as np
import qutip
import scipy.sparse
import scipy.sparse.linalg
import timing
from qutip.solver.heom import HEOMSolver

OPTIONS = {"method": "dop853", "atol": 1e-9, "rtol": 1e-9, "nsteps": 10**6, "progress_bar": ""}
TIMES = np.linspace(0, 20, 401)


def drude(lam=0.5, gamma=5):
    return qutip.DrudeLorentzEnvironment(T=1, lam=lam, gamma=gamma)


def ohmic():
    return qutip.OhmicEnvironment(T=1, alpha=0.1, wc=5, s=0.5)


def drude_correlation(count):
    return lambda: drude().correlation_function(np.linspace(0.1, 10, count))


def ohmic_correlation(count):
    return lambda: ohmic().correlation_function(np.linspace(0.1, 10, count))


def bath_spectrum(count):
    bath, w = drude(), np.linspace(0.1, 10, count)
    return lambda: bath.power_spectrum(w)


def pade_terms(terms):
    return lambda: drude().approximate("pade", Nk=terms, compute_delta=True)[0].correlation_function([0.1])


def ohmic_fit(size):
    """Each complex exponent costs a hierarchy two functions. Most of the time goes into tabulating C."""
    t = np.linspace(0, 8, 401)
    return lambda: ohmic().approximate("esprit", t, Nr=size // 2)[0].correlation_function(t)


def ladder(n):
    a = qutip.destroy(n)
    return (qutip.num(n) + 0.05 * qutip.num(n) ** 2 / n + 0.2 * (a + a.dag()) / np.sqrt(n)).to("dense")


def thermal(H, T):
    weights = (-H / T).expm()
    return weights / weights.tr()


def gibbs(n):
    H = ladder(n)
    return lambda: thermal(H, n / 4).full()


def entropy(n):
    rho = thermal(ladder(n), n / 4)
    return lambda: qutip.entropy_vn(rho)


def fidelity(n):
    a, b = thermal(ladder(n), n / 4), thermal(qutip.num(n).to("dense"), n / 2)
    return lambda: qutip.fidelity(a, b)


def partial_trace(n):
    rho = qutip.Qobj(thermal(ladder(n), n / 4).full(), dims=[[2, n // 2]] * 2)
    return lambda: rho.ptrace(0).full()


def concurrence(_):
    rho = thermal((qutip.sigmax() & qutip.sigmax()) + (qutip.sigmaz() & qutip.sigmaz()), 0.5)
    return lambda: qutip.concurrence(rho)


def redfield_secular(n, cutoff=0.1):
    H, coupling = ladder(n), (qutip.destroy(n) + qutip.create(n)) / np.sqrt(n)
    options = {"atol": 1e-10, "rtol": 1e-8, "nsteps": 10**6}
    return lambda: qutip.brmesolve(H, qutip.basis(n, n - 1), np.linspace(0, 50, 201), sec_cutoff=cutoff,
                                   a_ops=[(coupling, drude(0.05, 2))], e_ops=[qutip.num(n)], options=options).expect[0]


def redfield_full(n):
    return redfield_secular(n, -1)


def qubit(depth):
    baths = (drude(0.2, 2).approximate("pade", Nk=2), qutip.sigmaz())
    return HEOMSolver(qutip.sigmaz() + qutip.sigmax(), baths, depth, options=OPTIONS)


def propagate(solver, state, times):
    """The system's block at each time, from a whole state given as [operator][row][column]."""
    return np.array([rho.full() for rho in solver.run(state.transpose(0, 2, 1), times).states])


def disturbed(solver):
    steady = solver.steady_state()[1]
    state = np.array([steady.extract(k).full() for k in range(len(steady.labels))])
    return state, qutip.sigmaz().full() @ state


def correlation_at_depth(depth):
    def run():
        solver = qubit(depth)
        rho = propagate(solver, disturbed(solver)[1], TIMES)
        return rho[:, 0, 0] - rho[:, 1, 1]
    return run


def transform(C, t, w):
    """2 Re Int C exp(iwt) dt, by Simpson's rule."""
    weights = t[1] / 3 * np.r_[1, np.resize([4, 2], len(t) - 2), 1]
    return 2 * (np.exp(1j * np.outer(w, t)) @ (weights * C)).real


def spectrum_at_depth(depth):
    w, t = np.linspace(-6, 6, 400), np.linspace(0, 80, 8001)

    def start():
        solver = qubit(depth)
        steady, state = disturbed(solver)
        return solver, state - np.trace(state[0]) * steady

    def by_solves():
        solver, state = start()
        L, b = solver.rhs(0).data_as().tocsc(), state.transpose(0, 2, 1).ravel()
        one = scipy.sparse.identity(len(b), format="csc")
        x = np.array([scipy.sparse.linalg.spsolve(L + 1j * f * one, b)[:4] for f in w])
        return -2 * (x[:, 0] - x[:, 3]).real

    def in_time():
        rho = propagate(*start(), t)
        return transform(rho[:, 0, 0] - rho[:, 1, 1], t, w)
    return by_solves if depth < 8 else in_time


def map_at_depth(depth):
    def run():
        solver = qubit(depth)
        images = [[[rho.full() for rho in solver.run(qutip.projection(2, k, l), TIMES).states] for l in (0, 1)]
                  for k in (0, 1)]
        return np.array(images).transpose(2, 3, 4, 0, 1)
    return run


def absorption_of_sites(n):
    """In a rotating frame, as Mori's is."""
    H, t = np.zeros((n + 1, n + 1), complex), np.linspace(0, 40, 4001)
    gap = ladder(n).tr() / n
    H[:n, :n] = ladder(n).full() - gap * np.eye(n)
    start = qutip.Qobj(np.outer(np.r_[np.ones(n), 0], np.eye(n + 1)[n]))

    def run():
        bath = drude(0.3, 1).approximate("pade", Nk=1)
        baths = [(bath, qutip.fock_dm(n + 1, k).to("csr")) for k in range(n)]
        solver = HEOMSolver(qutip.Qobj(H).to("csr"), baths, 4, options=OPTIONS)
        C = solver.run(start, t, e_ops=[start.dag()]).expect[0]
        return transform(C, t, np.linspace(6, 20, 400) - 10 - gap)
    return run


def main():
    case, results = globals()[sys.argv[1]](int(sys.argv[2])), [None]

    def run():
        results[0] = case()
    timing.report("seconds", timing.best(run))
    np.save(sys.argv[3], np.ascontiguousarray(np.atleast_1d(results[0])))


main()
