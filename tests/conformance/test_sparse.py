"""accel searches a thin sparse column by its entries, and must grow the dense table's trees."""

import tracemalloc

import numpy as np
import pytest
from scipy import sparse

import plumbtree as pt
from plumbtree_conformance.agreement import assert_same_trees

MODELS = [
    pt.DecisionTreeClassifier(),
    pt.DecisionTreeClassifier(criterion="entropy", min_samples_leaf=3, max_bins=3),
    pt.DecisionTreeRegressor(),
    pt.DecisionTreeRegressor(criterion="absolute_error", max_depth=4),
    pt.DecisionTreeRegressor(criterion="poisson", max_leaf_nodes=12),
    pt.C45Classifier(),
    pt.RandomForestClassifier(n_estimators=3),
    pt.ExtraTreesClassifier(n_estimators=3),
    pt.GradientBoostingRegressor(n_estimators=3, subsample=0.5),
    pt.NewtonBoostingClassifier(n_estimators=3, min_samples_leaf=2, max_bins=8),
    pt.IsolationForest(n_estimators=3),
]


@pytest.mark.parametrize("spread", [0, 1, 30], ids=["even", "uneven", "wild"])
@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_sparse_and_dense_tables_grow_the_same_trees(model, spread):
    rng = np.random.default_rng(spread)
    X = rng.normal(size=(900, 30)).round(1) * (rng.random((900, 30)) < 0.04)
    X[:, 0], X[:, 1] = rng.integers(0, 3, 900), 0
    X[rng.random(X.shape) < 0.002] = np.nan
    y = (np.nan_to_num(X[:, 2:12]).sum(axis=1) > 0) + (rng.random(900) < 0.2) * 1.0
    weights = 10.0 ** (-spread * rng.random(900))
    model.set_params(random_state=0, n_jobs=2)
    expected, predictions = model.fit(X, y, weights).record_.trees, model.predict(X)
    np.testing.assert_array_equal(model.predict(sparse.csr_matrix(X)), predictions)
    assert_same_trees(model.fit(sparse.csr_matrix(X), y, weights).record_.trees, expected)


def test_a_thin_matrix_is_predicted_from_its_entries():
    rng = np.random.default_rng(0)
    X = sparse.random_array((500, 2000), density=0.002, rng=rng, format="csr")
    model = pt.DecisionTreeRegressor().fit(X, rng.normal(size=500))
    np.testing.assert_array_equal(model.predict(X), model.predict(X.toarray()))
    np.testing.assert_array_equal(model.apply(X), model.apply(X.toarray()))


def test_a_thin_matrix_takes_less_than_a_byte_a_cell():
    rng = np.random.default_rng(0)
    X = sparse.random_array((50_000, 2000), density=0.001, rng=rng, format="csr")
    y = rng.integers(0, 2, X.shape[0])
    tracemalloc.start()
    pt.DecisionTreeClassifier(max_depth=3).fit(X, y).predict(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < np.prod(X.shape) / 5
