"""A category of many levels must not win by fitting noise."""

import numpy as np
import pandas as pd
import pytest

import plumbtree as pt
from plumbtree_reference.cart import noise_share

KINDS = "DecisionTree", "RandomForest", "Bagging", "GradientBoosting", "AdaBoost"


def table(n_rows, levels):
    rng = np.random.default_rng(0)
    x = rng.normal(size=n_rows)
    X = pd.DataFrame({"x": x, "u": rng.normal(size=n_rows), "name": levels.astype(str)})
    return X, 2 * x + rng.normal(size=n_rows)


@pytest.mark.parametrize(("n_rows", "n_levels"), [(40_000, 1000), (3000, 1000), (1000, 1000)])
def test_noise_saves_about_its_share(n_rows, n_levels):
    y = np.random.default_rng(0).integers(2, size=n_rows)
    X = np.arange(n_rows)[:, np.newaxis] % n_levels
    stump = pt.DecisionTreeClassifier(max_depth=1, categorical_features=[0]).fit(X, y).tree_
    saved = stump.gains[0] / stump.costs[0]
    assert saved == pytest.approx(noise_share(n_levels, n_rows), rel=0.1)


@pytest.mark.parametrize("task", ["Classifier", "Regressor"])
@pytest.mark.parametrize("kind", KINDS)
def test_an_identifier_costs_almost_nothing(kind, task):
    X, y = table(3000, np.arange(3000))
    y = y > 0 if task == "Classifier" else y
    model = getattr(pt, kind + task)(random_state=0)
    plain, named = (
        model.fit(rows[:600], y[:600]).score(rows[600:], y[600:]) for rows in (X[["x", "u"]], X)
    )
    assert named > plain - 0.03


def test_without_the_penalty_an_identifier_wins():
    X, y = table(200, np.arange(200))
    for penalty, feature in (1.0, 0), (0.0, 2):
        stump = pt.DecisionTreeRegressor(max_depth=1, category_penalty=penalty).fit(X, y)
        assert stump.tree_.feature[0] == feature


def test_a_real_effect_of_many_levels_is_found():
    levels = np.arange(4000) % 100
    X, y = table(4000, levels)
    model = pt.GradientBoostingRegressor().fit(X[:2000], (y := y + 4 * (levels % 2))[:2000])
    assert model.score(X[2000:], y[2000:]) > 0.85


@pytest.mark.parametrize("n_rows", [36, 300], ids=["every candidate", "a large node"])
@pytest.mark.parametrize("kind", [pt.DecisionTreeClassifier, pt.DecisionTreeRegressor])
def test_the_charge_is_explained_and_verified(kind, n_rows):
    X, y = table(n_rows, np.arange(n_rows) % 30)
    y = y > 0 if kind is pt.DecisionTreeClassifier else y
    model = kind(max_depth=3).fit(X, y)
    tree = model.tree_
    cost = tree.impurity[0] if kind is pt.DecisionTreeClassifier else tree.costs[0]
    assert f"− {cost * noise_share(30, n_rows):.4g} = " in str(pt.explain(model, X, y))
    assert pt.verify(model, X, y).ok
