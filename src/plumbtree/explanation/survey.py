"""The candidates at a node, as records of the reference's figures.

The reference's search is quadratic in a node's rows. So in a large node the engine finds each
column's best split, the rows of each branch are pooled, and the reference scores the pools.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from math import log2

import numpy as np

from plumbtree.engines.linked import flattened, linked
from plumbtree.exports.conditions import branches
from plumbtree.inputs.sources import column_of
from plumbtree.pictures.cards import MOST_BRANCHES, Path
from plumbtree_accel.arrays import Floats, Indices
from plumbtree_accel.tree import Tree
from plumbtree_reference import cart, quinlan
from plumbtree_reference.criteria import Classes, Newton, criterion_of
from plumbtree_reference.draws import Purpose, derive, shuffled
from plumbtree_reference.information import intrinsic_value
from plumbtree_reference.search import Candidate, Search, levels_of, partition
from plumbtree_reference.table import Example, Sample, Table, known, weight_of
from plumbtree_reference.ties import TIE
from plumbtree_reference.tree import SPREAD, Node, Split, impurity_decrease

from .replay import Growing

SMALL_NODE, SMALL_TABLE = 40, 5000
"""The reference searches a node of so many rows, in a table of so many cells."""


@dataclass(frozen=True, eq=False)
class Place:
    """A node of the unpruned tree, and the rows that reach it."""

    node: int
    key: int
    rows: Indices
    fractions: Floats
    depth: int
    path: Path


@dataclass(frozen=True)
class Offer:
    """A candidate split. `whole` is the rows that it parts: in ID3 and C4.5, those with a value."""

    split: Split
    whole: Node
    parts: list[Node]
    gain: float
    """The cost that it saves, less any charge."""
    charge: float = 0.0
    """What it pays for being the best of many: a threshold in C4.5, or a subset of levels."""
    intrinsic_value: float = 0.0
    gradients: tuple[float, ...] = ()
    """In a second-order tree, G of the whole and then of each part."""


@dataclass(frozen=True)
class Survey:
    """What the search at one node had before it."""

    offers: list[Offer]
    features: list[int]
    """The columns that were tried, in order."""
    is_complete: bool
    """Whether `offers` has every candidate, and not only each column's best."""
    scale: float
    """The size against which gains count as tied."""


def stump_of(split: Split) -> Tree:
    """A tree that has this split and nothing else."""
    leaves = [Node((0.0,), 1.0, 0.0, 1) for _ in range(split.n_branches)]
    return flattened(Node((0.0,), len(leaves), 0.0, len(leaves), split, leaves))


def branches_taken(growing: Growing, split: Split, rows: Indices) -> Indices:
    """The branch of each row, or SPREAD."""
    column = _column(growing, split.feature, rows)
    taken = growing.fit.engine.apply(stump_of(replace(split, feature=0)), column[:, None]) - 1
    return np.where(np.isnan(column), split.missing, taken)


def places_under(growing: Growing, place: Place) -> Iterator[Place]:
    """A node's first children."""
    tree = growing.unpruned
    split, sizes = tree.split(place.node), tree.weighted_n_node_samples
    assert split
    taken = branches_taken(growing, split, place.rows)
    below = branches(tree, place.node, growing.words.schema)[: min(split.n_branches, MOST_BRANCHES)]
    for branch, (child, condition) in enumerate((b.node, b.condition) for b in below):
        above = place.path.get(split.feature)
        path = place.path | {split.feature: above & condition if above else condition}
        parts = np.where(taken == SPREAD, sizes[child] / sizes[place.node], taken == branch)
        key, kept = derive(place.key, Purpose.BRANCH, branch), parts > 0
        fractions = (place.fractions * parts)[kept]
        yield Place(child, key, place.rows[kept], fractions, place.depth + 1, path)


def survey(growing: Growing, place: Place) -> Survey:
    """The candidates of the columns that the node drew, as `grow.best_split` meets them."""
    rules, data, features = growing.rules, growing.fit.data, growing.features
    wanted = min(rules.max_features or len(features), len(features))
    if rules.max_features:
        features = shuffled(features, derive(place.key, Purpose.FEATURES))
    is_small = len(place.rows) <= SMALL_NODE and data.n_rows * data.X.shape[1] <= SMALL_TABLE
    offers: list[Offer] = []
    tried = []
    for feature in features:
        tried.append(feature)
        offers += (_searched if is_small else _found)(growing, place, feature)
        if offers and len(tried) >= wanted:
            break
    scale = float(growing.unpruned.costs[place.node])
    if rules.criterion == "newton":
        signs = (growing.targets[place.rows] > 0).astype(np.intp)
        pools = _pooled(growing, place, signs)
        scale = criterion_of(rules).scale([e for pool in pools for e in pool])
    return Survey(offers, tried, is_small, scale)


