"""`shap_values` beside shap's TreeExplainer on a scikit-learn model with the same settings."""

from functools import partial

import pytest
import shap
from measure import best_time
from sklearn import datasets, ensemble
from threadpoolctl import threadpool_limits

import plumbtree as pt

TARGET = 2
MODELS = {
    "deep forest": (
        pt.RandomForestClassifier(n_estimators=20),
        ensemble.RandomForestClassifier(20),
        200,
    ),
    "31 leaves": (
        pt.NewtonBoostingClassifier(),
        ensemble.HistGradientBoostingClassifier(early_stopping=False),
        2000,
    ),
    "depth 3": (
        pt.GradientBoostingClassifier(max_features=5),
        ensemble.GradientBoostingClassifier(max_features=5),
        10_000,
    ),
}


@pytest.mark.parametrize("work", MODELS)
def test_shap(work, benchmark, pytestconfig, capsys):
    n_rows = min(pytestconfig.getoption("rows") or 100_000, 30_000)
    X, y = datasets.make_classification(n_rows, 28, n_informative=14, flip_y=0.05, random_state=0)
    ours, peer, n_explained = MODELS[work]
    for model in (ours, peer):
        model.set_params(random_state=0).fit(X, y)
    explainer, rows = shap.TreeExplainer(peer), X[:n_explained]
    # TreeExplainer has one thread, so both get one.
    with threadpool_limits(1):
        seconds = best_time(partial(ours.set_params(n_jobs=1).shap_values, rows), benchmark)
        theirs = best_time(partial(explainer.shap_values, rows, check_additivity=False))
    nodes = sum(tree.node_count for tree in ours.record_.trees)
    peer_nodes = sum(len(tree.features) for tree in explainer.model.trees)
    benchmark.extra_info.update(peer_seconds=theirs, nodes=nodes, peer_nodes=peer_nodes)
    with capsys.disabled():
        print(
            f"\nSHAP, {work}, {len(rows):,} rows: {seconds:.3g} s for {nodes:,} nodes; "
            f"shap {theirs:.3g} s for {peer_nodes:,}; {theirs / seconds:.1f}× (target {TARGET}×)"
        )
