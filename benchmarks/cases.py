"""What is timed, against whom, and how many times faster it should be."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from math import inf
from typing import Literal

import learners as by
from tables import Data, Form, any_table, has_categories, has_classes

type Step = Literal["fit", "fit and score", "predict", "predict one row"]


@dataclass(frozen=True, eq=False)
class Case:
    """Our time is set against the fastest of the peers. `reach` is the least mean ratio wanted.

    Where the peer is slow, a table is cut to its first rows, to hold at most `cells` cells.
    """

    work: str
    reach: float | None
    ours: by.Learner
    peers: list[by.Learner]
    settings: Mapping[str, object] = field(default_factory=dict)
    form: Form = "array"
    step: Step = "fit"
    suits: Callable[[Data], bool] = any_table
    cells: float = inf

    @property
    def threads(self) -> tuple[int, ...]:
        """One row needs one thread, and threads do not change quality."""
        return (1,) if self.step == "predict one row" or self.reach is None else (1, 2)

    @property
    def on_shapes(self) -> bool:
        return self.work not in ("bagging", "isolation", "exact_sklearn", "defaults", "c45")


def pair(family: str) -> tuple[by.Learner, list[by.Learner]]:
    return by.plumbtree(family), [by.scikit_learn(family)]


TEN = {"n_estimators": 10}
TWENTY = {"n_estimators": 20}
HUNDRED = {"n_estimators": 100}
FOREST = by.plumbtree("RandomForest")
FORESTS = [by.scikit_learn("RandomForest"), by.ONEDAL]
C45 = by.plumbtree("C45")
EXACT = by.plumbtree("GradientBoosting")
NEWTON = by.plumbtree("NewtonBoosting")
BINNED = [by.LIGHTGBM, by.XGBOOST_HIST, by.SCIKIT_LEARN_HIST]
# XGBoost's unit λ and Hessian floor, so that every booster grows trees of about one size.
MATCHED = {**HUNDRED, "reg_lambda": 1.0, "min_child_weight": 1.0, "min_samples_leaf": 1}

# fmt: off
CASES = [
    Case("cart",           5,    *pair("DecisionTree")),
    Case("forest",         5,    *pair("RandomForest"), TEN),
    Case("forest_binned",  2,    FOREST, [by.ONEDAL, by.YDF], {**TEN, "max_bins": 256}),
    Case("extra_trees",    5,    *pair("ExtraTrees"), TEN),
    Case("bagging",        5,    *pair("Bagging"), {"n_estimators": 2}, cells=4e6),
    Case("isolation",      3,    *pair("IsolationForest"), HUNDRED, step="fit and score"),
    Case("adaboost",       20,   *pair("AdaBoost"), TWENTY, suits=has_classes, cells=4e6),
    Case("exact_sklearn",  15,   *pair("GradientBoosting"), TEN, cells=4e6),
    Case("exact_xgboost",  3,    EXACT, [by.XGBOOST_EXACT], TEN, cells=4e6),
    Case("newton_array",   2,    NEWTON, BINNED, MATCHED),
    Case("newton_frame",   2,    NEWTON, BINNED, MATCHED, "frame", suits=has_categories),
    Case("defaults",       None, NEWTON, [by.LIGHTGBM_DEFAULTS], form="frame"),
    Case("c45",            5,    C45, [by.J48], form="frame", suits=has_classes, cells=1.5e6),
    Case("batch_boosting", 3,    NEWTON, [by.XGBOOST_HIST], MATCHED, step="predict"),
    Case("batch_forest",   2,    FOREST, FORESTS, TEN, step="predict"),
    Case("row_boosting",   3,    NEWTON, BINNED, MATCHED, step="predict one row"),
    Case("row_forest",     3,    FOREST, FORESTS, TEN, step="predict one row"),
]
# fmt: on
