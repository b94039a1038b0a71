"""CART's splits: always in two, with the rows that lack a value tried on each side."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import inf, isnan, nextafter, pi

from .draws import Purpose, derive, uniform
from .rules import Rules
from .search import Candidate, Search, levels_of, partition
from .table import Sample, known, size_of
from .ties import at_least, first_best
from .tree import LEFT, RIGHT, Split

FEW_LEVELS = 10
"""A column of no more levels has few subsets, and splits as in the textbooks."""


def candidates(search: Search, sample: Sample, feature: int, key: int) -> list[Candidate]:
    """The admissible splits on one feature, in the order that breaks ties."""
    categorical = feature in search.table.n_levels
    if not known(sample, feature):
        return []
    if search.rules.splitter == "random":
        splits = random_splits(search, sample, feature, key)
    elif categorical:
        splits = subset_splits(search, sample, feature)
    else:
        splits = threshold_splits(search, sample, feature)
    return [
        Candidate(split, gain_of(search, sample, feature, parts))
        for split in splits
        for parts in [partition(sample, split)]
        if all(is_admissible(search, part) for part in parts)
    ]


def gain_of(search: Search, sample: Sample, feature: int, parts: Sequence[Sample]) -> float:
    """The gain by which a split competes. A subset pays for being the best of many."""
    rules, criterion = search.rules, search.criterion
    if feature not in search.table.n_levels:
        return criterion.gain(sample, parts)
    gain = criterion.category_gain(sample, parts)
    if rules.splitter == "best" and rules.categorical_split == "subset":
        levels = levels_of(sample, feature)
        gain -= criterion.subset_charge(search.root, levels)
        if has_many_levels(rules, search.table.n_levels[feature]):
            share = noise_share(len(levels), len(sample))
            gain -= rules.penalty.category_penalty * share * criterion.cost(sample)
    return gain


def has_many_levels(rules: Rules, n_levels: int) -> bool:
    """Whether a column's subsets pay `noise_share`. A second-order tree has its own charge."""
    takes_subsets = rules.splitter == "best" and rules.categorical_split == "subset"
    is_first_order = rules.algorithm == "cart" and rules.criterion != "newton"
    return takes_subsets and is_first_order and n_levels > FEW_LEVELS


def noise_share(n_levels: int, n_rows: int) -> float:
    """s · (2/π + (1 − 2/π) · s): about the share of a node's cost that a subset of noise saves.

    A branch for each of V levels would save the share s = (V − 1) / (n − 1).

    >>> round(noise_share(11, 1001), 4), noise_share(500, 500)
    (0.0064, 1.0)
    """
    s = (n_levels - 1) / (n_rows - 1)
    return s * (2 / pi + (1 - 2 / pi) * s)


def is_admissible(search: Search, child: Sample) -> bool:
    """Whether these rows are enough for a leaf."""
    rules, criterion = search.rules, search.criterion
    least_weight = rules.min_weight_fraction_leaf * search.root_weight
    return (
        at_least(size_of(child), rules.min_samples_leaf)
        and at_least(criterion.weight(child), least_weight)
        and criterion.allows(child)
    )


def choose(search: Search, sample: Sample, offers: Sequence[Candidate]) -> Candidate:
    """The first split that ties with the best. If it saw no gaps, they go to the heavier child."""
    criterion = search.criterion
    split, gain = offers[first_best([offer.gain for offer in offers], criterion.scale(sample))]
    if len(known(sample, split.feature)) < len(sample):
        return Candidate(split, gain)
    parts = partition(sample, split)
    heavier = first_best([criterion.weight(part) for part in parts])
    lighter_levels = tuple(levels_of(parts[1 - heavier], split.feature)) if split.levels else ()
    return Candidate(replace(split, levels=lighter_levels, missing=heavier), gain)


def sides(sample: Sample, feature: int) -> tuple[int, ...]:
    """Where to try the rows without a value."""
    return (RIGHT, LEFT) if any(isnan(e.x[feature]) for e in sample) else (RIGHT,)


def threshold_splits(search: Search, sample: Sample, feature: int) -> Iterator[Split]:
    """Each threshold from the lowest up, and last the present against the missing."""
    values = [e.x[feature] for e in known(sample, feature)]
    for threshold in search.table.thresholds(feature, values):
        for missing in sides(sample, feature):
            yield Split(feature, threshold, missing=missing)
    yield Split(feature, inf, missing=RIGHT)


def subset_splits(search: Search, sample: Sample, feature: int) -> Iterator[Split]:
    """Subsets of the levels, and last the present against the missing.

    The subsets are the prefixes of the criterion's orders, or each level against the rest.
    """
    levels = levels_of(sample, feature)
    if search.rules.categorical_split == "one_vs_rest":
        families = [[[level]] for level in levels]
    else:
        orders = search.criterion.orders(sample, levels)
        families = [[order[:i] for i in range(1, len(order))] for order in orders]
    for subsets in families:
        for left in subsets:
            right = [level for level in levels if level not in left]
            for missing in sides(sample, feature) if right else ():
                yield subset_split(feature, left, right, missing)
        yield subset_split(feature, list(levels), [], RIGHT)


def subset_split(feature: int, left: Sequence[int], right: Sequence[int], missing: int) -> Split:
    """The split lists the levels that do not go with the gaps."""
    return Split(
        feature, levels=tuple(sorted(left if missing == RIGHT else right)), missing=missing
    )


def random_splits(search: Search, sample: Sample, feature: int, key: int) -> Iterator[Split]:
    """One split, at a random threshold with the gaps on a random side.

    Each level of a category stands for a random number, so that a threshold draws a subset.
    """
    cut_key = derive(key, Purpose.CUT, feature)
    categorical = feature in search.table.n_levels
    values = {e.x[feature]: e.x[feature] for e in known(sample, feature)}
    if categorical:
        values = {x: uniform(derive(key, Purpose.LEVELS, feature), int(x)) for x in values}
    threshold, missing = inf, RIGHT
    if len(values) > 1:
        threshold = random_threshold(
            min(values.values()), max(values.values()), uniform(cut_key, 0)
        )
        missing = sides(sample, feature)[0 if uniform(cut_key, 1) < 0.5 else -1]
    if categorical:
        left = [int(level) for level, x in values.items() if x <= threshold]
        right = [int(level) for level, x in values.items() if x > threshold]
        yield subset_split(feature, left, right, missing)
    else:
        yield Split(feature, threshold, missing=missing)


def random_threshold(lowest: float, highest: float, u: float) -> float:
    """t = (1 − u) · lowest + u · highest, held to lowest ≤ t < highest.

    >>> random_threshold(0, 8, 0.25)
    2.0
    """
    threshold = (1 - u) * lowest + u * highest
    return max(threshold, lowest) if threshold < highest else nextafter(highest, -inf)
