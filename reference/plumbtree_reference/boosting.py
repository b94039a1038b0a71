"""Gradient boosting: F_m = F_{m−1} + ν · (a tree fitted to the loss's negative gradient).

One loop serves two methods. Under the criterion "squared_error" it is Friedman's: least-squares
splits, then the loss sets each leaf. Under "newton" the second-order objective decides both.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from math import fsum

from .bagging import draw_features, draw_rows, member_key
from .draws import Purpose, derive
from .grow import grow
from .losses import LEAST_HESSIAN, Loss
from .pruning import prune_by_cost_complexity, prune_by_gamma
from .rules import Rules, Sampling
from .search import Search
from .table import Example, Row, Table
from .tree import Node, leaf_of, leaves

type Scores = Sequence[Sequence[float]]


@dataclass(frozen=True, kw_only=True)
class Boosting:
    """The settings of a boosted model."""

    loss: Loss
    rules: Rules
    sampling: Sampling = field(default_factory=Sampling)
    learning_rate: float = 0.1
    ccp_alpha: float = 0.0
    seed: int = 0


def gradient_boosting(
    table: Table, targets: Sequence[float], weights: Sequence[float], plan: Boosting, n_rounds: int
) -> tuple[list[float], list[list[Node]]]:
    """F_0, and the trees of each round.

    >>> from .losses import SquaredError
    >>> plan = Boosting(loss=SquaredError(), rules=Rules(criterion="squared_error"))
    >>> start, rounds = gradient_boosting(Table([[0], [1]]), [1, 3], [1, 1], plan, n_rounds=2)
    >>> start, [round(trees[0].children[1].value[0], 2) for trees in rounds]
    ([2.0], [1.0, 0.9])
    """
    start = plan.loss.initial_scores(targets, weights)
    scores = [start] * len(targets)
    rounds = []
    for index in range(n_rounds):
        trees = boosting_round(table, targets, weights, scores, plan, index)
        pairs = zip(scores, table.rows, strict=True)
        scores = [advanced(f, trees, row, plan.learning_rate) for f, row in pairs]
        rounds.append(trees)
    return start, rounds


def boosting_round(
    table: Table,
    targets: Sequence[float],
    weights: Sequence[float],
    scores: Scores,
    plan: Boosting,
    index: int,
) -> list[Node]:
    """Round `index` from the given scores: a tree for each score, all from the same start."""
    round_key = member_key(plan.seed, index)
    bag = draw_rows(weights, plan.sampling, round_key)
    loss = plan.loss.for_round(targets, scores, bag)
    rows = [(x, y, f, w) for x, y, f, w in zip(table.rows, targets, scores, bag, strict=True) if w]
    trees = []
    for k in range(len(scores[0])):
        key = derive(round_key, Purpose.TREE, k)
        sample = [
            Example(x, loss.residual(y, f, k), w, max(loss.hessian(y, f, k), LEAST_HESSIAN))
            for x, y, f, w in rows
        ]
        features = sorted(set(draw_features(table.n_features, plan.sampling, key)))
        tree = grow(Search(table, plan.rules, sample), key, features)
        if plan.rules.criterion == "newton":
            prune_by_gamma(tree, plan.rules.penalty.gamma)
        else:
            if plan.ccp_alpha:
                prune_by_cost_complexity(tree, plan.ccp_alpha)
            for leaf in leaves(tree):
                _, ys, fs, ws = zip(*(r for r in rows if leaf_of(tree, r[0]) is leaf), strict=True)
                leaf.value = (loss.leaf_value(ys, fs, ws, k),)
        trees.append(tree)
    return trees


def advanced(
    scores: Sequence[float], trees: Sequence[Node], row: Row, learning_rate: float
) -> list[float]:
    """F_m(x) = F_{m−1}(x) + ν · Σ_j γ_j · I(x ∈ R_j), for each of a row's scores."""
    steps = [leaf_of(tree, row).value[0] for tree in trees]
    return [score + learning_rate * step for score, step in zip(scores, steps, strict=True)]


def mean_loss(
    loss: Loss, targets: Sequence[float], scores: Scores, weights: Sequence[float]
) -> float:
    """Σ w · L(y, F) / Σ w."""
    loss = loss.for_round(targets, scores, weights)
    rows = zip(targets, scores, weights, strict=True)
    return fsum(w * loss.loss(y, f) for y, f, w in rows) / fsum(weights)


def leaf_features(trees: Sequence[Node], row: Row) -> list[int]:
    """A row as input for another model: a 1 for each leaf that it reaches, and 0 for the others."""
    return [int(leaf is leaf_of(tree, row)) for tree in trees for leaf in leaves(tree)]
