"""What a reader hands to the checker: a tree as the model has it, and what it was grown from."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np

from plumbtree_accel.arrays import Floats, Indices
from plumbtree_accel.replay import Lesson, Replay
from plumbtree_accel.tree import NO_SPLIT, NODE, Tree
from plumbtree_reference.tree import LEFT, RIGHT, SPREAD

UNRECORDED = -1
"""A count that a library does not keep. Other numbers are NaN there."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Claim:
    """This tree comes of this lesson."""

    index: int
    tree: Tree
    lesson: Lesson
    max_bins: int | None = None
    names: Indices | None = None
    """The library's number for each node."""
    gains: Floats | None = None
    values: Callable[[Replay], Floats] = lambda replay: replay.values
    """What the nodes should hold, where that is not the criterion's own value."""
    rate: float = 1.0
    """The learning rate, which `values` applies if the library stores it in the leaves."""
    ridges: Floats | None = None
    """What is added to λ at each node, in its parent's gain."""
    least_gain: float = 0.0
    row_error: float = 0.0
    """How far the library's rounding of a probability can move one row's g or h."""
    value_errors: Floats | float = 0.0
    """How far rounding can move each leaf that the loss sets."""

    hidden_columns: str | None = None
    """Why the columns that each node could choose from are not known."""
    hidden_cuts: str | None = None
    """Why no split can be searched for."""
    pruned_under: float | None = None
    """The tree was pruned afterwards, but a leaf whose split gains more than this was not."""
    regrow: Callable[[], Tree] | None = None
    """The pruned tree, grown afresh."""
    appeal: Callable[[int, np.void, float], bool | None] | None = None
    """Given a node, an offer that beat it and the gain to beat: whether it is beaten under the
    library's finer rules too. None if that is not known."""


def flat_tree(
    left: Any,
    right: Any,
    *,
    feature: Any,
    threshold: Any,
    gaps_go_left: Any,
    values: Any,
    weights: Any = np.nan,
    impurity: Any = np.nan,
    counts: Any = UNRECORDED,
    levels: Mapping[int, Collection[int]] | None = None,
) -> tuple[Tree, Indices]:
    """A binary tree's arrays in the flat form, level by level, and each node's place in them.

    A leaf's `left` is negative. `levels` has those that do not go with the gaps, by node.
    """
    left, right = np.asarray(left, np.intp), np.asarray(right, np.intp)
    layers, size = [np.zeros(1, np.intp)], 1
    while len(inner := layers[-1][left[layers[-1]] >= 0]):
        layers.append(np.column_stack([left[inner], right[inner]]).ravel())
        size += len(layers[-1])
        if size > len(left) or not 0 < layers[-1].min() <= layers[-1].max() < len(left):
            raise ValueError("The model is damaged: the nodes of a tree do not form a tree.")
    order = np.concatenate(layers)

    def taken(array: Any, dtype: Any = np.float64) -> Any:
        return np.broadcast_to(array, left.shape)[order].astype(dtype)

    is_inner = left[order] >= 0
    nodes = np.full(size, np.array(NO_SPLIT, NODE), NODE)
    nodes["threshold"][is_inner] = taken(threshold)[is_inner]
    nodes["feature"][is_inner] = taken(feature)[is_inner]
    nodes["first_child"][is_inner] = np.arange(1, size, 2)
    nodes["n_children"][is_inner] = 2
    nodes["missing"][is_inner] = np.where(taken(gaps_go_left, bool), LEFT, RIGHT)[is_inner]
    levels = levels or {}
    by_levels = is_inner & np.isin(order, list(levels))
    subsets = [sorted(levels[node]) for node in order[by_levels].tolist()]
    lengths, listed = np.array([*map(len, subsets)], np.intp), [*chain.from_iterable(subsets)]
    nodes["threshold"][by_levels], nodes["n_levels"][by_levels] = np.nan, lengths
    nodes["first_level"][by_levels] = lengths.cumsum() - lengths
    answers = np.asarray(values, np.float64).reshape(len(left), -1)[order]
    numbers = taken(weights), taken(impurity), taken(counts, np.int32)
    return Tree(nodes, np.array(listed, np.int32), answers, *numbers), order


def is_sound(tree: Tree, lesson: Lesson, n_features: int, n_levels: Mapping[int, int]) -> bool:
    """Whether the engines can follow the tree. They trust their input, so this comes first."""
    rules, inner = lesson.rules, np.flatnonzero(tree.nodes["n_children"] != 0)
    has_classes = rules.criterion in ("gini", "entropy", "misclassification")
    nodes = tree.nodes[inner]
    by_child = nodes[np.argsort(nodes["first_child"])]
    ends = np.append(1, 1 + by_child["n_children"].cumsum())
    if not (
        tree.values.shape == (tree.node_count, rules.n_classes if has_classes else 1)
        and np.array_equal(inner, np.flatnonzero(~tree.is_leaf))
        and np.array_equal(ends[:-1], by_child["first_child"])
        and ends[-1] == tree.node_count
        and np.all((nodes["first_child"] > inner) & (nodes["feature"] < n_features))
        and np.all((nodes["first_level"] >= 0) & (nodes["n_levels"] >= 0))
        and np.all(nodes["first_level"].astype(np.intp) + nodes["n_levels"] <= len(tree.levels))
    ):
        return False
    sizes = np.array([n_levels.get(j, 0) for j in range(n_features)])[nodes["feature"]]
    counts, spreads = nodes["n_levels"], rules.algorithm != "cart"
    offsets = np.repeat(nodes["first_level"] - (counts.cumsum() - counts), counts)
    listed = tree.levels[np.arange(counts.sum()) + offsets]
    return bool(
        np.all((listed >= 0) & (listed < np.repeat(sizes, counts)))
        and np.array_equal(sizes > 0, counts > 0)
        and np.array_equal(sizes > 0, np.isnan(nodes["threshold"]))
        and np.all(nodes["n_children"] == np.where(spreads & (counts > 0), counts, 2))
        and np.isin(nodes["missing"], [SPREAD] if spreads else [LEFT, RIGHT]).all()
    )


def _rows_by_leaf(ends: Indices, weights: Floats) -> dict[int, Indices]:
    """The rows of positive weight that end at each leaf."""
    rows = np.flatnonzero(weights > 0)
    rows = rows[np.argsort(ends[rows], kind="stable")]
    parts = np.split(rows, np.flatnonzero(np.diff(ends[rows])) + 1)
    return {int(ends[part[0]]): part for part in parts if len(part)}


def step_errors(
    claim: Claim, hessians: Floats, ends: Indices, tolerance: float, in_hessian: float = 0.0
) -> Floats:
    """The rounding in Σr / Σh: in proportion to Σ|r| / Σh, and to any error in each row's h."""
    weights, sizes, curvatures = (
        np.bincount(ends, claim.lesson.weights * terms, claim.tree.node_count)
        for terms in (np.ones(len(ends)), np.abs(claim.lesson.targets), hessians)
    )
    curvatures = np.where(curvatures, curvatures, 1)
    errors: Floats = sizes / curvatures * (tolerance + in_hessian * weights / curvatures)
    return errors


def leaves_set_by(
    value: Callable[[Indices], float], ends: Indices, weights: Floats
) -> Callable[[Replay], Floats]:
    """A claim's `values`, where the loss sets each leaf from its rows."""

    def values(replay: Replay) -> Floats:
        expected = replay.values.copy()
        for leaf, rows in _rows_by_leaf(ends, weights).items():
            expected[leaf] = value(rows)
        return expected

    return values
