"""Seeded random formulas and tables, against a dense model matrix and NumPy's QR."""

import csv
from random import Random

import numpy as np
import pytest
from scipy import stats

from model_matrix import complete_rows, model_matrix, random_table, random_tree, spell


def independent_columns(matrix):
    """Left to right; None if some column is too close to the others to call."""
    kept, basis = [], np.empty((len(matrix), 0))
    for index, column in enumerate(matrix.T):
        residual = column - basis @ (basis.T @ column)
        residual -= basis @ (basis.T @ residual)
        share = np.linalg.norm(residual) / (np.linalg.norm(column) or 1)
        if share > 1e-4:
            kept.append(index)
            basis = np.column_stack([basis, residual / np.linalg.norm(residual)])
        elif share > 1e-13:
            return None
    return kept


class Problem:
    """A random formula and table, drawn again until its fit is clear-cut, and that fit."""

    def __init__(self, seed):
        random = Random(seed)
        while not self.draw(random):
            pass
        q, r = np.linalg.qr(self.matrix[:, self.kept])
        self.estimates = np.linalg.solve(r, q.T @ self.target)
        self.fitted = q @ (q.T @ self.target)
        self.degrees = len(self.target) - len(self.kept)
        self.sd = np.linalg.norm(self.target - self.fitted) / np.sqrt(self.degrees)
        self.errors = self.sd * np.linalg.norm(np.linalg.inv(r), axis=1)
        self.leverages = (q * q).sum(axis=1)

    def draw(self, random):
        self.table = random_table(random)
        tree, intercept = random_tree(random, random.randint(1, 3)), random.random() < 0.7
        self.formula = f"y ~ {spell(tree)}{'' if intercept else ' - 1'}"
        self.rows = complete_rows(self.table, tree)
        columns = model_matrix(self.rows, tree, intercept)
        if not 0 < len(columns) < len(self.rows) / 2:
            return False
        self.names = [name for name, _ in columns]
        self.matrix = np.column_stack([column for _, column in columns])
        self.target = np.array([row["y"] for row in self.rows])
        self.kept = independent_columns(self.matrix)
        return bool(self.kept)


def save(taut, name, rows):
    return taut.table(name, {column: [row[column] for row in rows] for column in rows[0]})


@pytest.mark.parametrize("seed", range(60))
def test_a_fit_agrees_with_the_dense_one(taut, kernel, seed):
    problem = Problem(f"{kernel} {seed}")
    result = taut.json("fit", save(taut, "d.csv", problem.table), problem.formula)

    rows = result["coefficients"]
    assert [row["name"] for row in rows] == problem.names, problem.formula
    assert [i for i, row in enumerate(rows) if row["estimate"] is not None] == problem.kept
    assert result["rows"]["used"] == len(problem.rows)
    assert result["df_residual"] == problem.degrees
    assert result["residual_sd"] == pytest.approx(problem.sd, rel=1e-9)
    for index, estimate, error in zip(problem.kept, problem.estimates, problem.errors, strict=True):
        p_value = 2 * stats.t.sf(abs(estimate) / error, problem.degrees)
        assert rows[index]["estimate"] == pytest.approx(estimate, abs=1e-7 * error)
        assert rows[index]["std_error"] == pytest.approx(error, rel=1e-7)
        assert rows[index]["p_value"] == pytest.approx(p_value, rel=1e-5, abs=1e-300)


@pytest.mark.parametrize("seed", range(40))
def test_a_saved_model_predicts_shuffled_rows_with_their_intervals(taut, seed):
    problem = Problem(seed)
    taut.output("fit", save(taut, "d.csv", problem.table), problem.formula, "--save", "m.json")
    order = Random(seed).sample(range(len(problem.rows)), 30)
    new = save(taut, "new.csv", [problem.rows[i] for i in order])

    _, *lines = csv.reader(taut.output("predict", "m.json", new, "--interval").splitlines())
    reach = stats.t.ppf(0.975, problem.degrees) * problem.sd * np.sqrt(1 + problem.leverages)
    expected = problem.fitted[:, None] + reach[:, None] * [0, -1, 1]
    np.testing.assert_allclose(np.array(lines, float), expected[order], atol=1e-7 * problem.sd)
