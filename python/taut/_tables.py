"""Every kind of table, opened as a source."""

import contextlib
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from . import _core
from ._columns import Column, column_of, is_enum, is_instance, is_zoned, stream_of
from ._errors import Error
from ._options import Settings, encode_path


def is_path(data: object) -> bool:
    """Whether `data` names a file."""
    return isinstance(data, str) or hasattr(type(data), "__fspath__")


def is_dask(data: object) -> bool:
    """Whether `data` is a Dask DataFrame."""
    return is_instance(data, "dask.dataframe", "DataFrame")


def is_series(data: object) -> bool:
    """Whether `data` is one column of pandas or polars."""
    return is_instance(data, "pandas", "Series") or is_instance(data, "polars", "Series")


def series_name(cells: Any) -> str | None:
    """The name of a Series, if it has one that a formula can spell."""
    name = getattr(cells, "name", None)
    return name if isinstance(name, str) and name and "`" not in name else None


def count_rows(name: str, cells: Any, expected: tuple[str, int] | None = None) -> int:
    """The length of a column, which must match that of the `expected` one."""
    if not hasattr(cells, "__len__") or isinstance(cells, str) or getattr(cells, "ndim", 1) == 0:
        raise Error(f"{name} is a single {type(cells).__name__}, but needs a value for each row")
    if expected is not None and len(cells) != expected[1]:
        raise Error(f"{name} has {len(cells):,} rows, but {expected[0]} has {expected[1]:,}")
    return len(cells)


def _pandas_cells(frame: Any) -> list[tuple[object, Any]]:
    # Making a Series of each column, as the public ways do, takes ten times as long.
    if hasattr(type(frame), "_iter_column_arrays"):
        return list(zip(frame.columns.tolist(), frame._iter_column_arrays(), strict=True))
    return list(frame.items())


def named_cells(table: Any) -> Iterable[tuple[object, Any]] | None:
    """The columns of a table that holds them as separate objects; None for anything else."""
    if isinstance(table, Mapping):
        return list(table.items())
    if is_instance(table, "pandas", "DataFrame"):
        return _pandas_cells(table)
    if is_series(table):
        return [(series_name(table) or "x1", table)]
    if is_instance(table, "polars", "DataFrame"):
        return list(zip(table.columns, table.get_columns(), strict=True))
    if is_instance(table, "pyarrow", "Table", "RecordBatch"):
        return list(zip(table.column_names, table.columns, strict=True))
    if isinstance(table, np.ndarray) and table.dtype.names:
        return [(name, table[name]) for name in table.dtype.names]
    return None


def check_same_index(named: Iterable[tuple[str, object]]) -> None:
    """Rows are matched by position, which would be wrong for unaligned pandas objects."""
    indexed: list[tuple[str, Any]] = [
        pair for pair in named if is_instance(pair[1], "pandas", "Series", "DataFrame")
    ]
    for name, cells in indexed[1:]:
        if not cells.index.equals(indexed[0][1].index):
            raise Error(
                f"{indexed[0][0]} and {name} have different indexes",
                "align them, or call .to_numpy() to match their rows by position",
            )


def _same_numbers(first: Any, second: Any) -> bool:
    try:
        return np.array_equal(np.asarray(first, float), np.asarray(second, float), equal_nan=True)
    except (TypeError, ValueError):
        return False


def with_weights(data: Any, weights: Any) -> tuple[Any, str]:
    """`data` with a column that holds `weights`, and that column's name."""
    if is_dask(data):
        raise Error("on Dask, weights needs the name of a column", "add it with .assign()")
    named = named_cells(data)
    if named is None:
        raise Error(
            "weights needs the name of a column, unless the table is in memory",
            "add the weights to the table",
        )
    columns = dict(named)
    count_rows("weights", weights, ("the table", len(next(iter(columns.values()), ()))))
    check_same_index([("the table", data), *columns.items(), ("weights", weights)])  # type: ignore[list-item]
    name = series_name(weights) or "weights"
    # One of the table's own columns must be known as the weights, or "." would make it a feature.
    if name in columns and _same_numbers(columns[name], weights):
        return data, name
    while name in columns:
        name += "_"
    if not is_instance(data, "pandas", "DataFrame"):
        return columns | {name: weights}, name
    data = data.copy(deep=False)
    data[name] = weights
    return data, name


def _open_mapping(named: Iterable[tuple[object, Any]]) -> "_core.SourceHandle":
    titled = [(str(name), f'column "{name}"', cells) for name, cells in named]
    if not titled:
        raise Error("the table has no columns")
    first = titled[0][1], count_rows(*titled[0][1:])
    for _, title, cells in titled:
        count_rows(title, cells, first)
    check_same_index((title, cells) for _, title, cells in titled)
    return _core.open_columns(tuple(column_of(name, cells) for name, _, cells in titled), first[1])


def _index_columns(index: Any, taken: set[object]) -> Iterator[Column]:
    """The levels of an index. A split that missed the dates among them would leak the future."""
    for place, name in enumerate(index.names):
        level = index.get_level_values(place)
        unnamed = "index" if index.nlevels == 1 and "index" not in taken else f"level_{place}"
        title = unnamed if name is None else str(name)
        only_counts_rows = name is None and level.dtype.kind in "iufcb"
        if title not in taken and not only_counts_rows:
            # A level that cannot be read holds no dates, and is not the job's concern.
            with contextlib.suppress(Error):
                yield column_of(title, level)._replace(is_index=True)


def pandas_columns(frame: Any) -> tuple[Column, ...]:
    """The levels of a frame's index that matter, and then its columns."""
    columns = [column_of(str(name), cells) for name, cells in _pandas_cells(frame)]
    levels = _index_columns(frame.index, {column.name for column in columns})
    return (*levels, *columns)


def _stream_loses_something(table: Any) -> bool:
    """A stream cannot tell of local times, nor always of the order of polars' categories."""
    if is_instance(table, "polars", "DataFrame"):
        types = table.dtypes
    elif is_instance(table, "pyarrow", "Table", "RecordBatch"):
        types = table.schema.types
    else:
        types = [table.dtype] if is_series(table) else []
    return any(is_zoned(each) or is_enum(each) for each in types)


def open_table(data: Any, settings: Settings = ()) -> "_core.SourceHandle":
    """Opens a file, or a table in this process's memory."""
    if is_path(data):
        return _core.open_file(encode_path(data), settings)
    if is_instance(data, "pandas", "DataFrame"):
        return _core.open_columns(pandas_columns(data), len(data))
    if is_instance(data, "polars", "LazyFrame"):
        data = data.collect()
    if hasattr(data, "__arrow_c_stream__") and not _stream_loses_something(data):
        return _core.open_arrow(stream_of(data))
    named = named_cells(data)
    if named is None:
        raise Error(
            f"a {type(data).__name__} is not a table",
            "pass a path, a data frame, an Arrow table or a dict of columns; "
            "for a matrix, use fit_arrays",
        )
    return _open_mapping(named)
