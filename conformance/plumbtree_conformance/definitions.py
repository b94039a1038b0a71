"""The laws' own mathematics, by brute force. It shares nothing with the reference."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import pairwise, product
from math import exp, log, log1p, log2
from typing import NamedTuple

from .operations import Codes, Numbers, Rows

type Cost = Callable[[Codes], float]
"""What it costs to put the rows at these positions in one leaf."""
TIED = 1e-7
"""Splits this close tie: wide enough for single precision, and far under a small table's gaps."""


def surprise(outcomes: Sequence[Hashable]) -> float:
    """The mean over rows of −log₂ p(the row's outcome)."""
    counts, n = Counter(outcomes), len(outcomes)
    return sum(log2(n / counts[outcome]) for outcome in outcomes) / n


def mutual_information(values: Codes, labels: Codes) -> float:
    """The mean over rows of log₂ (p(x, y) / p(x) p(y))."""
    pairs, n = list(zip(values, labels, strict=True)), len(labels)
    ratios = (n * pairs.count((x, y)) / (values.count(x) * labels.count(y)) for x, y in pairs)
    return sum(map(log2, ratios)) / n


def chance_of_differing(labels: Sequence[Hashable]) -> float:
    """The share of ordered pairs of rows whose labels differ."""
    return sum(a != b for a, b in product(labels, repeat=2)) / len(labels) ** 2


def pairwise_scatter(targets: Numbers) -> float:
    """Σ_{i<j} (y_i − y_j)² / n, which needs no mean."""
    return sum((a - b) ** 2 for a, b in product(targets, repeat=2)) / (2 * len(targets))


def least_distance(targets: Numbers) -> float:
    """The least Σ |y − c| over every c among the targets."""
    return min(sum(abs(y - c) for y in targets) for c in targets)


COSTS: dict[str, Callable[[Numbers], float]] = {
    "gini": lambda labels: len(labels) * chance_of_differing(labels),
    "entropy": lambda labels: len(labels) * surprise(labels),
    "squared_error": pairwise_scatter,
    "absolute_error": least_distance,
}


def cost_of(criterion: str, targets: Numbers) -> Cost:
    """A criterion's cost on these targets."""
    return lambda held: COSTS[criterion]([targets[i] for i in held])


class Cut(NamedTuple):
    """A test x_j ≤ s, the rows on each side, and what it saves."""

    feature: int
    threshold: float
    left: Codes
    right: Codes
    gain: float


def best_cuts(rows: Rows, held: Codes, cost: Cost) -> list[Cut]:
    """Every cut of the held rows that ties for the highest gain."""
    cuts = []
    for j in range(len(rows[0])):
        for low, high in pairwise(sorted({rows[i][j] for i in held})):
            left, right = (
                [i for i in held if rows[i][j] <= low],
                [i for i in held if rows[i][j] > low],
            )
            cuts.append(
                Cut(j, (low + high) / 2, left, right, cost(held) - cost(left) - cost(right))
            )
    best = max((cut.gain for cut in cuts), default=0.0)
    return [cut for cut in cuts if cut.gain >= best - TIED * max(abs(cost(held)), abs(best))]


def partitions(
    rows: Rows, held: Codes, cost: Cost, depth: int, min_samples_split: int = 2
) -> Iterator[list[Codes]]:
    """The leaves of every greedy tree, however ties are broken. A cut of no gain is optional."""
    cuts = best_cuts(rows, held, cost) if depth and len(held) >= min_samples_split else []
    rounding = TIED * max(abs(cost(held)), 1e-6)
    if not cuts or cuts[0].gain <= rounding:
        yield [held]
    for cut in cuts:
        if cut.gain >= -rounding:
            sides = (
                partitions(rows, side, cost, depth - 1, min_samples_split) for side in cut[2:4]
            )
            yield from (left + right for left, right in product(*sides))


def answers(leaves: list[Codes], value: Cost) -> Numbers:
    """The value of each row's leaf, in the order of the rows."""
    return [answer for _, answer in sorted((i, value(leaf)) for leaf in leaves for i in leaf)]


LOSSES: dict[str, Callable[[float, float], float]] = {
    "squared_error": lambda y, f: (y - f) ** 2 / 2,
    "absolute_error": lambda y, f: abs(y - f),
    "quantile": lambda y, f: max(0.9 * (y - f), 0.1 * (f - y)),
    "poisson": lambda y, f: exp(f) - y * f,
    "log_loss": lambda y, f: log1p(exp(-(2 * y - 1) * f)),
    "exponential": lambda y, f: exp(-(2 * y - 1) * f),
}
"""L(y, F). The last two are for classes 0 and 1, and the quantile's level is 0.9."""


def slope(function: Callable[[float], float], x: float) -> float:
    """The derivative, by five points. It is good to about 1e-11 on the smooth losses."""
    step = 2.0**-9
    near, far = (function(x + k * step) - function(x - k * step) for k in (1, 2))
    return (8 * near - far) / (12 * step)


def downhill(loss: str, y: float, score: float) -> float:
    """−∂L/∂F, numerically."""
    return -slope(lambda f: LOSSES[loss](y, f), score)


def newton_leaf(loss: str, targets: Numbers, scores: Numbers) -> float:
    """−(Σ L)′ / (Σ L)″, numerically."""

    def gradient(step: float) -> float:
        return -sum(downhill(loss, y, f + step) for y, f in zip(targets, scores, strict=True))

    return -gradient(0.0) / slope(gradient, 0.0)


def vote(error: float) -> float:
    """The α at which the slope of (1 − ε) e^(−α) + ε e^α is zero."""
    return (log(1 - error) - log(error)) / 2


def halved(wrong: Sequence[bool], weights: Numbers) -> Numbers:
    """The weights, scaled so that the wrong rows hold half of them and the right rows half."""
    pairs = list(zip(wrong, weights, strict=True))
    return [w / (2 * sum(v for other, v in pairs if other == side)) for side, w in pairs]
