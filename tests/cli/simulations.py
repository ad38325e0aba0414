"""Seeded simulations of the intervals' coverage, and of how often each note appears.

test_simulations.py runs each a few times. For the tables in docs/evaluation.md:

    python tests/cli/simulations.py [RUNS] [WORD]

A simulation takes the command and a random generator, and returns whether its event happened.
"""

import sys
import tempfile
import zlib
from functools import partial
from pathlib import Path

import numpy as np

from conftest import Command

NOTES = ["overfit", "biased", "few_rows", "poor_coverage", "no_skill", "drift"]
NOTES += ["missing_seasons", "hidden_time", "leak"]


def dates(days):
    return (np.datetime64("2023-01-01") + days).astype(str)


def autoregressive(rng, rows, memory):
    """A stationary series with variance 1."""
    shocks = rng.normal(size=rows + 200) * np.sqrt(1 - memory**2)
    return np.convolve(shocks, memory ** np.arange(200))[200 : rows + 200]


def save(taut, columns):
    rounded = {name: c.round(5) if c.dtype.kind == "f" else c for name, c in columns.items()}
    return taut.table("d.csv", rounded)


def line(rng, noise):
    """y = 1 + 2x + noise, where the noise has variance 1."""
    x = rng.normal(size=len(noise))
    return {"x": x, "y": 1 + 2 * x + noise}


def true_rmse(result):
    """Of a fit to line(), over all the rows that could ever be drawn."""
    estimates = [row["estimate"] for row in result["coefficients"]]
    misses = np.array(estimates) - [1, 2]
    return np.sqrt(1 + misses @ misses)


def holds_rmse(taut, columns, *options):
    result = taut.json("evaluate", save(taut, columns), "y ~ x", *options)
    return result["test"]["rmse_low"] <= true_rmse(result) <= result["test"]["rmse_high"]


def independent_rows(taut, rng, rows, options=()):
    return holds_rmse(taut, line(rng, rng.normal(size=rows)), *options)


def t5(rng, rows):
    """Noise with heavy tails, and variance 1."""
    return rng.standard_t(5, size=rows) * np.sqrt(3 / 5)


def heavy_tails(taut, rng, rows):
    return holds_rmse(taut, line(rng, t5(rng, rows)))


def correlated_days(taut, rng):
    columns = line(rng, autoregressive(rng, 1500, 0.7))
    return holds_rmse(taut, columns | {"day": dates(np.arange(1500))})


def alike_groups(taut, rng):
    shop = np.repeat(np.arange(150), 8)
    noise = (rng.normal(size=150)[shop] + rng.normal(size=len(shop))) / np.sqrt(2)
    return holds_rmse(taut, line(rng, noise) | {"shop": shop}, "--group", "shop")


def paired_difference(taut, rng):
    z = rng.normal(size=500)
    columns = line(rng, rng.normal(size=500) + 0.4 * z) | {"z": z}
    best, other = taut.json("compare", save(taut, columns), "y ~ x", "y ~ x + z")["models"]

    def rmse(model):
        estimates = [row["estimate"] for row in model["coefficients"]] + [0]
        return np.sqrt(1 + np.sum((np.array(estimates[:3]) - [1, 2, 0.4]) ** 2))

    return other["standing"]["low"] <= rmse(other) - rmse(best) <= other["standing"]["high"]


def prediction_intervals(taut, rng):
    columns = line(rng, rng.normal(size=40))
    return taut.json("evaluate", save(taut, columns), "y ~ x", "--test", 30)["test"]["coverage"]


COVERAGE = {
    "RMSE, 20 independent test rows": partial(independent_rows, rows=100),
    "RMSE, 200 independent test rows": partial(independent_rows, rows=1000),
    "RMSE, 5 folds of 200 rows": partial(independent_rows, rows=200, options=["--folds", 5]),
    "RMSE, 50 test rows with t(5) noise": partial(heavy_tails, rows=250),
    "RMSE, 200 test rows with t(5) noise": partial(heavy_tails, rows=1000),
    "RMSE, 300 test days with autocorrelation 0.7": correlated_days,
    "RMSE, 30 test groups with correlation 0.5": alike_groups,
    "Paired difference, 100 test rows": paired_difference,
    "Prediction intervals, 10 training rows": prediction_intervals,
}


def shop_days(rng, rows=400, noise=lambda rng, rows: rng.normal(size=rows)):
    """Sound data: three numbers and a factor explain about three quarters of the target."""
    columns = {name: rng.normal(size=rows) for name in ("a", "b", "c")}
    kind = rng.integers(3, size=rows)
    signal = columns["a"] + columns["b"] - 0.5 * columns["c"] + kind
    return columns | {
        "kind": np.array(["p", "q", "r"])[kind],
        "day": dates(np.arange(rows)),
        "y": signal + noise(rng, rows),
    }


def notes_on(taut, columns, *options):
    result = taut.json("evaluate", save(taut, columns), "y ~ .", *options)
    return {note["code"] for note in result["notes"]}


