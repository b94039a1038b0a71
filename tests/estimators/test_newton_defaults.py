"""NewtonBoosting's defaults stay stable on the tables where unregularised boosting does not."""

import numpy as np
import pytest
from sklearn.metrics import log_loss

import plumbtree as pt
from plumbtree_reference.newton import noise_gain


def held_out_loss(X, y, **settings):
    half = len(y) // 2
    model = pt.NewtonBoostingClassifier(**settings).fit(X[:half], y[:half])
    return log_loss(y[half:], model.predict_proba(X[half:]), labels=model.classes_)


def test_noise_gains_what_the_formula_says():
    rng = np.random.default_rng(0)
    levels, y = rng.integers(0, 2000, 40_000), 3 * rng.normal(size=40_000)
    stump = pt.DecisionTreeRegressor(max_depth=1, categorical_features=[0])
    gain = stump.fit(levels[:, np.newaxis], y).tree_.gains[0]
    assert gain == pytest.approx(noise_gain(np.bincount(levels).tolist(), 9.0), rel=0.1)


def test_a_column_of_meaningless_levels_costs_almost_nothing():
    rng = np.random.default_rng(0)
    x = rng.normal(size=20_000)
    y = x + rng.logistic(size=len(x)) > 0
    X = np.column_stack([x, rng.integers(0, 2000, len(x))])
    without = held_out_loss(X[:, :1], y)
    assert held_out_loss(X, y, categorical_features=[1]) < 1.01 * without
    assert held_out_loss(X, y, categorical_features=[1], category_penalty=0) > 1.1 * without


@pytest.mark.parametrize("n_rare", [1, 18])
def test_classes_of_ten_rows_do_not_make_it_diverge(n_rare):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(40_000, 3))
    common = (X[:, 0] + rng.normal(size=len(X)) > 0).astype(int)
    y = common.copy()
    for half in (0, len(y) // 2):
        y[half : half + 10 * n_rare] = 2 + np.arange(10 * n_rare) % n_rare
    # The rare rows are unpredictable, and each may cost about ln(rows) nats.
    allowance = 2 * np.mean(y > 1) * np.log(len(y))
    rounds = {"n_estimators": 30}
    assert held_out_loss(X, y, **rounds) < held_out_loss(X, common, **rounds) + allowance
