"""Lags and moving means in `fit`, `predict` and `score`, against the slow ones of panels.py."""

import operator
from datetime import date, timedelta

import numpy as np
import pytest

from panels import (
    CLOCKS,
    Apply,
    Fill,
    Fit,
    Lag,
    Mean,
    Model,
    X,
    Y,
    by_place,
    close_to,
    log,
    random_panel,
    save,
)

TERMS = {
    "lags": [Lag(Y, 1), Lag(Y, 7), X],
    "another column": [Lag(X, 2), Mean(X, 5)],
    "mean of the target": [Lag(Mean(Y, 6), 2)],
    "mean of one row": [Lag(Mean(Y, 1), 1)],
    "mean of a lag": [Mean(Lag(Y, 2), 4)],
    "lag of a lag": [Lag(Lag(Y, 1), 2)],
    "mean of a mean": [Lag(Mean(Mean(Y, 3), 4), 1)],
    "arithmetic inside": [Lag(log(Y), 1), Lag(Mean(Apply("{} * {}", operator.mul, X, Y), 3), 1)],
    "arithmetic outside": [log(Lag(Y, 1)), Apply("I({} - {})", operator.sub, Lag(Y, 2), Lag(Y, 3))],
    "interaction": [Lag(Y, 1), Apply("{}:{}", operator.mul, X, Lag(Y, 1))],
    "filled": [Fill(Lag(Y, 1), 60), Lag(Fill(X, 0), 1)],
}


def assert_fits_alike(taut, model, panel, clock=CLOCKS["days"]):
    result = taut.json("fit", save(taut, panel, clock), *model.arguments(clock))
    expected = Fit(model, panel)
    assert result["rows"]["used"] == len(expected.rows)
    assert [row["estimate"] for row in result["coefficients"]] == close_to(expected.coefficients)


@pytest.mark.parametrize(("seed", "name"), list(enumerate(TERMS)))
def test_terms_on_a_ragged_panel(taut, seed, name):
    assert_fits_alike(taut, Model(TERMS[name]), random_panel(seed, holes=0.08))


@pytest.mark.parametrize("clock", CLOCKS)
def test_spans_on_each_clock(taut, clock):
    model = Model([Lag(Y, 1), Lag(X, 12), Lag(Mean(Y, 4), 3)])
    assert_fits_alike(taut, model, random_panel(20), CLOCKS[clock])


@pytest.mark.parametrize("option", ["where", "weights"])
def test_every_row_supplies_lags_whatever_it_counts_for(taut, option):
    model = Model([Lag(Y, 1), Lag(Mean(Y, 5), 1)], **{option: True})
    assert_fits_alike(taut, model, random_panel(21))


def test_many_series_in_many_batches(taut):
    assert_fits_alike(taut, Model([Lag(Y, 1), Mean(X, 3)]), random_panel(22, shops=300, ticks=30))


def test_two_columns_name_a_series(taut):
    panel, model = random_panel(23), Model([Lag(Y, 1)])
    names = {"a": ("1", "11"), "b": ("11", "1"), "c": ("1", "1"), "d": ("11", "11")}
    columns = {
        "t": [CLOCKS["days"].label(tick) for _, tick in panel],
        "shop": [names[shop][0] for shop, _ in panel],
        "aisle": [names[shop][1] for shop, _ in panel],
        "y": [row["y"] for row in panel.values()],
    }
    found = taut.estimates(
        "fit", taut.table("d.csv", columns), "y ~ lag(y, 1d)", "--series=shop,aisle"
    )
    assert list(found.values()) == close_to(Fit(model, panel).coefficients)


def test_a_month_back_from_a_day_goes_by_the_calendar(taut):
    days = [date(2023, 11, 1) + timedelta(n) for n in range(200)]
    x = dict(zip(days, np.random.default_rng(0).normal(size=200).round(3), strict=True))
    rows = [day for day in days[31:] if day.day <= 28]
    y = {day: 2 * x[(day.replace(day=1) - timedelta(1)).replace(day=day.day)] for day in rows}
    data = taut.table("d.csv", {"t": days, "x": list(x.values()), "y": [y.get(d) for d in days]})
    result = taut.json("fit", data, "y ~ lag(x, 1m)")
    assert result["rows"]["used"] == len(rows)
    assert [row["estimate"] for row in result["coefficients"]] == close_to([0, 2])


