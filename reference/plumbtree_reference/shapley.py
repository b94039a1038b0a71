"""Shapley values: a prediction, shared out among the features that led to it."""

from collections.abc import Callable, Collection, Sequence
from itertools import combinations
from math import comb, fsum

from .table import Row
from .tree import Node, onward, walk


def expectation(tree: Node, row: Row, known: Collection[int]) -> list[float]:
    """v(S): the tree's answer if only the features in S are known.

    At a split on any other feature, the row goes down every branch as the training weight did.
    """
    ends, stack = [], [(tree, 1.0)]
    while stack:
        node, fraction = stack.pop()
        if node.split and node.split.feature not in known:
            parts = [(child, child.weight / node.weight) for child in node.children]
        else:
            parts = onward(node, row)
        stack.extend((child, fraction * part) for child, part in parts)
        if not parts:
            ends.append((node, fraction))
    return [fsum(part * node.value[k] for node, part in ends) for k in range(len(tree.value))]


def shapley_value(player: int, players: Sequence[int], worth: Callable[[set[int]], float]) -> float:
    """φ_i = Σ_{S ∌ i} |S|! (n − 1 − |S|)! / n! · (v(S ∪ {i}) − v(S)).

    >>> shapley_value(0, [0, 1], lambda coalition: 10 * (coalition == {0, 1}))
    5.0
    """
    n, others = len(players), [other for other in players if other != player]
    return fsum(
        (worth({*coalition, player}) - worth({*coalition})) / (n * comb(n - 1, size))
        for size in range(n)
        for coalition in combinations(others, size)
    )


def shap_values(tree: Node, row: Row) -> list[list[float]]:
    """The Shapley value of each feature for each output, in the game `expectation`.

    A feature that the tree never tests gets 0. The work doubles with each one that it does.
    """
    tested = sorted({node.split.feature for node in walk(tree) if node.split})

    def share(feature: int, k: int) -> float:
        return shapley_value(feature, tested, lambda known: expectation(tree, row, known)[k])

    outputs = range(len(tree.value))
    return [[share(j, k) if j in tested else 0.0 for k in outputs] for j in range(len(row))]
