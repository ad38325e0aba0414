"""Which paths are Parquet. The extension asks about every path, so this imports little."""

import os
from typing import TYPE_CHECKING

from . import _core
from ._errors import Error

if TYPE_CHECKING:
    from ._row_groups import Table


def describe(encoded_path: bytes) -> "Table | None":
    """The table at a path, a pattern or a folder; or None if that is not Parquet."""
    path = os.fsdecode(encoded_path)
    try:
        files = os.fsdecode(bytes(_core.source_files(encoded_path))).split("\0")[:-1]
    except Error:
        return None  # and the library says why, with its own status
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