def sound(taut, rng, options, **shape):
    """Unlike the others, it returns whether each of NOTES appeared."""
    found = notes_on(taut, shop_days(rng, **shape), *options)
    return [code in found for code in NOTES]


SOUND = {
    "By time, 400 rows": partial(sound, options=[]),
    "By time, 150 rows": partial(sound, options=[], rows=150),
    "By time, t(5) noise": partial(sound, options=[], noise=t5),
    "By time, autocorrelation 0.7": partial(
        sound, options=[], noise=partial(autoregressive, memory=0.7)
    ),
    "By time, with --by": partial(sound, options=["--by", "kind"]),
    "At random": partial(sound, options=["--random"]),
    "Backtest of 4 windows": partial(sound, options=["--folds", 4]),
    "5 random folds": partial(sound, options=["--random", "--folds", 5]),
    "By time, absolute loss": partial(sound, options=["--loss", "absolute"]),
    "At random, quantile 0.9": partial(sound, options=["--random", "--quantile", 0.9]),
}


def too_many_terms(rng):
    return shop_days(rng, 150) | {f"n{i}": rng.normal(size=150) for i in range(60)}


def unrelated_target(rng):
    return shop_days(rng) | {"y": rng.normal(size=400)}


def shifted_feature(rng):
    columns = shop_days(rng)
    columns["a"][320:] += 3
    return columns


def widened_feature(rng):
    columns = shop_days(rng)
    columns["a"][320:] *= 4
    return columns


def commoner_level(rng):
    columns = shop_days(rng)
    new = rng.random(400) < np.where(np.arange(400) < 320, 0.1, 0.9)
    return columns | {"plan": np.where(new, "new", "old"), "y": columns["y"] + 2 * new}


def changed_level(rng):
    columns = shop_days(rng)
    columns["y"][320:] += 1
    return columns


def wild_cell(rng):
    columns = shop_days(rng)
    columns["a"][rng.integers(320, 400)] = 20
    return columns


def noisier_later(rng):
    return shop_days(
        rng, noise=lambda rng, rows: rng.normal(size=rows) * np.repeat([1, 2], [320, 80])
    )


def noisier_level(rng):
    columns = shop_days(rng, 2000)
    extra = 3 * rng.normal(size=2000) * (columns["kind"] == "r")
    return columns | {"y": columns["y"] + extra}


def seasonal_target(rng):
    columns = shop_days(rng)
    return columns | {"y": columns["y"] + 2 * np.sin(np.arange(400) * 2 * np.pi / 365)}


def unmodelled_trend(rng):
    columns = shop_days(rng)
    return columns | {"y": columns["y"] + np.linspace(0, 5, 400)}


def parts_of_the_target(rng):
    columns = shop_days(rng)
    part = 10 * rng.normal(size=400)
    return columns | {"part": part, "rest": columns["y"] - part + 0.005 * rng.normal(size=400)}


def detects(code, make, *options):
    return lambda taut, rng: code in notes_on(taut, make(rng), *options)


DEFECTS = {
    "overfit: 66 coefficients for 120 rows": detects("overfit", too_many_terms),
    "biased: a change of level as large as the noise": detects("biased", changed_level),
    "biased: the same, absolute loss": detects("biased", changed_level, "--loss", "absolute"),
    "few_rows: one cell that is 20 standard deviations out": detects("few_rows", wild_cell),
    "poor_coverage: noise that doubles": detects("poor_coverage", noisier_later),
    "poor_coverage: a 0.9 quantile after that change of level": detects(
        "poor_coverage", changed_level, "--quantile", 0.9
    ),
    "poor_coverage: one level three times as noisy, 2,000 rows": detects(
        "poor_coverage", noisier_level, "--by", "kind"
    ),
    "missing_seasons: a yearly wave of twice the noise": detects(
        "missing_seasons", seasonal_target
    ),
    "no_skill: a target unrelated to the features": detects("no_skill", unrelated_target),
    "drift: a mean moved by three standard deviations": detects("drift", shifted_feature),
    "drift: a spread four times as wide": detects("drift", widened_feature),
    "drift: a level's share up from 10% to 90%": detects("drift", commoner_level),
    "hidden_time: a trend of five times the noise": detects(
        "hidden_time", unmodelled_trend, "--random"
    ),
    "leak: two features that sum to the target": detects("leak", parts_of_the_target),
}


def rate(taut, name, simulation, runs):
    rng = np.random.default_rng(zlib.crc32(name.encode()))
    return np.mean([simulation(taut, rng) for _ in range(runs)], axis=0)


def main(runs="1000", word=""):
    with tempfile.TemporaryDirectory() as folder:
        for name, simulation in (COVERAGE | SOUND | DEFECTS).items():
            if word in name:
                shares = np.atleast_1d(rate(Command(Path(folder)), name, simulation, int(runs)))
                print(f"| {name} |", *(f"{share:.1%} |" for share in shares), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
