"""`explain` on a large table. No peer does this work, so the case only records its time."""

import numpy as np
import pytest

import plumbtree as pt

MODELS = [
    pt.DecisionTreeClassifier(max_depth=10),
    pt.C45Classifier(),
    pt.RandomForestClassifier(10, max_depth=10),
    pt.AdaBoostClassifier(n_estimators=10),
    pt.NewtonBoostingClassifier(n_estimators=10),
]


@pytest.mark.parametrize("model", MODELS, ids=lambda model: type(model).__name__)
def test_explain(model, benchmark, pytestconfig):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(pytestconfig.getoption("rows") or 100_000, 10))
    y = X[:, 0] + X[:, 1] ** 2 + rng.normal(size=len(X)) > 1
    model.set_params(random_state=0).fit(X, y)
    page = benchmark.pedantic(lambda: pt.explain(model, X, y).to_html(), rounds=3)
    assert "Split on" in page
