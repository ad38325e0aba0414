"""What a job found. The library renders it; these classes only hand the renderings over."""

import functools
import json
from typing import Any

from . import _core
from ._errors import Error, Note
from ._fields import HasFields, Metrics
from ._options import FilePath
from ._outputs import Outputs
from ._spelling import advice_in_python_terms, in_python_terms

_FORMATS = (_core.TAUT_TEXT, _core.TAUT_JSON, _core.TAUT_HTML, _core.TAUT_HTML_TABLES)

# The fields of taut_coefficient, in order.
TABLE_FIELDS = ("estimate", "std_error", "statistic", "p_value", "low", "high", "standardized")


class Summary(str):
    """A result's text, which a notebook shows as tables."""

    html: str | None = None

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str | None:
        return self.html


class Result(HasFields):
    """A job's findings. It prints as the command prints, and shows as tables in a notebook.

    Each field of `to_dict()` is an attribute too: result.rows.used, result.anova.to_frame().
    """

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

    def summary(self) -> Summary:
        """The text that the result prints as."""
        summary = Summary(repr(self))
        summary.html = self._repr_html_()
        return summary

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

    test: Metrics
    """The model's error."""
    baseline: Metrics
    """The error of always predicting the training rows' mean, or their quantile."""
