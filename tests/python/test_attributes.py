"""Results as pandas users work with them."""

import math
import pickle

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import taut
from taut._spelling import keyword_of

FORMULA = "sales ~ heat + shop"

pytestmark = pytest.mark.filterwarnings("ignore::taut.NoteWarning")


def assert_mirrors(attribute, field):
    if isinstance(field, dict):
        for name, value in field.items():
            if name not in ("notes", "naive", "steps"):  # which have handier forms
                assert_mirrors(getattr(attribute, keyword_of(name)), value)
    elif isinstance(field, list):
        for one, other in zip(attribute, field, strict=True):
            assert_mirrors(one, other)
    else:
        assert math.isnan(attribute) if field is None else attribute == field


@pytest.mark.parametrize(
    "run",
    [
        lambda table: taut.fit(table, FORMULA, diagnostics=True),
        lambda table: taut.fit(table, "sales ~ heat", each="shop", quantile=0.8),
        lambda table: taut.evaluate(table, FORMULA, folds=3, by="staff"),
        lambda table: taut.compare(table, [FORMULA, "sales ~ heat"]),
        lambda table: taut.forecast(table.drop_duplicates("date"), "sales ~ date", horizon="7d"),
        lambda table: taut.inspect(table),
        lambda table: taut.fit(table, FORMULA).score(table),
        lambda table: taut.fit(table, FORMULA).model,
    ],
)
def test_every_field_of_the_json_is_an_attribute(run, sales):
    result = run(sales)
    for each in (result, pickle.loads(pickle.dumps(result))):
        assert_mirrors(each, result.to_dict())
        assert result.to_dict().keys() <= set(dir(each))


def test_a_missing_attribute_says_how_to_get_it(sales):
    fit = taut.fit(sales, FORMULA)
    for name, way in [("diagnostics", "diagnostics=True"), ("params", "use coef")]:
        with pytest.raises(AttributeError, match=way):
            getattr(fit, name)
    with pytest.raises(AttributeError, match=r"use model\.coef"):
        _ = taut.evaluate(sales, FORMULA).coef


def test_lists_of_objects_have_keys_and_become_frames(sales):
    result = taut.evaluate(sales, FORMULA, by="shop")
    frame = result.by.levels.to_frame()
    assert frame.test_rmse["Harbour"] == result.by.levels["Harbour"].test.rmse
    assert frame.test_rows.sum() == result.test.rows
    pd.testing.assert_frame_equal(result.coefficients.to_frame(), result.model.to_frame())


def test_coefficients_can_be_had_by_name_and_are_still_arrays(sales):
    fit = taut.fit(sales, FORMULA)
    assert fit.coef["heat"] == fit.coef[1] == fit.coefficients["heat"].estimate
    assert fit.p_value[["shop[Harbour]", "heat"]].tolist() == fit.p_value[[2, 1]].tolist()
    pd.testing.assert_series_equal(fit.low.to_pandas(), fit.to_frame().low, check_names=False)
    with pytest.raises(KeyError, match=r"nearest names are shop\[Harbour\]"):
        fit.coef["C(shop)[T.Harbour]"]
    with pytest.raises(KeyError, match="a copy has no names"):
        np.sort(fit.coef)["heat"]
    derived = [fit.coef[::-1], fit.coef * 2, pickle.loads(pickle.dumps(fit.coef))]
    assert {type(each) for each in derived} == {np.ndarray}
    assert type(fit.coef.sum()) is type(fit.coef @ fit.coef) is np.float64


def test_a_summary_prints_and_shows_as_the_result_does(sales):
    result = taut.evaluate(sales, FORMULA)
    summary = result.summary()
    assert summary == repr(summary) == str(result)
    assert summary._repr_html_() == result._repr_html_()
    assert f"{result.model.std_error['heat']:.6g}" in result.model.summary()


def test_a_ranking_becomes_a_frame(sales):
    ranking = taut.compare(sales, ["sales ~ heat", FORMULA], loss=["squared", "absolute"])
    frame = ranking.to_frame()
    assert list(zip(frame.formula, frame.loss, frame.mae, strict=True)) == [
        (each.formula, each.loss, each.test.mae) for each in ranking
    ]
    np.testing.assert_allclose(frame.difference, frame.rmse - frame.rmse[0], atol=1e-12)


