"""All that is not a fit or a prediction, on one thread, beside a peer where there is one."""

import pickle
import subprocess
import sys
from functools import cache, partial
from pathlib import Path

import lightgbm
import numpy as np
import pandas as pd
import polars as pl
import pytest
import shap
import xgboost
from measure import best_time
from results import Operation
from sklearn import ensemble, tree
from tables import generated
from threadpoolctl import threadpool_limits

import plumbtree as pt
from plumbtree.cli.tables import Hints, read_table

PENGUINS = Path(__file__).parents[1] / "examples" / "penguins.csv"


@cache
def table(n_rows):
    frame = generated(n_rows)
    return frame.drop(columns="target").to_numpy(), frame["target"].to_numpy(int)


@pytest.fixture
def record(benchmark, results):
    """record(work, ours, peer's name, peer's work, the least ratio wanted)."""

    def time_both(work, ours, peer=None, theirs=None, reach=None):
        seconds = best_time(ours, benchmark)
        results.append(Operation(work, seconds, peer, theirs and best_time(theirs), reach))

    with threadpool_limits(1):
        yield time_both


def twins(name, **settings):
    peer = getattr(tree if name.startswith("Decision") else ensemble, name)
    return getattr(pt, name)(n_jobs=1, random_state=0, **settings), peer(random_state=0, **settings)


FOREST = partial(twins, "RandomForestClassifier", n_estimators=20)
BOOSTED = partial(twins, "GradientBoostingClassifier", max_features=5)
METHODS = {
    "forest: fit with out-of-bag score": (
        partial(FOREST, oob_score=True),
        lambda model, X, y: model.fit(X, y),
    ),
    "forest: importances": (FOREST, lambda model, X, y: model.feature_importances_),
    "forest: apply": (FOREST, lambda model, X, y: model.apply(X)),
    "forest: decision_path": (FOREST, lambda model, X, y: model.decision_path(X)),
    "tree: predict": (partial(twins, "DecisionTreeClassifier"), lambda m, X, y: m.predict(X)),
    "tree: pruning path": (
        partial(twins, "DecisionTreeClassifier"),
        lambda model, X, y: model.cost_complexity_pruning_path(X, y),
    ),
    "bagging: predict": (partial(twins, "BaggingClassifier"), lambda m, X, y: m.predict(X)),
    "extra trees: predict": (partial(twins, "ExtraTreesClassifier"), lambda m, X, y: m.predict(X)),
    "boosting: staged_predict_proba": (BOOSTED, lambda m, X, y: list(m.staged_predict_proba(X))),
    "AdaBoost: predict_proba": (
        partial(twins, "AdaBoostClassifier"),
        lambda model, X, y: model.predict_proba(X),
    ),
    "AdaBoost.R2: fit": (partial(twins, "AdaBoostRegressor"), lambda model, X, y: model.fit(X, y)),
    "AdaBoost.R2: predict": (partial(twins, "AdaBoostRegressor"), lambda m, X, y: m.predict(X)),
}


@pytest.mark.parametrize("work", METHODS)
def test_method(work, record):
    (X, y), (make, call) = table(20_000), METHODS[work]
    ours, theirs = (partial(call, model.fit(X, y), X, y) for model in make())
    record(f"{work}, 20,000 rows", ours, "scikit-learn", theirs)


SHAP_MODELS = {
    "20 deep trees, 200 rows": (FOREST(), 200),
    "100 trees of depth 3, 10,000 rows": (BOOSTED(), 10_000),
    "100 trees of 31 leaves, 2,000 rows": (
        (
            pt.NewtonBoostingClassifier(n_jobs=1),
            ensemble.HistGradientBoostingClassifier(early_stopping=False),
        ),
        2000,
    ),
}


@pytest.mark.parametrize("work", SHAP_MODELS)
def test_shap(work, record):
    (X, y), (models, n_rows) = table(20_000), SHAP_MODELS[work]
    ours, peer = (model.fit(X, y) for model in models)
    theirs = partial(shap.TreeExplainer(peer).shap_values, X[:n_rows], check_additivity=False)
    record(f"shap_values: {work}", partial(ours.shap_values, X[:n_rows]), "shap", theirs, 2)


