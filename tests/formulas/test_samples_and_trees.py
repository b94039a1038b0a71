"""Resampling, bagging, isolation and pruning, on cases small enough to work by hand."""

from collections import Counter
from math import log, sqrt
from statistics import NormalDist

from pytest import approx, raises  # noqa: PT013

from plumbtree_reference import bagging, isolation, pessimistic, pruning, resampling
from plumbtree_reference.draws import Purpose, derive, shuffled
from plumbtree_reference.rules import Sampling
from plumbtree_reference.table import Table
from plumbtree_reference.tree import Node, Split, decision_path, leaves


def node(cost, *children, value=0.0, feature=0):
    """A node of weight 4, which cuts at ½ if it has children."""
    return Node((value,), 4, cost / 4, 4, Split(feature, 0.5) if children else None, list(children))


def stump(left, right, feature=0):
    return node(4, node(0, value=left), node(0, value=right), feature=feature)


def squared(output, y):
    return (output[0] - y) ** 2


def test_every_row_is_as_likely_to_be_held_out():
    keys = range(300)
    for part, chance in [
        (lambda key: resampling.hold_out(4, 1, key), 1 / 4),
        (lambda key: resampling.stratified_k_fold("abab", 2, key)[0], 1 / 2),
        (lambda key: resampling.bootstrap(4, key), 81 / 256),
    ]:
        folds = list(map(part, keys))
        counts = Counter(i for fold in folds for i in fold.test)
        assert [counts[i] / len(keys) for i in range(4)] == approx([chance] * 4, abs=0.08)
        assert all(sorted([*set(train), *test]) == [0, 1, 2, 3] for train, test in folds)
    assert len(resampling.bootstrap(7, 0).train) == 7
    assert resampling.out_of_bag_chance(4) == 81 / 256


def test_folds():
    labels = "abcabbcbabcb"
    folds = resampling.stratified_k_fold(labels, 3, 0)
    assert [sorted(labels[i] for i in fold.test) for fold in folds] == [list("abbc")] * 3
    assert sorted(i for fold in folds for i in fold.test) == list(range(12))
    assert resampling.leave_one_out(3) == [([1, 2], [0]), ([0, 2], [1]), ([0, 1], [2])]


def test_bias_and_variance():
    assert resampling.bias_variance([1, 1, 7], [3, 9]) == approx((26, 9, 8, 9))


def test_votes_and_balance():
    outputs = [[0.1, 0.9], [0.6, 0.4], [0.5, 0.5]]
    assert bagging.soft_vote(outputs) == approx([0.4, 0.6])
    assert bagging.hard_vote(outputs) == approx([2 / 3, 1 / 3])
    assert bagging.balanced([0, 0, 0, 1, 2], [1, 1, 2, 2, 0]) == [0.75, 0.75, 1.5, 3, 0]
    trees = [stump(0, 1), stump(0, 1, feature=1), stump(0, 1), node(0)]
    assert bagging.forest_importances(trees, 2) == approx([2 / 3, 1 / 3])
    with raises(ValueError, match="shorter"):
        bagging.soft_vote([[1, 0], [1]])


def test_out_of_bag():
    trees, bags, rows = [stump(1, 2), stump(5, 8)], [[0, 1, 2], [0, 0, 3]], [[0], [1], [1]]
    assert bagging.out_of_bag_predictions(trees, bags, rows) == {0: [3], 1: [8]}
    assert bagging.out_of_bag_error(trees, bags, rows, [1, 4, 99], squared) == 10
    with raises(ValueError, match="shorter"):
        bagging.out_of_bag_predictions(trees, bags[1:], rows)


def test_permutation_importance():
    rows, targets = [[0, 0, 1], [0, 1, 0], [1, 1, 1]], [1, 3, 50]
    trees, bags = [stump(0, 3, 1), stump(0, 3, 1), stump(0, 3, 2)], [[1] * 3, *[[0, 0, 1]] * 2]
    for seed in range(8):
        # The first tree left nothing out, and the last ignores column 1. A swap takes the middle
        # tree's error from 1/2 to 13/2.
        key = derive(bagging.member_key(seed, 1), Purpose.SHUFFLE, 1)
        rise = 6 / 2 if shuffled([0, 1], key) == [1, 0] else 0
        assert bagging.permutation_importance(trees, bags, rows, targets, squared, 1, seed) == rise
    with raises(ValueError, match="shorter"):
        bagging.permutation_importance(trees, bags[1:], rows, targets, squared, 1, 0)


