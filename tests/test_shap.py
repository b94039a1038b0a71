"""TreeSHAP against the definition, against the model's own output, and against the shap package."""

from fractions import Fraction
from math import comb

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import is_regressor
from sklearn.exceptions import NotFittedError

import plumbtree as pt
from plumbtree_reference.isolation import average_path_length

NAMES = [name for name in pt.__all__ if hasattr(getattr(pt, name), "fit")]
STUMP = pt.DecisionTreeClassifier(max_depth=2)
CASES = [(name, {}) for name in NAMES if name != "AdaBoostRegressor"] + [
    ("RandomForestClassifier", {"voting": "hard", "max_depth": 2}),
    ("BaggingClassifier", {"estimator": pt.ID3Classifier()}),
    ("AdaBoostClassifier", {"estimator": STUMP, "algorithm": "SAMME.R"}),
    ("DecisionTreeRegressor", {"min_samples_split": 1000}),
]


def table(n, seed):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "size": np.where(rng.random(n) < 0.2, np.nan, rng.normal(size=n).round(1)),
            "colour": rng.choice([*"abcdef", None], n),
            "count": rng.integers(0, 6, n),
            "ripe": rng.random(n) < 0.5,
        }
    )


def fitted(name, parameters, n_classes=3):
    kind, X, rng = getattr(pt, name), table(70, 0), np.random.default_rng(1)
    small = {"n_estimators": 2} if "n_estimators" in kind.parameters else {}
    small |= {"min_samples_leaf": 4} if "Newton" in name else {}
    model = kind(random_state=0, **small | parameters)
    y = X["size"].fillna(2) + X["count"] * X["colour"].isin(["a", "c"]) + X["ripe"] + rng.random(70)
    y = y if is_regressor(model) else pd.qcut(y, n_classes, labels=False)
    return model.fit(X, y, rng.integers(1, 4, 70))


def raw_output(model, X):
    if isinstance(model, pt.IsolationForest):
        return -np.log2(-model.score_samples(X)) * average_path_length(model.max_samples_)
    methods = "decision_function", "predict_proba", "predict"
    return next(getattr(model, name) for name in methods if hasattr(model, name))(X)


@pytest.mark.parametrize(("name", "parameters"), CASES)
def test_values_are_those_of_the_definition(name, parameters):
    model, X = fitted(name, parameters), table(7, 2)
    X.loc[0, "colour"], X.loc[1, ["size", "colour"]], X.loc[2, "size"] = "new", None, np.inf
    fast, expected = model.shap_values(X), model.expected_value_
    model.set_params(engine="reference")
    assert_allclose(fast, model.shap_values(X), rtol=0, atol=1e-12)
    assert_allclose(expected, model.expected_value_, rtol=0, atol=1e-12)


@pytest.mark.parametrize("n_classes", [1, 2, 3])
@pytest.mark.parametrize(("name", "parameters"), CASES)
def test_values_add_up_to_the_raw_output(name, parameters, n_classes):
    model, X = fitted(name, parameters, n_classes), table(301, 3)
    total = model.shap_values(X).sum(axis=1) + model.expected_value_
    assert_allclose(total, np.squeeze(raw_output(model, X)), rtol=0, atol=1e-12)


def test_a_level_that_stays_at_a_multiway_node():
    X = [["a", "p"], ["a", "q"], ["b", "r"], ["b", "r"], ["b", "p"], ["b", "q"]]
    model = pt.ID3Classifier().fit(X, [0, 1, 2, 2, 2, 2])
    row = [["a", "r"]]
    assert model.predict_proba(row).tolist() == [[0.5, 0.5, 0]]
    # Both "r" and an unknown second column give the node's own shares, so it earns nothing.
    assert_allclose(model.shap_values(row)[0], [[1 / 3, 1 / 3, -2 / 3], [0, 0, 0]], atol=1e-15)


