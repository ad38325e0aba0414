"""The Python peers that fit arrays. As in peers.py, each returns the call to time."""

from collections.abc import Callable
from statistics import NormalDist
from typing import Any

import numpy as np

from inputs import Problem
from peers import Call, with_ones


def numpy_normal_equations(problem: Problem) -> Call:
    design = np.asarray(with_ones(problem[0]), order="F" if np.isfortran(problem[0]) else "C")
    return lambda: np.linalg.solve(design.T @ design, design.T @ problem[1])


def sklearn_least_squares(problem: Problem) -> Call:
    from sklearn.linear_model import LinearRegression

    def fit() -> list[float]:
        model = LinearRegression().fit(*problem)
        return [model.intercept_, *model.coef_]

    return fit


def statsmodels_with_errors(problem: Problem) -> Call:
    from statsmodels.api import OLS

    design = with_ones(problem[0])

    def fit() -> Any:
        result = OLS(problem[1], design).fit()
        return [*result.params, *result.bse]

    return fit


def statsmodels_quantile(problem: Problem) -> Call:
    from statsmodels.api import QuantReg

    design = with_ones(problem[0])
    return lambda: QuantReg(problem[1], design).fit().params


def pinball(method: str) -> Callable[[Problem], Call]:
    def prepare(problem: Problem) -> Call:
        from pinball import get_solver

        design = np.asfortranarray(with_ones(problem[0]))
        return lambda: get_solver(method).solve(design, problem[1], 0.5).coefficients

    return prepare


def pinball_errors(problem: Problem) -> Call:
    """Hendricks and Koenker's sandwich, with Hall and Sheather's bandwidth at the median."""
    from pinball import get_solver

    design = np.asfortranarray(with_ones(problem[0]))
    normal = NormalDist()
    width = (1.5 * (normal.inv_cdf(0.975) * normal.pdf(0)) ** 2 / len(design)) ** (1 / 3)

    def fit() -> Any:
        low, _, high = (
            get_solver("pfn").solve(design, problem[1], 0.5 + step).coefficients
            for step in (-width, 0, width)
        )
        density = np.maximum(0, 2 * width / (design @ (high - low)))
        bread = np.linalg.inv((design.T * density) @ design)
        return np.sqrt(np.diag(bread @ (design.T @ design) @ bread) / 4)

    return fit
