"""The isolation forest."""

from collections.abc import Mapping
from math import ceil, log2
from typing import Any

import numpy as np

from plumbtree_reference.isolation import EULER_GAMMA
from plumbtree_reference.rules import Rules, Sampling

from .arrays import Floats, Matrix
from .growing import training
from .kernels.grower import Grower
from .parts import Part
from .sampling import drawn_rows, member_key, tree_features
from .tree import Tree

ROWS_WORTH_THREADS = 1024
"""A tree on fewer is grown sooner than threads can pass the GIL."""


def average_path_lengths(sizes: Any) -> Floats:
    """c(n) for each n."""
    n = np.maximum(sizes, 1.0)
    harmonic = np.log(np.maximum(n - 1, 1)) + EULER_GAMMA
    lengths: Floats = np.where(n > 2, 2 * harmonic - 2 * (n - 1) / n, n - 1)
    return lengths


def isolation_forest(
    X: Matrix,
    n_levels: Mapping[int, int],
    weights: Floats,
    sampling: Sampling,
    seed: int,
    members: range,
    threads: int = 1,
) -> list[Tree]:
    """Random trees whose values are path lengths. Each takes time by its sample, not the table."""
    size = sampling.n_rows or len(weights)
    depth = ceil(log2(max(size, 2)))
    rules = Rules(criterion="isolation", splitter="random", max_features=1, max_depth=depth)
    targets, path_lengths = np.zeros(len(weights)), average_path_lengths(np.arange(size + 1))

    def member(grower: Grower, index: int) -> Tree:
        key = member_key(seed, index)
        bag, rows = drawn_rows(weights, sampling, key)
        grower.grow(targets, bag, key, tree_features(X.shape[1], sampling, key), part=Part(rows))
        tree = grower.sapling.harvest()
        tree.values[:, 0] = tree.depths + path_lengths[tree.n_node_samples]
        return tree

    with training(X, n_levels, threads=threads if size >= ROWS_WORTH_THREADS else 1) as table:
        return list(table.workshop.each(member, members, rules))


def anomaly_scores(mean_path_lengths: Floats, n: int) -> Floats:
    """s = 2^(−E h / c(n))."""
    if n <= 1:
        return np.full(len(mean_path_lengths), 0.5)
    return np.exp2(-mean_path_lengths / average_path_lengths(n))
