"""scikit-learn's side of krr.lua and forecast.lua: CASE FOLDER QUERIES SIGMA [KERNEL or RANK]."""
import resource
import sys

import numpy as np
from scipy.linalg import cho_solve, lapack
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF
from sklearn.kernel_approximation import Nystroem
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline

from timing import best, report

case, folder, held, sigma = sys.argv[1], sys.argv[2], int(sys.argv[3]), float(sys.argv[4])
x, y = np.load(f"{folder}/x.npy"), np.load(f"{folder}/y.npy")
x, queries, y, truth = x[:-held], x[-held:], y[:-held], y[-held:]
gamma = 0.5 / sigma**2


def exact(kernel):
    gaussian = kernel == "gaussian"
    model = KernelRidge(alpha=1e-6, kernel="rbf" if gaussian else kernel, gamma=gamma if gaussian else 1 / sigma)
    report("fit", best(lambda: model.fit(x, y)))
    report("memory", resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9)
    report("predict", best(lambda: model.predict(queries)))
    np.save(f"{folder}/predicted.npy", model.predict(queries))


def nystroem(rank):
    model = make_pipeline(
        Nystroem(gamma=gamma, n_components=int(rank), random_state=0),
        Ridge(alpha=1e-8, fit_intercept=False, copy_X=False, solver="cholesky"),
    )
    report("fit", best(lambda: model.fit(x, y)))
    report("error", np.abs(model.predict(queries) - truth).mean())
    return model


def step(rank):
    """A model of increments, and 260 steps of it, with the two linear maps folded into one."""
    features, ridge = nystroem(rank)
    centres, alpha = features.components_, features.normalization_.T @ ridge.coef_
    squares = (centres**2).sum(1)

    def forecast():
        series = np.resize(queries[0], len(queries[0]) + 260)
        for k in range(260):
            window = series[k : k - 260]
            series[k - 260] = window[-1] + np.exp(gamma * (2 * (centres @ window) - squares - window @ window)) @ alpha

    report("forecast", best(forecast))


def process():
    model = GaussianProcessRegressor(RBF(sigma), alpha=1e-6, optimizer=None).fit(x, y)
    report("variance", best(lambda: model.predict(queries, return_std=True)))

    def leave_one_out():
        inverse = lapack.dtrtri(model.L_, lower=1)[0]
        return cho_solve((model.L_, True), y, check_finite=False) / np.einsum("ij,ij->j", inverse, inverse)

    report("leave_one_out", best(leave_one_out))


def farthest():
    def choose():
        squares, distances, row = np.einsum("ij,ij->i", x, x), np.full(len(x), np.inf), 0
        for _ in range(200):
            np.minimum(distances, squares - 2 * (x @ x[row]) + squares[row], out=distances)
            row = distances.argmax()

    report("choose", best(choose))


globals()[case](*sys.argv[5:])
