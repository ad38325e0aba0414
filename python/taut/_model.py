"""Models, and the results that hold them."""

import functools
import json
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._errors import Error
from ._fields import HasFields, Metrics, Record, converted
from ._named import NamedArray, named
from ._options import FilePath, encode_path
from ._outputs import Outputs
from ._result import TABLE_FIELDS, Result, Score, Summary
from ._training import Refit, TrainingMetrics

if TYPE_CHECKING:
    from ._keywords import leverage, predict, residuals, score
else:
    from ._applying import leverage, predict, residuals, score


class _TableField:
    """An attribute of a model that holds one field of every coefficient."""

    def __init__(self, field: str) -> None:
        self._index = TABLE_FIELDS.index(field)

    def __get__(self, model: "Model | None", owner: type) -> NamedArray:
        if model is None:  # asked of the class, as help() does
            return self  # type: ignore[return-value]
        return named(model._table[self._index], model._model)


class Model(HasFields):
    """A fitted formula.

    `coef`, `std_error`, `statistic` (t), `p_value`, `low` and `high` (the confidence interval) and
    `standardized` are arrays that follow `names`. They hold NaN for an aliased column, and can be
    indexed by name: model.coef["x"].
    """

    coef = _TableField("estimate")
    std_error = _TableField("std_error")
    statistic = _TableField("statistic")
    p_value = _TableField("p_value")
    low = _TableField("low")
    high = _TableField("high")
    standardized = _TableField("standardized")

    predict = predict
    score = score
    residuals = residuals
    leverage = leverage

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

    @functools.cached_property
    def cov(self) -> NamedArray:
        """The covariance of the coefficients, under the fit's kind of standard error."""
        count = len(self.coef)
        matrix = np.frombuffer(_core.model_covariance(self._model)).reshape(count, count)
        return named(matrix, self._model)

    def test(self, hypothesis: str) -> Record:
        """Wald's test of a claim such as "a = b", or of several together: "a = 0, b = 0".

        It has `f`, `df`, `df_denominator` and `p_value`; and for a single claim, the `estimate` of
        its left side less its right, with its `std_error`.
        """
        if not isinstance(hypothesis, str):
            raise Error(
                f'a hypothesis is text such as "a = b", not a {type(hypothesis).__name__}',
                "join claims with commas to test them together",
            )
        return Record(**_core.model_test(self._model, hypothesis))

    def to_frame(self) -> Any:
        """The coefficient table as a pandas DataFrame, indexed by name."""
        import pandas as pd

        if np.isnan(self.coef).all() and "each" in self._saved:
            raise Error("this model has a fit for each level", "use the result's each_frame()")
        index = pd.Index(self.names, name="name")
        return pd.DataFrame(self._table.T, index, list(TABLE_FIELDS), copy=True)

    def _json(self) -> bytes:
        return bytes(_core.model_write(self._model))

    @functools.cached_property
    def _saved(self) -> dict[str, Any]:
        return Model.to_dict(self)

    @functools.cached_property
    def _matrix_names(self) -> tuple[str, ...]:
        names = _core.model_names(self._model)
        added = {"(Intercept)", *(f"{name}[missing]" for name in names)}
        return tuple(name for name in names if name not in added)

    def save(self, path: FilePath) -> None:
        """Writes the model as JSON, for `load` or the command. It holds no rows of data."""
        with Outputs() as outputs:
            outputs.write("save", path, self._json())

    def to_dict(self) -> dict[str, Any]:
        """What `save` writes."""
        fields: dict[str, Any] = json.loads(self._json())
        return fields

    def summary(self) -> Summary:
        """The formula, and the coefficients with their standard errors and p-values."""
        if "each" in self._saved:
            return Summary(f"{self.formula}\n\nIt has a fit for each level.")
        shown = {"estimate": self.coef, "std_error": self.std_error, "p_value": self.p_value}
        columns = {head: cells for head, cells in shown.items() if not np.isnan(cells).all()}
        width = max(map(len, self.names), default=0)
        lines = [" " * width + "".join(f"{head:>14}" for head in columns)]
        for name, *numbers in zip(self.names, *columns.values(), strict=True):
            lines.append(f"{name:{width}}" + "".join(f"{number:14.6g}" for number in numbers))
        return Summary("\n".join([self.formula, "", *lines]))

    def __repr__(self) -> str:
        return str(self.summary())

    def __getstate__(self) -> dict[str, Any]:
        return {"model": self._json()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self._model = _core.model_read(self.__dict__.pop("model"))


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

    _refit: Refit | None = None

    def __init__(self, handle: "_core.ResultHandle", refit: Refit | None = None) -> None:
        self._handle = handle
        self._model = model_in(handle)
        self._refit = refit

    @property
    def train(self) -> Metrics:
        """The error on the rows that were fitted."""
        if "_train" not in vars(self):
            known, refit = converted(self._fields["train"], "train"), self._refit
            if refit and "mae" not in vars(known):
                known = TrainingMetrics(known, refit)
            # Of several threads, the first has the table.
            vars(self).setdefault("_train", known)
            self._refit = None
        train: Metrics = vars(self)["_train"]
        return train

    @property
    def model(self) -> Model:
        """The model alone. Unlike a Fit, which may need it for train.mae, it keeps no table."""
        return Model(self._model)

    def __getstate__(self) -> dict[str, Any]:
        return Result.__getstate__(self) | Model.__getstate__(self) | {"_train": self.train}


class Evaluation(Score):
    """A model fitted on some rows and scored on the others."""

    formula: str
    """The formula as it was given."""
    train: Metrics
    """The error on the training rows."""

    _predictions: Any = None

    @functools.cached_property
    def model(self) -> Model:
        """The model that was scored or, with refit or folds, the same formula on all rows."""
        return Model(model_in(self._handle))

    @property
    def predictions(self) -> Any:
        """With predictions=True, a pandas DataFrame of the held-out rows, under the table's index:
        actual, prediction, residual and, if there are several, fold."""
        if self._predictions is None:
            raise Error("the held-out predictions were not kept", "evaluate with predictions=True")
        return self._predictions

    @property
    def naive(self) -> dict[str, Metrics]:
        """The errors of the forecasts last, seasonal, recent and mean, if the rows form series."""
        naive = self._fields.get("naive", {})
        return {name: converted(fields, "test") for name, fields in naive.items()}

    @property
    def steps(self) -> dict[int, Metrics]:
        """The error by how many steps ahead a row lay, if there are lags or a horizon."""
        steps = self._fields.get("steps", [])
        return {each["step"]: converted(each["test"], "test") for each in steps}

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"model": self.model, "_predictions": self._predictions}


