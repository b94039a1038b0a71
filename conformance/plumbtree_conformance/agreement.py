"""What it means for the two engines to agree."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from plumbtree.engines import engine_named
from plumbtree_accel.tree import Tree
from plumbtree_reference.boosting import Boosting
from plumbtree_reference.grow import best_split, must_stop
from plumbtree_reference.rules import Rules
from plumbtree_reference.search import Search, partition
from plumbtree_reference.table import Table, examples

from .strategies import Problem

ENGINES = ("reference", "accel")
PRECISION = 1e-9


def assert_close(found: ArrayLike, expected: ArrayLike, scale: float = 0.0, what: str = "") -> None:
    """Equal to 1e-9 of the largest expected number, or of `scale` if that is larger."""
    found, expected = np.asarray(found, float), np.asarray(expected, float)
    scale = np.max(np.abs(expected), where=np.isfinite(expected), initial=scale)
    np.testing.assert_allclose(
        found, expected, 0, PRECISION * scale, equal_nan=False, err_msg=what, strict=True
    )


def splits_of(tree: Tree) -> list[tuple[Any, ...]]:
    """Each node's test, in a form that compares exactly."""
    splits = (tree.split(node) for node in range(tree.node_count))
    return [(s.feature, s.levels or s.threshold, s.missing) if s else () for s in splits]


def assert_same_tree(found: Tree, expected: Tree, scale: float = 0.0) -> None:
    """Identical splits and counts, and close numbers.

    `scale` is for trees of residuals, whose numbers are what is left of numbers of that size.
    """
    assert splits_of(found) == splits_of(expected), f"{splits_of(found)} ≠ {splits_of(expected)}"
    np.testing.assert_array_equal(found.children_left, expected.children_left)
    np.testing.assert_array_equal(found.n_node_samples, expected.n_node_samples)
    assert_close(found.weighted_n_node_samples, expected.weighted_n_node_samples, what="weights")
    # An inner node keeps its mean residual, and a sign is as large whatever the targets' unit.
    spread = float(np.sqrt(np.abs(expected.impurity).max())) if scale else 0.0
    scale_of_leaves, leaves = max(scale, np.abs(expected.values).max()), expected.is_leaf
    assert_close(found.values[leaves], expected.values[leaves], scale_of_leaves, "values")
    assert_close(found.values, expected.values, max(scale, spread), "values")
    assert_close(found.impurity, expected.impurity, scale**2, "impurities")


def assert_same_trees(found: Sequence[Tree], expected: Sequence[Tree], scale: float = 0.0) -> None:
    """The same trees, in the same order."""
    for pair in zip(found, expected, strict=True):
        assert_same_tree(*pair, scale)


def grown(
    engine: str,
    problem: Problem,
    rules: Rules,
    key: int = 0,
    features: Sequence[int] | None = None,
    **options: Any,
) -> Tree:
    """One engine's tree. The options are those of `Engine.training`."""
    prepare = engine_named(engine).training
    with prepare(problem.X, problem.n_levels, weights=problem.weights, **options) as training:
        return training.tree(problem.y, problem.weights, rules, key, features)


def boosted(
    engine: str, problem: Problem, plan: Boosting, n_rounds: int, **options: Any
) -> tuple[list[Tree], Any]:
    """One engine's trees, and its scores from F_0 on: stages by rows by outputs."""
    module, y, weights = engine_named(engine), problem.y, problem.weights
    stages = [np.tile(module.initial_scores(plan.loss, y, weights), (len(y), 1))]
    trees = []
    with module.training(problem.X, problem.n_levels, weights=weights, **options) as training:
        booster = training.booster(y, weights, plan, stages[0])
        for index in range(n_rounds):
            trees += booster.round(index)
            stages.append(booster.scores.copy())
    return trees, np.array(stages)


def assert_same_boosting(problem: Problem, plan: Boosting, n_rounds: int, **options: Any) -> None:
    """Each engine boosts from its own F_0, and they end with the same trees and scores."""
    (expected, expected_scores), (found, found_scores) = (
        boosted(engine, problem, plan, n_rounds, **options) for engine in ENGINES
    )
    scale = float(np.abs(problem.y).max())
    assert_same_trees(found, expected, scale)
    assert_close(found_scores, expected_scores, scale, "scores")


def assert_among_the_best(tree: Tree, problem: Problem, rules: Rules) -> None:
    """By the reference's scores, no node of a CART tree had a better split, or stopped too soon."""
    table = Table(problem.X.tolist(), problem.n_levels)
    search = Search(table, rules, examples(table, problem.y.tolist(), problem.weights.tolist()))
    criterion, stack = search.criterion, [(0, search.root, 0)]
    while stack:
        node, sample, depth = stack.pop()
        assert tree.n_node_samples[node] == len(sample), f"node {node} holds other rows"
        assert_close(tree.values[node], criterion.value(sample), np.abs(problem.y).max())
        stops = must_stop(search, sample, depth)
        best = None if stops else best_split(search, sample, range(table.n_features))
        split = tree.split(node)
        assert (split is None) == (best is None), f"node {node} has {split}, not {best}"
        if split and best:
            parts = partition(sample, split)
            gain, slack = criterion.gain(sample, parts), PRECISION * criterion.scale(sample)
            assert gain >= best.gain - slack, f"node {node}: {split} gains {gain}, under {best}"
            stack += zip(tree.children(node), parts, [depth + 1] * 2, strict=True)
