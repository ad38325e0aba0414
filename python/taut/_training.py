"""A least-squares fit's mean absolute error. It costs a pass over the rows, which may take as long
as the fit did, so it waits until it is read."""

import contextlib
import math
import threading
from collections.abc import Callable
from typing import Any, TypeAlias

from . import _core
from ._errors import Error
from ._fields import Metrics
from ._options import Settings
from ._result import Score

# Gives the fitted table again, with the settings that choose and weigh its rows.
Reopen: TypeAlias = Callable[[], tuple["_core.SourceHandle", Settings]]


class TrainingMetrics(Metrics):
    """Metrics that go back to the fitted table for `mae`."""

    __slots__ = ("_lock", "_model", "_reopen")

    def __init__(self, known: Metrics, model: "_core.ModelHandle", reopen: Reopen) -> None:
        super().__init__(**vars(known))
        self._model = model
        self._reopen = reopen
        self._lock = threading.Lock()  # a source serves one call at a time

    @property
    def mae(self) -> float:  # type: ignore[override]
        """The mean absolute error."""
        with self._lock:
            if "mae" not in vars(self):
                vars(self)["mae"] = self._measure()
        return float(vars(self)["mae"])

    def _measure(self) -> float:
        score = Score(_core.score(self._model, *self._reopen()))
        rounding = 1e-12 * score.baseline.mse
        same = math.isclose(score.test.mse, self.mse, rel_tol=1e-7, abs_tol=rounding)
        if score.test.rows != self.rows or not same:
            raise Error(
                "train.mae needs the fitted table, which has changed since the fit",
                "read it before changing the table, or use score(table).test.mae",
            )
        return score.test.mae

    def __reduce__(self) -> Any:
        with contextlib.suppress(Error):
            _ = self.mae
        return Metrics, (), vars(self)

    def __repr__(self) -> str:
        return repr(Metrics(**vars(self)))
