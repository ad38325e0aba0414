"""Models, and the results that hold them."""

import functools
import json
import sys
from collections.abc import Iterator, Mapping
from typing import Any, Unpack

import numpy as np
from numpy.typing import NDArray

from . import _core, _dask
from ._call import Call
from ._columns import is_instance
from ._errors import Error, warn_of
from ._keywords import PredictOptions, ScoreOptions
from ._options import FilePath, encode_path, takes_options
from ._outputs import Outputs
from ._result import TABLE_FIELDS, Metrics, Result, Score
from ._tables import as_matrix, is_dask, is_series, matrix_columns, open_table, series_name


class _TableField:
    """An attribute of a model that holds one field of every coefficient."""

    def __init__(self, field: str) -> None:
        self._index = TABLE_FIELDS.index(field)

    def __get__(self, model: "Model | None", owner: type) -> NDArray[np.float64]:
        # Asked of the class, as help() does, a descriptor answers with itself.
        return self if model is None else model._table[self._index]  # type: ignore[return-value]


class Model:
    """A fitted formula.

    `coef`, `std_error`, `statistic` (t), `p_value`, `low` and `high` (the confidence interval) and
    `standardized` are arrays that follow `names`. They hold NaN for an aliased column.
    """

    coef = _TableField("estimate")
    std_error = _TableField("std_error")
    statistic = _TableField("statistic")
    p_value = _TableField("p_value")
    low = _TableField("low")
    high = _TableField("high")
    standardized = _TableField("standardized")

    _model: "_core.ModelHandle"
    _cached_table: NDArray[np.float64] | None = None

    def __init__(self, handle: "_core.ModelHandle") -> None:
        self._model = handle

    @property
    def _table(self) -> NDArray[np.float64]:
        if self._cached_table is None:
            table = np.frombuffer(_core.model_table(self._model))
            self._cached_table = table.reshape(len(TABLE_FIELDS), -1)
        return self._cached_table

    @property
    def names(self) -> NDArray[np.str_]:
        """The coefficients' names, with the intercept first."""
        return np.array(_core.model_names(self._model), np.str_)

    def to_frame(self) -> Any:
        """The coefficient table as a pandas DataFrame, indexed by name."""
        import pandas as pd

        if np.isnan(self.coef).all() and "each" in Model.to_dict(self):
            raise Error("this model has a fit for each level", "use the result's each_frame()")
        index = pd.Index(self.names, name="name")
        return pd.DataFrame(self._table.T, index, list(TABLE_FIELDS), copy=True)

    @takes_options
    def predict(self, data: Any, **options: Unpack[PredictOptions]) -> Any:
        """One prediction for each row of `data`, in order, and NaN where there can be none.

        The answer is a NumPy array, or for pandas and Dask a Series with the same index. With
        interval=True it has the columns prediction, low and high. With output=PATH it is written
        as the command's CSV instead. A matrix needs a column for each coefficient but the
        intercept.
        """
        return self._predict(data, options, whole=True)

    def _predict(self, data: Any, options: Mapping[str, Any], whole: bool) -> Any:
        """Unless `data` is a `whole` table, it may rightly have no row that can be predicted."""
        call = Call("predict", options)
        if "output" not in call.given and "keep" in call.given:
            raise Error("keep copies columns to a file", "add output=PATH")
        if is_dask(data):
            return _dask.predict(self, data, call.given)
        source = self._open_matrix(data) if _is_matrix(data) else call.open(data)
        rows = _core.source_rows(source)
        shape = (3,) if "interval" in call.given else ()
        with call:
            if rows > 0 and "output" not in call.given:
                predictions = np.empty((rows, *shape))
                result = _core.predict_into(self._model, source, call.settings(), predictions)
            else:
                result, doubles = _core.predict(self._model, source, call.settings())
                predictions = np.frombuffer(doubles).reshape(-1, *shape)
            notes = _core.result_notes(result)
            if whole and notes:
                _refuse_no_predictions(Result(result))
            warn_of(notes)
        if "output" in call.given:
            return None
        if not is_instance(data, "pandas", "DataFrame", "Series"):
            return predictions
        pandas = sys.modules["pandas"]
        if predictions.ndim == 1:
            return pandas.Series(predictions, data.index, name="prediction", copy=False)
        return pandas.DataFrame(predictions, data.index, ["prediction", "low", "high"], copy=False)

    def _open_matrix(self, cells: Any) -> "_core.SourceHandle":
        name = series_name(cells)
        if name and any(column["name"] == name for column in Model.to_dict(self)["columns"]):
            return open_table({name: cells})
        matrix = as_matrix(cells)
        names = [name for name in _core.model_names(self._model) if name != "(Intercept)"]
        return _core.open_columns(tuple(matrix_columns(matrix, names)), len(matrix))

    @takes_options
    def score(self, data: Any, **options: Unpack[ScoreOptions]) -> Score:
        """The model's error on a table that has the target, against the baseline's."""
        with Call("score", options) as call:
            score = Score(_core.score(self._model, call.open(data), call.settings()))
            warn_of(score.notes)
            call.write_outputs(score)
        return score

    def _json(self) -> bytes:
        return bytes(_core.model_write(self._model))

    def save(self, path: FilePath) -> None:
        """Writes the model as JSON, for `load` or the command. It holds no rows of data."""
        with Outputs() as outputs:
            outputs.write("save", path, self._json())

    def to_dict(self) -> dict[str, Any]:
        """What `save` writes."""
        fields: dict[str, Any] = json.loads(self._json())
        return fields

    def __repr__(self) -> str:
        width = max(map(len, self.names), default=0)
        rows = zip(self.names, self.coef, strict=True)
        lines = (f"{name:{width}}  {estimate:12.6g}" for name, estimate in rows)
        return "\n".join([self.to_dict()["formula"], "", *lines])

    def __getstate__(self) -> dict[str, Any]:
        return {"model": self._json()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self._model = _core.model_read(self.__dict__.pop("model"))


def _is_matrix(data: Any) -> bool:
    if isinstance(data, np.ndarray):
        return not data.dtype.names
    return isinstance(data, list | tuple) or is_series(data)


def _refuse_no_predictions(result: Result) -> None:
    rows = result.to_dict()["rows"]
    asked = rows["read"] - rows.get("excluded", 0)
    if asked > 0 and rows["used"] == 0:
        reasons = " ".join(note.message for note in result.notes)
        raise Error(f"none of the {asked:,} rows has a prediction", reasons)


def model_in(result: "_core.ResultHandle") -> "_core.ModelHandle":
    """The handle of a result's model."""
    model = _core.result_model(result)
    if model is None:
        raise Error("this result has no single model", "fit the formula, or add refit=True")
    return model


def load(path: FilePath) -> Model:
    """Reads a model that `Model.save` or the command's --save wrote."""
    return Model(_core.model_load(encode_path(path)))


class Fit(Result, Model):
    """A model together with what was learnt in fitting it."""

    def __init__(self, handle: "_core.ResultHandle") -> None:
        self._handle = handle
        self._model = model_in(handle)

    @property
    def train(self) -> Metrics:
        """The error on the rows that were fitted."""
        return Metrics.from_dict(self._fields["train"])

    def __getstate__(self) -> dict[str, Any]:
        return Result.__getstate__(self) | Model.__getstate__(self)


class Evaluation(Score):
    """A model fitted on some rows and scored on the others."""

    @functools.cached_property
    def model(self) -> Model:
        """The model that was scored or, with refit or folds, the same formula on all rows."""
        return Model(model_in(self._handle))

    @property
    def formula(self) -> str:
        """The formula as it was given."""
        return str(self._fields["formula"])

    @property
    def train(self) -> Metrics:
        """The error on the training rows."""
        return Metrics.from_dict(self._fields["train"])

    @property
    def naive(self) -> dict[str, Metrics]:
        """The errors of the forecasts last, seasonal, recent and mean, if the rows form series."""
        naive = self._fields.get("naive", {})
        return {name: Metrics.from_dict(fields) for name, fields in naive.items()}

    @property
    def steps(self) -> dict[int, Metrics]:
        """The error by how many steps ahead a row lay, if there are lags or a horizon."""
        steps = self._fields.get("steps", [])
        return {each["step"]: Metrics.from_dict(each["test"]) for each in steps}

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"model": self.model}


class Ranking(Result):
    """The evaluations of a comparison, best first: ranking[0].model."""

    @functools.cached_property
    def _evaluations(self) -> list[Evaluation]:
        return [Evaluation(handle) for handle in _core.result_ranked(self._handle)]

    def __len__(self) -> int:
        return len(self._evaluations)

    def __getitem__(self, rank: int) -> Evaluation:
        return self._evaluations[rank]

    def __iter__(self) -> Iterator[Evaluation]:
        return iter(self._evaluations)

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"_evaluations": self._evaluations}
