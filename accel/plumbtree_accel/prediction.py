"""Predictions, leaves and paths, for any matrix."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import Any

import numpy as np

from .arrays import Floats, Indices, Matrix
from .blocks import as_block, blocks_of, is_readable, is_thin, row_major, rows_in_block
from .kernels.inspection import paths_to
from .kernels.routing import Routes
from .kernels.tiles import Tiles
from .tiling import can_tile, shares_columns, tiled
from .tree import Tree

ROWS_WORTH_TILING, TREES_WORTH_TILING = 256, 8
WALKS_WORTH_A_THREAD, TILED_WORTH_A_THREAD = 40_000, 200_000
WALKS_IN_BLOCK = 2**23
"""Between blocks, Ctrl-C is heard."""


class Predictor:
    """Trees made ready to predict."""

    def __init__(self, trees: Sequence[Tree], scales: Sequence[float], n_groups: int) -> None:
        self._routes = Routes(trees, scales, n_groups)
        self._ensemble = trees, scales, n_groups
        self._n_trees, self._n_outputs = len(trees), n_groups * trees[0].values.shape[1]

    @cached_property
    def _for_batches(self) -> Routes | Tiles:
        trees = self._ensemble[0]
        return tiled(*self._ensemble) if can_tile(trees) and shares_columns(trees) else self._routes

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
        worth = WALKS_WORTH_A_THREAD if kernel is self._routes else TILED_WORTH_A_THREAD
        threads = max(min(threads, n * self._n_trees // worth), 1)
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
