"""A model's raw output as a plain sum of trees, and that sum's Shapley values."""

from typing import Any

import numpy as np

from plumbtree.engines.interface import Explainer
from plumbtree_accel.arrays import Floats

from .adaboost import AdaBoostClassifier, AdaBoostRegressor
from .averaging import Sampled
from .base import Estimator
from .learners import Learner
from .voting import votes_of

MOST_REFERENCE_FEATURES = 16


def shap_values(model: Estimator, X: Any) -> Floats:
    """Rows by columns, and by outputs if there are several."""
    explainer = _explainer(model)
    if model.engine == "reference":
        tested = max(len(np.unique(t.feature[~t.is_leaf])) for t in model.record_.trees)
        if tested > MOST_REFERENCE_FEATURES:
            raise ValueError(
                f"The reference tries every subset of a tree's {tested} features, and stops at "
                f"{MOST_REFERENCE_FEATURES}. Call set_params(engine='accel') first."
            )
    values = explainer.shap_values(model._encode(X), model._threads)
    return values[:, :, 0] if values.shape[2] == 1 else values


def expected_value(model: Estimator) -> Floats | float:
    """The raw output when no feature is known."""
    if reason := obstacle(model):
        raise AttributeError(reason)
    expected, start = _explainer(model).expected, model.record_.start
    expected = expected + (start if isinstance(start, np.ndarray) else 0.0)
    return float(expected[0]) if len(expected) == 1 else expected


def obstacle(model: Estimator) -> str | None:
    """Why a fitted model's output is not a sum of trees, if it is not."""
    record = model._record
    if isinstance(model, AdaBoostRegressor):
        reason = "its answer is a weighted median"
    elif record.learners or isinstance(record.start, Learner):
        reason = "it holds estimators that were fitted on their own"
    elif record.vote != "soft" and any(plan.spreads for plan in record.plans):
        reason = "its ID3 or C4.5 trees blend several leaves before they vote"
    else:
        return None
    return (
        f"Exact SHAP values need a sum of trees, and this {type(model).__name__} is not one: "
        f"{reason}. Use an explainer for any model, such as shap.PermutationExplainer."
    )


def _explainer(model: Estimator) -> Explainer:
    if reason := obstacle(model):
        raise ValueError(reason)
    engine, record = model._engine, model.record_

    def prepared() -> Explainer:
        size, trees = len(record.trees), []
        for tree in record.trees:
            votes = votes_of(engine, tree.values, record.vote)
            is_lead = isinstance(model, AdaBoostClassifier) and model.n_classes_ == 2
            trees.append(tree.with_values(np.diff(votes) if is_lead else votes))
        scales = record.scales or [1 / size if isinstance(model, Sampled) else 1.0] * size
        return engine.explainer(trees, scales, record.n_groups)

    return record.derived(("explainer", model.engine), prepared)
