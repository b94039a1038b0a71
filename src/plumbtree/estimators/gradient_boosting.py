"""Friedman's gradient boosting."""

from typing import Any, ClassVar

from plumbtree.inputs.dataset import Dataset
from plumbtree_reference import losses
from plumbtree_reference.boosting import Boosting

from .base import Job, with_parameters
from .boosting import Boosted, BoostedClassifier, BoostedRegressor
from .early_stopping import has_stalled
from .growth import CartGrowth
from .loss_curves import LossCurves
from .losses import loss_parameter
from .parameters import Parameter
from .record import Plan


@with_parameters
class GradientBoosting(CartGrowth, Boosted):
    """Least-squares trees on the residuals, whose leaves the loss then sets."""

    tol: float = 1e-4
    max_depth: int | None = 3

    @property
    def max_features_(self) -> int:
        """The number of columns drawn at each node."""
        return int(self[-1][0].max_features_)

    def _growth(self, data: Dataset, loss: losses.Loss) -> Plan:
        return self._tree_plan(data)

    def _curves(self, job: Job, boosting: Boosting) -> LossCurves:
        # As scikit-learn does, report these two as the mean squared error and the deviance.
        is_halved = isinstance(boosting.loss, losses.SquaredError | losses.BinomialDeviance)
        rows = job.data, job.validation
        return LossCurves(self._engine, boosting, *rows, self._threads, True, 2 if is_halved else 1)

    def _should_stop(self, validation_losses: list[float], patience: int) -> bool:
        return has_stalled(validation_losses, patience, self.tol)


@with_parameters
class GradientBoostingClassifier(BoostedClassifier, GradientBoosting):
    """Friedman's gradient boosting for classes, with a Newton step in each leaf.

    For two classes the score is the log-odds (half of it under the exponential loss). More
    classes get a tree each in every round.

    `train_score_` holds each round's loss on its sample. With `subsample` there are also
    `oob_scores_`, `oob_score_` and `oob_improvement_`; with a validation set, `validation_score_`.
    """

    loss: Any = "log_loss"

    _own_parameters: ClassVar[dict[str, Parameter]] = {
        "loss": loss_parameter("log_loss", "exponential")
    }


@with_parameters
class GradientBoostingRegressor(BoostedRegressor, GradientBoosting):
    """Friedman's gradient boosting for numbers, with a line search in each leaf.

    `train_score_` holds each round's loss on its sample. With `subsample` there are also
    `oob_scores_`, `oob_score_` and `oob_improvement_`; with a validation set, `validation_score_`.
    """

    alpha: float = 0.9
    loss: Any = "squared_error"

    _own_parameters: ClassVar[dict[str, Parameter]] = {
        "loss": loss_parameter("squared_error", "absolute_error", "huber", "quantile", "poisson")
    }
