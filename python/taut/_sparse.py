"""A sparse matrix as a table and a formula, whose model has the matrix's own columns.

An encoder writes a category as a block of neighbouring columns, of which a row uses at most one.
Such a block is the term entry:block, of a row's one entry and the column that it is in. That holds
whether or not a level was dropped, or the columns were scaled.
"""

import itertools
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._columns import Column, column_of
from ._errors import warn_of
from ._matrices import numbered_names
from ._model import Fit
from ._options import settings_of
from ._tables import count_rows

# A narrower block is as quickly fitted dense.
_NARROWEST_BLOCK = 8


class Blocks(NamedTuple):
    """A matrix's columns, and the terms that stand for them."""

    columns: list[Column]
    terms: list[str]
    names: list[str]
    """The coefficient of each of the matrix's columns. A fit has none for one that is all 0."""
    rows: int

    def fit(self, target: Any, *, weights: Any, intercept: bool, **options: Any) -> Fit:
        """As fit_arrays."""
        vectors = {"y": target} if weights is None else {"y": target, "weights": weights}
        for name, cells in vectors.items():
            count_rows(name, cells, ("X", self.rows))
        columns = (*self.columns, *itertools.starmap(column_of, vectors.items()))
        formula = " + ".join([f"y ~ {intercept:d}", *self.terms])
        settings = settings_of({**options, "weights": None if weights is None else "weights"})
        handle = _core.fit(_core.open_columns(columns, self.rows), formula, settings)
        warn_of(_core.result_notes(handle))
        return Fit(handle)


def _block_bounds(by_rows: Any) -> list[int]:
    """Cuts the columns into the fewest runs in which no row has two entries."""
    columns = by_rows.indices
    before = np.roll(columns, 1)
    before[by_rows.indptr[:-1][np.diff(by_rows.indptr) > 0]] = -1
    nearest_rival = np.full(by_rows.shape[1], -1, columns.dtype)
    np.maximum.at(nearest_rival, columns, before)
    bounds = [0]
    for column, rival in enumerate(nearest_rival.tolist()):
        if rival >= bounds[-1]:
            bounds.append(column)
    return [*bounds, by_rows.shape[1]]


def _entries_and_codes(block: Any) -> tuple[NDArray[np.float64], NDArray[np.int32]]:
    """A row without an entry gets 0 in a column that is in use, so that it adds no level."""
    cells = block.tocoo()
    entries = np.zeros(block.shape[0])
    codes = np.full(block.shape[0], cells.col[0] if cells.nnz else 0, np.int32)
    entries[cells.row] = cells.data
    codes[cells.row] = cells.col
    return entries, codes


def blocks_of(matrix: Any) -> Blocks | None:
    """None if the matrix has no block that is worth keeping sparse."""
    by_rows = matrix.tocsr(copy=True)
    by_rows.sum_duplicates()
    by_rows.eliminate_zeros()
    runs = list(itertools.pairwise(_block_bounds(by_rows)))
    if all(end - start < _NARROWEST_BLOCK for start, end in runs):
        return None
    by_columns = by_rows.tocsc()
    rows, width = matrix.shape
    labels = numbered_names(width)
    blocks = Blocks([Column("one", np.ones(rows))], [], [], rows)
    for number, (start, end) in enumerate(runs, 1):
        own, cells = labels[start:end], by_columns[:, start:end]
        if len(own) < _NARROWEST_BLOCK:
            # A plain x would go before the interactions, and the order decides what is aliased.
            terms = names = [f"one:{label}" for label in own]
            blocks.columns.append(Column(tuple(own), cells.astype(float).toarray()))
        else:
            entries, codes = _entries_and_codes(cells)
            terms = [f"entry{number}:block{number}"]
            names = [f"{terms[0]}[{label}]" for label in own]
            factor = Column(f"block{number}", codes, labels=np.array(own, object), ordered=True)
            blocks.columns.extend([Column(f"entry{number}", entries), factor])
        blocks.terms.extend(terms)
        blocks.names.extend(names)
    return blocks
