"""Shapley values of a sum of trees, for any matrix."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from threading import Event

import numpy as np

from .arrays import Floats, Matrix
from .blocks import CELLS_IN_BLOCK, as_floats, row_major
from .kernels.shapley import Game
from .tree import Tree

LANES = 4
MOST_ROWS = 512
VISITS_IN_CALL = 2**23
"""Rows times nodes. Between calls of the kernel, Ctrl-C is heard."""
VISITS_WORTH_A_THREAD = 100_000


@cache
def quadrature(n_features: int) -> tuple[Floats, Floats]:
    """Gauss–Legendre points and weights on [0, 1], exact for a path with this many features."""
    from scipy.special import roots_legendre

    points, weights = roots_legendre(max((n_features + 1) // 2, 1))
    return (points + 1) / 2, weights / 2


class Explainer:
    """Trees made ready to be explained."""

    def __init__(self, trees: Sequence[Tree], scales: Sequence[float], n_groups: int) -> None:
        width = trees[0].values.shape[1]
        self.expected = np.zeros(n_groups * width)
        self._sizes = [tree.node_count for tree in trees]
        self._games = []
        for t, (tree, scale) in enumerate(zip(trees, scales, strict=True)):
            game = Game(tree, np.unique(tree.feature, return_inverse=True)[1].astype(np.int32))
            first = t % n_groups * width
            points, weights = quadrature(game.most_features)
            self._games.append((game, first, points, scale * weights))
            self.expected[first : first + width] += scale * game.expected

    def shap_values(self, X: Matrix, threads: int = 1) -> Floats:
        """Rows by columns by outputs. Each row is one thread's work, so threads change no bit."""
        X, (n, n_features), n_outputs = row_major(X), X.shape, len(self.expected)
        result = np.empty((n, n_features, n_outputs))
        threads = max(min(threads, n * sum(self._sizes) // VISITS_WORTH_A_THREAD), 1)
        most = min(CELLS_IN_BLOCK // (n_features * n_outputs), VISITS_IN_CALL // max(self._sizes))
        step = _whole_lanes(max(min(most, MOST_ROWS, -(-n // threads)), 1))
        is_over = Event()

        def explain(first_row: int) -> None:
            rows = slice(first_row, first_row + step)
            block = as_floats(X[rows])
            columns = np.zeros((n_features, _whole_lanes(len(block))))
            columns[:, : len(block)] = block.T
            phi = np.zeros((n_features, n_outputs, columns.shape[1]))
            for game, first, points, weights in self._games:
                if is_over.is_set():
                    return
                game.add_to(phi, first, columns, points, weights)
            result[rows] = phi[:, :, : len(block)].transpose(2, 0, 1)

        with ThreadPoolExecutor(threads) as pool:
            try:
                list((pool.map if threads > 1 else map)(explain, range(0, n, step)))
            finally:
                is_over.set()
        return result


def _whole_lanes(n: int) -> int:
    return -(-n // LANES) * LANES


def explainer(trees: Sequence[Tree], scales: Sequence[float], n_groups: int) -> Explainer:
    """Prepare trees. Tree t adds to group t mod `n_groups` of the outputs."""
    return Explainer(trees, scales, n_groups)
