"""Record batches for the library to read, from Parquet or from Dask."""

from collections.abc import Iterator
from typing import Any

import pyarrow as pa


class Batches:
    """What the extension makes an Arrow stream of. It reads nothing until it is asked."""

    def __init__(self, batches: Iterator[Any]) -> None:
        self._batches = batches
        self._ahead: Any = None

    def schema(self) -> object:
        """A capsule of the batches' schema."""
        self._ahead = self._ahead or next(self._batches, None)
        return (self._ahead.schema if self._ahead else pa.schema([])).__arrow_c_schema__()

    def next(self) -> object:
        """A capsule of the next batch, or None."""
        batch, self._ahead = self._ahead or next(self._batches, None), None
        return batch.__arrow_c_array__()[1] if batch else None
