"""Predictions, leaves and paths, for any matrix."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .arrays import THIN, Floats, Indices, Matrix
from .kernels.inspection import paths_to
from .kernels.routing import Routes
from .kernels.tiles import Tiles
from .tiling import can_tile, tiled
from .tree import Tree

CELLS_IN_BLOCK = 2**19
"""Rows are taken in blocks, so that converting them or making them dense takes little memory."""
COLUMNS_FOR_A_WALK, MOST_WRITTEN = 500, 2**15
ROWS_WORTH_TILING, TREES_WORTH_TILING = 256, 8
WALKS_WORTH_A_THREAD = 200_000
WALKS_IN_BLOCK = 2**23
"""Between blocks, Ctrl-C is heard."""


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


class Predictor:
    """Trees made ready to predict."""

    def __init__(self, trees: Sequence[Tree], scales: Sequence[float], n_groups: int) -> None:
        self._routes = Routes(trees, scales, n_groups)
        self._ensemble = trees, scales, n_groups
        self._n_trees, self._n_outputs = len(trees), n_groups * trees[0].values.shape[1]

    @cached_property
    def _for_batches(self) -> Routes | Tiles:
        return tiled(*self._ensemble) if can_tile(self._ensemble[0]) else self._routes

    def total(
        self, X: Matrix, start: Floats | None = None, rows: Indices | None = None, threads: int = 1
    ) -> Floats:
        """start + Σ_t scale_t · f_t(x). Each row is one thread's work, so threads change no bit."""
        X, n = row_major(X), X.shape[0] if rows is None else len(rows)
        totals = np.empty((n, self._n_outputs))
        totals[:] = 0.0 if start is None else start
        thin = is_thin(X, self._n_trees)
        is_batch = not thin and n >= ROWS_WORTH_TILING and self._n_trees >= TREES_WORTH_TILING
        kernel = self._for_batches if is_batch else self._routes
        threads = max(min(threads, n * self._n_trees // WALKS_WORTH_A_THREAD), 1)
        most = WALKS_IN_BLOCK // self._n_trees
        if rows is not None or not is_readable(X):
            most = min(most, rows_in_block(X, thin))
        n_blocks = -(-n // (max(most, 1) * threads)) * threads

        def add(block: int) -> None:
            part = slice(n * block // n_blocks, n * (block + 1) // n_blocks)
            some = X[rows[part]] if rows is not None else X[part] if n_blocks > 1 else X
            kernel.add_to(totals[part], as_block(some, thin))

        if threads == 1:
            for block in range(n_blocks):
                add(block)
        else:
            with ThreadPoolExecutor(threads) as pool:
                list(pool.map(add, range(n_blocks)))
        return totals


def predictor(
    trees: Sequence[Tree], scales: Sequence[float] | None = None, n_groups: int = 1
) -> Predictor:
    """Prepare trees. Tree t adds to group t mod `n_groups` of the outputs."""
    return Predictor(trees, [1.0] * len(trees) if scales is None else scales, n_groups)


def apply(tree: Tree, X: Matrix) -> Indices:
    """The node where each row ends."""
    routes = Routes([tree], [1.0], 1)
    blocks = [X] if is_readable(X) else blocks_of(X, is_thin(X))
    return np.concatenate([routes.ends(block) for block in blocks], dtype=np.intp)


def decision_path(tree: Tree, X: Matrix) -> Any:
    """The fraction of each row that reaches each node, as a CSR matrix."""
    from scipy import sparse

    if tree.spreads:
        routes = Routes([tree], [1.0], 1)
        parts = zip(*(routes.paths(block) for block in blocks_of(X, is_thin(X))), strict=True)
        lengths, nodes, fractions = (np.concatenate(part) for part in parts)
    else:
        lengths, nodes = paths_to(apply(tree, X), tree.nodes)
        fractions = np.ones(len(nodes))
    starts = np.concatenate([[0], np.cumsum(lengths)])
    paths = sparse.csr_matrix((fractions, nodes, starts), shape=(X.shape[0], tree.node_count))
    paths.sort_indices()
    return paths
