"""Dask as the host of a cluster source: see taut_cluster.h.

The library asks for one pass at a time. Each partition answers the request, and the replies are
merged in a tree. Nothing here knows what a pass computes. Dask is imported only once a caller has
handed over one of its frames.
"""

import logging
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from . import _core
from ._errors import Error
from ._options import Settings, settings_of
from ._tables import open_table

if TYPE_CHECKING:
    from ._model import Model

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


def _partitions(frame: Any, columns: list[str] | None) -> list[Any]:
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


def open_frame(frame: Any, threads: int | None) -> "_core.SourceHandle":
    """Opens a Dask DataFrame. Dask runs many tasks at once, so by default each has one thread."""
    settings = settings_of({"threads": threads or 1})

    def run(request: bytes, purpose: str, columns: list[str] | None) -> bytes:
        reply = _run_on(_partitions(frame, columns), request, settings)
        _logger.info("%s: request %d bytes, reply %d bytes", purpose, len(request), len(reply))
        return reply

    return _core.open_cluster(run)


def _predict_partition(partition: Any, model: "Model", options: Mapping[str, Any]) -> Any:
    return model._predict(partition, options, whole=False)


def predict(model: "Model", frame: Any, options: Mapping[str, Any]) -> Any:
    """Predictions as a lazy Dask Series or DataFrame, which stays on the workers."""
    from ._model import Model

    if "output" in options:
        raise Error(
            "predictions for a Dask DataFrame stay on the workers",
            "leave out output, and call .to_parquet() or .to_csv() on the answer",
        )
    options = {"threads": 1, **options}
    # Without rows, this finds the answer's type and any fault in the columns or options.
    meta = _predict_partition(frame._meta, model, options)
    return frame.map_partitions(_predict_partition, Model(model._model), options, meta=meta)
