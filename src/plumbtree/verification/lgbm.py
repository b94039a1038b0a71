"""Reads LightGBM's estimators and boosters, from their model text."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import islice, tee
from math import exp
from typing import Any

import lightgbm
import numpy as np

from plumbtree_accel.arrays import Floats, Indices
from plumbtree_accel.replay import Descent, Replay
from plumbtree_accel.tree import Tree
from plumbtree_reference import losses
from plumbtree_reference.rules import Penalty, Rules

from .audit import Audit, CannotReplay
from .checker import check
from .claims import Claim, flat_tree
from .conventions import LIGHTGBM
from .lgbm_bins import Bins
from .peers import (
    HIDDEN_COLUMNS,
    Binned,
    boost,
    dense,
    log_loss,
    require_columns,
    require_kind,
    second_order_lesson,
    shrunk,
    targets_of,
    weights_of,
)

REPLAYED = {
    "boosting": "gbdt",
    "data_sample_strategy": "bagging",
    "pos_bagging_fraction": 1,
    "neg_bagging_fraction": 1,
    "max_delta_step": 0,
    "path_smooth": 0,
    "linear_tree": False,
    "use_quantized_grad": False,
    "reg_sqrt": False,
    "sigmoid": 1,
    "zero_as_missing": False,
    "cegb_penalty_split": 0,
    "monotone_constraints": None,
    "feature_contri": None,
    "forcedsplits_filename": None,
    "cegb_penalty_feature_lazy": None,
    "cegb_penalty_feature_coupled": None,
}
"""Any other value of these leaves nothing to check."""
IS_CATEGORICAL, GAPS_GO_LEFT = 1, 2
ROWS_IN_BLOCK = 1024


def read(audit: Audit, model: Any, X: Any, y: Any, sample_weight: Any) -> None:
    """Check an `LGBMModel` or a `Booster`."""
    audit.conventions = LIGHTGBM
    require_kind(model, lightgbm.Booster, lightgbm.LGBMModel)
    booster = model if isinstance(model, lightgbm.Booster) else model.booster_
    text = booster.model_to_string(num_iteration=-1)
    params: dict[str, Any] = lightgbm.Booster(model_str=text).params
    require_columns(X, booster.num_feature(), _names_in_fit(X, booster.feature_name()))
    if others := [name for name, value in REPLAYED.items() if params.get(name, value) != value]:
        raise CannotReplay(f"LightGBM's {', '.join(others)} is not replayed.")
    n_rows, size, rate = np.shape(X)[0], booster.num_model_per_iteration(), params["learning_rate"]
    targets = targets_of(y, n_rows, getattr(model, "classes_", None))
    given = weights_of(sample_weight, n_rows, getattr(model, "class_weight", None), y)
    targets, given = dense(targets, np.float32), dense(given, np.float32)
    loss, factor, weights = _objective(params, targets, given, size)
    average = _average(audit, loss, targets, given, size)
    start = average * params["boost_from_average"]

    categorical = params.get("categorical_feature", [])
    table = _table(X, booster, categorical, params["use_missing"])
    body = text.partition("\nend of trees")[0].split("\nTree=")[1:]
    records = [dict(line.split("=") for line in part.split("\n") if "=" in line) for part in body]
    # F_0 is stored in the leaves of the first round.
    starts = [*start, *[0.0] * len(records)]
    trees, names, gains = zip(*map(_tree, records, starts, strict=False), strict=True)
    bins = Bins(table, params, trees)
    binned = Binned(audit, bins.table, categorical, booster.feature_name(), trees, bins.cuts)
    if bins.n_lost:
        audit.note(
            f"LightGBM's bundling of columns hid {bins.n_lost:,} cell(s) from training, and so "
            "from the replay. enable_bundle=False keeps them."
        )
    one_hot = [j for j in categorical if bins.n_bins[j] <= params["max_cat_to_onehot"]]
    rules = _rules(params, size, 0 if one_hot else params["cat_l2"])
    shares = params["feature_fraction"], params["feature_fraction_bynode"]
    is_limited = min(shares) < 1 or params.get("interaction_constraints")
    at_random = "LightGBM's random thresholds are not drawn again."
    bags = Bags(params, n_rows, size, len(trees))

    def judge(index: int, descent: Descent, ends: Indices) -> None:
        tree, bag = trees[index], bags.of(index, trees[index], ends)
        hessians = descent.hessians[index % size] * factor
        lesson = second_order_lesson(descent.residuals[index % size], hessians, weights, rules, bag)
        by_subset = (tree.nodes["n_levels"] > 0) & ~np.isin(tree.feature, one_hot)
        ridges = np.append(0, by_subset[tree.parents[1:]] * params["cat_l2"])

        def values(replay: Replay) -> Floats:
            if tree.node_count == 1:
                # In the first round a lone leaf holds F_0, even with `boost_from_average` off.
                return np.full((1, 1), (average - start)[index] / rate if index < size else 0.0)
            ridged = replay.seen["weight"] + params["lambda_l2"]
            factors: Floats = ridged / (ridged + ridges)
            return replay.values * factors[:, np.newaxis]

        claim = Claim(
            index=index,
            tree=tree,
            lesson=replace(lesson, features=bins.usable if binned.is_known else None),
            names=names[index],
            gains=gains[index],
            values=values,
            ridges=ridges,
            least_gain=params["min_gain_to_split"],
            hidden_columns=HIDDEN_COLUMNS if is_limited else None,
            hidden_cuts=at_random if params["extra_trees"] else None,
        )
        binned.check_thresholds(claim)
        check(audit, replace(shrunk(claim, rate), appeal=partial(bins.is_beaten, claim, ends)))

    boost(audit, loss, targets, np.tile(start, (n_rows, 1)), trees, judge)
    # It ends without a word when no leaf can be split, and a callback may end it at any round.
    audit.members(params["num_iterations"], len(trees) // size, may_stop=True, may_go_on=True)
    audit.hint_at_start(size, "init_score")


def _names_in_fit(X: Any, stored: list[str]) -> list[str] | None:
    """X's names in the model's order, if they are its names. It stores a space as `_`."""
    given = {str(name).replace(" ", "_"): str(name) for name in getattr(X, "columns", ())}
    return [given[name] for name in stored] if set(given) == set(stored) else None


def _objective(
    params: dict[str, Any], targets: Floats, weights: Floats, size: int
) -> tuple[losses.Loss, float, Floats]:
    """The loss, the factor on its Hessian, and the weights of its derivatives."""
    name = params["objective"]
    if name == "regression":
        return losses.SquaredError(), 1.0, weights
    if name == "poisson":
        return losses.Poisson(), exp(params["poisson_max_delta_step"]), weights
    if name not in ("binary", "multiclass"):
        raise CannotReplay(f"The objective {name!r} is not replayed.")
    loss = log_loss(targets, weights, size)
    if name == "binary":
        sizes = np.bincount(targets.astype(np.intp))
        factors = sizes.max() / sizes if params["is_unbalance"] else np.ones(2)
        weights = weights * (factors * [1, params["scale_pos_weight"]])[targets.astype(np.intp)]
    return loss, 1.0, weights


def _average(audit: Audit, loss: losses.Loss, y: Floats, weights: Floats, size: int) -> Floats:
    start = audit.engine().initial_scores(loss, y, weights)
    # For K classes the logarithms of the priors are not centred.
    return start - np.log(np.exp(start).sum()) if size > 1 else start


def _rules(params: dict[str, Any], size: int, smoothing: float) -> Rules:
    return Rules(
        criterion="newton",
        n_classes=max(size, 2),
        max_depth=params["max_depth"] if params["max_depth"] > 0 else None,
        max_leaf_nodes=params["num_leaves"],
        min_samples_leaf=max(params["min_data_in_leaf"], 1),
        penalty=Penalty(
            reg_lambda=params["lambda_l2"],
            reg_alpha=params["lambda_l1"],
            min_child_weight=params["min_sum_hessian_in_leaf"],
            category_smoothing=smoothing,
        ),
    )


def _table(X: Any, booster: Any, categorical: list[int], has_gaps: bool) -> Floats:
    """A frame's categories become their places in the model's lists. A negative level is a gap."""
    if booster.pandas_categorical and hasattr(X, "select_dtypes"):
        X, columns = X.copy(deep=False), X.select_dtypes("category").columns
        if len(columns) != len(booster.pandas_categorical):
            raise ValueError("X must have the dtype 'category' in the columns that had it in fit.")
        for name, levels in zip(columns, booster.pandas_categorical, strict=True):
            X[name] = X[name].cat.set_categories(levels).cat.codes.replace(-1, np.nan)
    table = dense(X)
    levels = np.trunc(table[:, categorical])
    table = table if has_gaps else np.where(np.isnan(table), 0.0, table)
    table[:, categorical] = np.where(levels >= 0, levels, np.nan)
    return table


class Bags:
    """The rows of each tree in turn."""

    def __init__(self, params: dict[str, Any], n_rows: int, size: int, n_trees: int) -> None:
        self._draws, self._bag = _draws(params, n_rows), np.ones(n_rows)
        self._period = params["bagging_freq"] * size * (params["bagging_fraction"] < 1)
        self._dropped = max(params["num_iterations"] - n_trees // size, 0)

    def of(self, index: int, tree: Tree, ends: Indices) -> Floats:
        """A round that finds no split is dropped, and its draw with it. The counts show where."""

        def fits(bag: Floats) -> bool:
            counts = np.bincount(ends, bag, tree.node_count)
            return bool((counts == tree.n_node_samples)[tree.is_leaf].all())

        if self._period > 0:
            self._bag = self._bag if index % self._period else next(self._draws)
            if self._dropped and tree.node_count > 1 and not fits(self._bag):
                self._draws, ahead = tee(self._draws)
                if (bag := next(filter(fits, islice(ahead, self._dropped)), None)) is not None:
                    self._draws, self._bag = ahead, bag
                else:
                    self._dropped = 0
        return self._bag


def _draws(params: dict[str, Any], n_rows: int) -> Iterator[Floats]:
    """Bag after bag. Every block of rows has its own s ← 214013 s + 2531011 (mod 2³²)."""
    factors = np.full(ROWS_IN_BLOCK, 214013, np.uint32).cumprod(dtype=np.uint32)
    terms = np.append(np.uint32(1), factors[:-1]).cumsum(dtype=np.uint32) * np.uint32(2531011)
    lasts = np.append(np.arange(ROWS_IN_BLOCK, n_rows, ROWS_IN_BLOCK), n_rows) - 1
    seeds = (params["bagging_seed"] + np.arange(len(lasts))).astype(np.uint32)
    while True:
        states = (seeds[:, np.newaxis] * factors + terms).ravel()[:n_rows]
        seeds = states[lasts]
        yield ((states >> 16 & 0x7FFF) / 32768 < params["bagging_fraction"]) * 1.0


def _tree(record: dict[str, str], start: float) -> tuple[Tree, Indices, Floats]:
    """The tree, its nodes' numbers and their gains. The arrays hold splits, then leaves."""

    def numbers(name: str, dtype: Any = np.float64) -> Any:
        return np.array(record.get(name, "").split(), dtype)

    n_leaves = int(record["num_leaves"])
    n_splits, none = n_leaves - 1, np.full(n_leaves, np.nan)

    def children(name: str) -> Indices:
        child = numbers(name, np.intp)
        return np.append(np.where(child < 0, n_splits + ~child, child), np.full(n_leaves, -1))

    kinds, thresholds = numbers("decision_type", np.intp), numbers("threshold")
    words, bounds = numbers("cat_threshold", "<u4"), numbers("cat_boundaries", np.intp)
    levels = {}
    for node in np.flatnonzero(kinds & IS_CATEGORICAL).tolist():
        bits = words[bounds[int(thresholds[node])] : bounds[int(thresholds[node]) + 1]]
        levels[node] = np.flatnonzero(
            np.unpackbits(bits.view(np.uint8), bitorder="little")
        ).tolist()
    weights = np.append(numbers("internal_weight"), numbers("leaf_weight"))
    tree, order = flat_tree(
        children("left_child"),
        children("right_child"),
        feature=np.append(numbers("split_feature"), none),
        threshold=np.append(thresholds, none),
        gaps_go_left=np.append(kinds & (IS_CATEGORICAL | GAPS_GO_LEFT) == GAPS_GO_LEFT, none),
        values=np.append(none[1:], numbers("leaf_value") - start),
        weights=weights if n_splits else np.nan,
        counts=np.append(numbers("internal_count"), numbers("leaf_count")) if n_splits else -1,
        levels=levels,
    )
    names = np.append(np.arange(n_splits), ~np.arange(n_leaves))
    return tree, names[order], np.append(numbers("split_gain"), none)[order]
