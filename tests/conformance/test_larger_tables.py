"""accel changes its method with the size of a node, so small tables do not reach all its code."""

from dataclasses import fields, replace

import numpy as np
import pytest

from plumbtree.engines import engine_named
from plumbtree_conformance.agreement import (
    ENGINES,
    assert_close,
    assert_same_boosting,
    assert_same_tree,
    boosted,
    grown,
    splits_of,
)
from plumbtree_conformance.strategies import FAMILIES, LOSSES, TARGETS, Problem
from plumbtree_reference.boosting import Boosting
from plumbtree_reference.rules import Penalty, Rules, Sampling

each_family = pytest.mark.parametrize(("algorithm", "criterion"), FAMILIES)


def table(n, target, distinct=None, n_classes=3, n_levels=9):
    """A fine column, a coarse one and a category, with gaps and fractional weights."""
    rng = np.random.default_rng(n)
    fine = rng.permutation(n) % (distinct or n) / (distinct or n)
    X = np.column_stack([fine, rng.integers(6, size=n), rng.integers(n_levels, size=n)])
    signal = 3 * np.sin(5 * fine) + X[:, 1] / 2 + X[:, 2] % 3 + rng.normal(size=n)
    X[rng.random(X.shape) < 0.04] = np.nan
    n_classes = {"classes": n_classes, "two classes": 2}.get(target, 0)
    if n_classes:
        y = signal.argsort().argsort() * n_classes // n
    else:
        y = np.maximum(signal, 0).round() if target == "counts" else signal
    return Problem(X, {2: n_levels}, y.astype(float), rng.choice([1, 0.3, 2], n), n_classes)


def assert_engines_agree(problem, rules, **options):
    expected, found = (grown(engine, problem, rules, **options) for engine in ENGINES)
    assert expected.node_count > 3
    assert_same_tree(found, expected)


@pytest.mark.parametrize("criterion", [c for a, c in FAMILIES if a == "cart"])
def test_subsets_of_many_levels_are_charged_alike(criterion):
    problem = table(120, TARGETS[criterion], n_levels=24)
    penalty = Penalty(category_penalty=1.0)
    assert_engines_agree(problem, Rules(criterion=criterion, n_classes=3, penalty=penalty))


@pytest.mark.parametrize("algorithm", ["id3", "c45_textbook"])
def test_spread_rows_under_a_limit_on_leaves(algorithm):
    rules = Rules(algorithm=algorithm, criterion="entropy", n_classes=3, max_leaf_nodes=40)
    assert_engines_agree(table(150, "classes"), rules)


def test_poisson_targets_with_a_large_offset():
    problem = table(150, "counts")
    assert_engines_agree(replace(problem, y=problem.y + 1e9), Rules(criterion="poisson"))


@each_family
def test_a_tree_on_a_column_of_over_256_values(algorithm, criterion):
    problem = table(300, TARGETS[criterion])
    rules = Rules(algorithm=algorithm, criterion=criterion, n_classes=3, max_depth=2)
    assert_engines_agree(problem, rules)


@pytest.mark.parametrize(
    ("problem", "changes", "max_bins"),
    [
        (table(700, "classes", 20), {"max_depth": 6}, None),
        (table(500, "classes", 20, n_classes=40, n_levels=4), {"criterion": "entropy"}, None),
        (table(320, "two classes", 5, n_levels=300), {"max_depth": 2}, None),
        (table(700, "numbers"), {"criterion": "squared_error", "max_depth": 5}, 16),
        (table(700, "classes"), {"splitter": "random", "max_depth": 9, "max_features": 2}, None),
        (replace(table(400, "two classes", 40), weights=np.ones(400)), {"max_depth": 8}, None),
    ],
    ids=["few values", "many classes", "many levels", "bins", "random cuts", "no weights"],
)
def test_a_tree_on_hundreds_of_rows(problem, changes, max_bins):
    rules = Rules(**{"n_classes": problem.n_classes, "max_depth": 3, **changes})
    assert_engines_agree(problem, rules, max_bins=max_bins, threads=2)


@pytest.mark.parametrize(
    ("loss", "criterion", "distinct", "max_bins"),
    [
        ("squared", "newton", None, 12),
        ("binomial", "newton", None, 12),
        ("multinomial", "newton", None, 6),
        ("poisson", "newton", 12, None),
        ("huber", "squared_error", 12, None),
        ("binomial", "squared_error", None, 12),
    ],
)
def test_boosting_on_hundreds_of_rows(loss, criterion, distinct, max_bins):
    loss, target = LOSSES[loss]
    penalty = Penalty(reg_lambda=1.0, category_smoothing=5.0)
    rules = Rules(criterion=criterion, max_leaf_nodes=6, min_samples_leaf=5, penalty=penalty)
    plan = Boosting(loss=loss, rules=rules, sampling=Sampling(n_rows=350), learning_rate=0.3)
    assert_same_boosting(table(400, target, distinct), plan, 2, max_bins=max_bins, threads=2)


@pytest.mark.parametrize("criterion", ["squared_error", "newton"])
def test_exact_boosting_on_a_column_of_over_256_values(criterion):
    plan = Boosting(loss=LOSSES["squared"][0], rules=Rules(criterion=criterion, max_depth=2))
    assert_same_boosting(table(300, "numbers"), plan, 2)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize(("algorithm", "criterion"), FAMILIES[3:4] + FAMILIES[6:8])
