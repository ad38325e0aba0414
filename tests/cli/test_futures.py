"""`forecast`, against the slow forecaster of panels.py, and on files as people save them."""

import re
from dataclasses import replace

import numpy as np
import pytest

from forecast_coverage import coverage
from panels import (
    CLOCKS,
    DAYS,
    Fill,
    Lag,
    Mean,
    Model,
    Y,
    by_place,
    close_to,
    fit_shops,
    predict_unknown,
    random_panel,
    read_rows,
    save,
)
from test_backtest import MODELS, USUAL

OWN_PAST = Model([Fill(Lag(Y, 1), 60), Lag(Mean(Y, 5), 2)])


def history_and_future(seed, ahead=4, ticks=70):
    """Each shop's future follows its own last row, and its last days lack nothing."""
    panel = random_panel(seed, ticks=ticks)
    whole = random_panel(seed, shops=1, ticks=400, holes=0)
    future = {}
    for shop in sorted({shop for shop, _ in panel}):
        last = max(tick for s, tick in panel if s == shop)
        panel |= {(shop, t): whole["a", t] | {"open": 1} for t in range(last - 12, last + 1)}
        for tick in range(last + 1, last + 1 + ahead):
            future[shop, tick] = whole["a", tick + ord(shop)] | {"y": None, "open": 1}
    return panel, future


def expected(model, history, future):
    fits = fit_shops(replace(model, original=True), history)
    return close_to(predict_unknown(fits, history | future, future))


def future_file(taut, future, clock=DAYS):
    return ["--future", save(taut, future, clock, "future.csv", ["x", "open"])]


def written(taut, *arguments):
    return taut.output("forecast", *arguments, "-o", "-")


@pytest.mark.parametrize(("seed", "name"), list(enumerate(MODELS)))
def test_the_future_as_a_file_or_as_blank_targets(taut, seed, name):
    model, (history, future) = MODELS[name], history_and_future(seed)
    arguments = replace(model, original=False).arguments()
    text = written(taut, save(taut, history), *arguments, *future_file(taut, future))
    assert by_place(text) == expected(model, history, future)
    assert list(by_place(text)) == sorted(future)
    assert set(read_rows(text)[0]) == {"shop", "t", "prediction", "low", "high"}
    assert all(float(r["low"]) < float(r["prediction"]) < float(r["high"]) for r in read_rows(text))

    typed = written(taut, save(taut, history | future), *arguments)
    for column in ("prediction", "low", "high"):
        assert by_place(typed, column=column) == close_to(by_place(text, column=column))


@pytest.mark.parametrize("clock", CLOCKS)
def test_a_horizon_makes_new_times(taut, clock):
    clock, (history, future) = CLOCKS[clock], history_and_future(20)
    arguments = [save(taut, history, clock), *OWN_PAST.arguments(clock)]
    text = written(taut, *arguments, "--horizon", clock.span(4))
    assert by_place(text, clock) == expected(OWN_PAST, history, future)


@pytest.mark.parametrize(
    ("times", "horizon", "following"),
    [
        (
            (np.datetime64("2020-02") + np.arange(48)).astype("datetime64[D]") - 1,
            "3m",
            ["2024-01-31", "2024-02-29", "2024-03-31"],
        ),
        (
            np.datetime64("2024-01-01") + np.arange(58),
            "3",
            ["2024-02-28", "2024-02-29", "2024-03-01"],
        ),
        (
            (np.datetime64("2020-03") + np.arange(36)).astype("datetime64[D]") + 27,
            "2m",
            ["2023-03-28", "2023-04-28"],
        ),
        (np.arange(1980, 2025), "2", ["2025", "2026"]),
    ],
)
def test_new_times_follow_the_calendar(taut, times, horizon, following):
    data = taut.table("d.csv", {"t": times.astype(str), "y": 2 * np.arange(len(times))})
    rows = read_rows(written(taut, data, "y ~ lag(y, 1)", "--time=t", "--horizon", horizon))
    assert [row["t"] for row in rows] == following
    assert float(rows[-1]["prediction"]) == close_to(2 * (len(times) + len(rows) - 1))


def test_a_median_is_forecast_from_the_fit_on_all_history(taut):
    history, future = history_and_future(21)
    model = Model(USUAL)
    arguments = [save(taut, history), *model.arguments(), "--loss", "absolute"]
    fits = fit_shops(model, history)
    fits["a"].coefficients = np.array(list(taut.estimates("fit", *arguments).values()))
    text = written(taut, *arguments, *future_file(taut, future))
    assert by_place(text) == close_to(predict_unknown(fits, history | future, future))


