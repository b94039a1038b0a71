"""Forests and bagging on other processes give the model that one process gives."""

import os
import signal
from pathlib import Path

import numpy as np
import pytest
from distributed import Client, LocalCluster, WorkerPlugin
from joblib import parallel_config
from numpy.testing import assert_array_equal
from sklearn.base import clone
from sklearn.linear_model import Ridge

import plumbtree as pt

RNG = np.random.default_rng(0)
X = RNG.normal(size=(2000, 6))
Y = X[:, 0] * X[:, 1] + RNG.normal(size=2000)
MODELS = [
    pt.RandomForestRegressor(7, max_features=2, random_state=0),
    pt.ExtraTreesRegressor(1, random_state=0),
    pt.BaggingRegressor(n_estimators=5, max_features=3, random_state=0),
    pt.BaggingRegressor(Ridge(), 5, max_features=3, random_state=0),
    pt.RandomForestRegressor(2, max_depth=1, max_samples=30, random_state=0, engine="reference"),
]


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 2}
    options["scheduler_kwargs"] = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, **options) as cluster, Client(cluster) as client:
        yield client


def assert_equals_local(model):
    local = clone(model).set_params(n_jobs=1).fit(X, Y)
    assert_array_equal(model.predict(X[:99]), local.predict(X[:99]))


def watch(client, folder, kills):
    """Note the process of each task that starts. With `kills`, the first one dies on the spot."""

    class Watch(WorkerPlugin):
        def transition(self, key, start, finish, **_):
            if finish == "executing":
                Path(folder, f"{os.getpid()} {key}").touch()
                if kills:
                    try:
                        Path(folder, "killed").mkdir()
                    except FileExistsError:
                        return
                    os.kill(os.getpid(), signal.SIGKILL)

    client.register_plugin(Watch(), name="watch")


@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_each_dask_worker_gets_the_data_once(client, model, tmp_path):
    watch(client, tmp_path, kills=False)
    with parallel_config(backend="dask"):
        fitted = clone(model).fit(X, Y)
    assert len(list(tmp_path.iterdir())) == min(2, model.n_estimators)
    assert_equals_local(fitted)


def test_a_killed_worker_changes_nothing(client, tmp_path):
    watch(client, tmp_path, kills=True)
    with parallel_config(backend="dask"):
        fitted = clone(MODELS[0]).fit(X, Y)
    assert (tmp_path / "killed").exists()
    assert_equals_local(fitted)


def test_loky_and_a_warm_start(monkeypatch):
    model = clone(MODELS[0]).set_params(warm_start=True, n_estimators=3)
    with parallel_config(backend="loky", n_jobs=2, max_nbytes=100), monkeypatch.context() as here:
        here.delattr("plumbtree_accel.training")
        model.fit(X, Y).set_params(n_estimators=7).fit(X, Y).fit(X, Y)
    assert_equals_local(model)
