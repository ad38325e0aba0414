"""Every kind of table gives the command's answer."""

import datetime
import decimal
import os
import subprocess
import sys

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet
import pytest

import taut

pytestmark = pytest.mark.filterwarnings("ignore::taut.NoteWarning")

FORMULA = "sales ~ heat * shop + factor(staff) + weekday(date)"


def arrow(frame, **types):
    table = pa.Table.from_pandas(frame, preserve_index=False)
    columns = {name: table[name].cast(types.get(name, table[name].type)) for name in frame}
    return pa.table(columns)


def sliced_chunks(frame):
    """Columns cut in different places, none of which starts at its buffer's beginning."""
    table = arrow(pd.concat([frame[:3], frame]))
    return pa.table(
        {
            name: pa.chunked_array(
                [cells[3 : 10 + 500 * index], cells[:0], cells[10 + 500 * index :]], cells.type
            )
            for index, name in enumerate(table.column_names)
            for cells in [table[name].combine_chunks()]
        }
    )


def own_dictionaries(frame):
    parts = [arrow(frame[first : first + 700]) for first in range(0, len(frame), 700)]
    return pa.concat_tables(
        part.set_column(1, "shop", part["shop"].dictionary_encode()) for part in parts
    )


def views(frame):
    table = arrow(frame, date=pa.date64())
    return table.set_column(1, "shop", pa.array(table["shop"].to_pylist(), pa.string_view()))


def objects(frame):
    return frame.astype(object).where(frame.notna(), None)


TABLES = {
    "pandas": lambda frame: frame,
    "pandas objects": objects,
    "pandas python strings": lambda frame: frame.astype({"shop": "string[python]"}),
    "pandas categories": lambda frame: frame.astype({"shop": "category"}),
    "pandas nullable": lambda frame: frame.convert_dtypes(),
    "pandas arrow": lambda frame: frame.convert_dtypes(dtype_backend="pyarrow"),
    "pandas zoned": lambda frame: frame.assign(
        date=frame.date.dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo")
    ),
    "pandas periods": lambda frame: frame.assign(date=frame.date.dt.to_period("D")),
    "pandas dates as text": lambda frame: frame.assign(date=frame.date.dt.strftime("%Y-%m-%d")),
    "pandas date objects": lambda frame: frame.assign(date=frame.date.dt.date),
    "pandas dated index": lambda frame: frame.set_index("date"),
    "pandas backwards view": lambda frame: frame[::-1].copy()[::-1],
    "polars": lambda frame: pl.from_arrow(arrow(frame, date=pa.date32())),
    "polars categorical": lambda frame: pl.from_arrow(arrow(frame)).cast({"shop": pl.Categorical}),
    "polars lazy": lambda frame: pl.from_arrow(arrow(frame)).lazy(),
    "polars series": lambda frame: pl.from_arrow(arrow(frame)).to_dict(),
    "pyarrow": lambda frame: arrow(frame, shop=pa.string(), date=pa.timestamp("ns")),
    "pyarrow views": views,
    "pyarrow decimals": lambda frame: arrow(frame, heat=pa.decimal128(12, 2), staff=pa.uint8()),
    "pyarrow chunks": sliced_chunks,
    "pyarrow chunked columns": lambda frame: {name: sliced_chunks(frame)[name] for name in frame},
    "pyarrow dictionaries": own_dictionaries,
    "pyarrow reader": lambda frame: arrow(frame).to_reader(100),
    "duckdb": lambda frame: duckdb.from_arrow(arrow(frame)),
    "arrays": lambda frame: {name: frame[name].to_numpy() for name in frame},
    "lists": lambda frame: {name: frame[name].tolist() for name in frame},
    "records": lambda frame: np.asarray(frame.to_records(index=False)),
}


@pytest.fixture
def gappy(sales):
    for step, name in enumerate(["date", "shop", "heat", "sales"]):
        sales.loc[step :: 101 + step, name] = None
    return sales


