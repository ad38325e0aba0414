"""Columns of NumPy, pandas and Arrow, described so that the library can read them in place."""

import contextlib
import datetime
import importlib
import numbers
import sys
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._errors import Error


class Column(NamedTuple):
    """The counterpart of taut_array. The extension reads these fields by position."""

    name: str | tuple[str, ...] | None
    """A matrix has a name for each of its columns, or none."""
    cells: object
    """An array of numbers (or a matrix, for several columns), of objects as text, or a stream."""
    missing: NDArray[np.bool_] | None = None
    labels: NDArray[np.object_] | None = None
    ticks_per_day: float = 0.0
    local: "Callable[[], Column] | None" = None
    """Gives zoned dates as the local clock shows them. That is slow, so it waits to be needed."""
    ordered: bool = False
    is_index: bool = False

    @property
    def names(self) -> tuple[str | None, ...]:
        """Those of a matrix, or the one."""
        return self.name if isinstance(self.name, tuple) else (self.name,)


NATIVE_TYPES = frozenset(np.dtype(code) for code in "dfbhilqBHILQ?")
_DURATIONS = (datetime.timedelta, np.timedelta64)

# Before these releases a column has no Arrow stream, and NumPy's view of it lacks its time zone and
# its categories.
_FIRST_WITH_STREAMS = {"pyarrow": "16", "polars": "1.3"}


def is_instance(value: object, module: str, *types: str) -> bool:
    """Like isinstance, without importing a package that the caller has not."""
    loaded = sys.modules.get(module)
    for name in types:  # noqa: SIM110 (any() would double the time of a small job's every column)
        if isinstance(value, getattr(loaded, name, ())):
            return True
    return False


def is_ready(array: Any, dimensions: int) -> bool:
    """Whether the extension can take `array` as it is."""
    return (
        type(array) is np.ndarray
        and array.ndim == dimensions
        and array.dtype in NATIVE_TYPES
        and array.strides[0] != 0
    )


def _is_missing(cell: Any) -> bool:
    if type(cell) in (str, float, int):
        return bool(cell != cell)
    pandas = sys.modules.get("pandas")
    if cell is None or (pandas is not None and cell is pandas.NA):
        return True
    is_scalar = isinstance(cell, numbers.Number | datetime.date | np.generic)
    return is_scalar and bool(cell != cell)


def text_of(cell: object) -> str:
    """A cell among text as a file would hold it. The extension calls this for all but a str."""
    if _is_missing(cell):
        return ""
    if is_instance(cell, "pandas", "Period"):
        cell = cell.start_time  # type: ignore[attr-defined]
    if isinstance(cell, datetime.date):
        return cell.isoformat().removesuffix("T00:00:00")
    if isinstance(cell, float | np.floating):
        return str(cell).removesuffix(".0")
    if isinstance(cell, bytes):
        return cell.decode(errors="surrogateescape")
    return str(cell)


def _days_in(name: str | None, cell: Any) -> float:
    if _is_missing(cell):
        return np.nan
    if not isinstance(cell, _DURATIONS):
        raise Error(f'column "{name}" holds durations, and also {cell!r}', "make it all one kind")
    day = np.timedelta64(1, "D") if isinstance(cell, np.timedelta64) else datetime.timedelta(1)
    return float(cell / day)


def _from_objects(name: str | None, cells: NDArray[np.object_]) -> Column:
    """Python's own objects are durations or numbers if all of them are, and otherwise text."""
    first = next((cell for cell in cells if not _is_missing(cell)), None)
    if isinstance(first, _DURATIONS):
        return Column(name, np.array([_days_in(name, cell) for cell in cells]))
    if not isinstance(first, numbers.Number | np.bool_):
        return Column(name, cells)
    types = set(map(type, cells))
    if types <= {float, np.float64, type(None)}:
        return Column(name, cells.astype(float))
    if types == {int}:
        with contextlib.suppress(OverflowError):
            return Column(name, cells.astype(np.int64))
    missing = np.array([_is_missing(cell) for cell in cells])
    filled = [0 if absent else cell for cell, absent in zip(cells, missing, strict=True)]
    values = np.array(filled)
    if values.dtype.kind == "O" and all(isinstance(cell, numbers.Number) for cell in filled):
        values = values.astype(float)
    return Column(name, values, missing) if values.dtype in NATIVE_TYPES else Column(name, cells)


def readable_numbers(array: NDArray[Any]) -> NDArray[Any]:
    """`array` itself, unless the library cannot step through it: it is broadcast, or odd."""
    if array.dtype.kind == "f" and array.dtype.itemsize not in (4, 8):
        return array.astype(float)
    if not array.dtype.isnative or (array.strides[0] == 0 and len(array) > 1):
        return np.array(array, array.dtype.newbyteorder("="), order="C")
    return array


