"""Predictions for a Dask DataFrame, which are made on the workers and stay there."""

from collections.abc import Mapping
from typing import Any

from ._applying import for_each_row
from ._dask_rows import changed, row_hashes
from ._errors import Error
from ._model import Model
from ._options import settings_of

_HASH = "taut row hash"


def _predict_partition(partition: Any, model: Model, options: Mapping[str, Any]) -> Any:
    return for_each_row(model, partition, options, whole=False)


def _with_hashes(partition: Any) -> Any:
    return partition.assign(**{_HASH: row_hashes(partition)})


def _predict_by_hash(partition: Any, model: Model, options: Mapping[str, Any]) -> Any:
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


def _predict_by_series(frame: Any, series: str, model: Model, options: Mapping[str, Any]) -> Any:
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


def predict(model: Model, frame: Any, options: Mapping[str, Any]) -> Any:
    """Predictions as a lazy Dask Series or DataFrame, which stays on the workers."""
    if "output" in options:
        raise Error(
            "predictions for a Dask DataFrame stay on the workers",
            "leave out output, and call .to_parquet() or .to_csv() on the answer",
        )
    model, options = Model(model._model), {"threads": 1, **options}
    # Without rows, this finds the answer's type and any fault in the columns or options.
    meta = _predict_partition(frame._meta, model, options)
    saved = model._saved
    if not saved.get("time"):  # which a model records only if it has lags
        return frame.map_partitions(_predict_partition, model, options, meta=meta)
    # Shuffled back instead, they would be joined to `frame` by its index, which may repeat.
    series = str(dict(settings_of(options)).get("series") or saved.get("series") or "")
    predictions = _predict_by_series(frame, series, model, options)
    return frame.map_partitions(_look_up, predictions, meta=meta)
