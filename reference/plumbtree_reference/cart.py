"""CART's splits: always in two, with the rows that lack a value tried on each side."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import inf, isnan, nextafter

from .draws import Purpose, derive, uniform
from .search import Candidate, Search, levels_of, partition
from .table import Sample, known, size_of
from .ties import at_least, first_best
from .tree import LEFT, RIGHT, Split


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
    """The gain by which a split competes. Only second-order trees treat categories apart."""
    rules, criterion = search.rules, search.criterion
    if feature not in search.table.n_levels:
        return criterion.gain(sample, parts)
    gain = criterion.category_gain(sample, parts)
    if rules.splitter == "best" and rules.categorical_split == "subset":
        gain -= criterion.subset_charge(search.root, levels_of(sample, feature))
    return gain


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
