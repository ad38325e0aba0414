"""Parquet paths, patterns and folders give the answer of the same table in memory."""

import json
import os
import signal
import subprocess
import sys

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import taut
from taut import _row_groups

pytestmark = pytest.mark.filterwarnings("ignore::taut.NoteWarning")

FORMULA = "sales ~ heat * shop + factor(staff) + weekday(date)"


def write(frame, path, rows=700):
    pq.write_table(pa.Table.from_pandas(frame, preserve_index=False), path, row_group_size=rows)
    return path


def in_files(frame, folder):
    """Files that differ in the order and the storage of their columns. One has no rows."""
    write(frame[:3], folder / "1.parquet")
    write(frame[3:1100][frame.columns[::-1]].astype({"staff": float}), folder / "2.parquet")
    write(frame[:0], folder / "3.parquet")
    write(frame[1100:].astype({"shop": "category"}), folder / "10.parquet")
    return folder


def by_polars(frame, folder):
    pl.from_arrow(pa.table(frame)).write_parquet(folder / "a.parquet", row_group_size=900)
    return folder / "a.parquet"


def by_duckdb(frame, folder):
    duckdb.from_arrow(pa.table(frame)).write_parquet(str(folder / "a.parquet"))
    return str(folder / "a.parquet")


LAYOUTS = {
    "row groups": lambda frame, folder: write(frame, folder / "a.parquet"),
    "polars": by_polars,
    "duckdb": by_duckdb,
    "folder": in_files,
    "pattern": lambda frame, folder: in_files(frame, folder) / "*.parquet",
}


@pytest.fixture(autouse=True)
def _short_batches(monkeypatch):
    """So that a row group has several."""
    monkeypatch.setattr(_row_groups, "_BATCH_CELLS", 1)


@pytest.fixture
def gappy(sales):
    for step, name in enumerate(["date", "shop", "heat", "sales"]):
        sales.loc[step + 5 :: 101 + step, name] = None
    return sales


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(
    ("job", "options"),
    [
        (taut.fit, {"se": "cluster:staff", "where": "heat > 15"}),
        (taut.fit, {"quantile": 0.7123, "weights": "heat"}),
        (taut.evaluate, {}),
        (taut.evaluate, {"random": True, "folds": 3}),
    ],
)
def test_a_job_matches_memory(layout, job, options, gappy, assert_same, tmp_path):
    got = job(LAYOUTS[layout](gappy, tmp_path), FORMULA, **options).to_dict()
    assert_same(got, job(gappy, FORMULA, **options).to_dict(), 1e-7)


def test_short_row_groups_are_read_together(gappy, assert_same, tmp_path, monkeypatch):
    monkeypatch.setattr(_row_groups, "_BATCH_CELLS", 8 * 1100)
    path = write(gappy.astype({"shop": "category"}), tmp_path / "a.parquet", rows=70)
    assert len(_row_groups.describe_files(str(path), [str(path)]).parts) == 3
    options = {"random": True, "se": "cluster:staff"}
    got = taut.evaluate(path, FORMULA, **options).to_dict()
    assert_same(got, taut.evaluate(gappy, FORMULA, **options).to_dict(), 1e-7)


def test_threads_change_no_bit_and_predictions_keep_their_order(gappy, tmp_path):
    folder = in_files(gappy, tmp_path)
    model = taut.fit(folder, FORMULA, threads=1)
    assert model.to_dict() == taut.fit(folder, FORMULA, threads=4).to_dict()
    np.testing.assert_allclose(model.predict(folder, threads=4), model.predict(gappy), 1e-12)


def test_a_dot_takes_the_columns_that_it_takes_in_memory(sales, tmp_path):
    table = sales.assign(
        order=[f"order {row}" for row in sales.index],
        nothing=np.nan,
        late=sales.heat.where(sales.index > 800) ** 2,
        rare=sales.heat.where(sales.index % 50 == 0) ** 3,
    )
    table.set_axis(table.index * 7 % 3001).to_parquet(tmp_path / "a.parquet", row_group_size=700)
    names = taut.fit(tmp_path / "a.parquet", "sales ~ .").names
    assert list(names) == list(taut.fit(table, "sales ~ .").names)
    assert "late" in names


