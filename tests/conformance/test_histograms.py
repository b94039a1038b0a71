"""Histograms that are subtracted, bundled, sparse or lost must give the tree that rows give."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse

from plumbtree_conformance.agreement import assert_same_tree, grown
from plumbtree_conformance.strategies import Problem
from plumbtree_reference.rules import Penalty, Rules

each_criterion = pytest.mark.parametrize("criterion", ["gini", "squared_error", "newton"])


def problem_on(X, criterion, rng):
    """A few columns matter most, so that splits are even and both children keep histograms."""
    signal = np.nan_to_num(X[:, :8]).sum(axis=1) + np.sin(np.nan_to_num(X)).sum(axis=1) / 4
    signal += rng.normal(size=len(X))
    y = (signal > np.median(signal)) * 1.0 if criterion == "gini" else signal
    return Problem(X, {}, y, rng.choice([1, 0.3, 2], len(X)))


def grown_from_rows(problem, rules):
    """Histograms are not kept where two columns in three go unsearched."""
    n, width = problem.X.shape
    padded = replace(problem, X=np.hstack([problem.X, np.zeros((n, 2 * width), problem.X.dtype)]))
    assert rules.max_features == width
    return grown("accel", padded, rules, features=range(width))


@each_criterion
@pytest.mark.parametrize(
    ("shape", "n_values", "n_leaves"),
    [((40_000, 8), 4, 1500), ((4000, 2100), 255, 14), ((1300, 8400), 255, 4)],
    ids=["too many buds", "room for three", "room for none"],
)
def test_buds_that_lose_their_histograms(shape, n_values, n_leaves, criterion):
    rng = np.random.default_rng(0)
    problem = problem_on(rng.integers(n_values, size=shape).astype(np.float32), criterion, rng)
    rules = Rules(
        criterion=criterion, max_features=shape[1], max_leaf_nodes=n_leaves, depth_wise=True
    )
    assert_same_tree(grown("accel", problem, rules, threads=2), grown_from_rows(problem, rules))


@each_criterion
@pytest.mark.parametrize("n_dense", [0, 3, 110], ids=["all sparse", "a bundle", "two blocks"])
@pytest.mark.parametrize("min_samples_leaf", [1, 30])
def test_bundled_and_sparse_columns(n_dense, min_samples_leaf, criterion):
    rng = np.random.default_rng(n_dense)
    dense = rng.integers(rng.integers(1, 14, n_dense), size=(9000, n_dense))
    thin = rng.integers(-2, 4, (9000, 20)) * (rng.random((9000, 20)) < 0.03)
    X = rng.permutation(np.hstack([dense, thin]).astype(float), axis=1)
    X[rng.random(X.shape) < 0.002] = np.nan
    problem, penalty = problem_on(X, criterion, rng), Penalty(reg_lambda=1.0)
    rules = Rules(
        criterion=criterion,
        max_features=X.shape[1],
        max_depth=9,
        min_samples_leaf=min_samples_leaf,
        penalty=penalty,
    )
    expected, stored = grown_from_rows(problem, rules), replace(problem, X=sparse.csr_matrix(X))
    alone, shared = (grown("accel", stored, rules, threads=threads) for threads in (1, 5))
    assert_same_tree(alone, expected)
    assert shared.nodes.tobytes() == alone.nodes.tobytes()
    np.testing.assert_array_equal(shared.values, alone.values)
