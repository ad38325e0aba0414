"""Recursive predictions, against those that record_mlforecast.py took from mlforecast."""

import json
from pathlib import Path

import pytest

from panels import close_to, read_rows

RECORDED = json.loads(Path(__file__).with_name("mlforecast.json").read_text())
FORMULA = (
    "{0} ~ Temp + Promo + lag({0}, 1d) + lag({0}, 7d)"
    " + lag(moving_mean({0}, 28d), 1d) + lag(moving_mean({0}, 3d), 7d)"
)


def predictions(taut, job, target, *options):
    data, formula = taut.examples / "shops.csv", FORMULA.format(target)
    rows = read_rows(taut.output(job, data, formula, "--series", "Shop", *options, "-o", "-"))
    return [float(row["prediction"]) for row in sorted(rows, key=lambda r: (r["Shop"], r["Date"]))]


@pytest.mark.parametrize(
    ("name", "target", "options"),
    [
        ("folds", "Sales", ["--test", "9d", "--folds", 2]),
        ("blocks", "Sales", ["--test", "12d", "--horizon", "4d"]),
        ("logged", "log(Sales)", ["--test", "10d"]),
    ],
)
def test_backtests(taut, name, target, options):
    assert predictions(taut, "evaluate", target, *options) == close_to(RECORDED[name])


def test_a_forecast(taut):
    found = predictions(taut, "forecast", "Sales", "--future", taut.examples / "next-week.csv")
    assert found == close_to(RECORDED["future"])
