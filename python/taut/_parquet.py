"""Which paths are Parquet. The extension asks about every path, so this imports little."""

import os
import re
from typing import TYPE_CHECKING

from . import _core
from ._errors import Error

if TYPE_CHECKING:
    from ._row_groups import Table


def _in_natural_order(name: str) -> list[int | str]:
    return [int(run) if place % 2 else run for place, run in enumerate(re.split(r"(\d+)", name))]


def _files(path: str) -> list[str]:
    """The library's files for a path, and those of its folders with names such as year=2025."""
    try:
        with os.scandir(path) as entries:
            folders = [entry.path for entry in entries if "=" in entry.name and entry.is_dir()]
    except OSError:
        folders = []
    try:
        files = os.fsdecode(bytes(_core.source_files(os.fsencode(path)))).split("\0")[:-1]
    except Error:
        files = []  # If there are none at all, the library will say why.
    for folder in sorted(folders, key=_in_natural_order):
        files += _files(folder)
    return files


def describe(encoded_path: bytes) -> "Table | None":
    """The table at a path, a pattern or a folder; or None if that is not Parquet."""
    path = os.fsdecode(encoded_path)
    files = _files(path)
    others = [file for file in files if not file.lower().endswith((".parquet", ".parq", ".pq"))]
    if len(others) == len(files):
        return None
    if others:
        raise Error(
            f"{path} has Parquet files and others, such as {others[0]}",
            "name one kind with a pattern, such as '*.parquet'",
        )
    try:
        from ._row_groups import describe_files
    except ImportError as error:
        raise Error(f"Parquet needs pyarrow: {error}", "pip install 'pyarrow>=16'") from None
    return describe_files(path, files)
