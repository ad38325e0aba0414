"""Forecasts, and their table."""

import functools
import re
from typing import Any

import numpy as np

from . import _core
from ._model import Evaluation, Model, model_in
from ._result import Result

_PLAIN_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,17}")
_NUMBER = re.compile(r"-?[0-9.]+(e[-+]?[0-9]+)?")


def _labels(texts: list[str]) -> Any:
    """Stores that are numbered come back as integers, to match the table that they came from."""
    numbered = all(map(_PLAIN_INTEGER.fullmatch, set(texts)))
    return np.array(texts, np.int64) if numbered else texts


def _times(texts: list[str]) -> Any:
    import pandas as pd

    if texts and _NUMBER.fullmatch(texts[0]):
        return pd.to_numeric(texts)
    return pd.to_datetime(texts, format="ISO8601")


class Forecast(Result):
    """Predictions of the future, with the backtest that their intervals come from."""

    @functools.cached_property
    def _columns(self) -> tuple[list[tuple[str, list[str]]], bytes]:
        return _core.result_forecasts(self._handle)

    @functools.cached_property
    def evaluation(self) -> Evaluation | None:
        """The backtest; None if there was too little history, and so there are no intervals."""
        handle = _core.result_evaluation(self._handle)
        return None if handle is None else Evaluation(handle)

    @functools.cached_property
    def model(self) -> Model:
        """The formula fitted on all history."""
        return Model(model_in(self._handle))

    def to_frame(self) -> Any:
        """A pandas DataFrame of the series and time columns, prediction, low and high."""
        import pandas as pd

        (*series, (time, times)), doubles = self._columns
        keys = {name: _labels(texts) for name, texts in series} | {time: _times(times)}
        numbers = np.frombuffer(doubles).reshape(-1, 3)
        forecasts = pd.DataFrame(numbers, columns=["prediction", "low", "high"], copy=True)
        return pd.concat([pd.DataFrame(keys), forecasts], axis=1)

    def __getstate__(self) -> dict[str, Any]:
        held = {name: getattr(self, name) for name in ("_columns", "evaluation", "model")}
        return super().__getstate__() | held
