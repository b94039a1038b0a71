"""Trees and forests on one coded table."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager

import numpy as np

from plumbtree_reference.boosting import Boosting
from plumbtree_reference.rules import Rules, Sampling

from .arrays import Floats, Indices, Matrix
from .boosting import Booster
from .columns import target_ranks
from .kernels.grower import Grower
from .kernels.leaves import Leaves
from .kernels.pessimistic import collapse, prune_pessimistically
from .parts import Part
from .prediction import apply
from .replay import Lesson, Replay, Replayer
from .sampling import balanced, draw_rows, member_key, tree_features
from .tree import Tree
from .workshop import Workshop

BOUGHS = 16
"""A bough has at most one in this many of the rows."""
ROWS_WORTH_BOUGHS, DEPTH_WORTH_BOUGHS = 8192, 9
ROWS_FOR_A_NODE = 64
"""Listing a node in Python takes as long as sending so many rows down the tree."""


@contextmanager
def training(
    X: Matrix,
    n_levels: Mapping[int, int],
    *,
    max_bins: int | None = None,
    weights: Floats | None = None,
    threads: int = 1,
) -> Iterator[Training]:
    """Code a table once, for any number of trees."""
    if weights is not None and (weights == 1).all():
        weights = None
    with closing(Workshop(X, n_levels, max_bins, weights, threads)) as workshop:
        yield Training(X, workshop)


class Training:
    """A coded table, and the threads that grow on it."""

    def __init__(self, X: Matrix, workshop: Workshop) -> None:
        self.X, self.workshop = X, workshop
        self._replayer = Replayer(workshop)

    def tree(
        self,
        targets: Floats,
        weights: Floats,
        rules: Rules,
        key: int = 0,
        features: Sequence[int] | None = None,
    ) -> Tree:
        """One tree. Threads share the columns of its trunk, and then take whole boughs."""
        grower = self.workshop.shared_grower(rules)
        if not has_boughs(rules, len(targets)):
            grower.last_tree = grow_tree(grower, targets, weights, key, features)
            return grower.last_tree
        targets, weights = np.ascontiguousarray(targets), np.ascontiguousarray(weights)
        ranks = target_ranks(targets, rules)
        grower.grow(targets, weights, key, features, ranks, Part(bough_rows=len(targets) // BOUGHS))
        trunk, boughs = grower.take_sapling(), grower.boughs
        del grower
        self.workshop.free_growers()  # Boughs touch far less scratch memory than the trunk has.

        def grow_bough(grower: Grower, index: int) -> None:
            node, key, part = boughs[index]
            grower.grow(targets, weights, key, features, ranks, part)
            trunk.graft(node, grower.sapling)

        list(self.workshop.each(grow_bough, range(len(boughs)), rules))
        self.workshop.free_growers()
        return trunk.harvest()

    def apply(self, tree: Tree) -> Indices:
        """Each row's leaf. The grower of a small tree still has the rows in order of leaves."""
        grower = self.workshop.shared
        if grower is None or grower.last_tree is not tree or grower.rules.algorithm != "cart":
            return apply(tree, self.X)
        n_rows = self.X.shape[0]
        if tree.n_node_samples[0] < n_rows or n_rows <= ROWS_FOR_A_NODE * tree.node_count:
            return apply(tree, self.X)
        nodes = np.fromiter(tree.walk(), np.intp)
        leaves = nodes[tree.is_leaf[nodes]]
        return grower.label_rows(leaves.tolist(), tree.n_node_samples[leaves].tolist())

    def forest(
        self,
        targets: Floats,
        weights: Floats,
        rules: Rules,
        sampling: Sampling,
        seed: int,
        members: range,
    ) -> Iterator[Tree]:
        """These members of a forest, in order."""

        def member(grower: Grower, index: int) -> Tree:
            key = member_key(seed, index)
            bag = draw_rows(weights, sampling, key)
            bag = balanced(targets, bag) if sampling.balance_classes else bag
            features = tree_features(self.workshop.n_features, sampling, key)
            return grow_tree(grower, targets, bag, key, features)

        return self.workshop.each(member, members, rules)

    def booster(self, targets: Floats, weights: Floats, plan: Boosting, scores: Floats) -> Booster:
        """Boosting from a copy of these scores."""
        return Booster(self.X, self.workshop, targets, weights, plan, scores)

    def replay(self, tree: Tree, lesson: Lesson, scopes: Indices) -> Replay:
        """What each node of a given tree should have been."""
        return self._replayer.replay(tree, lesson, scopes)


def has_boughs(rules: Rules, n_rows: int) -> bool:
    """Whether a tree is large, and its subtrees independent. Threads have no say in this."""
    is_deep = rules.max_depth is None or rules.max_depth >= DEPTH_WORTH_BOUGHS
    is_plain = rules.algorithm == "cart" and rules.criterion != "newton"
    return is_deep and is_plain and rules.max_leaf_nodes is None and n_rows >= ROWS_WORTH_BOUGHS


def grow_tree(
    grower: Grower, targets: Floats, weights: Floats, key: int, features: Sequence[int] | None
) -> Tree:
    """One tree, with C4.5's own pruning where the rules ask for it."""
    rules = grower.rules
    targets, weights = np.ascontiguousarray(targets), np.ascontiguousarray(weights)
    if rules.criterion == "newton":
        moments = np.column_stack([weights, weights * targets])
        grower.grow(moments, weights, key, features)
        Leaves(grower).settle_second_order(moments, rules.penalty)
    else:
        grower.grow(targets, weights, key, features, target_ranks(targets, rules))
    if rules.algorithm == "c45":
        collapse(grower.sapling)
    if rules.confidence is not None:
        prune_pessimistically(grower)
    return grower.sapling.harvest()
