"""Applying a model to a table. These are methods of Model."""

import sys
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _core
from ._call import Call
from ._columns import is_instance, is_ready
from ._errors import Error, warn_of
from ._matrices import as_matrix, matrix_columns
from ._options import check_keyword, is_given, takes_options
from ._result import Result, Score
from ._tables import is_dask, is_series, open_table, series_name

if TYPE_CHECKING:
    from ._model import Model


def _is_matrix(data: Any) -> bool:
    if isinstance(data, np.ndarray):
        return not data.dtype.names
    return isinstance(data, list | tuple) or is_series(data)


def _open_matrix(model: "Model", cells: Any) -> "_core.SourceHandle":
    name = series_name(cells)
    if name and any(column["name"] == name for column in model._saved["columns"]):
        return open_table({name: cells})
    matrix = as_matrix(cells)
    return _core.open_columns(tuple(matrix_columns(matrix, model._matrix_names)), len(matrix))


def _refuse_no_predictions(result: Result) -> None:
    rows = result.to_dict()["rows"]
    asked = rows["read"] - rows.get("excluded", 0)
    if asked > 0 and rows["used"] == 0:
        reasons = " ".join(note.message for note in result.notes)
        raise Error(f"none of the {asked:,} rows has a prediction", reasons)


def _pass_on_notes(result: "_core.ResultHandle", whole: bool) -> None:
    if notes := _core.result_notes(result):
        if whole:
            _refuse_no_predictions(Result(result))
        warn_of(notes)


def _labelled(values: Any, data: Any, name: str) -> Any:
    if not is_instance(data, "pandas", "DataFrame", "Series"):
        return values
    pandas = sys.modules["pandas"]
    if values.ndim == 1:
        return pandas.Series(values, data.index, name=name, copy=False)
    return pandas.DataFrame(values, data.index, [name, "low", "high"], copy=False)


def for_each_row(model: "Model", data: Any, options: Mapping[str, Any], whole: bool = True) -> Any:
    """Unless `data` is a `whole` table, it may rightly have no row that can be predicted."""
    call = Call("predict", options)
    if "output" not in call.given and "keep" in call.given:
        raise Error("keep copies columns to a file", "add output=PATH")
    if is_dask(data):
        from . import _dask_predict

        return _dask_predict.predict(model, data, call.given)
    source = _open_matrix(model, data) if _is_matrix(data) else call.open(data)
    rows = _core.source_rows(source)
    shape = (3,) if "interval" in call.given else ()
    with call:
        if rows > 0 and "output" not in call.given:
            values = np.empty((rows, *shape))
            result = _core.predict_into(model._model, source, call.settings(), values)
        else:
            result, doubles = _core.predict(model._model, source, call.settings())
            values = np.frombuffer(doubles).reshape(-1, *shape)
        _pass_on_notes(result, whole)
    if "output" in call.given:
        return None
    return _labelled(values, data, call.given.get("quantity", "prediction").lower())


@takes_options
def predict(self: "Model", data: Any, **options: Any) -> Any:
    """One prediction for each row of `data`, in order, and NaN where there can be none.

    The answer is a NumPy array, or for pandas and Dask a Series with the same index. With
    interval=True or "mean" it has the columns prediction, low and high. With output=PATH it is
    written as the command's CSV instead. A matrix needs a column for each coefficient but the
    intercept.
    """
    if options or not is_ready(data, 2) or len(data) == 0:
        return for_each_row(self, data, options)
    # A small matrix takes microseconds, so the usual call goes straight through.
    source = _core.open_columns(tuple(matrix_columns(data, self._matrix_names)), len(data))
    values = np.empty(len(data))
    _pass_on_notes(_core.predict_into(self._model, source, (), values), whole=True)
    return values


def _measure(model: "Model", data: Any, job: str, quantity: str, options: dict[str, Any]) -> Any:
    for word, value in options.items():
        if is_given(value):
            check_keyword(job, word, value)
    return for_each_row(model, data, options | {"quantity": quantity})


@takes_options
def residuals(self: "Model", data: Any, **options: Any) -> Any:
    """The target less the prediction for each row of `data`, in the form that `predict` gives."""
    if _is_matrix(data):
        raise Error("residuals need a table that has the target", "write y - model.predict(X)")
    return _measure(self, data, "residuals", "residual", options)


@takes_options
def leverage(self: "Model", data: Any, **options: Any) -> Any:
    """How far each row of `data` lies from the fitted ones, in the form that `predict` gives.

    For the fitted rows, that is the diagonal of the hat matrix.
    """
    return _measure(self, data, "leverage", "leverage", options)


@takes_options
def score(self: "Model", data: Any, **options: Any) -> Score:
    """The model's error on a table that has the target, against the baseline's."""
    with Call("score", options) as call:
        return call.finish(Score(_core.score(self._model, call.open(data), call.settings())))
