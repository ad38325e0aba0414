"""Dask as the host of a cluster source: see taut_cluster.h.

The library asks for one pass at a time. Each partition answers the request, and the replies are
merged in a tree. Nothing here knows what a pass computes. For a job that needs rows side by side,
it asks for the partitions themselves. Dask is imported only once a caller has handed over one of
its frames.
"""

import functools
import logging
import threading
from collections.abc import Container, Iterator
from typing import TYPE_CHECKING, Any

from . import _core
from ._dask_rows import Fingerprint, fingerprint, record_batch, unchanged
from ._errors import Error
from ._options import Settings, settings_of
from ._tables import open_table, pandas_columns

if TYPE_CHECKING:
    from ._batches import Batches

_logger = logging.getLogger("taut.dask")

_REPLIES_PER_MERGE = 8


def answer(request: bytes, partition: Any, index: int, settings: Settings) -> bytes:
    """A worker's task: runs a pass over one partition."""
    return bytes(_core.cluster_answer(request, open_table(partition), index, settings))


def merge(request: bytes, *replies: bytes) -> bytes:
    """A worker's task: merges the replies of neighbouring partitions."""
    return bytes(_core.cluster_merge(request, replies))


def _cuts_by_size(step: Any) -> bool:
    """Whether a step of a frame's making would cut fewer columns in other places."""
    return type(step).__name__.startswith("Repartition") and (
        "partition_size" in step._parameters and step.operand("partition_size") is not None
    )


def _partitions(frame: Any, columns: Container[str] | None) -> list[Any]:
    """The partitions as tasks that load only `columns`."""
    if columns is not None and not any(map(_cuts_by_size, frame.expr.walk())):
        frame = frame[[label for label in frame.columns if str(label) in columns]]
    # Dask's full optimiser joins partitions when few columns are read, and every pass must see
    # the same ones. Simplifying is the step that tells a reader which columns to skip.
    return list(frame.simplify().to_delayed(optimize_graph=False))


def _run_on(partitions: list[Any], request: bytes, settings: Settings) -> bytes:
    from dask.delayed import delayed

    shared = delayed(request, pure=False)
    replies = [
        delayed(answer, pure=False)(shared, partition, index, settings)
        for index, partition in enumerate(partitions)
    ]
    while len(replies) > 1:
        replies = [
            delayed(merge, pure=False)(shared, *replies[first : first + _REPLIES_PER_MERGE])
            for first in range(0, len(replies), _REPLIES_PER_MERGE)
        ]
    reply: bytes = replies[0].compute()
    return reply


class Host:
    """The counterpart of taut_cluster: the extension calls `run`, and the host itself to read."""

    def __init__(self, frame: Any, threads: int | None) -> None:
        from dask.base import get_scheduler

        self._frame = frame
        # Dask runs many tasks at once, so by default each has one thread.
        self._settings = settings_of({"threads": threads or 1})
        # The library's own threads read too, and would not see a client that is current in this.
        self._scheduler = get_scheduler(collections=[frame])  # type: ignore[no-untyped-call]
        self._tasks = functools.cache(lambda names: _partitions(frame, names))
        self._lock = threading.Lock()
        self._prints: list[Fingerprint] = []

    def run(self, request: bytes, purpose: str, columns: list[str] | None) -> bytes:
        """The merged reply of all partitions."""
        reply = _run_on(_partitions(self._frame, columns), request, self._settings)
        _logger.info("%s: request %d bytes, reply %d bytes", purpose, len(request), len(reply))
        return reply

    def __call__(self, part: int, columns: list[tuple[int, bool]]) -> "Batches":
        """One partition's columns, each a number and whether to give dates by the local clock."""
        from ._batches import Batches

        return Batches(self._batches(part, columns))

    def _batches(self, part: int, columns: list[tuple[int, bool]]) -> Iterator[Any]:
        try:
            batch = self._fetch(part, columns)
        except Error:
            raise
        except Exception as error:  # which could not leave one of the library's threads
            raise Error(f"partition {part} could not be loaded: {error!r}") from error
        _logger.info("partition %d: %d bytes to the driver", part, batch.nbytes)
        yield batch

    def _fetch(self, part: int, columns: list[tuple[int, bool]]) -> Any:
        from dask.base import compute
        from dask.delayed import delayed

        names = [column.name for column in pandas_columns(self._frame._meta)]
        named = [(names[index], local) for index, local in columns]
        with self._lock:
            if not self._prints:
                prints = map(delayed(fingerprint, pure=False), self._tasks(None))
                self._prints = list(compute(*prints, scheduler=self._scheduler))  # type: ignore[no-untyped-call]
            partition = self._tasks(tuple(name for name, _ in named))[part]
        checked = delayed(unchanged, pure=False)(partition, part, self._prints[part])
        return delayed(record_batch, pure=False)(checked, named).compute(scheduler=self._scheduler)
