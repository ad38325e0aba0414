"""Parquet files as a table in parts, read by pyarrow: see taut_parts in taut.h."""

import contextlib
import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from . import _core
from ._batches import Batches
from ._columns import column_of, is_zoned, local_clock
from ._errors import Error

_SAMPLE_ROWS = 4096
_GROUPS_COUNTED = 32
_BATCH_CELLS = 1 << 19
_FEWEST_COLUMNS = 8  # that a batch is sized for
_BATCH_STEP = 512  # the library's own batches then end in the same places for any columns
_READ_BYTES = 1 << 16  # without a buffer, pyarrow loads a column's whole row group


@contextlib.contextmanager
def _explaining(context: str = "") -> Iterator[None]:
    try:
        yield
    except (OSError, pa.ArrowException) as error:
        raise Error(context + " ".join(str(error).split())) from None


def _stamp(path: str) -> tuple[int, int, int]:
    status = Path(path).stat()
    return status.st_ino, status.st_size, status.st_mtime_ns


class _File:
    """A file's footer. There may be thousands of files, so few stay open: `idle` is shared by them
    all, and holds at most one reader for each thread."""

    def __init__(self, path: str, idle: list[tuple[str, Any]]) -> None:
        self.path = path
        self._idle = idle
        self.keys: dict[str, Any] = {}
        """Columns that have one value, in the name of a folder."""
        with _explaining(f"{path}: "), pa.OSFile(os.fsencode(path)) as file:
            self._stamp = _stamp(path)
            reader = pq.ParquetFile(file)
            self.metadata = reader.metadata
            names = reader.schema_arrow.names
        self.names = dict.fromkeys(names)
        if len(self.names) < len(names):
            raise Error(f"{path}: two columns have one name", "give each a name of its own")
        self._leaves = {column.path: leaf for leaf, column in enumerate(self.metadata.schema)}
        self.groups = [self.metadata.row_group(at) for at in range(self.metadata.num_row_groups)]

    def statistics(self, group: int, name: str) -> Any:
        """What the footer says of a column's cells in a row group, or None."""
        leaf = self._leaves.get(name)
        return None if leaf is None else self.groups[group].column(leaf).statistics

    def count_values(self, group: int, name: str) -> int:
        """How many of those cells may have a value."""
        if name not in self.names and self.keys.get(name, pa.NA).as_py() is None:
            return 0
        nulls = getattr(self.statistics(group, name), "null_count", None) or 0
        return int(self.groups[group].num_rows - nulls)

    def _cells(self, batch: Any, name: str) -> Any:
        if name in self.names:
            return batch.column(name)
        if name in self.keys:
            return pa.repeat(self.keys[name], len(batch))
        raise Error(f'it has no column "{name}", which other files have')

    @contextlib.contextmanager
    def _reader(self) -> Iterator[Any]:
        """Opening one takes microseconds for every column of the file, so it is used again."""
        if _stamp(self.path) != self._stamp:
            raise Error("the file has changed since it was opened")
        try:
            path, reader = self._idle.pop()
        except IndexError:
            path = None
        if path != self.path:
            file = pa.OSFile(os.fsencode(self.path))
            reader = pq.ParquetFile(
                file, metadata=self.metadata, buffer_size=_READ_BYTES, pre_buffer=False
            )
        try:
            yield reader
        finally:
            self._idle.append((self.path, reader))

    def parts(self) -> Iterator[range]:
        """The row groups. Short ones are joined, as long as they fit in one batch together."""
        first, rows = 0, 0
        for at, group in enumerate(self.groups):
            rows += group.num_rows
            if rows * max(len(self.names), _FEWEST_COLUMNS) > _BATCH_CELLS and at > first:
                yield range(first, at)
                first, rows = at, group.num_rows
        if self.groups:
            yield range(first, len(self.groups))

    def read(self, groups: range, columns: list[tuple[str, bool]], rows: int) -> Iterator[Any]:
        """Batches of `columns`, each a name and whether to give its dates by the local clock."""
        names = [name for name, _ in columns]
        stored = [name for name in dict.fromkeys(names) if name in self.names]
        with _explaining(), self._reader() as reader:
            if len(groups) == 1:
                batches = reader.iter_batches(rows, groups, stored, use_threads=False)
            else:  # pyarrow's own batches would end with each group for some columns only
                table = reader.read_row_groups(groups, stored, use_threads=False)
                batches = table.combine_chunks().to_batches()
            for batch in batches:
                arrays = [self._cells(batch, name) for name in names]
                for place, (_, local) in enumerate(columns):
                    if local and is_zoned(arrays[place].type):
                        arrays[place] = local_clock(arrays[place])
                yield pa.RecordBatch.from_arrays(arrays, names) if arrays else batch


class Table(NamedTuple):
    """The counterpart of taut_parts. The extension reads these fields by position."""

    sample: "_core.SourceHandle"
    parts: list[tuple[bytes, int]]
    read: Callable[[int, list[tuple[int, bool]]], Batches]
    column_bytes: int