def test_targets_in_the_future_file_are_not_used(taut):
    history, future = history_and_future(22)
    hoped = {place: row | {"y": 1000} for place, row in future.items()}
    arguments = [save(taut, history), *Model(USUAL).arguments()]
    text = written(taut, *arguments, "--future", save(taut, hoped, name="future.csv"))
    assert by_place(text) == expected(Model(USUAL), history, future)


def test_a_lower_level_narrows_the_intervals(taut):
    arguments = [save(taut, history_and_future(23)[0]), *OWN_PAST.arguments(), "--horizon=4d"]
    wide, narrow = (read_rows(written(taut, *arguments, "--level", p)) for p in (0.95, 0.6))
    for outer, inner in zip(wide, narrow, strict=True):
        assert outer["prediction"] == inner["prediction"]
        assert (
            float(outer["low"]) < float(inner["low"]) < float(inner["high"]) < float(outer["high"])
        )


def test_too_little_history_gives_no_interval_and_says_so(taut):
    data = taut.table("d.csv", {"t": map(DAYS.label, range(5)), "y": [1, 3, 5, 7, 9]})
    done = taut.run("forecast", data, "y ~ lag(y, 1d)", "--horizon=7d", "-o", "-")
    rows = read_rows(done.stdout)
    assert [float(row["prediction"]) for row in rows] == close_to(list(range(11, 25, 2)))
    assert {row[end] for row in rows for end in ("low", "high")} == {"NA"}
    assert "history" in done.stderr


def test_no_interval_reaches_far_beyond_what_the_backtest_could_score(taut):
    """No Monday has a day before it, so from a Tuesday the backtest gets three days ahead."""
    days = np.busday_offset("2025-03-25", np.arange(-199, 1))
    y = 50 + np.random.default_rng(24).normal(size=200).cumsum()
    data = taut.table("d.csv", {"t": days, "y": y})
    future = taut.table("future.csv", {"t": days[-1] + np.arange(1, 15)})
    done = taut.run("forecast", data, "y ~ lag(y, 1d)", "--future", future, "-o", "-")
    rows = read_rows(done.stdout)
    widths = [float(row["high"]) - float(row["low"]) for row in rows if row["low"] != "NA"]
    assert (len(rows), len(widths)) == (14, 6)
    assert widths[5] == close_to(widths[2] * np.sqrt(2))
    assert "no interval" in done.stderr


@pytest.mark.parametrize("name", ["No lags", "Lags", "`--each`, lags", "Logged, lags"])
def test_intervals_hold_for_small_and_large_series_near_and_far(taut, name):
    """The bounds allow for chance in so few runs."""
    shares = coverage(taut, name, 15)
    assert all(0.89 <= share <= 0.995 for share in shares.values()), shares


# ---- Futures that cannot be forecast


def refusal(taut, history, future, *options):
    arguments = [save(taut, history), *Model(USUAL).arguments(), *future_file(taut, future)]
    message = taut.error("forecast", *arguments, *options, "-o", "out.csv")
    assert not (taut.folder / "out.csv").exists()
    return message


def test_a_future_that_skips_a_date(taut):
    history, future = history_and_future(30)
    del future["a", 71]
    message = refusal(taut, history, future)
    assert DAYS.label(71) in message
    assert '"a"' in message


def test_a_future_may_skip_dates_that_no_lag_needs(taut):
    model, (history, future) = MODELS["long lags"], history_and_future(31)
    del future["a", 70], future["a", 72]
    text = written(taut, save(taut, history), *model.arguments(), *future_file(taut, future))
    assert by_place(text) == expected(model, history, future)


def test_a_series_with_no_history(taut):
    history, future = history_and_future(32)
    message = refusal(taut, history, future | {("new", 70): future["a", 70]})
    assert '"new"' in message
    assert "history" in message


def test_a_future_that_repeats_the_history(taut):
    history, future = history_and_future(33)
    assert DAYS.label(69) in refusal(taut, history, future | {("a", 69): future["a", 70]})


@pytest.mark.parametrize("lacking", ["x", "shop", "t"])
def test_a_future_that_lacks_a_column(taut, lacking):
    columns = {"t": [DAYS.label(70)], "shop": ["a"], "x": [1]}
    del columns[lacking]
    arguments = [save(taut, history_and_future(34)[0]), *Model(USUAL).arguments()]
    message = taut.error("forecast", *arguments, "--future", taut.table("future.csv", columns))
    assert "future.csv" in message
    assert re.search(rf"\b{lacking}\b", message)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["y ~ lag(y, 1d)", "--series=shop"], ["--future", "--horizon"]),
        (["y ~ x", "--series=shop", "--horizon=2d"], ["x", "--future"]),
        (["y ~ lag(y, 1d)", "--horizon=2d"], ["--series 'shop'"]),
        (["y ~ lag(y, 1d)", "--series=shop", "--horizon=36h"], ["--horizon", "step"]),
        (["y ~ lag(y, 1d)", "--series=shop", "--horizon=2d", "--quantile=0.9"], ["horizon"]),
    ],
)
def test_requests_that_cannot_be_met(taut, arguments, words):
    message = taut.error("forecast", save(taut, history_and_future(35)[0]), *arguments)
    assert all(word in message for word in words), message


