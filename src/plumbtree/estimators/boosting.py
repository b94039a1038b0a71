"""The one boosting loop, which serves both Friedman's method and Newton's."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from plumbtree.inputs.dataset import Dataset
from plumbtree_accel.arrays import Floats, Indices, Matrix
from plumbtree_accel.tree import Tree
from plumbtree_reference import losses
from plumbtree_reference.bagging import member_key
from plumbtree_reference.boosting import Boosting
from plumbtree_reference.rules import Sampling

from .base import Classifier, Job, Regressor, Validated, shares, with_parameters
from .ensemble import Ensemble
from .growth import count_of
from .learners import Learner, check_template, fit_learner, with_input_tags
from .loss_curves import LossCurves
from .losses import loss_of, scores_for
from .progress import progress
from .record import Plan, Record
from .trees import leaves_of, members_of

LARGEST_STEP = 1e120
"""A fit whose steps pass this is diverging, and its squares would soon overflow."""


@with_parameters
class Boosted(Validated, Ensemble):
    """F_m = F_{m−1} + ν · (a tree fitted to the loss's negative gradient)."""

    verbose: int = 0
    warm_start: bool = False
    n_iter_no_change: int | None = None
    init: Any = None
    subsample: float = 1.0
    learning_rate: float = 0.1
    n_estimators: int = 100

    _keeps_best_round: ClassVar[bool] = False

    def __sklearn_tags__(self) -> Any:
        return with_input_tags(super().__sklearn_tags__(), self.init)

    @property
    def n_estimators_(self) -> int:
        """The number of rounds kept, which early stopping may put under `n_estimators`."""
        return len(self)

    @property
    def n_trees_per_iteration_(self) -> int:
        """One, or one for each of three or more classes."""
        return self._record.n_groups

    @property
    def estimators_(self) -> NDArray[np.object_]:
        """The trees as regressors, rounds by trees. Their leaves are not yet shrunk."""
        return np.array(members_of(self), dtype=object).reshape(self.n_estimators_, -1)

    @property
    def init_(self) -> Any:
        """F_0 for each score, or the fitted estimator that gives it."""
        start = self._record.start
        return start.estimator if isinstance(start, Learner) else start

    @property
    def feature_importances_(self) -> Floats:
        """Each column's share of the gain of all the splits."""
        trees, n_features = self._record.trees, self.n_features_in_
        return shares(sum((t.gain_by_feature(n_features) for t in trees), np.zeros(n_features)))

    def _growth(self, data: Dataset, loss: losses.Loss) -> Plan:
        """The rules of each tree, its bins, and its share of the columns."""
        raise NotImplementedError

    def _curves(self, job: Job, boosting: Boosting) -> LossCurves:
        """What to measure after each round."""
        raise NotImplementedError

    def _should_stop(self, validation_losses: list[float], patience: int) -> bool:
        raise NotImplementedError

    def _validation_fraction(self) -> float | None:
        return None if self.n_iter_no_change is None else self.validation_fraction

    def _plan(self, job: Job) -> Plan:
        data = job.data
        loss = loss_of(vars(self)["loss"], data, float(getattr(self, "alpha", 0.9)))
        if job.earlier and type(loss) is not type(self._loss):
            raise ValueError("A warm start cannot change the loss.")
        plan = self._growth(data, loss)
        assert plan.rules
        n_rows = count_of(float(self.subsample), data.n_rows)
        sampling = replace(
            plan.sampling or Sampling(), n_rows=n_rows if n_rows < data.n_rows else None
        )
        boosting = Boosting(
            loss=loss,
            rules=plan.rules,
            sampling=sampling,
            learning_rate=float(self.learning_rate),
            ccp_alpha=plan.ccp_alpha,
            seed=job.preparation.seed,
        )
        return replace(plan, sampling=sampling, boosting=boosting)

    def _unboosted(self, job: Job, loss: losses.Loss) -> Record:
        """The model before its first round: F_0 alone."""
        data, init = job.data, self.init
        n_groups = data.n_outputs if data.n_outputs > 2 else 1
        start: Floats | Learner
        if init is None:
            start = self._engine.initial_scores(loss, data.targets, data.weights)
        elif hasattr(init, "fit"):
            check_template(init, self._task, "init")
            if data.classes is not None and not hasattr(init, "predict_proba"):
                raise ValueError(f"init needs predict_proba, which {init!r} does not have.")
            key = member_key(job.preparation.seed, 0)
            start = fit_learner(init, data, data.weights, key, by_probability=True)
        else:
            start = np.full(n_groups, 0.0 if init == "zero" else float(init))
        return Record(preparation=job.preparation, plans=(), n_groups=n_groups, start=start)

    def _learn(self, job: Job) -> Record:
        data, plan, rounds = job.data, self._plan(job), job.members(self.n_estimators)
        boosting = plan.boosting
        assert boosting
        earlier = job.earlier or self._unboosted(job, boosting.loss)

        def scores_of(rows: Dataset) -> Floats:
            if job.earlier:
                return self._scores(rows.X)
            start = _start(earlier, boosting.loss, rows.X)
            return np.broadcast_to(start, (rows.n_rows, earlier.n_groups))

        curves = self._curves(job, boosting)
        held_scores = scores_of(job.validation) if job.validation else None
        trees: list[Tree] = []
        with self._training(data, plan.max_bins) as training:
            booster = training.booster(data.targets, data.weights, boosting, scores_of(data))
            curves.begin(self.__dict__, rounds.start, booster, held_scores)
            for index in progress(rounds, len(rounds), self.verbose, "round"):
                grown = booster.round(index)
                _require_bounded(grown, boosting.learning_rate, index)
                trees += grown
                curves.measure(index, booster, grown)
                patience = self.n_iter_no_change
                if patience and self._should_stop(curves.validation, patience):
                    break
        if self._keeps_best_round and self.n_iter_no_change and trees:
            kept = max(curves.best_round + 1 - rounds.start, 0)
            del trees[kept * earlier.n_groups :]
        curves.store(self.__dict__)
        return replace(
            earlier,
            preparation=job.preparation,
            plans=earlier.plans + (plan,) * len(trees),
            trees=(*earlier.trees, *trees),
            scales=(earlier.scales or ()) + (boosting.learning_rate,) * len(trees),
        )

    @property
    def _loss(self) -> losses.Loss:
        boosting = self._record.plan.boosting
        assert boosting
        return boosting.loss

    def _scores(self, matrix: Matrix) -> Floats:
        """F(x), rows by scores."""
        return self._total(matrix, _start(self.record_, self._loss, matrix))

    def _staged_scores(self, matrix: Matrix) -> Iterator[Floats]:
        record, size = self.record_, self.record_.n_groups
        assert record.scales
        scores = _start(record, self._loss, matrix)
        for first in range(0, len(record.trees), size):
            part = slice(first, first + size)
            predictor = self._engine.predictor(record.trees[part], record.scales[part], size)
            scores = predictor.total(matrix, scores, threads=self._threads)
            yield scores.copy()


def _start(record: Record, loss: losses.Loss, matrix: Matrix) -> Floats:
    """F_0: for each score, or for each row and score."""
    start = record.start
    assert start is not None
    return scores_for(loss, start.total(matrix)) if isinstance(start, Learner) else start


def _require_bounded(trees: list[Tree], learning_rate: float, index: int) -> None:
    if not all(learning_rate * float(np.abs(tree.values).max()) < LARGEST_STEP for tree in trees):
        raise ValueError(f"Boosting diverged in round {index + 1}. Lower the learning_rate.")


class BoostedClassifier(Classifier, Boosted):
    """Scores as classes."""

    def decision_function(self, X: Any) -> Floats:
        """F(x): one score for two classes, and one for each class of more."""
        return _squeezed(self._scores(self._encode(X)))

    def predict_proba(self, X: Any) -> Floats:
        """The probability of each class, in `classes_` order."""
        return self._probabilities(self._scores(self._encode(X)))

    def staged_decision_function(self, X: Any) -> Iterator[Floats]:
        """`decision_function` after each round."""
        return map(_squeezed, self._staged_scores(self._encode(X)))

    def staged_predict_proba(self, X: Any) -> Iterator[Floats]:
        """`predict_proba` after each round."""
        return map(self._probabilities, self._staged_scores(self._encode(X)))

    def staged_predict(self, X: Any) -> Iterator[NDArray[Any]]:
        """`predict` after each round."""
        return map(self._best_classes, self.staged_predict_proba(X))

    def apply(self, X: Any) -> Indices:
        """The leaf that each row reaches, rows by rounds by trees: features for another model."""
        return leaves_of(self, X).reshape(-1, self.n_estimators_, self.record_.n_groups)

    def _probabilities(self, scores: Floats) -> Floats:
        if self.n_classes_ == 1:
            return np.ones_like(scores)
        loss = losses.BinomialDeviance() if isinstance(self._loss, losses.Custom) else self._loss
        return self._engine.response(loss, scores)


def _squeezed(scores: Floats) -> Floats:
    return scores[:, 0] if scores.shape[1] == 1 else scores


class BoostedRegressor(Regressor, Boosted):
    """Scores as numbers."""

    def predict(self, X: Any) -> Floats:
        """F(x), or e^F(x) under the Poisson loss."""
        return self._numbers(self._scores(self._encode(X)))

    def staged_predict(self, X: Any) -> Iterator[Floats]:
        """`predict` after each round."""
        return map(self._numbers, self._staged_scores(self._encode(X)))

    def apply(self, X: Any) -> Indices:
        """The leaf that each row reaches, rows by rounds: features for another model."""
        return leaves_of(self, X)

    def _numbers(self, scores: Floats) -> Floats:
        return self._engine.response(self._loss, scores)[:, 0]
