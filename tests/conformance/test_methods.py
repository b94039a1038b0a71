"""Whole methods on both engines, against other programs and the papers' own algorithms."""

import numpy as np
import pytest
import xgboost
from packaging.version import Version
from scipy.special import softmax
from sklearn.multiclass import OneVsOneClassifier, OneVsRestClassifier
from sklearn.tree import DecisionTreeClassifier

import plumbtree as pt
from plumbtree_conformance.agreement import ENGINES, assert_close, grown
from plumbtree_conformance.strategies import Problem
from plumbtree_reference.adaboost import one_vs_one, one_vs_rest
from plumbtree_reference.rules import Rules

pytestmark = pytest.mark.parametrize("engine", ENGINES)

rng = np.random.default_rng(1)
X = rng.permuted(np.tile(np.arange(60.0), (3, 1)), axis=1).T  # Exact in single precision.
Y = np.sin(X[:, 0] / 9) + X[:, 1] / 30 + rng.normal(size=60) / 2
W = rng.uniform(0.5, 2, 60)  # Uneven weights keep scores from tying.
QUERIES = rng.uniform(0, 60, (300, 3))


def labels(n_classes):
    return Y.argsort().argsort() * n_classes // len(Y)


def test_one_against_the_rest(engine):
    booster, y = pt.AdaBoostClassifier(n_estimators=4, engine=engine), labels(4)
    scores = np.array([booster.fit(X, y == k).decision_function(QUERIES) for k in range(4)])
    # scikit-learn gives a tie to the last class, and the reference to the first.
    clear = np.sum(scores == scores.max(axis=0), axis=0) == 1
    assert clear.mean() > 0.9
    wrapped = OneVsRestClassifier(booster).fit(X, y).predict(QUERIES[clear])
    assert list(wrapped) == [one_vs_rest(row) for row in scores.T[clear]]


def test_one_against_one(engine):
    booster, y = pt.AdaBoostClassifier(n_estimators=4, engine=engine), labels(4)
    duels, wins = {}, np.zeros((len(QUERIES), 4))
    for a, b in zip(*np.triu_indices(4, 1), strict=True):
        rows = np.isin(y, [a, b])
        duels[a, b] = booster.fit(X[rows], y[rows]).decision_function(QUERIES)
        wins[np.arange(len(QUERIES)), np.where(duels[a, b] > 0, b, a)] += 1
    expected = [
        one_vs_one({pair: f[i] for pair, f in duels.items()}, 4) for i in range(len(QUERIES))
    ]
    assert list(OneVsOneClassifier(booster).fit(X, y).predict(QUERIES)) == expected
    assert np.any(wins.argmax(axis=1) != expected), "no row needed the scores to break a tie"


@pytest.mark.parametrize(("k", "rate"), [(2, 1.0), (3, 0.5)])
def test_samme_r_is_zhus_algorithm(engine, k, rate):
    y, weights, total = labels(k), W / W.sum(), 0
    coded = np.where(np.eye(k)[y], 1, -1 / (k - 1))
    settings = {"max_depth": 1, "min_samples_leaf": 22}  # So that every leaf holds every class.
    for _ in range(5):
        learner = DecisionTreeClassifier(**settings).fit(X, y, weights)
        logs = np.log(np.maximum(learner.predict_proba(X), np.finfo(float).eps))
        total += rate * (k - 1) * (logs - logs.mean(axis=1, keepdims=True))
        weights = weights * np.exp(-rate * (k - 1) / k * (coded * logs).sum(axis=1))
    model = pt.AdaBoostClassifier(pt.DecisionTreeClassifier(**settings), algorithm="SAMME.R")
    model.set_params(n_estimators=5, learning_rate=rate, engine=engine).fit(X, y, W)
    assert_close(model.predict_proba(X), softmax(total / (k - 1), axis=1))


