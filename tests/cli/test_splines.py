"""ns(), against SciPy's B-splines."""

import io
import json

import numpy as np
import pandas as pd
import pytest
from scipy.interpolate import BSpline
from scipy.optimize import linprog


def knots_of(x, df):
    """R's, with those that fall on a boundary moved an eighth of the way to the next."""
    knots = np.quantile(x, np.arange(df + 1) / df)
    inner = knots[1:-1]
    inner[inner == knots[0]] += (knots[knots > knots[0]].min() - knots[0]) / 8
    inner[inner == knots[-1]] -= (knots[-1] - knots[knots < knots[-1]].max()) / 8
    return knots


def basis(x, knots):
    repeated = np.r_[[knots[0]] * 3, knots, [knots[-1]] * 3]
    splines = BSpline(repeated, np.eye(len(repeated) - 4)[:, 1:], 3)
    inside = np.clip(x, knots[0], knots[-1])
    values = splines(inside) + splines(inside, nu=1) * (x - inside)[:, None]
    return values @ np.linalg.qr(splines(knots[[0, -1]], nu=2).T, "complete")[0][:, 2:]


def generate(seed, rows=200, draw=lambda rng, rows: rng.gamma(3, size=rows).round(4)):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame({"x": draw(rng, rows), "g": rng.choice(["a", "b"], rows)})
    wave = np.sin(2 * (table.x - table.x.mean()) / table.x.std())
    return table.assign(y=(wave * (1 + (table.g == "b")) + rng.normal(0, 0.3, rows)).round(4))


def save(taut, name, table):
    return taut.write(name, table.to_csv(index=False))


def solve(columns, y):
    return np.linalg.lstsq(np.column_stack([np.ones(len(y)), columns]), y, rcond=None)[0]


def saved_knots(taut):
    return json.loads((taut.folder / "m.json").read_text())["splines"][0]["knots"]


DRAWS = {
    "smooth": lambda rng, rows: rng.normal(size=rows),
    "offset": lambda rng, rows: 1e9 + rng.integers(1000, size=rows),
    "tiny": lambda rng, rows: rng.random(rows) * 1e-120,
    "tied inside": lambda rng, rows: np.where(rng.random(rows) < 0.4, 0, rng.normal(size=rows)),
    "tied at both ends": lambda rng, rows: rng.normal(size=rows).clip(-0.6, 0.6),
}


@pytest.mark.parametrize("df", [1, 2, 3, 6])
@pytest.mark.parametrize("draw", DRAWS)
def test_coefficients_are_those_of_the_natural_basis(taut, draw, df):
    table = generate(0, draw=DRAWS[draw])
    got = taut.estimates("fit", save(taut, "d.csv", table), f"y ~ ns(x, df = {df})")
    x = table.x.to_numpy() / table.x.abs().max() ** (draw == "tiny")
    assert list(got)[1:] == [f"ns(x, {df})[{k + 1}]" for k in range(df)]
    assert list(got.values()) == pytest.approx(solve(basis(x, knots_of(x, df)), table.y), rel=1e-6)


def test_the_columns_are_rs_own(taut):
    """From coef(lm(y ~ splines::ns(x, 3))), with x = c(1, 2, 4, 5, 7, 11, 12) and y = sin(x)."""
    x = np.array([1, 2, 4, 5, 7, 11, 12])
    got = taut.estimates("fit", taut.table("d.csv", {"x": x, "y": np.sin(x)}), "y ~ ns(x, 3)")
    assert list(got.values()) == pytest.approx(
        [1.204916303435, 0.9080931247311, -3.641158911159, -0.7005794481711], rel=1e-10
    )


@pytest.mark.parametrize("draw", ["smooth", "tied inside"])
def test_knots_are_exact_in_a_table_too_long_to_keep(taut, draw):
    table = generate(1, 60_000, DRAWS[draw])
    taut.output("fit", save(taut, "d.csv", table), "y ~ ns(x, 7)", "--save", "m.json")
    assert saved_knots(taut) == pytest.approx(knots_of(table.x, 7), rel=1e-12)


def test_knots_come_from_the_fitted_rows_and_known_cells_only(taut):
    table = generate(2)
    table.loc[table.x > 6, "y"] = None
    table.loc[::7, "x"] = None
    options = ["--impute", "--where", 'g == "a"', "--save", "m.json"]
    taut.output("fit", save(taut, "d.csv", table), "y ~ ns(x, 4)", *options)
    assert saved_knots(taut) == pytest.approx(knots_of(table[table.g == "a"].dropna().x, 4))


def test_a_saved_model_goes_straight_on_beyond_its_rows(taut):
    table = generate(3)
    taut.output("fit", save(taut, "d.csv", table), "y ~ ns(log(x), 4)", "--save", "m.json")
    new = np.geomspace(1e-3, 1e3, 40)
    got = taut.output("predict", "m.json", taut.table("new.csv", {"x": new}))
    knots = knots_of(np.log(table.x), 4)
    solution = solve(basis(np.log(table.x.to_numpy()), knots), table.y)
    expected = solution[0] + basis(np.log(new), knots) @ solution[1:]
    assert pd.read_csv(io.StringIO(got)).prediction.to_numpy() == pytest.approx(expected)


def by_level(rows, knots):
    columns, is_b = basis(rows.x.to_numpy(), knots), (rows.g == "b").to_numpy()[:, None]
    return np.column_stack([columns, is_b, columns * is_b])


