"""The rounds and votes of AdaBoost, for classes and for numbers."""

from math import exp, inf, log

import numpy as np

from plumbtree_reference.adaboost import LEAST_PROBABILITY, LEAST_WEIGHT
from plumbtree_reference.adaboost_r2 import Shape
from plumbtree_reference.ties import TIE

from .arrays import Flags, Floats, Indices
from .averages import lower_quantiles, mean, softmax
from .kernels.sums import exponentials, scaled_unless, total

type Round = tuple[float, float, float, Floats]
"""ε, α, Z and the next weights."""


def vote_of(error: float, n_classes: int, learning_rate: float) -> float:
    """α, which is ∞ for a perfect learner and 0 for one no better than chance."""
    chance = 1 - 1 / n_classes
    if error == 0:
        return inf
    if error >= chance - TIE * chance:
        return 0.0
    return learning_rate * (0.5 * (log((1 - error) / error) + log(n_classes - 1)))


def normalised(terms: Floats, top: float) -> tuple[float, Floats]:
    """Z and the new weights, from terms that have had e^top taken out."""
    weight = total(terms)
    terms /= weight
    return weight * exp(min(top, 700.0)), np.maximum(terms, LEAST_WEIGHT, out=terms)


def rescaled(weights: Floats, exponents: Floats) -> tuple[float, Floats]:
    """Z = Σ w · e^u, and w · e^u / Z."""
    if not weights.all():
        exponents = np.where(weights > 0, exponents, -inf)
    top = float(exponents.max())
    return normalised(weights * exponentials(exponents - top), top)


def adaboost_round(wrong: Flags, weights: Floats, n_classes: int, learning_rate: float) -> Round:
    """The round of a learner that gets these rows wrong."""
    error = total(scaled_unless(weights, wrong, 0.0)) / total(weights)
    alpha = vote_of(error, n_classes, learning_rate)
    if alpha in (0, inf):
        return error, alpha, float(alpha == 0), weights
    return error, alpha, *normalised(scaled_unless(weights, wrong, exp(-2 * alpha)), alpha)


def vote_probabilities(votes: Floats) -> Floats:
    """p_k ∝ exp(2 F_k)."""
    return softmax(2 * votes, axis=1)


def margins(votes: Floats, labels: Indices) -> Floats:
    """(F_y − max_{k ≠ y} F_k) / Σ α."""
    is_own = labels[:, np.newaxis] == np.arange(votes.shape[1])
    result: Floats = (votes[is_own] - np.where(is_own, -inf, votes).max(axis=1)) / votes.sum(axis=1)
    return result


def real_votes(probabilities: Floats) -> Floats:
    """SAMME.R's ½ (ln p_k − mean_j ln p_j)."""
    logs = np.log(np.maximum(probabilities, LEAST_PROBABILITY))
    votes: Floats = 0.5 * (logs - logs.mean(axis=1, keepdims=True))
    return votes


def real_round(
    probabilities: Floats, labels: Indices, weights: Floats, learning_rate: float
) -> tuple[float, Floats]:
    """SAMME.R's Z and next weights."""
    own = real_votes(probabilities)[np.arange(len(labels)), labels]
    return rescaled(weights, -2 * learning_rate * own)


def r2_round(misses: Floats, weights: Floats, shape: Shape, learning_rate: float) -> Round:
    """AdaBoost.R2's round."""
    losses = np.abs(misses) / (np.abs(misses).max() or 1.0)
    if shape == "square":
        losses *= losses
    elif shape == "exponential":
        losses = 1 - exponentials(-losses)
    error = mean(losses, weights)
    alpha = vote_of(error, 2, learning_rate)
    if alpha in (0, inf):
        return error, alpha, float(alpha == 0), weights
    return error, alpha, *rescaled(weights, -2 * alpha * (1 - losses))


def weighted_median(predictions: Floats, alphas: Floats) -> Floats:
    """In each row, the least prediction with half of the votes at or under it."""
    return lower_quantiles(predictions, 0.5, alphas)