def test_the_ends_of_months_are_a_month_apart(taut):
    ends = (np.datetime64("2023-02") + np.arange(20)).astype("datetime64[D]") - 1
    data = taut.table("d.csv", {"t": ends, "y": 3 * np.arange(20)})
    result = taut.json("fit", data, "y ~ lag(y, 1m)")
    assert result["rows"]["used"] == 19
    assert [row["estimate"] for row in result["coefficients"]] == close_to([3, 1])


def test_a_huge_value_leaves_no_trace_once_it_has_left_the_window(taut):
    panel = random_panel(24, shops=1, holes=0)
    panel["a", 0]["x"] = 1e18
    for tick in range(5):
        panel["a", tick]["y"] = None
    assert_fits_alike(taut, Model([Mean(X, 5)]), panel)


@pytest.mark.parametrize("clock", ["days", "steps", "months", "numbers"])
def test_a_saved_model_reads_the_history_from_its_data(taut, clock):
    clock, model = CLOCKS[clock], Model([X, Lag(Y, 2), Lag(Mean(Y, 4), 1)])
    old, new = random_panel(25), random_panel(26, shops=6, ticks=30)
    taut.output("fit", save(taut, old, clock), *model.arguments(clock), "--save", "m.json")
    fit = Fit(model, old)
    expected = {place: value for place in new if (value := fit.left_side(new, place))}

    data = save(taut, new, clock, "new.csv")
    written = taut.output("predict", "m.json", data, "--keep", "shop,t")
    assert by_place(written, clock) == close_to(expected)

    misses = [new[p]["y"] - value for p, value in expected.items() if new[p]["y"] is not None]
    test = taut.json("score", "m.json", data)["test"]
    assert (test["rows"], test["mse"]) == close_to((len(misses), np.mean(np.square(misses))))


@pytest.mark.parametrize(
    ("clock", "term", "words"),
    [
        ("weeks", "lag(y, 10d)", ["10d", "step"]),
        ("days", "lag(y, 36h)", ["36h", "step"]),
        ("days", "moving_mean(x, 36h)", ["36h", "step"]),
        ("months", "lag(y, 30d)", ["30d", "step"]),
        ("quarters", "lag(y, 1m)", ["1m", "step"]),
        ("numbers", "lag(y, 7d)", ["7d"]),
        ("days", "moving_mean(y, 7d)", ["lag("]),
        ("days", "lag(y, 0d)", ["lag"]),
        ("days", "lag(y, -1d)", ["lag"]),
    ],
)
def test_a_span_that_cannot_be_meant(taut, clock, term, words):
    data = save(taut, random_panel(28), CLOCKS[clock])
    message = taut.error("fit", data, f"y ~ {term}", "--series", "shop", "--time", "t")
    assert all(word in message for word in words), message


def test_repeated_times_name_the_likely_series(taut):
    assert "--series 'shop'" in taut.error("fit", save(taut, random_panel(29)), "y ~ lag(y, 1d)")


def test_a_time_repeated_within_a_series_is_named(taut):
    path = taut.folder / save(taut, random_panel(30, holes=0))
    taut.write("d.csv", path.read_text() + "2024-02-29,c,1,1,1,1\n")
    message = taut.error("fit", "d.csv", "y ~ lag(y, 1d)", "--series", "shop")
    assert "2024-02-29" in message
    assert '"c"' in message


def test_lags_need_a_time(taut):
    data = taut.table("d.csv", {"n": range(9), "y": [3, 1, 4, 1, 5, 9, 2, 6, 5]})
    assert "--time" in taut.error("fit", data, "y ~ lag(y, 1)")


def test_a_saved_model_keeps_the_length_of_its_step(taut):
    model, old = Model([Lag(X, 2)]), random_panel(27, holes=0)
    taut.output("fit", save(taut, old), *model.arguments(CLOCKS["steps"]), "--save", "m.json")
    new = {place: row for place, row in old.items() if place[1] % 2}
    fit = Fit(model, old)
    written = taut.output("predict", "m.json", save(taut, new), "--keep", "shop,t")
    assert by_place(written) == close_to({p: v for p in new if (v := fit.left_side(new, p))})
