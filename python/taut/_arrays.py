"""Fitting a target on a matrix, with no formula."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from . import _core
from ._call import Call
from ._columns import Column, column_of, is_ready
from ._errors import Error, warn_of
from ._matrices import as_matrix, matrix_columns
from ._model import Fit
from ._options import Settings, takes_options
from ._tables import check_same_index, count_rows, named_cells, series_name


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


def _run(
    X: Any, y: Any, weights: Any, intercept: bool, names: Sequence[str] | None, settings: Settings
) -> "_core.ResultHandle":
    # A small fit takes microseconds, so the usual arrays go straight through.
    if weights is None and names is None and is_ready(X, 2) and is_ready(y, 1):
        rows = len(X) if len(X) == len(y) else count_rows("y", y, ("X", len(X)))
        columns = [Column(None, X), Column(None, y)]
    else:
        check_same_index([("X", X), ("y", y), ("weights", weights)])
        columns, rows = _features(X, names)
        columns.append(_vector("y", y, rows, columns))
        if weights is not None:
            columns.append(_vector("weights", weights, rows, columns))
    return _core.fit_columns(tuple(columns), rows, weights is not None, intercept, settings)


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
    run = functools.partial(_run, X, y, weights, intercept, names)
    if not options:
        handle = run(())
        warn_of(_core.result_notes(handle))
        return Fit(handle, run)
    with Call("fit_arrays", options) as call:
        settings = call.settings()
        refit = None if "metric" in call.given else lambda more: run(settings + more)
        return call.finish(Fit(run(settings), refit))
