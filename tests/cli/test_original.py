"""--original, against NumPy and statsmodels. Smearing is done the long way, row by row."""

import csv
import json
import re
from datetime import date, timedelta

import numpy as np
import pytest
import statsmodels.api as sm

ROWS = 240
FORWARD = {"log": np.log, "log1p": np.log1p, "sqrt": np.sqrt}
INVERSE = {"log": np.exp, "log1p": np.expm1, "sqrt": np.square}

rng = np.random.default_rng(17)
X = rng.uniform(0, 2, ROWS)
SHOP = np.arange(ROWS) % 3
Y = np.round(np.exp(3 + 0.6 * X + 0.3 * SHOP + rng.normal(0, 0.2 + 0.15 * SHOP)), 2)
W = rng.integers(1, 5, ROWS).astype(float)
DAYS = [date(2024, 1, 1) + timedelta(i) for i in range(ROWS)]
MATRIX = sm.add_constant(X)
EVERY = np.arange(ROWS)

transforms = pytest.mark.parametrize("name", FORWARD)


@pytest.fixture
def data(taut):
    shops = [f"s{shop}" for shop in SHOP]
    return taut.table("d.csv", {"day": DAYS, "shop": shops, "x": X, "w": W, "y": Y})


def fitted(name, train, weights=None, matrix=MATRIX):
    weights = np.ones(ROWS) if weights is None else weights
    return sm.WLS(FORWARD[name](Y[train]), matrix[train], weights[train]).fit()


def smeared(name, train, rows, weights=None, matrix=MATRIX):
    fit = fitted(name, train, weights, matrix)
    outcomes = INVERSE[name](fit.predict(matrix[rows])[:, None] + fit.resid)
    return np.average(outcomes, axis=1, weights=fit.model.weights)


def read(taut, name):
    with (taut.folder / name).open() as file:
        return list(csv.DictReader(file))


def numbers(rows, column):
    return np.array([float(row[column]) for row in rows])


def assert_errors(metrics, rows, predictions, weights=None):
    weights = np.ones(len(rows)) if weights is None else weights[rows]
    errors = Y[rows] - predictions
    mse = np.average(errors**2, weights=weights)
    spread = np.average((Y[rows] - np.average(Y[rows], weights=weights)) ** 2, weights=weights)
    assert metrics["mse"] == pytest.approx(mse, rel=1e-10)
    assert metrics["mae"] == pytest.approx(np.average(abs(errors), weights=weights), rel=1e-10)
    assert metrics["r2"] == pytest.approx(1 - mse / spread, abs=1e-10)


@transforms
@pytest.mark.parametrize("weights", [None, W], ids=["plain", "weighted"])
@pytest.mark.parametrize("intercept", [True, False])
def test_errors_and_baseline_are_in_the_columns_units(taut, data, name, weights, intercept):
    train, test = EVERY[:180], EVERY[180:]
    matrix = MATRIX if intercept else (X[:, None] + 3)
    formula = f"{name}(y) ~ x" if intercept else f"{name}(y) ~ 0 + I(x + 3)"
    options = ["--original"] + ([] if weights is None else ["--weights", "w"])
    result = taut.json("evaluate", data, formula, "--test", 60, *options)

    assert result["original"] is True
    assert_errors(result["train"], train, smeared(name, train, train, weights, matrix), weights)
    assert_errors(result["test"], test, smeared(name, train, test, weights, matrix), weights)
    mean = np.average(Y[train], weights=None if weights is None else weights[train])
    assert_errors(result["baseline"], test, mean, weights)
    whole = taut.json("fit", data, formula, *options)
    assert_errors(whole["train"], EVERY, smeared(name, EVERY, EVERY, weights, matrix), weights)


@transforms
def test_coefficients_and_coverage_stay_as_they_are(taut, data, name):
    command = ["evaluate", data, f"{name}(y) ~ x", "--level", 0.7]
    plain, original = taut.json(*command), taut.json(*command, "--original")
    assert original["coefficients"] == plain["coefficients"]
    assert original["test"]["coverage"] == plain["test"]["coverage"]
    assert original["test"]["rmse_low"] < original["test"]["rmse"] < original["test"]["rmse_high"]


