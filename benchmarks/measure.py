"""Time one learner on one case and table, and score it on the held-out rows."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache, partial
from statistics import fmean
from time import perf_counter
from typing import Any

import numpy as np
from cases import Case
from j48 import WekaJ48
from joblib import parallel_config
from learners import Learner
from scipy import sparse
from sklearn import metrics
from sklearn.base import clone
from tables import Data, Form
from threadpoolctl import threadpool_limits

REPEATS = 3
LONG = 1.0
"""Work is not run again once it has taken this many seconds."""
SHORT = 0.1
"""Quick work is run until it has taken this many."""

SINGLE_ROWS = 50
MANY_COLUMNS = 1000
BUDGET = 400_000_000
"""Cells times trees for a booster. Rounds are cut to fit it on wide tables with many classes."""

type Clock = Callable[[Callable[[], object]], float]
type Settings = tuple[tuple[str, Any], ...]


@dataclass(frozen=True)
class Result:
    seconds: float
    measure: str
    quality: float


def best_time(run: Callable[[], object], benchmark: Any = None) -> float:
    """The best of a few runs. pytest-benchmark records the first, to compare between commits."""
    times: list[float] = []

    def timed() -> None:
        start = perf_counter()
        run()
        times.append(perf_counter() - start)

    if benchmark is None:
        timed()
    else:
        benchmark.pedantic(timed, rounds=1)
    while sum(times) < (LONG if len(times) < REPEATS else SHORT):
        timed()
    return min(times)


def settings_of(case: Case, data: Data) -> Settings:
    """The case's settings, with fewer rounds where each round is many large trees."""
    settings = dict(case.settings)
    rounds, X = settings.get("n_estimators"), data.X["array"]
    if isinstance(rounds, int) and "Boosting" in type(make(case.ours, data, 1, ())).__name__:
        share = 1.0 if data.is_sparse else min(MANY_COLUMNS / X.shape[1], 1)
        if data.n_classes > 2:
            share = min(3 / data.n_classes, BUDGET / (100 * data.n_classes * X.size))
        settings["n_estimators"] = max(1, round(rounds * share))
    return tuple(settings.items())


def make(learner: Learner, data: Data, threads: int, settings: Settings) -> Any:
    return learner.make("Classifier" if data.n_classes else "Regressor", threads, **dict(settings))


def quality(model: Any, data: Data, form: Form) -> tuple[str, float]:
    """Log loss for boosting, accuracy for other classifiers, RMSE for numbers."""
    X, y = data.X_held[form], data.y_held
    if hasattr(model, "score_samples"):
        # No table labels its anomalies, so they are rows of columns that were shuffled apart.
        odd = np.random.default_rng(0).permuted(X, axis=0)
        scores = model.score_samples(np.vstack([odd, X]))
        return "AUC", metrics.roc_auc_score(np.repeat([0, 1], len(X)), scores)
    if not data.n_classes:
        return "RMSE", metrics.root_mean_squared_error(y, model.predict(X))
    if "learning_rate" in model.get_params() and "AdaBoost" not in type(model).__name__:
        return "log loss", metrics.log_loss(y, model.predict_proba(X), labels=model.classes_)
    return "accuracy", metrics.accuracy_score(y, model.predict(X))


def fit(model: Any, data: Data, form: Form) -> Any:
    options = {} if data.weights is None else {"sample_weight": data.weights}
    return model.fit(data.X[form], data.y, **options)


def timed_work(case: Case, model: Any, data: Data) -> Callable[[], object]:
    X, held = data.X[case.form], data.X_held[case.form]
    if case.step == "fit":
        return partial(fit, model, data, case.form)
    if case.step == "fit and score":
        return lambda: model.fit(X).score_samples(X)
    predict = model.predict_proba if data.n_classes else model.predict
    if case.step == "predict":
        return partial(
            predict, sparse.vstack([X, held]) if data.is_sparse else np.vstack([X, held])
        )
    singles = [held[[i % held.shape[0]]] for i in range(SINGLE_ROWS)]
    return lambda: [predict(row) for row in singles]


@lru_cache(maxsize=48)
def model_of(learner: Learner, data: Data, form: Form, threads: int, settings: Settings) -> Any:
    """One estimator for all the cases that share it, so that those which predict need no fit."""
    return make(learner, data, threads, settings)


def measure(case: Case, learner: Learner, data: Data, threads: int, clock: Clock) -> Result:
    model = model_of(learner, data, case.form, threads, settings_of(case, data))
    if isinstance(model, WekaJ48):
        runs = [
            model.build_and_test(part.X[case.form], part.y, part.X_held[case.form], part.y_held)
            for part in (data, *data.redrawn)
        ]
        return Result(runs[0][0], "accuracy", fmean(accuracy for _, accuracy in runs))
    with threadpool_limits(threads):
        if case.step.startswith("predict") and not hasattr(model, "n_features_in_"):
            fit(model, data, case.form)
        seconds = clock(timed_work(case, model, data))
        name, value = quality(model, data, case.form)
        others = (quality(fit(clone(model), d, case.form), d, case.form)[1] for d in data.redrawn)
        value = fmean([value, *others])
    return Result(seconds / (SINGLE_ROWS if case.step == "predict one row" else 1), name, value)


@lru_cache(maxsize=16)
def measure_peer(case: Case, peer: Learner, data: Data, threads: int) -> Result:
    # scikit-learn's bagging would start processes, and be charged for their imports.
    with parallel_config(backend="threading"):
        return measure(case, peer, data, threads, best_time)
