"""What a person sees of a backtest and of a forecast."""

import csv
import io
import re
import shutil

import numpy as np
import pytest

from test_report import TEST, TRAIN, Plot, holds, plots

FORMULA = "log(Sales) ~ Shop + Temp + Promo + weekday(Date) + lag(log(Sales), 1d)"
NEXT_WEEK = ("forecast", "shops.csv", FORMULA, "--series", "Shop", "--future", "next-week.csv")


@pytest.fixture(autouse=True)
def data(taut):
    for name in ("shops.csv", "next-week.csv"):
        shutil.copy(taut.examples / name, taut.folder)


def verdict(text):
    return text.split("\n\n")[-1]


@pytest.mark.parametrize("job", ["evaluate", "compare"])
def test_a_naive_forecast_that_wins_leads_the_verdict(taut, job):
    days = np.arange(140)
    sales = 100 + 50 * (days % 7 == 5) + days % 2 + 10 * (days % 7)
    data = taut.table("d.csv", {"Date": np.datetime64("2025-01-06") + days, "y": sales})
    text = taut.output(job, data, "y ~ I(weekday(Date) == 6)", "--test", "7d")
    assert re.match(r"A naive forecast beats the model: .*week, with RMSE 1.00\.\n", verdict(text))
    assert "predicting the mean" not in text
    assert re.search(r"naive \((7 days|1 week) before\) +1\.0", text)


def test_a_model_that_wins_is_measured_against_the_best_naive_forecast(taut):
    line = ("evaluate", "shops.csv", FORMULA, "--series", "Shop", "--original", "--horizon", "7d")
    result = taut.json(*line)
    best = min(naive["rmse"] for naive in result["naive"].values())
    assert result["naive"][result["best_naive"]]["rmse"] == best
    assert (result["series"], result["series_count"], result["step"]) == ("Shop", 4, "1d")
    assert [step["step"] for step in result["steps"]] == [1, 2, 3, 4, 5, 6, 7]
    gain = 1 - result["test"]["rmse"] / best
    assert f"{gain:.0%} less than the best naive forecast" in verdict(taut.output(*line))


def test_unnamed_series_get_no_boast_but_the_column_to_name(taut):
    text = verdict(taut.output("evaluate", "shops.csv", "Sales ~ Shop"))
    assert "--series Shop" in text
    assert "less than" not in text


def test_text_json_and_csv_hold_the_same_forecasts(taut):
    rows = list(csv.reader(io.StringIO(taut.output(*NEXT_WEEK, "-o", "-"))))[1:]
    want = np.array([row[2:] for row in rows], float)
    result = taut.json(*NEXT_WEEK)
    assert [[*row["series"], row["time"]] for row in result["forecasts"]] == [r[:2] for r in rows]
    exact = [[row[name] for name in ("prediction", "low", "high")] for row in result["forecasts"]]
    np.testing.assert_allclose(exact, want, rtol=1e-12)
    shown = re.findall(
        r"\d{4}-\d\d-\d\d +([\d.,]+) +([\d.,]+) to ([\d.,]+)", taut.output(*NEXT_WEEK)
    )
    np.testing.assert_allclose(np.char.replace(shown, ",", "").astype(float), want, rtol=0.005)


def test_a_long_list_is_cut_between_series(taut):
    text = taut.output("forecast", "shops.csv", "Sales ~ Shop", "--series", "Shop", "--horizon", 14)
    assert "the first 28 of 56 forecasts; --output" in text


def test_too_little_history_is_said_and_shows_no_interval(taut):
    data = taut.write("d.csv", "t,y\n1,2\n2,4\n3,6\n")
    line = ("forecast", data, "y ~ t", "--time", "t", "--horizon", "5")
    text = taut.output(*line, "--report", "r.html")
    assert "too little history" in verdict(text)
    assert re.search(r"^t +forecast\n4 +8\.0\n", text, re.MULTILINE)
    assert taut.json(*line)["evaluation"] is None


def test_the_chart_shows_history_forecast_and_band(taut):
    values = 50 + np.arange(200) + np.random.default_rng(3).normal(0, 4, 200)
    data = taut.table("d.csv", {"t": np.arange(200), "y": values})
    line = ("forecast", data, "y ~ t", "--time", "t", "--horizon", "10")
    last = taut.json(*line)["forecasts"][-1]
    plot = Plot(plots(taut, *line)["forecast"])
    assert holds(plot.points(stroke=TRAIN), (199, values[-1]), within=0.3)
    assert holds(plot.points(stroke=TEST), (209, last["prediction"]), within=0.3)
    for end in ("low", "high"):
        assert holds(plot.points(fill=TEST), (209, last[end]), within=0.3)


