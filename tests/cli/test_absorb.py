"""Models in which a factor of many levels is eliminated first, against dense algebra."""

import io

import numpy as np
import pytest
import scipy.sparse
import scipy.stats


# The small table is solved in double-double, and the large one first in doubles.
@pytest.mark.parametrize("rows", [2500, 60_000])
def test_two_large_factors_have_the_right_errors_and_intervals(taut, rows):
    rng = np.random.default_rng(rows)
    shop = np.concatenate([np.arange(330), rng.integers(0, 330, rows - 330)])
    item = np.concatenate([np.arange(rows // 2) % 200, rng.integers(0, 200, rows // 2)])
    x, noise = np.round(rng.normal(size=(2, rows)), 3)
    y = np.round(x + shop / 50 - item / 70 + noise, 3)
    columns = {"item": item, "shop": shop, "x": x, "y": y}
    formula = "y ~ factor(item) + factor(shop) + x"
    result = taut.json("fit", taut.table("d.csv", columns), formula, "--save", "m.json")

    def dummies(levels):
        return scipy.sparse.eye_array(levels.max() + 1, format="csr")[levels][:, 1:]

    design = scipy.sparse.hstack([np.ones((rows, 1)), dummies(item), dummies(shop), x[:, None]])
    inverse = np.linalg.inv((design.T @ design).toarray())
    estimates = inverse @ (design.T @ y)
    degrees = rows - len(estimates)
    variance = np.sum((y - design @ estimates) ** 2) / degrees
    table = np.array([(row["estimate"], row["std_error"]) for row in result["coefficients"]])
    np.testing.assert_allclose(table[:, 0], estimates, atol=1e-9)
    np.testing.assert_allclose(table[:, 1], np.sqrt(variance * np.diag(inverse)), rtol=1e-9)

    some = design.tocsr()[-200:].toarray()
    taut.table("new.csv", {name: cells[-200:] for name, cells in columns.items()})
    printed = taut.output("predict", "m.json", "new.csv", "--interval")
    prediction, _, high = np.loadtxt(io.StringIO(printed), delimiter=",", skiprows=1).T
    spread = np.sqrt(variance * (1 + np.sum(some @ inverse * some, axis=1)))
    np.testing.assert_allclose(high - prediction, scipy.stats.t.ppf(0.975, degrees) * spread, 1e-9)
