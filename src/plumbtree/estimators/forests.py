"""Random forests and extremely randomised trees."""

from dataclasses import field, replace
from typing import Any, ClassVar

import numpy as np
from scipy import sparse

from plumbtree.inputs.dataset import Dataset
from plumbtree_accel.arrays import Indices
from plumbtree_reference.rules import Rules, Sampling

from .allowed import NONE, one_of
from .averaging import Averaged, AveragedClassifier, AveragedRegressor
from .base import Job, with_parameters
from .growth import CartGrowth, count_of
from .parameters import CLASS_CRITERION, CLASS_WEIGHTS, NUMBER_CRITERION, Parameter
from .record import Record
from .trees import leaves_of


@with_parameters
class Forest(CartGrowth, Averaged):
    """Bagged CART trees that draw columns at each node."""

    n_estimators: int = field(default=100, kw_only=False)

    def apply(self, X: Any) -> Indices:
        """The leaf that each row reaches in each tree, rows by trees."""
        return leaves_of(self, X)

    def decision_path(self, X: Any) -> tuple[Any, Indices]:
        """A CSR matrix of the nodes that each row passes, and where each tree's columns start."""
        matrix, trees = self._encode(X), self.record_.trees
        paths = [self._engine.decision_path(tree, matrix) for tree in trees]
        return sparse.hstack(paths, format="csr"), np.cumsum([0, *(t.node_count for t in trees)])

    def _class_weight(self) -> Any:
        class_weight = super()._class_weight()
        return None if class_weight == "balanced_subsample" else class_weight

    def _rules(self, data: Dataset, n_features: int) -> Rules:
        # Even all the columns are drawn, or ties would credit the first with the others' gains.
        rules = super()._rules(data, n_features)
        return replace(rules, max_features=rules.max_features or n_features)

    def _bagged(self, job: Job) -> Record:
        if self.max_samples is not None and not self.bootstrap:
            raise ValueError("max_samples needs bootstrap=True.")
        sampling = Sampling(
            n_rows=count_of(self.max_samples, job.data.n_rows),
            bootstrap=bool(self.bootstrap),
            balance_classes=super()._class_weight() == "balanced_subsample",
        )
        plan = replace(self._tree_plan(job.data), sampling=sampling)
        return self._extended(job, plan, self._forest(job, plan, job.members(self.n_estimators)))


@with_parameters
class ForestClassifier(AveragedClassifier, Forest):
    """A forest for classes."""

    class_weight: Any = None
    max_features: int | float | str | None = "sqrt"
    criterion: str = "gini"

    _own_parameters: ClassVar[dict[str, Parameter]] = {
        "criterion": CLASS_CRITERION,
        "class_weight": Parameter(
            NONE | one_of("balanced", "balanced_subsample") | CLASS_WEIGHTS,
            "A factor on each class's row weights. 'balanced' gives all classes the same total; "
            "'balanced_subsample' does so within each tree's sample.",
        ),
    }


@with_parameters
class ForestRegressor(AveragedRegressor, Forest):
    """A forest for numbers."""

    max_features: int | float | str | None = 1.0
    criterion: str = "squared_error"

    _own_parameters: ClassVar[dict[str, Parameter]] = {"criterion": NUMBER_CRITERION}


@with_parameters
class RandomForestClassifier(ForestClassifier):
    """Breiman's random forest: trees on bootstraps, with columns drawn at each node, vote.

    With `oob_score`, it has `oob_score_` and `oob_decision_function_`.
    """


@with_parameters
class RandomForestRegressor(ForestRegressor):
    """Breiman's random forest: the mean of trees on bootstraps.

    With `oob_score`, it has `oob_score_` and `oob_prediction_`.
    """


@with_parameters
class ExtraTreesClassifier(ForestClassifier):
    """Extremely randomised trees for classes: each drawn column offers one random split."""

    bootstrap: bool = False
    splitter: ClassVar[str] = "random"


@with_parameters
class ExtraTreesRegressor(ForestRegressor):
    """Extremely randomised trees for numbers: each drawn column offers one random split."""

    bootstrap: bool = False
    splitter: ClassVar[str] = "random"
