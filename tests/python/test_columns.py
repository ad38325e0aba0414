"""Indexes, and columns of the less usual kinds."""

import datetime
import decimal
import pickle
import sys
import types

import dask.dataframe as dd
import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import taut

pytestmark = pytest.mark.filterwarnings("ignore::taut.NoteWarning")

DATES = {
    "timestamps": lambda dates: dates,
    "date objects": lambda dates: dates.dt.date,
    "text": lambda dates: dates.dt.strftime("%Y-%m-%d"),
    "arrow": lambda dates: dates.astype(pd.ArrowDtype(pa.timestamp("s"))),
    "arrow days": lambda dates: dates.dt.date.astype(pd.ArrowDtype(pa.date32())),
    "periods": lambda dates: dates.dt.to_period("D"),
    "period objects": lambda dates: dates.dt.to_period("D").astype(object),
}


@pytest.mark.parametrize("kind", DATES)
@pytest.mark.parametrize("levels", [["date"], ["shop", "date"]])
@pytest.mark.parametrize("named", [True, False])
def test_dates_in_any_index_split_by_time(kind, levels, named, sales):
    table = sales.assign(date=DATES[kind](sales.date)).set_index(levels)
    got = taut.evaluate(table if named else table.rename_axis([None] * len(levels)), "sales ~ heat")
    expected = taut.evaluate(sales, "sales ~ heat", time="date")
    assert got.test.rmse == pytest.approx(expected.test.rmse)


def test_an_index_level_can_be_named_but_is_no_part_of_a_dot(sales):
    table = sales.set_index(["shop", "staff"])
    assert list(taut.fit(table, "sales ~ .").names) == ["(Intercept)", "heat"]
    formula = "sales ~ heat + shop + staff"
    np.testing.assert_allclose(taut.fit(table, formula).coef, taut.fit(sales, formula).coef)


def test_an_index_that_cannot_be_read_is_passed_over(sales):
    assert (
        taut.fit(sales.set_index(sales.heat * 1j).rename_axis("z"), "sales ~ 1").train.rows == 3000
    )


def test_an_index_and_a_column_may_share_a_name(sales):
    kept = taut.evaluate(sales.set_index("date", drop=False), "sales ~ heat")
    assert kept.to_dict()["split"]["column"] == "date"
    table = sales.set_index("date").rename_axis(None).assign(index=1)
    assert taut.evaluate(table, "sales ~ heat").test.rmse == pytest.approx(kept.test.rmse)


@pytest.mark.parametrize("kind", ["date", "timestamp", "timestamp_ns", "timestamp_s"])
@pytest.mark.parametrize("end", ["infinity", "-infinity"])
def test_an_infinite_date_is_not_fitted(kind, end):
    query = f"""
        select if(i = 7, '{end}', (date '2024-01-01' + i::int * 9)::text)::{kind} as day,
               i % 7 as y
        from range(40) as rows(i)"""
    for formula in ["y ~ day", "y ~ month(day)", "y ~ year(day)", "y ~ factor(day)"]:
        with pytest.raises(taut.Error, match=r"row 8: .*day"):
            taut.fit(duckdb.sql(query), formula)
    with pytest.raises(taut.Error, match=r"row 8: .*day"):
        taut.evaluate(duckdb.sql(query), "y ~ 1")


@pytest.mark.parametrize("code", ["f8", "f4", "i8", "u2"])
@pytest.mark.parametrize("order", "<>")
def test_an_array_may_name_its_byte_order(code, order):
    x = np.array([1, 2, 3, 5], np.dtype(code).newbyteorder(order))
    np.testing.assert_allclose(taut.fit_arrays(x[:, None], x, intercept=False).coef, [1])
    np.testing.assert_allclose(taut.fit({"x": x, "y": [2, 4, 6, 10]}, "y ~ 0 + x").coef, [2])


def values_read(cells):
    identity = taut.fit({"x": [1.0, 2], "y": [1.0, 2]}, "y ~ 0 + x", coef=[1])
    return identity.predict({"x": cells})


def test_every_half_float_of_arrow_has_numpys_value():
    halves = np.arange(1 << 16, dtype=np.uint16).view(np.float16)
    halves = halves[~np.isinf(halves)]
    np.testing.assert_array_equal(values_read(pa.array(halves)), halves.astype(float))


def test_decimals_of_256_bits_are_numbers():
    texts = ["0", "-0.01", "1.25", f"{2**64}", f"-{2**128}.5", f"{3**120}", f"-{7**80}", "NaN"]
    cells = [None if text == "NaN" else decimal.Decimal(text) for text in texts]
    got = values_read(pa.array(cells, pa.decimal256(76, 2)))
    np.testing.assert_allclose(got, list(map(float, texts)), 3e-16)
    near = pa.array([decimal.Decimal(2**62 + step) for step in (0, 1, 5)], pa.decimal256(40, 0))
    assert taut.fit({"x": near, "y": [0, 2, 10]}, "y ~ x").coef[1] == pytest.approx(2, rel=1e-12)