@transforms
@pytest.mark.parametrize(
    "split", [["--random"], ["--group", "shop"], ["--time", "day"], ["--last"]], ids=" ".join
)
def test_each_fold_smears_over_its_own_training_rows(taut, data, name, split):
    formula = f"{name}(y) ~ x"
    result = taut.json("evaluate", data, formula, *split, "--folds", 3, "--original", "-o", "o.csv")
    held = read(taut, "o.csv")
    rows, folds = numbers(held, "line").astype(int) - 2, numbers(held, "fold")

    expected = np.empty(len(rows))
    for fold in (1, 2, 3):
        test = rows[folds == fold]
        ordered = split[0] in ("--time", "--last")
        train = EVERY[: test.min()] if ordered else np.setdiff1d(EVERY, test)
        expected[folds == fold] = smeared(name, train, test)
        assert_errors(result["folds"][fold - 1]["test"], test, expected[folds == fold])
    assert numbers(held, "actual").tolist() == Y[rows].tolist()
    np.testing.assert_allclose(numbers(held, "prediction"), expected, rtol=1e-11)
    np.testing.assert_allclose(numbers(held, "residual"), Y[rows] - expected, atol=1e-9)
    assert_errors(result["test"], rows, expected)


@transforms
def test_leaving_a_row_out_leaves_out_its_residual(taut, data, name):
    options = ["--random", "--folds", "loo", "--weights", "w", "--original", "-o", "o.csv"]
    result = taut.json("evaluate", data, f"{name}(y) ~ x", *options)
    residuals = fitted(name, EVERY, W).resid
    expected = []
    for row in EVERY:
        others = row != EVERY
        centre = fitted(name, others, W).predict(MATRIX[[row]])
        expected.append(np.average(INVERSE[name](centre + residuals[others]), weights=W[others]))
    np.testing.assert_allclose(numbers(read(taut, "o.csv"), "prediction"), expected, rtol=1e-10)
    assert_errors(result["test"], EVERY, np.array(expected), W)


def test_levels_and_the_curve(taut, data):
    options = ["--test", 60, "--original", "--by", "shop", "--curve"]
    result = taut.json("evaluate", data, "log(y) ~ x", *options)
    train, test = EVERY[:180], EVERY[180:]
    assert len(result["by"]["levels"]) == 3
    for level in result["by"]["levels"]:
        rows = test[SHOP[test] == int(level["level"][1])]
        assert_errors(level["test"], rows, smeared("log", train, rows))
    assert len(result["curve"]) > 4
    for point in result["curve"]:
        latest = train[-point["train"]["rows"] :]
        assert_errors(point["train"], latest, smeared("log", latest, latest))
        assert_errors(point["test"], test, smeared("log", latest, test))


def test_a_test_file_and_a_refit(taut, data):
    taut.table("t.csv", {"x": X[:50], "y": Y[:50]})
    result = taut.json("evaluate", data, "log(y) ~ x", "--test-file", "t.csv", "--original")
    assert_errors(result["test"], EVERY[:50], smeared("log", EVERY, EVERY[:50]))
    taut.output("evaluate", data, "log(y) ~ x", "--refit", "--original", "--save", "m.json")
    assert_errors(taut.json("score", "m.json", data)["test"], EVERY, smeared("log", EVERY, EVERY))


@transforms
def test_a_saved_model_predicts_the_mean_between_plain_ends(taut, data, name):
    taut.output("fit", data, f"{name}(y) ~ x", "--original", "--save", "m.json")
    done = taut.run("predict", "m.json", taut.table("new.csv", {"x": X}), "--interval")
    lines = list(csv.DictReader(done.stdout.splitlines()))
    ends = fitted(name, EVERY).get_prediction(MATRIX).conf_int(obs=True)
    assert done.stderr == ""
    np.testing.assert_allclose(numbers(lines, "prediction"), smeared(name, EVERY, EVERY), 1e-11)
    np.testing.assert_allclose(numbers(lines, "low"), INVERSE[name](ends[:, 0]), 1e-9)
    np.testing.assert_allclose(numbers(lines, "high"), INVERSE[name](ends[:, 1]), 1e-9)
    score = taut.json("score", "m.json", data)
    assert score["original"] is True
    assert_errors(score["baseline"], EVERY, Y.mean())


