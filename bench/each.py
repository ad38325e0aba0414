"""A fit for each shop. The answer is the coefficients of every thousandth."""

import json
from itertools import combinations_with_replacement
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from entrants import TAUT, Process, estimates
from peers import Call

COLUMNS = ["x1", "x2", "x3", "y"]
SAMPLED = slice(None, None, 1000)


def taut(path: Path) -> Call:
    """The summary is timed. The estimates that it leaves out come from another run, as JSON."""
    arguments = [TAUT, "fit", str(path), "y ~ x1 + x2 + x3", "--each", "shop"]

    def answer(_: bytes) -> list[float]:
        fits = json.loads(Process([*arguments, "--json"])())["each"]
        return [estimate for fit in fits[SAMPLED] for estimate in estimates(fit)]

    return Process(arguments, answer)


def polars_numpy(path: Path) -> Call:
    pairs = combinations_with_replacement(COLUMNS, 2)
    products = [(pl.col(a) * pl.col(b)).sum().alias(a + b) for a, b in pairs]
    sums = pl.scan_csv(path).group_by("shop").agg(pl.len(), pl.col(COLUMNS).sum(), *products)
    size = 1 + len(COLUMNS)
    rows, columns = np.triu_indices(size)

    def fit() -> Any:
        table = sums.sort("shop").drop("shop").collect().to_numpy()
        grams = np.empty((len(table), size, size))
        grams[:, rows, columns] = grams[:, columns, rows] = table
        return np.linalg.solve(grams[:, :-1, :-1], grams[:, :-1, -1:])[SAMPLED].ravel()

    return fit