def _column(growing: Growing, feature: int, rows: Indices) -> Floats:
    return np.asarray(column_of(growing.fit.data.X, feature)[rows], dtype=np.float64)


def _offer(
    growing: Growing, split: Split, parts: Sequence[Sample], gaps: float = 0.0, charge: float = 0.0
) -> Offer:
    """The reference's figures for a partition, beside which rows of weight `gaps` have no value."""
    criterion, whole = criterion_of(growing.rules), [e for part in parts for e in part]
    gain = (criterion.category_gain if split.levels else criterion.gain)(whole, parts)
    sizes = [*map(weight_of, parts), gaps]
    gradients = map(criterion.gradient, [whole, *parts]) if isinstance(criterion, Newton) else ()
    nodes = criterion.leaf(whole), [criterion.leaf(part) for part in parts]
    by_ratio = growing.rules.algorithm.startswith("c45")
    spread = intrinsic_value(range(len(sizes)), sizes) if by_ratio else 0.0
    return Offer(split, *nodes, gain - charge, charge, spread, tuple(gradients))


def _searched(growing: Growing, place: Place, feature: int) -> Iterator[Offer]:
    """Every candidate of the reference's own search, but each partition only once."""
    search = growing.search
    sample = [
        Example(
            search.table.rows[i], float(growing.targets[i]), float(growing.weights[i]) * f, 1, f
        )
        for i, f in zip(place.rows.tolist(), place.fractions.tolist(), strict=True)
    ]
    if search.rules.algorithm != "cart":
        present = known(sample, feature)
        for split, gain in quinlan.candidates(search, sample, feature, place.key):
            parts = partition(present, split)
            charge = search.criterion.gain(present, parts) - gain
            yield _offer(growing, split, parts, weight_of(sample) - weight_of(present), charge)
        return
    seen = set()
    for split, gain in cart.candidates(search, sample, feature, place.key):
        sides = tuple(split.branch(e.x) == split.branch(sample[0].x) for e in sample)
        if sides not in seen:
            seen.add(sides)
            offer = _offer(growing, split, partition(sample, split))
            yield replace(offer, gain=gain, charge=offer.gain - gain)


def _pooled(growing: Growing, place: Place, groups: Indices) -> list[list[Example]]:
    """Each group's rows as one row for each class, or as one row with their G and H."""
    targets, weights = growing.targets[place.rows], growing.weights[place.rows] * place.fractions
    size = int(groups.max()) + 1
    if growing.rules.criterion == "newton":
        sums = (
            np.bincount(groups, weights * targets).tolist(),
            np.bincount(groups, weights).tolist(),
        )
        return [[Example((), total / w, w)] if w else [] for total, w in zip(*sums, strict=True)]
    n_classes = growing.rules.n_classes
    cells = groups * n_classes + targets.astype(np.intp)
    totals, rows = np.bincount(cells, weights), np.bincount(cells, place.fractions)
    pools: list[list[Example]] = [[] for _ in range(size)]
    for cell in np.flatnonzero(totals).tolist():
        group, k = divmod(cell, n_classes)
        pools[group].append(Example((group,), k, float(totals[cell]), 1, float(rows[cell])))
    return pools


def _stump(growing: Growing, place: Place, feature: int, least: float, least_rows: int) -> Tree:
    """The engine's best binary split on one column, with at least this weight on each side."""
    weights = np.zeros(len(growing.weights))
    weights[place.rows] = growing.weights[place.rows] * place.fractions
    rules = replace(
        growing.rules,
        algorithm="cart",
        confidence=None,
        max_depth=1,
        max_features=None,
        max_leaf_nodes=None,
        min_samples_split=2,
        min_samples_leaf=least_rows,
        min_impurity_split=0.0,
        min_impurity_decrease=0.0,
        min_weight_fraction_leaf=least / weights.sum(),
        penalty=replace(growing.rules.penalty, gamma=0.0, category_penalty=0.0),
    )
    return growing.fit.training.tree(growing.targets, weights, rules, place.key, [feature])


