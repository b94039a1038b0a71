"""Weighted means and quantiles of arrays, and the other small formulas that losses share."""

from collections.abc import Callable
from math import inf

import numpy as np

from plumbtree_reference.ties import TIE

from .arrays import Floats, Indices
from .kernels.sums import total


def mean(values: Floats, weights: Floats) -> float:
    """Σ w·y / Σ w, with a second pass for what rounding took."""
    weight = total(weights)
    rough = total(weights * values) / weight
    return rough + total(weights * (values - rough)) / weight


def lower_quantiles(values: Floats, level: float, weights: Floats) -> Floats:
    """In each row, the least value with at least `level` of the weight at or under it."""
    order = np.argsort(values, axis=1)
    reached = np.cumsum(weights[order], axis=1)
    places = np.argmax(reached >= level * reached[:, -1:] * (1 - TIE), axis=1)
    rows = np.arange(len(values))
    quantiles: Floats = values[rows, order[rows, places]]
    return quantiles


def lower_quantile(values: Floats, level: float, weights: Floats) -> float:
    """The same for one row. Equal weights need no sort."""
    if not weights.all():
        values, weights = values[weights > 0], weights[weights > 0]
    if (weights == weights[0]).all():
        place = max(int(np.ceil(level * len(values) * (1 - TIE))) - 1, 0)
        return float(np.partition(values, place)[place])
    return float(lower_quantiles(values[np.newaxis], level, weights)[0])


def quantile(values: Floats, level: float, weights: Floats) -> float:
    """The middle of the interval on which the pinball loss is least."""
    upper = -lower_quantile(-values, 1 - level, weights)
    return (lower_quantile(values, level, weights) + upper) / 2


def softmax(scores: Floats, axis: int) -> Floats:
    """e^F / Σ e^F along an axis."""
    terms: Floats = np.exp(scores - scores.max(axis=axis, keepdims=True))
    terms /= terms.sum(axis=axis, keepdims=True)
    return terms


def winners(scores: Floats) -> Indices:
    """In each row, the first score that ties with the highest."""
    if scores.shape[1] == 2:
        # NumPy is slow along so short an axis.
        return (scores[:, 0] < scores[:, 1] - TIE * np.abs(scores[:, 1])).astype(np.intp)
    best = scores.max(axis=1, keepdims=True)
    firsts: Indices = np.argmax(scores >= best - TIE * np.abs(best), axis=1)
    return firsts


def line_search(downhill: Callable[[float], float]) -> float:
    """The step at which a convex loss stops falling, by doubling and then halving."""
    sign = float(np.sign(downhill(0.0)))
    short, long = 0.0, 1.0
    while sign * downhill(sign * long) > 0:
        short, long = long, 2 * long
        if long == inf:
            raise ValueError("The loss falls for ever along a line, so it has no best value.")
    while sign and short < (step := (short + long) / 2) < long:
        if sign * downhill(sign * step) > 0:
            short = step
        else:
            long = step
    return sign * long
