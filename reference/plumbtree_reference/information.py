"""Entropy and what is built on it. `values` is one attribute's column; logarithms are in bits."""

from collections.abc import Hashable, Sequence
from math import fsum, log, log1p

from .weighting import Weights, branch_average, shares

type Column = Sequence[Hashable]


def entropy(labels: Column, weights: Weights = None) -> float:
    """Ent(D) = −Σ p_k log₂ p_k.

    −ln p is taken as ln(1 + (1 − p) / p), which keeps its digits where p is near 1.

    >>> round(entropy(["yes"] * 9 + ["no"] * 5), 4)
    0.9403
    """
    return fsum(p * log1p(rest / p) for p, rest in shares(labels, weights)) / log(2)


def joint_entropy(values: Column, labels: Column, weights: Weights = None) -> float:
    """H(X, Y) = −Σ p(x, y) log₂ p(x, y).

    >>> joint_entropy("aabb", "xyxy")
    2.0
    """
    return entropy(list(zip(values, labels, strict=True)), weights)


def conditional_entropy(values: Column, labels: Column, weights: Weights = None) -> float:
    """H(Y | X) = Σ_v |D^v| / |D| · Ent(D^v).

    >>> conditional_entropy("aabb", "xxxy")
    0.5
    """
    return branch_average(entropy, values, labels, weights)


def information_gain(values: Column, labels: Column, weights: Weights = None) -> float:
    """Gain(D, a) = Ent(D) − Σ_v |D^v| / |D| · Ent(D^v).

    >>> information_gain("aabb", "xxyy")
    1.0
    """
    return entropy(labels, weights) - conditional_entropy(values, labels, weights)


def intrinsic_value(values: Column, weights: Weights = None) -> float:
    """IV(a) = −Σ_v |D^v| / |D| · log₂(|D^v| / |D|), which Quinlan calls split information.

    >>> intrinsic_value("abcd")
    2.0
    """
    return entropy(values, weights)


def gain_ratio(values: Column, labels: Column, weights: Weights = None) -> float:
    """Gain_ratio(D, a) = Gain(D, a) / IV(a); 0 for an attribute with one value.

    >>> gain_ratio("abcd", "xxyy")
    0.5
    """
    spread = intrinsic_value(values, weights)
    return information_gain(values, labels, weights) / spread if spread else 0.0
