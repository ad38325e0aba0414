"""Dask as the host of a cluster source: see taut_cluster.h.

The library asks for one pass at a time. Each partition answers the request, and the replies are
merged in a tree. Nothing here knows what a pass computes. For a job that needs rows side by side,
it asks for the partitions themselves. Dask is imported only once a caller has handed over one of
its frames.
"""

import functools
import logging
import threading
from collections.abc import Container, Iterator, Mapping
from typing import TYPE_CHECKING, Any

from . import _core
from ._dask_rows import Fingerprint, changed, fingerprint, record_batch, row_hashes, unchanged
from ._errors import Error
from ._options import Settings, settings_of
from ._tables import open_table, pandas_columns

if TYPE_CHECKING:
    from ._model import Model
    from ._row_groups import Batches

_logger = logging.getLogger("taut.dask")

_REPLIES_PER_MERGE = 8
_HASH = "taut row hash"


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
        from ._row_groups import Batches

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


def _predict_partition(partition: Any, model: "Model", options: Mapping[str, Any]) -> Any:
    from ._applying import for_each_row

    return for_each_row(model, partition, options, whole=False)


def _with_hashes(partition: Any) -> Any:
    return partition.assign(**{_HASH: row_hashes(partition)})


def _predict_by_hash(partition: Any, model: "Model", options: Mapping[str, Any]) -> Any:
    return _predict_partition(partition, model, options).set_axis(partition[_HASH])


def _join(*pieces: Any) -> Any:
    import pandas as pd

    joined = pd.concat(pieces).sort_index()
    alike = joined[joined.index.duplicated(keep=False)]
    if (alike.groupby(level=0).nunique(dropna=False) > 1).any(axis=None):
        raise Error("two different rows have one hash", "add any column, and predict again")
    return joined


def _look_up(partition: Any, predictions: Any) -> Any:
    own, known = row_hashes(partition), predictions.index.to_numpy()
    places = known.searchsorted(own)
    if (places == len(known)).any() or (known[places] != own).any():
        raise changed("the table")
    return predictions.iloc[places].set_axis(partition.index)


def _predict_by_series(frame: Any, series: str, model: "Model", options: Mapping[str, Any]) -> Any:
    """A task that predicts each series in one partition, and indexes the whole by row hashes."""
    from dask.delayed import delayed

    # Any of the series' columns keep each one together.
    keys = [label for label in frame.columns if str(label) in series.split(",")]
    hashed = frame.map_partitions(_with_hashes, meta=_with_hashes(frame._meta))
    # Dask's other ways to shuffle each suit only some schedulers, or only some columns.
    together = (
        hashed.shuffle(keys, shuffle_method="tasks") if keys else hashed.repartition(npartitions=1)
    )
    predict_part = delayed(_predict_by_hash, pure=False)
    pieces = (predict_part(partition, model, options) for partition in together.to_delayed())
    return delayed(_join, pure=False)(*pieces)


def predict(model: "Model", frame: Any, options: Mapping[str, Any]) -> Any:
    """Predictions as a lazy Dask Series or DataFrame, which stays on the workers."""
    from ._model import Model

    if "output" in options:
        raise Error(
            "predictions for a Dask DataFrame stay on the workers",
            "leave out output, and call .to_parquet() or .to_csv() on the answer",
        )
    model, options = Model(model._model), {"threads": 1, **options}
    # Without rows, this finds the answer's type and any fault in the columns or options.
    meta = _predict_partition(frame._meta, model, options)
    saved = model.to_dict()
    if not saved.get("time"):  # which a model records only if it has lags
        return frame.map_partitions(_predict_partition, model, options, meta=meta)
    # Shuffled back instead, they would be joined to `frame` by its index, which may repeat.
    predictions = _predict_by_series(frame, saved.get("series") or "", model, options)
    return frame.map_partitions(_look_up, predictions, meta=meta)
