"""The keywords' types. Editors read _keywords.pyi, which also spells out each job's signature."""

# The annotations are text that uses these names.
# ruff: noqa: F401
from collections.abc import Sequence
from datetime import date, timedelta
from os import PathLike
from typing import Any, TypedDict

from numpy import datetime64
from numpy.typing import NDArray

from ._options import OPTIONS

Options = TypedDict(
    "Options", {word: option.annotation for word, option in OPTIONS.items()}, total=False
)
Options.__doc__ = "Every job's keywords. None and False leave the default in place."