def _ranked_row(model: Any, penalized: bool) -> dict[str, Any]:
    row = {"formula": model.formula, "loss": model.loss}
    if penalized:
        row["penalty"] = model.penalty.kind if hasattr(model, "penalty") else "none"
    metrics = dict.fromkeys(["rows", "rmse", "mae", model.standing.metric, "r2", "skill"])
    row |= {name: getattr(model.test, name) for name in metrics}
    return row | {name: model.standing[name] for name in ("metric", "difference", "low", "high")}


class Ranking(Result):
    """The evaluations of a comparison, best first: ranking[0].model."""

    @functools.cached_property
    def _evaluations(self) -> list[Evaluation]:
        return [Evaluation(handle) for handle in _core.result_ranked(self._handle)]

    def to_frame(self) -> Any:
        """A pandas DataFrame with a row for each evaluation: its test errors, and the `difference`
        of its ranking metric from the best one's, with the interval `low` to `high`."""
        import pandas as pd

        penalized = any(hasattr(model, "penalty") for model in self.models)
        return pd.DataFrame([_ranked_row(model, penalized) for model in self.models])

    def __len__(self) -> int:
        return len(self._evaluations)

    def __getitem__(self, rank: int) -> Evaluation:
        return self._evaluations[rank]

    def __iter__(self) -> Iterator[Evaluation]:
        return iter(self._evaluations)

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"_evaluations": self._evaluations}
