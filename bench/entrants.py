"""Taut's side of each job. As with the peers, an entrant takes an input and returns a call."""

import json
import os
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from inputs import Problem
from peers import NUMBERS, SHOPS_FORMULA, Call, predictions_path

TAUT = os.environ.get("TAUT", "build/taut")


@dataclass(frozen=True)
class Process:
    """A call that runs a whole program. `answer` finds numbers, given what it printed."""

    arguments: list[str]
    answer: Callable[[bytes], Any] | None = None

    def __call__(self) -> bytes:
        return subprocess.run(self.arguments, stdout=subprocess.PIPE, check=True).stdout

    def read(self, output: bytes) -> Any:
        return self.answer(output) if self.answer else []

    def peak_bytes(self) -> int:
        command = ["time", "--format=%M", *self.arguments]
        return 1024 * int(
            subprocess.run(command, capture_output=True, check=True).stderr.split()[-1]
        )


def estimates(result: Any) -> list[float]:
    return [row["estimate"] for row in result["coefficients"]]


def numbers_slopes(result: Any) -> list[float]:
    return estimates(result)[1 : 1 + len(NUMBERS)]


def held_out_rmse(result: Any) -> list[float]:
    return [result["test"]["rmse"]]


def held_out_mae(result: Any) -> list[float]:
    return [result["test"]["mae"]]


def objective(result: Any) -> list[float]:
    return [result["certificate"]["objective"]]


def standard_deviations(result: Any) -> list[float]:
    return [column["sd"] for column in result["columns"]]


def command(job: str, answer: Callable[[Any], Any] | None, *options: str) -> Callable[[Path], Call]:
    """`answer` picks numbers from the JSON."""

    def read(output: bytes) -> Any:
        return answer(json.loads(output)) if answer else []

    return lambda path: Process([TAUT, job, str(path), *options, "--json"], read)


def predict(*options: str) -> Callable[[Path], Call]:
    def prepare(path: Path) -> Call:
        model, output = str(path.with_name("model.json")), str(predictions_path(path))
        Process([TAUT, "fit", str(path), "y ~ .", "--save", model])()
        return Process([TAUT, "predict", model, str(path), "-o", output, *options])

    return prepare


def cat(path: Path) -> Call:
    return Process(["cat", str(path)])


def arrays(**options: Any) -> Callable[[Problem], Call]:
    def prepare(problem: Problem) -> Call:
        import taut

        return lambda: taut.fit_arrays(*problem, **options).coef

    return prepare


def arrays_with_errors(problem: Problem) -> Call:
    import taut

    def fit() -> list[float]:
        model = taut.fit_arrays(*problem)
        return [*model.coef, *model.std_error]

    return fit


def median_errors(problem: Problem) -> Call:
    import taut

    return lambda: taut.fit_arrays(*problem, loss="absolute").std_error


def data_frame(frame: pl.DataFrame) -> Call:
    import taut

    return lambda: taut.fit(frame, SHOPS_FORMULA).coef[1 : 1 + len(NUMBERS)]


def parquet(formula: str) -> Callable[[Path], Call]:
    def prepare(path: Path) -> Call:
        import taut

        return lambda: taut.fit(path, formula).coef

    return prepare
