"""taut.forecast gives what the command gives, from any kind of table."""

import io
import pickle
from datetime import timedelta
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest

import taut

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
SHOPS, NEXT_WEEK = EXAMPLES / "shops.csv", EXAMPLES / "next-week.csv"
FORMULA = "log(Sales) ~ Shop + Temp + Promo + weekday(Date) + lag(log(Sales), 1d)"

pytestmark = pytest.mark.filterwarnings("ignore::taut.NoteWarning")


@pytest.mark.parametrize("read", [Path, pd.read_csv, pl.read_csv])
def test_the_frame_is_the_commands_file(command, read):
    line = ["forecast", SHOPS, FORMULA, "--series", "Shop", "--future", NEXT_WEEK, "-o", "-"]
    want = pd.read_csv(io.StringIO(command.output(*line)), parse_dates=["Date"])
    result = taut.forecast(read(SHOPS), FORMULA, series="Shop", future=read(NEXT_WEEK))
    assert len(want) == 28
    pd.testing.assert_frame_equal(result.to_frame(), want)


def test_numbered_series_and_times_come_back_as_numbers():
    table = {"store": np.repeat([7, 12], 40), "t": np.tile(np.arange(40), 2)}
    table["y"] = 100 * table["store"] + 2 * table["t"]
    result = taut.forecast(table, "y ~ lag(y, 1)", series="store", time="t", horizon=2)
    frame = result.to_frame()
    assert frame[["store", "t"]].to_numpy().tolist() == [[7, 40], [7, 41], [12, 40], [12, 41]]
    np.testing.assert_allclose(frame.prediction, [780, 782, 1280, 1282])


def test_naive_errors_and_steps_are_attributes():
    days = np.datetime64("2025-01-01") + np.arange(7)
    table = {"day": days, "y": [1, 2, 4, 8, 16, 30, 70]}
    result = taut.evaluate(table, "y ~ lag(y, 1d)", test=timedelta(2))
    assert result.naive["last"].mse == pytest.approx((14**2 + 54**2) / 2)
    assert {step: each.mse for step, each in result.steps.items()} == pytest.approx({1: 4, 2: 36})
    shuffled = taut.evaluate(table, "y ~ 1", random=True)
    assert shuffled.naive == shuffled.steps == {}


def test_a_forecast_pickles_with_its_backtest_and_model():
    result = taut.forecast(SHOPS, FORMULA, series=["Shop"], future=NEXT_WEEK)
    copy = pickle.loads(pickle.dumps(result))
    pd.testing.assert_frame_equal(copy.to_frame(), result.to_frame())
    assert copy.evaluation.test.rmse == result.to_dict()["evaluation"]["test"]["rmse"]
    np.testing.assert_array_equal(copy.model.coef, result.model.coef)


def test_too_little_history_gives_no_backtest():
    result = taut.forecast({"t": [1, 2, 3], "y": [2, 4, 6]}, "y ~ t", time="t", horizon=5)
    assert result.evaluation is None
    assert result.to_frame()[["low", "high"]].isna().all(axis=None)


def test_the_future_is_never_overwritten(tmp_path):
    future = tmp_path / "future.csv"
    future.write_bytes(NEXT_WEEK.read_bytes())
    with pytest.raises(taut.Error, match="would overwrite the input"):
        taut.forecast(SHOPS, FORMULA, series="Shop", future=future, output=future)


def test_what_is_shown_advises_keywords():
    assert 'add series="Shop" to' in repr(taut.evaluate(SHOPS, "Sales ~ Temp"))
    assert "to_frame() has" in repr(taut.forecast(SHOPS, "Sales ~ Shop", series="Shop", horizon=20))
    folded = taut.fit(SHOPS, "Sales ~ week(Date)")._repr_html_()
    assert "all_levels=True lists" in folded
    assert "week(Date)[20]" not in folded
    assert "week(Date)[20]" in taut.fit(SHOPS, "Sales ~ week(Date)", all_levels=True)._repr_html_()


def test_each_levels_coefficients_are_those_of_its_own_fit():
    shops = pd.read_csv(SHOPS)
    result = taut.fit(shops, "Sales ~ Temp", each=["Shop", "Promo"])
    alone = taut.fit(shops[(shops.Shop == "Kiosk") & (shops.Promo == 1)], "Sales ~ Temp")
    columns = ["estimate", "std_error", "p_value"]
    table = result.each_frame().sort_index().loc["Kiosk", "1"]
    np.testing.assert_allclose(table[columns], alone.to_frame()[columns])
    with pytest.raises(taut.Error, match="each_frame"):
        result.to_frame()
