"""Fast, accurate linear and quantile regression, with an honest estimate of how well it predicts.

>>> import taut
>>> model = taut.fit({"x": [1, 2, 3, 4], "y": [3, 5, 7, 9]}, "y ~ x")
>>> model.coef
array([1., 2.])
"""

import importlib
from typing import TYPE_CHECKING

from . import _core
from ._errors import Error, Note, NoteWarning

if TYPE_CHECKING:
    from ._fields import Metrics
    from ._forecast import Forecast
    from ._keywords import Options, compare, evaluate, fit, fit_arrays, forecast, inspect
    from ._model import Evaluation, Fit, Model, Ranking, load
    from ._result import Result, Score
else:
    # These load on first use, because the command needs none of them and NumPy is slow to import.
    def __getattr__(name: str) -> object:
        sources = ("._result", "._model", "._forecast", "._jobs", "._arrays", "._keywords")
        for source in sources if name in __all__ else ():
            found = vars(importlib.import_module(source, __name__))
            if name in found:
                return globals().setdefault(name, found[name])
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})


__version__: str = _core.version

kernel: str = _core.kernel
"""The kernel set in use: "avx512", "avx2" or "baseline"."""

__all__ = [
    "Error",
    "Evaluation",
    "Fit",
    "Forecast",
    "Metrics",
    "Model",
    "Note",
    "NoteWarning",
    "Options",
    "Ranking",
    "Result",
    "Score",
    "compare",
    "evaluate",
    "fit",
    "fit_arrays",
    "forecast",
    "inspect",
    "kernel",
    "load",
]
