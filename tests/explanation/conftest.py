import json
import runpy
from contextlib import chdir
from importlib.resources import files
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import plumbtree as pt

ESTIMATORS = [name for name in pt.__all__ if name.endswith(("Classifier", "Regressor", "Forest"))]
NAMES = ["<script>", "50%_$", "$a|b$ *c* `d` [e](f) &lt;", r"\end{x}#^~--'", "好瓜"]


@pytest.fixture(scope="session")
def example():
    """A worked example by name: its table, and each recomputed value by what it is about."""

    def read(name):
        path = files("plumbtree_conformance") / f"data/examples/{name}.json"
        data = json.loads(path.read_bytes())
        values = {case["about"]: case["any_of"][0] for case in data["cases"]} | data["figures"]
        return pd.DataFrame(data["rows"], columns=data["columns"]), values

    return read


@pytest.fixture(scope="session")
def pages(tmp_path_factory):
    """The folder that examples/worked_examples.py fills."""
    folder = tmp_path_factory.mktemp("pages")
    with chdir(folder):
        runpy.run_path(str(Path(__file__).parents[2] / "examples" / "worked_examples.py"))
    return folder


@pytest.fixture(scope="session")
def mixed():
    """Rows with numbers, categories and gaps, and a noisy target that suits the model."""

    def make(model, n_rows=36, n_classes=3, seed=0):
        rng = np.random.default_rng(seed)
        X = pd.DataFrame(
            {
                "size": rng.normal(size=n_rows).round(2),
                "count": rng.integers(6, size=n_rows).astype(float),
                "colour": rng.choice(["red", "green", "blue", "grey"], n_rows),
                "shape": rng.choice(["round", "flat"], n_rows),
            }
        )
        y = X["size"] + X["count"] / 2 + (X["colour"] == "red") + rng.normal(size=n_rows) / 2
        for column in "count", "colour":
            X.loc[rng.random(n_rows) < 0.1, column] = np.nan
        if type(model).__name__.endswith("Classifier"):
            return X, pd.qcut(y, n_classes, list("abc")[:n_classes]).astype(str)
        return X, y - y.min() + 0.5

    return make


@pytest.fixture(params=ESTIMATORS)
def any_model(request):
    model = getattr(pt, request.param)(random_state=0)
    small = {"n_estimators": 4, "min_samples_leaf": 2}
    return model.set_params(**{k: v for k, v in small.items() if k in model.get_params()})


@pytest.fixture(scope="session")
def awkward():
    """Names that are markup somewhere, and an explanation with each as column, level and class."""
    X = pd.DataFrame({name: np.roll(NAMES, i) for i, name in enumerate(NAMES)})
    return NAMES, pt.explain(pt.ID3Classifier().fit(X, NAMES), X, NAMES)