def test_duration_objects_are_days():
    cells = [None, datetime.timedelta(hours=36), pd.Timedelta("2h"), np.timedelta64(3, "D"), pd.NaT]
    np.testing.assert_allclose(values_read(cells), [np.nan, 1.5, 1 / 12, 3, np.nan])
    with pytest.raises(taut.Error, match="holds durations, and also 'soon'"):
        values_read([*cells, "soon"])


SIZES = ["tiny", "small", "medium", "large"]


@pytest.mark.parametrize(
    "wrap",
    [
        lambda frame: frame,
        pa.table,
        lambda frame: pl.DataFrame(frame.to_dict("list")).cast({"size": pl.Enum(SIZES)}),
        lambda frame: dd.from_pandas(frame, npartitions=3),
    ],
)
def test_an_ordered_categorical_keeps_its_order(wrap, tmp_path):
    size = pd.Categorical(["large", "small", "medium"] * 4, SIZES, ordered=True)
    frame = pd.DataFrame({"size": size, "y": [9, 1, 4] * 4})
    model = taut.fit(wrap(frame), "y ~ size", save=tmp_path / "model.json")
    for same in [model, taut.load(tmp_path / "model.json"), pickle.loads(pickle.dumps(model))]:
        assert list(same.names) == ["(Intercept)", "size[medium]", "size[large]"]
        np.testing.assert_allclose(same.coef, [1, 3, 8])
        np.testing.assert_allclose(same.predict({"size": ["large", "small"]}), [9, 1])
    assert taut.fit(wrap(frame), 'y ~ factor(size, ref="large")').coef[0] == pytest.approx(9)


def test_a_package_too_old_to_keep_zones_is_refused(monkeypatch):
    column = type("Series", (), {"__module__": "polars.series", "__len__": lambda _: 2})
    monkeypatch.setitem(sys.modules, "polars", types.SimpleNamespace(__version__="1.0.0"))
    with pytest.raises(taut.Error, match=r"polars 1\.0\.0 is too old.*\n.*polars>=1\.3"):
        taut.fit({"x": column(), "y": [1, 2]}, "y ~ x")


@pytest.mark.parametrize("wrap", [pd.DataFrame, pl.DataFrame])
@pytest.mark.parametrize("name", ["heat", "shop"])
def test_a_series_is_one_feature_under_its_own_name(wrap, name, sales):
    frame = wrap(sales.drop(columns="date").to_dict("list"))
    expected = taut.fit(frame, f"sales ~ {name}")
    model = taut.fit_arrays(frame[name], frame["sales"])
    assert list(model.names) == list(expected.names)
    np.testing.assert_allclose(model.predict(frame), expected.predict(frame[name]))


@pytest.mark.parametrize("wrap", [pd.DataFrame, pl.DataFrame, pa.table])
def test_weights_may_be_a_series_or_an_array(wrap, sales):
    table = wrap(sales[["heat", "staff", "sales"]].to_dict("list"))
    expected = taut.fit(table, "sales ~ heat", weights="staff").coef
    for weights in [table["staff"], 2 * sales.staff, sales.staff.to_numpy(), list(sales.staff)]:
        np.testing.assert_allclose(taut.fit(table, "sales ~ heat", weights=weights).coef, expected)
    np.testing.assert_allclose(taut.fit(table, "sales ~ .", weights=sales.staff).coef, expected)
    assert table.shape[1] == 3
    with pytest.raises(taut.Error, match="weights has 2 rows, but the table has 3,000"):
        taut.fit(table, "sales ~ heat", weights=[1, 2])


@pytest.mark.filterwarnings("ignore::taut.NoteWarning")
@pytest.mark.parametrize("dtype", [object, "string[pyarrow]", "category"])
@pytest.mark.parametrize("wanted", ["a", "North", "Café", "The shop by the old station"])
def test_a_condition_on_text_keeps_the_rows_that_pandas_keeps(dtype, wanted):
    near = [wanted, f" {wanted}\t", wanted[:-1] + "x", "x" + wanted[1:], wanted + "s", None]
    cells = pd.Series(np.random.default_rng(0).choice(near, 2000), dtype=object)
    table = pd.DataFrame({"g": cells.astype(dtype), "y": np.arange(2000.0)})
    same = cells.str.strip() == wanted
    for symbol, kept in [("==", same), ("!=", ~same & cells.notna())]:
        fit = taut.fit(table, "y ~ 1", where=f'g {symbol} "{wanted}"')
        assert (fit.rows.used, fit.rows.dropped) == (kept.sum(), cells.isna().sum())
        assert fit.coef[0] == pytest.approx(table.y[kept].mean())
