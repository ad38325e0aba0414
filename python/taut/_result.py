"""What a job found. The library renders it; these classes only hand the renderings over."""

import dataclasses
import functools
import json
import math
from typing import Any, Self

from . import _core
from ._errors import Error, Note, advice_in_python_terms, in_python_terms
from ._options import FilePath
from ._outputs import Outputs

_FORMATS = (_core.TAUT_TEXT, _core.TAUT_JSON, _core.TAUT_HTML, _core.TAUT_HTML_TABLES)

# The fields of taut_coefficient, in order.
TABLE_FIELDS = ("estimate", "std_error", "statistic", "p_value", "low", "high", "standardized")


@dataclasses.dataclass(frozen=True, repr=False)
class Metrics:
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

    @classmethod
    def from_dict(cls, fields: dict[str, Any]) -> Self:
        """Reads one of the objects "train", "test" and "baseline" of a result's JSON."""
        known = (field.name for field in dataclasses.fields(cls))
        return cls(**{name: fields[name] for name in known if fields.get(name) is not None})

    def __repr__(self) -> str:
        fields = dataclasses.asdict(self).items()
        shown = (f"{name}={value!r}" for name, value in fields if not math.isnan(value))
        return f"Metrics({', '.join(shown)})"


class Result:
    """A job's findings. It prints as the command prints, and shows as tables in a notebook."""

    _handle: "_core.ResultHandle"

    # The library cannot read a result back, so a pickle holds these in place of the handle.
    _renderings: dict[int, bytes] | None = None

    def __init__(self, handle: "_core.ResultHandle") -> None:
        self._handle = handle

    def _render(self, form: int) -> bytes:
        if self._renderings is not None:
            return self._renderings[form]
        return bytes(_core.result_write(self._handle, form))

    @functools.cached_property
    def _charts(self) -> dict[str, bytes]:
        return {name: bytes(svg) for name, svg in _core.result_charts(self._handle)}

    @functools.cached_property
    def _fields(self) -> dict[str, Any]:
        return self.to_dict()

    @functools.cached_property
    def notes(self) -> list[Note]:
        """Everything to know about the result, including what was issued as a warning."""
        return [
            Note(code, in_python_terms(text)) for code, text in _core.result_notes(self._handle)
        ]

    def to_dict(self) -> dict[str, Any]:
        """What the command prints with --json."""
        fields: dict[str, Any] = json.loads(self._render(_core.TAUT_JSON))
        return fields

    def each_frame(self) -> Any:
        """With `each`, a pandas DataFrame of coefficients, indexed by level and name."""
        import pandas as pd

        if "each" not in self._fields:
            raise Error("this result has one fit for all rows", "add each=COLUMN")
        fits = [fit for fit in self._fields["each"] if "coefficients" in fit]
        rows = [(fit, row) for fit in fits for row in fit["coefficients"]]
        keys = [(*fit.get("levels", [fit["level"]]), row["name"]) for fit, row in rows]
        index = pd.MultiIndex.from_tuples(keys, names=[*self._fields["each_columns"], "name"])
        numbers = [[row[field] for field in TABLE_FIELDS] for _, row in rows]
        return pd.DataFrame(numbers, index, list(TABLE_FIELDS), dtype=float)

    def report(self, path: FilePath) -> None:
        """Writes a self-contained HTML report. It has charts if the job ran with charts=True."""
        with Outputs() as outputs:
            outputs.write("report", path, self._render(_core.TAUT_HTML))

    def plots(self, folder: FilePath) -> None:
        """Writes each chart as an SVG file in `folder`. The job must have run with charts=True."""
        with Outputs() as outputs:
            outputs.write_plots(folder, self._charts)

    def _shown(self, form: int) -> str:
        return advice_in_python_terms(self._render(form).decode(errors="replace"))

    def __repr__(self) -> str:
        text = self._shown(_core.TAUT_TEXT).rstrip("\n")
        notes = "".join(f"\nnote: {note.message}" for note in self.notes)
        return f"{text}\n{notes}" if notes else text

    def _repr_html_(self) -> str:
        return self._shown(_core.TAUT_HTML_TABLES)

    def __getstate__(self) -> dict[str, Any]:
        renderings = {form: self._render(form) for form in _FORMATS}
        return {"_renderings": renderings, "_charts": self._charts, "notes": self.notes}


class Score(Result):
    """A model's error on rows that it was not fitted to."""

    @property
    def test(self) -> Metrics:
        """The model's error."""
        return Metrics.from_dict(self._fields["test"])

    @property
    def baseline(self) -> Metrics:
        """The error of always predicting the training rows' mean, or their quantile."""
        return Metrics.from_dict(self._fields["baseline"])
