"""Sends the training rows down a given tree, and says what each node should have been."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from plumbtree_reference.losses import Loss
from plumbtree_reference.rules import Rules

from .arrays import Floats, Indices
from .columns import target_ranks
from .kernels.crew import Crew
from .kernels.losses import twin_of
from .kernels.replay import Follower
from .tree import NO_SPLIT, NODE, Tree
from .workshop import Workshop

ALL, NONE, SKIP = -1, -2, -3
"""A node's scope is one feature to search, or all, or none. SKIP wants nothing of the node."""

SIGHTING = np.dtype(
    [
        ("offer", NODE),
        ("weight", np.float64),
        ("sum", np.float64),
        ("cost", np.float64),
        ("scale", np.float64),
        ("best", np.float64),
        ("midpoint", np.float64),
        ("n_rows", np.int32),
        ("is_due", np.int32),
    ]
)
"""What the rows at a node come to.

`sum` is −G in a second-order tree. `offer` is the split that the rules choose, `best` its gain,
and `is_due` whether that is enough. `midpoint` lies between the rows on either side of the tree's
own threshold. No rows reach the children of a split that has an empty side.
"""


@dataclass(frozen=True, eq=False)
class Lesson:
    """What one tree is grown from."""

    targets: Floats
    weights: Floats
    rules: Rules
    key: int = 0
    features: Sequence[int] | None = None
    hessians: Floats | None = None
    """Under "newton", where the targets are residuals."""


@dataclass(frozen=True, eq=False)
class Replay:
    """A `SIGHTING` and a value for each node of a given tree."""

    seen: NDArray[np.void]
    values: Floats
    levels: NDArray[np.int32]
    """Those of the offers."""

    @staticmethod
    def blank(tree: Tree) -> Replay:
        """As if no row reached any node."""
        unseen = np.array((NO_SPLIT, 0, 0, 0, 0, -np.inf, np.nan, 0, False), SIGHTING)
        seen = np.full(tree.node_count, unseen, SIGHTING)
        return Replay(seen, np.zeros(tree.values.shape), np.empty(0, np.int32))


@dataclass(frozen=True, eq=False)
class Descent:
    """What a loss asks of the next round's trees. The arrays are outputs by rows."""

    residuals: Floats
    hessians: Floats
    leaf_value: Callable[[Indices, Floats, int], float]
    """Friedman's γ for these rows, under these weights of theirs, in output k."""


def descent(loss: Loss, targets: Floats, scores: Floats, weights: Floats) -> Descent:
    """The loss's derivatives at these scores. The weights only place Huber's δ."""
    by_output = np.ascontiguousarray(scores.T)
    twin = twin_of(loss).for_round(targets, by_output, weights)
    derivatives = np.empty((*by_output.shape, 2))
    twin.derivatives(targets, by_output, None, derivatives, Crew())
    hessians, residuals = derivatives[..., 0], derivatives[..., 1]

    def leaf_value(rows: Indices, weights: Floats, k: int) -> float:
        if twin.leaf_value:
            return twin.leaf_value(targets[rows], by_output[k, rows], weights)
        return float((weights * residuals[k, rows]).sum() / (weights * hessians[k, rows]).sum())

    return Descent(residuals, hessians, leaf_value)


class Replayer:
    """Replays trees on one coded table."""

    def __init__(self, workshop: Workshop) -> None:
        self._workshop = workshop
        self._follower: Follower | None = None

    def replay(self, tree: Tree, lesson: Lesson, scopes: Indices) -> Replay:
        """Every node is described, and those with a scope are searched."""
        follower, result = self._follower_for(lesson.rules), Replay.blank(tree)
        given = np.ascontiguousarray(tree.nodes), np.ascontiguousarray(tree.levels)
        follower.follow(
            *given, self._cuts(tree), scopes.astype(np.int32), result.seen, result.values
        )
        targets, weights = map(np.ascontiguousarray, (lesson.targets, lesson.weights))
        ranks = target_ranks(targets, lesson.rules)
        if lesson.hessians is not None:
            targets = np.column_stack([weights * lesson.hessians, weights * targets])
        follower.grow(targets, weights, lesson.key, lesson.features, ranks)
        if lesson.hessians is not None:
            penalty, sums = lesson.rules.penalty, result.seen["sum"]
            shrunk = np.copysign(np.maximum(np.abs(sums) - penalty.reg_alpha, 0), sums)
            ridged = result.seen["weight"] + penalty.reg_lambda
            steps = np.divide(shrunk, ridged, out=np.zeros(len(sums)), where=ridged > 0)
            result.values[:, 0] = np.clip(steps, -penalty.max_step, penalty.max_step)
        return replace(result, levels=follower.offered_levels())

    def _follower_for(self, rules: Rules) -> Follower:
        # The given tree decides how many leaves there are.
        rules, workshop = replace(rules, max_leaf_nodes=None, depth_wise=False), self._workshop
        if self._follower is None or self._follower.rules != rules:
            self._follower = Follower(workshop.coded_table(with_lookup=True), rules, Crew())
        return self._follower

    def _cuts(self, tree: Tree) -> NDArray[np.int32]:
        """The highest code that goes left at each node."""
        cuts = np.zeros(tree.node_count, np.int32)
        columns = self._workshop.coded_table(with_lookup=True).coded
        for feature in np.unique(tree.feature[~np.isnan(tree.threshold)]).tolist():
            column, nodes = columns[feature], tree.feature == feature
            assert column.lows is not None
            lows = column.lows[: column.n_codes]
            cuts[nodes] = lows.searchsorted(tree.threshold[nodes], "right") - 1
        return cuts
