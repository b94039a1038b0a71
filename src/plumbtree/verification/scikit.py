"""Reads scikit-learn's trees, forests, AdaBoost and gradient boosting."""

from dataclasses import replace
from functools import partial
from itertools import pairwise
from math import inf
from numbers import Integral
from typing import Any

import numpy as np
from sklearn import ensemble
from sklearn.base import is_classifier
from sklearn.model_selection import train_test_split
from sklearn.tree import BaseDecisionTree
from sklearn.utils.validation import check_array, check_is_fitted

from plumbtree.estimators.growth import least_rows
from plumbtree_accel.arrays import Flags, Floats, Indices
from plumbtree_accel.replay import Descent, Lesson
from plumbtree_accel.tree import Tree
from plumbtree_reference import losses
from plumbtree_reference.rules import Rules
from plumbtree_reference.ties import TIE

from . import histogram
from .audit import Audit, CannotReplay
from .checker import check
from .claims import Claim, flat_tree, leaves_set_by, step_errors
from .conventions import SCIKIT_LEARN
from .peers import (
    HIDDEN_COLUMNS,
    boost,
    dense,
    log_loss,
    require_columns,
    require_kind,
    scikit_quantile,
    targets_of,
    weights_of,
)

EPSILON = float(np.finfo(np.float64).eps)
CLOSE = 1e-7
"""Values that lie within this of each other are never parted."""
CRITERIA = {"log_loss": "entropy", "friedman_mse": "squared_error"}
UNSEEDED = "Rows were drawn without an integer random_state, so they cannot be drawn again."
NO_DIGITS = "A leaf's probabilities are so near 0 or 1 that its Hessians are lost in rounding."

FORESTS = (
    ensemble.RandomForestClassifier,
    ensemble.RandomForestRegressor,
    ensemble.ExtraTreesClassifier,
    ensemble.ExtraTreesRegressor,
)
ADABOOST = ensemble.AdaBoostClassifier, ensemble.AdaBoostRegressor
GRADIENT = ensemble.GradientBoostingClassifier, ensemble.GradientBoostingRegressor
HISTOGRAM = ensemble.HistGradientBoostingClassifier, ensemble.HistGradientBoostingRegressor


def read(audit: Audit, model: Any, X: Any, y: Any, sample_weight: Any) -> None:
    """Check one of scikit-learn's models."""
    require_kind(model, BaseDecisionTree, *FORESTS, *ADABOOST, *GRADIENT, *HISTOGRAM)
    check_is_fitted(model)
    audit.conventions, names = SCIKIT_LEARN, getattr(model, "feature_names_in_", None)
    require_columns(X, model.n_features_in_, names)
    n_rows = np.shape(X)[0]
    targets = targets_of(y, n_rows, model.classes_ if is_classifier(model) else None)
    if getattr(model, "monotonic_cst", None) is not None:
        raise CannotReplay("Monotonic constraints are not replayed.")
    weights = weights_of(sample_weight, n_rows)
    if isinstance(model, HISTOGRAM):
        histogram.read(audit, model, X, targets, weights, sample_weight is not None)
        return
    if isinstance(model, ADABOOST):
        X = check_array(X, accept_sparse="csr", dtype=None)  # Its learners never see a frame.
    coder = model.estimators_[0] if isinstance(model, ADABOOST) else model
    _set_table(audit, coder, X, targets, names)
    if isinstance(model, BaseDecisionTree):
        weights = weights_of(weights, n_rows, model.class_weight, y)
        check(audit, _claim(audit, 0, model, targets, weights))
    elif isinstance(model, FORESTS):
        _forest(audit, model, targets, weights, y)
    elif isinstance(model, ADABOOST):
        _adaboost(audit, model, X, targets, weights)
    else:
        _gradient_boosting(audit, model, X, targets, weights, sample_weight is not None)


def _set_table(audit: Audit, model: Any, X: Any, targets: Floats, names: Any) -> None:
    """X as a tree or a forest codes it. Each category gets a spare level, which no row has."""
    n_levels = {}
    if _has_categories(model):
        X = model._preprocess_X(X, reset=False)
        n_levels = {j: n + 1 for j, n in enumerate(model._categorical_counts.tolist()) if n >= 0}
        # If some children are barred, the best cut of sorted levels depends on how ties are sorted.
        is_limited = model.min_samples_leaf != 1 or model.min_weight_fraction_leaf > 0
        is_limited |= _bars_zeros(model, targets)
        audit.conventions = replace(SCIKIT_LEARN, own_subsets=is_limited)
    audit.set_table(dense(X, np.float32), n_levels, names)


