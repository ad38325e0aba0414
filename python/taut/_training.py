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
from ._result import Result

# Runs a fit again, with further settings.
Refit: TypeAlias = Callable[[Settings], "_core.ResultHandle"]


class TrainingMetrics(Metrics):
    """Metrics that keep the fitted table until `mae` has been read."""

    __slots__ = ("_lock", "_refit")

    def __init__(self, known: Metrics, refit: Refit) -> None:
        super().__init__(**vars(known))
        self._refit: Refit | None = refit
        self._lock = threading.Lock()  # a source serves one call at a time

    @property
    def mae(self) -> float:  # type: ignore[override]
        """The mean absolute error."""
        with self._lock:
            if self._refit:
                vars(self)["mae"] = self._measure(self._refit)
                self._refit = None
        return float(vars(self)["mae"])

    def _measure(self, refit: Refit) -> float:
        # Scoring the model would take in rows that the fit dropped, such as for want of a cluster.
        again: Metrics = Result(refit((("metric", "mae"),))).train
        exact = not (again.r2 < 1 - 1e-12 or self.r2 < 1 - 1e-12)  # the errors are all rounding
        if again.rows != self.rows or not (
            exact or math.isclose(again.mse, self.mse, rel_tol=1e-7)
        ):
            raise Error(
                "train.mae needs the fitted table, which has changed since the fit",
                'fit with metric="mae" to have it measured at once',
            )
        return again.mae

    def __reduce__(self) -> Any:
        with contextlib.suppress(Error):
            _ = self.mae
        return Metrics, (), vars(self)

    def __repr__(self) -> str:
        return repr(Metrics(**vars(self)))
