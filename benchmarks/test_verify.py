"""`verify` on a peer's model beside that peer's own fit, and on our own with the defaults."""

from functools import partial

import lightgbm
import pytest
import xgboost
from measure import best_time
from sklearn import ensemble
from tables import generated
from threadpoolctl import threadpool_limits

import plumbtree as pt

TARGET = 3
MODELS = {
    "LightGBM": lightgbm.LGBMClassifier(n_jobs=1, verbose=-1),
    "XGBoost": xgboost.XGBClassifier(n_jobs=1),
    "histogram boosting": ensemble.HistGradientBoostingClassifier(early_stopping=False),
    "random forest": ensemble.RandomForestClassifier(),
    "plumbtree": pt.NewtonBoostingClassifier(n_jobs=1),
}


@pytest.mark.parametrize("work", MODELS)
def test_verify(work, benchmark, pytestconfig, capsys):
    frame = generated(pytestconfig.getoption("rows") or 100_000)
    X, y = frame.drop(columns="target").to_numpy(), frame["target"].to_numpy(int)
    model, reports = MODELS[work].set_params(random_state=0), []
    # `verify` has one thread, so the fit gets one.
    with threadpool_limits(1):
        fit = best_time(partial(model.fit, X, y))
        seconds = best_time(lambda: reports.append(pt.verify(model, X, y)), benchmark)
    assert reports[0].ok, reports[0]
    benchmark.extra_info.update(fit_seconds=fit)
    target = "with the reference's sample" if work == "plumbtree" else f"target under {TARGET}×"
    with capsys.disabled():
        print(
            f"\nverify, {work}, 100 trees on {len(y):,} rows: {seconds:.3g} s; "
            f"fit {fit:.3g} s; {seconds / fit:.2g}× ({target})"
        )
