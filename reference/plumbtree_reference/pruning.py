"""Pruning any tree, in place: by cost and complexity, or on a validation set."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from math import fsum

from .table import Example, Sample
from .ties import TIE, at_least, first_best
from .tree import Node, bottom_up, decision_path, impurity_decrease, leaves, onward, walk
from .weighting import Weights, mean

type Error = Callable[[Node, float], float]
"""What it costs when a node answers for a row with this target."""


def tree_loss(tree: Node, alpha: float = 0.0) -> float:
    """C_α(T) = Σ_t N_t · H(t) + α · |T|, over the leaves t."""
    return fsum(leaf.cost + alpha for leaf in leaves(tree))


def link_strength(node: Node) -> float:
    """g(t) = (C(t) − C(T_t)) / (|T_t| − 1): the α at which a subtree stops paying its way."""
    return (node.cost - tree_loss(node)) / (len(leaves(node)) - 1)


def prune_by_cost_complexity(tree: Node, ccp_alpha: float) -> None:
    """Leave the smallest subtree that minimises C_α. `ccp_alpha` is α for each unit of weight."""
    alpha = ccp_alpha * tree.weight
    for node in bottom_up(tree):
        if node.children and link_strength(node) <= alpha + TIE * node.cost:
            node.make_leaf()


def cost_complexity_path(tree: Node) -> list[tuple[float, float]]:
    """Each `ccp_alpha` at which the tree shrinks, with its impurity then. The root is left."""
    path = [(0.0, tree_loss(tree) / tree.weight)]
    prune_by_cost_complexity(tree, 0.0)
    while tree.children:
        weakest = min(link_strength(node) for node in walk(tree) if node.children) / tree.weight
        prune_by_cost_complexity(tree, weakest)
        path.append((weakest, tree_loss(tree) / tree.weight))
    return path


def prune_by_gamma(tree: Node, gamma: float) -> None:
    """From the bottom up, undo each last split that gains under γ. One over a good split stays."""
    for node in bottom_up(tree):
        is_last = node.children and not any(child.children for child in node.children)
        if gamma > 0 and is_last and not at_least(impurity_decrease(node), gamma):
            node.make_leaf()


def accuracy(
    labels: Sequence[Hashable], predictions: Sequence[Hashable], weights: Weights = None
) -> float:
    """acc = Σ w · I(f(x) = y) / Σ w.

    >>> accuracy("aabb", "abbb")
    0.75
    """
    return mean([float(y == p) for y, p in zip(labels, predictions, strict=True)], weights)


def wrong_class(node: Node, y: float) -> float:
    """1 if the node's commonest class is not y."""
    return float(first_best(node.value) != y)


def squared_miss(node: Node, y: float) -> float:
    """(y − c)²."""
    return (y - node.value[0]) ** 2


def pre_prune(tree: Node, validation: Sample, error: Error) -> None:
    """From the top down, keep a split only if it alone lowers the validation error.

    That is the tree that would have grown if each split had been put to this test when found.
    """
    arrivals = arrivals_at(tree, validation)
    for node in walk(tree):
        before = error_of([node], arrivals, error)
        after = error_of(node.children, arrivals, error) + stranded(node, arrivals, error)
        if at_least(after, before):
            node.make_leaf()


def post_prune(tree: Node, validation: Sample, error: Error) -> None:
    """From the bottom up, put a leaf in place of a subtree if that lowers the validation error."""
    arrivals = arrivals_at(tree, validation)
    for node in bottom_up(tree):
        as_subtree = fsum(stranded(below, arrivals, error) for below in walk(node))
        if not at_least(error_of([node], arrivals, error), as_subtree):
            node.make_leaf()


type Arrivals = dict[Node, list[Example]]


def arrivals_at(tree: Node, validation: Sample) -> Arrivals:
    """The validation rows that reach each node."""
    arrivals: Arrivals = defaultdict(list)
    for e in validation:
        for node, fraction in decision_path(tree, e.x):
            arrivals[node].append(e._replace(weight=e.weight * fraction))
    return arrivals


def error_of(nodes: Sequence[Node], arrivals: Arrivals, error: Error) -> float:
    """The validation error if each of the nodes were a leaf."""
    return fsum(e.weight * error(node, e.y) for node in nodes for e in arrivals[node])


def stranded(node: Node, arrivals: Arrivals, error: Error) -> float:
    """The validation error on the rows that end at a node."""
    return fsum(e.weight * error(node, e.y) for e in arrivals[node] if not onward(node, e.x))