def _find_keys(path: str, files: list[_File]) -> None:
    """Spark, Dask, DuckDB and pyarrow write a partition's value as a folder, such as year=2025."""
    given = Path(path).parts
    for file in files:
        folders = (name for name in Path(file.path).parts[:-1] if name not in given)
        pairs = (map(unquote, name.split("=", 1)) for name in folders if "=" in name)
        file.keys = {
            key: None if text == "__HIVE_DEFAULT_PARTITION__" else text for key, text in pairs
        }
    for key in {key for file in files for key in file.keys}:
        holders = [file.keys for file in files if key in file.keys]
        # Digits with a leading zero are text, as a postcode is.
        whole = all(re.fullmatch(r"0|-?[1-9][0-9]{0,17}", keys[key] or "0") for keys in holders)
        for keys in holders:
            keys[key] = pa.scalar(keys[key], pa.string()).cast(pa.int64() if whole else pa.string())


def _values(groups: list[tuple[_File, int]], name: str) -> Iterator[Any]:
    """Runs of a column's cells, without the nulls."""
    for file, group in groups:
        if file.count_values(group, name) == 0:
            continue
        # Fractions are the bulk of most files, and can only be measures, so they are not read.
        known = file.statistics(group, name)
        if known and known.has_min_max and isinstance(known.max, float) and known.max % 1:
            ends = np.tile([known.min, known.max], _SAMPLE_ROWS // 2)
            yield pa.Array.from_buffers(pa.float64(), len(ends), [None, pa.py_buffer(ends)])
            continue
        try:
            for batch in file.read(range(group, group + 1), [(name, False)], _SAMPLE_ROWS):
                cells = batch.column(0)
                if cells.null_count and cells.type == pa.string_view():
                    cells = cells.cast(pa.large_string())  # which pyarrow can filter
                yield cells.drop_null() if cells.null_count else cells
        except Error as error:
            raise Error(f"{file.path}: {error.message}") from None


def _sample(groups: list[tuple[_File, int]], name: str, rows: int) -> Any:
    """A column's first values, and then its share of nulls. The library tells its type by them."""
    spread = groups[:: len(groups) // _GROUPS_COUNTED + 1]
    values = sum(file.count_values(group, name) for file, group in spread)
    cells = sum(file.groups[group].num_rows for file, group in spread)
    wanted = min(values * rows // max(cells, 1) + 1, rows)
    runs, found = [], 0
    for run in _values(groups, name):
        runs.append(run[: wanted - found])
        found += len(runs[-1])
        if found == wanted:
            break
    kinds = {run.type for run in runs} or {pa.null()}
    if len(kinds) > 1:  # from one file to the next
        numbers = all(pa.types.is_integer(kind) or pa.types.is_floating(kind) for kind in kinds)
        kinds = {pa.float64() if numbers else pa.large_string()}
        with _explaining(f'column "{name}" differs in type from file to file: '):
            runs = [run.cast(*kinds, safe=False) for run in runs]
    return pa.chunked_array([*runs, pa.nulls(rows - found, *kinds)])


def _column_bytes(groups: list[tuple[_File, int]]) -> int:
    """Roughly what pyarrow holds for each column, as measured: a page and a dictionary, each both
    packed and unpacked, and a batch. Writers keep a page or a dictionary to about a megabyte."""
    described = (file.groups[group] for file, group in groups)
    longest = max(
        (each.total_byte_size // (each.num_columns or 1) for each in described), default=0
    )
    return int(min(2.5 * longest, 4 << 20))


def describe_files(path: str, paths: list[str]) -> Table:
    """The table of the files that `path` stands for."""
    idle: list[tuple[str, Any]] = []
    files = [_File(name, idle) for name in paths]
    _find_keys(path, files)
    names = list(dict.fromkeys(name for file in files for name in (*file.names, *file.keys)))
    groups = [(file, group) for file in files for group in range(len(file.groups))]
    runs = [(file, run) for file in files for run in file.parts()]
    parts = [
        (os.fsencode(file.path), sum(file.groups[at].num_rows for at in run)) for file, run in runs
    ]
    rows = min(sum(length for _, length in parts), _SAMPLE_ROWS)
    sample = tuple(column_of(name, _sample(groups, name, rows)) for name in names)

    def read(part: int, columns: list[tuple[int, bool]]) -> Batches:
        file, run = runs[part]
        steps = max(_BATCH_CELLS // max(len(columns), _FEWEST_COLUMNS) // _BATCH_STEP, 1)
        named = [(names[index], local) for index, local in columns]
        return Batches(file.read(run, named, steps * _BATCH_STEP))

    parts = parts or [(os.fsencode(path), 0)]
    return Table(_core.open_columns(sample, rows), parts, read, _column_bytes(groups))
