"""The isolation forest."""

from collections.abc import Mapping
from math import ceil, log2
from typing import Any

import numpy as np

from plumbtree_reference.isolation import EULER_GAMMA
from plumbtree_reference.rules import Rules, Sampling

from .arrays import Floats, Matrix
from .growing import grow_tree, training
from .kernels.grower import Grower
from .prediction import row_major
from .sampling import draw_rows, member_key, tree_features
from .tree import Tree


def average_path_lengths(sizes: Any) -> Floats:
    """c(n) for each n."""
    n = np.asarray(sizes, np.float64)
    return np.where(
        n > 2, 2 * (np.log(np.maximum(n - 1, 1)) + EULER_GAMMA) - 2 * (n - 1) / n, n - 1
    )


def isolation_forest(
    X: Matrix,
    n_levels: Mapping[int, int],
    weights: Floats,
    sampling: Sampling,
    seed: int,
    members: range,
    threads: int = 1,
) -> list[Tree]:
    """Random trees whose values are path lengths. Only the rows that some tree draws are coded."""
    depth = ceil(log2(max(sampling.n_rows or len(weights), 2)))
    rules = Rules(criterion="isolation", splitter="random", max_features=1, max_depth=depth)
    samples = {}
    is_drawn = np.zeros(len(weights), bool)
    for index in members:
        bag = draw_rows(weights, sampling, member_key(seed, index))
        rows = np.flatnonzero(bag > 0)
        samples[index], is_drawn[rows] = (rows, bag[rows]), True
    drawn = np.flatnonzero(is_drawn)
    targets = np.zeros(len(drawn))

    def member(grower: Grower, index: int) -> Tree:
        key, (rows, row_weights) = member_key(seed, index), samples[index]
        bag = np.zeros(len(drawn))
        bag[np.searchsorted(drawn, rows)] = row_weights
        tree = grow_tree(grower, targets, bag, key, tree_features(X.shape[1], sampling, key))
        lengths = tree.depths + average_path_lengths(tree.n_node_samples)
        return tree.with_values(lengths[:, np.newaxis])

    with training(row_major(X)[drawn], n_levels, threads=threads) as table:
        return list(table.workshop.each(member, members, rules))


def anomaly_scores(mean_path_lengths: Floats, n: int) -> Floats:
    """s = 2^(−E h / c(n))."""
    if n <= 1:
        return np.full(len(mean_path_lengths), 0.5)
    return np.exp2(-mean_path_lengths / average_path_lengths(n))
