"""What is saved comes back whole, and what cannot be saved is refused."""

import json
import os
import pickle
import zipfile
from dataclasses import fields, is_dataclass
from datetime import date, datetime, timedelta
from decimal import Decimal

import joblib
import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import Ridge

import plumbtree as pt


def assert_same(a, b):
    """Equal in every part, down to the types of arrays and the states of generators."""
    if isinstance(a, np.ndarray):
        assert (a.dtype, a.shape) == (b.dtype, b.shape)
        assert a.tolist() == b.tolist() if a.dtype == object else a.tobytes() == b.tobytes()
    elif isinstance(a, BaseEstimator):
        assert type(a) is type(b)
        assert_same(vars(a), vars(b))
    elif is_dataclass(a):
        assert type(a) is type(b)
        for field in fields(a):
            assert_same(getattr(a, field.name), getattr(b, field.name))
    elif isinstance(a, dict):
        assert a.keys() == b.keys()
        for key in a:
            assert_same(a[key], b[key])
    elif isinstance(a, list | tuple):
        assert type(a) is type(b)
        for pair in zip(a, b, strict=True):
            assert_same(*pair)
    elif isinstance(a, np.random.RandomState):
        assert_same(a.get_state(legacy=False), b.get_state(legacy=False))
    elif isinstance(a, np.random.Generator):
        assert_same(a.bit_generator.state, b.bit_generator.state)
    else:
        assert a == b or (a != a and b != b)


@pytest.mark.parametrize("engine", ["accel", "reference"])
def test_every_estimator_comes_back_whole(name, engine, fit, reloaded, X, answers):
    model = fit(name, sample_weight=np.arange(len(X)) % 4, engine=engine)
    for copy in (reloaded(model), pickle.loads(pickle.dumps(model))):
        assert_same(model, copy)
        assert_array_equal(answers(copy, X), answers(model, X))
    if hasattr(model, "estimators_"):
        member = np.array(model.estimators_, object).flat[0]
        assert_array_equal(reloaded(member).predict(X), member.predict(X))


def test_files_of_version_1_still_open(name, kept, X, answers):
    model = pt.load(kept / f"{name}.plumb")
    expected = json.loads((kept / "expected.json").read_text())[name]
    assert type(model).__name__ == name
    assert model.get_params().items() >= expected["parameters"].items()
    assert_allclose(answers(model, X), expected["answers"], rtol=1e-12)


PRUNED = pt.DecisionTreeClassifier(pruning="post")
SETTINGS = [
    ("RandomForestClassifier", {"random_state": np.random.RandomState(1)}),
    ("RandomForestClassifier", {"random_state": np.random.default_rng(1)}),
    ("RandomForestClassifier", {"random_state": np.random.Generator(np.random.Philox(1))}),
    ("RandomForestClassifier", {"random_state": 2**64 - 1, "class_weight": "balanced"}),
    ("RandomForestClassifier", {"class_weight": {"low": np.float32(2), np.str_("mid"): 0.5}}),
    ("RandomForestClassifier", {"n_estimators": 30, "oob_score": np.True_, "voting": "hard"}),
    ("ExtraTreesRegressor", {"max_depth": np.int8(3), "ccp_alpha": np.float32(0.01)}),
    ("DecisionTreeClassifier", {"criterion": np.str_("entropy"), "max_bins": np.int64(4)}),
    ("DecisionTreeRegressor", {"categorical_features": ("size",), "pruning": "pre"}),
    ("DecisionTreeRegressor", {"categorical_features": np.array([True, False, False, False])}),
    ("DecisionTreeRegressor", {"categorical_features": range(2)}),
    ("DecisionTreeRegressor", {"categorical_features": {"size", "ripe"}}),
    ("BaggingClassifier", {"estimator": PRUNED, "max_features": 2}),
    ("BaggingClassifier", {"estimator": pt.AdaBoostClassifier(PRUNED, n_estimators=2)}),
    ("BaggingClassifier", {"estimator": pt.C45Classifier(), "bootstrap_features": True}),
    ("AdaBoostClassifier", {"estimator": pt.DecisionTreeClassifier(), "algorithm": "SAMME.R"}),
    ("GradientBoostingRegressor", {"init": pt.DecisionTreeRegressor(max_depth=1)}),
    ("GradientBoostingRegressor", {"loss": "huber", "alpha": 0.7, "subsample": 0.5}),
    ("GradientBoostingRegressor", {"loss": "quantile", "alpha": 0.2, "init": "zero"}),
    ("GradientBoostingRegressor", {"loss": "absolute_error"}),
    ("NewtonBoostingRegressor", {"loss": "poisson", "n_iter_no_change": 1}),
    ("IsolationForest", {"contamination": 0.1}),
]


@pytest.mark.parametrize(("name", "parameters"), SETTINGS)
def test_every_kind_of_parameter_survives(name, parameters, fit, reloaded):
    model = fit(name, **parameters)
    copy = reloaded(model)
    assert_same(model, copy)
    assert [*map(type, copy.get_params().values())] == [*map(type, model.get_params().values())]


def test_column_names_from_pandas_come_back_as_an_array(fit, reloaded, X):
    model = reloaded(fit("ID3Classifier", categorical_features=X.columns[:2]))
    assert model.categorical_features.tolist() == ["size", "colour"]


