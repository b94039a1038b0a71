"""What each branch of a split asks of a row, and what several such demands come to."""

from dataclasses import dataclass
from math import inf

from plumbtree.inputs.schema import Schema
from plumbtree_accel.tree import Tree
from plumbtree_reference.tree import LEFT, RIGHT, SPREAD


@dataclass(frozen=True)
class Condition:
    """A set of one column's values: low < x ≤ high, among `levels`, and not among `excluded`."""

    feature: int
    low: float | None = None
    high: float | None = None
    levels: frozenset[int] | None = None
    excluded: frozenset[int] = frozenset()
    missing: bool = False
    """Whether a row with a gap meets it."""

    def __and__(self, other: Condition) -> Condition:
        both = self, other
        excluded = self.excluded | other.excluded
        listed = [c.levels for c in both if c.levels is not None]
        return Condition(
            self.feature,
            max((c.low for c in both if c.low is not None), default=None),
            min((c.high for c in both if c.high is not None), default=None),
            frozenset.intersection(*listed) - excluded if listed else None,
            frozenset() if listed else excluded,
            self.missing and other.missing,
        )


@dataclass(frozen=True)
class Branch:
    """Rows that meet the condition go on to `node`."""

    condition: Condition
    node: int
    is_empty: bool = False
    """No training row came this way, so `node` is the one that was split, and it answers."""


def branches(tree: Tree, node: int, schema: Schema) -> list[Branch]:
    """A node's branches in order, with one more for the levels that did not reach it."""
    split = tree.split(node)
    if split is None:
        return []
    feature, children, levels = split.feature, tree.children(node), frozenset(split.levels)
    if levels and split.missing == SPREAD:
        pairs = zip(split.levels, children, strict=True)
        taken = [Branch(Condition(feature, levels=frozenset([x])), child) for x, child in pairs]
        if others := frozenset(range(len(schema.levels[feature]))) - levels:
            taken.append(Branch(Condition(feature, levels=others), node, is_empty=True))
        return taken
    if levels:
        sides = [
            Condition(feature, levels=levels),
            Condition(feature, excluded=levels, missing=True),
        ]
        if split.missing == LEFT:
            sides.reverse()
    else:
        high = None if split.threshold == inf else split.threshold
        sides = [
            Condition(feature, high=high, missing=split.missing == LEFT),
            Condition(feature, low=split.threshold, missing=split.missing == RIGHT),
        ]
    return [Branch(side, child) for side, child in zip(sides, children, strict=True)]