def test_path_lengths_and_scores():
    c = isolation.average_path_length
    assert [c(1), c(2), c(3)] == approx([0, 1, 2 * (log(2) + 0.57721566) - 4 / 3])
    assert c(256) == approx(2 * sum(1 / k for k in range(1, 256)) - 2 * 255 / 256, abs=1 / 255)
    assert isolation.anomaly_score([c(9), 3 * c(9)], 9) == approx(0.25)
    assert (isolation.anomaly_score([3], 2), isolation.anomaly_score([0], 1)) == (0.125, 0.5)


def test_isolation_trees():
    rows = [[3.0**i, i * 5 % 9] for i in range(9)]
    for size, limit in [(None, 4), (8, 3), (2, 1)]:
        sampling = Sampling(n_rows=size)
        trees = isolation.isolation_forest(Table(rows), [1] * 9, sampling, 0, range(5))
        paths = [decision_path(tree, row) for tree in trees for row in rows]
        assert max(map(len, paths)) - 1 == limit
        for depth, (reached, _) in (step for path in paths for step in enumerate(path)):
            assert reached.value == (depth + isolation.average_path_length(reached.n_rows),)
        assert {tree.split.feature for tree in trees} == {0, 1}
        assert len({tree.split.threshold for tree in trees}) == 5
        assert {tree.n_rows for tree in trees} == {size or 9}


def test_the_pessimistic_estimate():
    estimate = pessimistic.estimated_errors
    for cases, errors, confidence in [(16, 1, 0.25), (40, 7.5, 0.1), (3, 2.25, 0.1)]:
        limit, z = estimate(cases, errors, confidence) / cases, NormalDist().inv_cdf(1 - confidence)
        assert limit - (errors + 0.5) / cases == approx(z * sqrt(limit * (1 - limit) / cases))
    assert (1 - estimate(7, 0) / 7) ** 7 == approx(0.25)
    assert estimate(6, 0.25, 0.1) == approx(0.75 * estimate(6, 0, 0.1) + estimate(6, 1, 0.1) / 4)
    assert [estimate(2, 1.5), estimate(2, 1.75), estimate(0.5, 1)] == [2, 2, 1]
    assert pessimistic.training_errors(Node((0.25, 0.75), 8, 0, 8)) == 2


def two_links():
    """Its lower split saves 2 and its upper 8."""
    return node(20, node(7, node(2), node(3)), node(5))


def test_cost_and_complexity():
    assert (pruning.tree_loss(two_links()), pruning.tree_loss(two_links(), 3)) == (10, 19)
    assert pruning.link_strength(two_links()) == 5
    assert pruning.cost_complexity_path(two_links()) == [(0, 2.5), (0.5, 3), (2, 5)]
    assert pruning.cost_complexity_path(node(4, node(1), node(3))) == [(0, 1)]
    for alpha, n_leaves in [(0.49, 3), (0.5 - 1e-10, 2), (1.99, 2), (2, 1)]:
        pruning.prune_by_cost_complexity(tree := two_links(), alpha)
        assert len(leaves(tree)) == n_leaves
    pruning.prune_by_cost_complexity(tree := node(0, node(0), node(0)), 0)
    assert not tree.children


def test_gamma():
    for tree, gamma, n_leaves in [
        (two_links(), 2, 3),
        (two_links(), 2.1, 2),
        (two_links(), 8.1, 1),
        (node(9, node(8, node(0), node(0)), node(0)), 2, 3),
        (node(1, node(1), node(1)), 0, 2),
        (node(1, node(1), node(1)), 0.5, 1),
    ]:
        pruning.prune_by_gamma(tree, gamma)
        assert len(leaves(tree)) == n_leaves


def test_validation_errors():
    assert pruning.accuracy("aab", "abb", [1, 2, 5]) == 0.75
    assert [pruning.wrong_class(Node((0.25, 0.75), 8, 0, 8), y) for y in (0, 1)] == [1, 0]
    assert pruning.squared_miss(node(0, value=2), 5) == 9
    with raises(ValueError, match="shorter"):
        pruning.accuracy("aab", "ab")