@transforms
@pytest.mark.parametrize("loss", [["--loss", "absolute"], ["--quantile", 0.8]], ids=["0.5", "0.8"])
def test_a_quantile_takes_the_plain_inverse(taut, data, name, loss):
    quantile = 0.5 if "absolute" in loss else 0.8
    options = [*loss, "--test", 61, "--original", "--save", "m.json"]
    result = taut.json("evaluate", data, f"{name}(y) ~ x", *options)
    expected = INVERSE[name](MATRIX @ [row["estimate"] for row in result["coefficients"]])
    assert_errors(result["test"], EVERY[179:], expected[179:])
    assert_errors(
        result["baseline"], EVERY[179:], np.quantile(Y[:179], quantile, method="inverted_cdf")
    )
    predictions = np.array(taut.output("predict", "m.json", data).split()[1:], float)
    np.testing.assert_allclose(predictions, expected, rtol=1e-12)


def test_compare_implies_it_for_different_left_sides(taut, data):
    formulas = ["log(y) ~ x", "y ~ x", "sqrt(y) ~ x + shop", "log(y) ~ shop"]
    ranked = taut.json("compare", data, *formulas, "--folds", 2)["models"]
    alone = {
        formula: taut.json("evaluate", data, formula, "--folds", 2, "--original")["test"]["mse"]
        for formula in formulas
    }
    assert [model["formula"] for model in ranked] == sorted(formulas, key=alone.get)
    assert [model["test"]["mse"] for model in ranked] == pytest.approx(sorted(alone.values()))
    same_side = taut.json("compare", data, "log(y) ~ x", "log(y) ~ shop")["models"]
    assert all(model["test"]["mse"] < 1 for model in same_side)


@pytest.mark.parametrize("other", ["log(w) ~ x", "log(y + 1) ~ x", "I(y/w) ~ x"])
def test_compare_refuses_left_sides_that_have_no_common_units(taut, data, other):
    assert "different things" in taut.error("compare", data, "log(y) ~ x", other)


def test_it_changes_nothing_for_a_plain_column(taut, data):
    command = ["evaluate", data, "y ~ x"]
    assert taut.json(*command, "--original") == taut.json(*command)


@pytest.mark.parametrize("side", ["log(y + 1)", "I(y/w)", "exp(x)", "log(sqrt(y))", "log(day)"])
def test_other_left_sides_are_refused(taut, data, side):
    assert f"cannot undo {side}" in taut.error("fit", data, f"{side} ~ shop", "--original")


@pytest.mark.parametrize(("name", "word"), [("log", "logarithms"), ("sqrt", "square roots")])
def test_without_it_predict_says_what_its_numbers_are(taut, data, name, word):
    taut.output("fit", data, f"{name}(y) ~ x", "--save", "m.json")
    assert re.search(f"{word}.*--original", taut.run("predict", "m.json", data).stderr)


def test_a_prediction_never_rises_as_its_square_root_falls_below_zero(taut, data):
    taut.output("fit", data, "sqrt(y) ~ x", "--original", "--save", "m.json")
    new = taut.table("new.csv", {"x": [-100, -10, -3, -1, 0]})
    lines = taut.output("predict", "m.json", new, "--interval").split()[1:]
    outputs = np.array([line.split(",") for line in lines], float)
    assert (np.diff(outputs, axis=0) >= 0).all()
    assert outputs[0, 1] == 0


def test_cells_that_give_no_number_give_no_prediction(taut, data):
    taut.output("fit", data, "log(y) ~ x", "--original", "--save", "m.json")
    new = taut.write("new.csv", "id,x\n1,-inf\n2,\n3,1e6\n4,1\n")
    assert taut.output("predict", "m.json", new, "--interval").split()[1:4] == ["NA,NA,NA"] * 3


@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_errors_too_small_or_large_to_square_are_refused(taut, unit):
    table = taut.table("d.csv", {"x": X, "y": Y * unit})
    assert "range of a double" in taut.error("fit", table, "log(y) ~ x", "--original")


