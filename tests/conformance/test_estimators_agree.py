"""Each estimator on both engines, and against scikit-learn and XGBoost where no split ties."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xgboost
from hypothesis import given
from sklearn import datasets, ensemble, tree
from sklearn.dummy import DummyRegressor

import plumbtree as pt
from plumbtree_conformance import strategies as some
from plumbtree_conformance.agreement import ENGINES, assert_close, assert_same_trees
from plumbtree_conformance.effort import effort

NAMES = [name for name in pt.__all__ if name.endswith(("Classifier", "Regressor", "Forest"))]
PENGUINS = pd.read_csv(Path(__file__).parents[2] / "examples" / "penguins.csv")
each_engine = pytest.mark.parametrize("engine", ENGINES)


def output(model, X):
    methods = ("predict_proba", "score_samples", "predict")
    return next(getattr(model, name) for name in methods if hasattr(model, name))(X)


def assert_one_model(name, X, y, weights=None, **settings):
    models = [getattr(pt, name)(engine=e, random_state=0, **settings) for e in ENGINES]
    small = {"n_estimators": 3, "min_samples_leaf": 2}
    for model in models:
        model.set_params(**{key: small[key] for key in small.keys() & model.get_params().keys()})
    try:
        expected = models[0].fit(X, y, weights)
    except ValueError as refusal:  # Such as AdaBoost's, where no learner beats chance.
        with pytest.raises(type(refusal)):
            models[1].fit(X, y, weights)
        return False
    found = models[1].fit(X, y, weights)
    trees = ([m.tree_ for m in np.ravel(getattr(e, "estimators_", [e]))] for e in (found, expected))
    assert_same_trees(*trees, np.abs(y).max())
    assert_close(output(found, X), output(expected, X), np.abs(y).max())
    return True


@pytest.mark.parametrize("name", NAMES)
@effort(15)
@given(classes=some.problems("classes"), numbers=some.problems("numbers"))
def test_on_generated_tables(name, classes, numbers):
    p = some.with_every_class(classes) if "Classifier" in name else numbers
    assert_one_model(name, p.X, p.y, p.weights, categorical_features=list(p.n_levels) or None)


@pytest.mark.parametrize("name", NAMES)
def test_on_slices_of_real_tables(name):
    X, species = PENGUINS.iloc[3::7, 1:], PENGUINS.species.factorize()[0][3::7]
    assert assert_one_model(name, X, species)
    load = datasets.load_wine if "Classifier" in name else datasets.load_diabetes
    X, y = load(return_X_y=True)
    assert assert_one_model(name, X[:175:5, :5], y[:175:5])


rng = np.random.default_rng(0)
X = rng.permuted(np.tile(np.arange(61.0), (3, 1)), axis=1).T  # Exact in single precision.
Y = np.sin(X[:, 0] / 9) + X[:, 1] / 30 + rng.normal(size=61) / 2
W = rng.uniform(0.5, 2, 61)  # Uneven weights keep scores from tying.


def labels(n_classes):
    return Y.argsort().argsort() * n_classes // len(Y)


@each_engine
@pytest.mark.parametrize("criterion", ["gini", "entropy", "squared_error", "poisson"])
@pytest.mark.parametrize("ccp_alpha", [0.0, 0.02])
def test_trees_are_scikit_learns(engine, criterion, ccp_alpha):
    classes = criterion in ("gini", "entropy")
    name, y = ("DecisionTreeClassifier", labels(3)) if classes else ("DecisionTreeRegressor", Y + 3)
    settings = {"criterion": criterion, "min_samples_leaf": 5, "ccp_alpha": ccp_alpha}
    ours = getattr(pt, name)(engine=engine, **settings).fit(X, y, W)
    theirs = getattr(tree, name)(random_state=0, **settings).fit(X, y, W)
    assert_close(output(ours, X), output(theirs, X))


@each_engine
@pytest.mark.parametrize("n_classes", [2, 3])
def test_adaboost_is_scikit_learns_with_half_the_weights(engine, n_classes):
    ours = pt.AdaBoostClassifier(n_estimators=8, engine=engine).fit(X, labels(n_classes), W)
    theirs = ensemble.AdaBoostClassifier(n_estimators=8).fit(X, labels(n_classes), W)
    assert_close(2 * ours.estimator_weights_, theirs.estimator_weights_)
    np.testing.assert_array_equal(ours.predict(X), theirs.predict(X))


@each_engine
def test_training_error_is_under_the_product_of_the_normalisers(engine):
    model = pt.AdaBoostClassifier(n_estimators=15, engine=engine).fit(X, labels(2))
    errors = [np.mean(stage != labels(2)) for stage in model.staged_predict(X)]
    epsilon = model.estimator_errors_
    assert_close(model.normalisers_, 2 * np.sqrt(epsilon * (1 - epsilon)))
    assert np.all(errors <= np.cumprod(model.normalisers_))


@each_engine
@pytest.mark.parametrize(
    ("loss", "n_classes"),
    [
        *((loss, 0) for loss in ("squared_error", "absolute_error", "huber", "quantile")),
        *(("log_loss", 2), ("log_loss", 3), ("exponential", 2)),
    ],
)
def test_staged_boosting_is_scikit_learns(engine, loss, n_classes):
    name = "GradientBoostingClassifier" if n_classes else "GradientBoostingRegressor"
    y, method = (labels(n_classes), "staged_predict_proba") if n_classes else (Y, "staged_predict")
    # scikit-learn's own start for a quantile is interpolated, and not the minimiser.
    init = DummyRegressor() if loss == "quantile" else None
    settings = {
        "loss": loss,
        "n_estimators": 5,
        "max_depth": 2,
        "min_samples_leaf": 6,
        "init": init,
    }
    ours = getattr(pt, name)(engine=engine, **settings).fit(X, y, W)
    theirs = getattr(ensemble, name)(random_state=0, **settings).fit(X, y, W)
    assert_close(*(list(getattr(model, method)(X)) for model in (ours, theirs)))


@each_engine
@pytest.mark.parametrize("classes", [False, True])
@pytest.mark.parametrize("penalty", [{}, {"reg_alpha": 0.5}, {"gamma": 1.0}], ids=str)
def test_newton_boosting_is_xgboosts_exact_method(engine, classes, penalty):
    shared = {"n_estimators": 4, "max_depth": 3, "learning_rate": 0.3, "min_child_weight": 1}
    kind, y = ("Classifier", labels(2)) if classes else ("Regressor", Y)
    exact = {"max_bins": None, "min_samples_leaf": 1, "engine": engine}
    ours = getattr(pt, f"NewtonBoosting{kind}")(**exact, **shared, **penalty).fit(X, y, W)
    theirs = getattr(xgboost, f"XGB{kind}")(tree_method="exact", n_jobs=1, **shared, **penalty)
    theirs.fit(X, y, sample_weight=W)
    np.testing.assert_allclose(output(ours, X), output(theirs, X), rtol=0, atol=2e-6)


def test_bagging_cuts_variance_and_boosting_cuts_bias():
    X, y = datasets.make_friedman1(500, noise=0.5, random_state=0)

    def parts(model):
        return pt.bias_variance(model, X[:300], y[:300], X[300:], y[300:], random_state=0)

    assert parts(pt.BaggingRegressor()).variance < parts(pt.DecisionTreeRegressor()).variance / 2
    boosted = parts(pt.GradientBoostingRegressor(max_depth=1))
    assert boosted.bias < parts(pt.DecisionTreeRegressor(max_depth=1)).bias / 2
