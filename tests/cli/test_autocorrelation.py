"""Durbin-Watson by time, and the note that points to --se hac.

Run as a program, it measures how often that note appears.
"""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.signal
import statsmodels.formula.api as smf
from statsmodels.stats.stattools import durbin_watson

from conftest import Command

NOISES = {
    "normal": lambda random, size: random.normal(size=size),
    "heavy tails": lambda random, size: random.standard_t(2, size=size),
    "skewed": lambda random, size: random.lognormal(0, 1.5, size=size),
    "growing": lambda random, size: random.normal(size=size) * np.geomspace(1, 100, size[1]),
}


def series(days, correlation, shops=1, noise="normal", seed=0):
    random = np.random.default_rng(seed)
    errors = scipy.signal.lfilter([1], [1, -correlation], NOISES[noise](random, (shops, days)))
    x = random.normal(size=shops * days)
    return pd.DataFrame(
        {
            "day": np.tile(pd.date_range("1960-01-01", periods=days), shops),
            "shop": np.repeat(range(shops), days),
            "x": x,
            "y": x + errors.ravel(),
            "weight": random.uniform(1, 2, size=shops * days),
        }
    )


def fit(taut, table, *options, formula="y ~ x"):
    return taut.json("fit", taut.write("d.csv", table.to_csv(index=False)), formula, *options)


def points_to_hac(result):
    return any(note["code"] == "autocorrelated" for note in result["notes"])


@pytest.mark.parametrize("shuffled", [False, True])
@pytest.mark.parametrize(("days", "shops"), [(200, 1), (200, 5), (20_000, 1), (10_000, 2)])
def test_durbin_watson_goes_by_time(taut, days, shops, shuffled):
    table = series(days, 0.6, shops).sample(frac=0.9, random_state=0)
    table = table if shuffled else table.sort_values("day")
    checks = fit(taut, table, "--diagnostics", "--weights=weight")["diagnostics"]
    by_day = smf.wls("y ~ x", table, weights=table["weight"]).fit().wresid.groupby(table["day"])
    expected = durbin_watson(by_day.sum() / np.sqrt(by_day.size()))
    assert checks["durbin_watson"] == pytest.approx(expected)
    assert checks["durbin_watson_by"] == "day"


def test_dates_that_the_fit_does_not_need_cannot_stop_it(taut):
    table = series(3000, 0.9).astype({"day": str})
    table.loc[2500, "day"] = "soon"
    checks = fit(taut, table, "--diagnostics")["diagnostics"]
    assert "durbin_watson_by" not in checks
    assert checks["durbin_watson"] == pytest.approx(
        durbin_watson(smf.ols("y ~ x", table).fit().resid)
    )


@pytest.mark.parametrize(("days", "shops"), [(150, 1), (150, 8), (60_000, 1)])
def test_plain_autocorrelation_is_noted(taut, days, shops):
    table = series(days, 0.7, shops)
    assert points_to_hac(fit(taut, table[::-1]))
    assert not points_to_hac(fit(taut, series(days, 0, shops)))


def test_the_note_is_for_errors_that_do_not_allow_for_it(taut):
    table = series(150, 0.7, 4).sample(frac=1, random_state=0)
    assert points_to_hac(fit(taut, table, "--se=hc3"))
    assert points_to_hac(fit(taut, table, "--series=shop", formula="y ~ lag(x, 1)"))
    numbered = table.assign(day=table["day"].rank())
    assert points_to_hac(fit(taut, numbered, "--time=day"))
    assert not points_to_hac(fit(taut, numbered))
    for option in ("--se=hac", "--se=cluster:shop", "--se=none", "--loss=absolute", "--each=shop"):
        assert not points_to_hac(fit(taut, table, option))
    for formula in ("y ~ x + factor(day)", "y ~ x + lag(y, 1) + lag(x, 1)"):
        assert not points_to_hac(fit(taut, table, "--series=shop", formula=formula))


def test_more_rows_are_read_if_the_first_hold_few_times(taut):
    """The first 2,048 rows are 28 days, too few to be sure."""
    assert points_to_hac(fit(taut, series(200, 0.7, 75).sort_values("day")))


def share_noted(taut, trials, *shape):
    tables = (series(*shape, seed=seed).sort_values("day") for seed in range(trials))
    return np.mean([points_to_hac(fit(taut, table)) for table in tables])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        command = Command(Path(folder))
        for name in NOISES:
            for size in [(30, 1), (100, 1), (100, 5), (1000, 1), (150, 40)]:
                print(name, size, share_noted(command, 100, size[0], 0, size[1], name))
        for size in (30, 50, 100, 300):
            print(size, [share_noted(command, 100, size, rho, 1, "normal") for rho in (0.5, 0.8)])
