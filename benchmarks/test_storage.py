"""Model files beside a pickle of the same model: size, and the time to write and to read."""

import pickle
from functools import partial

import pytest
from measure import best_time
from sklearn import datasets

import plumbtree as pt


@pytest.mark.parametrize("kind", [pt.RandomForestClassifier, pt.NewtonBoostingClassifier])
def test_storage(kind, benchmark, pytestconfig, tmp_path, capsys):
    n_rows = pytestconfig.getoption("rows") or 100_000
    X, y = datasets.make_classification(n_rows, 28, n_informative=14, flip_y=0.05, random_state=0)
    model, path = kind(random_state=0).fit(X, y), tmp_path / "model.plumb"
    pickled = pickle.dumps(model)
    figures = {
        "save seconds": best_time(partial(model.save, path)),
        "load seconds": best_time(partial(pt.load, path), benchmark),
        "unpickle seconds": best_time(partial(pickle.loads, pickled)),
        "file megabytes": path.stat().st_size / 1e6,
        "pickle megabytes": len(pickled) / 1e6,
    }
    benchmark.extra_info.update(figures)
    with capsys.disabled():
        print(f"\n{kind.__name__}:", ", ".join(f"{k} {v:.3g}" for k, v in figures.items()))
