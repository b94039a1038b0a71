"""The isolation forest: random cuts isolate an odd row in fewer steps than an ordinary one."""

from collections.abc import Sequence
from math import ceil, log, log2

from .bagging import forest
from .rules import Rules, Sampling
from .table import Table
from .tree import Node, walk
from .weighting import mean

EULER_GAMMA = 0.5772156649015329


def average_path_length(n: int) -> float:
    """c(n) = 2 (ln(n − 1) + γ) − 2 (n − 1) / n: the mean depth of a random tree on n rows.

    >>> average_path_length(1), average_path_length(2), round(average_path_length(256), 2)
    (0.0, 1.0, 10.24)
    """
    return 2 * (log(n - 1) + EULER_GAMMA) - 2 * (n - 1) / n if n > 2 else float(n - 1)


def isolation_rules(n_rows: int) -> Rules:
    """One random cut at each node, down to depth ⌈log₂ ψ⌉ for a sample of ψ rows."""
    depth = ceil(log2(max(n_rows, 2)))
    return Rules(criterion="isolation", splitter="random", max_features=1, max_depth=depth)


def isolation_forest(
    table: Table, weights: Sequence[float], sampling: Sampling, seed: int, members: range
) -> list[Node]:
    """Random trees, in which a node's value is h = its depth + c(its rows)."""
    rules = isolation_rules(sampling.n_rows or len(weights))
    trees = forest(table, [0.0] * len(weights), weights, rules, sampling, seed, members)
    for tree in trees:
        depths = {tree: 0}
        for node in walk(tree):
            depths.update(dict.fromkeys(node.children, depths[node] + 1))
            node.value = (depths[node] + average_path_length(node.n_rows),)
    return trees


def anomaly_score(path_lengths: Sequence[float], n: int) -> float:
    """s(x, ψ) = 2^(−E h(x) / c(ψ)): near 1 for an odd row, and ½ or under for the others.

    >>> anomaly_score([average_path_length(256)], 256)
    0.5
    """
    return float(2 ** (-mean(path_lengths) / average_path_length(n))) if n > 1 else 0.5
