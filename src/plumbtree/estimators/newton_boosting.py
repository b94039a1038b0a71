"""Second-order boosting, the method of XGBoost and LightGBM."""

from math import inf
from typing import Any, ClassVar, Literal

from plumbtree.inputs.dataset import Dataset
from plumbtree.inputs.weights import warn_if_light
from plumbtree_reference import losses
from plumbtree_reference.boosting import Boosting
from plumbtree_reference.rules import Penalty, Rules, Sampling

from .base import Job, with_parameters
from .boosting import Boosted, BoostedClassifier, BoostedRegressor
from .early_stopping import is_past_best
from .growth import count_of, least_rows, optional
from .loss_curves import LossCurves
from .losses import loss_parameter
from .parameters import Parameter
from .record import Plan

POISSON_STEP = 0.7
"""The largest leaf under the Poisson loss, whose Newton step overshoots where e^F is small."""


def default_lambda(loss: losses.Loss) -> float:
    """1, but less with many classes, whose Hessians are so small that 1 would slow learning.

    The floor keeps the steps on a very rare class from diverging.
    """
    n_classes = loss.n_classes if isinstance(loss, losses.MultinomialDeviance) else 2
    return max((2 / n_classes) ** 2, 0.01)


def columns_drawn(share: float, n_features: int) -> int | None:
    """That share of the columns; None for all of them, in order."""
    count = count_of(float(share), n_features)
    return count if count < n_features else None


@with_parameters
class NewtonBoosting(Boosted):
    """Trees whose splits and leaves both come from the loss's second-order expansion."""

    # All the defaults of both estimators.
    n_estimators: int = 100
    learning_rate: float = 0.1
    subsample: float = 1.0
    track_train_score: bool = False
    tol: float = 0.0
    colsample_bynode: float = 1.0
    colsample_bytree: float = 1.0
    categorical_split: Literal["subset", "one_vs_rest"] = "subset"
    category_smoothing: float = 10.0
    category_penalty: float = 1.5
    min_child_weight: float = 1e-3
    gamma: float = 0.0
    reg_alpha: float = 0.0
    reg_lambda: float | None = None
    grow_policy: str = "leafwise"
    max_bins: int | None = 255
    min_samples_leaf: int | float = 20
    max_depth: int | None = None
    max_leaf_nodes: int | None = 31

    _keeps_best_round: ClassVar[bool] = True

    def _growth(self, data: Dataset, loss: losses.Loss) -> Plan:
        if isinstance(loss, losses.Custom) and loss.second_derivative is None:
            raise ValueError("Newton boosting needs a loss with a hessian(y, score) method.")
        warn_if_light(data.weights, "Newton boosting")
        penalty = Penalty(
            reg_lambda=default_lambda(loss) if self.reg_lambda is None else float(self.reg_lambda),
            reg_alpha=float(self.reg_alpha),
            gamma=float(self.gamma),
            min_child_weight=float(self.min_child_weight),
            category_smoothing=float(self.category_smoothing),
            category_penalty=float(self.category_penalty),
            max_step=POISSON_STEP if isinstance(loss, losses.Poisson) else inf,
        )
        n_features = data.schema.n_features
        per_tree = columns_drawn(self.colsample_bytree, n_features)
        rules = Rules(
            criterion="newton",
            categorical_split=self.categorical_split,
            max_features=columns_drawn(self.colsample_bynode, per_tree or n_features),
            max_depth=optional(self.max_depth),
            max_leaf_nodes=optional(self.max_leaf_nodes),
            depth_wise=self.grow_policy == "depthwise",
            min_samples_leaf=least_rows(self.min_samples_leaf, data.n_rows),
            penalty=penalty,
        )
        sampling = Sampling(n_features=per_tree)
        return Plan(rules=rules, sampling=sampling, max_bins=optional(self.max_bins))

    def _curves(self, job: Job, boosting: Boosting) -> LossCurves:
        rows = job.data, job.validation
        return LossCurves(self._engine, boosting, *rows, self._threads, self.track_train_score)

    def _should_stop(self, validation_losses: list[float], patience: int) -> bool:
        return is_past_best(validation_losses, patience, self.tol)


@with_parameters
class NewtonBoostingClassifier(BoostedClassifier, NewtonBoosting):
    """Second-order boosting for classes: leaves are −G/(H + λ), on binned columns.

    With `n_iter_no_change` it stops early and keeps the rounds up to the best one.
    `validation_score_` then holds the mean loss after every round that was tried.
    """

    loss: Any = "log_loss"

    _own_parameters: ClassVar[dict[str, Parameter]] = {"loss": loss_parameter("log_loss")}


@with_parameters
class NewtonBoostingRegressor(BoostedRegressor, NewtonBoosting):
    """Second-order boosting for numbers: leaves are −G/(H + λ), on binned columns.

    With `n_iter_no_change` it stops early and keeps the rounds up to the best one.
    `validation_score_` then holds the mean loss after every round that was tried.
    """

    loss: Any = "squared_error"

    _own_parameters: ClassVar[dict[str, Parameter]] = {
        "loss": loss_parameter("squared_error", "poisson")
    }