@pytest.mark.parametrize(
    "pair",
    [
        np.array([False, True]),
        np.array([-3, 7], np.int8),
        np.array([2**63, 2**64 - 1], np.uint64),
        np.array([1.0, 2.0], np.float32),
        np.array(["$", "好瓜"]),
        np.array(["", "a\0\ud800"], object),
        np.array(["2020-01-01", "2021-01-01"], "M8[D]"),
        np.array([1, 2], "m8[s]"),
        np.array(["alone", "alone"]),
    ],
    ids=lambda pair: str(pair.dtype),
)
@pytest.mark.parametrize("name", ["DecisionTreeClassifier", "GradientBoostingClassifier"])
def test_labels_of_any_type_survive(name, pair, fit, reloaded, X):
    model = fit(name, np.tile(pair, len(X) // 2))
    assert_same(model, reloaded(model))


def test_keys_of_any_type_survive(fit, reloaded):
    keys = [
        date(2020, 1, 2),
        datetime(2020, 1, 2, 3),
        timedelta(1, 2),
        Decimal("1.5"),
        b"\xff",
        "$",
    ]
    model = fit("C45Classifier").set_params(class_weight=dict.fromkeys(keys, 2.0))
    assert list(reloaded(model).class_weight) == keys


def test_extreme_numbers_survive_as_strict_json(reloaded, path):
    X = [[-np.inf], [1e300], [0.1], [np.inf]]
    model = pt.DecisionTreeRegressor(categorical_features=[0]).fit(X, [1, 2, 3, 4])
    assert_same(model, reloaded(model))
    json.loads(zipfile.ZipFile(path).read("model.json"), parse_constant=pytest.fail)


@pytest.mark.parametrize("name", ["RandomForestRegressor", "NewtonBoostingClassifier"])
def test_a_warm_start_goes_on_from_a_file(name, fit, reloaded, table, X):
    model = fit(name, warm_start=True)
    copy, y = reloaded(model), table[model.schema_.target]
    for each in (model, copy):
        each.set_params(n_estimators=5, max_depth=2).fit(X, y)
    assert_same(model, reloaded(copy))


def test_the_target_is_named_if_y_was(fit, reloaded, table):
    y = table["price"]
    for named in (y, pl.Series("price", y.to_numpy())):
        assert reloaded(fit("DecisionTreeRegressor", named)).schema_.target == "price"
    for unnamed in (y.to_numpy(), y.tolist(), pd.Series(y.to_numpy()), y.rename(0)):
        assert fit("DecisionTreeRegressor", unnamed).schema_.target is None


def test_a_tree_10_000_deep(reloaded):
    X = np.arange(10_001.0)[:, None]
    model = pt.DecisionTreeClassifier().fit(X, np.arange(len(X)) % 2)
    assert model.get_depth() == 10_000
    assert_same(model, reloaded(model))
    assert_same(model, pickle.loads(pickle.dumps(model)))


def test_unpickling_from_a_read_only_memory_map(name, fit, path, X, answers):
    model = fit(name, sample_weight=np.arange(len(X)) % 3)
    joblib.dump(model, path)
    mapped = joblib.load(path, mmap_mode="r")
    assert not mapped.record_.trees[0].nodes.flags.writeable
    assert_array_equal(answers(mapped, X), answers(model, X))
    if hasattr(model, "estimators_samples_"):
        assert_same(mapped.estimators_samples_, model.estimators_samples_)


class OwnLoss:
    def loss(self, y, score):
        return (y - score) ** 2 / 2

    def negative_gradient(self, y, score):
        return y - score


@pytest.mark.parametrize(
    ("name", "parameters", "culprit"),
    [
        ("BaggingRegressor", {"estimator": Ridge()}, "Ridge"),
        ("GradientBoostingRegressor", {"init": Ridge()}, "Ridge"),
        ("GradientBoostingRegressor", {"loss": OwnLoss()}, "loss of your own"),
        ("RandomForestRegressor", {"oob_score": np.dot, "n_estimators": 30}, "dot"),
    ],
)
def test_code_is_refused_and_the_old_file_stays(name, parameters, culprit, path):
    path.write_text("old")
    model = getattr(pt, name)(**{"n_estimators": 2, "random_state": 0, **parameters})
    with pytest.raises(TypeError, match=f"{culprit}.*pickle"):
        model.fit([[1], [2], [3], [4]], [1, 2, 3, 4]).save(path)
    assert path.read_text() == "old"


def test_a_subclass_and_an_unfitted_model_are_refused(path):
    class ID3Classifier(pt.ID3Classifier):
        pass

    with pytest.raises(TypeError, match=r"subclass.*pickle"):
        ID3Classifier().fit([[0]], [0]).save(path)
    with pytest.raises(NotFittedError):
        pt.ID3Classifier().save(path)


@pytest.mark.parametrize("failure", [OSError(28, "No space left"), KeyboardInterrupt()])
def test_a_failed_write_leaves_the_old_file_and_nothing_else(failure, fit, path, monkeypatch):
    def fail(_):
        raise failure

    path.write_text("old")
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(type(failure)):
        fit("ID3Classifier").save(path)
    assert [file.read_text() for file in path.parent.iterdir()] == ["old"]


def test_saving_keeps_links_and_permissions_and_gives_the_same_bytes(fit, path):
    fit("ID3Classifier").save(path)
    first, link = path.read_bytes(), path.with_name("link")
    path.chmod(0o600)
    link.symlink_to(path)
    fit("ID3Classifier").save(link)
    assert link.is_symlink()
    assert (path.stat().st_mode & 0o777, path.read_bytes()) == (0o600, first)


def test_a_bad_destination_is_named(fit, tmp_path):
    with pytest.raises(FileNotFoundError, match=r"model\.plumb"):
        fit("ID3Classifier").save(tmp_path / "absent" / "model.plumb")
    with pytest.raises(OSError, match="not a regular file"):
        fit("ID3Classifier").save(tmp_path)