def test_zones_orders_and_dates_as_text_survive(sales, assert_same, tmp_path):
    table = sales.assign(
        date=sales.date.dt.tz_localize("Asia/Tokyo"),
        day=sales.date.dt.strftime("%Y-%m-%d"),
        shop=pd.Categorical(sales.shop, sorted(set(sales.shop))[::-1], ordered=True),
    )
    got = taut.evaluate(write(table, tmp_path / "a.parquet"), FORMULA, time="day")
    assert_same(got.to_dict(), taut.evaluate(table, FORMULA, time="day").to_dict())


def test_dates_in_other_text_are_not_shuffled_unasked(sales, tmp_path):
    path = write(sales.assign(date=sales.date.dt.strftime("%m/%d/%Y")), tmp_path / "a.parquet")
    with pytest.raises(taut.Error, match='"date" holds dates as text'):
        taut.evaluate(path, "sales ~ heat")


def test_partitions_in_folder_names_are_columns(sales, tmp_path):
    pq.write_to_dataset(pa.table(sales), tmp_path, ["shop", "staff"])
    expected = taut.fit(sales, "sales ~ heat + shop + staff")
    for path in [tmp_path, tmp_path / "*" / "*" / "*.parquet"]:
        got = taut.fit(path, "sales ~ .", save=tmp_path / "model.json")
        assert list(got.names) == ["(Intercept)", "heat", *expected.names[2:]]
        np.testing.assert_allclose(got.coef, expected.coef, 1e-9)
    with pytest.raises(taut.Error, match="or a part of it"):
        taut.evaluate(tmp_path, "sales ~ heat", test_file=tmp_path / "shop=Harbour")


def spoil(path, column):
    metadata = pq.read_metadata(path)
    chunk = metadata.row_group(2).column(metadata.schema.names.index(column))
    with path.open("r+b") as file:
        file.seek(chunk.dictionary_page_offset)
        file.write(b"\xff" * chunk.total_compressed_size)


def test_only_the_wanted_columns_are_read(sales, tmp_path):
    path = write(sales, tmp_path / "a.parquet")
    spoil(path, "heat")
    formula = "sales ~ staff"
    np.testing.assert_allclose(taut.fit(path, formula).coef, taut.fit(sales, formula).coef, 1e-10)
    with pytest.raises(taut.Error, match=r"a\.parquet: the table could not be read: "):
        taut.fit(path, "sales ~ heat")


@pytest.mark.parametrize("cell", [np.inf, "warm"])
def test_a_bad_cell_is_placed_in_its_own_file(cell, sales, tmp_path):
    heat = sales.heat.astype(type(cell)).where(sales.index != 2400, cell)
    write(sales[:1100], tmp_path / "1.parquet")
    write(sales.assign(heat=heat)[1100:], tmp_path / "2.parquet")
    with pytest.raises(taut.Error, match=r"2\.parquet:1301: .*heat") as raised:
        taut.fit(tmp_path, "sales ~ heat")
    assert raised.value.line == 1301


def test_a_column_that_one_file_lacks_matters_only_if_it_is_used(sales, tmp_path):
    write(sales[:1100].drop(columns="heat"), tmp_path / "1.parquet")
    write(sales[1100:], tmp_path / "2.parquet")
    assert taut.fit(tmp_path, "sales ~ staff").train.rows == len(sales)
    with pytest.raises(taut.Error, match=r'1\.parquet: .*no column "heat"'):
        taut.fit(tmp_path, "sales ~ heat")


