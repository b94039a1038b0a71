"""Pruning a fitted tree: by cost and complexity, or on a validation set."""

from typing import Literal

import numpy as np

from plumbtree_reference.ties import TIE

from .arrays import Floats, Matrix
from .averages import winners
from .kernels import pruning
from .kernels.sapling import Sapling
from .prediction import decision_path
from .tree import Tree


def prune_by_cost_complexity(tree: Tree, ccp_alpha: float) -> Tree:
    """The smallest subtree that minimises C_α."""
    sapling = Sapling.of(tree)
    pruning.prune_by_cost_complexity(sapling, ccp_alpha)
    return sapling.harvest()


def cost_complexity_path(tree: Tree) -> tuple[Floats, Floats]:
    """Each `ccp_alpha` at which the tree shrinks, and its impurity then."""
    alphas, losses = pruning.cost_complexity_path(Sapling.of(tree), tree.parents.astype(np.intp))
    weight = tree.weighted_n_node_samples[0]
    return np.array(alphas) / weight, np.array(losses) / weight


def prune_on_validation(
    tree: Tree,
    X: Matrix,
    targets: Floats,
    weights: Floats,
    *,
    when: Literal["pre", "post"],
    classes: bool,
) -> Tree:
    """Keep a split only if it lowers the error ("pre"), or undo it if that does ("post")."""
    paths, parents = decision_path(tree, X).tocoo(), tree.parents
    rows, nodes = paths.row.astype(np.int64), paths.col
    if classes:
        misses = winners(tree.values)[nodes] != targets[rows]
    else:
        misses = (tree.values[nodes, 0] - targets[rows]) ** 2
    errors = weights[rows] * paths.data * misses
    places = rows * tree.node_count
    ends = ~np.isin(places + nodes, (places + parents[nodes])[nodes > 0])
    as_leaves = np.bincount(nodes, errors, tree.node_count).astype(np.float64)
    stranded = np.bincount(nodes[ends], errors[ends], tree.node_count).astype(np.float64)

    sapling = Sapling.of(tree)
    if when == "pre":
        after = stranded + np.bincount(parents[1:], as_leaves[1:], tree.node_count)
        pruning.prune_where(sapling, after >= as_leaves * (1 - TIE))
    else:
        pruning.post_prune(sapling, as_leaves, stranded)
    return sapling.harvest()
