"""The benchmarks' inputs. All are generated from fixed seeds; files are kept for the next run."""

import gzip
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Problem = tuple[Floats, Floats]

ROWS_IN_A_SMALL_FILE = 100


def respond(features: Floats, noise: Floats) -> Problem:
    slopes = np.linspace(-1, 2, features.shape[1]) / np.sqrt(features.shape[1])
    return features, 3 + features @ slopes + noise


def gaussian(rows: int, width: int) -> Problem:
    random = np.random.default_rng(1)
    return respond(random.standard_normal((rows, width)), random.standard_normal(rows))


def column_major(rows: int, width: int) -> Problem:
    features, target = gaussian(rows, width)
    return np.asfortranarray(features), target


def heavy_tailed(rows: int, width: int) -> Problem:
    random = np.random.default_rng(2)
    return respond(random.standard_normal((rows, width)), random.standard_t(3, rows))


def skewed(rows: int, width: int) -> Problem:
    """Log-normal noise, whose spread grows with the first feature."""
    random = np.random.default_rng(3)
    features = random.standard_normal((rows, width))
    return respond(features, random.lognormal(size=rows) * (0.2 + np.abs(features[:, 0])))


def tied(rows: int, width: int) -> Problem:
    """Small integers throughout, so that a fifth or more of the rows are fitted exactly."""
    random = np.random.default_rng(4)
    features = random.integers(0, 4, (rows, width)).astype(np.float64)
    noise = np.round(1.2 * random.standard_t(3, rows))
    return features, features @ random.integers(-2, 3, width) + noise


def as_frame(problem: Problem, unit: float = 1) -> pl.DataFrame:
    features, target = problem
    columns = {f"x{i + 1}": unit * column for i, column in enumerate(features.T)}
    return pl.DataFrame(columns | {"y": unit * target})


def decimals(width: int, unit: float = 100) -> Callable[[int], pl.DataFrame]:
    return lambda rows: as_frame(heavy_tailed(rows, width), unit)


def mixed_places(rows: int) -> pl.DataFrame:
    """Integers, and decimals of one to six places without their trailing zeros."""
    frame = as_frame(heavy_tailed(rows, 14), 100)
    return frame.select(
        pl.col(name).round(i % 7) if i % 7 else pl.col(name).cast(pl.Int64)
        for i, name in enumerate(frame.columns, 1)
    )


def nearly_collinear(rows: int) -> pl.DataFrame:
    """A condition number near 1e5, at which normal equations in double keep about six digits."""
    frame = as_frame(heavy_tailed(rows, 10), 100)
    return frame.with_columns(x2=pl.col("x1") + pl.col("x2") * 2e-5)


def shop_sales(rows: int, levels: tuple[int, ...] = (300, 88, 12)) -> pl.DataFrame:
    """Five numbers, three text factors, and dates in no order."""
    random = np.random.default_rng(5)
    frame = as_frame(gaussian(rows, 5), 10)
    for name, count in zip(("shop", "product", "region"), levels, strict=True):
        codes = random.integers(0, count, rows)
        labels = pl.Series(name, [f"{name} {level}" for level in range(count)])
        effects = random.normal(0, 5, count)[codes]
        frame = frame.with_columns(labels.gather(codes), y=pl.col("y") + effects)
    days = np.datetime64("2022-01-01") + random.integers(0, 1500, rows)
    return frame.with_columns(pl.Series("date", days))


def few_shops(rows: int) -> pl.DataFrame:
    """Few enough levels for statsmodels to hold a column for each."""
    return shop_sales(rows, (30, 12, 7)).cast({pl.String: pl.Categorical})


def own_lines(rows: int, length: int = 90) -> pl.DataFrame:
    """Shops of `length` rows in no order, each with its own level and its own first slope."""
    random = np.random.default_rng(7)
    shops = rows // length
    codes = random.permutation(rows) % shops
    frame = as_frame(gaussian(rows, 3), 10)
    level, slope = random.normal(0, 1, (2, shops))[:, codes]
    labels = pl.Series("shop", [f"shop {number:06}" for number in range(shops)])
    return frame.with_columns(labels.gather(codes), y=pl.col("y") + level + pl.col("x1") * slope)