KINDS = {
    "pandas": lambda table, _: table,
    "polars": lambda table, _: pl.from_pandas(table),
    "stream": lambda table, _: pa.Table.from_pandas(table, preserve_index=False).to_reader(),
    "dask": lambda table, _: dd.from_pandas(table, npartitions=3, sort=False),
    "file": lambda _, path: path,
}


@pytest.mark.parametrize("kind", KINDS)
def test_a_least_squares_fit_has_a_mean_absolute_error(kind, sales, sales_path):
    fit = taut.fit(KINDS[kind](sales, sales_path), FORMULA, weights="staff", where="heat > 15")
    used = sales[sales.heat > 15]
    expected = np.average(abs(used.sales - fit.predict(used)), weights=used.staff)
    assert pickle.loads(pickle.dumps(fit)).train.mae == fit.train.mae == pytest.approx(expected)


@pytest.mark.parametrize("as_given", [np.asarray, lambda it: it, pl.from_pandas])
@pytest.mark.parametrize("weighted", [False, True])
def test_so_has_a_fit_to_arrays(as_given, weighted, sales):
    X, y, weights = sales[["heat", "staff"]], sales.sales, sales.staff if weighted else None
    fit = taut.fit_arrays(as_given(X), as_given(y), weights=weights)
    expected = np.average(abs(y - fit.coef[0] - X @ fit.coef[1:]), weights=weights)
    assert fit.train.mae == pytest.approx(expected)


@pytest.mark.parametrize("y", [np.full(50, 0.1), 0.1 * np.arange(50) + 1e9, np.arange(50) / 7])
def test_so_has_an_exact_fit(y):
    assert taut.fit_arrays(np.arange(50), y).train.mae < 1e-6


def test_a_table_that_has_changed_gives_no_error_of_other_rows():
    X, y = np.arange(9.0), np.arange(9.0) ** 2
    fit = taut.fit_arrays(X, y)
    y[3] = 50
    with pytest.raises(taut.Error, match="has changed since the fit"):
        _ = fit.train.mae
    assert math.isnan(pickle.loads(pickle.dumps(fit)).train.mae)


@pytest.mark.parametrize("kind", KINDS)
def test_held_out_predictions_have_the_tables_index(kind, sales, tmp_path):
    sales = sales.set_axis(2 * np.arange(len(sales)) + 7)
    sales.loc[sales.date.idxmax(), "heat"] = np.nan
    sales.to_csv(tmp_path / "d.csv", index=False)
    result = taut.evaluate(KINDS[kind](sales, tmp_path / "d.csv"), FORMULA, predictions=True)
    held = result.predictions
    if kind in ("pandas", "dask"):
        rows = sales.loc[held.index]
    else:
        rows = sales.iloc[held.index - (2 if kind == "file" else 0)]
    assert len(held) == result.test.rows
    np.testing.assert_array_equal(held.actual, rows.sales)
    np.testing.assert_allclose(held.prediction, result.model.predict(rows))
    np.testing.assert_allclose(held.residual, held.actual - held.prediction, atol=1e-9)


def test_they_go_with_folds_lags_a_test_file_and_an_output(sales, tmp_path):
    folded = taut.evaluate(sales, FORMULA, random=True, folds=3, predictions=True).predictions
    assert folded.index.equals(sales.index)
    assert set(folded.fold) == {1, 2, 3}

    daily = sales.groupby("date")[["sales", "heat"]].mean().sample(frac=1, random_state=0)
    lagged = taut.evaluate(daily, "sales ~ lag(heat, 1d)", predictions=True).predictions
    np.testing.assert_allclose(lagged.actual, daily.sales[lagged.index])

    output = tmp_path / "held.csv"
    result = taut.evaluate(
        sales[:2000], FORMULA, test_file=sales[2000:], predictions=True, output=output
    )
    assert pickle.loads(pickle.dumps(result)).predictions.index.equals(sales.index[2000:])
    np.testing.assert_allclose(pd.read_csv(output).prediction, result.predictions.prediction)
    with pytest.raises(taut.Error, match="join the predictions"):
        taut.evaluate(sales, FORMULA, predictions=True, keep="shop")
    with pytest.raises(taut.Error, match="predictions=True"):
        _ = taut.evaluate(sales, FORMULA).predictions
