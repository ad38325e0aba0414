"""Lags, series and forecasts on Dask, against the same table in pandas."""

import itertools
import logging

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from test_dask import client  # noqa: F401 (a fixture)

import taut

pytestmark = pytest.mark.filterwarnings("ignore::taut.NoteWarning")

FORMULA = "sales ~ heat + shop + lag(sales, 1) + lag(moving_mean(sales, 7d), 2d)"


@pytest.fixture(autouse=True)
def _own_threads(request):
    """Tests that do not ask for the cluster stay off it, though it may be running."""
    with dask.config.set({} if "client" in request.fixturenames else {"scheduler": "threads"}):
        yield


@pytest.fixture
def panel():
    """Shuffled, and ragged at both ends and within. One shop reports every other day."""
    random = np.random.default_rng(5)
    days = pd.date_range("2024-01-01", periods=240)
    shops = []
    for number, shop in enumerate("abcde"):
        dates = days[7 * number : 240 - number : 2 if shop == "e" else 1]
        heat = random.normal(15, 5, len(dates))
        sales = 100 * (number + 1) + 2 * heat + random.normal(size=len(dates)).cumsum()
        shops.append(pd.DataFrame({"shop": shop, "date": dates, "heat": heat, "sales": sales}))
    return pd.concat(shops, ignore_index=True).sample(frac=0.97, random_state=1)


def as_on_dask(result):
    """Autocorrelation is sought in a table's first rows, which a cluster cannot read alone."""
    fields = result.to_dict()
    return fields | {
        "notes": [note for note in fields["notes"] if note["code"] != "autocorrelated"]
    }


def in_parts(frame):
    bounds = np.array([0, 0, 20, 21, 50, 50, 80, 100]) * len(frame) // 100
    parts = [frame[first:end] for first, end in itertools.pairwise(bounds)]
    with dask.config.set({"dataframe.convert-string": False}):
        return dd.from_map(lambda part: part, parts, meta=frame[:0])


@pytest.mark.usefixtures("client")
@pytest.mark.parametrize(
    ("job", "formula", "options"),
    [
        (taut.fit, FORMULA, {"se": "hc3"}),
        (taut.fit, "sales ~ heat", {"each": "shop", "loss": "absolute"}),
        (taut.evaluate, "sales ~ heat", {"each": "shop", "loss": "absolute", "random": True}),
        (taut.evaluate, FORMULA, {"horizon": "7d", "folds": 2, "where": "heat > 6"}),
        (taut.evaluate, "sales ~ heat + shop", {}),
        (taut.evaluate, "sales ~ lag(heat, 1)", {"random": True}),
        (taut.compare, [FORMULA, "sales ~ heat"], {"horizon": "3d"}),
        (taut.forecast, "log(sales) ~ lag(log(sales), 2)", {"horizon": "4d", "each": "shop"}),
    ],
)
def test_jobs_match_pandas(job, formula, options, panel, assert_same):
    got, expected = (job(t, formula, series="shop", **options) for t in (in_parts(panel), panel))
    assert_same(got.to_dict(), as_on_dask(expected), 1e-7)


def test_a_score_matches_pandas(panel, assert_same):
    model = taut.fit(panel, FORMULA, series="shop")
    assert_same(model.score(in_parts(panel)).to_dict(), model.score(panel).to_dict())


@pytest.mark.parametrize("history", [in_parts, pd.DataFrame])
def test_the_future_may_be_a_dask_frame(history, panel):
    dates = pd.date_range("2024-08-10", periods=5)
    past = panel[panel.date < dates[0]]
    future = pd.DataFrame(itertools.product("dabc", dates), columns=["shop", "date"]).assign(heat=9)
    got, expected = (
        taut.forecast(table, FORMULA, series="shop", future=rows).to_frame()
        for table, rows in [(history(past), in_parts(future)), (past, future)]
    )
    assert got.prediction.notna().sum() > 10
    pd.testing.assert_frame_equal(got, expected)


def test_a_plain_time_split_has_naive_forecasts(panel, assert_same):
    one = panel[panel.shop == "a"].set_index("date")
    got = taut.evaluate(in_parts(one), "sales ~ heat")
    assert "seasonal" in got.naive
    assert_same(got.to_dict(), taut.evaluate(one, "sales ~ heat").to_dict())


def test_a_table_too_long_for_them_stays_on_the_workers(assert_same, caplog):
    rows = np.arange(2**21 + 1)
    table = pd.DataFrame({"t": rows, "y": np.sin(rows)})
    with caplog.at_level(logging.INFO, "taut.dask"):
        got = taut.evaluate(in_parts(table), "y ~ t", time="t")
    assert "select" in caplog.text
    assert "to the driver" not in caplog.text
    assert_same(got.to_dict(), taut.evaluate(table, "y ~ t", time="t").to_dict(), 1e-6)


