"""The Gini value and index, and the error rate that they smooth."""

from collections.abc import Hashable, Sequence
from math import fsum

from .weighting import Weights, branch_average, shares


def gini(labels: Sequence[Hashable], weights: Weights = None) -> float:
    """Gini(D) = 1 − Σ p_k² = Σ p_k (1 − p_k): the chance that two draws differ.

    >>> gini("aaab")
    0.375
    """
    return fsum(p * rest for p, rest in shares(labels, weights))


def gini_index(
    values: Sequence[Hashable], labels: Sequence[Hashable], weights: Weights = None
) -> float:
    """Gini_index(D, a) = Σ_v |D^v| / |D| · Gini(D^v). It is an impurity: smaller is better.

    >>> gini_index("aabb", "xxxy")
    0.25
    """
    return branch_average(gini, values, labels, weights)


def misclassification_rate(labels: Sequence[Hashable], weights: Weights = None) -> float:
    """1 − max p_k: the error of predicting the commonest label.

    >>> misclassification_rate("aaab")
    0.25
    """
    return min(rest for _, rest in shares(labels, weights))