def test_a_path_of_300_features_loses_no_digits():
    n = 300
    model = pt.DecisionTreeRegressor().fit(np.eye(n + 1, n), np.arange(n + 1) == n)
    assert model.get_depth() == n
    # One leaf holds 1. Split j keeps (n − j)/(n − j + 1) of the weight on the way to it.
    covers = [Fraction(n - j, n - j + 1) for j in range(n)]
    values = model.shap_values(np.zeros((1, n)))[0]
    for j in (0, n - 1):
        sums = [Fraction(1)]  # By the number of unknown features: Σ of products of their covers.
        for cover in covers[:j] + covers[j + 1 :]:
            sums = [a + cover * b for a, b in zip([*sums, 0], [0, *sums], strict=True)]
        exact = (1 - covers[j]) * sum(s / (n * comb(n - 1, k)) for k, s in enumerate(sums))
        assert values[j] == pytest.approx(float(exact), rel=1e-10)


def test_a_tree_10_000_deep():
    X = np.arange(10_001.0)[:, None]
    model = pt.DecisionTreeRegressor().fit(X, np.arange(len(X)) % 2)
    assert model.get_depth() == 10_000
    total = model.shap_values(X[::999])[:, 0] + model.expected_value_
    assert_allclose(total, model.predict(X[::999]), rtol=0, atol=1e-11)


def test_an_offset_in_y_changes_nothing():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(200, 5)), rng.integers(0, 9, 200)
    near, far = (pt.DecisionTreeRegressor().fit(X, y + offset) for offset in (0, 1e12))
    assert_allclose(far.shap_values(X), near.shap_values(X), rtol=0, atol=1e-12)


def test_threads_blocks_and_sparse_input_change_no_bit():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1100, 6)) * (rng.random((1100, 6)) < 0.5)
    model = pt.RandomForestRegressor(n_estimators=3, n_jobs=1, random_state=0).fit(X, X.sum(axis=1))
    values = model.shap_values(X)
    assert_array_equal(model.shap_values(X[5:6]), values[5:6])
    assert_array_equal(model.set_params(n_jobs=3).shap_values(sparse.csc_array(X)), values)


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")
def test_the_shap_package_agrees_and_plots():
    import matplotlib
    import shap
    from sklearn.tree import DecisionTreeRegressor

    rng = np.random.default_rng(0)
    X = rng.normal(size=(2000, 8)).astype(np.float32)
    y = X[:, 0] * X[:, 1] + np.sin(X.sum(axis=1))
    ours = pt.DecisionTreeRegressor(min_samples_leaf=20).fit(X, y)
    theirs = shap.TreeExplainer(DecisionTreeRegressor(min_samples_leaf=20).fit(X, y))
    assert_allclose(ours.shap_values(X[:50]), theirs.shap_values(X[:50]), rtol=0, atol=1e-12)
    assert_allclose(ours.expected_value_, theirs.expected_value[0])

    matplotlib.use("agg")
    model, frame = fitted("NewtonBoostingRegressor", {}), table(20, 4)
    values = shap.Explanation(
        model.shap_values(frame), model.expected_value_, frame.to_numpy(), feature_names=list(frame)
    )
    axes = shap.plots.waterfall(values[0], show=False)
    assert any("colour" in label.get_text() for label in axes.figure.axes[0].get_yticklabels())


@pytest.mark.parametrize(
    ("name", "parameters", "reason"),
    [
        ("AdaBoostRegressor", {}, "median"),
        (
            "BaggingClassifier",
            {"estimator": pt.RandomForestClassifier(n_estimators=2)},
            "their own",
        ),
        ("GradientBoostingRegressor", {"init": pt.DecisionTreeRegressor(max_depth=1)}, "their own"),
        ("AdaBoostClassifier", {"estimator": pt.C45Classifier()}, "blend"),
    ],
)
def test_what_is_not_a_sum_of_trees_is_refused(name, parameters, reason):
    model = fitted(name, parameters)
    with pytest.raises(ValueError, match=reason):
        model.shap_values(table(1, 0))
    assert not hasattr(model, "expected_value_")


def test_an_unfitted_model_and_an_endless_enumeration_are_refused():
    with pytest.raises(NotFittedError):
        pt.ID3Classifier().shap_values([[0]])
    model = pt.DecisionTreeRegressor().fit(np.eye(21, 20), np.arange(21) == 20)
    with pytest.raises(ValueError, match="every subset"):
        model.set_params(engine="reference").shap_values(np.eye(1, 20))
