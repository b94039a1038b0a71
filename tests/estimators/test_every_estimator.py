"""What holds for each of the estimators, on both engines."""

import multiprocessing
import pickle

import numpy as np
import pytest
from joblib import Parallel, delayed
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import is_classifier

import plumbtree as pt
from plumbtree.engines import engine_named
from plumbtree.estimators.threads import cores, thread_count


def test_both_engines_give_one_model(kind, frame, y, answers):
    small = {"n_estimators": 3} if "n_estimators" in kind.parameters else {}
    fast, slow = (kind(engine=e, random_state=1, **small) for e in ("accel", "reference"))
    assert_allclose(answers(fast.fit(frame, y), frame), answers(slow.fit(frame, y), frame), 1e-9)


def test_rows_of_weight_zero_are_absent(new, frame, y, answers):
    weights = np.tile([0, 1, 2], 10).astype(float)
    weights[3] = 1e-120
    frame.loc[0, "colour"] = "amber"
    kept = weights >= 1
    weighted = new().fit(frame, y, weights)
    dropped = new().fit(frame[kept], y[kept], weights[kept])
    assert weighted.schema_ == dropped.schema_
    assert_array_equal(answers(weighted, frame), answers(dropped, frame))
    data, _ = pt.training_data(weighted, frame, y, weights)
    assert_array_equal(data.rows, np.flatnonzero(kept))
    assert_array_equal(data.weights, weights[kept])


@pytest.mark.parametrize("n_rows", [1, 5])
def test_one_row_or_one_class(new, frame, y, n_rows):
    model = new().fit(frame[:n_rows], np.repeat(y[0], n_rows))
    if is_classifier(model):
        assert_array_equal(model.predict_proba(frame), np.ones((30, 1)))
    if isinstance(model, pt.IsolationForest):
        assert np.isfinite(model.score_samples(frame)).all()
    else:
        assert model.predict(frame[:2]).tolist() == pytest.approx([y[0]] * 2)


def test_sparse_equals_dense(new, y, answers):
    X = np.random.default_rng(0).choice([0, 0, 0, 1, 2, np.inf, -np.inf, np.nan], (30, 3))
    expected = answers(new().fit(X, y), X)
    assert np.isfinite(expected).all()
    assert_allclose(answers(new().fit(sparse.csc_array(X), y), sparse.coo_matrix(X)), expected)


def test_predicting_leaves_no_trace_and_pickles_keep_the_model(new, frame, y, answers):
    model = new().fit(frame, y)
    before = pickle.dumps(model)
    expected = answers(model, frame)
    getattr(model, "estimators_", None)
    assert pickle.dumps(model) == before
    assert_array_equal(answers(pickle.loads(before), frame), expected)


def test_an_interrupted_fit_leaves_the_model_whole(new, engine, frame, y, monkeypatch):
    def interrupt(*args, **kwargs):
        raise KeyboardInterrupt

    model = new().fit(frame, y)
    before = pickle.dumps(model)
    monkeypatch.setattr(engine_named(engine), "training", interrupt)
    monkeypatch.setattr(engine_named(engine), "isolation_forest", interrupt)
    with pytest.raises(KeyboardInterrupt):
        model.fit(frame[["count"]][:9], y[:9])
    assert pickle.dumps(model) == before


def test_each_bad_parameter_is_named(kind, frame, y):
    for name in kind.parameters:
        with pytest.raises(ValueError, match=f"'{name}' parameter"):
            kind(**{name: "nonsense"}).fit(frame, y)


@pytest.mark.parametrize(
    "name",
    [
        "RandomForestRegressor",
        "BaggingRegressor",
        "IsolationForest",
        "GradientBoostingRegressor",
        "NewtonBoostingRegressor",
    ],
)
def test_a_warm_start_equals_one_fit(make, name, frame, numbers, answers, capsys):
    extra = {"subsample": 0.7} if "Boosting" in name else {}
    whole = make(getattr(pt, name), n_estimators=5, **extra).fit(frame, numbers)
    assert not capsys.readouterr().err
    parts = make(getattr(pt, name), n_estimators=2, warm_start=True, verbose=1, **extra)
    parts.fit(frame, numbers).set_params(n_estimators=5).fit(frame, numbers).fit(frame, numbers)
    assert "3/3" in capsys.readouterr().err
    assert_allclose(answers(parts, frame), answers(whole, frame), 1e-12)
    assert_allclose(getattr(parts, "oob_improvement_", 0), getattr(whole, "oob_improvement_", 0))
    with pytest.raises(ValueError, match="n_estimators=1"):
        parts.set_params(n_estimators=1).fit(frame, numbers)


def test_a_drawn_seed_is_kept(make, frame, numbers):
    for state in None, np.random.RandomState(0), np.random.default_rng(0):
        drawn = make(pt.ExtraTreesRegressor, random_state=state).fit(frame, numbers)
        again = make(pt.ExtraTreesRegressor, random_state=drawn.record_.seed).fit(frame, numbers)
        assert_array_equal(drawn.apply(frame), again.apply(frame))


def test_n_jobs_is_one_inside_a_worker():
    assert thread_count(None) == thread_count(-1) == cores()
    assert Parallel(2, prefer="threads")(delayed(thread_count)(n) for n in (None, 3)) == [1, 3]


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
def test_fit_fork_fit():
    X = np.random.default_rng(0).normal(size=(5000, 4))
    model = pt.RandomForestRegressor(4, n_jobs=2).fit(X, X[:, 0])
    child = multiprocessing.get_context("fork").Process(
        target=model.fit, args=(X, X[:, 1]), daemon=True
    )
    child.start()
    child.join(30)
    assert child.exitcode == 0
