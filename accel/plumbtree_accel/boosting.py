"""The one boosting loop: Friedman's method and Newton's differ only in `_fit`."""

from functools import partial

import numpy as np

from plumbtree_reference.boosting import Boosting
from plumbtree_reference.losses import Loss as ReferenceLoss

from .arrays import Floats, Matrix
from .kernels import pruning
from .kernels.grower import Grower
from .kernels.leaves import Leaves
from .kernels.losses import Loss, twin_of
from .prediction import predictor
from .sampling import draw_rows, member_key, tree_features
from .tree import Tree
from .workshop import Workshop

SCORES_IN_BLOCK = 2**14
"""Losses are measured block by block, so that NumPy's temporaries stay in the cache."""


class Booster:
    """Boosting under way."""

    def __init__(
        self,
        X: Matrix,
        workshop: Workshop,
        targets: Floats,
        weights: Floats,
        plan: Boosting,
        scores: Floats,
    ) -> None:
        self._X, self._workshop, self._plan = X, workshop, plan
        self._targets, self._weights = np.ascontiguousarray(targets), np.ascontiguousarray(weights)
        self._is_unweighted = bool((weights == 1).all())
        self._loss = twin_of(plan.loss)
        self._scores = np.array(scores.T, np.float64, order="C")
        self._derivatives = np.empty((*self._scores.shape, 2))

    @property
    def scores(self) -> Floats:
        """F on the training rows, rows by outputs."""
        return self._scores.T

    def round(self, index: int) -> list[Tree]:
        """A tree for each output, all from the same start; then the scores advance."""
        plan = self._plan
        key = member_key(plan.seed, index)
        bag = draw_rows(self._weights, plan.sampling, key)
        loss = self._loss.for_round(self._targets, self._scores, bag)
        is_plain = self._is_unweighted and bag is self._weights
        factors = bag if plan.rules.criterion == "newton" and not is_plain else None
        loss.derivatives(
            self._targets, self._scores, factors, self._derivatives, self._workshop.muster()
        )
        fit = partial(self._fit, loss, bag, is_plain, key)
        trees = list(self._workshop.each(fit, range(len(self._scores)), plan.rules))
        if not is_plain and len(left_out := np.flatnonzero(bag == 0)):
            steps = predictor(trees, [plan.learning_rate] * len(trees), len(trees))
            self.scores[left_out] = steps.total(self._X, self.scores[left_out], left_out)
        return trees

    def _fit(
        self, loss: Loss, bag: Floats, is_plain: bool, round_key: int, grower: Grower, k: int
    ) -> Tree:
        plan, derivatives, scores = self._plan, self._derivatives[k], self._scores[k]
        key, weights = member_key(round_key, k), None if is_plain else bag
        features = tree_features(self._workshop.n_features, plan.sampling, key)
        if plan.rules.criterion == "newton":
            grower.grow(derivatives, weights, key, features)
            leaves = Leaves(grower)
            leaves.settle_second_order(derivatives, plan.rules.penalty)
            if plan.rules.penalty.gamma:
                pruning.prune_by_gamma(grower.sapling, plan.rules.penalty.gamma)
                leaves = Leaves(grower)
                leaves.settle_second_order(derivatives, plan.rules.penalty)
        else:
            grower.grow(derivatives[:, 1], bag, key, features)
            if plan.ccp_alpha:
                pruning.prune_by_cost_complexity(grower.sapling, plan.ccp_alpha)
            leaves = Leaves(grower)
            if (value := loss.leaf_value) is None:
                leaves.take_newton_steps(derivatives, weights)
            else:
                leaves.set_values(lambda rows: value(self._targets[rows], scores[rows], bag[rows]))
        leaves.advance(scores, plan.learning_rate)
        return grower.sapling.harvest()


def initial_scores(loss: ReferenceLoss, targets: Floats, weights: Floats) -> Floats:
    """F_0."""
    return np.array(twin_of(loss).initial_scores(targets, weights))


def mean_loss(loss: ReferenceLoss, targets: Floats, scores: Floats, weights: Floats) -> float:
    """Σ w · L(y, F) / Σ w."""
    twin, total = twin_of(loss).for_round(targets, scores.T, weights), 0.0
    step = max(SCORES_IN_BLOCK // scores.shape[1], 1)
    for first in range(0, len(targets), step):
        some = slice(first, first + step)
        total += (weights[some] * twin.losses(targets[some], scores[some].T)).sum()
    return float(total / weights.sum())


def response(loss: ReferenceLoss, scores: Floats) -> Floats:
    """What each row's scores predict."""
    return twin_of(loss).response(scores.T).T
