"""The jobs. Their keywords are the command's options, with underscores."""

import functools
from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

import numpy as np

from . import _core
from ._call import Call, scoring_settings
from ._columns import Column, column_of, is_ready
from ._errors import Error, warn_of
from ._forecast import Forecast
from ._held_out import held_out_frame
from ._model import Evaluation, Fit, Ranking
from ._options import Settings, takes_options
from ._result import Result
from ._tables import (
    as_matrix,
    check_same_index,
    count_rows,
    matrix_columns,
    named_cells,
    numbered_names,
    series_name,
)

_Kind = TypeVar("_Kind", bound=Result)


def _finish(call: Call, result: _Kind) -> _Kind:
    warn_of(_core.result_notes(result._handle))
    call.write_outputs(result)
    return result


def _checked(formula: object) -> str:
    if not isinstance(formula, str):
        raise Error(
            f'a formula is text such as "y ~ x", not a {type(formula).__name__}',
            "the table comes first, then the formula; for X and y, use fit_arrays",
        )
    return formula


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
        return _finish(call, Fit(handle, call.reopener(data, source)))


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
            return _finish(call, Evaluation(_core.evaluate(*job)))
        handle, lines = _core.evaluate_keeping(*job)
        result = Evaluation(handle)
        result._predictions = held_out_frame(lines, call.given.get("test_file", data))
        if "output" in call.files:
            _core.file_write(call.files["output"], bytes(lines))
        return _finish(call, result)


@takes_options
def compare(data: Any, formulas: str | Sequence[str], **options: Any) -> Ranking:
    """Evaluates each formula under each loss, on the same rows and the same split."""
    texts = (formulas,) if isinstance(formulas, str) else tuple(map(_checked, formulas))
    with Call("compare", options) as call:
        return _finish(call, Ranking(_core.compare(call.open(data), texts, call.settings())))


@takes_options
def forecast(data: Any, formula: str, **options: Any) -> Forecast:
    """Backtests `formula`, fits it on all history, and predicts the future, with intervals.

    The future is the rows of `future`, which takes any kind of table; or the rows after each
    series' last target; or, with `horizon` alone, new times for each series.
    """
    formula = _checked(formula)
    with Call("forecast", options) as call:
        return _finish(call, Forecast(_core.forecast(call.open(data), formula, call.settings())))


@takes_options
def inspect(data: Any, target: str | None = None, **options: Any) -> Result:
    """Describes how a table reads, with each column's correlation to `target` if that is given."""
    with Call("inspect", options) as call:
        return _finish(call, Result(_core.inspect(call.open(data), target, call.settings())))


def _features(table: Any, names: Sequence[str] | None) -> tuple[list[Column], int]:
    named = named_cells(table)
    if named is None:
        matrix = as_matrix(table)
        return matrix_columns(matrix, names), len(matrix)
    pairs = list(named)
    if names is not None and len(names) != len(pairs):
        raise Error(f"X has {len(pairs)} column(s), but needs {len(names)}")
    rows = count_rows("X", pairs[0][1] if pairs else table)
    for name, cells in pairs:
        count_rows(f'column "{name}"', cells, ("X", rows))
    names = [str(name) for name, _ in pairs] if names is None else names
    return [column_of(name, cells) for name, (_, cells) in zip(names, pairs, strict=True)], rows


def _vector(role: str, cells: Any, rows: int, others: list[Column]) -> Column:
    """The target or the weights, under a Series' own name if it has one that is free."""
    count_rows(role, cells, ("X", rows))
    if getattr(cells, "ndim", 1) == 2 and cells.shape[1] == 1:
        cells = np.asanyarray(cells)[:, 0]
    name = series_name(cells) or role
    taken = {each for column in others for each in column.names}
    # The library names a matrix's columns x1, x2, ...
    while name in taken or (None in taken and name[0] == "x" and name[1:].isdigit()):
        name += "_"
    return column_of(name, cells)


def _problem(X: Any, y: Any, weights: Any, names: Sequence[str] | None) -> tuple[list[Column], int]:
    """The features, the target and any weights, and their number of rows."""
    check_same_index([("X", X), ("y", y), ("weights", weights)])
    columns, rows = _features(X, names)
    columns.append(_vector("y", y, rows, columns))
    if weights is not None:
        columns.append(_vector("weights", weights, rows, columns))
    return columns, rows


def _open_problem(
    X: Any, y: Any, weights: Any, names: Sequence[str] | None, options: Mapping[str, Any]
) -> tuple["_core.SourceHandle", Settings]:
    """The same as a table, to score the fit on."""
    if names is None and named_cells(X) is None:
        names = numbered_names(as_matrix(X).shape[1])
    columns, rows = _problem(X, y, weights, names)
    weighted = {"weights": None if weights is None else columns[-1].name}
    return _core.open_columns(tuple(columns), rows), scoring_settings({**options, **weighted})


@takes_options
def fit_arrays(
    X: Any,
    y: Any,
    *,
    weights: Any = None,
    intercept: bool = True,
    names: Sequence[str] | None = None,
    **options: Any,
) -> Fit:
    """Fits `y` on the columns of `X`, which is read in place and never copied.

    `X` is a matrix of any real type, order or strides, or a data frame. Its columns are called
    `names`, or else by the frame's names, or else x1, x2, ... `weights` has a number for each row.
    A missing or infinite cell is an error.
    """
    # A small fit takes microseconds, so the usual call goes straight through.
    if weights is None and names is None and is_ready(X, 2) and is_ready(y, 1):
        rows = len(X) if len(X) == len(y) else count_rows("y", y, ("X", len(X)))
        columns = [Column(None, X), Column(None, y)]
    else:
        columns, rows = _problem(X, y, weights, names)
    problem = tuple(columns), rows, weights is not None, intercept
    reopen = functools.partial(_open_problem, X, y, weights, names, options)
    if options:
        with Call("fit_arrays", options) as call:
            return _finish(call, Fit(_core.fit_columns(*problem, call.settings()), reopen))
    handle = _core.fit_columns(*problem, ())
    warn_of(_core.result_notes(handle))
    return Fit(handle, reopen)
