from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import is_regressor

import plumbtree as pt

NAMES = [name for name in pt.__all__ if hasattr(getattr(pt, name), "fit")]


@pytest.fixture(params=NAMES)
def name(request):
    return request.param


@pytest.fixture(scope="session")
def kept():
    """The folder of version 1 files, with the table that they were fitted on."""
    return Path(__file__).parent / "version_1"


@pytest.fixture(scope="session")
def table(kept):
    return pd.read_csv(kept / "table.csv", parse_dates=["day"])


@pytest.fixture(scope="session")
def X(table):
    return table.drop(columns=["price", "grade"])


@pytest.fixture
def fit(table, X):
    def fitted(name, y=None, sample_weight=None, **parameters):
        kind = getattr(pt, name)
        small = {"n_estimators": 3} if "n_estimators" in kind.parameters else {}
        small |= {"min_samples_leaf": 3} if "Newton" in name else {}
        model = kind(**{"random_state": 0, **small, **parameters})
        if y is None:
            y = table["price" if is_regressor(model) else "grade"]
        return model.fit(X, y, sample_weight)

    return fitted


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.plumb"


@pytest.fixture
def reloaded(path):
    def through_a_file(model):
        model.save(path)
        return pt.load(path)

    return through_a_file


@pytest.fixture(scope="session")
def answers():
    """A model's finest output."""

    def of(model, X):
        methods = "predict_proba", "score_samples", "predict"
        method = next(getattr(model, name) for name in methods if hasattr(model, name))
        return np.asarray(method(X))

    return of