def daily_sales(rows: int, days: int = 800) -> pl.DataFrame:
    """Shops with a weekly pattern and a wandering level, as a log that grows by a day at a time."""
    random = np.random.default_rng(6)
    shape = (days, rows // days)
    level = random.uniform(200, 2000, shape[1]) * np.exp(random.normal(0, 0.01, shape).cumsum(0))
    week = random.uniform(0.7, 1.3, (7, shape[1]))[np.arange(days) % 7]
    columns = {
        "date": np.repeat(np.datetime64("2022-01-01") + np.arange(days), shape[1]),
        "shop": [f"shop {number}" for number in range(shape[1])] * days,
        "y": (level * week * random.lognormal(0, 0.1, shape)).ravel(),
    }
    return pl.DataFrame(columns)


@dataclass(frozen=True)
class File:
    name: str
    rows: int
    make: Callable[[int], pl.DataFrame]
    style: dict[str, Any] = field(default_factory=lambda: {"float_precision": 4})
    suffix: str = ".csv"

    def write(self, frame: pl.DataFrame, path: Path) -> None:
        if self.suffix == ".xlsx":
            frame.write_excel(path, **self.style)
        elif self.suffix == ".parquet":
            frame.write_parquet(path, **self.style)
        elif self.suffix == ".folder":
            path.mkdir(exist_ok=True)
            for number, part in enumerate(frame.iter_slices(ROWS_IN_A_SMALL_FILE)):
                part.write_csv(path / f"{number:05}.csv", **self.style)
        elif self.suffix == ".csv.gz":
            path.write_bytes(gzip.compress(frame.write_csv(**self.style).encode(), 6))
        else:
            frame.write_csv(path, **self.style)

    def load(self, folder: Path, scale: float) -> Path:
        """The file, which is generated if it is not there yet."""
        rows = scaled(self.rows, scale)
        path = folder / f"{self.name}-{rows}{self.suffix}"
        if not path.exists():
            partial = path.with_suffix(".partial")
            self.write(self.make(rows), partial)
            partial.rename(path)
        return path


@dataclass(frozen=True)
class Arrays:
    rows: int
    width: int
    make: Callable[[int, int], Problem]

    def load(self, _: Path, scale: float) -> Problem:
        return self.make(scaled(self.rows, scale), self.width)


@dataclass(frozen=True)
class Frame:
    rows: int
    make: Callable[[int], pl.DataFrame]

    def load(self, _: Path, scale: float) -> pl.DataFrame:
        return self.make(scaled(self.rows, scale))


def scaled(rows: int, scale: float) -> int:
    """Small inputs are about overheads, and keep their size."""
    return max(round(rows * scale), min(rows, 2000))


SHORT = File("short", 5_000_000, decimals(10))
SEMICOLON = File(
    "semicolon",
    5_000_000,
    decimals(10),
    {"float_precision": 4, "separator": ";", "decimal_comma": True},
)
MIXED = File("mixed", 4_000_000, mixed_places, {})
PARQUET = File("mixed", 4_000_000, mixed_places, {}, ".parquet")
WIDE_PARQUET = File("wide", 50_000, decimals(1000), {"row_group_size": 10_000}, ".parquet")
TINY_GROUPS = File("tiny-groups", 500_000, decimals(10), {"row_group_size": 100}, ".parquet")
SMALL_FILES = File("small-files", 500_000, decimals(10), suffix=".folder")
FULL = File("full", 1_000_000, decimals(20, unit=1), {})
WIDE = File("wide", 100_000, decimals(500))
COLLINEAR = File("collinear", 4_200_000, nearly_collinear)
FACTORS = File("factors", 3_000_000, shop_sales, {"float_precision": 3})
QUOTED = File(
    "quoted",
    3_000_000,
    shop_sales,
    {"float_precision": 3, "quote_style": "non_numeric", "line_terminator": "\r\n"},
)
EXPONENTS = File(
    "exponents", 2_000_000, decimals(10), {"float_precision": 6, "float_scientific": True}
)
GZIP = File("short", 1_000_000, decimals(10), suffix=".csv.gz")
WORKBOOK = File(
    "short", 100_000, lambda rows: decimals(10)(rows).select(pl.all().round(4)), suffix=".xlsx"
)
MANY_SHOPS = File("many-shops", 1_000_000, lambda rows: shop_sales(rows, (4000, 88, 12)))
MANY_OF_TWO = File("many-of-two", 1_000_000, lambda rows: shop_sales(rows, (4000, 2000, 12)))
SMALL_SHOPS = File("small-shops", 100_000, lambda rows: shop_sales(rows, (3000, 1, 1)))
DAILY = File("daily", 2_000_000, daily_sales, {"float_precision": 2})
OWN_LINES = File("own-lines", 2_700_000, own_lines, {"float_precision": 3})
SMALL = File("small", 300, decimals(5))
