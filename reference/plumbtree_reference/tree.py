"""A fitted tree, and how to read it. Nothing here recurses: trees can be thousands deep."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from math import fsum, isnan, nan

from .table import Row
from .ties import first_best

LEFT, RIGHT = 0, 1
SPREAD = -1
"""The row goes down every branch, in proportion to the branches' weights."""
STAY = -2
"""The row's branch had no training rows, so the node itself answers."""


@dataclass(frozen=True)
class Split:
    """A test on one feature. A row without a value takes the branch `missing`.

    - Numbers go left if x ≤ threshold. A threshold of +∞ parts the present from the missing.
    - Where `missing` is LEFT or RIGHT, `levels` go the other way, and all else goes with the gaps.
    - Where `missing` is SPREAD, each of `levels` has a branch of its own.
    """

    feature: int
    threshold: float = nan
    levels: tuple[int, ...] = ()
    missing: int = SPREAD

    @property
    def n_branches(self) -> int:
        """Two, or one for each level."""
        return len(self.levels) if self.levels and self.missing == SPREAD else 2

    def branch(self, row: Row) -> int:
        """The branch that a row takes, or SPREAD or STAY."""
        x = row[self.feature]
        if isnan(x):
            return self.missing
        if not self.levels:
            return LEFT if x <= self.threshold else RIGHT
        if self.missing == SPREAD:
            return self.levels.index(int(x)) if x in self.levels else STAY
        return 1 - self.missing if x in self.levels else self.missing


@dataclass(eq=False)
class Node:
    """What the training rows at a node came to, and the split that parts them, if any."""

    value: tuple[float, ...]
    """The share of each class, or one number."""
    weight: float
    impurity: float
    n_rows: int
    split: Split | None = None
    children: list[Node] = field(default_factory=list, repr=False)

    @property
    def cost(self) -> float:
        """N_t · H(t): the impurity, weighted by the rows."""
        return self.weight * self.impurity

    def make_leaf(self) -> None:
        """Cut off all that hangs under the node."""
        self.split, self.children = None, []


def walk(tree: Node) -> Iterator[Node]:
    """Every node, depth first, parents before children. A node may be pruned as it is yielded."""
    stack = [tree]
    while stack:
        node = stack.pop()
        yield node
        stack.extend(reversed(node.children))


def bottom_up(tree: Node) -> list[Node]:
    """Every node, children before parents."""
    return list(walk(tree))[::-1]


def leaves(tree: Node) -> list[Node]:
    """The leaves, from left to right."""
    return [node for node in walk(tree) if not node.children]


def onward(node: Node, row: Row) -> list[tuple[Node, float]]:
    """The children that a row goes on to, each with its part of the row."""
    branch = node.split.branch(row) if node.split else STAY
    if branch == SPREAD:
        return [(child, child.weight / node.weight) for child in node.children]
    return [] if branch == STAY else [(node.children[branch], 1.0)]


def decision_path(tree: Node, row: Row) -> list[tuple[Node, float]]:
    """Every node that a row reaches, with the fraction of the row that reaches it."""
    path, stack = [], [(tree, 1.0)]
    while stack:
        node, fraction = stack.pop()
        path.append((node, fraction))
        stack.extend((child, fraction * part) for child, part in reversed(onward(node, row)))
    return path


def leaf_of(tree: Node, row: Row) -> Node:
    """The node where a row ends. A row that would be spread follows its largest part."""
    node = tree
    while parts := onward(node, row):
        node, _ = parts[first_best([part for _, part in parts])]
    return node


def predict(tree: Node, row: Row) -> list[float]:
    """f(x) = Σ_m c_m · I(x ∈ R_m). For a row that is spread, I is its fraction."""
    ends = [(node, part) for node, part in decision_path(tree, row) if not onward(node, row)]
    return [fsum(part * node.value[k] for node, part in ends) for k in range(len(tree.value))]


def impurity_decrease(node: Node) -> float:
    """N_t · H(t) − Σ_children N_c · H(c): what a node's split gained."""
    return node.cost - fsum(child.cost for child in node.children)


def importances(tree: Node, n_features: int) -> list[float]:
    """Gini importance: each feature's share of the impurity decrease, under any criterion."""
    decreases = [0.0] * n_features
    for node in walk(tree):
        if node.split:
            decreases[node.split.feature] += max(impurity_decrease(node), 0.0)
    return normalised(decreases)


def normalised(values: Sequence[float]) -> list[float]:
    """The values, scaled to add up to 1. All zeros stay zeros."""
    total = fsum(values)
    return [value / total if total else 0.0 for value in values]
