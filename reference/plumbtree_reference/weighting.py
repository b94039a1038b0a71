"""Weighted rows: the shares, groups and averages that every formula is built from."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from itertools import accumulate
from math import fsum

from .ties import at_least

type Weights = Sequence[float] | None
"""One weight for each row. None gives every row the weight 1."""


def weighted[T](values: Sequence[T], weights: Weights) -> list[tuple[T, float]]:
    """Each value with its weight. A row of weight 0 is as if absent."""
    if weights is None:
        return [(value, 1.0) for value in values]
    return [(value, w) for value, w in zip(values, weights, strict=True) if w > 0]


def tally[Label: Hashable](labels: Sequence[Label], weights: Weights = None) -> dict[Label, float]:
    """The weight |D_k| of each label.

    >>> tally("aab")
    {'a': 2.0, 'b': 1.0}
    """
    groups = defaultdict(list)
    for label, weight in weighted(labels, weights):
        groups[label].append(weight)
    return {label: fsum(group) for label, group in groups.items()}


def shares(labels: Sequence[Hashable], weights: Weights = None) -> list[tuple[float, float]]:
    """The share p_k = |D_k| / |D| of each label, with 1 − p_k.

    The commonest label's 1 − p_k is summed from the others: subtracting would lose it near p_k = 1.

    >>> shares("aaab")
    [(0.75, 0.25), (0.25, 0.75)]
    """
    sizes = list(tally(labels, weights).values())
    total, largest = fsum(sizes), max(sizes)
    others = fsum([*sizes, -largest])
    return [(size / total, (others if size == largest else total - size) / total) for size in sizes]


def branch_average[T](
    measure: Callable[[Sequence[T], Weights], float],
    values: Sequence[Hashable],
    targets: Sequence[T],
    weights: Weights = None,
) -> float:
    """Σ_v |D^v| / |D| · measure(D^v), where D^v holds the rows whose attribute has value v."""
    branches = defaultdict(list)
    for (value, target), weight in weighted(list(zip(values, targets, strict=True)), weights):
        branches[value].append((target, weight))
    sizes = tally(values, weights)
    return fsum(
        sizes[value] * measure([y for y, _ in rows], [w for _, w in rows])
        for value, rows in branches.items()
    ) / fsum(sizes.values())


def weighted_sum(values: Sequence[float], weights: Weights = None) -> float:
    """Σ w·y."""
    return fsum(w * y for y, w in weighted(values, weights))


def mean(values: Sequence[float], weights: Weights = None) -> float:
    """ȳ = Σ w·y / Σ w.

    A second pass adds back what rounding took, so that the mean of equal values is that value.

    >>> mean([99.9] * 7)
    99.9
    """
    rows = weighted(values, weights)
    total = fsum(w for _, w in rows)
    rough = fsum(w * y for y, w in rows) / total
    return rough + fsum(w * (y - rough) for y, w in rows) / total


def lower_quantile(values: Sequence[float], level: float, weights: Weights = None) -> float:
    """The least value with at least `level` of the weight at or under it.

    >>> lower_quantile([1, 2, 3, 4], 0.5)
    2
    """
    rows = sorted(weighted(values, weights))
    reached = list(accumulate(w for _, w in rows))
    return next(
        y for (y, _), w in zip(rows, reached, strict=True) if at_least(w, level * reached[-1])
    )


def quantile(values: Sequence[float], level: float, weights: Weights = None) -> float:
    """The middle of the interval on which the pinball loss is least; at level ½, the median.

    >>> quantile([1, 2, 3, 4], 0.5)
    2.5
    """
    upper = -lower_quantile([-y for y in values], 1 - level, weights)
    return (lower_quantile(values, level, weights) + upper) / 2
