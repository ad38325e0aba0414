"""Calendar functions read a column's local clock, as pandas does, across a change of clocks."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import taut

FORMULA = "y ~ I(hour(t)) + I(weekday(t)) + t"


def table(zone):
    times = pd.Series(pd.date_range("2025-03-01", periods=1500, freq="1h", tz=zone))
    days = (times - pd.Timestamp(0, tz="UTC")) / pd.Timedelta(days=1)
    y = 2 * times.dt.hour + 30 * times.dt.isocalendar().day.astype(int) + 5 * days
    return pd.DataFrame({"t": times, "y": y})


def chunked(frame):
    return pa.Table.from_batches(pa.table(frame).to_batches(max_chunksize=700))


TABLES = {
    "pandas": lambda frame: frame,
    "pandas index": lambda frame: frame.set_index("t"),
    "pandas arrow": lambda frame: pa.table(frame).to_pandas(types_mapper=pd.ArrowDtype),
    "pandas objects": lambda frame: frame.astype({"t": object}),
    "pandas text": lambda frame: frame.astype({"t": str}),
    "polars": pl.from_pandas,
    "polars lazy": lambda frame: pl.from_pandas(frame).lazy(),
    "polars series": lambda frame: pl.from_pandas(frame).to_dict(),
    "pyarrow": chunked,
}


@pytest.mark.parametrize("kind", TABLES)
def test_a_named_zone_gives_local_hours_and_true_instants(kind):
    frame = table("America/New_York")
    data = TABLES[kind](frame)
    model = taut.fit(data, FORMULA)
    np.testing.assert_allclose(model.coef[1:], [2, 30, 5], rtol=1e-9)
    np.testing.assert_allclose(model.predict(data), frame.y, rtol=1e-12)
    kept = taut.fit(data, "y ~ 1", where='t < "2025-03-20"').train.rows
    assert kept == (frame.t < "2025-03-20").sum()


@pytest.mark.parametrize("zone", ["UTC", "+05:30", "-08:00"])
def test_a_bare_stream_may_have_a_fixed_offset(zone):
    model = taut.fit(chunked(table(zone)).to_reader(), FORMULA)
    np.testing.assert_allclose(model.coef[1:], [2, 30, 5], rtol=1e-9)


def test_a_bare_stream_with_a_named_zone_is_refused_only_where_that_matters():
    arrow = chunked(table("Europe/Berlin"))
    assert taut.fit(arrow.to_reader(), "y ~ t").train.rows == len(arrow)
    with pytest.raises(taut.Error, match="named time zone"):
        taut.fit(arrow.to_reader(), FORMULA)


def test_local_times_are_worked_out_only_if_needed_and_their_failure_is_raised(monkeypatch):
    def fail(_):
        raise LookupError("no such zone")

    monkeypatch.setattr("taut._columns.local_clock", fail)
    arrow = chunked(table("Europe/Berlin"))
    assert taut.evaluate(arrow, "y ~ t").test.rows == 300
    with pytest.raises(LookupError, match="no such zone"):
        taut.fit(arrow, FORMULA)
