"""The reference as an engine. This module only turns arrays into lists, and back."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from scipy import sparse

from plumbtree_accel.arrays import Flags, Floats, Indices, Matrix
from plumbtree_accel.replay import Lesson, Replay
from plumbtree_accel.tree import Tree
from plumbtree_reference import adaboost, adaboost_r2, bagging, boosting, draws, isolation, pruning
from plumbtree_reference import tree as nodes
from plumbtree_reference.binning import binned
from plumbtree_reference.grow import grow_tree
from plumbtree_reference.losses import Loss
from plumbtree_reference.rules import Rules, Sampling
from plumbtree_reference.shapley import expectation, shap_values
from plumbtree_reference.table import Table, examples
from plumbtree_reference.ties import first_best

from .interface import Round
from .linked import flattened, linked
from .replaying import descent as descent
from .replaying import replay


def rows_of(X: Matrix) -> list[list[float]]:
    """A matrix as the reference takes it."""
    rows: list[list[float]] = (X.toarray() if sparse.issparse(X) else X).astype(float).tolist()
    return rows


def _floats(values: Iterable[Any]) -> Floats:
    return np.array(list(values), dtype=np.float64)


def _indices(values: Iterable[int]) -> Indices:
    return np.array(list(values), dtype=np.intp)


@dataclass
class Booster:
    table: Table
    targets: list[float]
    weights: list[float]
    plan: boosting.Boosting
    scores: Floats

    def round(self, index: int) -> list[Tree]:
        scores, plan = self.scores.tolist(), self.plan
        trees = boosting.boosting_round(self.table, self.targets, self.weights, scores, plan, index)
        pairs = zip(scores, self.table.rows, strict=True)
        self.scores = _floats(boosting.advanced(f, trees, x, plan.learning_rate) for f, x in pairs)
        return [flattened(tree) for tree in trees]


@dataclass
class Training:
    table: Table

    def tree(
        self,
        targets: Floats,
        weights: Floats,
        rules: Rules,
        key: int = 0,
        features: Sequence[int] | None = None,
    ) -> Tree:
        root = grow_tree(self.table, targets.tolist(), rules, weights.tolist(), key, features)
        return flattened(root)

    def apply(self, tree: Tree) -> Indices:
        return _leaves(tree, self.table.rows)

    def forest(
        self,
        targets: Floats,
        weights: Floats,
        rules: Rules,
        sampling: Sampling,
        seed: int,
        members: range,
    ) -> Iterator[Tree]:
        data = self.table, targets.tolist(), weights.tolist()
        for index in members:
            (root,) = bagging.forest(*data, rules, sampling, seed, range(index, index + 1))
            yield flattened(root)

    def booster(
        self, targets: Floats, weights: Floats, plan: boosting.Boosting, scores: Floats
    ) -> Booster:
        return Booster(self.table, targets.tolist(), weights.tolist(), plan, scores.copy())

    def replay(self, tree: Tree, lesson: Lesson, scopes: Indices) -> Replay:
        return replay(self.table, tree, lesson, scopes)


@dataclass
class Predictor:
    roots: list[nodes.Node]
    scales: Sequence[float]
    n_groups: int

    def total(
        self, X: Matrix, start: Floats | None = None, rows: Indices | None = None, threads: int = 1
    ) -> Floats:
        table = rows_of(X if rows is None else X[rows])
        width = len(self.roots[0].value)
        totals = np.zeros((len(table), self.n_groups * width))
        if start is not None:
            totals += start
        for t, (root, scale) in enumerate(zip(self.roots, self.scales, strict=True)):
            outputs = _floats(nodes.predict(root, row) for row in table).reshape(-1, width)
            first = t % self.n_groups * width
            totals[:, first : first + width] += scale * outputs
        return totals


@dataclass
class Explainer:
    roots: list[nodes.Node]
    scales: Sequence[float]
    n_groups: int

    @property
    def expected(self) -> Floats:
        return self._added([expectation(root, [], ()) for root in self.roots])

    def shap_values(self, X: Matrix, threads: int = 1) -> Floats:
        rows = rows_of(X)
        return self._added([[shap_values(root, row) for row in rows] for root in self.roots])

    def _added(self, each_tree: list[Any]) -> Floats:
        scaled = [scale * _floats(part) for part, scale in zip(each_tree, self.scales, strict=True)]
        groups = [np.sum(scaled[k :: self.n_groups], axis=0) for k in range(self.n_groups)]
        return np.concatenate(groups, axis=-1, dtype=np.float64)


@contextmanager
def training(
    X: Matrix,
    n_levels: Mapping[int, int],
    *,
    max_bins: int | None = None,
    weights: Floats | None = None,
    threads: int = 1,
) -> Iterator[Training]:
    table = Table(rows_of(X), n_levels)
    if max_bins is not None:
        table = binned(table, max_bins, None if weights is None else weights.tolist())
    yield Training(table)


def predictor(
    trees: Sequence[Tree], scales: Sequence[float] | None = None, n_groups: int = 1
) -> Predictor:
    roots = [linked(tree)[0] for tree in trees]
    return Predictor(roots, [1.0] * len(trees) if scales is None else scales, n_groups)


def explainer(trees: Sequence[Tree], scales: Sequence[float], n_groups: int) -> Explainer:
    return Explainer([linked(tree)[0] for tree in trees], scales, n_groups)


def apply(tree: Tree, X: Matrix) -> Indices:
    return _leaves(tree, rows_of(X))


def _leaves(tree: Tree, rows: Iterable[Sequence[float]]) -> Indices:
    order = linked(tree)
    numbers = {node: number for number, node in enumerate(order)}
    return _indices(numbers[nodes.leaf_of(order[0], row)] for row in rows)


def decision_path(tree: Tree, X: Matrix) -> Any:
    order = linked(tree)
    numbers = {node: number for number, node in enumerate(order)}
    paths = sparse.lil_matrix((X.shape[0], tree.node_count))
    for i, row in enumerate(rows_of(X)):
        for node, fraction in nodes.decision_path(order[0], row):
            paths[i, numbers[node]] = fraction
    return paths.tocsr()


def winners(scores: Floats) -> Indices:
    return _indices(map(first_best, scores.tolist()))


def prune_by_cost_complexity(tree: Tree, ccp_alpha: float) -> Tree:
    root = linked(tree)[0]
    pruning.prune_by_cost_complexity(root, ccp_alpha)
    return flattened(root)


def cost_complexity_path(tree: Tree) -> tuple[Floats, Floats]:
    alphas, impurities = zip(*pruning.cost_complexity_path(linked(tree)[0]), strict=True)
    return _floats(alphas), _floats(impurities)


def prune_on_validation(
    tree: Tree,
    X: Matrix,
    targets: Floats,
    weights: Floats,
    *,
    when: Literal["pre", "post"],
    classes: bool,
) -> Tree:
    root = linked(tree)[0]
    validation = examples(Table(rows_of(X)), targets.tolist(), weights.tolist())
    prune = pruning.pre_prune if when == "pre" else pruning.post_prune
    prune(root, validation, pruning.wrong_class if classes else pruning.squared_miss)
    return flattened(root)


def draw_rows(weights: Floats, sampling: Sampling, key: int) -> Floats:
    return _floats(bagging.draw_rows(weights.tolist(), sampling, key))


def draw_features(n: int, sampling: Sampling, key: int) -> Indices:
    return _indices(bagging.draw_features(n, sampling, key))


def shuffled(items: Indices, key: int) -> Indices:
    return _indices(draws.shuffled(items.tolist(), key))


def balanced(labels: Floats, weights: Floats) -> Floats:
    return _floats(bagging.balanced(labels.tolist(), weights.tolist()))


def isolation_forest(
    X: Matrix,
    n_levels: Mapping[int, int],
    weights: Floats,
    sampling: Sampling,
    seed: int,
    members: range,
    threads: int = 1,
) -> list[Tree]:
    table = Table(rows_of(X), n_levels)
    roots = isolation.isolation_forest(table, weights.tolist(), sampling, seed, members)
    return [flattened(root) for root in roots]


def anomaly_scores(mean_path_lengths: Floats, n: int) -> Floats:
    return _floats(isolation.anomaly_score([length], n) for length in mean_path_lengths.tolist())


def adaboost_round(wrong: Flags, weights: Floats, n_classes: int, learning_rate: float) -> Round:
    step = adaboost.adaboost_round(wrong.tolist(), weights.tolist(), n_classes, learning_rate)
    return step.error, step.alpha, step.normaliser, _floats(step.weights)


def vote_probabilities(votes: Floats) -> Floats:
    return _floats(map(adaboost.vote_probabilities, votes.tolist()))


def margins(votes: Floats, labels: Indices) -> Floats:
    return _floats(map(adaboost.margin, votes.tolist(), labels.tolist(), strict=True))


def real_votes(probabilities: Floats) -> Floats:
    return _floats(map(adaboost.real_votes, probabilities.tolist()))


def real_round(
    probabilities: Floats, labels: Indices, weights: Floats, learning_rate: float
) -> tuple[float, Floats]:
    rows = probabilities.tolist(), labels.tolist(), weights.tolist()
    normaliser, after = adaboost.real_round(*rows, learning_rate)
    return normaliser, _floats(after)


def r2_round(
    misses: Floats, weights: Floats, shape: adaboost_r2.Shape, learning_rate: float
) -> Round:
    step = adaboost_r2.r2_round(misses.tolist(), weights.tolist(), shape, learning_rate)
    return step.error, step.alpha, step.normaliser, _floats(step.weights)


def weighted_median(predictions: Floats, alphas: Floats) -> Floats:
    votes = alphas.tolist()
    return _floats(adaboost_r2.weighted_median(row, votes) for row in predictions.tolist())


def initial_scores(loss: Loss, targets: Floats, weights: Floats) -> Floats:
    return _floats(loss.initial_scores(targets.tolist(), weights.tolist()))


def mean_loss(loss: Loss, targets: Floats, scores: Floats, weights: Floats) -> float:
    return boosting.mean_loss(loss, targets.tolist(), scores.tolist(), weights.tolist())


def response(loss: Loss, scores: Floats) -> Floats:
    return _floats(map(loss.response, scores.tolist()))
