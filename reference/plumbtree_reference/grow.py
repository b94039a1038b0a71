"""The one grower. ID3, C4.5, CART and the trees in every ensemble differ only in their rules."""

from collections.abc import Sequence
from math import inf
from typing import NamedTuple

from . import cart, quinlan
from .draws import Purpose, derive, shuffled
from .pessimistic import collapse, prune_pessimistically
from .rules import Rules
from .search import Candidate, Search, partition
from .table import Sample, Table, examples, size_of
from .ties import TIE, at_least, first_best
from .tree import Node
from .weighting import Weights


class Bud(NamedTuple):
    """A leaf that has a split to make."""

    node: Node
    sample: Sample
    depth: int
    key: int
    best: Candidate


def grow_tree(
    table: Table,
    targets: Sequence[float],
    rules: Rules,
    weights: Weights = None,
    key: int = 0,
    features: Sequence[int] | None = None,
) -> Node:
    """The tree for a table, with C4.5's own pruning where the rules ask for it.

    >>> tree = grow_tree(Table([[1], [2], [4], [5]]), [0, 0, 1, 1], Rules())
    >>> tree.split.threshold, [child.value for child in tree.children]
    (3.0, [(1.0, 0.0), (0.0, 1.0)])
    """
    search = Search(table, rules, examples(table, targets, weights))
    tree = grow(search, key, features)
    if rules.algorithm == "c45":
        collapse(tree)
    if rules.confidence is not None:
        prune_pessimistically(search, tree, rules.confidence)
    return tree


def grow(search: Search, key: int = 0, features: Sequence[int] | None = None) -> Node:
    """Split leaf after leaf until none has a split to make, or there are enough of them."""
    rules, criterion = search.rules, search.criterion
    allowed = range(search.table.n_features) if features is None else features
    frontier: list[Bud] = []

    def sprout(sample: Sample, depth: int, key: int) -> Node:
        node = criterion.leaf(sample)
        if not must_stop(search, sample, depth):
            best = best_split(search, sample, allowed, key)
            if best and gains_enough(search, sample, best.gain):
                frontier.append(Bud(node, sample, depth, key, best))
        return node

    root, n_leaves = sprout(search.root, 0, key), 1
    while frontier and n_leaves < (rules.max_leaf_nodes or inf):
        node, sample, depth, key, (split, _) = frontier.pop(next_bud(search, frontier))
        node.split = split
        node.children = [
            sprout(part, depth + 1, derive(key, Purpose.BRANCH, branch))
            for branch, part in enumerate(partition(sample, split))
        ]
        n_leaves += len(node.children) - 1
    return root


def next_bud(search: Search, frontier: Sequence[Bud]) -> int:
    """The highest gain, and the oldest among ties; or just the oldest, which goes level by level.

    The order matters only under `max_leaf_nodes`.
    """
    if search.rules.depth_wise or search.rules.max_leaf_nodes is None:
        return 0
    return first_best([bud.best.gain for bud in frontier], search.criterion.scale(search.root))


def must_stop(search: Search, sample: Sample, depth: int) -> bool:
    """The reasons to stop that need no search."""
    rules, criterion = search.rules, search.criterion
    floor = rules.min_impurity_split * criterion.weight(sample)
    # C4.5 counts weight and not rows, in its minimum of cases for each branch.
    counts_rows = rules.algorithm in ("cart", "id3")
    return (
        criterion.is_pure(sample)
        or depth == rules.max_depth
        or (counts_rows and not at_least(size_of(sample), rules.min_samples_split))
        or (floor > 0 and at_least(floor, criterion.cost(sample)))
    )


def best_split(
    search: Search, sample: Sample, features: Sequence[int], key: int = 0
) -> Candidate | None:
    """The best split of a node, among all features or among `max_features` drawn afresh.

    If none of those drawn offers a split, the draw goes on until one does. Ties go to the first
    drawn, so drawing every feature differs from drawing none: it favours no column.
    """
    rules = search.rules
    family = cart if rules.algorithm == "cart" else quinlan
    wanted = min(rules.max_features or len(features), len(features))
    if rules.max_features:
        features = shuffled(features, derive(key, Purpose.FEATURES))
    offers: list[Candidate] = []
    for drawn, feature in enumerate(features, start=1):
        offers += family.candidates(search, sample, feature, key)
        if offers and drawn >= wanted:
            best: Candidate | None = family.choose(search, sample, offers)
            return best
    return None


def gains_enough(search: Search, sample: Sample, gain: float) -> bool:
    """Whether to make the best split.

    A gain of zero will do, as the first split of XOR shows; but a second-order tree must gain.
    """
    rounding = TIE * search.criterion.scale(sample)
    if search.rules.criterion == "newton":
        return gain > rounding
    floor = search.rules.min_impurity_decrease * search.root_weight
    return floor == 0 or gain >= floor - rounding
