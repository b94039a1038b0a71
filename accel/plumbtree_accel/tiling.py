"""Recasts small binary trees as tests on bytes, for the kernel that predicts tiles of rows.

A row's value is ranked among the cuts that the trees make in its column. Tables turn that rank
into bytes, one in each of the column's planes. A plane serves 254 thresholds, or holds a bit for
each of 8 categorical splits. All tests have one form: go right if (byte & mask) − first < span.

A row's place in a tree is a byte too, its slot. It starts at 0, stays as it is if the row goes
left, and becomes k if the row goes right at the tree's kth test.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from plumbtree_reference.tree import LEFT

from .arrays import Floats, Indices
from .kernels.tiles import Tiles
from .tree import Tree

TEST = np.dtype(
    [
        ("plane", np.int32),
        ("mask", np.uint8),
        ("first", np.uint8),
        ("span", np.uint8),
        ("slot", np.uint8),
    ]
)
MOST_LEAVES = 256
CUTS_IN_PLANE = 254
GAP = 255
COLUMNS_FOR_A_TREE = 8

type Records = NDArray[np.void]


def can_tile(trees: Sequence[Tree]) -> bool:
    """Whether every tree is binary, and has few enough leaves to number with a byte."""
    return all(t.node_count < 2 * MOST_LEAVES and not t.spreads for t in trees)


def shares_columns(trees: Sequence[Tree]) -> bool:
    """Whether the trees test the same columns often enough to pay for ranking them."""
    columns = np.unique(np.concatenate([tree.feature for tree in trees]))
    return len(columns) <= COLUMNS_FOR_A_TREE * len(trees)


def tiled(trees: Sequence[Tree], scales: Sequence[float], n_groups: int) -> Tiles:
    """The trees in the kernel's form. A tree's tests keep its order: parents come first."""
    sizes, n_listed = [tree.node_count for tree in trees], [len(tree.levels) for tree in trees]
    nodes = np.frombuffer(bytearray().join(tree.nodes.data for tree in trees), trees[0].nodes.dtype)
    nodes["first_level"] += np.repeat(np.cumsum(n_listed) - n_listed, sizes).astype(np.int32)
    levels = np.concatenate([tree.levels for tree in trees])
    firsts = np.cumsum(sizes) - sizes
    inner = np.flatnonzero(nodes["feature"] >= 0)
    first_tests = np.searchsorted(inner, firsts)
    tree_of = np.repeat(np.arange(len(trees)), sizes)
    lefts = firsts[tree_of[inner]] + nodes["first_child"][inner]
    slots = slots_of(len(nodes), inner, lefts, np.arange(len(inner)) - first_tests[tree_of[inner]])
    leaves, nodes = np.flatnonzero(nodes["feature"] < 0), nodes[inner]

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
    tests["slot"] = slots[inner]

    first_leaves = firsts - first_tests
    values = np.concatenate([tree.values for tree in trees])[leaves]
    answers = np.empty(values.T.shape)
    places = first_leaves[tree_of[leaves]] + slots[leaves]
    answers[:, places] = values.T * np.take(scales, tree_of[leaves])
    return Tiles(features, tests, np.diff(first_tests, append=len(tests)), answers, n_groups)


def slots_of(n_nodes: int, inner: Indices, lefts: Indices, n_earlier: Indices) -> Indices:
    """Each node's slot, given each test's node, its left child, and its tree's tests before it."""
    slots, heirs = np.zeros(n_nodes, np.intp), np.arange(n_nodes)
    slots[lefts + 1], heirs[lefts] = n_earlier + 1, inner
    # Each pass doubles how far up a chain of left children `heirs` points.
    for _ in range((MOST_LEAVES - 1).bit_length()):
        heirs = heirs[heirs]
    return slots[heirs]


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
