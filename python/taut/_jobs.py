"""The jobs. Their keywords are the command's options, with underscores."""

import functools
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from . import _core
from ._call import Call
from ._errors import Error
from ._forecast import Forecast
from ._held_out import held_out_frame
from ._model import Evaluation, Fit, Ranking
from ._options import Settings, takes_options
from ._result import Result
from ._tables import is_path, open_table


def _checked(formula: object) -> str:
    if not isinstance(formula, str):
        raise Error(
            f'a formula is text such as "y ~ x", not a {type(formula).__name__}',
            "the table comes first, then the formula; for X and y, use fit_arrays",
        )
    return formula


def _refit(table: Any, formula: str, settings: Settings, more: Settings) -> "_core.ResultHandle":
    source = open_table(table, settings) if is_path(table) else table
    return _core.fit(source, formula, settings + more)


@takes_options
def fit(data: Any, formula: str, **options: Any) -> Fit:
    """Fits `formula` on every usable row of `data`.

    `data` is the path of a CSV file, a pandas, polars or Dask DataFrame, anything that offers an
    Arrow stream (pyarrow, DuckDB), a dict of columns or a structured array. Rows with a missing
    cell are dropped, with a warning.
    """
    formula = _checked(formula)
    with Call("fit", options) as call:
        source = call.open(data)
        handle = _core.fit(source, formula, call.settings())
        # A file is not held open, but a stream in memory can be opened only once.
        table = Path(data).expanduser().absolute() if is_path(data) else source
        refit = functools.partial(_refit, table, formula, call.plain)
        return call.finish(Fit(handle, None if "metric" in call.given else refit))


@takes_options
def evaluate(data: Any, formula: str, *, predictions: bool = False, **options: Any) -> Evaluation:
    """Splits the rows, fits on the training rows, and scores the others against a baseline.

    With no option for the split, it holds out the latest fifth by the first date column or, if
    there is none, a random fifth. test_file takes any kind of table. With predictions=True,
    the result's `predictions` has each held-out row's.
    """
    formula = _checked(formula)
    with Call("evaluate", options) as call:
        job = call.open(data), formula, call.settings()
        if not predictions:
            return call.finish(Evaluation(_core.evaluate(*job)))
        if "keep" in call.given and "output" not in call.given:
            raise Error(
                "keep copies columns to a file", "join the predictions to the table instead"
            )
        handle, lines = _core.evaluate_keeping(*job)
        result = Evaluation(handle)
        result._predictions = held_out_frame(lines, call.given.get("test_file", data))
        if "output" in call.files:
            _core.file_write(call.files["output"], bytes(lines))
        return call.finish(result)


@takes_options
def compare(data: Any, formulas: str | Sequence[str], **options: Any) -> Ranking:
    """Evaluates each formula under each loss, on the same rows and the same split."""
    texts = (formulas,) if isinstance(formulas, str) else tuple(map(_checked, formulas))
    with Call("compare", options) as call:
        return call.finish(Ranking(_core.compare(call.open(data), texts, call.settings())))


@takes_options
def forecast(data: Any, formula: str, **options: Any) -> Forecast:
    """Backtests `formula`, fits it on all history, and predicts the future, with intervals.

    The future is the rows of `future`, which takes any kind of table; or the rows after each
    series' last target; or, with `horizon` alone, new times for each series.
    """
    formula = _checked(formula)
    with Call("forecast", options) as call:
        return call.finish(Forecast(_core.forecast(call.open(data), formula, call.settings())))


@takes_options
def inspect(data: Any, target: str | None = None, **options: Any) -> Result:
    """Describes how a table reads, with each column's correlation to `target` if that is given."""
    with Call("inspect", options) as call:
        return call.finish(Result(_core.inspect(call.open(data), target, call.settings())))