@pytest.mark.parametrize("kind", TABLES)
def test_a_table_gives_the_commands_answer(kind, gappy, command, assert_same, tmp_path):
    path = tmp_path / "gappy.csv"
    gappy.to_csv(path, index=False)
    got = taut.evaluate(TABLES[kind](gappy), FORMULA).to_dict()
    assert_same(got, command.json("evaluate", path, FORMULA))
    assert got["split"]["kind"] == "time"


def test_parquet_comes_in_through_arrow(sales, tmp_path):
    pyarrow.parquet.write_table(arrow(sales), tmp_path / "sales.parquet", row_group_size=700)
    read = duckdb.read_parquet(str(tmp_path / "sales.parquet"))
    np.testing.assert_allclose(taut.fit(read, FORMULA).coef, taut.fit(sales, FORMULA).coef, 1e-10)


def test_pandas_needs_no_pyarrow(sales_path):
    script = f"""
import sys
sys.modules["pyarrow"] = None
import pandas, taut
print(*taut.fit(pandas.read_csv({os.fspath(sales_path)!r}), {FORMULA!r}).coef)
"""
    printed = subprocess.check_output([sys.executable, "-c", script], text=True)
    expected = taut.fit(sales_path, FORMULA).coef
    np.testing.assert_allclose(np.array(printed.split(), float), expected, 1e-10)


def test_importing_needs_only_numpy():
    script = "import sys, taut; taut.fit({'y': [1, 2]}, 'y ~ 1'); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"pandas", "polars", "pyarrow", "dask", "sklearn", "scipy"} & set(modules)


@pytest.mark.parametrize("wrap", [dict, pd.DataFrame, pa.table, pl.DataFrame])
def test_64_bit_integers_keep_every_digit(wrap):
    table = wrap({"t": np.array([0, 1, 2, 5]) + 2**62, "y": np.array([1.0, 3, 5, 11])})
    assert taut.fit(table, "y ~ t").coef[1] == pytest.approx(2, rel=1e-12)
    assert f"factor(t)[{2**62 + 1}]" in taut.fit(table, "y ~ factor(t)").names


@pytest.mark.parametrize("wrap", [dict, pd.DataFrame, pa.table, pl.DataFrame])
def test_booleans_are_numbers_and_durations_are_days(wrap):
    flag = np.arange(20) % 3 == 0
    hours = np.arange(20) ** 2
    wait = hours.astype("timedelta64[h]").astype("timedelta64[ms]")
    table = wrap({"flag": flag, "wait": wait, "y": 1 + 2 * flag + 3 * hours / 24})
    np.testing.assert_allclose(taut.fit(table, "y ~ flag + wait").coef, [1, 2, 3])


@pytest.mark.parametrize("unit", ["M", "D", "h", "15m", "ns"])
def test_a_date_counts_days_in_any_unit(unit):
    dates = np.array(["1969-12", "2024-01", "2024-03", "NaT"], "datetime64[M]")
    days = [-31, 19723, 19783, 0]
    model = taut.fit({"date": dates.astype(f"datetime64[{unit}]"), "y": days}, "y ~ date")
    np.testing.assert_allclose(model.coef, [0, 1], atol=1e-9)


def test_masks_and_odd_objects_are_missing_or_numbers():
    y = [2, 4, 6, 100]
    for x in [
        np.ma.array([1, 2, 3, 4], mask=[0, 0, 0, 1]),
        [decimal.Decimal(1), 2, 3.0, decimal.Decimal("NaN")],
        [1, 2, 3, pd.NA],
    ]:
        np.testing.assert_allclose(taut.fit({"x": x, "y": y}, "y ~ 0 + x").coef, [2])


