"""Recasts small binary trees as tests on bytes, for the kernel that predicts tiles of rows.

A row's value is ranked among the cuts that the trees make in its column. Tables turn that rank
into bytes, one in each of the column's planes. A plane serves 254 thresholds, or holds a bit for
each of 8 categorical splits. All tests have one form: go right if (byte & mask) − first < span.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from plumbtree_reference.tree import LEFT, SPREAD

from .arrays import Floats
from .kernels.tiles import Tiles
from .tree import Tree

TEST = np.dtype(
    [
        ("plane", np.int32),
        ("mask", np.uint8),
        ("first", np.uint8),
        ("span", np.uint8),
        ("node", np.uint8),
        ("step", np.int32),
    ]
)
MOST_NODES = 255
CUTS_IN_PLANE = 254
GAP = 255

Records = NDArray[np.void]


def can_tile(trees: Sequence[Tree]) -> bool:
    """Whether every tree is binary, and has few enough nodes to number with a byte."""
    return all(t.node_count <= MOST_NODES and t.nodes["missing"][0] != SPREAD for t in trees)


def tiled(trees: Sequence[Tree], scales: Sequence[float], n_groups: int) -> Tiles:
    """The trees in the kernel's form. A tree's tests keep its order: parents come first."""
    sizes, n_listed = [tree.node_count for tree in trees], [len(tree.levels) for tree in trees]
    nodes = np.frombuffer(bytearray().join(tree.nodes.data for tree in trees), trees[0].nodes.dtype)
    nodes["first_level"] += np.repeat(np.cumsum(n_listed) - n_listed, sizes).astype(np.int32)
    levels = np.concatenate([tree.levels for tree in trees])
    firsts = np.cumsum(sizes) - sizes
    inner = np.flatnonzero(nodes["feature"] >= 0)
    numbers, nodes = inner - np.repeat(firsts, sizes)[inner], nodes[inner]

    tests = np.zeros(len(inner), TEST)
    features, n_planes = [], 0
    by_column = np.argsort(nodes["feature"])
    columns, starts = np.unique(nodes["feature"][by_column], return_index=True)
    for column, these in zip(columns, np.split(by_column, starts)[1:], strict=True):
        splits = nodes[these]
        cuts, tables, own = (
            level_tests(splits, levels) if splits["n_levels"][0] else threshold_tests(splits)
        )
        own["plane"] += n_planes
        tests[these] = own
        features.append((int(column), cuts, tables))
        n_planes += len(tables)
    tests["node"], tests["step"] = numbers, nodes["first_child"] - numbers

    each_tree = np.split(tests, np.searchsorted(inner, firsts[1:]))
    answers = [np.multiply(t.values.T, s, order="C") for t, s in zip(trees, scales, strict=True)]
    return Tiles(features, list(zip(each_tree, answers, strict=True)), n_groups)


def threshold_tests(splits: Records) -> tuple[Floats, NDArray[Any], Records]:
    """A numeric column's cuts, its tables, and the test for each split."""
    cuts, ranks = np.unique(splits["threshold"], return_inverse=True)
    lowest = np.arange(0, len(cuts), CUTS_IN_PLANE)[:, np.newaxis]
    tables = np.clip(np.arange(len(cuts) + 2) - lowest, 0, CUTS_IN_PLANE).astype(np.uint8)
    tables[:, -1] = GAP
    tests = np.zeros(len(splits), TEST)
    tests["plane"], tests["mask"] = ranks // CUTS_IN_PLANE, 255
    tests["first"] = first = ranks % CUTS_IN_PLANE + 1
    tests["span"] = GAP - first + (splits["missing"] != LEFT)
    return cuts, tables, tests


def level_tests(splits: Records, levels: NDArray[np.int32]) -> tuple[Floats, NDArray[Any], Records]:
    """The same for a categorical column. Cuts on both sides of each listed level single it out."""
    counts = splits["n_levels"]
    split_of = np.repeat(np.arange(len(splits)), counts)
    offsets = np.repeat(splits["first_level"] - (np.cumsum(counts) - counts), counts)
    listed = levels[np.arange(len(split_of)) + offsets]
    cuts = np.union1d(listed - 0.5, listed + 0.5)
    tables = np.zeros((-(-len(splits) // 8), len(cuts) + 2), np.uint8)
    bits = (1 << split_of % 8).astype(np.uint8)
    np.bitwise_or.at(tables, (split_of // 8, np.searchsorted(cuts, listed)), bits)
    tests = np.zeros(len(splits), TEST)
    tests["plane"], tests["mask"] = np.arange(len(splits)) // 8, 1 << np.arange(len(splits)) % 8
    # The listed levels go right if the gaps go left; otherwise all else does.
    tests["first"], tests["span"] = np.where(splits["missing"] == LEFT, tests["mask"], 0), 1
    return cuts, tables, tests
