"""The estimators keep scikit-learn's contract, names and defaults."""

import inspect
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn import ensemble, tree
from sklearn.feature_selection import SelectFromModel
from sklearn.model_selection import GridSearchCV
from sklearn.utils import estimator_checks

import plumbtree as pt

WEIGHT_CHECKS = [f"check_sample_weight_equivalence_on_{x}_data" for x in ("dense", "sparse")]


def draws_rows(model):
    return getattr(model, "bootstrap", False) or isinstance(
        model, pt.AdaBoostRegressor | pt.IsolationForest
    )


@pytest.mark.filterwarnings("ignore")
def test_check_estimator(kind):
    model = kind()
    reason = "A repeated row changes which rows are drawn, as in scikit-learn's own ensembles."
    expected = dict.fromkeys(WEIGHT_CHECKS if draws_rows(model) else [], reason)
    estimator_checks.check_estimator(model, expected_failed_checks=expected)


@pytest.mark.parametrize("check", WEIGHT_CHECKS)
@pytest.mark.parametrize("family", ["RandomForest", "Bagging"])
@pytest.mark.parametrize("task", ["Classifier", "Regressor"])
def test_weights_equal_repeats_without_the_bootstrap(check, family, task):
    model = getattr(pt, family + task)(n_estimators=3, bootstrap=False)
    getattr(estimator_checks, check)(family + task, model)


@pytest.mark.parametrize(
    "check",
    [
        "check_estimators_empty_data_messages",
        "check_complex_data",
        "check_fit2d_1sample",
        "check_fit1d",
        "check_estimators_unfitted",
        "check_n_features_in_after_fitting",
    ],
)
def test_cheap_checks_on_the_reference(kind, check):
    small = {"n_estimators": 1} if "n_estimators" in kind.parameters else {}
    getattr(estimator_checks, check)(kind.__name__, kind(engine="reference", **small))


def test_parameters_and_defaults_are_scikit_learns(kind):
    peer = getattr(ensemble, kind.__name__, None) or getattr(tree, kind.__name__, None)
    ours = kind().get_params()
    assert all(f"\n{name} : " in kind.__doc__ for name in ours)
    theirs = peer().get_params() if peer else {}
    shared = {k: v for k, v in theirs.items() if k != "monotonic_cst" and v != "deprecated"}
    assert {name: ours[name] for name in shared} == shared


def test_importing_the_package_does_not_import_scikit_learn():
    code = "import sys, plumbtree; assert 'sklearn' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_selection_and_search(make, frame, labels):
    X = np.random.default_rng(0).normal(size=(30, 3))
    selector = SelectFromModel(make(pt.RandomForestClassifier)).fit(X, X[:, 1] > 0)
    assert selector.get_support().tolist() == [False, True, False]
    search = GridSearchCV(make(pt.DecisionTreeClassifier), {"max_depth": np.arange(1, 3)}, cv=2)
    assert search.fit(frame, labels).best_score_ > 0.4


@pytest.mark.parametrize("loss", ["squared_error", "absolute_error", "quantile"])
def test_gradient_boosting_reports_scikit_learns_losses(make, loss):
    X = np.arange(21.0)[:, np.newaxis]
    y = X[:, 0] ** 2
    settings = {"loss": loss, "max_depth": 1, "n_estimators": 2}
    ours = make(pt.GradientBoostingRegressor, **settings).fit(X, y)
    theirs = ensemble.GradientBoostingRegressor(**settings).fit(X, y)
    np.testing.assert_allclose(ours.train_score_, theirs.train_score_)
    np.testing.assert_allclose(ours.predict(X), theirs.predict(X))


@pytest.mark.parametrize("name", [n for n in pt.__all__ if inspect.isfunction(getattr(pt, n))])
def test_public_functions_show_their_signatures(name):
    assert inspect.signature(getattr(pt, name)).parameters


def test_is_categorical_marks_text_and_listed_columns():
    X, y = pd.DataFrame({"a": ["x", "y"], "b": [1, 2], "c": [1, 2]}), [0, 1]
    model = pt.DecisionTreeClassifier(categorical_features=["c"]).fit(X, y)
    assert model.is_categorical_.tolist() == [True, False, True]
    assert pt.DecisionTreeClassifier().fit(X[["b"]], y).is_categorical_ is None


def test_fitted_attributes_are_scikit_learns(kind):
    peer = getattr(ensemble, kind.__name__, None) or getattr(tree, kind.__name__, None)
    if peer is None:
        pytest.skip("scikit-learn has no such estimator")
    X, y = np.arange(24.0).reshape(12, 2), np.arange(12) % 3 % 2
    small = {"n_estimators": 2} if "n_estimators" in kind.parameters else {}
    ours, theirs = (each(random_state=0, **small).fit(X, y) for each in (kind, peer))
    names = [name for name in dir(theirs) if name[0] != "_" and name[-1] == "_"]
    assert [name for name in names if hasattr(theirs, name) and not hasattr(ours, name)] == []
    for name in "n_outputs_", "max_features_", "n_classes_", "n_estimators_":
        if hasattr(theirs, name):
            assert getattr(ours, name) == getattr(theirs, name)
    if small:
        assert kind()
        assert len(ours) == len(list(ours)) == len(ours.estimators_)
        assert np.all(ours[-1] == ours.estimators_[-1])
