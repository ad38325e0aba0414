"""Models in which a factor of many levels is eliminated first, against dense algebra."""

import io
import re

import numpy as np
import pytest
import scipy.linalg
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


ROWS = 3000


@pytest.fixture(scope="module")
def panel():
    """Shops lie within regions, and `size` is the same throughout a shop."""
    rng = np.random.default_rng(7)
    shop = np.concatenate([np.arange(170), rng.integers(0, 160, ROWS - 170)])
    item = rng.integers(0, 140, ROWS)
    x, noise = np.round(rng.normal(size=(2, ROWS)), 3)
    return {
        "shop": shop,
        "item": item,
        "region": shop // 20,
        "day": rng.integers(0, 3, ROWS),
        # No row joins a shop below 80 with a stall from 70 on, or the reverse.
        "stall": item // 2 + 70 * (shop >= 80),
        "x": x,
        "year": rng.integers(2000, 2020, ROWS),
        "size": np.round(rng.uniform(1, 9, 170), 2)[shop],
        # The reference levels count for next to nothing, as a rare one does in a large table.
        "w": np.where((shop == 0) | (item == 0), 1e-5, np.round(rng.uniform(1, 3, ROWS), 2)),
        "y": np.round(x + shop / 50 - item / 70 + noise * (1 + abs(x)), 3),
    }


def column_named(name, table):
    column = np.ones(len(table["y"]))
    for part in name.split(":") if name != "(Intercept)" else []:
        level = re.fullmatch(r"factor\((\w+)\)\[(\d+)\]", part)
        column *= table[level[1]] == int(level[2]) if level else table[part]
    return column


class Dense:
    """Least squares on the whole model matrix, by Gram-Schmidt from left to right."""

    def __init__(self, names, table, weights):
        roots = np.sqrt(weights)
        self.live, basis = [], np.zeros((len(names), len(roots)))
        for j, name in enumerate(names):
            left = column = column_named(name, table) * roots
            for _ in range(2):
                left = left - basis[:j].T @ (basis[:j] @ left)
            if np.linalg.norm(left) > 1e-8 * np.linalg.norm(column):
                basis[j] = left / np.linalg.norm(left)
                self.live.append(j)
        self.basis = basis[self.live]
        design = np.column_stack([column_named(names[j], table) * roots for j in self.live])
        self.influence = scipy.linalg.solve_triangular(self.basis @ design, self.basis)
        self.estimates = self.influence @ (table["y"] * roots)
        self.residuals = table["y"] * roots - design @ self.estimates
        self.degrees = len(roots) - len(self.live)

    def std_errors(self, kind, table):
        rows, scores = len(self.residuals), self.influence * self.residuals
        if kind == "classical":
            return np.linalg.norm(self.influence, axis=1) * np.sqrt(
                np.sum(self.residuals**2) / self.degrees
            )
        if kind == "hc1":
            return np.linalg.norm(scores, axis=1) * np.sqrt(rows / self.degrees)
        if kind == "hc3":
            return np.linalg.norm(scores / (1 - np.sum(self.basis**2, axis=0)), axis=1)
        clusters = table[kind.removeprefix("cluster:")]
        members = clusters[:, None] == np.unique(clusters)
        count = members.shape[1]
        correction = count / (count - 1) * (rows - 1) / self.degrees
        return np.linalg.norm(scores @ members, axis=1) * np.sqrt(correction)


def with_factors(terms):
    return "y ~ " + re.sub(r"\b(shop|item|region|day|stall)\b", r"factor(\1)", terms)


def assert_agrees(taut, table, terms, se="classical", weighted=False):
    options = ["--se", se, *(["--weights", "w"] if weighted else [])]
    result = taut.json("fit", taut.table("d.csv", table), with_factors(terms), *options)
    rows = result["coefficients"]
    weights = table["w"] if weighted else np.ones(len(table["y"]))
    dense = Dense([row["name"] for row in rows], table, weights)
    assert [j for j, row in enumerate(rows) if row["estimate"] is not None] == dense.live
    found = np.array([(rows[j]["estimate"], rows[j]["std_error"]) for j in dense.live], float)
    scale = np.maximum(dense.std_errors("classical", table), abs(dense.estimates))
    # The oracle works in doubles, and a slope on years costs it three digits.
    digits = 1e-8 if "year" in terms else 1e-11
    np.testing.assert_allclose(found[:, 0] / scale, dense.estimates / scale, rtol=0, atol=digits)
    expected = dense.std_errors(se, table)
    if se == "cluster:shop" and "shop" in terms:
        # Shops lie within the clusters, so they cost no degrees of freedom and have no errors.
        own = np.array([bool(re.search("shop|Intercept", rows[j]["name"])) for j in dense.live])
        expected *= np.where(own, np.nan, np.sqrt(dense.degrees / (dense.degrees + own.sum() - 1)))
    np.testing.assert_allclose(found[:, 1], expected, rtol=digits if se == "classical" else 1e-8)
    return result