def _found(growing: Growing, place: Place, feature: int) -> list[Offer]:
    """A column's best candidate in a large node."""
    rules = growing.rules
    if rules.algorithm != "cart":
        return _found_by_quinlan(growing, place, feature)
    least = rules.min_weight_fraction_leaf * growing.weights.sum()
    root = linked(_stump(growing, place, feature, least, rules.min_samples_leaf))[0]
    if root.split is None:
        return []
    charge, criterion = 0.0, criterion_of(rules)
    if cart.has_many_levels(rules, growing.fit.data.schema.n_levels.get(feature, 0)):
        column = _column(growing, feature, place.rows)
        share = cart.noise_share(len(np.unique(column[~np.isnan(column)])), len(column))
        charge = rules.penalty.category_penalty * share * root.cost
    if not isinstance(criterion, Classes | Newton):
        # Numbers cannot be pooled, so each branch's cost is the engine's.
        return [Offer(root.split, root, root.children, impurity_decrease(root) - charge, charge)]
    parts = _pooled(growing, place, branches_taken(growing, root.split, place.rows))
    if root.split.levels and isinstance(criterion, Newton) and rules.categorical_split == "subset":
        column = _column(growing, feature, place.rows)
        pools = _pooled(growing, place, np.nan_to_num(column + 1).astype(np.intp))[1:]
        levels = {level: pool for level, pool in enumerate(pools) if pool}
        charge = criterion.subset_charge(growing.root, levels)
    return [_offer(growing, root.split, parts, charge=charge)]


def _found_by_quinlan(growing: Growing, place: Place, feature: int) -> list[Offer]:
    rules, column = growing.rules, _column(growing, feature, place.rows)
    has_value, weights = ~np.isnan(column), growing.weights[place.rows] * place.fractions
    gaps, column, weights = float(weights[~has_value].sum()), column[has_value], weights[has_value]
    place = replace(place, rows=place.rows[has_value], fractions=place.fractions[has_value])
    if not has_value.any():
        return []
    if n_levels := growing.fit.data.schema.n_levels.get(feature):
        sample = [e for pool in _pooled(growing, place, column.astype(np.intp)) for e in pool]
        search, parts = Search(Table([], {0: n_levels}), rules, sample), levels_of(sample, 0)
        return [
            _offer(growing, replace(split, feature=feature), list(parts.values()), gaps)
            for split, _ in quinlan.candidates(search, sample, 0, place.key)
        ]
    is_id3, is_shipped = rules.algorithm == "id3", rules.algorithm == "c45"
    least = 0.0 if is_id3 else float(rules.min_samples_leaf)
    if is_shipped:
        least = max(least, quinlan.least_side(weights.sum(), rules.n_classes))
    cut = _stump(growing, place, feature, least, rules.min_samples_leaf if is_id3 else 1).split(0)
    if cut is None:
        return []
    split, charge = Split(feature, cut.threshold), 0.0
    if is_shipped:
        below = np.bincount(np.unique(column, return_inverse=True)[1], weights).cumsum()
        smaller = np.minimum(below, below[-1] - below)
        charge = log2(np.count_nonzero(smaller >= least * (1 - TIE)))
    sides = _pooled(growing, place, branches_taken(growing, split, place.rows))
    offer = _offer(growing, split, sides, gaps, charge)
    return [offer] if not is_shipped or offer.gain > TIE * offer.whole.cost else []


def competing(growing: Growing, offers: Sequence[Offer], weight: float) -> list[Offer]:
    """The offers that may win. In C4.5 as shipped, only those of at least the mean gain may."""
    if growing.rules.algorithm != "c45":
        return list(offers)
    schema = growing.fit.data.schema
    table = Table([[0.0] * schema.n_features], schema.n_levels)
    search = Search(table, growing.rules, [Example((), 0, float(growing.weights.sum()))])
    candidates = [Candidate(offer.split, offer.gain) for offer in offers]
    kept = quinlan.of_average_gain(search, [Example((), 0, weight)], candidates)
    return [offer for offer, c in zip(offers, candidates, strict=True) if c in kept]