def test_small_charts_come_worst_first(taut):
    drawn = plots(taut, *NEXT_WEEK)
    titles = [re.search(r"Shop: (\w+)", drawn[f"forecast-{n}"].read_text())[1] for n in range(1, 5)]
    assert titles == ["Airport", "Harbour", "Market", "Kiosk"]
    assert "forecast-5" not in drawn


def test_compare_gives_each_formula_its_own_lags(taut):
    options = [taut.examples / "shops.csv", "--series=Shop", "--test=14d", "--horizon=7d"]
    formulas = ["Sales ~ lag(Sales, 1d)", "Sales ~ lag(Sales, 7d)", "Sales ~ lag(Sales, 1d) + Shop"]
    models = taut.json("compare", options[0], *formulas, *options[1:])["models"]
    assert len(models) == len(formulas)
    for model in models:
        alone = taut.json("evaluate", options[0], model["formula"], *options[1:])
        assert model["test"]["mse"] == pytest.approx(alone["test"]["mse"], rel=1e-12)


def test_a_backtest_claims_only_the_distance_that_it_tested(taut):
    job = [taut.examples / "shops.csv", "Sales ~ lag(Sales, 7d)", "--series=Shop"]
    assert taut.json("evaluate", *job, "--test=7d", "--horizon=28d")["horizon"] == "7d"
    backtest = taut.json("forecast", *job, "--horizon=100d", "--folds=3")["evaluation"]
    assert [fold["test"]["rows"] for fold in backtest["folds"]] == [400] * 3
    taut.error("forecast", *job, "--horizon=100d", "--folds=5")


def test_any_left_side_can_be_forecast_from_lags_that_are_known(taut):
    data, options = taut.examples / "shops.csv", ["--series=Shop", "--horizon=7d"]
    plain, halved = (
        [
            row["prediction"]
            for row in taut.json("forecast", data, f"{left} ~ lag(Sales, 7d)", *options)[
                "forecasts"
            ]
        ]
        for left in ("Sales", "I(Sales / 2)")
    )
    assert halved == pytest.approx([value / 2 for value in plain], rel=1e-10)


def test_the_logarithm_of_a_closed_day_is_a_missing_lag(taut):
    sales = [3, 5, 0, 4, 7, 6, 9, 8]
    data = taut.table("d.csv", {"day": [f"2025-01-0{i + 1}" for i in range(8)], "y": sales})
    result = taut.json("fit", data, "log(y) ~ lag(log(y), 1d)", "--where", "y > 0")
    slope = np.polyfit(np.log([3, 4, 7, 6, 9]), np.log([5, 7, 6, 9, 8]), 1)[0]
    assert result["coefficients"][1]["estimate"] == pytest.approx(slope, rel=1e-10)


def test_working_days_get_no_weekends_and_broken_lags_are_owned_up_to(taut):
    days = np.busday_offset("2024-01-01", np.arange(200))
    walk = np.random.default_rng(3).normal(size=200).cumsum().round(3)
    data = taut.table("d.csv", {"day": days, "y": walk})
    rows = taut.json("forecast", data, "y ~ lag(y, 7d)", "--horizon=14d")["forecasts"]
    coming = np.busday_offset(days[-1], np.arange(1, 11))
    assert [row["time"] for row in rows] == [str(day) for day in coming]
    result = taut.json("evaluate", data, "y ~ lag(y, 1d)", "--horizon=14d", "--test=53d")
    assert "broken_lags" in [note["code"] for note in result["notes"]]
    assert result["horizon"] == f"{result['steps'][-1]['step']}d" != "14d"


def test_a_forecast_that_cannot_be_made_names_its_cause(taut):
    future = taut.folder / "next-week.csv"
    future.write_text(future.read_text().replace("06-30,Harbour,21,", "06-30,Harbour,,"))
    [note] = [n["message"] for n in taut.json(*NEXT_WEEK)["notes"] if "be made" in n["message"]]
    assert '7 of 28 forecasts (the first for Shop = "Harbour"' in note
    assert "a missing value in Temp (1), lag(log(Sales), 1d) (6)" in note
    by_day = (*NEXT_WEEK[:2], "Sales ~ Promo | Date", *NEXT_WEEK[3:])
    assert 'never saw, such as Date = "2025-06-30"' in taut.error(*by_day)