def test_prediction_in_batches(algorithm, criterion, dtype):
    problem, X = table(500, TARGETS[criterion]), table(701, "numbers", n_levels=11).X.astype(dtype)
    rules = Rules(algorithm=algorithm, criterion=criterion, n_classes=3)
    trees = [grown("accel", problem, replace(rules, max_depth=depth)) for depth in (1, 3, 6, None)]
    reference, accel = map(engine_named, ENGINES)
    assert_close(accel.predictor(trees).total(X, threads=2), reference.predictor(trees).total(X))
    np.testing.assert_array_equal(accel.apply(trees[-1], X), reference.apply(trees[-1], X))


def assert_bit_for_bit(trees, others):
    for tree, other in zip(trees, others, strict=True):
        for field in fields(tree):
            assert getattr(tree, field.name).tobytes() == getattr(other, field.name).tobytes()


@each_family
def test_threads_and_row_order_change_no_large_tree(algorithm, criterion):
    problem = table(50_000, TARGETS[criterion])
    rules = Rules(algorithm=algorithm, criterion=criterion, n_classes=3, max_depth=7)
    tree = grown("accel", problem, rules)
    assert_bit_for_bit([grown("accel", problem, rules, threads=3)], [tree])
    shuffled = problem.take(np.random.default_rng(0).permutation(50_000))
    assert_same_tree(grown("accel", shuffled, rules), tree)


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"n_classes": 2},
        {"criterion": "absolute_error", "max_depth": 9},
        {"criterion": "squared_error", "min_impurity_decrease": 1e-4, "max_depth": 11},
        {"criterion": "poisson", "min_weight_fraction_leaf": 1e-3},
        {"splitter": "random", "max_features": 2},
    ],
    ids=str,
)
def test_a_tree_grown_in_boughs_is_the_tree_grown_whole(changes):
    rules = Rules(**{"n_classes": 3, **changes})
    problem = table(40_000, TARGETS[rules.criterion], n_classes=rules.n_classes)
    tree = grown("accel", problem, rules)
    assert_bit_for_bit([grown("accel", problem, rules, threads=3)], [tree])
    # A limit on leaves, though never reached, keeps a tree in one piece.
    assert_same_tree(tree, grown("accel", problem, replace(rules, max_leaf_nodes=10**6)))


@pytest.mark.parametrize("max_bins", [None, 255])
@pytest.mark.parametrize(
    ("loss", "criterion"),
    [("binomial", "newton"), ("multinomial", "newton"), ("huber", "squared_error")],
)
def test_threads_and_row_order_change_no_large_boosted_model(loss, criterion, max_bins):
    loss, target = LOSSES[loss]
    problem = table(50_000, target)
    plan = Boosting(loss=loss, rules=Rules(criterion=criterion, max_leaf_nodes=15))
    trees, scores = boosted("accel", problem, plan, 3, max_bins=max_bins)
    threaded, threaded_scores = boosted("accel", problem, plan, 3, max_bins=max_bins, threads=3)
    assert_bit_for_bit(threaded, trees)
    np.testing.assert_array_equal(threaded_scores, scores)
    backward, _ = boosted(
        "accel", problem.take(np.arange(50_000)[::-1]), plan, 3, max_bins=max_bins
    )
    assert list(map(splits_of, backward)) == list(map(splits_of, trees))


def test_threads_change_no_large_forest_and_none_of_its_predictions():
    problem, accel = table(50_000, "classes"), engine_named("accel")
    rules, sampling = Rules(n_classes=3, max_features=2, max_depth=12), Sampling(bootstrap=True)
    forests, totals = [], []
    for threads in (1, 3):
        with accel.training(problem.X, problem.n_levels, threads=threads) as training:
            trees = list(training.forest(problem.y, problem.weights, rules, sampling, 7, range(5)))
        forests.append(trees)
        totals.append(accel.predictor(trees).total(problem.X, threads=threads))
    assert_bit_for_bit(*forests)
    np.testing.assert_array_equal(*totals)


@pytest.mark.parametrize("least_weight", [0, 1], ids=["some rows left out", "all rows"])
def test_the_leaves_of_the_training_rows(least_weight):
    problem, accel = table(9000, "classes"), engine_named("accel")
    weights = np.maximum(problem.weights.round(), least_weight)
    with accel.training(problem.X, problem.n_levels) as training:
        trees = []
        for depth in (1, 3, 5, None):
            trees.append(training.tree(problem.y, weights, Rules(n_classes=3, max_depth=depth)))
            for tree in trees:
                np.testing.assert_array_equal(training.apply(tree), accel.apply(tree, problem.X))


@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.int16, np.int64])
@pytest.mark.parametrize("criterion", ["gini", "entropy", "squared_error"])
def test_random_cuts_in_more_columns_than_a_vector_holds(criterion, dtype):
    rng, problem = np.random.default_rng(0), table(120, TARGETS[criterion])
    X = rng.integers([1, 2, 900, 5, 2, 1, 40, 3, 900, 7, 2], size=(120, 11)).astype(dtype)
    if X.dtype.kind == "f":
        X[:, 5], X[:, 7] = np.nan, rng.choice([-np.inf, 0, 1, np.inf], 120)
        X[:, :3][rng.random((120, 3)) < 0.2] = np.nan
    backward = replace(problem, X=np.repeat(X, 2, axis=1)[::-1, ::2], n_levels={3: 5})
    for max_features in (None, 5):
        rules = Rules(criterion=criterion, n_classes=3, splitter="random", max_depth=6)
        assert_engines_agree(backward, replace(rules, max_features=max_features), threads=2)
