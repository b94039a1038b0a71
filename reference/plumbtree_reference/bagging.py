"""Bagging and forests: many learners on random samples, and their vote or mean.

A random forest is bagged trees with `max_features`; extra trees also have the random splitter.
"""

from collections.abc import Callable, Sequence
from math import fsum

from .draws import Purpose, derive, shuffled, with_replacement, without_replacement
from .grow import grow_tree
from .rules import Rules, Sampling
from .table import Row, Table
from .ties import first_best
from .tree import Node, importances, normalised, predict
from .weighting import mean, tally

type Output = Sequence[float]
"""The probability of each class, or one number."""
type Error = Callable[[Output, float], float]


def member_key(seed: int, index: int) -> int:
    """The key of all the draws of member `index`."""
    return derive(seed, Purpose.TREE, index)


def draw_rows(weights: Sequence[float], sampling: Sampling, key: int) -> list[float]:
    """Each row's weight in one member's sample; 0 if it is out of the bag.

    In a bootstrap the weights are the chances of a draw, and a row weighs as often as it came.
    """
    n, key = len(weights), derive(key, Purpose.ROWS)
    if sampling.bootstrap:
        counts = tally(with_replacement(weights, sampling.n_rows or n, key))
        return [counts.get(i, 0.0) for i in range(n)]
    drawn = set(without_replacement(n, sampling.n_rows or n, key))
    return [weight if i in drawn else 0.0 for i, weight in enumerate(weights)]


def draw_features(n: int, sampling: Sampling, key: int) -> list[int]:
    """One member's columns, in ascending order: the random subspace method."""
    k, key = sampling.n_features or n, derive(key, Purpose.COLUMNS)
    if sampling.bootstrap_features:
        return sorted(with_replacement([1.0] * n, k, key))
    return without_replacement(n, k, key)


def balanced(labels: Sequence[float], weights: Sequence[float]) -> list[float]:
    """w · |D| / (K · |D_k|): the weights that give each of the K classes an equal total.

    >>> balanced([0, 0, 0, 1], [1, 1, 2, 2])
    [0.75, 0.75, 1.5, 3.0]
    """
    sizes = tally(labels, weights)
    share = fsum(sizes.values()) / len(sizes)
    return [w * (share / sizes[y]) if w else 0.0 for y, w in zip(labels, weights, strict=True)]


def bagging[Learner](
    learn: Callable[[list[float], list[int], int], Learner],
    weights: Sequence[float],
    n_features: int,
    sampling: Sampling,
    seed: int,
    members: range,
) -> list[Learner]:
    """Bagging over any learner: `learn(weights, features, key)` on each member's sample."""
    keys = [member_key(seed, index) for index in members]
    return [
        learn(draw_rows(weights, sampling, key), draw_features(n_features, sampling, key), key)
        for key in keys
    ]


def forest(
    table: Table,
    targets: Sequence[float],
    weights: Sequence[float],
    rules: Rules,
    sampling: Sampling,
    seed: int,
    members: range,
) -> list[Node]:
    """These members of a forest. None depends on another, so a forest can grow in instalments."""

    def learn(bag: list[float], features: list[int], key: int) -> Node:
        bag = balanced(targets, bag) if sampling.balance_classes else bag
        return grow_tree(table, targets, rules, bag, key, sorted(set(features)))

    return bagging(learn, weights, table.n_features, sampling, seed, members)


def soft_vote(outputs: Sequence[Output]) -> list[float]:
    """H(x) = (1/T) Σ_t h_t(x), for probabilities and for numbers.

    >>> soft_vote([[0.75, 0.25], [0.25, 0.75]])
    [0.5, 0.5]
    """
    return [fsum(column) / len(outputs) for column in zip(*outputs, strict=True)]


def hard_vote(outputs: Sequence[Output]) -> list[float]:
    """(1/T) Σ_t I(h_t(x) = k) for each class k. Wherever classes tie, the first wins.

    >>> hard_vote([[0.6, 0.4], [0.5, 0.5]])
    [1.0, 0.0]
    """
    return soft_vote([[float(k == first_best(p)) for k in range(len(p))] for p in outputs])


def out_of_bag_predictions(
    trees: Sequence[Node], bags: Sequence[Sequence[float]], rows: Sequence[Row]
) -> dict[int, list[float]]:
    """H^oob(x): the vote of the trees that did not see row i, for each row that has any."""
    outputs = {
        i: [predict(tree, row) for tree, bag in zip(trees, bags, strict=True) if bag[i] == 0]
        for i, row in enumerate(rows)
    }
    return {i: soft_vote(votes) for i, votes in outputs.items() if votes}


def out_of_bag_error(
    trees: Sequence[Node],
    bags: Sequence[Sequence[float]],
    rows: Sequence[Row],
    targets: Sequence[float],
    error: Error,
) -> float:
    """The mean error of H^oob, over the rows that some tree left out."""
    predictions = out_of_bag_predictions(trees, bags, rows)
    return mean([error(output, targets[i]) for i, output in predictions.items()])


def permutation_importance(
    trees: Sequence[Node],
    bags: Sequence[Sequence[float]],
    rows: Sequence[Row],
    targets: Sequence[float],
    error: Error,
    feature: int,
    seed: int,
) -> float:
    """(1/T) Σ_t (err₂ − err₁): how a tree's out-of-bag error rises when one column is shuffled."""
    rises = []
    for index, (tree, bag) in enumerate(zip(trees, bags, strict=True)):
        if left_out := [i for i, weight in enumerate(bag) if weight == 0]:
            donors = shuffled(left_out, derive(member_key(seed, index), Purpose.SHUFFLE, feature))
            mixed = {
                i: [*rows[i][:feature], rows[donor][feature], *rows[i][feature + 1 :]]
                for i, donor in zip(left_out, donors, strict=True)
            }
            before = mean([error(predict(tree, rows[i]), targets[i]) for i in left_out])
            after = mean([error(predict(tree, mixed[i]), targets[i]) for i in left_out])
            rises.append(after - before)
    return mean(rises)


def forest_importances(trees: Sequence[Node], n_features: int) -> list[float]:
    """The mean of the trees' Gini importances, scaled to add up to 1."""
    return normalised(soft_vote([importances(tree, n_features) for tree in trees]))
