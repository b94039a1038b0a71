"""Every operation of the engine interface gives the same answer on both engines."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, note
from hypothesis import strategies as st
from scipy import sparse

from plumbtree.engines import engine_named
from plumbtree_conformance import strategies as some
from plumbtree_conformance.agreement import (
    ENGINES,
    assert_among_the_best,
    assert_close,
    assert_same_boosting,
    assert_same_tree,
    assert_same_trees,
    grown,
)
from plumbtree_conformance.effort import effort
from plumbtree_conformance.strategies import KEYS, column_of, one_of
from plumbtree_reference.rules import Rules

each_family = pytest.mark.parametrize("family", some.FAMILIES, ids="-".join)
any_family = one_of(*some.FAMILIES)


def both(operation, *arguments, **options):
    """What accel found, and what the reference expects."""
    return [getattr(engine_named(e), operation)(*arguments, **options) for e in ENGINES[::-1]]


@st.composite
def settings_for(draw, family):
    problem = draw(some.problems(some.TARGETS[family[1]]))
    return problem, draw(some.rules(*family, problem.n_classes))


@st.composite
def fitted(draw):
    problem, rules = draw(any_family.flatmap(settings_for))
    return problem, rules, grown("reference", problem, rules)


def matrices(cells, n, width):
    return column_of(column_of(cells, width), n).map(np.array)


@each_family
@effort(100)
@given(data=st.data())
def test_tree(family, data):
    problem, rules = data.draw(settings_for(family))
    columns = st.sets(st.integers(0, problem.X.shape[1] - 1), min_size=1).map(sorted)
    key, features, max_bins = data.draw(
        st.tuples(KEYS, st.none() | columns, some.bin_limits(rules))
    )
    expected, found = (grown(e, problem, rules, key, features, max_bins=max_bins) for e in ENGINES)
    assert_same_tree(found, expected)


@pytest.mark.parametrize("criterion", some.TARGETS)
@effort(40)
@given(data=st.data())
def test_on_wild_floats_each_split_is_among_the_best(criterion, data):
    problem = data.draw(some.problems(some.TARGETS[criterion], max_rows=14, wild=True))
    rules = Rules(criterion=criterion, n_classes=problem.n_classes)
    assert_among_the_best(grown("accel", problem, rules), problem, rules)


def test_a_worse_split_is_not_among_the_best():
    X, y = np.array([[0.0, 0], [1, 0], [0, 1], [1, 1], [1, 1]]), np.array([0.0, 0, 1, 1, 1])
    problem, rules = some.Problem(X, {}, y, np.ones(5), 2), Rules(max_depth=1)
    best, worse = (grown("reference", problem, rules, features=[j]) for j in (1, 0))
    assert_among_the_best(best, problem, rules)
    with pytest.raises(AssertionError, match="gains"):
        assert_among_the_best(worse, problem, rules)
    with pytest.raises(AssertionError, match="values"):
        assert_same_tree(best.with_values(best.values * (1 + 1e-8)), best)


@effort(60)
@given(data=st.data(), layout=one_of(np.asfortranarray, sparse.csr_matrix, sparse.csc_matrix))
def test_the_layout_of_the_table_changes_nothing(data, layout):
    problem, rules, expected = data.draw(fitted())
    assert_same_tree(grown("accel", replace(problem, X=layout(problem.X)), rules), expected)


@effort(150)
@given(data=st.data(), seed=KEYS, first=st.integers(0, 5), threads=one_of(1, 2))
def test_forest(data, seed, first, threads):
    problem, rules = data.draw(any_family.flatmap(settings_for))
    sampling, max_bins = data.draw(st.tuples(some.samplings(problem), some.bin_limits(rules)))
    plan = problem.y, problem.weights, rules, sampling, seed, range(first, first + 3)
    options = {"max_bins": max_bins, "weights": problem.weights, "threads": threads}
    forests = []
    for context in both("training", problem.X, problem.n_levels, **options):
        with context as training:
            forests.append(list(training.forest(*plan)))
    assert_same_trees(*forests)


@pytest.mark.parametrize("criterion", ["squared_error", "newton"])
@pytest.mark.parametrize("loss", some.LOSSES)
@effort(30)
@given(data=st.data())
def test_boosting(loss, criterion, data):
    problem, plan = data.draw(some.boosting_plans(loss, criterion))
    assert_same_boosting(problem, plan, 3, max_bins=data.draw(some.bin_limits(plan.rules)))


@effort(100)
@given(data=st.data(), loss=one_of(*some.LOSSES))
def test_mean_loss_and_response(data, loss):
    problem, plan = data.draw(some.boosting_plans(loss, "squared_error"))
    width = problem.n_classes if loss == "multinomial" else 1
    scores = data.draw(
        matrices(one_of(0.0, 1.0, -0.3, 2.5, 40.0, -800.0, 800.0), len(problem.y), width)
    )
    assert_close(*both("mean_loss", plan.loss, problem.y, scores, problem.weights), scale=1.0)
    np.testing.assert_allclose(*both("response", plan.loss, scores), rtol=1e-9, strict=True)


@effort(60)
@given(data=st.data(), problem=some.problems("numbers"), seed=KEYS, threads=one_of(1, 2))
def test_isolation_forest(data, problem, seed, threads):
    sampling = data.draw(some.samplings(problem))
    plan = problem.X, problem.n_levels, problem.weights, sampling, seed, range(1, 4), threads
    found, expected = both("isolation_forest", *plan)
    assert_same_trees(found, expected)
    assert_close(*both("anomaly_scores", expected[0].values[:, 0].copy(), len(problem.y)))


@effort(120)
@given(data=st.data(), layout=one_of(np.array, np.asfortranarray, sparse.csr_matrix))
def test_prediction(data, layout):
    problem, rules, tree = data.draw(fitted())
    X = layout(data.draw(some.queries(problem)))
    np.testing.assert_array_equal(*both("apply", tree, X))
    assert_close(*(paths.toarray() for paths in both("decision_path", tree, X)))

    trees = [tree, grown("reference", problem, replace(rules, max_depth=1))] * 2
    scales, n_groups = data.draw(st.tuples(one_of(None, [0.5, 2.0, 0.1, 1.0]), one_of(1, 2)))
    some_rows = st.lists(st.integers(0, X.shape[0] - 1), min_size=1, max_size=5).map(np.array)
    rows = data.draw(st.none() | some_rows)
    shape = X.shape[0] if rows is None else len(rows), n_groups * tree.values.shape[1]
    starts = np.arange(np.prod(shape), dtype=float).reshape(shape)
    start = data.draw(one_of(None, starts[-1], starts))
    predictors = both("predictor", trees, scales, n_groups)
    totals = [predictor.total(X, start, rows, threads=2) for predictor in predictors]
    assert_close(*totals, scale=np.abs(tree.values).max())


@effort(120)
@given(data=st.data(), when=one_of("pre", "post"))
def test_pruning(data, when):
    problem, _, tree = data.draw(fitted())
    note(tree)
    (alphas, impurities), (expected_alphas, expected) = both("cost_complexity_path", tree)
    assert_close(alphas, expected_alphas, tree.impurity[0])
    assert_close(impurities, expected)
    # Exactly on the path is where a subtree ties with its leaf.
    alpha = data.draw(one_of(*expected_alphas.tolist())) * data.draw(one_of(1.0, 0.9, 1.5))
    assert_same_tree(*both("prune_by_cost_complexity", tree, alpha))

    X = data.draw(some.queries(problem))
    y = np.array(data.draw(column_of(one_of(*problem.y.tolist()), len(X))))
    validation = X, y, np.resize(problem.weights, len(X))
    classes = problem.n_classes > 0
    assert_same_tree(*both("prune_on_validation", tree, *validation, when=when, classes=classes))


@effort(80)
@given(data=st.data(), problem=some.problems("classes"), key=KEYS)
def test_draws(data, problem, key):
    sampling, same = data.draw(some.samplings(problem)), np.testing.assert_array_equal
    same(*both("draw_rows", problem.weights, sampling, key))
    same(*both("draw_features", problem.X.shape[1], sampling, key))
    same(*both("shuffled", 3 * np.arange(len(problem.y)), key))
    np.testing.assert_allclose(*both("balanced", problem.y, problem.weights), rtol=1e-9)


def assert_same_round(found, expected):
    assert found[:3] == pytest.approx(expected[:3], rel=1e-9, abs=0)
    np.testing.assert_allclose(found[3], expected[3], rtol=1e-9)


@effort(120)
@given(
    data=st.data(),
    problem=some.problems("classes"),
    rate=one_of(1.0, 0.5, 2.0, 50.0),
    shape=one_of("linear", "square", "exponential"),
)
def test_adaboost_rounds(data, problem, rate, shape):
    n, n_classes, weights = (
        len(problem.y),
        problem.n_classes,
        problem.weights / problem.weights.sum(),
    )
    misses = np.array(data.draw(column_of(one_of(0.0, 0.0, 0.0, 0.1, -1.0, 3.0), n)))
    assert_same_round(*both("adaboost_round", misses != 0, weights, n_classes, rate))
    assert_same_round(*both("r2_round", misses, weights, shape, rate))

    votes = data.draw(matrices(one_of(0.0, 0.3, 0.1 + 0.2, 1.0, 500.0), n, n_classes))
    votes[~votes.any(axis=1)] = 1.0
    shares, labels = votes / votes.sum(axis=1, keepdims=True), problem.y.astype(np.intp)
    np.testing.assert_array_equal(*both("winners", votes))
    assert_close(*both("vote_probabilities", votes))
    assert_close(*both("margins", votes, labels), scale=1.0)
    assert_close(*both("real_votes", shares), scale=1.0)
    for pair in zip(*both("real_round", shares, labels, weights, rate), strict=True):
        np.testing.assert_allclose(*pair, rtol=1e-9)
    alphas = np.array(data.draw(column_of(one_of(0.1, 0.2, 0.3, 1.0), n_classes)))
    np.testing.assert_array_equal(*both("weighted_median", votes, alphas))


@pytest.mark.parametrize("errors", [1.1, 1.2, 1.3, 1.4, 1.7, 1.9])
def test_estimates_that_differ_by_just_the_slack_prune(errors):
    # At a confidence of ½ each leaf adds ½ to its errors, and this split saves 0.6.
    X, y = np.array([[0.0], [0], [1], [1]]), np.array([0.0, 1, 0, 1])
    problem = some.Problem(X, {}, y, np.array([errors + 0.6, errors, 1.1, 3]), 2)
    rules = Rules(algorithm="c45_textbook", criterion="entropy")
    for engine in ENGINES:
        assert grown(engine, problem, rules).node_count == 3
        assert grown(engine, problem, replace(rules, confidence=0.5)).node_count == 1


def test_a_row_of_no_weight_does_not_set_the_scale_of_a_round():
    shares, labels, weights = np.array([[1.0, 0], [0, 1]]), np.array([0, 0]), np.array([1.0, 0])
    for _, after in both("real_round", shares, labels, weights, 50.0):
        assert after[0] == 1


def test_a_link_that_goes_with_its_weak_ancestor_adds_no_step_to_the_path():
    X, y = np.array([[0.0], [0], [1], [2]]), np.array([0.0, 1, 0, 1])
    problem = some.Problem(X, {}, y, np.array([1e9, 1, 1, 1e-12]), 2)
    tree = grown("accel", problem, Rules(algorithm="id3", criterion="entropy"))
    assert tree.node_count == 5
    for alphas, _ in both("cost_complexity_path", tree):
        assert alphas.tolist() == [0]


@pytest.mark.parametrize("heavy", [2.0**30, 1e9, 3e11])
def test_gain_ratios_tie_where_one_branch_has_nearly_all_the_weight(heavy):
    # Either column's branches are a function of the class, so both ratios are 1.
    X, y = np.array([[0.0, 0], [0, 1], [1, 1]]), np.array([0.0, 1, 2])
    rules = Rules(algorithm="c45_textbook", criterion="entropy", n_classes=3, max_depth=1)
    for columns in X, X[:, ::-1].copy():
        problem = some.Problem(columns, {}, y, np.array([heavy, 3e-7, 1]), 3)
        assert [grown(engine, problem, rules).feature[0] for engine in ENGINES] == [0, 0]
