"""Reads XGBoost's estimators and boosters. It rounds X to float32, and goes left if x < t."""

import json
from typing import Any

import numpy as np
import xgboost

from plumbtree_accel.arrays import Floats, Indices
from plumbtree_accel.replay import Descent
from plumbtree_accel.tree import Tree
from plumbtree_reference import losses
from plumbtree_reference.rules import Penalty, Rules

from .audit import Audit, CannotReplay
from .checker import check
from .claims import Claim, flat_tree
from .conventions import XGBOOST_EXACT, XGBOOST_HIST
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

LEAST_GAIN = 1e-6
FLOAT32_STEP = 2.0**-23
LOG_LOSSES = "binary:logistic", "reg:logistic", "multi:softprob", "multi:softmax"
REPLAYED = {"subsample": "1", "max_delta_step": "0", "num_parallel_tree": "1"}
"""Any other value of these leaves nothing to check."""
MOVING_CUTS = "The approx method bins afresh in each round, and those bins are not made again."
LOST_SETTINGS = (
    "XGBoost's model files do not keep the training parameters. If this model was loaded from "
    "one, pass them as settings={...}."
)


def read(audit: Audit, model: Any, X: Any, y: Any, sample_weight: Any, **settings: Any) -> None:
    """Check an `XGBModel` or a `Booster`."""
    require_kind(model, xgboost.Booster, xgboost.XGBModel)
    audit.conventions, is_estimator = XGBOOST_HIST, not isinstance(model, xgboost.Booster)
    booster = model.get_booster() if is_estimator else model
    if settings:
        booster = booster.copy()
        booster.set_param(settings)
    config, stored = (
        json.loads(booster.save_config())["learner"],
        json.loads(booster.save_raw("json")),
    )
    require_columns(X, booster.num_features(), booster.feature_names)
    # Given a function, it goes on showing the name of its default objective.
    objective = (
        "custom" if callable(getattr(model, "objective", None)) else config["objective"]["name"]
    )
    if objective not in (*LOG_LOSSES, "reg:squarederror"):
        raise CannotReplay(f"The objective {objective!r} is not replayed.")
    params = _params(config)
    if not (records := stored["learner"]["gradient_booster"]["model"]["trees"]):
        raise CannotReplay("The model has no trees.")
    n_rows, size = np.shape(X)[0], max(int(params["num_class"]), 1)
    targets = dense(targets_of(y, n_rows, getattr(model, "classes_", None)), np.float32)
    given = dense(weights_of(sample_weight, n_rows), np.float32)
    weights = given * np.where(targets == 1, float(params.get("scale_pos_weight", 1)), 1)
    loss = log_loss(targets, weights, size) if objective in LOG_LOSSES else losses.SquaredError()

    reading = {
        "missing": model.missing if is_estimator else np.nan,
        "feature_types": booster.feature_types,
        "enable_categorical": True,
        "weight": None if sample_weight is None else given,
    }
    matrix = xgboost.DMatrix(X, **reading)
    cells = matrix.get_data().tocoo()
    table = np.full((n_rows, booster.num_features()), np.nan)
    table[cells.row, cells.col] = cells.data
    categorical = [j for j, kind in enumerate(booster.feature_types or ()) if kind == "c"]
    n_levels = int(np.fmax.reduce(table[:, categorical], axis=None, initial=0)) + 1
    trees, orders = zip(*(_tree(record, n_levels) for record in records), strict=True)
    rules, rate, gamma = _rules(params, size), float(params["eta"]), float(params["gamma"])
    if not settings and _has_default_growth(params):
        _require_settings(records[0], rate, rules.penalty.reg_lambda)

    binned, is_exact = None, "grow_colmaker" in params["updater_seq"]
    if is_exact:
        audit.conventions = XGBOOST_EXACT
        audit.set_table(table, {}, booster.feature_names)
    else:
        cuts = None
        if "grow_quantile_histmaker" in params["updater_seq"]:
            sketch = xgboost.QuantileDMatrix(X, max_bin=int(params["max_bin"]), **reading)
            ends, values = sketch.get_quantile_cut()
            cuts = dict(enumerate(np.split(_at_most(values), ends[1:-1].astype(np.intp))))
        binned = Binned(audit, table, categorical, booster.feature_names, trees, cuts)

    shares = (float(params[f"colsample_by{part}"]) for part in ("tree", "level", "node"))
    is_limited = min(shares) < 1 or params["interaction_constraints"]

    # 2p(1 − p) doubles the rounding in p.
    row_error = FLOAT32_STEP * weights.max() * (objective in LOG_LOSSES) * min(size, 2)
    floor = _least_gain(records)

    def judge(index: int, descent: Descent, ends: Indices) -> None:
        hessians = descent.hessians[index % size]
        if size > 1:
            hessians = _class_hessians(trees[index], ends, descent, index % size, weights)
        claim = Claim(
            index=index,
            tree=trees[index],
            lesson=second_order_lesson(descent.residuals[index % size], hessians, weights, rules),
            names=orders[index],
            gains=np.array(records[index]["loss_changes"])[orders[index]],
            values=lambda replay: (
                replay.values
                * (replay.seen["weight"] >= rules.penalty.min_child_weight * (1 - 1e-6))[:, None]
            ),
            row_error=row_error,
            least_gain=floor if is_exact else max(gamma, floor),
            pruned_under=gamma if is_exact and gamma else None,
            hidden_columns=HIDDEN_COLUMNS if is_limited else None,
            hidden_cuts=MOVING_CUTS if "grow_histmaker" in params["updater_seq"] else None,
        )
        if binned:
            binned.check_thresholds(claim)
        check(audit, shrunk(claim, rate))

    start = _start(audit, params, loss, targets, given)
    scores: Any = np.tile(np.broadcast_to(start, size), (n_rows, 1))
    boost(audit, loss, targets, scores, trees, judge)
    if is_estimator and model.n_estimators is not None:
        stops = hasattr(model, "best_iteration") or bool(model.callbacks)
        audit.members(model.n_estimators, len(trees) // size, may_stop=stops, may_go_on=True)
    audit.hint_at_start(size, "base_margin or an objective function")
    if not settings and _has_default_growth(params) and audit.report().total.wrong:
        audit.note(LOST_SETTINGS)


def _params(config: dict[str, Any]) -> dict[str, str]:
    """The configuration's sections as one mapping."""
    booster = config["gradient_booster"]
    if booster["name"] != "gbtree":
        raise CannotReplay(f"The booster {booster['name']!r} is not replayed.")
    sections = [*config["objective"].values(), *booster.values(), config["learner_model_param"]]
    params = {k: v for section in sections if isinstance(section, dict) for k, v in section.items()}
    others = [name for name, value in REPLAYED.items() if params[name] != value]
    others += ["monotone_constraints"] * ("1" in params["monotone_constraints"])
    others += ["multi_strategy"] * (
        config["learner_train_param"]["multi_strategy"] != "one_output_per_tree"
    )
    if others:
        raise CannotReplay(f"XGBoost's {', '.join(others)} is not replayed.")
    return params


def _rules(params: dict[str, str], size: int) -> Rules:
    return Rules(
        criterion="newton",
        n_classes=max(size, 2),
        max_depth=int(params["max_depth"]) or None,
        max_leaf_nodes=int(params["max_leaves"]) or None,
        depth_wise=params["grow_policy"] == "depthwise",
        penalty=Penalty(
            reg_lambda=float(params["lambda"]),
            reg_alpha=float(params["alpha"]),
            min_child_weight=float(params["min_child_weight"]),
        ),
    )


def _class_hessians(tree: Tree, ends: Indices, descent: Descent, k: int, weights: Floats) -> Floats:
    """2p(1 − p) up to version 3.4, and |y − p| since. Only the leaves' weights tell which."""
    size = len(descent.residuals)
    rules: list[Floats] = [2 * (1 - 1 / size) * descent.hessians[k], np.abs(descent.residuals[k])]

    def misfit(hessians: Floats) -> float:
        sums = np.bincount(ends, weights * hessians, tree.node_count)
        return float(np.abs(sums - tree.weighted_n_node_samples)[tree.is_leaf].sum())

    return min(rules, key=misfit)


def _least_gain(records: list[dict[str, Any]]) -> float:
    """Up to version 3.4 a split must gain 1e-6. A model that records less is from a later one."""
    gains = (np.array(r["loss_changes"])[np.array(r["left_children"]) >= 0] for r in records)
    return 0.0 if any((own < LEAST_GAIN).any() for own in gains) else LEAST_GAIN


def _has_default_growth(params: dict[str, str]) -> bool:
    stated = [float(params[name]) for name in ("eta", "lambda", "alpha", "gamma", "max_depth")]
    return bool(np.allclose(stated, [0.3, 1, 0, 0, 6]))


def _require_settings(record: dict[str, Any], rate: float, ridge: float) -> None:
    """Refuse a model whose own numbers, with no data, contradict the settings that it shows."""
    left, right = np.array(record["left_children"]), np.array(record["right_children"])
    last = np.flatnonzero((left >= 0) & (left[left] < 0) & (left[right] < 0))
    covers = np.array(record["sum_hessian"]) + ridge
    sums = np.array(record["split_conditions"]) / rate * covers
    a, b = left[last], right[last]
    parts = sums[a] ** 2 / covers[a] + sums[b] ** 2 / covers[b]
    gains = parts - (sums[a] + sums[b]) ** 2 / covers[last]
    misses = np.abs(gains - np.array(record["loss_changes"])[last]) > 1e-3 * parts
    if len(last) > 1 and misses.mean() > 0.5:
        raise CannotReplay(f"The model was not trained with the settings it shows. {LOST_SETTINGS}")


def _start(
    audit: Audit, params: dict[str, str], loss: losses.Loss, targets: Floats, weights: Floats
) -> Any:
    """F_0 in float32, from `base_score`: a probability for two classes, and else a score."""
    start = np.array(json.loads(params["base_score"]), np.float32, ndmin=1)
    start = -np.log(1 / start - 1) if isinstance(loss, losses.BinomialDeviance) else start
    expected = audit.engine().initial_scores(loss, targets, weights)
    scale = float(targets.std())
    if np.allclose(start, expected, rtol=1e-5, atol=1e-5 * scale):
        audit.compare("start", None, expected, np.broadcast_to(start, expected.shape), scale)
    else:
        audit.unverifiable("start", 1, "base_score is not the loss's minimum. It is taken as set.")
    return start


def _at_most(thresholds: Any) -> Floats:
    """The t for which x ≤ t says what XGBoost's x < threshold does."""
    below: Floats = np.nextafter(np.asarray(thresholds, np.float32).astype(np.float64), -np.inf)
    return below


def _tree(record: dict[str, Any], n_levels: int) -> tuple[Tree, Indices]:
    left, levels = np.array(record["left_children"]), {}
    places = record["categories_nodes"], record["categories_segments"], record["categories_sizes"]
    for node, first, size in zip(*places, strict=True):
        right = record["categories"][first : first + size]
        others = np.setdiff1d(np.arange(n_levels), right).tolist()
        levels[node] = right if record["default_left"][node] else others
    conditions = np.array(record["split_conditions"], np.float32)
    return flat_tree(
        left,
        record["right_children"],
        feature=record["split_indices"],
        threshold=_at_most(conditions),
        gaps_go_left=record["default_left"],
        values=np.where(left < 0, conditions, np.nan),
        weights=record["sum_hessian"],
        levels=levels,
    )
