"""Three absorbed factors, clustered by worker. The answer is the slopes and standard errors."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from entrants import command
from peers import Call

FORMULA = "y ~ x1 + x2 | worker + firm + year"
YEARS = 8
ROWS_PER_FIRM = 150

# From a generator, the shape (workers, years) and the count of firms, each row's firm.
Careers = Callable[[np.random.Generator, tuple[int, int], int], NDArray[np.int64]]


def at_random(random: np.random.Generator, shape: tuple[int, int], firms: int) -> Any:
    return random.integers(firms, size=shape)


def on_a_ring(random: np.random.Generator, shape: tuple[int, int], firms: int) -> Any:
    """A worker moves by at most two firms a year, so distant firms are barely connected."""
    starts = random.integers(firms, size=(shape[0], 1))
    return (starts + random.integers(-2, 3, shape).cumsum(1)) % firms


def seldom_left(random: np.random.Generator, shape: tuple[int, int], firms: int) -> Any:
    """A worker moves in one year of fifty."""
    jobs = (random.random(shape) < 0.02).cumsum(1) % shape[1]
    return np.take_along_axis(at_random(random, shape, firms), jobs, 1)


def workers(careers: Careers) -> Callable[[int], pl.DataFrame]:
    def make(rows: int) -> pl.DataFrame:
        random = np.random.default_rng(8)
        shape = (rows // YEARS, YEARS)
        firms = rows // ROWS_PER_FIRM
        worker, year = np.indices(shape).reshape(2, -1)
        firm = careers(random, shape, firms).ravel()
        effect = random.normal(size=shape[0])[worker] + random.normal(size=firms)[firm] + year / 9
        x1, x2, noise = random.standard_normal((3, len(worker))) + effect / 2
        numbers = {"x1": x1, "x2": x2, "y": x1 - x2 / 2 + effect + noise}
        return pl.DataFrame({"worker": worker, "firm": firm, "year": 2010 + year} | numbers)

    return make


def slopes_and_errors(result: Any) -> list[float]:
    return [row[field] for field in ("estimate", "std_error") for row in result["coefficients"]]


taut_file = command("fit", slopes_and_errors, FORMULA, "--se", "cluster:worker")


def taut_frame(frame: pl.DataFrame) -> Call:
    import taut

    def fit() -> list[float]:
        model = taut.fit(frame, FORMULA, se="cluster:worker")
        return [*model.coef, *model.std_error]

    return fit


def fit_by_fereg(frame: pl.DataFrame) -> list[float]:
    import fereg

    model = fereg.feols(FORMULA, data=frame, vcov={"CRV1": "worker"}, lean=True)
    return [*model.coef(), *model.se()]


def fereg_frame(frame: pl.DataFrame) -> Call:
    return lambda: fit_by_fereg(frame)


def polars_fereg(path: Path) -> Call:
    return lambda: fit_by_fereg(pl.read_csv(path))
