"""How well a model does on rows it has not seen, beside a guess that uses no column."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from sklearn import metrics
from sklearn.dummy import DummyClassifier, DummyRegressor


@dataclass(frozen=True)
class Score:
    value: float
    baseline: float | None = None


def class_measures(model: Any, X: pl.DataFrame, y: NDArray[Any]) -> dict[str, float]:
    predicted = model.predict(X)
    measures = {
        "accuracy": metrics.accuracy_score(y, predicted),
        "balanced_accuracy": metrics.recall_score(
            y, predicted, labels=np.unique(y), average="macro"
        ),
    }
    # A class that the model never saw makes the loss infinite.
    if len(model.classes_) > 1 and set(y) <= set(model.classes_):
        measures["log_loss"] = metrics.log_loss(y, model.predict_proba(X), labels=model.classes_)
    return measures


def number_measures(model: Any, X: pl.DataFrame, y: NDArray[Any]) -> dict[str, float]:
    predicted = model.predict(X)
    measures = {
        "rmse": metrics.root_mean_squared_error(y, predicted),
        "mae": metrics.mean_absolute_error(y, predicted),
    }
    if np.ptp(y) > 0:
        measures["r2"] = metrics.r2_score(y, predicted)
    return measures


def quality(model: Any, task: str, X: pl.DataFrame, y: Any, y_seen: Any) -> dict[str, Score]:
    """Each measure that is defined on these rows. The baseline knows only `y_seen`."""
    if X.is_empty():
        return {}
    if task == "classification":
        measure, guess = class_measures, DummyClassifier()
    elif task == "regression":
        measure, guess = number_measures, DummyRegressor()
    else:
        return {"share_of_anomalies": Score(float(np.mean(model.predict(X) == -1)))}
    baseline = measure(guess.fit(y_seen, y_seen), X, y)
    return {
        name: Score(float(value), float(baseline[name]) if name in baseline else None)
        for name, value in measure(model, X, y).items()
        if np.isfinite([value, baseline.get(name, 0)]).all()
    }