AUDITED = {
    "LightGBM": lightgbm.LGBMClassifier(n_jobs=1, verbose=-1),
    "XGBoost": xgboost.XGBClassifier(n_jobs=1),
    "scikit-learn's histogram boosting": ensemble.HistGradientBoostingClassifier(
        early_stopping=False
    ),
    "scikit-learn's forest": ensemble.RandomForestClassifier(),
    "NewtonBoosting, by the reference": pt.NewtonBoostingClassifier(n_jobs=1),
}


@pytest.mark.parametrize("work", AUDITED)
def test_verify(work, benchmark, results):
    (X, y), model, reports = table(100_000), AUDITED[work].set_params(random_state=0), []
    with threadpool_limits(1):
        fit = best_time(partial(model.fit, X, y))
        seconds = best_time(lambda: reports.append(pt.verify(model, X, y)), benchmark)
    assert reports[0].ok, reports[0]
    reach = None if "reference" in work else 1 / 3
    title = f"verify: {work}, 100 trees, 100,000 rows"
    results.append(Operation(title, seconds, "the fit", fit, reach))


EXPLAINED = {
    "a tree": pt.DecisionTreeClassifier(max_depth=10),
    "a forest": pt.RandomForestClassifier(10, max_depth=10),
    "boosting": pt.NewtonBoostingClassifier(n_estimators=10),
}


@pytest.mark.parametrize("work", EXPLAINED)
def test_explain(work, record):
    X, y = table(20_000)
    model = EXPLAINED[work].fit(X, y)
    record(f"explain: {work}, 20,000 rows", lambda: pt.explain(model, X, y).to_html())


@pytest.mark.parametrize("step", ["save", "load"])
def test_storage(step, record, tmp_path):
    ours, peer = (model.fit(*table(20_000)) for model in FOREST())
    path, pickled = tmp_path / "model.plumb", tmp_path / "model.pickle"
    steps = {
        "save": (partial(ours.save, path), lambda: pickled.write_bytes(pickle.dumps(peer))),
        "load": (partial(pt.load, path), lambda: pickle.loads(pickled.read_bytes())),
    }
    for save in steps["save"]:
        save()
    megabytes, theirs = (file.stat().st_size / 1e6 for file in (path, pickled))
    work, other = steps[step]
    record(f"{step}: a forest of {megabytes:.1f} MB", work, f"pickle, {theirs:.1f} MB", other)


WRITERS = {"plain": {}, "CRLF": {"line_terminator": "\r\n"}, "gaps": {"null_value": "NA"}}


@pytest.mark.parametrize("writer", WRITERS)
def test_reading(writer, record, tmp_path):
    n_rows, rng = 1_000_000, np.random.default_rng(0)
    frame = pl.DataFrame(
        {f"x{j}": rng.normal(size=n_rows).round(4) for j in range(12)}
        | {f"n{j}": rng.integers(0, 1000, n_rows) for j in range(4)}
        | {f"c{j}": rng.choice(["red", "green", "blue"], n_rows) for j in range(3)}
    )
    if writer == "gaps":
        frame = frame.select(pl.when(pl.Series(rng.random(n_rows) > 0.05)).then(c) for c in frame)
    path = tmp_path / "table.csv"
    frame.write_csv(path, **WRITERS[writer])
    assert read_table(path, Hints()).frame.equals(frame)
    ours, theirs = partial(read_table, path, Hints()), partial(pd.read_csv, path)
    record(f"read a CSV of 1,000,000 rows, {writer}, on all cores", ours, "pandas", theirs, 1)


def python(*arguments):
    return partial(subprocess.run, [sys.executable, *arguments], check=True, capture_output=True)


def test_import(record):
    ours, theirs = (
        python("-c", f"from {module} import RandomForestClassifier")
        for module in ("plumbtree", "sklearn.ensemble")
    )
    record("import a forest", ours, "scikit-learn", theirs)


@pytest.mark.parametrize("command", ["--help", "fit", "predict", "evaluate", "explain", "verify"])
def test_command(command, record, tmp_path):
    model, run = tmp_path / "model.plumb", partial(python, "-m", "plumbtree")
    fit = ["fit", PENGUINS, "--target", "species"]
    run(*fit, "--output", model)()
    arguments = {"--help": [command], "fit": fit}.get(command, [command, model, PENGUINS])
    record(f"`plumbtree {command}`" + " on the penguins" * (command != "--help"), run(*arguments))