@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_a_root_of_extreme_size_is_scaled_and_undone(taut, unit):
    table = taut.table("d.csv", {"x": X, "y": Y * unit})
    result = taut.json("evaluate", table, "sqrt(y) ~ x", "--last", "--test", 60, "--original")
    errors = Y[180:] - smeared("sqrt", EVERY[:180], EVERY[180:])
    assert result["test"]["rmse"] / unit == pytest.approx(np.sqrt(np.mean(errors**2)))


def test_a_damaged_model_is_refused(taut, data):
    taut.output("fit", data, "log(y) ~ x", "--original", "--save", "m.json")
    model = json.loads((taut.folder / "m.json").read_text())
    del model["target"]["original"]["shift"]
    assert "target" in taut.error("predict", taut.write("m.json", json.dumps(model)), data)


def test_checks_judge_the_split_by_time_in_the_same_units(taut):
    noise = np.random.default_rng(1).normal(0, 0.05, ROWS)
    y = np.exp(5 + X + noise + (EVERY > 190))
    table = taut.table("d.csv", {"day": DAYS, "x": X, "y": y})
    notes = taut.json("evaluate", table, "log(y) ~ x", "--random", "--original")["notes"]
    assert "hidden_time" in [note["code"] for note in notes]


def test_drift_is_weighed_on_the_left_sides_own_scale(taut):
    x = X + 5 * (EVERY >= 192)
    y = np.exp(9 + 0.3 * x + np.random.default_rng(1).normal(0, 0.1, ROWS))
    table = taut.table("d.csv", {"day": DAYS, "x": x, "y": y})
    notes = taut.json("evaluate", table, "log(y) ~ x", "--original")["notes"]
    assert "drift" in [note["code"] for note in notes]


def test_figures_of_the_left_side_say_so(taut, data):
    assert "For log(y): residual sd" in taut.output("fit", data, "log(y) ~ x", "--original")


def test_charts_are_in_the_columns_units(taut, data):
    taut.output("evaluate", data, "log(y) ~ x", "--original", "--report", "r.html")
    page = (taut.folder / "r.html").read_text()
    chart = re.search(r"y against x.*?</svg>", page, re.S).group()
    ticks = [float(text) for text in re.findall(r">([\d.]+)</text>", chart)]
    assert Y.max() / 2 < max(ticks) < Y.max() * 2
    assert "standard deviations of y" not in page


@transforms
@pytest.mark.parametrize("weights", [None, W], ids=["plain", "weighted"])
def test_each_level_smears_over_its_own_residuals(taut, data, name, weights):
    with (taut.folder / data).open("a") as file:
        file.write("2024-01-01,tiny,1,1,1000\n")
    options = ["--each", "shop", "--original"] + ([] if weights is None else ["--weights", "w"])
    result = taut.json(
        "evaluate", data, f"{name}(y) ~ x", "--test", 60, *options, "--save", "m.json"
    )
    train, test = EVERY[:180], EVERY[180:]
    expected = np.empty(ROWS)
    for shop in range(3):
        own = shop == SHOP
        expected[own] = smeared(name, train[own[train]], EVERY[own], weights)
        level = result["each"][shop]
        assert_errors(level["test"], test[own[test]], expected[test[own[test]]], weights)
        errors = (Y - expected)[train[own[train]]]
        mse = np.average(errors**2, weights=None if weights is None else W[train[own[train]]])
        assert level["train"]["mse"] == pytest.approx(mse, rel=1e-10)
    assert_errors(result["train"], train, expected[train], weights)
    assert_errors(result["test"], test, expected[test], weights)
    *predictions, tiny = taut.output("predict", "m.json", data).split()[1:]
    np.testing.assert_allclose(np.array(predictions, float), expected, rtol=1e-10)
    assert tiny == "NA"


@pytest.mark.parametrize("loss", [["--folds", 3], ["--quantile", 0.8]], ids=["folds", "quantile"])
def test_each_level_is_evaluated_as_it_would_be_alone(taut, data, loss):
    split = ["--test", "30d"] if "--folds" not in loss else ["--test", "21d"]
    command = ["evaluate", data, "log(y) ~ x", "--original", *split, *loss]
    for level in taut.json(*command, "--each", "shop")["each"]:
        alone = taut.json(*command, "--where", f'shop == "{level["level"]}"')
        assert level["test"]["mse"] == pytest.approx(alone["test"]["mse"], rel=1e-9)
