"""Errors, and the notes that become warnings."""

import sys
import warnings
from collections.abc import Iterable
from typing import NamedTuple

from ._spelling import in_python_terms


class Error(ValueError):
    """Bad data, a bad formula, model or option, or a file that cannot be read or written.

    `message` gives the place and the cause, and `hint` the way out. `line` is the line of a file
    or the position of a row in a table. It and `column` count from 1, and are 0 if none is at
    fault.
    """

    __module__ = "taut"

    def __init__(self, message: str, hint: str = "", line: int = 0, column: int = 0) -> None:
        message, hint = in_python_terms(message), in_python_terms(hint)
        super().__init__(message, hint, line, column)
        self.message = message
        self.hint = hint
        self.line = line
        self.column = column

    def __str__(self) -> str:
        return f"{self.message}\nhint: {self.hint}" if self.hint else self.message


class Note(NamedTuple):
    """Something to know about a result. `code` is stable; the wording of `message` is not."""

    code: str
    message: str


class NoteWarning(UserWarning):
    """A note that bears on whether to trust a result. Its text starts with the note's code."""

    __module__ = "taut"


# These say nothing against a result, and sound data often has them.
_QUIET_CODES = frozenset({"not_unique", "skipped_lines"})


def warn_of(notes: Iterable[tuple[str, str]]) -> None:
    """Issues the notes as warnings, on behalf of the first caller outside this package."""
    for code, message in notes:
        if code in _QUIET_CODES:
            continue
        frame, level = sys._getframe(), 1
        while frame.f_back and frame.f_globals.get("__package__") == __package__:
            frame, level = frame.f_back, level + 1
        warnings.warn(f"{code}: {in_python_terms(message)}", NoteWarning, stacklevel=level)
