"""Fast, accurate linear and quantile regression, with an honest estimate of how well it predicts.

>>> import taut
>>> model = taut.fit({"x": [1, 2, 3, 4], "y": [3, 5, 7, 9]}, "y ~ x")
>>> model.coef
array([1., 2.])
"""

from . import _core
from ._errors import Error, Note, NoteWarning
from ._jobs import compare, evaluate, fit, fit_arrays, inspect
from ._keywords import Options
from ._model import Evaluation, Fit, Model, Ranking, load
from ._result import Metrics, Result, Score

__version__: str = _core.version

kernel: str = _core.kernel
"""The kernel set in use: "avx512", "avx2" or "baseline"."""

__all__ = [
    "Error",
    "Evaluation",
    "Fit",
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
    "inspect",
    "kernel",
    "load",
]
