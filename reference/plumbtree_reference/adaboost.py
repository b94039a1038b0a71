"""AdaBoost for classes 0, …, K − 1: forward stagewise fitting of the exponential loss."""

from collections.abc import Callable, Sequence
from math import exp, fsum, inf, log, prod, sqrt
from typing import NamedTuple

from .losses import softmax
from .table import Row
from .ties import at_least
from .tree import normalised
from .weighting import mean

type Classifier = Callable[[Row], int]

LEAST_WEIGHT = 1e-100
"""No row's weight falls under this, so that products of weights stay within a double's range."""
LEAST_PROBABILITY = 2.0**-52
"""SAMME.R takes logarithms, so it raises smaller probabilities to this."""


class Round(NamedTuple):
    """One round: the learner's error ε, its vote α, the normaliser Z, and the next weights."""

    error: float
    alpha: float
    normaliser: float
    weights: list[float]


def weighted_error(wrong: Sequence[bool], weights: Sequence[float]) -> float:
    """ε = Σ w · I(h(x) ≠ y) / Σ w."""
    return fsum(w for is_wrong, w in zip(wrong, weights, strict=True) if is_wrong) / fsum(weights)


def learner_weight(error: float, n_classes: int = 2) -> float:
    """The vote of a learner with weighted error ε:  α = ½ ln((1 − ε) / ε) + ½ ln(K − 1).

    The second term is SAMME's, and vanishes for two classes.

    >>> round(learner_weight(0.3), 4)
    0.4236
    """
    return 0.5 * (log((1 - error) / error) + log(n_classes - 1)) if error else inf


def rescaled(weights: Sequence[float], exponents: Sequence[float]) -> tuple[float, list[float]]:
    """Z = Σ w · e^u, and the new weights w · e^u / Z."""
    pairs = list(zip(weights, exponents, strict=True))
    top = max(u for w, u in pairs if w)  # Taken out of every term, so that none overflows.
    terms = [w and w * exp(u - top) for w, u in pairs]
    total = fsum(terms)
    return total * exp(min(top, 700.0)), [max(term / total, LEAST_WEIGHT) for term in terms]


def adaboost_round(
    wrong: Sequence[bool], weights: Sequence[float], n_classes: int = 2, learning_rate: float = 1.0
) -> Round:
    """D_{t+1} = D_t · exp(−α·y·h(x)) / Z, where y·h(x) is +1 if h is right and −1 if not.

    Boosting ends on a perfect learner, whose α is ∞, or on one no better than chance, with α = 0.

    >>> adaboost_round([True, False, False, False], [0.25] * 4).weights[0]
    0.5
    """
    error = weighted_error(wrong, weights)
    if error == 0:
        return Round(error, inf, 0.0, list(weights))
    if at_least(error, 1 - 1 / n_classes):
        return Round(error, 0.0, 1.0, list(weights))
    alpha = learning_rate * learner_weight(error, n_classes)
    return Round(error, alpha, *rescaled(weights, [alpha if w else -alpha for w in wrong]))


def adaboost(
    learn: Callable[[list[float]], Classifier],
    rows: Sequence[Row],
    labels: Sequence[int],
    n_rounds: int,
    learning_rate: float = 1.0,
) -> list[tuple[float, Classifier]]:
    """Each α_t with its learner h_t. `learn` fits any classifier under the given weights."""
    weights = normalised([1.0] * len(rows))
    ensemble = []
    for _ in range(n_rounds):
        learner = learn(weights)
        wrong = [learner(x) != y for x, y in zip(rows, labels, strict=True)]
        _, alpha, _, weights = adaboost_round(wrong, weights, len(set(labels)), learning_rate)
        if alpha > 0:
            ensemble.append((alpha, learner))
        if alpha in (0, inf):
            break
    return ensemble


def votes(alphas: Sequence[float], predictions: Sequence[int], n_classes: int) -> list[float]:
    """F_k(x) = Σ_t α_t · I(h_t(x) = k). For two classes F = F_1 − F_0, and H(x) = sign F(x).

    >>> votes([0.5, 0.25, 1.0], [0, 1, 0], 2)
    [1.5, 0.25]
    """
    pairs = list(zip(alphas, predictions, strict=True))
    return [fsum(alpha for alpha, h in pairs if h == k) for k in range(n_classes)]


def vote_probabilities(class_votes: Sequence[float]) -> list[float]:
    """p_k ∝ exp(2 F_k): the probabilities at which these votes minimise the exponential loss."""
    return softmax([2 * vote for vote in class_votes])


def margin(class_votes: Sequence[float], label: int) -> float:
    """(F_y − max_{k ≠ y} F_k) / Σ α: from −1 to 1, and positive where the vote is right.

    >>> margin([1.5, 0.5], 0)
    0.5
    """
    rival = max(vote for k, vote in enumerate(class_votes) if k != label)
    return (class_votes[label] - rival) / fsum(class_votes)


def training_error_bound(errors: Sequence[float]) -> float:
    """Π Z_t = Π 2 √(ε_t (1 − ε_t)), which the training error of two classes never passes.

    >>> round(training_error_bound([0.1, 0.2]), 2)
    0.48
    """
    return prod(2 * sqrt(error * (1 - error)) for error in errors)


def real_votes(probabilities: Sequence[float]) -> list[float]:
    """SAMME.R's vote from a learner's probabilities: ½ (ln p_k − mean_j ln p_j).

    This is Zhu's h_k over 2 (K − 1), which puts it on the scale of `votes`.
    """
    logs = [log(max(p, LEAST_PROBABILITY)) for p in probabilities]
    centre = mean(logs)
    return [0.5 * (value - centre) for value in logs]


def real_round(
    probabilities: Sequence[Sequence[float]],
    labels: Sequence[int],
    weights: Sequence[float],
    learning_rate: float = 1.0,
) -> tuple[float, list[float]]:
    """SAMME.R's Z and next weights: w · exp(−(K − 1)/K · yᵀ ln p), which is w · exp(−2 h_y)."""
    own = [real_votes(p)[y] for p, y in zip(probabilities, labels, strict=True)]
    return rescaled(weights, [-2 * learning_rate * vote for vote in own])


def one_vs_rest(scores: Sequence[float]) -> int:
    """The class whose own two-class F(x) is highest."""
    return max(range(len(scores)), key=scores.__getitem__)


def one_vs_one(scores: dict[tuple[int, int], float], n_classes: int) -> int:
    """The class that wins most duels, where F_(a, b)(x) > 0 is a win for b.

    Among equal winners, the highest sum of scores in its own favour.

    >>> one_vs_one({(0, 1): 1.0, (0, 2): -0.5, (1, 2): -2.0}, 3)
    1
    """

    def standing(k: int) -> tuple[int, float]:
        duels = [(a, b, score) for (a, b), score in scores.items() if k in (a, b)]
        wins = sum((b if score > 0 else a) == k for a, b, score in duels)
        return wins, fsum(score if b == k else -score for _, b, score in duels)

    return max(range(n_classes), key=standing)
