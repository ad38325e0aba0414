"""What a Dask worker does to send a partition's rows to the driver."""

import zlib
from typing import Any

import numpy as np

from ._columns import Column, text_of
from ._errors import Error
from ._tables import pandas_columns

Fingerprint = dict[str | None, int]
"""For each column, and under None for the index, a hash that depends on the rows' order."""

_TIME_UNITS = {86_400e0: "s", 86_400e3: "ms", 86_400e6: "us", 86_400e9: "ns"}


def row_hashes(cells: Any) -> Any:
    """A hash for each row of a frame, with its index, or for each cell of a column or an index."""
    from pandas.util import hash_pandas_object

    options = {"index": cells.ndim == 2, "categorize": False}
    try:
        return hash_pandas_object(cells, **options).to_numpy()
    except (TypeError, ValueError):  # pandas cannot hash cells that are lists
        return hash_pandas_object(cells.astype(object).astype(str), **options).to_numpy()


def fingerprint(partition: Any) -> Fingerprint:
    """What tells whether a partition has the same rows, whichever of its columns are loaded."""
    named: dict[str | None, Any] = {str(name): cells for name, cells in partition.items()}
    named[None] = partition.index
    return {name: zlib.crc32(row_hashes(cells)) for name, cells in named.items()}


def changed(what: str) -> Error:
    """The error for rows that differ from one loading to the next."""
    # An Arrow stream can carry a message to the library, but no hint.
    return Error(
        f"{what} has other rows, or its rows in another order, each time that it is computed; "
        "compute it once, with table = table.persist()"
    )


def unchanged(partition: Any, part: int, expected: Fingerprint) -> Any:
    """The partition itself, once it is checked."""
    if not fingerprint(partition).items() <= expected.items():
        raise changed(f"partition {part}")
    return partition


def _arrow_array(column: Column) -> Any:
    """Made from Taut's reading of the cells, since pyarrow's own differs for Python objects."""
    import pyarrow as pa

    cells = column.cells
    if not isinstance(cells, np.ndarray):
        return pa.ChunkedArray._import_from_c_capsule(cells).combine_chunks()
    if column.labels is not None:
        labels = _arrow_array(Column(None, column.labels))
        codes = pa.array(cells, mask=cells < 0)
        return pa.DictionaryArray.from_arrays(codes, labels, ordered=column.ordered)
    if column.ticks_per_day:
        return pa.array(cells.view(f"datetime64[{_TIME_UNITS[column.ticks_per_day]}]"))
    if cells.dtype == object:
        return pa.array(map(text_of, cells), pa.large_string())
    return pa.array(cells, mask=column.missing)


def record_batch(partition: Any, named: list[tuple[str, bool]]) -> Any:
    """Some columns as Arrow, each a name and whether to give its dates by the local clock."""
    import pyarrow as pa

    if not named:
        return pa.record_batch([pa.nulls(len(partition))], ["rows"]).select([])
    arrays = []
    for name, local in named:
        # Described afresh, since a column may be asked for twice and a stream reads only once.
        own = [str(label) == name for label in partition.columns]
        column = {each.name: each for each in pandas_columns(partition.loc[:, own])}[name]
        arrays.append(_arrow_array(column.local() if local and column.local else column))
    return pa.record_batch(arrays, [name for name, _ in named])
