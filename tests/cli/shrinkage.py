"""Generated tables for penalties, and independent solutions."""

import numpy as np
from pytest import approx


def generate(rows, columns, seed=0, correlation=0.8):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows, columns))
    for j in range(1, columns):
        x[:, j] = correlation * x[:, j - 1] + np.sqrt(1 - correlation**2) * x[:, j]
    y = x[:, 0] - 2 * x[:, 3] + 0.5 * x[:, -1] + rng.normal(size=rows)
    return x * rng.uniform(0.1, 50, columns) + rng.normal(0, 30, columns), y + 7, rng


def save(taut, x, y, **more):
    return taut.table("d.csv", {f"x{j}": column for j, column in enumerate(x.T)} | {"y": y} | more)


def estimates(result):
    return np.array([row["estimate"] for row in result["coefficients"]])


def units(x, w):
    return np.sqrt(np.average((x - np.average(x, 0, w)) ** 2, 0, w))


def assert_optimal(x, y, w, slopes, intercept, penalty, scales=None):
    """Whatever the solver, these conditions hold at the optimum and nowhere else."""
    scales = units(x, w) if scales is None else scales
    lasso, ridge = penalty["lambda"] * np.array([penalty["alpha"], 1 - penalty["alpha"]])
    pulls = w * (y - x @ slopes - (intercept or 0)) / w.sum()
    excess = x.T @ pulls / scales - ridge * slopes * scales
    kept = slopes != 0
    assert excess[kept] == approx(lasso * np.sign(slopes[kept]), abs=1e-9)
    assert np.all(np.abs(excess[~kept]) <= lasso + 1e-9)
    assert intercept is None or pulls.sum() == approx(0, abs=1e-10)
    assert penalty["nonzero"] == kept.sum()
