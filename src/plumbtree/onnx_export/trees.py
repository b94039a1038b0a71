"""Trees as ONNX operators."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from math import inf, nextafter
from typing import Any

import numpy as np

from plumbtree_accel.arrays import Floats
from plumbtree_accel.tree import Tree
from plumbtree_reference.tree import LEFT

from .graph import ML, Graph, refusal

AT_MOST, IS_MEMBER = 0, 6
MOST_DEPTH = 10_000
"""onnxruntime reads a tree recursively, and a much deeper one overflows its stack."""
MOST_NODES = 40_000_000
"""At about 50 bytes each, more would pass the 2 GiB that an ONNX message can hold."""


def binary_sum(graph: Graph, X: str, trees: Sequence[Tree], targets: Sequence[int], n: int) -> str:
    """Rows by n sums of CART trees. A tree's outputs go to its target and those that follow.

    A leaf of `TreeEnsemble` has one value, so a tree is written once for each of its outputs.
    """
    if (depth := max(tree.max_depth for tree in trees)) > MOST_DEPTH:
        raise refusal(f"a tree is {depth:,} deep, and the limit is {MOST_DEPTH:,}")
    if (size := sum(tree.values.size for tree in trees)) > MOST_NODES:
        raise refusal(f"it has {size:,} nodes times outputs, and the limit is {MOST_NODES:,}")
    parts: dict[str, list[Any]] = defaultdict(list)
    n_inner = n_leaves = 0
    for tree, target in zip(trees, targets, strict=True):
        splits, values = _splits(tree), tree.values[tree.is_leaf]
        for k in range(values.shape[1]):
            own = splits | {
                "tree_roots": [n_inner],
                "leaf_weights": values[:, k],
                "leaf_targetids": np.full(len(values), target + k),
            }
            for side in ("true", "false"):
                offsets = np.where(splits[f"nodes_{side}leafs"], n_leaves, n_inner)
                own[f"nodes_{side}nodeids"] = splits[f"nodes_{side}nodeids"] + offsets
            for name, part in own.items():
                parts[name].append(part)
            n_inner, n_leaves = n_inner + len(splits["nodes_modes"]), n_leaves + len(values)
    arrays = {name: np.concatenate(part) for name, part in parts.items()}
    attributes = {
        name: array if array.dtype in (np.float64, np.uint8) else array.astype(np.int64).tolist()
        for name, array in arrays.items()
        if len(array)
    }
    return graph("TreeEnsemble", X, domain=ML, n_targets=n, **attributes)


def _splits(tree: Tree) -> dict[str, Any]:
    """The attributes of a tree's splits, with splits and leaves each numbered from 0."""
    is_leaf = tree.is_leaf
    numbers = np.where(is_leaf, is_leaf.cumsum(), (~is_leaf).cumsum()) - 1
    nodes = tree.nodes[~is_leaf]
    if len(nodes):
        # The test is true on the left for a number, and away from the gaps for listed levels.
        true_side = np.where(nodes["n_levels"] > 0, 1 - nodes["missing"], LEFT)
        true, false = nodes["first_child"] + true_side, nodes["first_child"] + 1 - true_side
    else:  # ONNX has no tree without a split, so both sides of one lead to the leaf.
        nodes, true = np.zeros(1, nodes.dtype), np.zeros(1, np.intp)
        false = true
    counts = nodes["n_levels"]
    by_levels = counts > 0
    # Each split's levels, with a NaN after them.
    sizes, firsts = counts[by_levels] + 1, nodes["first_level"][by_levels]
    ends = sizes.cumsum()
    places = np.arange(sizes.sum()) + np.repeat(firsts - (ends - sizes), sizes)
    places[ends - 1] = -1
    return {
        "nodes_featureids": nodes["feature"],
        "nodes_modes": np.where(by_levels, IS_MEMBER, AT_MOST).astype(np.uint8),
        "nodes_splits": np.where(by_levels, 0.0, nodes["threshold"]),
        "nodes_missing_value_tracks_true": ~by_levels & (nodes["missing"] == LEFT),
        "nodes_truenodeids": numbers[true],
        "nodes_trueleafs": is_leaf[true],
        "nodes_falsenodeids": numbers[false],
        "nodes_falseleafs": is_leaf[false],
        "membership_values": np.append(tree.levels, np.nan)[places],
    }


def spreading_tree(graph: Graph, X: str, tree: Tree) -> str:
    """An ID3 or C4.5 tree's answers. No tree operator spreads a row, so tensors do the work.

    One depth at a time, a matrix holds the fraction of each row that takes each branch.
    """
    if tree.node_count == 1:
        rows = graph("Concat", graph("Shape", X, end=1), [1], axis=0)
        return graph("Expand", tree.values, rows)
    answers: list[str] = []
    fractions: Any = np.ones((1, 1))
    places = {0: 0}
    while places:
        branches = [(node, *branch) for node in places for branch in _branches(tree, node)]
        parents, nodes, lows, highs, shares = map(np.array, zip(*branches, strict=True))
        x = graph("Gather", X, tree.feature[parents], axis=1)
        taken = graph("And", graph("GreaterOrEqual", x, lows), graph("LessOrEqual", x, highs))
        parts = graph("Where", graph("IsNaN", x), shares, graph("Where", taken, 1.0, 0.0))
        above = graph("Gather", fractions, [places[node] for node in parents.tolist()], axis=1)
        fractions = graph("Mul", above, parts)
        ends = tree.is_leaf[nodes] | (nodes == parents)
        values: Floats = np.where(ends[:, np.newaxis], tree.values[nodes], 0.0)
        answer = graph("MatMul", fractions, values)
        answers = [graph("Add", *answers, answer) if answers else answer]
        places = {int(nodes[place]): int(place) for place in np.flatnonzero(~ends)}
    return answers[0]


def _branches(tree: Tree, node: int) -> Iterator[tuple[int, float, float, float]]:
    """Where the values from low to high go, and the share of a gap that goes there."""
    split, weights = tree.split(node), tree.weighted_n_node_samples
    assert split
    ranges = [(float(level), float(level)) for level in split.levels]
    if not ranges:
        above = nextafter(split.threshold, inf)
        ranges = [(-inf, split.threshold), (above, inf if split.threshold < inf else -inf)]
    for child, (low, high) in zip(tree.children(node), ranges, strict=True):
        yield child, low, high, weights[child] / weights[node]
    if split.levels:  # Levels without a branch stay at the node.
        for before, after in zip((-1, *split.levels), (*split.levels, inf), strict=True):
            if before + 1 < after:
                yield node, before + 1.0, after - 1.0, 0.0