# ---- Files as people save them

SAVED = {
    "Windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "German": lambda text: re.sub(
        r"(\d{4})-(\d\d)-(\d\d)", r"\3.\2.\1", text.replace(",", ";").replace(".", ",")
    ),
    "American": lambda text: re.sub(r"(\d{4})-0?(\d+)-0?(\d+)", r"\2/\3/\1", text),
    "titled": lambda text: f"Sales by shop\n\n{text}\n,,\n",
    "padded": lambda text: text.replace(",", ", "),
}


@pytest.mark.parametrize("style", SAVED)
def test_a_file_as_people_save_it(taut, style):
    history, future = history_and_future(40)
    arguments = [save(taut, history), *Model(USUAL).arguments(), *future_file(taut, future)]
    clean = written(taut, *arguments)
    for name in ("d.csv", "future.csv"):
        taut.write(name, SAVED[style]((taut.folder / name).read_text()))
    assert written(taut, *arguments) == clean


@pytest.mark.parametrize("formula", ["y ~ x + z", "y ~ x + z + lag(x, 1)"])
@pytest.mark.parametrize("where", [[], ["--where", "y > 0"], ["--where", "t != 50 & t != 83"]])
def test_blank_rows_are_counted_as_those_of_a_future_file_are(taut, formula, where):
    rng = np.random.default_rng(3)
    x, z, y = (rng.normal(10, 2, 84).round(2).tolist() for _ in range(3))
    z[5] = z[9] = z[30] = x[82] = None
    table = {"t": range(84), "x": x, "z": z, "y": y[:80] + [None] * 4}
    taut.table("past.csv", {name: cells[:80] for name, cells in table.items()})
    taut.table("future.csv", {name: cells[80:] for name, cells in table.items()})
    arguments = [formula, "--time", "t", *where]
    typed = taut.json("forecast", taut.table("d.csv", table), *arguments)
    apart = taut.json("forecast", "past.csv", *arguments, "--future", "future.csv")
    assert typed["rows"]["read"] == 80
    for key in ["rows", "notes"]:
        assert (typed[key], typed["evaluation"][key]) == (apart[key], apart["evaluation"][key])


def test_series_that_a_filter_leaves_out_do_not_shape_the_intervals(taut):
    rng = np.random.default_rng(4)
    shop, t = np.divmod(np.arange(40 * 100), 100)
    table = {"shop": shop, "t": t, "y": (shop + 1) * rng.exponential(size=len(t))}
    taut.table("kept.csv", {name: cells[shop < 10] for name, cells in table.items()})
    arguments = ["y ~ factor(shop)", "--time=t", "--series=shop", "--horizon=3"]
    alone = taut.json("forecast", "kept.csv", *arguments)
    filtered = taut.json("forecast", taut.table("d.csv", table), *arguments, "--where", "shop < 10")
    assert filtered["evaluation"]["series_count"] == 10
    highs = [[row["high"] for row in result["forecasts"]] for result in (alone, filtered)]
    assert highs[0] == pytest.approx(highs[1])


def test_new_decimal_times_are_written_as_they_would_be_typed(taut):
    data = taut.write("d.csv", "t,y\n0.1,2\n0.2,3\n0.3,5\n0.4,6\n")
    rows = read_rows(written(taut, data, "y ~ t", "--time=t", "--horizon=4"))
    assert [row["t"] for row in rows] == ["0.5", "0.6", "0.7", "0.8"]


@pytest.mark.parametrize(
    ("rows", "cause"), [("a,1,2\na,2,3\n", "after the last target"), (",1,2\n", "its series")]
)
def test_nothing_to_forecast_is_refused_with_a_hint(taut, rows, cause):
    data = taut.write("d.csv", "s,t,y\n" + rows)
    message, hint = taut.error("forecast", data, "y ~ 1", "--time=t", "--series=s").splitlines()
    assert cause in message
    assert hint.startswith("hint")


def test_steps_shorter_than_an_hour_are_told_in_minutes(taut):
    times = np.datetime64("2024-01-01T00:00") + 10 * np.arange(200)
    data = taut.table("d.csv", {"t": times.astype(str), "y": np.sin(np.arange(200) ** 2)})
    assert "Up to 50 minutes ahead" in taut.output("forecast", data, "y ~ 1", "--horizon", "5")
    assert "Up to 1 hour ahead" in taut.output("forecast", data, "y ~ 1", "--horizon", "6")
