from functools import partial

import numpy as np
import pandas as pd
import pytest
from sklearn.base import is_regressor

import plumbtree as pt

NAMES = [name for name in pt.__all__ if hasattr(getattr(pt, name), "fit")]


@pytest.fixture(params=["accel", "reference"])
def engine(request):
    return request.param


@pytest.fixture
def make(engine):
    """Build a small, seeded estimator on the engine under test."""

    def build(kind, **parameters):
        small = {"n_estimators": 4} if "n_estimators" in kind.parameters else {}
        if "Newton" in kind.__name__:
            small["min_samples_leaf"] = 2
        return kind(**{"engine": engine, "random_state": 0, **small, **parameters})

    return build


@pytest.fixture(params=NAMES)
def kind(request):
    return getattr(pt, request.param)


@pytest.fixture
def new(make, kind):
    """Build each of the estimators in turn."""
    return partial(make, kind)


@pytest.fixture
def frame():
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "size": np.where(rng.random(30) < 0.15, np.nan, rng.normal(size=30).round(2)),
            "colour": rng.choice(["red", "green", "blue", None], 30),
            "count": rng.integers(0, 5, 30),
        }
    )


@pytest.fixture
def numbers(frame):
    noise = np.random.default_rng(1).random(30)
    return (frame["count"] + 2 * (frame["colour"] == "red") + 2 * noise).to_numpy()


@pytest.fixture
def labels(numbers):
    return np.array(["low", "mid", "high"])[np.digitize(numbers, [2.5, 4.5])]


@pytest.fixture
def y(kind, numbers, labels):
    return numbers if is_regressor(kind()) else labels


@pytest.fixture
def answers():
    """A model's finest output."""

    def of(model, X):
        methods = "predict_proba", "score_samples", "predict"
        return next(getattr(model, name) for name in methods if hasattr(model, name))(X)

    return of
