"""What one constant loses on a region's targets, and the least-squares split."""

from collections.abc import Sequence
from itertools import pairwise
from math import fsum, log1p, sqrt

from .table import midpoint
from .ties import first_best
from .weighting import Weights, mean, quantile, weighted

SMALL_MISS = 1e-3


def squared_error(targets: Sequence[float], weights: Weights = None) -> float:
    """min_c Σ w (y − c)², reached at the mean.

    >>> squared_error([12, 18, 21])
    42.0
    """
    centre = mean(targets, weights)
    rows = [(y - centre, w) for y, w in weighted(targets, weights)]
    # The mean is rounded, which matters where the targets differ only in their last digits.
    slip = fsum(w * y for y, w in rows) / fsum(w for _, w in rows)
    return fsum(w * (y - slip) ** 2 for y, w in rows)


def root_squared_error(regions: Sequence[Sequence[float]]) -> float:
    """Σ_m √(Σ (y − ȳ_m)²): a score of a partition that some notes use. No tree here does.

    >>> root_squared_error([[1, 1, 3, 3], [5]])
    2.0
    """
    return fsum(sqrt(squared_error(region)) for region in regions)


def absolute_error(targets: Sequence[float], weights: Weights = None) -> float:
    """min_c Σ w |y − c|, reached at the median.

    >>> absolute_error([12, 18, 21])
    9.0
    """
    centre = quantile(targets, 0.5, weights)
    return fsum(w * abs(y - centre) for y, w in weighted(targets, weights))


def poisson_deviance(targets: Sequence[float], weights: Weights = None) -> float:
    """Half the deviance: min_c Σ w (y ln(y / c) − y + c), reached at the mean.

    >>> round(poisson_deviance([0, 2]), 4)
    1.3863
    """
    c = mean(targets, weights)
    return c * fsum(w * _relative_deviance((y - c) / c) for y, w in weighted(targets, weights) if c)


def _relative_deviance(u: float) -> float:
    """(1 + u) ln(1 + u) − u. Near 0 its terms cancel, so there it is Σ (−u)^k / (k (k − 1))."""
    if abs(u) < SMALL_MISS:
        return fsum((-u) ** k / (k * (k - 1)) for k in range(2, 7))
    return (1 + u) * log1p(u) - u if u > -1 else 1.0


def least_squares_split(
    rows: Sequence[Sequence[float]], targets: Sequence[float]
) -> tuple[int, float]:
    """The (j, s) that minimises Σ_{x_j ≤ s} (y − c₁)² + Σ_{x_j > s} (y − c₂)².

    >>> least_squares_split([[5, 20], [7, 30], [21, 70], [30, 60]], [1.1, 1.3, 1.7, 1.8])
    (0, 14.0)
    """

    def error(j: int, s: float) -> float:
        left = [y for x, y in zip(rows, targets, strict=True) if x[j] <= s]
        right = [y for x, y in zip(rows, targets, strict=True) if x[j] > s]
        return squared_error(left) + squared_error(right)

    pairs = [
        (j, midpoint(lower, upper))
        for j, column in enumerate(zip(*rows, strict=True))
        for lower, upper in pairwise(sorted(set(column)))
    ]
    return pairs[first_best([-error(j, s) for j, s in pairs], squared_error(targets))]