def repeated(table, times):
    return {name: np.tile(cells, times) for name, cells in table.items()}


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(
    "terms",
    [
        "x + shop",
        "0 + shop",
        "0 + shop + x",
        "item + x + shop + day",
        "region + shop + x",
        "shop + region + item",
        "shop + size + item",
        "size + x + shop",
        "stall + shop + x",
        "x * shop + item",
        "year * shop",
        "day * shop + x",
    ],
)
def test_aliasing_and_errors_are_those_of_the_whole_matrix(taut, panel, terms, weighted):
    assert_agrees(taut, panel, terms, weighted=weighted)


# So many rows are summed in doubles. Repeating them changes no estimate, and scales the errors.
@pytest.mark.parametrize("terms", ["item + x + shop", "region + shop + x", "x * shop"])
def test_a_large_table_agrees_with_the_small_one_that_it_repeats(taut, panel, terms):
    small, large = (
        taut.json("fit", taut.table("d.csv", table), with_factors(terms), "--weights", "w")
        for table in (panel, repeated(panel, 30))
    )
    shrinkage = np.sqrt(small["df_residual"] / large["df_residual"])
    for few, many in zip(small["coefficients"], large["coefficients"], strict=True):
        assert (few["estimate"] is None) == (many["estimate"] is None)
        if few["estimate"] is not None:
            assert many["estimate"] == pytest.approx(few["estimate"], abs=1e-11 * few["std_error"])
            assert many["std_error"] == pytest.approx(few["std_error"] * shrinkage, rel=1e-11)


@pytest.mark.parametrize("se", ["hc1", "hc3", "cluster:day", "cluster:shop", "cluster:stall"])
@pytest.mark.parametrize("terms", ["x + shop + item", "region + x * shop"])
def test_robust_errors_are_those_of_the_whole_matrix(taut, panel, terms, se):
    if se == "cluster:shop" and "*" in terms:
        terms = "x * item"  # a shop's own coefficients would have no clustered errors
    busy = {name: cells[panel["shop"] < 160] for name, cells in panel.items()}
    assert_agrees(taut, busy, terms, se)


def test_the_later_column_is_blamed_though_its_factor_was_eliminated_first(taut, panel):
    notes = assert_agrees(taut, panel, "region + shop")["notes"]
    shops = " - ".join(f"factor(shop)[{shop}]" for shop in range(20, 27))
    said = f"factor(shop)[39] = factor(region)[1] - {shops} ... (12 more terms)"
    assert said in notes[0]["message"]


def test_threads_change_no_bit(taut, panel):
    table = taut.table("d.csv", repeated(panel, 30))
    fit = ["fit", table, with_factors("x + item + shop"), "--weights", "w", "--se", "hc1", "--json"]
    assert taut.output(*fit, "--threads", 1) == taut.output(*fit, "--threads", 5)


@pytest.mark.parametrize("offset", [300, 10**8, 10**9, 10**11])
def test_moving_a_column_far_from_0_changes_no_robust_error_of_a_level(taut, panel, offset):
    def errors(shift):
        table = taut.table("d.csv", panel | {"year": panel["year"] - 2010 + shift})
        formula = with_factors("0 + day + item + year")
        found = taut.estimates("fit", table, formula, "--se", "hc1", field="std_error")
        return [error for name, error in found.items() if "item" in name]

    np.testing.assert_allclose(errors(offset), errors(0), rtol=1e-10)


@pytest.mark.parametrize("terms", ["0 + item", "x * item + day", "region + shop + item"])
def test_leaving_each_row_out_uses_the_whole_matrix_s_leverages(taut, panel, terms):
    table = {name: cells[panel["shop"] < 160] for name, cells in panel.items()}
    path = taut.table("d.csv", table)
    result = taut.json("evaluate", path, with_factors(terms), "--random", "--folds", "loo")
    names = [row["name"] for row in result["coefficients"]]
    dense = Dense(names, table, np.ones(len(table["y"])))
    left_out = dense.residuals / (1 - np.sum(dense.basis**2, axis=0))
    assert result["test"]["mse"] == pytest.approx(np.mean(left_out**2), rel=1e-10)


@pytest.mark.parametrize("kind", ["classical", "hc3", "cluster:c"])
@pytest.mark.parametrize("places", [6, 11])
def test_nearly_equal_numbers_beside_thousands_of_levels(taut, places, kind):
    """`near` is x and a sliver of d, so the fit is that of x and d, which is well conditioned."""
    rng = np.random.default_rng(places)
    level = np.arange(20_000) % 2500
    x, d, noise = rng.integers(-3000, 3000, (3, 20_000))
    near = [f"{a * 10**places + b}e-{places}" for a, b in zip(x.tolist(), d.tolist(), strict=True)]
    columns = {"y": x + level + noise, "x": x, "d": d, "near": near, "g": level, "c": noise % 97}
    data = taut.table("d.csv", columns)

    def fit(number):
        rows = taut.json("fit", data, f"y ~ x + {number} + factor(g)", "--se", kind)["coefficients"]
        return np.delete([(row["estimate"], row["std_error"]) for row in rows], 1, 0).astype(float)

    hard, easy = fit("near"), fit("d")
    easy[1] *= 10**places
    np.testing.assert_allclose(hard[:, 0], easy[:, 0], rtol=1e-11)
    np.testing.assert_allclose(hard[:, 1], easy[:, 1], rtol=1e-8)