@pytest.mark.parametrize(
    "shop",
    [
        lambda shop: shop.astype(object).replace({"a": 1, "b": None}),
        lambda shop: shop.astype("string[pyarrow]"),
        lambda shop: shop.astype(pd.CategoricalDtype(list("edcba"), ordered=True)),
        lambda shop: shop.map(ord).astype("category"),
        lambda shop: shop.map(ord).astype("Int16").mask(shop == "b"),
    ],
)
@pytest.mark.parametrize(
    "date",
    [
        lambda date: date.dt.tz_localize("Asia/Tokyo"),
        lambda date: date.dt.to_period("D"),
        lambda date: date.dt.date,
    ],
)
def test_columns_read_as_they_do_in_pandas(shop, date, panel, assert_same):
    table = panel.assign(shop=shop(panel.shop), date=date(panel.date))
    formula = "sales ~ factor(shop) + weekday(date) + lag(heat, 1)"
    got, expected = (
        taut.fit(t, formula, series="shop", time="date") for t in (in_parts(table), table)
    )
    assert_same(got.to_dict(), as_on_dask(expected))


@pytest.mark.usefixtures("client")
@pytest.mark.parametrize("interval", [False, True])
def test_predictions_keep_the_index_and_the_whole_tables_step(interval, panel):
    # The shop that reports every other day gets a partition to itself.
    model = taut.fit(panel, FORMULA, series="shop")
    got = model.predict(in_parts(panel), interval=interval)
    assert got.npartitions == 7
    expected = pd.DataFrame(model.predict(panel, interval=interval))
    pd.testing.assert_frame_equal(pd.DataFrame(got.compute()), expected)


def test_predictions_join_their_rows_though_the_index_repeats(panel, tmp_path):
    wide = panel.assign(**{f"unused{index}": 0.5 for index in range(40)})
    dd.from_pandas(wide, npartitions=6, sort=False).to_parquet(tmp_path, write_index=False)
    frame = dd.read_parquet(tmp_path)[list(panel)]
    model = taut.fit(frame, FORMULA, series="shop")
    joined = frame.assign(prediction=model.predict(frame)).compute()
    np.testing.assert_allclose(joined.prediction, model.predict(panel))


def test_only_the_columns_in_use_reach_the_driver(panel, caplog):
    def moved(table):
        caplog.clear()
        with caplog.at_level(logging.INFO, "taut.dask"):
            taut.fit(in_parts(table), FORMULA, series="shop")
        return sum(record.args[1] for record in caplog.records if "driver" in record.msg)

    assert 0 < moved(panel) == moved(panel.assign(unused=0.5))


def test_rows_that_change_places_are_refused(panel):
    shuffled = in_parts(panel).map_partitions(lambda part: part.sample(frac=1), meta=panel[:0])
    with pytest.raises(taut.Error, match=r"(?s)another order.*persist\(\)"):
        taut.fit(shuffled, FORMULA, series="shop")
    expected = taut.fit(panel, FORMULA, series="shop").coef
    np.testing.assert_allclose(taut.fit(shuffled.persist(), FORMULA, series="shop").coef, expected)


def test_rows_with_one_hash_do_not_share_a_prediction(panel, monkeypatch):
    monkeypatch.setattr("taut._dask_predict.row_hashes", lambda rows: rows.index.to_numpy() % 900)
    with pytest.raises(taut.Error, match="one hash"):
        taut.fit(panel, FORMULA, series="shop").predict(in_parts(panel)).compute()


def test_a_column_of_lists_is_no_obstacle(panel):
    table = panel.assign(tags=[[shop] for shop in panel.shop])
    got = taut.fit(in_parts(table), FORMULA, series="shop").predict(in_parts(table)).compute()
    pd.testing.assert_series_equal(got, taut.fit(table, FORMULA, series="shop").predict(table))


def test_predictions_keep_together_the_series_that_the_call_names(panel):
    table = panel.assign(route=(panel.shop.map(ord) + panel.date.dt.day) % 5)
    model = taut.fit(table, FORMULA, series="shop")
    got = model.predict(in_parts(table), series=["route"]).compute()
    pd.testing.assert_series_equal(got, model.predict(table, series=["route"]))


def test_predictions_wait_to_be_computed(panel):
    frame = in_parts(panel).map_partitions(lambda _: 1 / 0, meta=panel[:0])
    predictions = taut.fit(panel, FORMULA, series="shop").predict(frame)
    with pytest.raises(ZeroDivisionError):
        predictions.compute()


@pytest.mark.parametrize("series", [None, "shop", ["shop", "till"]])
def test_predictions_with_keys_in_the_index_and_rows_without_a_time(series, panel):
    table = (panel if series else panel[panel.shop == "a"]).assign(till=1).set_index("date")
    model = taut.fit(table, "sales ~ lag(heat, 1)", series=series)
    timeless = table[:1].set_axis(table.index[:1].where([False]))
    table = pd.concat([timeless, table, timeless])
    pd.testing.assert_series_equal(model.predict(in_parts(table)).compute(), model.predict(table))


def test_faults_are_those_of_pandas(panel):
    panel.iloc[700, panel.columns.get_loc("heat")] = np.inf
    with pytest.raises(taut.Error, match=r"^row 701: "):
        taut.fit(in_parts(panel), FORMULA, series="shop")
    with pytest.raises(taut.Error, match=r"(?s)two rows for date.*series="):
        taut.fit(in_parts(panel), "sales ~ lag(sales, 1)")
