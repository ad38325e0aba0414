"""Seeded simulations of how often the 95% intervals of `forecast` hold what then happens.

test_futures.py runs each a few times. For the table in docs/forecasting.md:

    python tests/cli/forecast_coverage.py [RUNS] [WORD]
"""

import sys
import tempfile
import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from conftest import Command
from panels import read_rows

HORIZON = 14
LAGS = "lag({0}, 1d) + lag({0}, 7d) + lag(moving_mean({0}, 28d), 1d)"
LOGGED = f"log(y) ~ x + weekday(t) + {LAGS.format('log(y)')}"


@dataclass(frozen=True)
class Setting:
    formula: str
    options: tuple = ()
    shops: int = 30
    days: int = 400
    memory: float = 0.8  # the noise's correlation from one day to the next
    shared: float = 0.0  # the share of its variance that all shops have in common
    degrees: float = 1000  # of the shocks' t distribution


SETTINGS = {
    "No lags": Setting("y ~ shop * x + weekday(t)"),
    "No lags, 4 series": Setting("y ~ shop * x + weekday(t)", shops=4),
    "Lags": Setting(f"y ~ x:shop + {LAGS.format('y')}"),
    "Lags, `--loss absolute`": Setting(f"y ~ {LAGS.format('y')}", ("--loss", "absolute")),
    "`--each`, no lags": Setting("y ~ x + weekday(t)", ("--each", "shop")),
    "`--each`, lags": Setting("y ~ x + weekday(t) + lag(y, 1d)", ("--each", "shop")),
    "Logged, no lags": Setting("log(y) ~ shop + x + weekday(t)"),
    "Logged, lags": Setting(LOGGED),
    "Logged, lags, a random walk": Setting(LOGGED, memory=1),
    "Logged, lags, t(4) shocks": Setting(LOGGED, degrees=4),
    "Logged, lags, half the noise shared": Setting(LOGGED, shared=0.5),
    "Logged, lags, 120 days": Setting(LOGGED, days=120),
    "Logged, lags, 2 series": Setting(LOGGED, shops=2),
}


def sales(random, setting):
    """A feature and the target, by day and shop. The last shop is 100 times the first."""
    days, shops = setting.days + HORIZON, setting.shops
    shocks = random.standard_t(setting.degrees, (days, shops + 1)) * 0.05
    noise = np.sqrt(1 - setting.shared) * shocks[:, 1:] + np.sqrt(setting.shared) * shocks[:, :1]
    for day in range(1, days):
        noise[day] += setting.memory * noise[day - 1]
    x = random.normal(size=(days, shops))
    week = 0.1 * np.sin(2 * np.pi * np.arange(days) / 7)[:, None]
    return x, np.geomspace(20, 2000, shops) * np.exp(0.05 * x + week + noise)


def held(taut, random, setting):
    """Whether each interval held, by shop and day ahead."""
    x, y = sales(random, setting)
    columns = {
        "t": np.repeat(np.datetime64("2023-01-01") + np.arange(len(y)), setting.shops).astype(str),
        "shop": [f"s{shop:03}" for shop in range(setting.shops)] * len(y),
        "x": x.ravel().round(3),
        "y": y[:-HORIZON].ravel().round(3).tolist() + [None] * (HORIZON * setting.shops),
    }
    arguments = [taut.table("d.csv", columns), setting.formula, "--series=shop", *setting.options]
    rows = read_rows(taut.output("forecast", *arguments, "-o", "-"))
    low, high = (np.array([float(row[end]) for row in rows]) for end in ("low", "high"))
    actual = y[-HORIZON:].T.ravel()
    return ((low <= actual) & (actual <= high)).reshape(setting.shops, HORIZON)


def coverage(taut, name, runs):
    """For the smallest and the largest third of the shops, on the first and the last three days."""
    random, setting = np.random.default_rng(zlib.crc32(name.encode())), SETTINGS[name]
    runs = runs * Setting.shops // setting.shops  # as many series in all, however few at a time
    shares = np.mean([held(taut, random, setting) for _ in range(runs)], axis=0)
    third = max(setting.shops // 3, 1)
    sizes = {"Small": shares[:third], "Large": shares[-third:]}
    days = {"near": slice(3), "far": slice(-3, None)}
    return {f"{size}, {far}": sizes[size][:, days[far]].mean() for size in sizes for far in days}


def main(runs="200", word=""):
    with tempfile.TemporaryDirectory() as folder:
        for number, name in enumerate(name for name in SETTINGS if word in name):
            shares = coverage(Command(Path(folder)), name, int(runs))
            if number == 0:
                print(f"| Model | {' | '.join(shares)} |\n|---|--:|--:|--:|--:|")
            print(f"| {name} | {' | '.join(f'{s:.1%}' for s in shares.values())} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
