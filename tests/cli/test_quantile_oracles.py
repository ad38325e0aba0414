"""Quantile fits of seeded random problems, against every pair of points and against HiGHS."""

from dataclasses import dataclass

import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import linprog

QUANTILES = [0.5, 0.5, 0.5, 0.25, 0.9, 0.02, 0.999]


def features(random, rows, width):
    shape = (rows, width)
    return random.choice(
        [
            lambda: random.standard_normal(shape),
            lambda: random.integers(0, 4, shape).astype(float),
            lambda: (random.random(shape) < random.choice([0.5, 0.02])).astype(float),
            lambda: random.integers(-30, 30, shape) / 10,
            lambda: random.standard_t(1.5, shape).round(3),
            lambda: 2000 + random.integers(0, 20, shape).astype(float),
        ]
    )()


def target(random, signal):
    rows = len(signal)
    return random.choice(
        [
            lambda: signal + random.standard_t(3, rows),
            lambda: signal + random.lognormal(size=rows) * (0.1 + np.abs(signal - signal.mean())),
            lambda: (signal + random.standard_t(3, rows).round()).round(6),
            lambda: (signal / 3 + random.standard_normal(rows)).round(),
            lambda: signal.round(6) + random.integers(0, 2, rows),
            lambda: random.lognormal(size=rows) * (random.random(rows) < random.uniform(0.2, 0.7)),
            lambda: np.minimum(signal + random.standard_normal(rows), np.quantile(signal, 0.6)),
            lambda: signal.round(6) + 1e4 * (random.random(rows) < 0.05),
        ]
    )()


@dataclass
class Problem:
    columns: dict
    formula: str
    matrix: sparse.csr_array
    quantile: float

    @classmethod
    def random(cls, seed, rows, width, levels=0):
        random = np.random.default_rng(seed)
        x = features(random, rows, width)
        columns = {f"x{j}": x[:, j] for j in range(width)}
        signal = x @ random.integers(-2, 3, width)
        # Any basis of the same columns has the same optimum, and HiGHS prefers this one.
        parts = [np.ones((rows, 1)), x - np.median(x, axis=0)]
        if levels:
            shares = 1 / np.arange(1, levels + 1) ** 2
            codes = random.choice(levels, rows, p=random.permutation(shares / shares.sum()))
            columns["g"] = np.char.add("level ", codes.astype(str))
            signal = signal + random.integers(-5, 6, levels)[codes]
            parts.append(sparse.csr_array((np.ones(rows), (np.arange(rows), codes))))
        formula = "y ~ " + " + ".join(["1", *columns])
        columns["y"] = target(random, signal)
        columns["w"] = random.choice([1, 2, 0.5, 30], rows) if seed % 4 == 0 else np.ones(rows)
        order = np.argsort(columns["y"]) if seed % 3 == 0 else np.arange(rows)
        matrix = sparse.hstack([sparse.csr_array(part) for part in parts], format="csr")
        columns = {name: column[order] for name, column in columns.items()}
        return cls(columns, formula, matrix[order], random.choice(QUANTILES))

    def fit(self, taut, *options):
        weights = ["--weights", "w"] if (self.columns["w"] != 1).any() else []
        data = taut.table("d.csv", self.columns)
        options = ["--quantile", self.quantile, "--se", "none", *weights, *options]
        return taut.json("fit", data, self.formula, *options)

    def objective(self, residuals):
        return 2 * (residuals * (self.quantile - (residuals < 0))) @ self.columns["w"]

    def residuals(self, result):
        residuals = self.columns["y"].copy()
        for row in result["coefficients"]:
            name, _, level = row["name"].rstrip("]").partition("[")
            column = self.columns["g"] == level if level else self.columns.get(name, 1)
            residuals -= (row["estimate"] or 0) * column
        return residuals

    def by_highs(self):
        """The dual: the greatest y . a for which X'a = 0, with each a within its row's bounds."""
        y, w, q = self.columns["y"], self.columns["w"], self.quantile
        solution = linprog(
            np.median(y) - y,
            A_eq=self.matrix.T,
            b_eq=np.zeros(self.matrix.shape[1]),
            bounds=np.column_stack([w * (q - 1), w * q]),
            method="highs-ipm" if len(y) > 1000 else "highs-ds",
            options={"dual_feasibility_tolerance": 1e-10, "presolve": False},
        )
        assert solution.success, solution.message
        return -2 * solution.fun

    def by_every_pair(self):
        x, y = self.columns["x0"], self.columns["y"]
        first, second = np.triu_indices(len(x))
        run = x[second] - x[first]
        slopes = np.divide(y[second] - y[first], run, out=np.zeros_like(run), where=run != 0)
        residuals = y - y[first, None] - slopes[:, None] * (x - x[first, None])
        return self.objective(residuals).min()

    def check(self, taut, least):
        result = self.fit(taut)
        certificate = result["certificate"]
        residuals = self.residuals(result)
        noise = 1e-11 * (1 + np.abs(self.columns["y"]).max())
        best = pytest.approx(least, rel=1e-9, abs=noise * len(residuals))
        assert certificate["optimal"]
        assert certificate["objective"] == best
        assert self.objective(residuals) == best
        assert certificate["on"] >= sum(c["estimate"] is not None for c in result["coefficients"])
        assert certificate["above"] + certificate["on"] + certificate["below"] == len(residuals)
        assert (residuals > 100 * noise).sum() <= certificate["above"]
        assert (residuals < -100 * noise).sum() <= certificate["below"]


@pytest.mark.parametrize("first", range(0, 1000, 100))
def test_a_line_is_as_good_as_the_best_through_two_points(taut, first):
    for seed in range(first, first + 100):
        problem = Problem.random(seed, rows=2 + seed % 40, width=1)
        problem.check(taut, problem.by_every_pair())


@pytest.mark.parametrize("first", range(0, 1000, 100))
def test_small_problems_agree_with_highs(taut, first):
    for seed in range(first, first + 100):
        problem = Problem.random(seed, 8 + seed % 17 * 9, seed % 7, levels=6 * (seed % 5 == 0))
        problem.check(taut, problem.by_highs())


@pytest.mark.parametrize("seed", range(40))
def test_sampled_problems_agree_with_highs(taut, seed):
    """From some 4,000 rows up, the solver never holds them all."""
    problem = Problem.random(seed, 7000 + 200 * seed, 1 + seed % 5, levels=25 * (seed % 7 < 2))
    problem.check(taut, problem.by_highs())


@pytest.mark.parametrize("seed", range(3))
def test_threads_do_not_change_a_single_bit(taut, seed):
    problem = Problem.random(seed, 60_000, 4, levels=10)
    assert problem.fit(taut, "--threads", 1) == problem.fit(taut, "--threads", 5)


def test_every_kernel_set_reaches_the_optimum(taut, kernel):
    for seed in range(100, 104):
        problem = Problem.random(seed, 5003, 6)
        problem.check(taut, problem.by_highs())
