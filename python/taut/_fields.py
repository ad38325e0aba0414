"""The library's JSON as objects with attributes."""

import functools
import math
from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any, SupportsIndex

from ._options import OPTIONS
from ._spelling import keyword_of


class Record(SimpleNamespace):
    """An object of a result's JSON. Null is NaN, and `lambda` is `lambda_`."""

    def __getitem__(self, name: str) -> Any:
        return vars(self)[keyword_of(name)]

    def _flattened(self, prefix: str = "") -> Iterator[tuple[str, Any]]:
        for name, value in vars(self).items():
            if isinstance(value, Record):
                yield from value._flattened(f"{prefix}{name}_")
            else:
                yield prefix + name, value


class Records(list[Record]):
    """A list of such objects. One can also be had by its first field: anova["shop"]."""

    def _key(self) -> str | None:
        first = next(iter(vars(self[0]).items())) if self else None
        return first[0] if first and isinstance(first[1], str) else None

    def __getitem__(self, place: SupportsIndex | slice | str) -> Any:
        if not isinstance(place, str):
            return super().__getitem__(place)
        key = self._key()
        for record in self if key else ():
            if record[str(key)] == place:
                return record
        raise KeyError(place)

    def to_frame(self) -> Any:
        """A pandas DataFrame with a row for each, in which test.rmse is the column test_rmse."""
        import pandas as pd

        frame = pd.DataFrame([dict(record._flattened()) for record in self])
        return frame.set_index(self._key()) if self._key() else frame


class Metrics(Record):
    """The error on one set of rows. What is undefined or does not apply is NaN."""

    rows: int = 0
    unscored: int = 0
    """Held-out rows with a level that the fit never saw."""
    mse: float = math.nan
    rmse: float = math.nan
    mae: float = math.nan
    check: float = math.nan
    """The mean check loss of a quantile fit."""
    r2: float = math.nan
    skill: float = math.nan
    """1 - loss / the baseline's loss."""
    rmse_low: float = math.nan
    rmse_high: float = math.nan
    coverage: float = math.nan
    """The share of held-out rows inside their prediction intervals."""
    bias: float = math.nan
    """The mean of actual less predicted."""
    wape: float = math.nan
    """The sum of absolute errors over the sum of absolute targets."""
    below: float = math.nan
    """For a quantile fit, the share of held-out rows at or below their prediction."""
    rmse_with_unscored: float = math.nan
    """The RMSE over all held-out rows, with the baseline's prediction for the unscored ones."""
    prediction: float = math.nan
    """The baseline's one prediction."""
    first: str | float = math.nan
    """With `last`, the range of a time split's column."""
    last: str | float = math.nan


def converted(value: Any, name: str = "") -> Any:
    """A part of the JSON, whose key is `name`, as attributes give it."""
    if isinstance(value, dict):
        kind = Metrics if name in ("train", "test", "baseline") else Record
        return kind(**{keyword_of(key): converted(item, key) for key, item in value.items()})
    if isinstance(value, list):
        items = map(converted, value)
        return list(items) if value and not isinstance(value[0], dict) else Records(items)
    return math.nan if value is None else value


# What people who know statsmodels or scikit-learn reach for.
_OUR_NAMES = {
    "params": "coef",
    "coef_": "coef",
    "bse": "std_error",
    "tvalues": "statistic",
    "pvalues": "p_value",
    "conf_int": "low and high",
    "cov_params": "cov",
    "rsquared": "train.r2",
    "r2": "train.r2 or test.r2",
    "rsquared_adj": "adjusted_r2",
    "nobs": "rows.used",
    "resid": "residuals(data)",
    "fittedvalues": "predict(data)",
    "f_test": 'test("a = b")',
    "t_test": 'test("a = b")',
}


class HasFields:
    """Makes each field of `to_dict()` an attribute."""

    def to_dict(self) -> dict[str, Any]:
        raise NotImplementedError

    @functools.cached_property
    def _fields(self) -> dict[str, Any]:
        return self.to_dict()

    def _way_to(self, name: str) -> str:
        if name in _OUR_NAMES:
            return f"; use {_OUR_NAMES[name]}"
        if name in ("coef", "predict", "save") and hasattr(type(self), "model"):
            return f"; use model.{name}"
        option = OPTIONS.get("hypothesis" if name == "hypotheses" else name)
        if option is None:
            return ""
        return f"; run the job with {option.keyword}={'True' if option.type == 'flag' else '...'}"

    def __getattr__(self, name: str) -> Any:
        # Notebooks and pickle ask for many private names, which are not worth rendering JSON for.
        if name.startswith("_") or name not in self._fields:
            raise AttributeError(f"this {type(self).__name__} has no {name}{self._way_to(name)}")
        return vars(self).setdefault(name, converted(self._fields[name], name))

    def __dir__(self) -> list[str]:
        return sorted({*super().__dir__(), *self._fields})
