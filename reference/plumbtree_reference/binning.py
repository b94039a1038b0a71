"""Binning: fewer thresholds, by merging neighbouring values into bins of about equal weight."""

from collections.abc import Sequence
from dataclasses import replace
from math import fsum, isnan

from .table import Bin, Table
from .ties import at_least
from .weighting import Weights, tally


def quantile_bins(column: Sequence[float], max_bins: int, weights: Weights = None) -> list[Bin]:
    """At most `max_bins` bins. With no more values than that, each value has its own.

    Values join the open bin while that brings it nearer to an equal share of the weight left.

    >>> quantile_bins([1, 2, 3, 4, 5, 6], max_bins=2)
    [Bin(low=1, high=3), Bin(low=4, high=6)]
    """
    sizes = {x: size for x, size in tally(column, weights).items() if not isnan(x)}
    # A very common value fills one bin, and must not count as the weight of many.
    cap = fsum(sizes.values()) / max_bins
    values = [(x, min(size, cap)) for x, size in sorted(sizes.items())]
    bins: list[Bin] = []
    left, filled = fsum(size for _, size in values), 0.0
    for i, (x, size) in enumerate(values):
        spare = max_bins - len(bins)
        full = spare > 0 and at_least(filled + size / 2, left / (spare + 1))
        if not bins or full or len(values) - i <= spare:
            bins.append(Bin(x, x))
            left, filled = left - filled, 0.0
        bins[-1] = Bin(bins[-1].low, x)
        filled += size
    return bins


def binned(table: Table, max_bins: int, weights: Weights = None) -> Table:
    """The table with bins on its numeric columns. Categories are never merged."""
    bins = {
        feature: quantile_bins(column, max_bins, weights)
        for feature, column in enumerate(zip(*table.rows, strict=True))
        if feature not in table.n_levels
    }
    return replace(table, bins=bins)
