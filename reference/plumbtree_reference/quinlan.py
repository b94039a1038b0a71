"""The splits of ID3 and C4.5: a branch for each level, and rows with gaps spread over them all.

"c45" is the program as shipped (Weka's J48). "c45_textbook" is the bare rule: the best gain ratio.
"""

from collections.abc import Sequence
from dataclasses import replace
from math import fsum, log2

from .information import intrinsic_value
from .search import Candidate, Search, levels_of, partition
from .table import Sample, known, size_of, weight_of
from .ties import TIE, at_least, first_best
from .tree import Split

MEAN_GAIN_SLACK = 1e-3
"""A test competes if its gain, in bits, is at most this far under the mean."""
MANY_LEVELS = 0.3
"""A column with this many levels for each training row stays out of the mean gain."""
CUT_SHARE, CUT_CAP = 0.1, 25.0
"""Each side of a cut needs this share of the known weight for each class, up to the cap."""


def candidates(search: Search, sample: Sample, feature: int, key: int) -> list[Candidate]:
    """The one test that a feature offers, if any.

    Its gain is measured on the rows that have a value: |D| · ρ · Gain(D̃, a), for a known share ρ.
    """
    present = known(sample, feature)
    # ID3 splits even for no gain, but not known rows that are all of one class.
    if not present or (search.rules.algorithm == "id3" and search.criterion.is_pure(present)):
        return []
    if feature not in search.table.n_levels:
        return best_cut(search, sample, feature)
    levels = levels_of(present, feature)
    if sum(is_enough(search, rows) for rows in levels.values()) < 2:
        return []
    gain = search.criterion.gain(present, list(levels.values()))
    return [Candidate(Split(feature, levels=tuple(levels)), gain)]


def is_enough(search: Search, branch: Sample, least: float = 0.0) -> bool:
    """Whether a branch has its minimum of cases. ID3 counts rows; C4.5 counts weight."""
    cases = size_of(branch) if search.rules.algorithm == "id3" else weight_of(branch)
    return at_least(cases, max(search.rules.min_samples_leaf, least))


def least_side(known_weight: float, n_classes: int) -> float:
    """The weight that C4.5 as shipped wants on each side of a cut.

    >>> least_side(100, 2), least_side(1000, 2)
    (5.0, 25.0)
    """
    return min(CUT_SHARE * known_weight / n_classes, CUT_CAP)


def best_cut(search: Search, sample: Sample, feature: int) -> list[Candidate]:
    """The threshold of highest gain. As shipped, C4.5 charges log₂(cuts) bits for the choice."""
    rules, criterion, present = search.rules, search.criterion, known(sample, feature)
    shipped = rules.algorithm == "c45"
    least = least_side(weight_of(present), rules.n_classes) if shipped else 0.0
    cuts = [
        Candidate(Split(feature, threshold), criterion.gain(present, parts))
        for threshold in search.table.thresholds(feature, [e.x[feature] for e in present])
        for parts in [partition(present, Split(feature, threshold))]
        if all(is_enough(search, part, least) for part in parts)
    ]
    if not cuts:
        return []
    split, gain = cuts[first_best([cut.gain for cut in cuts], criterion.scale(sample))]
    if not shipped:
        return [Candidate(split, gain)]
    gain -= log2(len(cuts))
    # The threshold is a value that the user has seen: the largest at or under the midpoint.
    # The midpoint of 0.1 and 0.7 rounds to just under 0.4, and that must not rule 0.4 out.
    upper = min(e.x[feature] for e in present if e.x[feature] > split.threshold)
    column = (row[feature] for row in search.table.rows)
    seen = max(x for x in column if x < upper and at_least(split.threshold, x))
    worthwhile = gain > TIE * criterion.scale(sample)
    return [Candidate(replace(split, threshold=seen), gain)] if worthwhile else []


def choose(search: Search, sample: Sample, offers: Sequence[Candidate]) -> Candidate | None:
    """ID3 takes the highest gain. C4.5 takes the highest gain ratio, if any test gains at all."""
    scale = search.criterion.scale(sample)
    if search.rules.algorithm == "id3":
        return offers[first_best([offer.gain for offer in offers], scale)]
    if search.rules.algorithm == "c45":
        offers = of_average_gain(search, sample, offers)
    offers = [offer for offer in offers if offer.gain > TIE * scale]
    ratios = [ratio(sample, offer) for offer in offers]
    return offers[first_best(ratios, 1.0)] if offers else None


def ratio(sample: Sample, offer: Candidate) -> float:
    """Gain / IV, where the rows without a value are one more outcome in IV."""
    outcomes = [offer.split.branch(e.x) for e in sample]
    return offer.gain / weight_of(sample) / intrinsic_value(outcomes, [e.weight for e in sample])


def of_average_gain(search: Search, sample: Sample, offers: Sequence[Candidate]) -> list[Candidate]:
    """The tests of at least the mean gain: a tiny IV can lift a useless test's ratio."""
    table = search.table
    many = MANY_LEVELS * search.root_weight
    swollen = {feature for feature, n in table.n_levels.items() if at_least(n, many)}
    if len(swollen) == table.n_features:
        swollen = set()
    gains = [offer.gain for offer in offers if offer.split.feature not in swollen]
    if not gains:
        return []
    floor = fsum(gains) / len(gains) - MEAN_GAIN_SLACK * weight_of(sample)
    return [offer for offer in offers if offer.gain >= floor]
