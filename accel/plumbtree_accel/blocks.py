"""Hands any matrix to the kernels in blocks of rows, so that converting it takes little memory."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .arrays import THIN, Matrix

CELLS_IN_BLOCK = 2**19
COLUMNS_FOR_A_WALK = 500
"""Writing out so many cells takes as long as one walk down a tree that looks its cells up."""
MOST_WRITTEN = 2**15
"""A sparse row of more columns is not written out, however many trees will read it."""


def is_thin(X: Matrix, n_trees: int = 1) -> bool:
    """Whether a matrix is so sparse and wide that looking cells up beats writing them all out."""
    if isinstance(X, np.ndarray) or X.shape[1] < min(COLUMNS_FOR_A_WALK * n_trees, MOST_WRITTEN):
        return False
    return bool(X.nnz * THIN < X.shape[0] * X.shape[1])


def is_readable(X: Matrix) -> bool:
    """Whether the kernels can read a matrix where it is."""
    return isinstance(X, np.ndarray) and X.dtype in (np.float64, np.float32)


def as_floats(block: Matrix) -> NDArray[Any]:
    """A dense block as the kernels read it. An array of doubles or floats is not copied."""
    dense: NDArray[Any] = block if isinstance(block, np.ndarray) else block.toarray()
    return dense if is_readable(dense) else dense.astype(np.float64)


def as_block(block: Matrix, thin: bool) -> Matrix:
    """The same, or for a thin matrix a copy with doubles and ascending 32-bit indices."""
    if not thin:
        return as_floats(block)
    block = block.astype(np.float64)
    block.sum_duplicates()
    block.indices, block.indptr = block.indices.astype(np.int32), block.indptr.astype(np.int32)
    return block


def rows_in_block(X: Matrix, thin: bool) -> int:
    """How many rows to take at a time."""
    cells_in_row = X.nnz // X.shape[0] + 1 if thin else X.shape[1]
    return max(CELLS_IN_BLOCK // int(cells_in_row), 1)


def row_major(X: Matrix) -> Matrix:
    """The matrix in a form that gives up its rows cheaply."""
    return X if isinstance(X, np.ndarray) else X.tocsr()


def blocks_of(X: Matrix, thin: bool = False) -> Iterator[Matrix]:
    """All the rows, block by block."""
    X, step = row_major(X), rows_in_block(X, thin)
    return (as_block(X[first : first + step], thin) for first in range(0, X.shape[0] or 1, step))