def _from_dates(name: str | None, dates: NDArray[Any]) -> Column:
    if np.datetime_data(dates.dtype)[0] in ("Y", "M", "W", "generic"):
        dates = dates.astype("datetime64[D]")
    unit, count = np.datetime_data(dates.dtype)
    ticks_per_day = np.timedelta64(1, "D") / np.timedelta64(count, unit)  # type: ignore[call-overload]
    return Column(name, readable_numbers(dates).view(np.int64), ticks_per_day=float(ticks_per_day))


def _from_numpy(name: str | None, array: NDArray[Any]) -> Column:
    if array.ndim != 1:
        raise Error(f'column "{name}" has the shape {array.shape}, but needs one dimension')
    kind = array.dtype.kind
    if kind in "fiub":
        return Column(name, readable_numbers(array))
    if kind == "M":
        return _from_dates(name, array)
    if kind == "m":
        return Column(name, array / np.timedelta64(1, "D"))
    if kind in "OUST":
        return _from_objects(name, array.astype(object, copy=False))
    raise Error(
        f'column "{name}" holds {array.dtype}, which cannot be read',
        "convert it to real numbers, dates or text",
    )


def _from_pandas(name: str | None, array: Any) -> Column:
    pandas = sys.modules["pandas"]
    kinds = pandas.arrays
    if isinstance(array, kinds.ArrowExtensionArray):
        return column_of(name, array.__arrow_array__())
    if isinstance(array, pandas.Categorical):
        labels = array.categories.astype(object).to_numpy()
        return Column(name, array.codes, labels=labels, ordered=bool(array.ordered))
    if isinstance(array, kinds.IntegerArray | kinds.FloatingArray | kinds.BooleanArray):
        # Every public way to these two arrays copies them.
        return Column(name, array._data, np.ascontiguousarray(array._mask))
    if isinstance(array, kinds.PeriodArray):
        array = array.to_timestamp()
    if isinstance(array, kinds.DatetimeArray) and array.tz is not None:
        instants = _from_pandas(name, array.tz_convert(None))
        return instants._replace(local=lambda: _from_pandas(name, array.tz_localize(None)))
    return _from_numpy(name, np.asarray(array))


def is_zoned(dtype: object) -> bool:
    """Whether a type of polars' or pyarrow's is of dates in a time zone other than UTC."""
    return (getattr(dtype, "time_zone", None) or getattr(dtype, "tz", None)) not in (None, "UTC")


def is_enum(dtype: object) -> bool:
    """Whether a type is polars' kind of ordered categorical."""
    return type(dtype).__name__ == "Enum"


def local_clock(cells: Any) -> Any:
    """The library has no rules of time zones, so the column's own package applies them."""
    if is_instance(cells, "polars", "Series"):
        return cells.dt.replace_time_zone(None)
    return importlib.import_module("pyarrow.compute").local_timestamp(cells)


def stream_of(cells: Any) -> object:
    """The capsule of an object's Arrow stream."""
    # The argument is optional by the protocol, but early polars needs it and early DuckDB has none.
    polars = is_instance(cells, "polars", "DataFrame", "Series")
    return cells.__arrow_c_stream__(None) if polars else cells.__arrow_c_stream__()


def _from_arrow(name: str | None, cells: Any) -> Column:
    polars = is_instance(cells, "polars", "Series")
    dtype = cells.dtype if polars else getattr(cells, "type", None)
    local = (lambda: column_of(name, local_clock(cells))) if is_zoned(dtype) else None
    # In polars 1, only a frame's stream can hold dates, and it omits an Enum's order.
    stream = stream_of(cells.to_frame() if polars else cells)
    return Column(name, stream, local=local, ordered=is_enum(dtype))


def _refuse_old_package(cells: Any) -> None:
    package = type(cells).__module__.partition(".")[0]
    if package in _FIRST_WITH_STREAMS:
        raise Error(
            f"{package} {sys.modules[package].__version__} is too old to hand over its columns",
            f"pip install '{package}>={_FIRST_WITH_STREAMS[package]}'",
        )


def column_of(name: str | None, cells: Any) -> Column:
    """Describes anything that holds one column."""
    if is_ready(cells, 1):
        return Column(name, cells)
    if is_instance(cells, "pandas", "Series", "Index"):
        return _from_pandas(name, cells.array)
    if is_instance(cells, "pandas.api.extensions", "ExtensionArray"):
        return _from_pandas(name, cells)
    if is_instance(cells, "pyarrow", "Array"):
        cells = sys.modules["pyarrow"].chunked_array([cells])
    if hasattr(cells, "__arrow_c_stream__"):
        return _from_arrow(name, cells)
    _refuse_old_package(cells)
    if is_instance(cells, "numpy.ma", "MaskedArray"):
        mask = np.ascontiguousarray(np.ma.getmaskarray(cells))
        column = _from_numpy(name, cells.data)
        return column._replace(missing=mask if column.missing is None else mask | column.missing)
    # NumPy would turn a NaN among strings into the word "nan".
    if isinstance(cells, list | tuple):
        return _from_numpy(name, np.array(cells, object))
    return _from_numpy(name, np.asarray(cells))