def _bars_zeros(model: Any, targets: Floats) -> bool:
    """Whether a split can be refused for leaving a child whose targets are all 0."""
    return model.criterion == "poisson" and not targets.all()


def _has_categories(model: Any) -> bool:
    has_trees = isinstance(model, (BaseDecisionTree, *FORESTS))
    return has_trees and model.is_categorical_ is not None


def _levels(audit: Audit, tree: Any) -> dict[int, set[int]]:
    """The levels that part from the gaps at each node. A random subset is stored only as a seed."""
    nodes = np.flatnonzero(np.isin(tree.feature, list(audit.n_levels)))
    if not len(nodes):
        return {}
    apart = np.where(tree.missing_go_to_left, tree.children_right, tree.children_left)[nodes]
    arrivals = tree.decision_path(audit.X.astype(np.float32)).tocsc()[:, apart]
    features = tree.feature[nodes]
    codes = audit.X[arrivals.indices, np.repeat(features, np.diff(arrivals.indptr))].astype(int)
    runs = zip(nodes.tolist(), features.tolist(), pairwise(arrivals.indptr.tolist()), strict=True)
    return {node: {*codes[a:b].tolist()} or {audit.n_levels[j] - 1} for node, j, (a, b) in runs}


def _tree(audit: Audit, member: Any) -> tuple[Tree, Indices]:
    tree = member.tree_
    return flat_tree(
        tree.children_left,
        tree.children_right,
        feature=tree.feature,
        threshold=tree.threshold,
        gaps_go_left=tree.missing_go_to_left,
        values=tree.value,
        weights=tree.weighted_n_node_samples,
        impurity=tree.impurity,
        counts=tree.n_node_samples,
        levels=_levels(audit, tree),
    )


def _claim(audit: Audit, index: int, member: Any, targets: Floats, weights: Floats) -> Claim:
    (tree, names), n_rows = _tree(audit, member), len(targets)
    rules = Rules(
        criterion=CRITERIA.get(member.criterion, member.criterion),  # type: ignore[arg-type]
        n_classes=tree.values.shape[1],
        max_depth=member.max_depth,
        max_leaf_nodes=member.max_leaf_nodes,
        min_samples_split=least_rows(member.min_samples_split, n_rows),
        min_samples_leaf=least_rows(member.min_samples_leaf, n_rows),
        min_weight_fraction_leaf=member.min_weight_fraction_leaf,
        min_impurity_split=EPSILON,
        min_impurity_decrease=member.min_impurity_decrease,
    )
    at_random = "scikit-learn's random thresholds are not drawn again."
    # Rounding can leave a sum for a Poisson child of zeros. That split wins, and is then refused.
    may_stall = _bars_zeros(member, targets) and (weights * targets % 1).any()
    return Claim(
        index=index,
        tree=tree,
        lesson=Lesson(targets, weights, rules),
        names=names,
        hidden_columns=HIDDEN_COLUMNS if member.max_features_ < member.n_features_in_ else None,
        hidden_cuts=at_random if member.splitter == "random" else None,
        pruned_under=member.ccp_alpha * weights.sum() or None,
        appeal=partial(_could_see, audit, tree.is_leaf & may_stall),
    )


def _could_see(
    audit: Audit, may_stall: Flags, node: int, offer: np.void, bar: float
) -> bool | None:
    """The offer stands, unless the node may have stalled or it parts values that are too close."""
    sides = audit.X[:, offer["feature"]] - offer["threshold"]
    sides = sides[np.abs(sides) <= CLOSE]
    return None if may_stall[node] or ((sides > 0).any() and (sides <= 0).any()) else True


def _forest(audit: Audit, model: Any, targets: Floats, weights: Floats, y: Any) -> None:
    n_rows, by_bag = len(targets), model.class_weight == "balanced_subsample" and model.bootstrap
    if model.class_weight and not by_bag:
        if isinstance(model.class_weight, str):
            weights = audit.engine().balanced(targets, weights)
        else:
            weights = weights_of(weights, n_rows, model.class_weight, y)
    for index, member in enumerate(model.estimators_):
        bag = weights
        if model.bootstrap:
            bag = _bootstrap(model, member.random_state, weights)
            bag = audit.engine().balanced(targets, bag) if by_bag else bag
        check(audit, _claim(audit, index, member, targets, bag))
    audit.members(model.n_estimators, len(model.estimators_))


