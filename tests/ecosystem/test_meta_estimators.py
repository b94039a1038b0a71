"""The estimators inside scikit-learn's own tools, on each kind of table."""

import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import sklearn
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.ensemble import StackingClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV, cross_validate
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

import plumbtree as pt

RNG = np.random.default_rng(0)
SIZE, COLOUR = RNG.normal(size=300), RNG.choice(["red", "green", "blue"], 300)
CELLS = {"size": [None, *SIZE[1:].tolist()], "colour": [*COLOUR[:-1].tolist(), None]}
Y = np.where((SIZE > 0) ^ (COLOUR == "red"), "yes", "no")
NUMBERS = np.c_[SIZE, COLOUR == "red"]
WEIGHTS = RNG.integers(1, 9, 300)
FOREST = pt.RandomForestClassifier(5, random_state=0)
BOOSTER = pt.NewtonBoostingClassifier(n_estimators=20, random_state=0)


@pytest.fixture(params=[pd.DataFrame, pl.DataFrame, pa.table], ids=["pandas", "polars", "arrow"])
def table(request):
    return request.param(CELLS)


@pytest.mark.parametrize("model", [FOREST, BOOSTER], ids=["forest", "booster"])
def test_a_search_over_raw_tables(table, model):
    search = GridSearchCV(model, {"max_depth": [1, 6]}, cv=2, error_score="raise").fit(table, Y)
    assert search.best_params_ == {"max_depth": 6}
    alone = clone(model).set_params(max_depth=6).fit(pd.DataFrame(CELLS), Y)
    assert_array_equal(search.predict_proba(table), alone.predict_proba(table))


@pytest.mark.parametrize("library", [pd, pl], ids=["pandas", "polars"])
def test_a_pipeline_passes_text_and_gaps_through(library):
    scale = make_column_transformer((StandardScaler(), ["size"]), remainder="passthrough")
    pipeline = make_pipeline(scale.set_output(transform=library.__name__), clone(FOREST))
    table = library.DataFrame(CELLS)
    assert pipeline.fit(table, Y).score(table, Y) > 0.95
    assert pipeline[-1].schema_.kinds == ("number", "category")


@pytest.mark.parametrize("method", ["sigmoid", "isotonic"])
def test_calibration_mends_a_timid_model(table, method):
    timid = clone(BOOSTER).set_params(learning_rate=0.01)
    calibrated = CalibratedClassifierCV(timid, method=method, cv=2).fit(table, Y)
    before = log_loss(Y, timid.fit(table, Y).predict_proba(table))
    assert log_loss(Y, calibrated.predict_proba(table)) < before / 2


def test_stacking():
    stack = StackingClassifier([("forest", FOREST), ("booster", BOOSTER)], cv=2)
    assert stack.fit(pd.DataFrame(CELLS), Y).score(pd.DataFrame(CELLS), Y) > 0.95


@sklearn.config_context(enable_metadata_routing=True)
def test_weights_are_routed():
    model = clone(FOREST).set_fit_request(sample_weight=True).set_score_request(sample_weight=False)
    rows = np.arange(200)
    folds = [(rows, np.arange(200, 300))]
    params = {"sample_weight": WEIGHTS}
    found = cross_validate(model, NUMBERS, Y, cv=folds, params=params, return_estimator=True)
    alone = clone(FOREST).fit(NUMBERS[rows], Y[rows], WEIGHTS[rows])
    assert_array_equal(found["estimator"][0].predict_proba(NUMBERS), alone.predict_proba(NUMBERS))


@sklearn.config_context(enable_metadata_routing=True)
def test_a_validation_set_is_routed_and_transformed():
    model = clone(BOOSTER).set_params(n_iter_no_change=2).set_fit_request(X_val=True, y_val=True)
    pipeline = Pipeline([("scale", StandardScaler()), ("model", model)], transform_input=["X_val"])
    pipeline.fit(NUMBERS[:200], Y[:200], X_val=NUMBERS[200:], y_val=Y[200:])
    X = pipeline[0].transform(NUMBERS)
    alone = clone(model).fit(X[:200], Y[:200], X_val=X[200:], y_val=Y[200:])
    assert_array_equal(model.validation_score_, alone.validation_score_)


def test_words_as_a_sparse_matrix():
    pipeline = make_pipeline(CountVectorizer(), pt.DecisionTreeClassifier())
    pipeline.fit(["good film", "bad film", "good book", "bad book"], [1, 0, 1, 0])
    assert pipeline.predict(["so good", "so bad"]).tolist() == [1, 0]


@pytest.mark.parametrize("name", [name for name in pt.__all__ if hasattr(getattr(pt, name), "fit")])
def test_sparse_input_is_never_made_dense(name):
    cells = np.arange(10_000), np.arange(10_000) % 1000
    X = sparse.csr_array((np.ones(10_000), cells))
    y = X[:, [0]].toarray()[:, 0]
    model = getattr(pt, name)()
    small = {"n_estimators": 1, "max_depth": 2, "n_jobs": 1}
    model.set_params(**{key: small[key] for key in small.keys() & model.get_params().keys()})
    tracemalloc.start()
    try:
        model.fit(X, y).predict(X)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < np.prod(X.shape)  # Not even a byte for each cell.
