"""Choose the task, hold rows out, fit, and measure."""

import sys
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from sklearn.base import clone

from plumbtree.cli.errors import DataError, UsageError, blaming_data
from plumbtree.cli.models import ANOMALIES, MODELS, build
from plumbtree.cli.quality import Score, quality
from plumbtree.cli.tables import Column, Table

MOST_NUMBERED_CLASSES = 10
MOST_CLASSES = 1000


@dataclass(frozen=True)
class Plan:
    model: str
    parameters: Mapping[str, object]
    task: str | None
    holdout: float
    seed: int
    refits: bool
    """Whether the model that comes back must be fitted on the held-out rows too."""


@dataclass(frozen=True)
class Outcome:
    target: str | None
    task: str
    reason: str
    estimator: str
    training_rows: int
    held_out_rows: int
    quality: dict[str, Score]
    importances: dict[str, float]
    notes: list[str]


def choose_task(target: Column | None, plan: Plan) -> tuple[str, str]:
    """The task, and the reason for it."""
    if target is not None and target.values.dtype.is_temporal():
        raise UsageError(
            f"The target {target.name!r} holds dates or durations. If they name classes, give"
            f" --categorical {target.name!r}; otherwise turn them into numbers."
        )
    if plan.task is not None:
        return plan.task, "as asked"
    if target is None:
        return ANOMALIES, "as there is no target"
    values = target.values.drop_nulls()
    if target.kind == "category":
        return "classification", f"as it has {values.n_unique():,} categories"
    if values.n_unique() <= MOST_NUMBERED_CLASSES and (values == values.floor()).all():
        return "classification", f"as it has only {values.n_unique()} whole numbers (see --task)"
    if "regression" not in MODELS[plan.model]:
        raise UsageError(
            f"{plan.model} predicts classes, and {target.name!r} holds numbers."
            " If they name classes, add --task classification."
        )
    return "regression", f"as it has {values.n_unique():,} different numbers (see --task)"


def labels_of(target: Column, task: str) -> pl.Series:
    """The target's present values, once they are known to suit the task."""
    values = target.values.drop_nulls()
    if values.is_empty():
        raise DataError(f"The target {target.name!r} has no values.")
    if task == "regression":
        if target.kind == "category":
            raise UsageError(f"Regression needs numbers, and {target.name!r} holds categories.")
        return values.cast(pl.Float64)
    if values.n_unique() > MOST_CLASSES:
        raise DataError(
            f"The target {target.name!r} has {values.n_unique():,} different values, and the"
            f" limit is {MOST_CLASSES:,} classes. Is it the right column?"
        )
    if not values.dtype.is_float():
        return values
    if not ((values == values.floor()) & (values.abs() < 2.0**63)).all():
        raise UsageError(
            f"If the numbers in {target.name!r} name classes, give --categorical {target.name!r}."
        )
    return values.cast(pl.Int64)


def hold_out(strata: pl.Series, share: float, seed: int) -> NDArray[np.bool_]:
    """Mark that share of each stratum, rounded down, so every class is left some rows to fit."""
    draws = np.random.default_rng(seed).permutation(len(strata))
    rows = pl.DataFrame({"stratum": strata, "draw": draws})
    held = pl.col("draw").rank().over("stratum") <= pl.len().over("stratum") * share
    return rows.select(held).to_series().to_numpy()


def importances_of(estimator: Any, names: list[str]) -> dict[str, float]:
    """The largest first, or none if the estimator offers none."""
    if not hasattr(estimator, "feature_importances_"):
        return {}
    pairs = zip(names, estimator.feature_importances_.tolist(), strict=True)
    return dict(sorted(pairs, key=lambda pair: -pair[1]))


def fit_in_view(estimator: Any, X: pl.DataFrame, y: pl.Series | None, plan: Plan) -> None:
    """Fit, with a progress bar on a terminal unless `verbose` was set. The model keeps no trace."""
    shows = sys.stderr.isatty() and "verbose" in estimator.parameters.keys() - plan.parameters
    if shows:
        estimator.verbose = 1
    estimator.fit(X, y)
    if shows:
        estimator.verbose = 0


def train(table: Table, target: Column | None, plan: Plan) -> tuple[Any, Outcome]:
    """The fitted estimator, and what there is to say of it."""
    task, reason = choose_task(target, plan)
    estimator = build(plan.model, task, plan.parameters, plan.seed)
    features = [column for column in table.columns if column is not target]
    X = pl.DataFrame([column.values for column in features])
    if X.width == 0:
        raise DataError("There is no column to learn from, besides the target.")

    notes = []
    labels = strata = pl.zeros(X.height, eager=True)
    if target is not None:
        X, labels = X.filter(target.values.is_not_null()), labels_of(target, task)
        strata = labels if task == "classification" else strata.head(X.height)
        if target.missing:
            notes.append(f"Rows left out because the target is missing: {target.missing:,}.")
    held, y = hold_out(strata, plan.holdout, plan.seed), labels.to_numpy()
    if not held.any():
        notes.append("No row was held out, so quality is not measured.")

    with warnings.catch_warnings(record=True) as caught, blaming_data():
        fit_in_view(
            estimator, X.filter(~held), None if target is None else labels.filter(~held), plan
        )
        scores = quality(estimator, task, X.filter(held), y[held], y[~held])
        if plan.refits and held.any():
            estimator = clone(estimator)
            fit_in_view(estimator, X, None if target is None else labels, plan)
    notes.extend(dict.fromkeys(str(warning.message) for warning in caught))
    estimator.schema_ = replace(
        estimator.schema_,
        units={j: column.unit for j, column in enumerate(features) if column.unit},
        target_unit=target.unit if target else "",
    )

    return estimator, Outcome(
        target=None if target is None else target.name,
        task=task,
        reason=reason,
        estimator=" ".join(repr(estimator).split()),
        training_rows=int((~held).sum()),
        held_out_rows=int(held.sum()),
        quality=scores,
        importances=importances_of(estimator, X.columns),
        notes=notes,
    )
