"""Ways to part rows for training and testing, and to take an error apart."""

from collections.abc import Hashable, Sequence
from math import fsum
from typing import NamedTuple

from .draws import shuffled, with_replacement
from .weighting import mean


class Fold(NamedTuple):
    """The positions of the rows to train on, and of those to test on."""

    train: list[int]
    test: list[int]


def holding_out(n: int, test: Sequence[int]) -> Fold:
    """The fold that tests on these rows and trains on the others."""
    return Fold(sorted(set(range(n)) - set(test)), sorted(test))


def hold_out(n: int, n_test: int, key: int) -> Fold:
    """Test on `n_test` random rows."""
    return holding_out(n, shuffled(range(n), key)[:n_test])


def stratified_k_fold(labels: Sequence[Hashable], k: int, key: int) -> list[Fold]:
    """k folds that test on each row once, and share out each class as evenly as can be."""
    n = len(labels)
    order = shuffled(range(n), key)
    by_class = [i for label in dict.fromkeys(labels) for i in order if labels[i] == label]
    return [holding_out(n, by_class[fold::k]) for fold in range(k)]


def leave_one_out(n: int) -> list[Fold]:
    """n folds, each of which tests on one row.

    >>> leave_one_out(3)[0]
    Fold(train=[1, 2], test=[0])
    """
    return [holding_out(n, [i]) for i in range(n)]


def bootstrap(n: int, key: int) -> Fold:
    """Train on n draws with replacement; test on the rows never drawn, which are out of the bag."""
    drawn = with_replacement([1.0] * n, n, key)
    return Fold(drawn, sorted(set(range(n)) - set(drawn)))


def out_of_bag_chance(n: int) -> float:
    """(1 − 1/n)ⁿ, the chance that a row is never drawn. It tends to 1/e.

    >>> round(out_of_bag_chance(10_000), 3)
    0.368
    """
    return (1 - 1 / n) ** n


class Decomposition(NamedTuple):
    """error = bias² + variance + noise."""

    error: float
    squared_bias: float
    variance: float
    noise: float


def bias_variance(predictions: Sequence[float], observations: Sequence[float]) -> Decomposition:
    """E (f(x; D) − y_D)² = (f̄ − y)² + E (f(x; D) − f̄)² + E (y_D − y)², at one point x.

    Each prediction comes from another training set D. The true y is the observations' mean.

    >>> bias_variance([1, 3], [4, 6])
    Decomposition(error=11.0, squared_bias=9.0, variance=1.0, noise=1.0)
    """
    expected, truth = mean(predictions), mean(observations)
    misses = [(f - y) ** 2 for f in predictions for y in observations]
    return Decomposition(
        error=fsum(misses) / len(misses),
        squared_bias=(expected - truth) ** 2,
        variance=mean([(f - expected) ** 2 for f in predictions]),
        noise=mean([(y - truth) ** 2 for y in observations]),
    )