def test_categories_are_factors_and_unused_ones_are_no_levels():
    size = pd.Categorical([2, 3, 2, 3], categories=[1, 2, 3])
    frame = pd.DataFrame({"size": size, "y": [1, 5, 1, 5]})
    for table in [frame, pa.table(frame)]:
        model = taut.fit(table, "y ~ size")
        assert list(model.names) == ["(Intercept)", "size[3]"]
        np.testing.assert_allclose(model.coef, [1, 4])


def test_digits_kept_as_text_are_a_factor():
    model = taut.fit({"postcode": ["02134", "10001"] * 2, "y": [1, 2, 3, 4]}, "y ~ postcode")
    assert model.names[1] == "postcode[10001]"


def test_a_stray_word_does_not_turn_numbers_into_a_factor():
    table = {"rain": ["1", "2.5", "trace", "4"], "y": [1, 2, 3, 4]}
    with pytest.raises(taut.Error, match=r'row 3: column "rain".*"trace"') as raised:
        taut.fit(table, "y ~ rain")
    assert (raised.value.line, raised.value.column) == (3, 1)
    assert "factor(rain)[trace]" in taut.fit(table, "y ~ factor(rain)").names


def test_a_dot_leaves_out_identifiers_and_empty_columns(sales):
    table = sales.assign(order=[f"order {row}" for row in sales.index], nothing=np.nan)
    expected = taut.fit(sales, "sales ~ shop + heat + staff")
    assert list(taut.fit(table, "sales ~ .").names) == list(expected.names)


@pytest.mark.parametrize("odd", [[[1], [2], [3]], [{"a": 1}, None, {"a": 3}]])
@pytest.mark.parametrize("wrap", [pa.table, pl.DataFrame, lambda t: {n: pa.array(t[n]) for n in t}])
def test_a_nested_column_matters_only_if_it_is_used(odd, wrap):
    table = wrap({"odd": odd, "x": [1, 2, 3], "y": [2, 4, 6]})
    assert taut.fit(table, "y ~ x").coef[1] == pytest.approx(2)
    with pytest.raises(taut.Error, match='column "odd"'):
        taut.fit(table, "y ~ odd")


def test_the_models_types_rule_in_prediction(sales):
    model = taut.fit(sales, "sales ~ heat + date")
    as_text = sales.astype({"heat": str, "date": str})
    np.testing.assert_allclose(model.predict(as_text), model.predict(sales), 1e-12)
    with pytest.raises(taut.Error, match=r'"date".*dates'):
        model.predict(sales.assign(date=7.5))


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (np.ones((3, 2)), "fit_arrays"),
        (None, "NoneType is not a table"),
        ({}, "no columns"),
        ({"x": [1, 2], "y": [1, 2, 3]}, 'column "y" has 3 rows, but column "x" has 2'),
        ({"x": 1, "y": [1, 2]}, "a single int"),
        ({"x": np.ones((2, 2)), "y": [1, 2]}, r"shape \(2, 2\)"),
        ({"x": ["a\0b", "c"], "y": [1, 2]}, "NUL"),
        ({"x": ["\ud800", "c"], "y": [1, 2]}, "surrogate"),
        ({"x": [1, np.inf, 3], "y": [1, 2, 3]}, "row 2"),
        ({"x": pd.Series([1, 2]), "y": pd.Series([1, 2], [1, 0])}, "different indexes"),
        ({"x": [datetime.date(2024, 1, 1)] * 2 + ["soon"], "y": [1, 2, 3]}, 'row 3.*"soon"'),
        (pd.DataFrame([[1, 2, 3]], columns=["x", "x", "y"]), "more than once"),
        (pd.DataFrame({"x": [], "y": []}), "no "),
        (pa.table({"x": pa.array([], pa.string()), "y": pa.array([], pa.int8())}), "no "),
        (pl.Series("y", [1, 2]), "a single column"),
    ],
)
def test_a_bad_table_is_explained(table, message):
    with pytest.raises(taut.Error, match=message):
        taut.fit(table, "y ~ x")
