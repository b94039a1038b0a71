"""C4.5's pruning, which judges a leaf by an upper confidence limit on its error rate."""

from math import fsum, inf, sqrt
from statistics import NormalDist

from .search import Search, levels_of, partition
from .table import Sample
from .ties import at_least, first_best
from .tree import Node, Split, leaves, walk

COLLAPSE_SLACK = 1e-3
"""A subtree must save more training errors than this."""
PRUNING_SLACK = 0.1
"""The simpler tree wins unless it is estimated to make this many more errors."""


def estimated_errors(cases: float, errors: float, confidence: float = 0.25) -> float:
    """N · U_CF(e, N): the errors to expect of a leaf that got e of its N training cases wrong.

    U is 1 − CF^(1/N) for e = 0, and from e = 1 Wilson's upper limit for e + ½ errors.

    >>> round(estimated_errors(6, 0), 3), round(estimated_errors(16, 1), 3)
    (1.238, 2.476)
    """
    if errors < 1:
        flawless: float = cases * (1 - confidence ** (1 / cases))
        return flawless + errors * (estimated_errors(cases, 1, confidence) - flawless)
    if errors + 0.5 >= cases:
        return max(cases, errors)
    z, rate = NormalDist().inv_cdf(1 - confidence), (errors + 0.5) / cases
    margin = z * sqrt(rate * (1 - rate) / cases + z**2 / (4 * cases**2))
    return cases * (rate + z**2 / (2 * cases) + margin) / (1 + z**2 / cases)


def training_errors(node: Node) -> float:
    """The weight of the node's rows that are not of its commonest class."""
    return node.weight * (1 - max(node.value))


def collapse(tree: Node) -> None:
    """Make a leaf of each subtree that gets no more training rows right than a leaf would."""
    for node in walk(tree):
        errors = fsum(map(training_errors, leaves(node)))
        if at_least(errors + COLLAPSE_SLACK, training_errors(node)):
            node.make_leaf()


def prune_pessimistically(search: Search, tree: Node, confidence: float) -> None:
    """From the bottom up, a leaf or the largest branch replaces a subtree that is no better."""

    def estimate(nodes: list[Node]) -> float:
        return fsum(estimated_errors(n.weight, training_errors(n), confidence) for n in nodes)

    stack = [(tree, search.root, False)]
    while stack:
        node, sample, children_done = stack.pop()
        if node.split is None:
            continue
        if not children_done:
            parts = zip(node.children, partition(sample, node.split), strict=True)
            stack += [(node, sample, True), *((child, part, False) for child, part in parts)]
            continue
        raised = refitted(search, largest_branch(node), sample)
        as_leaf, as_subtree = estimate([node]), estimate(leaves(node))
        as_branch = estimate(leaves(raised)) if search.rules.subtree_raising else inf
        if at_least(min(as_subtree, as_branch) + PRUNING_SLACK, as_leaf):
            node.make_leaf()
        elif search.rules.subtree_raising and at_least(as_subtree + PRUNING_SLACK, as_branch):
            node.split, node.children = raised.split, raised.children
            stack.append((node, sample, False))


def largest_branch(node: Node) -> Node:
    """The heaviest child; among ties the last, as in J48."""
    children = node.children[::-1]
    return children[first_best([child.weight for child in children])]


def refitted(search: Search, subtree: Node, sample: Sample) -> Node:
    """A subtree with the same tests, holding other rows. A level new to a test gets a new leaf."""
    root = search.criterion.leaf(sample)
    stack = [(root, subtree, sample)]
    while stack:
        node, model, rows = stack.pop()
        if (split := model.split) is None:
            continue
        models = dict(zip(split.levels or range(2), model.children, strict=True))
        if split.levels:
            split = Split(split.feature, levels=tuple(levels_of(rows, split.feature)))
        node.split = split
        for outcome, part in zip(split.levels or range(2), partition(rows, split), strict=True):
            node.children.append(search.criterion.leaf(part))
            if outcome in models:
                stack.append((node.children[-1], models[outcome], part))
    return root