def _bootstrap(model: Any, seed: int, weights: Floats) -> Floats:
    """How often each row was drawn. Weights are the chances of a draw, and count no further."""
    draws, n_rows, size = np.random.RandomState(seed), len(weights), model._n_samples_bootstrap
    if getattr(model, "_sample_weight", None) is None:
        return weights * np.bincount(draws.randint(0, n_rows, size), minlength=n_rows)
    drawn = draws.choice(n_rows, size, p=weights / weights.sum())
    return np.bincount(drawn, minlength=n_rows).astype(np.float64)


def _adaboost(audit: Audit, model: Any, X: Any, targets: Floats, weights: Floats) -> None:
    engine, n_rows, rate = audit.engine(), len(targets), model.learning_rate
    counts, weights = weights > 0, weights / weights.sum()
    seed, alpha = model.random_state, np.nan
    draws = np.random.RandomState(int(seed)) if isinstance(seed, Integral) else None
    for index, member in enumerate(model.estimators_):
        weights = np.maximum(weights, EPSILON) * counts
        is_tree, answers = isinstance(member, BaseDecisionTree), member.predict(X)
        if _has_categories(member):
            # Each learner codes the levels afresh.
            _set_table(audit, member, X, targets, audit.names)
        if not is_tree:
            audit.unverifiable("learner", 1, f"A {type(member).__name__} is taken as it is.")
        elif is_classifier(model):
            bag = weights_of(
                weights, n_rows, member.class_weight, model.classes_[targets.astype(int)]
            )
            check(audit, _claim(audit, index, member, targets, bag))
        elif draws is None:
            audit.unverifiable("learner", 1, UNSEEDED)
        else:
            draws.randint(np.iinfo(np.int32).max)  # The learner's own seed.
            _check_resampled(audit, index, member, targets, draws.choice(n_rows, n_rows, p=weights))
        kept = weights[counts]
        if is_classifier(model):
            wrong = targets_of(answers, n_rows, model.classes_) != targets
            error, alpha, _, kept = engine.adaboost_round(
                wrong[counts], kept, model.n_classes_, rate
            )
        else:
            error, alpha, _, kept = engine.r2_round(
                (targets - answers)[counts], kept, model.loss, rate
            )
        weights = np.zeros(n_rows)
        weights[counts] = kept
        # A first learner that is no better than chance is kept, and its error is never entered.
        stated, vote = model.estimator_errors_[index], model.estimator_weights_[index]
        audit.compare("error", index, 1.0 if alpha == vote == 0 else error, stated)
        audit.compare("alpha", index, 1.0 if alpha == inf else 2 * alpha, vote, scale=rate)
    found, entered = len(model.estimators_), int(np.count_nonzero(model.estimator_weights_))
    asked = found if alpha in (0, inf) else model.n_estimators
    audit.members(asked, found, may_stop=entered == found)


def _check_resampled(
    audit: Audit, index: int, member: Any, targets: Floats, drawn: Indices
) -> None:
    """A tree fitted to repeated rows, each of which counts."""
    whole = audit.X
    audit.set_table(whole[drawn], audit.n_levels, audit.names)
    check(audit, _claim(audit, index, member, targets[drawn], np.ones(len(drawn))))
    audit.set_table(whole, audit.n_levels, audit.names)