def test_bad_input_is_explained(sales, tmp_path):
    path = write(sales, tmp_path / "a.parquet")
    with pytest.raises(taut.Error, match="na= does not apply to Parquet"):
        taut.fit(path, FORMULA, na=-200)
    sales.to_csv(tmp_path / "b.csv")
    with pytest.raises(taut.Error, match=r"Parquet files and others, such as .*b\.csv"):
        taut.fit(tmp_path, FORMULA)
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(taut.Error, match=r"a\.parquet: .*magic bytes"):
        taut.fit(path, FORMULA)
    with pytest.raises(taut.Error, match="no "):
        taut.fit(write(sales[:0], path), "sales ~ heat")


def before_each_part(monkeypatch, action):
    start = _row_groups.Batches.__init__
    monkeypatch.setattr(
        _row_groups.Batches, "__init__", lambda *arguments: (action(), start(*arguments))[1]
    )


def test_a_file_that_changes_is_noticed(sales, tmp_path, monkeypatch):
    path = write(sales, tmp_path / "a.parquet")
    before_each_part(monkeypatch, lambda: write(sales[:2999], path))
    with pytest.raises(taut.Error, match=r"a\.parquet: .*has changed"):
        taut.fit(path, FORMULA, threads=1)


def test_ctrl_c_stops_the_reading(sales, tmp_path, monkeypatch, request):
    # A shell's background jobs start with the signal ignored.
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, earlier))
    path = write(sales, tmp_path / "a.parquet")
    before_each_part(monkeypatch, lambda: signal.raise_signal(signal.SIGINT))
    with pytest.raises(KeyboardInterrupt):
        taut.fit(path, FORMULA, threads=1)


def python(*arguments):
    line = [sys.executable, *map(os.fspath, arguments)]
    return subprocess.run(line, capture_output=True, text=True, check=False)


def test_python_runs_the_command_and_gives_it_parquet(sales, sales_path, command, assert_same):
    path = write(sales, sales_path.with_suffix(".parquet"))
    assert python("-m", "taut", "fit", sales_path, FORMULA).stdout == command.output(
        "fit", sales_path, FORMULA
    )
    got = json.loads(python("-m", "taut", "evaluate", path, FORMULA, "--json").stdout)
    assert_same(got, command.json("evaluate", sales_path, FORMULA))
    refused = python("-m", "taut", "fit", path, FORMULA, "--skip", "2")
    assert (refused.returncode, "--skip does not apply" in refused.stderr) == (2, True)


def test_the_command_starts_without_numpy(sales_path):
    done = python("-X", "importtime", "-m", "taut", "fit", sales_path, FORMULA)
    assert (done.returncode, "taut._core" in done.stderr, "numpy" in done.stderr) == (
        0,
        True,
        False,
    )


def test_without_pyarrow_the_error_says_what_to_install(sales, tmp_path):
    script = "import sys; sys.modules['pyarrow'] = None; import taut.__main__ as m; exit(m.main())"
    done = python("-c", script, "fit", write(sales, tmp_path / "a.parquet"), FORMULA)
    assert (done.returncode, "pip install 'pyarrow" in done.stderr) == (1, True)


@pytest.mark.parametrize("spell", [lambda days: days.astype(int), lambda days: days + "T000000"])
def test_dates_are_told_from_the_whole_table_not_from_each_batch(spell, sales, tmp_path):
    table = sales.assign(date=spell(sales.date.dt.strftime("%Y%m%d")))
    got = taut.evaluate(write(table, tmp_path / "a.parquet", rows=2999), FORMULA)
    assert got.test.rmse == pytest.approx(taut.evaluate(sales, FORMULA).test.rmse)


def test_a_nested_column_is_inspected_as_a_problem_beside_the_rest(tmp_path):
    table = pa.table({"tags": [[1], [2, 3], []], "x": [1, 2, 6], "place": [{"a": 1}] * 3})
    pq.write_table(table, tmp_path / "a.parquet")
    command = [sys.executable, "-m", "taut", "inspect", tmp_path / "a.parquet", "--json"]
    tags, x, place = json.loads(subprocess.check_output(command))["columns"]
    assert [each["type"] for each in (tags, x, place)] == ["other", "number", "other"]
    assert "cannot be read" in tags["problem"]
    assert x["mean"] == 3
