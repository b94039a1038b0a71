"""Forests, bagging, the isolation forest, and bias against variance."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import r2_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

import plumbtree as pt
from plumbtree.engines.linked import linked
from plumbtree_reference import bagging, resampling
from plumbtree_reference.ties import first_best


def test_out_of_bag_covers_only_rows_left_out(make, frame, numbers):
    weights = np.r_[0, np.ones(29)]
    with pytest.warns(UserWarning, match="in every bag"):
        model = make(pt.RandomForestRegressor, oob_score=True).fit(frame, numbers, weights)
    each = np.array([tree.predict(frame) for tree in model])
    left_out = np.array([~np.isin(range(30), rows) for rows in model.estimators_samples_])
    covered = left_out.any(axis=0) & (weights > 0)
    expected = (each * left_out).sum(axis=0)[covered] / left_out.sum(axis=0)[covered]
    assert_array_equal(np.isnan(model.oob_prediction_), ~covered)
    assert_allclose(model.oob_prediction_[covered], expected)
    assert model.oob_score_ == pytest.approx(r2_score(numbers[covered], expected))


@pytest.mark.parametrize("classes", [True, False])
def test_permutation_importance_is_the_references(make, frame, labels, numbers, classes):
    kind, y = (pt.RandomForestClassifier, labels) if classes else (pt.BaggingRegressor, numbers)
    model = make(kind).fit(frame, y)
    data, _ = pt.training_data(model, frame, y)
    trees = [linked(tree)[0] for tree in model.record_.trees]
    bags = [np.bincount(rows, minlength=30).tolist() for rows in model.estimators_samples_]

    def error(output, target):
        return float(first_best(output) != target) if classes else (output[0] - target) ** 2

    table = trees, bags, data.X.tolist(), data.targets.tolist(), error
    expected = [bagging.permutation_importance(*table, feature, 0) for feature in range(3)]
    assert_allclose(model.oob_permutation_importance(frame, y), expected)
    assert max(expected) > 0


def test_forest_importances_and_paths(make, frame, labels):
    model = make(pt.RandomForestClassifier, max_samples=0.5).fit(frame, labels)
    trees = [linked(tree)[0] for tree in model.record_.trees]
    assert_allclose(model.feature_importances_, bagging.forest_importances(trees, 3))
    assert {len(rows) for rows in model.estimators_samples_} == {15}
    paths, starts = model.decision_path(frame)
    assert np.take_along_axis(paths.toarray(), model.apply(frame) + starts[:-1], axis=1).all()


def test_balanced_subsample_balances_each_bag(make, frame, labels):
    model = make(pt.RandomForestClassifier, class_weight="balanced_subsample").fit(frame, labels)
    assert_allclose([tree.tree_.values[0] for tree in model], 1 / 3)


@pytest.mark.parametrize("base", [pt.DecisionTreeClassifier(max_depth=1), pt.C45Classifier()])
def test_hard_voting_counts_classes(make, base, frame, labels):
    model = make(pt.BaggingClassifier, estimator=base, voting="hard").fit(frame, labels)
    votes = [tree.predict(frame)[:, np.newaxis] == model.classes_ for tree in model]
    assert {type(tree) for tree in model} == {type(base)}
    assert_allclose(model.predict_proba(frame), np.mean(votes, axis=0))


def test_the_fast_path_gives_the_general_paths_trees(make, engine, frame, numbers):
    class Stranger(pt.DecisionTreeRegressor):
        pass

    settings = {"max_features": 2, "max_samples": 20}
    X = frame[["count", "size"]].assign(rank=np.arange(30))
    fast, slow = (
        make(pt.BaggingRegressor, estimator=tree(max_depth=2, engine=engine), **settings)
        for tree in (pt.DecisionTreeRegressor, Stranger)
    )
    assert_allclose(fast.fit(X, numbers).predict(X), slow.fit(X, numbers).predict(X))
    assert (len(fast.record_.trees), len(slow.record_.learners)) == (4, 4)


@pytest.mark.parametrize(
    "base", [LogisticRegression(alpha=0.01), SVC(C=100), KNeighborsClassifier(1)]
)
def test_other_libraries_see_categories_as_indicators(make, base):
    X, y = [["a", 0.0], ["b", 0.0], ["c", 0.0]] * 10, ["out", "in", "out"] * 10
    model = make(pt.BaggingClassifier, estimator=base, n_jobs=1).fit(X, y)
    assert model.predict(X).tolist() == y
    assert model.estimators_[0].n_features_in_ == 4


def test_a_bag_with_one_class(make):
    model = make(pt.BaggingClassifier, estimator=LogisticRegression(), max_samples=1, n_jobs=1)
    y = np.array([0, 1, 2, 3])
    drawn = np.concatenate(model.fit(y[:, np.newaxis], y).estimators_samples_)
    assert_allclose(model.predict_proba([[0]])[0], np.bincount(drawn, minlength=4) / 4)


def test_an_estimator_for_the_other_task_is_refused(make, frame, labels):
    with pytest.raises(ValueError, match="must be a classifier"):
        make(pt.BaggingClassifier, estimator=LinearRegression()).fit(frame, labels)


def test_the_isolation_forest_finds_the_outlier(make):
    X = np.r_[np.random.default_rng(0).normal(size=(39, 2)), [[30, 30]]]
    model = make(pt.IsolationForest, n_estimators=20, contamination=0.02)
    assert np.flatnonzero(model.fit_predict(X) == -1).tolist() == [39]


@pytest.mark.parametrize("n_rows", range(3, 9))
def test_identical_rows_are_not_outliers(make, n_rows):
    assert (make(pt.IsolationForest, n_estimators=100).fit_predict(np.ones((n_rows, 1))) == 1).all()


def test_bias_and_variance_in_known_cases(make, engine, frame, labels):
    X, settings = [[0], [0]], {"random_state": 0, "engine": engine}
    mean = pt.bias_variance(DummyRegressor(), X, [-1, 1], X, [3, 3], n_rounds=300, **settings)
    assert mean == pytest.approx((9.5, 9, 0.5), rel=0.1)
    tree, data = make(pt.DecisionTreeClassifier), (frame[["count"]].assign(i=range(30)), labels) * 2
    zero_one = pt.bias_variance(tree, *data, n_rounds=4, **settings)
    squared = pt.bias_variance(tree, *data, n_rounds=4, loss="squared", **settings)
    assert squared.error == pytest.approx(2 * zero_one.error)  # Pure leaves miss by 1 + 1.
    assert 0 < zero_one.variance <= zero_one.error


def test_bias_and_variance_are_the_references():
    answers = []

    class Recorded(LinearRegression):
        def predict(self, X):
            answers.append(super().predict(X))
            return answers[-1]

    X, y = np.arange(9.0)[:, np.newaxis], np.arange(9.0) ** 2
    found = pt.bias_variance(Recorded(), sparse.coo_matrix(X), y, X, y, n_rounds=5, random_state=0)
    each = map(
        resampling.bias_variance,
        np.transpose(answers).tolist(),
        y[:, np.newaxis].tolist(),
        strict=True,
    )
    assert_allclose(found, np.mean(list(each), axis=0)[:3])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"engine": "refrence"}, "'engine'"),
        ({"n_rounds": 2.5}, "'n_rounds'"),
        ({"random_state": -1}, "'random_state'"),
        ({"n_jobs": 0}, "'n_jobs'"),
        ({"loss": "absolute"}, "'loss'"),
        ({"loss": "squared"}, "needs predict_proba"),
        ({"estimator": pt.IsolationForest()}, "a classifier or a regressor"),
        ({"y_test": [0]}, "y_test"),
        ({"y_test": ["0", "1"]}, "y_test.* must be text if"),
    ],
)
def test_bias_variance_names_a_bad_argument(settings, message):
    X, y = [[0], [1]], [0, 1]
    arguments = {"estimator": SVC(), "X": X, "y": y, "X_test": X, "y_test": y}
    with pytest.raises(ValueError, match=message):
        pt.bias_variance(**arguments | settings)


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        (pt.RandomForestRegressor, {}),
        (pt.RandomForestClassifier, {"max_features": None}),
        (pt.ExtraTreesRegressor, {}),
        (pt.BaggingRegressor, {}),
        (pt.BaggingClassifier, {"estimator": pt.DecisionTreeClassifier()}),
        (pt.BaggingClassifier, {"estimator": pt.C45Classifier()}),
        (pt.BaggingClassifier, {"estimator": pt.ID3Classifier(pruning="post")}),
    ],
)
def test_equal_columns_share_their_importance(make, kind, settings):
    # Every split ties, since either column parts the two values alike, at any threshold.
    x = np.arange(20) % 2
    model = make(kind, n_estimators=100, **settings).fit(np.column_stack([x, x]), x)
    assert_allclose(model.feature_importances_, 0.5, atol=0.15)


def test_permutation_importance_refuses_rows_in_another_order(make, frame, numbers):
    model = make(pt.RandomForestRegressor).fit(frame, numbers)
    with pytest.raises(ValueError, match="in the order that fit was given"):
        model.oob_permutation_importance(frame[::-1], numbers[::-1])


def test_heavy_rows_are_no_outliers(make):
    X = np.random.default_rng(0).normal(size=(300, 1))
    forest = make(pt.IsolationForest, n_estimators=30, max_samples=64)
    forest.fit(X, sample_weight=1 + 49 * (X[:, 0] > 1))
    heavy, light = forest.score_samples([[1.5], [-1.5]])
    assert heavy > light + 0.1