def _gradient_boosting(
    audit: Audit, model: Any, X: Any, targets: Floats, weights: Floats, is_weighted: bool
) -> None:
    seed, size = model.random_state, model.n_trees_per_iteration_
    rows, stops = np.arange(len(targets)), model.n_iter_no_change is not None
    if (stops or model.subsample < 1) and not isinstance(seed, Integral):
        raise CannotReplay(UNSEEDED)
    if stops:
        strata = targets if is_classifier(model) else None
        fraction = model.validation_fraction
        rows, _ = train_test_split(rows, test_size=fraction, random_state=seed, stratify=strata)
        targets, weights = targets[rows], weights[rows]
        audit.set_table(audit.X[rows], {}, audit.names)
    loss = _loss(model, targets, weights)
    scores = _start(audit, model, loss, targets, weights, is_weighted)
    members, bags = model.estimators_.ravel(), [weights]
    draws = np.random.RandomState(seed if model.subsample < 1 else 0)

    def judge(index: int, descent: Descent, ends: Indices) -> None:
        if model.subsample < 1:
            if index % size == 0:
                bags[0] = weights * _subsample(draws, len(rows), model.subsample)
            draws.randint(0, np.iinfo(np.int32).max)  # The tree's own seed.
        k, bag = index % size, bags[0]
        claim = _claim(audit, index, members[index], descent.residuals[k], bag)

        # It takes h as p(1 − p), which has few digits where p is near 1.
        errors = step_errors(claim, descent.hessians[k], ends, SCIKIT_LEARN.tolerance, 4 * EPSILON)
        claim = replace(claim, value_errors=errors)
        if is_classifier(model):
            # It overwrites inner nodes' values with 0, and puts no floor under h.
            tree, excess = claim.tree, bag * (descent.hessians[k] - 4 * EPSILON)
            is_lost = tree.is_leaf & (np.bincount(ends, excess, tree.node_count) < 0)
            audit.unverifiable("value", int(is_lost.sum()), NO_DIGITS)
            tree.values[is_lost | ~tree.is_leaf] = np.nan

        def step(at: Indices) -> float:
            own = bag[at]
            if isinstance(loss, losses.Quantile | losses.Huber):
                own = _leaning(targets[at] - scores[at, 0], own, _share(model))
            return descent.leaf_value(at, own, k)

        check(
            audit, replace(claim, values=leaves_set_by(step, ends, bag), rate=model.learning_rate)
        )

    def for_delta() -> Floats:
        is_huber = isinstance(loss, losses.Huber)
        return (
            _leaning(np.abs(targets - scores[:, 0]), weights, model.alpha) if is_huber else weights
        )

    trees = [_tree(audit, member)[0] for member in members]
    boost(audit, loss, targets, scores, trees, judge, model.learning_rate, for_delta)
    audit.members(model.n_estimators, len(model.estimators_), may_stop=stops)


def _share(model: Any) -> float:
    return float(model.alpha) if model.loss == "quantile" else 0.5


def _leaning(values: Floats, weights: Floats, share: float) -> Floats:
    """Where two values tie for a quantile, weights under which ours is scikit-learn's."""
    chosen = (values == scikit_quantile(values, weights, share)) & (weights > 0)
    leaning: Floats = weights + chosen * (3 * TIE * weights.sum() / chosen.sum())
    return leaning


def _loss(model: Any, targets: Floats, weights: Floats) -> losses.Loss:
    if model.loss == "log_loss":
        return log_loss(targets, weights, model.n_trees_per_iteration_)
    alpha = getattr(model, "alpha", 0.9)
    return {
        "exponential": losses.Exponential(),
        "squared_error": losses.SquaredError(),
        "absolute_error": losses.AbsoluteError(),
        "huber": losses.Huber(alpha),
        "quantile": losses.Quantile(alpha),
    }[model.loss]


def _start(
    audit: Audit, model: Any, loss: losses.Loss, targets: Floats, weights: Floats, is_weighted: bool
) -> Floats:
    if model.init_ == "zero":
        return np.zeros((len(targets), model.n_trees_per_iteration_))
    # The model's own bits: a residual of exactly 0 decides a sign under the absolute loss.
    scores: Floats = model._raw_predict_init(audit.X.astype(np.float32))
    if model.init is not None:
        audit.unverifiable("start", 1, "The estimator that gives F₀ is taken as it is.")
        return scores
    if isinstance(loss, losses.Quantile | losses.Huber):
        expected: Any = scikit_quantile(targets, weights if is_weighted else None, _share(model))
    else:
        expected = audit.engine().initial_scores(loss, targets, weights)
    audit.compare("start", None, expected, scores[0], float(targets.std()))
    return scores


def _subsample(draws: np.random.RandomState, n_rows: int, share: float) -> Floats:
    """Sequential selection: a row is taken with chance (rows still wanted) / (rows left).

    A row's chance depends on those before it, so each pass settles more of them, until none moves.
    """
    marks = draws.uniform(size=n_rows) * np.arange(n_rows, 0, -1)
    wanted, taken = max(int(share * n_rows), 1), np.zeros(n_rows)
    for first in range(0, n_rows, 1024):
        block, guess = marks[first : first + 1024], np.empty(0, bool)
        chosen = block < wanted
        while not np.array_equal(chosen, guess):
            guess, chosen = chosen, block < wanted - (chosen.cumsum() - chosen)
        taken[first : first + 1024], wanted = chosen, wanted - int(chosen.sum())
    return taken
