"""Training data: rows of numbers, with NaN for a gap and 0, 1, 2, … for a category's levels."""

from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from math import fsum, isnan
from typing import NamedTuple

from .weighting import Weights, weighted

type Row = Sequence[float]


class Bin(NamedTuple):
    """The least and greatest of a run of training values that no threshold may part."""

    low: float
    high: float


@dataclass(frozen=True)
class Table:
    """Rows, the number of levels of each categorical column, and the bins of each binned one."""

    rows: Sequence[Row]
    n_levels: Mapping[int, int] = field(default_factory=dict)
    bins: Mapping[int, Sequence[Bin]] = field(default_factory=dict)

    @property
    def n_features(self) -> int:
        """The number of columns."""
        return len(self.rows[0])

    def thresholds(self, feature: int, values: Iterable[float]) -> list[float]:
        """The midpoints between neighbouring values, or between the bins that hold them.

        >>> Table([[1], [2], [4]]).thresholds(0, [4, 1, 2, 2])
        [1.5, 3.0]
        """
        if bins := self.bins.get(feature):
            held = {bins[bisect_left(bins, x, key=lambda b: b.high)] for x in values}
        else:
            held = {Bin(x, x) for x in values}
        return [midpoint(lower.high, upper.low) for lower, upper in pairwise(sorted(held))]


class Example(NamedTuple):
    """A row at a node. `fraction` is how much of the row arrived; `weight` includes it."""

    x: Row
    y: float
    weight: float = 1.0
    hessian: float = 1.0
    fraction: float = 1.0


type Sample = Sequence[Example]


def examples(table: Table, targets: Sequence[float], weights: Weights = None) -> list[Example]:
    """The rows of positive weight, with their targets. Classes are 0, 1, 2, …"""
    rows = list(zip(table.rows, targets, strict=True))
    return [Example(x, y, weight) for (x, y), weight in weighted(rows, weights)]


def targets_and_weights(sample: Sample) -> tuple[list[float], list[float]]:
    """The two lists that the formulas take."""
    return [e.y for e in sample], [e.weight for e in sample]


def weight_of(sample: Sample) -> float:
    """|D| = Σ w."""
    return fsum(e.weight for e in sample)


def size_of(sample: Sample) -> float:
    """The number of rows, whatever their weights. Part of a row counts in part."""
    return fsum(e.fraction for e in sample)


def known(sample: Sample, feature: int) -> list[Example]:
    """The rows that have a value for the feature."""
    return [e for e in sample if not isnan(e.x[feature])]


def midpoint(lower: float, upper: float) -> float:
    """A t with lower ≤ t < upper: the midpoint, or `lower` where that overflows or rounds up.

    >>> midpoint(1, 2), midpoint(1e308, 1.7e308)
    (1.5, 1e+308)
    """
    middle = (lower + upper) / 2
    return middle if lower <= middle < upper else lower
