"""Reads scikit-learn's histogram boosting, which has no public view of its trees or bins."""

from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.base import is_classifier
from sklearn.model_selection import train_test_split

from plumbtree_accel.arrays import Floats, Indices
from plumbtree_accel.replay import Descent
from plumbtree_accel.tree import Tree
from plumbtree_reference import losses
from plumbtree_reference.rules import Penalty, Rules

from .audit import Audit, CannotReplay, finding
from .checker import check
from .claims import Claim, flat_tree, leaves_set_by
from .conventions import SCIKIT_HISTOGRAM
from .peers import (
    HIDDEN_COLUMNS,
    Binned,
    boost,
    dense,
    log_loss,
    scikit_quantile,
    second_order_lesson,
    shrunk,
)

LEAST_HESSIAN_SUM = 1e-3
LOST_SET = "no set of levels stored, a fault of scikit-learn's own that changes its predictions"


def read(
    audit: Audit, model: Any, X: Any, targets: Floats, weights: Floats, is_weighted: bool
) -> None:
    """Check a `HistGradientBoostingClassifier` or `Regressor`."""
    audit.conventions = SCIKIT_HISTOGRAM
    if getattr(model, "class_weight", None) is not None:
        weights, is_weighted = model._finalize_sample_weight(weights, targets.astype(int)), True
    predictors = [predictor for trees in model._predictors for predictor in trees]
    rows = _training_rows(model, targets, predictors[0].nodes["count"][0])
    table = dense(model._preprocess_X(X, reset=False))[rows]
    targets, weights = targets[rows], weights[rows]

    # The library moves the categorical columns to the front.
    is_level = model.is_categorical_
    is_level = np.zeros(table.shape[1], bool) if is_level is None else is_level
    names = getattr(
        model, "feature_names_in_", np.char.add("x", np.arange(len(is_level)).astype(str))
    )
    categorical = range(int(is_level.sum()))
    trees, orders = zip(*(_tree(predictor) for predictor in predictors), strict=True)
    cuts = dict(enumerate(model._bin_mapper.bin_thresholds_))
    binned = Binned(audit, table, categorical, [*names[is_level], *names[~is_level]], trees, cuts)

    size, rate = model.n_trees_per_iteration_, model.learning_rate
    loss = _loss(model, targets, weights)
    start = model._baseline_prediction.ravel()
    scores = np.tile(start, (len(targets), 1))
    is_quantile = isinstance(loss, losses.Quantile)

    def quantile(misses: Floats, at: Indices) -> float:
        assert isinstance(loss, losses.Quantile)
        return scikit_quantile(misses[at], weights[at] if is_weighted else None, loss.alpha)

    expected: Any = audit.engine().initial_scores(loss, targets, weights)
    expected = quantile(targets, np.arange(len(targets))) if is_quantile else expected
    audit.compare("start", None, expected, start, float(targets.std()))
    rules = Rules(
        criterion="newton",
        n_classes=max(size, 2),
        max_depth=model.max_depth,
        max_leaf_nodes=model.max_leaf_nodes,
        min_samples_leaf=model.min_samples_leaf,
        penalty=Penalty(reg_lambda=model.l2_regularization, min_child_weight=LEAST_HESSIAN_SUM),
    )
    is_limited = model.max_features < 1 or model.interaction_cst is not None

    def judge(index: int, descent: Descent, ends: Indices) -> None:
        tree, order = trees[index], orders[index]
        # Its Hessian for K classes has no factor K/(K − 1).
        hessians = descent.hessians[index % size] * (1 - (size > 1) / size)
        lesson = second_order_lesson(descent.residuals[index % size], hessians, weights, rules)
        gains = predictors[index].nodes["gain"][order].astype(np.float64)
        gains[0] = np.nan  # The root's is stored without the root's own score.
        claim = Claim(index=index, tree=tree, lesson=lesson, names=order, gains=gains)
        if is_quantile:
            misses = targets - scores[:, 0]
            claim = replace(
                claim, values=leaves_set_by(lambda at: quantile(misses, at), ends, weights)
            )
        elif tree.node_count == 1:
            claim = replace(claim, values=lambda replay: 0 * replay.values)
        binned.check_thresholds(claim)
        _check_lone_levels(audit, index, predictors[index])
        check(
            audit,
            replace(shrunk(claim, rate), hidden_columns=HIDDEN_COLUMNS if is_limited else None),
        )

    boost(audit, loss, targets, scores, trees, judge)
    audit.members(model.max_iter, len(model._predictors), may_stop=model.do_early_stopping_)


def _training_rows(model: Any, targets: Floats, n_at_root: int) -> Indices:
    """All, unless early stopping split some off. It splits none off if it was given X_val."""
    rows: Indices = np.arange(len(targets))
    if model.do_early_stopping_ and model.validation_fraction and n_at_root != len(rows):
        strata = targets if is_classifier(model) else None
        rows, _ = train_test_split(
            rows,
            test_size=model.validation_fraction,
            stratify=strata,
            random_state=model._random_seed,
        )
    return rows


def _loss(model: Any, targets: Floats, weights: Floats) -> losses.Loss:
    if model.loss == "log_loss":
        return log_loss(targets, weights, model.n_trees_per_iteration_)
    known = {
        "squared_error": losses.SquaredError(),
        "poisson": losses.Poisson(),
        "absolute_error": losses.AbsoluteError(),
        "quantile": losses.Quantile(getattr(model, "quantile", 0.5)),
    }
    if model.loss not in known:
        raise CannotReplay(f"The loss {model.loss!r} is not replayed.")
    return known[model.loss]


def _check_lone_levels(audit: Audit, index: int, predictor: Any) -> None:
    """A lone level against the gaps is stored without its set, and predicts by another's."""
    nodes, sets = predictor.nodes, predictor.raw_left_cat_bitsets
    is_lone = (nodes["is_categorical"] > nodes["is_leaf"]) & (nodes["num_threshold"] == np.inf)
    for node in np.flatnonzero(is_lone).tolist():
        if (
            len(sets)
            and sets[nodes["bitset_idx"][node], 0] & 1 != nodes["missing_go_to_left"][node]
        ):
            audit.count("routing", "verified", 1)
        else:
            audit.count("routing", "wrong", 1)
            words = "the column's only level on one side and its gaps on the other", LOST_SET
            audit.keep([finding("routing", index, node, *words)])


def _tree(predictor: Any) -> tuple[Tree, Indices]:
    nodes, levels = predictor.nodes, {}
    is_leaf = nodes["is_leaf"] > 0
    for node in np.flatnonzero(nodes["is_categorical"] & ~is_leaf).tolist():
        if nodes["num_threshold"][node] == np.inf:
            levels[node] = [0]  # A lone level against the gaps.
            continue
        words = predictor.raw_left_cat_bitsets[nodes["bitset_idx"][node]]
        goes_left = np.unpackbits(words.astype("<u4").view(np.uint8), bitorder="little")
        levels[node] = np.flatnonzero(goes_left != nodes["missing_go_to_left"][node]).tolist()
    return flat_tree(
        np.where(is_leaf, -1, nodes["left"].astype(np.intp)),
        nodes["right"],
        feature=nodes["feature_idx"],
        threshold=nodes["num_threshold"],
        gaps_go_left=nodes["missing_go_to_left"],
        values=np.where(is_leaf, nodes["value"], np.nan),
        counts=nodes["count"],
        levels=levels,
    )
