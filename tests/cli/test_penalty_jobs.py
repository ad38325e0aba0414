"""Penalties beside other jobs and options, and what a person is told of them."""

import json

import numpy as np
import pytest
from pytest import approx

from shrinkage import assert_optimal, estimates, generate, save


def test_threads_change_no_bit(taut):
    x, y, _ = generate(300, 120)
    command = ["evaluate", save(taut, x, y), "y ~ .", "--penalty", "lasso"]
    assert taut.json(*command, "--threads", 1) == taut.json(*command, "--threads", 4)


def test_a_comparison_is_made_of_separate_evaluations(taut):
    x, y, rng = generate(80, 30)
    data = save(taut, x, y, g=rng.choice(["a", "b", "c"], 80))
    result = taut.json(
        "compare", data, "y ~ .", "--penalty", "none,ridge,lasso,elastic", "--folds", 3
    )
    assert "penalty" not in result["models"][-1]
    for model in result["models"]:
        kind = model.get("penalty", {"kind": "none"})["kind"]
        alone = taut.json("evaluate", data, "y ~ .", "--penalty", kind, "--folds", 3)
        assert estimates(model) == approx(estimates(alone))
        assert model["test"]["mse"] == approx(alone["test"]["mse"])


def test_a_learning_curve_leaves_the_tuning_by_time_alone_beside_a_test_file(taut):
    x, y, _ = generate(200, 6)
    days = (np.datetime64("2024-01-01") + np.arange(150)).astype(str)
    undated = taut.table("t.csv", {f"x{j}": x[150:, j] for j in range(6)} | {"y": y[150:]})
    data = save(taut, x[:150], y[:150], day=days)
    command = ["evaluate", data, "y ~ . - day", "--penalty", "ridge", "--test-file", undated]
    plain, with_curve = taut.json(*command), taut.json(*command, "--curve")
    assert with_curve.pop("curve")
    assert with_curve == plain


def test_a_saved_model_keeps_its_penalty_and_offers_no_intervals(taut):
    x, y, rng = generate(200, 6)
    data = save(taut, x, y, g=rng.choice(["a", "b", "c"], 200))
    result = taut.json(
        "fit", data, "y ~ .", "--penalty", "elastic", "--alpha", 0.3, "--save", "m.json"
    )
    saved = json.loads((taut.folder / "m.json").read_text())
    assert saved["penalty"] | {"path": result["penalty"]["path"]} == result["penalty"]
    score = taut.json("score", "m.json", data)
    assert score["test"]["mse"] == approx(result["train"]["mse"])
    assert "coverage" not in score["test"]
    assert "has a penalty" in taut.error("predict", "m.json", data, "--interval")
    saved["penalty"]["kind"] = "bridge"
    assert '"penalty" is missing or wrong' in taut.error(
        "predict", taut.write("m.json", json.dumps(saved)), data
    )


def test_the_summary_lists_what_was_kept_and_the_report_draws_the_tuning(taut):
    x, y, _ = generate(200, 6, correlation=0)
    command = ["fit", save(taut, x, y), "y ~ .", "--penalty", "lasso", "--lambda", "1se"]
    table, remarks = taut.output(*command, "--plots", "plots").split("The lasso kept")
    assert [name for name in ["x0", "x1", "x2", "x3", "x4", "x5"] if name in table] == [
        "x0",
        "x3",
        "x5",
    ]
    assert remarks.startswith(" 3 of 6 columns. It left out x1, x2, x4.")
    assert {"tuning", "path"} <= {file.stem for file in (taut.folder / "plots").iterdir()}


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ("--penalty lasso --loss absolute", "squared error only"),
        ("--penalty ridge --quantile 0.9", "--quantile"),
        ("--penalty lasso --se hc1", "no valid standard errors"),
        ("--penalty lasso --anova", "--anova"),
        ("--penalty lasso --solver gd", "--solver gd"),
        ("--penalty lasso --folds loo", "--folds 10"),
        ("--penalty lasso --coef 1,2", "--coef"),
        ("--penalty lasso,ridge", "only compare"),
        ("--penalty l1", "ridge, lasso or elastic"),
        ("--penalty ridge --alpha 0.3", "strength is --lambda"),
        ("--penalty ridge --alpha 10", "strength is --lambda"),
        ("--lambda 0.1", "add --penalty"),
        ("--penalty lasso --lambda best", "min or 1se"),
        ("--penalty lasso --lambda=-1", "from 0 up"),
    ],
)
def test_what_cannot_go_with_a_penalty_is_refused(taut, options, reason):
    data = taut.write("d.csv", "x,y\n1,2\n2,3\n3,5\n4,4\n5,7\n")
    assert reason in taut.error("evaluate", data, "y ~ x", *options.split(), status=2)


def test_rows_that_cannot_be_divided_need_a_given_lambda(taut):
    data = taut.write("d.csv", "day,x,y\n2024-01-01,1,2\n2024-01-01,2,3\n2024-01-01,3,5\n")
    command = ["fit", data, "y ~ x", "--penalty", "ridge"]
    assert "too few values of day" in taut.error(*command)
    assert taut.estimates(*command, "--lambda", 1)["x"] == approx(0.75)
    assert taut.json(*command, "--random")["penalty"]["path"]


