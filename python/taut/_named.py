"""Arrays that the coefficients' names can index."""

import difflib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core


def _is_names(key: object) -> bool:
    return isinstance(key, list) and any(isinstance(item, str) for item in key)


class NamedArray(np.ndarray[Any, np.dtype[np.float64]]):
    """An array with a place for each coefficient along every axis: coef["x"], cov["a", "b"].

    What is computed from it is a plain array.
    """

    _model: "_core.ModelHandle | None" = None

    def _names(self) -> list[str]:
        if self._model is None:
            raise KeyError("a copy has no names; index the model's own array, or use to_pandas()")
        return _core.model_names(self._model)

    def _place(self, key: Any) -> Any:
        if _is_names(key):
            return [self._place(item) for item in key]
        if not isinstance(key, str):
            return key
        names = self._names()
        if key not in names:
            near = ", ".join(difflib.get_close_matches(key, names, 5, 0.3) or names[:5])
            raise KeyError(f"there is no coefficient {key}; the nearest names are {near}")
        return names.index(key)

    def __getitem__(self, key: Any) -> Any:
        plain = self.view(np.ndarray)
        if isinstance(key, tuple):
            places = tuple(map(self._place, key))
            # Two lists of names give a block, as in pandas, where NumPy would pair them off.
            return plain[np.ix_(*places) if key and all(map(_is_names, key)) else places]
        part = plain[self._place(key)]
        is_row = isinstance(key, str) and self.ndim == 2
        return named(part, self._model) if is_row else part

    def to_pandas(self) -> Any:
        """A Series or a DataFrame, labelled by name."""
        import pandas as pd

        names, plain = pd.Index(self._names(), name="name"), np.array(self)
        return pd.Series(plain, names) if self.ndim == 1 else pd.DataFrame(plain, names, names)

    def __array_wrap__(self, array: Any, *_: Any) -> Any:
        return array.view(np.ndarray)[()]

    def __reduce_ex__(self, protocol: Any) -> Any:
        return np.array(self).__reduce_ex__(protocol)

    def __repr__(self) -> str:
        return repr(self.view(np.ndarray))


def named(array: NDArray[np.float64], model: "_core.ModelHandle | None") -> NamedArray:
    """A view of `array` under the names of `model`."""
    view = array.view(NamedArray)
    view._model = model
    return view
