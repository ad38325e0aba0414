"""Matrices, as columns that the library reads in place."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ._columns import Column, column_of, is_instance, is_ready
from ._errors import Error


def as_matrix(cells: Any) -> np.ndarray[Any, Any]:
    """`cells` with a row for each observation. One dimension is a single feature."""
    if is_instance(cells, "scipy.sparse", "sparray", "spmatrix"):
        raise Error(
            "X is a sparse matrix, which cannot be read",
            "call .toarray(), or fit a formula on the categories themselves",
        )
    try:
        matrix: np.ndarray[Any, Any] = np.asanyarray(cells)
    except ValueError as error:
        raise Error(f"X is not a matrix: {error}") from None
    if matrix.ndim not in (1, 2):
        raise Error(f"X has the shape {matrix.shape}, but needs one or two dimensions")
    matrix = matrix.view(np.ndarray) if isinstance(matrix, np.matrix) else matrix
    return matrix[:, np.newaxis] if matrix.ndim == 1 else matrix


def numbered_names(count: int) -> list[str]:
    """What the library calls the columns of a matrix."""
    return [f"x{index + 1}" for index in range(count)]


def matrix_columns(matrix: np.ndarray[Any, Any], names: Sequence[str] | None) -> list[Column]:
    """The columns of a matrix. Without names, the library calls them x1, x2, ..."""
    width = matrix.shape[1]
    if names is not None and len(names) != width:
        raise Error(f"X has {width} column(s), but needs {len(names)}")
    if is_ready(matrix, 2):
        return [Column(None if names is None else tuple(names), matrix)]
    names = numbered_names(width) if names is None else names
    return [column_of(name, matrix[:, index]) for index, name in enumerate(names)]
