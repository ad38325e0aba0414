"""Absorbed effects in predictions, scores, forecasts and saved models."""

import io
import json

import numpy as np
import pandas as pd
import pytest

from dense_effects import (
    FACTORS,
    column,
    dense_fit,
    dummies,
    panel,
    predictions,
    save,
)


def dense_predictions(train, new, features, factors):
    """NaN for a row that is not a combination of the fitted rows."""
    both = pd.concat([train, new])
    columns = np.hstack([both[features] - train[features].mean(), dummies(both, factors)])
    fitted, wanted = columns[: len(train)], columns[len(train) :]
    inverse = np.linalg.pinv(fitted, rcond=1e-10)
    estimable = np.abs(wanted - wanted @ inverse @ fitted).max(axis=1) < 1e-7
    return np.where(estimable, wanted @ inverse @ train.y, np.nan)


@pytest.mark.parametrize("features", [["x"], ["x", "school"]], ids="+".join)
@pytest.mark.parametrize("factors", [*FACTORS, ["school", "year", "cohort"]], ids="+".join)
def test_only_rows_that_the_fitted_rows_determine_are_predicted(taut, features, factors):
    """In the last case every two factors are connected, but school + cohort = year."""
    train = panel(9).assign(cohort=lambda t: t.year - t.school)
    rng = np.random.default_rng(0)
    new = train.copy()
    for name in ("firm", "year", "cohort", "school"):
        new[name] = np.where(rng.random(len(new)) < 0.3, rng.permutation(new[name]), new[name])
    new.loc[0, ["worker", "year"]] = 1000, 1999
    formula = f"y ~ {' + '.join(features)} | {' + '.join(factors)}"
    taut.output("fit", save(taut, train), formula, "--save", "m.json")
    expected = dense_predictions(train, new, features, factors)
    assert 0 < np.isnan(expected).sum() < len(new)
    assert predictions(taut, new) == pytest.approx(expected, abs=1e-7, nan_ok=True)


def test_each_fold_is_fitted_on_its_own_rows(taut):
    table, factors = panel(10), ["worker", "firm"]
    options = ["--time", "year", "--folds", 2, "--test", "20%"]
    got = taut.json("evaluate", save(taut, table), "y ~ x | worker + firm", *options)
    for fold in got["folds"]:
        train = table[table.year <= fold["train"]["last"]]
        test = table[table.year.between(fold["test"]["first"], fold["test"]["last"])]
        errors = test.y - dense_predictions(train, test, ["x"], factors)
        assert fold["test"]["unscored"] == errors.isna().sum() > 0
        assert fold["test"]["mse"] == pytest.approx((errors**2).mean())
    assert column(got) == pytest.approx(dense_fit(table, ["x"], factors)["slopes"])


def test_it_compares_and_scores_as_the_same_factor_does_as_a_term(taut):
    path = save(taut, panel(11))
    formulas = ["y ~ x | firm", "y ~ x + firm"]
    first, second = taut.json("compare", path, *formulas, "--random")["models"]
    assert first["test"]["mse"] == pytest.approx(second["test"]["mse"])
    fitted = taut.json("fit", path, formulas[0], "--save", "m.json")
    assert taut.json("score", "m.json", path)["test"]["mse"] == pytest.approx(
        fitted["train"]["mse"]
    )


def test_it_forecasts_as_the_same_factors_do_as_terms(taut):
    rng = np.random.default_rng(0)
    days = np.repeat(np.datetime64("2024-01-01") + np.arange(80), 5)
    shops = np.tile(np.arange(5), 80)
    sales = np.exp(3 + shops / 3 + rng.normal(0, 0.1, 400)).round(2)
    path = taut.table("d.csv", {"day": days, "shop": shops, "y": sales})
    tables = [
        pd.read_csv(
            io.StringIO(
                taut.output("forecast", path, f, "--series", "shop", "--horizon", 5, "-o", "-")
            )
        )
        for f in (
            "log(y) ~ lag(log(y), 1) | shop + weekday(day)",
            "log(y) ~ lag(log(y), 1) + factor(shop) + weekday(day)",
        )
    ]
    pd.testing.assert_frame_equal(*tables)


@pytest.mark.parametrize(
    "damage",
    [
        lambda model: model.pop("absorbed"),
        lambda model: model["absorbed"].pop(),
        lambda model: model["absorbed"][0]["effects"].pop(),
        lambda model: model["absorbed"][1].pop("links"),
        lambda model: model["absorbed"][1]["levels"].__setitem__(
            0, model["absorbed"][1]["levels"][1]
        ),
        lambda model: model.update(formula="y ~ 0 + x"),
    ],
)
def test_a_damaged_model_is_refused(taut, damage):
    path = save(taut, panel(12))
    taut.output("fit", path, "y ~ x | worker + firm", "--save", "m.json")
    model = json.loads((taut.folder / "m.json").read_text())
    damage(model)
    taut.write("m.json", json.dumps(model))
    assert "damaged" in taut.run("predict", "m.json", path).stderr


def test_there_are_no_prediction_intervals(taut):
    path = save(taut, panel(0))
    taut.output("fit", path, "y ~ x | worker", "--save", "m.json")
    assert "absorbed effects" in taut.run("predict", "m.json", path, "--interval").stderr
