"""Each option of test_pairs.py works with lags and with `forecast`, or is refused by name."""

import json
import re

import numpy as np
import pytest

from test_pairs import EXTRAS, SETTINGS, assert_same, flag

SERIES = ["--series", "h"]
LAGGED = "y ~ x + g + lag(y, 1) + lag(moving_mean(z, 3), 1)"
ALWAYS_TAKEN = ["--weights", "--level", "--where", "--time", "--threads", "--report"]
OPTIONS = [option for option in SETTINGS | EXTRAS if "--series" not in option]


def panel(taut, days=90, ahead=3):
    """Saves two series with test_pairs.py's columns: d.csv, future.csv, and both as typed.csv."""
    rng = np.random.default_rng(0)
    t, series = np.divmod(np.arange(2 * (days + ahead)), 2)
    x, z, g = rng.normal(size=len(t)).round(3), rng.normal(size=len(t)).round(3), t % 3
    table = {
        "day": (np.datetime64("2024-03-20") + t).astype(str),
        "t": t,
        "stamp": 1_700_000_000 + 60 * t,
        "one": np.ones(len(t), int),
        "k": 2 * rng.integers(3, size=len(t)),
        "shop": [f"s{shop}" for shop in rng.integers(12, size=len(t))],
        "w": rng.choice([1, 2], len(t)),
        "x": x,
        "z": z,
        "g": [f"g{3 * level}" for level in g],
        "h": np.array(["u", "v"])[series],
        "y": (9 + x + g + series + rng.normal(size=len(t))).round(3).tolist()[: 2 * days],
    }
    table["y"] += [None] * (2 * ahead)
    taut.table("typed.csv", table)
    for name, rows in {"d.csv": slice(2 * days), "future.csv": slice(2 * days, None)}.items():
        taut.table(name, {column: cells[rows] for column, cells in table.items()})
    taut.write("test.csv", (taut.folder / "d.csv").read_text())


def outcome(taut, option, *command):
    """The result, or None after a refusal that names the option, or the lag that is in its way."""
    done = taut.run(*command, *SERIES, *option.split(), "--json")
    if done.returncode == 0:
        return json.loads(done.stdout, parse_constant=pytest.fail)
    assert done.returncode in (1, 2), done.stderr
    causes = [*re.findall("--[a-z-]+", option), "a lag of the target"]
    assert any(cause in done.stderr for cause in causes), done.stderr
    assert flag(option) not in ALWAYS_TAKEN, done.stderr
    return None


@pytest.mark.parametrize("option", OPTIONS)
def test_a_backtest_with_lags(taut, option):
    panel(taut)
    result = outcome(taut, option, "evaluate", "d.csv", LAGGED)
    if result:
        assert result["naive"]["last"]["rows"] == result["test"]["rows"] > 0


@pytest.mark.parametrize("formula", ["y ~ x + g", LAGGED])
@pytest.mark.parametrize("option", OPTIONS)
def test_a_forecast_is_that_of_the_fit_however_its_future_is_given(taut, option, formula):
    panel(taut)
    typed = outcome(taut, option, "forecast", "typed.csv", formula)
    apart = outcome(taut, option, "forecast", "d.csv", formula, "--future", "future.csv")
    assert_same(typed, apart)
    if not typed:
        return
    assert len(typed["forecasts"]) == 6
    assert all(row["low"] < row["high"] for row in typed["forecasts"])
    if fitted := outcome(taut, option, "fit", "d.csv", formula):
        assert_same(typed["coefficients"], fitted["coefficients"])