def test_more_columns_than_rows(taut):
    data = taut.write("d.csv", "a,b,c,d,e,y\n1,4,2,8,5,3\n2,1,7,3,3,5\n4,2,1,9,6,4\n7,6,3,1,2,11\n")
    result = taut.json("fit", data, "y ~ .", "--penalty", "lasso", "--lambda", 0.3)
    assert estimates(result)[1:] == approx(
        [0.7387593873355, 0.1406550091707, 0, 0, -0.8228042646697]
    )
    assert not result["notes"]


def test_fit_takes_a_kind_of_split_only_to_tune(taut):
    x, y, rng = generate(200, 6)
    command = ["fit", save(taut, x, y, shop=rng.integers(4, size=200)), "y ~ .", "--group", "shop"]
    assert "4 folds that keep each shop whole" in taut.output(*command, "--penalty", "ridge")
    assert "unless it tunes" in taut.error(*command, status=2)
    assert "two ways to split" in taut.error(*command, "--penalty", "ridge", "--last", status=2)


@pytest.mark.parametrize("way", ["--group shop", "--last", "--random", "--time x0"])
def test_beside_a_test_file_the_kind_of_split_tunes_as_it_does_in_fit(taut, way):
    x, y, rng = generate(200, 6)
    test = taut.table("t.csv", {f"x{j}": x[150:, j] for j in range(6)} | {"y": y[150:]})
    data = save(taut, x[:150], y[:150], shop=rng.integers(4, size=150))
    model = [data, "y ~ . - shop", *way.split()]
    tested = taut.json("evaluate", *model, "--penalty", "ridge", "--test-file", test)
    fitted = taut.json("fit", *model, "--penalty", "ridge")
    assert tested["test"]["rows"] == 50
    assert [step["rmse"] for step in tested["penalty"]["path"]] == approx(
        [step["rmse"] for step in fitted["penalty"]["path"]]
    )
    assert "two ways to split" in taut.error("evaluate", *model, "--test-file", test, status=2)


def notes_of(result):
    return {note["code"]: note["message"] for note in result["notes"]}


@pytest.mark.parametrize("kind", ["ridge", "lasso"])
@pytest.mark.parametrize("rows", [100, 3000])
def test_leaks_and_drift_are_still_found(taut, rows, kind):
    x, y, rng = generate(rows, 8, correlation=0.3)
    command = ["evaluate", "d.csv", "y ~ .", "--penalty", kind, "--last"]
    save(taut, x, y)
    assert not {"leak", "drift"} & notes_of(taut.json(*command)).keys()
    part = rng.normal(0, 2, rows)
    save(taut, x, y, part=part, rest=y - part)
    assert notes_of(taut.json(*command))["leak"].startswith("rest and part reproduce y exactly")
    x[-rows // 5 :, 3] += 5 * x[:, 3].std()
    save(taut, x, y)
    assert "x3 averages" in notes_of(taut.json(*command))["drift"]


def test_the_notes_on_overfitting_and_collinearity_point_to_a_cure(taut):
    x, y, rng = generate(200, 130)
    command = ["evaluate", save(taut, x, y, near=x[:, 0] + rng.normal(0, 0.01, 200)), "y ~ ."]
    plain, cured = taut.json(*command), taut.json(*command, "--penalty", "lasso")
    assert "--penalty" in notes_of(plain)["overfit"]
    assert "--penalty" in notes_of(plain)["collinear"]
    assert cured["test"]["rmse"] < 0.8 * plain["test"]["rmse"]


def test_a_path_that_ends_too_soon_says_so_and_ridge_s_goes_on(taut):
    rng = np.random.default_rng(0)
    x, g = rng.normal(size=30_000), rng.integers(200, size=30_000)
    y = 30 * x + rng.normal(size=200)[g] + rng.normal(0, 0.02, 30_000)
    command = ["fit", taut.table("d.csv", {"x": x, "g": g, "y": y}), "y ~ x + factor(g)"]
    assert "still falling" in taut.output(*command, "--penalty", "lasso")
    assert taut.json(*command, "--penalty", "ridge")["train"]["rmse"] < 0.0201


@pytest.mark.parametrize("more", [[], ["--each", "one"]])
@pytest.mark.parametrize("rows", [60, 9000])
def test_a_date_that_only_tunes_costs_no_row(taut, rows, more):
    x, y, _ = generate(rows, 4)
    days = [np.datetime64("2000-01-01") + row if row % 3 else None for row in range(rows)]
    command = ["fit", save(taut, x, y, day=days, one=["a"] * rows), "y ~ x0 + x1 + x2 + x3", *more]
    assert "a backtest by day" in taut.output(*command, "--penalty", "lasso")
    result = taut.json(*command, "--penalty", "lasso")
    assert result["rows"]["used"] == rows
    fit = result["each"][0] if more else result
    b = estimates(fit)
    assert_optimal(x, y, np.ones(rows), b[1:], b[0], {"alpha": 1} | fit["penalty"])