@pytest.mark.parametrize("split", ["--folds 4", "--last --folds 3", "--random"])
@pytest.mark.parametrize("model", [["y ~ ns(x, 3) * g"], ["y ~ ns(x, 3)", "--each", "g"]])
def test_each_fold_has_its_own_knots(taut, model, split):
    table = generate(4)
    options = [*split.split(), "--output", "held.csv"]
    result = taut.json("evaluate", save(taut, "d.csv", table), *model, *options)
    held = pd.read_csv(taut.folder / "held.csv")
    for _, fold in held.groupby(held.get("fold", lambda _: 0)):
        rows = fold.line - 2
        train = table[: rows.min()] if "last" in split else table.drop(rows)
        knots = knots_of(train.x, 3)
        solution = solve(by_level(train, knots), train.y)
        expected = solution[0] + by_level(table.iloc[rows], knots) @ solution[1:]
        assert fold.prediction.to_numpy() == pytest.approx(expected, abs=1e-9)
    assert result["test"]["mse"] == pytest.approx((held.residual**2).mean())


@pytest.mark.parametrize(
    "model", [["y ~ ns(x, 3) | g"], ["y ~ ns(x, 3) + g", "--penalty=ridge", "--lambda=1e-13"]]
)
def test_other_estimators_get_each_folds_knots_too(taut, model):
    data = save(taut, "d.csv", generate(8))
    got = taut.json("evaluate", data, *model, "--folds", 3)
    expected = taut.json("evaluate", data, "y ~ ns(x, 3) + g", "--folds", 3)
    assert got["test"]["mse"] == pytest.approx(expected["test"]["mse"])


def test_a_backtest_with_lags_gives_each_window_its_own_knots(taut):
    table = generate(9, 90).assign(day=pd.date_range("2024-01-01", periods=90))
    arguments = ["y ~ ns(lag(y, 1d), 3) + ns(x, 2)", "--test", "10d", "--horizon", "5d"]
    folds = taut.json("evaluate", save(taut, "d.csv", table), *arguments, "--folds", 2)["folds"]
    for fold, rows in zip(folds, [80, 90], strict=True):
        alone = taut.json("evaluate", save(taut, "part.csv", table[:rows]), *arguments)
        assert fold["test"]["mse"] == pytest.approx(alone["test"]["mse"])


def test_a_quantile_fit_reaches_the_optimum(taut):
    table = generate(5, 120)
    result = taut.json("fit", save(taut, "d.csv", table), "y ~ ns(x, 4)", "--loss", "absolute")
    matrix = np.column_stack([np.ones(120), basis(table.x.to_numpy(), knots_of(table.x, 4))])
    dual = linprog(-table.y, A_eq=matrix.T, b_eq=np.zeros(5), bounds=(-1, 1))
    assert result["train"]["mae"] == pytest.approx(-dual.fun / 120)


@pytest.mark.parametrize("values", [[3], [0, 1], [0.1, 0.2, 0.7], [0] * 30 + [1, 2]])
def test_too_few_distinct_values_leave_columns_aliased(taut, values):
    table = generate(6, 320).assign(x=np.resize(values, 320))
    result = taut.json("fit", save(taut, "d.csv", table), "y ~ ns(x, 5)")
    estimated = [row for row in result["coefficients"] if row["estimate"] is not None]
    assert len(estimated) == len(set(values))
    within = table.y - table.groupby("x").y.transform("mean")
    assert result["train"]["mse"] == pytest.approx((within**2).mean())


@pytest.mark.parametrize(
    ("term", "words"),
    [
        ("ns(x)", "ns(x, 4)"),
        ("ns(x, 0)", "from 1 to 50"),
        ("log(ns(x, 2))", "several columns"),
        ("ns(g, 2)", "holds text"),
        ("ns(log(x - 1), 2)", "d.csv:3: ns(log(x - 1), 2)[1] is infinite"),
    ],
)
def test_slips_are_explained(taut, term, words):
    data = taut.write("d.csv", "x,g,y\n2,a,1\n1,b,2\n3,a,4\n")
    assert words in taut.error("fit", data, f"y ~ {term}")


def test_values_far_beyond_the_knots_are_named_in_their_own_units(taut):
    table = generate(7)
    taut.output("fit", save(taut, "d.csv", table), "y ~ ns(x, 3) * g", "--save", "m.json")
    assert not taut.run("predict", "m.json", "d.csv").stderr
    note = taut.run("predict", "m.json", taut.write("new.csv", "x,g\n3,a\n80,b\n")).stderr
    assert f"x reaches 80, against {table.x.min():g} to {table.x.max():g}. " in note


@pytest.mark.parametrize("formula", ["y ~ ns(x, 4)", "y ~ ns(x, 4) * g"])
def test_drift_names_the_argument_and_not_the_columns(taut, formula):
    rng = np.random.default_rng(8)
    x = np.concatenate([[1, 9], rng.uniform(1, 9, 238), [8, 18], rng.uniform(8, 18, 58)])
    y = (x - 4) ** 2 + rng.normal(size=300)
    name = taut.table("d.csv", {"x": x, "g": ["a", "b"] * 150, "y": y})
    notes = taut.json("evaluate", name, formula, "--last")["notes"]
    (drift,) = [note["message"] for note in notes if note["code"] == "drift"]
    assert ": x runs from 8 to 18, against 1 to 9 in training. " in drift