@pytest.mark.parametrize("loss", ["linear", "square", "exponential"])
def test_adaboost_r2_is_druckers_algorithm(engine, loss):
    model = pt.AdaBoostRegressor(n_estimators=5, loss=loss, random_state=0, engine=engine)
    answers = np.array([member.predict(X) for member in model.fit(X, Y, W).estimators_])
    weights, votes = W, []
    for misses in np.abs(answers - Y):
        e = misses / misses.max()
        losses = {"linear": e, "square": e**2, "exponential": 1 - np.exp(-e)}[loss]
        error = np.average(losses, weights=weights)
        beta = error / (1 - error)
        weights = weights * beta ** (1 - losses)
        votes.append(np.log(1 / beta))
    assert len(votes) > 2
    assert_close(2 * model.estimator_weights_, votes)
    medians = [
        min(h for h in row if np.dot(row <= h, votes) >= sum(votes) / 2) for row in answers.T
    ]
    assert_close(model.predict(X), medians)


def softmax_derivatives(y, scores, sample_weight):
    p, w = softmax(scores, axis=1), sample_weight[:, np.newaxis]
    return w * (p - np.eye(p.shape[1])[y.astype(int)]), w * 2 * p * (1 - p)


@pytest.mark.parametrize("k", [3, 4])
def test_newton_boosting_of_many_classes_is_xgboosts_exact_method(engine, k):
    # Our Hessian is K/(K − 1)·p(1 − p) and theirs is 2p(1 − p), which is c times as much.
    c, y = 2 * (k - 1) / k, labels(k)
    shared = {"n_estimators": 4, "max_depth": 3}
    exact = {"max_bins": None, "min_samples_leaf": 1, "init": "zero", "engine": engine}
    ours = pt.NewtonBoostingClassifier(
        learning_rate=0.3, reg_lambda=1, min_child_weight=1, **exact, **shared
    )
    theirs = xgboost.XGBClassifier(
        learning_rate=0.3 * c, reg_lambda=c, min_child_weight=c, **shared
    )
    if Version(xgboost.__version__) >= Version(
        "3.5"
    ):  # Its own objective has |y − p| in place of a Hessian.
        theirs.set_params(objective=softmax_derivatives)
    theirs.set_params(tree_method="exact", base_score=0.5, n_jobs=1).fit(X, y, sample_weight=W)
    np.testing.assert_allclose(
        ours.fit(X, y, W).predict_proba(X), theirs.predict_proba(X), rtol=0, atol=2e-6
    )


def test_boosted_scores_are_linear_in_the_leaves_that_apply_names(engine):
    model = pt.GradientBoostingRegressor(n_estimators=4, max_depth=2, engine=engine).fit(X, Y)
    leaves = model.apply(QUERIES).reshape(len(QUERIES), -1).T
    features = np.hstack([column[:, None] == np.unique(column) for column in leaves]).astype(float)
    assert features.shape[1] <= 4 * 4
    scores = model.predict(QUERIES)
    assert_close(features @ np.linalg.lstsq(features, scores)[0], scores)


def test_a_category_of_one_known_class_counts_in_c45s_mean_gain(engine):
    # Column 2 gains nothing, which lowers the mean enough for column 1 to compete, as in J48.
    rows = np.array([[i // 4, i > 6, i % 2 if i < 4 else np.nan] for i in range(16)])
    problem = Problem(rows, {0: 4, 1: 2, 2: 2}, np.repeat([0.0, 1.0], 8), np.ones(16))
    rules = Rules(algorithm="c45", criterion="entropy", min_samples_leaf=2)
    assert grown(engine, problem, rules).feature[0] == 1


def test_rounding_does_not_move_a_c45_threshold(engine):
    # Under level 0 the cut lies between 0.1 and 0.7, whose midpoint rounds to just under 0.4.
    X = np.repeat([[0, 0.1], [0, 0.7], [1, 0.1], [1, 0.4], [1, 0.7]], 6, axis=0)
    problem = Problem(X, {0: 2}, np.repeat([0.0, 1, 2, 2, 2], 6), np.ones(30))
    tree = grown(engine, problem, Rules(algorithm="c45", criterion="entropy", n_classes=3))
    assert tree.threshold[1] == 0.4
