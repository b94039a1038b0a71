"""Drucker's AdaBoost.R2, for numbers. Each learner is fitted to a bootstrap under the weights."""

from collections.abc import Sequence
from math import exp, inf, log
from typing import Literal

from .adaboost import Round, rescaled
from .ties import at_least
from .weighting import lower_quantile, mean

type Shape = Literal["linear", "square", "exponential"]


def relative_losses(misses: Sequence[float], shape: Shape) -> list[float]:
    """With e = |y − h(x)| / max |y − h(x)|, each row's loss: e, e² or 1 − exp(−e).

    >>> relative_losses([1, -2, 4], "square")
    [0.0625, 0.25, 1.0]
    """
    worst = max(map(abs, misses))
    relative = [abs(miss) / worst if worst else 0.0 for miss in misses]
    return [{"linear": e, "square": e * e, "exponential": 1 - exp(-e)}[shape] for e in relative]


def r2_round(
    misses: Sequence[float], weights: Sequence[float], shape: Shape, learning_rate: float = 1.0
) -> Round:
    """With the mean loss ε and β = ε / (1 − ε):  α = ½ ln(1/β), and w becomes w · β^(1 − L) / Z.

    Boosting ends as it does for classes: α is ∞ at ε = 0, and 0 from ε = ½.
    """
    losses = relative_losses(misses, shape)
    error = mean(losses, weights)
    if error == 0:
        return Round(error, inf, 0.0, list(weights))
    if at_least(error, 0.5):
        return Round(error, 0.0, 1.0, list(weights))
    alpha = learning_rate * 0.5 * log((1 - error) / error)
    return Round(error, alpha, *rescaled(weights, [-2 * alpha * (1 - loss) for loss in losses]))


def weighted_median(predictions: Sequence[float], alphas: Sequence[float]) -> float:
    """The ensemble's answer: the least prediction with half of the votes at or under it.

    >>> weighted_median([1, 5, 9], [0.2, 0.2, 0.7])
    9
    """
    return lower_quantile(predictions, 0.5, alphas)
