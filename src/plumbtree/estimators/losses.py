"""From the `loss` parameter to the reference's record of a loss."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from plumbtree.inputs.dataset import Dataset
from plumbtree.inputs.targets import require_counts
from plumbtree_accel.arrays import Floats
from plumbtree_reference import losses
from plumbtree_reference.adaboost import LEAST_PROBABILITY

from .allowed import having, one_of
from .parameters import Parameter


def loss_parameter(*names: str) -> Parameter:
    """The parameter that takes these losses, or a user's own."""
    return Parameter(
        one_of(*names)
        | having("an object with loss and negative_gradient", "loss", "negative_gradient"),
        "The loss to lower. Your own has the NumPy methods loss(y, score), "
        "negative_gradient(y, score) and, optionally, hessian(y, score). In a classifier it "
        "serves two classes: y is 0 or 1, and the score is the log-odds.",
    )


@dataclass(frozen=True)
class RowWise:
    """A user's NumPy function of (y, score). It always sees arrays; an engine may pass numbers."""

    function: Callable[[Floats, Floats], Any]

    def __call__(self, y: Any, score: Any) -> Any:
        # Copies, so that a function that works in place cannot harm the fit.
        targets, scores = (np.array(a, dtype=np.float64, ndmin=1) for a in (y, score))
        values = np.array(self.function(targets, scores), dtype=np.float64)
        if values.shape not in ((), targets.shape) or not np.isfinite(values).all():
            name = getattr(self.function, "__name__", "method")
            raise ValueError(f"The loss's {name} must return one finite number for each row.")
        return np.broadcast_to(values, targets.shape).copy() if np.ndim(y) else values.item()


def loss_of(loss: Any, data: Dataset, alpha: float) -> losses.Loss:
    """The loss that a name or a user's object stands for on these data."""
    n_classes = data.n_outputs
    if data.classes is not None and n_classes == 1:
        return losses.SquaredError()  # There is nothing to learn, and every score stays 0.
    if n_classes > 2:
        if loss != "log_loss":
            raise ValueError(f"loss={loss!r} serves two classes, but y has {n_classes}.")
        return losses.MultinomialDeviance(n_classes)
    if not isinstance(loss, str):
        hessian = RowWise(loss.hessian) if hasattr(loss, "hessian") else None
        return losses.Custom(RowWise(loss.loss), RowWise(loss.negative_gradient), hessian)
    if loss == "poisson":
        require_counts(data.targets)
    return {
        "squared_error": losses.SquaredError(),
        "absolute_error": losses.AbsoluteError(),
        "huber": losses.Huber(alpha),
        "quantile": losses.Quantile(alpha),
        "poisson": losses.Poisson(),
        "log_loss": losses.BinomialDeviance(),
        "exponential": losses.Exponential(),
    }[loss]


def scores_for(loss: losses.Loss, outputs: Floats) -> Floats:
    """The scores whose `Loss.response` is another estimator's probabilities or predictions."""
    if outputs.shape[1] == 1 and not isinstance(loss, losses.Poisson):
        return outputs
    logs: Floats = np.log(np.maximum(outputs, LEAST_PROBABILITY))
    if outputs.shape[1] == 2:
        return np.diff(logs) / (2 if isinstance(loss, losses.Exponential) else 1)
    return logs if outputs.shape[1] == 1 else logs - logs.mean(axis=1, keepdims=True)
