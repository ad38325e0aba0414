"""An evaluation's held-out predictions, as a frame."""

import io
from typing import Any

from ._columns import is_instance
from ._tables import is_dask, is_path

_COLUMNS = frozenset({"file", "line", "fold", "actual", "prediction", "residual"})


def held_out_frame(lines: bytearray, table: Any) -> Any:
    """`lines` is the library's CSV about `table`, in which rows in memory count from 1."""
    import pandas as pd

    frame = pd.read_csv(
        io.BytesIO(lines),
        usecols=_COLUMNS.__contains__,
        dtype={"file": str, "actual": float, "prediction": float, "residual": float},
    )
    if is_path(table):
        return frame.set_index([name for name in ("file", "line") if name in frame])
    rows = frame.pop("line").to_numpy("int64") - 1
    if is_dask(table):
        return frame.set_axis(table.index.compute().take(rows))
    if is_instance(table, "pandas", "DataFrame"):
        return frame.set_axis(table.index.take(rows))
    return frame.set_axis(pd.Index(rows, name="row"))
