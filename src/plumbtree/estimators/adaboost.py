"""AdaBoost: SAMME and SAMME.R for classes, AdaBoost.R2 for numbers."""

import warnings
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import replace
from math import inf
from typing import Any, ClassVar, Literal

import numpy as np
from numpy.typing import NDArray

from plumbtree.engines.interface import Round, Training
from plumbtree.inputs.dataset import Dataset
from plumbtree.inputs.targets import known_labels
from plumbtree_accel.arrays import Floats, Matrix
from plumbtree_accel.tree import Tree
from plumbtree_reference.adaboost import LEAST_PROBABILITY, LEAST_WEIGHT, learner_weight
from plumbtree_reference.adaboost_r2 import Shape
from plumbtree_reference.bagging import member_key
from plumbtree_reference.rules import Sampling

from .allowed import one_of
from .base import Classifier, Job, Regressor, with_parameters
from .growth import cost_pruned
from .learners import (
    Learner,
    OverEstimator,
    check_template,
    fit_learner,
    takes_weights,
)
from .parameters import Parameter
from .progress import progress
from .record import Plan, Record
from .trees import (
    DecisionTreeClassifier,
    DecisionTreeRegressor,
    grows_in_engine,
    importances_of,
)
from .voting import member_predictor, votes_of

FAINT_VOTE = 1e-8
"""A lone learner with α = 0 still names the class, though its probabilities are all but even."""


@with_parameters
class AdaBoost(OverEstimator):
    """Learners in turn, each under weights that stress the rows that the last got wrong."""

    verbose: int = 0
    learning_rate: float = 1.0
    n_estimators: int = 50

    _sampling: ClassVar[Sampling | None] = None

    @property
    def feature_importances_(self) -> Floats:
        """The learners' importances, averaged under their votes."""
        return importances_of(self)

    def staged_predict(self, X: Any) -> Iterator[NDArray[Any]]:
        """`predict` after each round."""
        raise NotImplementedError

    def staged_score(self, X: Any, y: Any, sample_weight: Any = None) -> Iterator[float]:
        """`score` after each round."""
        from sklearn.metrics import accuracy_score, r2_score

        metric = accuracy_score if self._task == "classifier" else r2_score
        for predictions in self.staged_predict(X):
            yield float(metric(y, predictions, sample_weight=sample_weight))

    def _vote(self) -> Literal["soft", "hard", "real"]:
        return "soft"

    def _round(
        self,
        member: Tree | Learner,
        plan: Plan,
        data: Dataset,
        weights: Floats,
        training: Training | None = None,
    ) -> Round:
        """Judge a learner on the training rows."""
        raise NotImplementedError

    def _outputs(self, member: Tree | Learner, X: Matrix) -> Floats:
        predictor = self._engine.predictor([member]) if isinstance(member, Tree) else member
        return predictor.total(X, threads=self._threads)

    def _rounds(self, job: Job, plan: Plan) -> Iterator[tuple[Any, float, float, float]]:
        """Each learner with its ε, α and Z, until one is perfect or no better than chance."""
        engine, data, template = self._engine, job.data, self._template()
        total = data.weights.sum()
        weights = np.maximum(data.weights / total, LEAST_WEIGHT)
        with self._training(data, plan.max_bins) if plan.rules else nullcontext() as training:
            for index in range(self.n_estimators):
                key = member_key(job.preparation.seed, index)
                if plan.sampling:
                    bag = engine.draw_rows(weights, plan.sampling, key)
                else:
                    bag = weights * total  # C4.5 counts weight, as penalised models do.
                member: Tree | Learner
                if training and plan.rules:
                    tree = training.tree(data.targets, bag, plan.rules, key)
                    member = cost_pruned(engine, tree, plan)
                else:
                    counts, real = plan.sampling is not None, self._vote() == "real"
                    member = fit_learner(
                        template, data, bag, key, are_counts=counts, by_probability=real
                    )
                error, alpha, normaliser, weights = self._round(
                    member, plan, data, weights, training
                )
                if alpha > 0 or index == 0:
                    yield member, error, alpha, normaliser
                if alpha in (0, inf):
                    return

    def _learn(self, job: Job) -> Record:
        template = self._template()
        check_template(template, self._task)
        plan = template._tree_plan(job.data) if grows_in_engine(template) else Plan()
        plan = replace(plan, sampling=self._sampling)
        rounds = progress(self._rounds(job, plan), self.n_estimators, self.verbose, "round")
        members, errors, alphas, normalisers = zip(*rounds, strict=True)
        self.estimator_errors_ = np.array(errors)
        self.estimator_weights_ = np.array(alphas)
        self.normalisers_ = np.array(normalisers)
        scales, vote = alphas, self._vote()
        if alphas[-1] == inf:
            sure = learner_weight(LEAST_PROBABILITY, max(job.data.n_outputs, 2))
            scales = (0.0,) * (len(alphas) - 1) + (sure,)
            vote = "hard" if vote == "real" else vote
        elif alphas[-1] == 0:
            warnings.warn(
                f"The first learner is no better than chance (error {errors[0]:.3g}), so it "
                "stands alone and nothing is boosted. Try a stronger estimator.",
                stacklevel=4,
            )
            scales = (FAINT_VOTE,)
        return Record(
            preparation=job.preparation,
            plans=(plan,) * len(members),
            trees=members if plan.rules else (),
            learners=() if plan.rules else members,
            scales=scales,
            vote=vote,
        )


@with_parameters
class AdaBoostClassifier(Classifier, AdaBoost):
    """AdaBoost for any number of classes, over any classifier that takes weights.

    The default learner is a Gini stump. The textbooks' stump of least error is
    `DecisionTreeClassifier(max_depth=1, criterion="misclassification")`.

    `estimator_errors_`, `estimator_weights_` and `normalisers_` hold each round's ε,
    α = ½ ln((1 − ε)/ε) + ½ ln(K − 1), and Z. A perfect learner has α = ∞ and decides alone.
    One that is no better than chance ends boosting.
    """

    algorithm: str = "SAMME"

    def decision_function(self, X: Any) -> Floats:
        """Each class's votes, Σ α_t · I(h_t(x) = k); for two classes, the second's lead."""
        return _decision(self._total(self._encode(X)))

    def predict(self, X: Any) -> NDArray[Any]:
        """The class with most votes; the first of those that tie."""
        return self._best_classes(self._total(self._encode(X)))

    def predict_proba(self, X: Any) -> Floats:
        """p_k ∝ exp(2 · votes_k), at which the votes minimise the exponential loss."""
        return self._engine.vote_probabilities(self._total(self._encode(X)))

    def staged_decision_function(self, X: Any) -> Iterator[Floats]:
        """`decision_function` after each round."""
        return map(_decision, self._staged_votes(self._encode(X)))

    def staged_predict(self, X: Any) -> Iterator[NDArray[Any]]:
        """`predict` after each round."""
        return map(self._best_classes, self._staged_votes(self._encode(X)))

    def staged_predict_proba(self, X: Any) -> Iterator[Floats]:
        """`predict_proba` after each round."""
        return map(self._engine.vote_probabilities, self._staged_votes(self._encode(X)))

    def margins(self, X: Any, y: Any) -> Floats:
        """The true class's lead over its best rival, as a share of all votes: from −1 to 1.

        SAMME.R's votes add up to 0, so its margins are leads in probability.
        """
        votes = self._total(self._encode(X))
        labels = known_labels(y, len(votes), None, self.classes_).astype(np.intp)
        if self.n_classes_ == 1:
            return np.ones(len(votes))
        if self.record_.vote == "real":
            votes = self._engine.vote_probabilities(votes)
        return self._engine.margins(votes, labels)

    def _staged_votes(self, matrix: Matrix) -> Iterator[Floats]:
        engine, votes = self._engine, np.zeros(1)
        # After a perfect learner the record has its kind of vote, and not that of the others.
        vote = self._vote() if self.estimator_weights_[-1] == inf else self.record_.vote
        for index, alpha in enumerate(self.estimator_weights_[:-1]):
            outputs = member_predictor(engine, self.record_, index).total(matrix)
            votes = votes + alpha * votes_of(engine, outputs, vote)
            yield votes.copy()
        yield self._total(matrix)

    def _template(self) -> Any:
        return DecisionTreeClassifier(max_depth=1) if self.estimator is None else self.estimator

    def _vote(self) -> Literal["soft", "hard", "real"]:
        return "hard" if self.algorithm == "SAMME" else "real"

    def _check_parameters(self) -> None:
        super()._check_parameters()
        if self.estimator is None:
            return
        name = type(self.estimator).__name__
        if not takes_weights(self.estimator):
            raise ValueError(f"AdaBoost needs sample_weight, which {name} does not take.")
        if self.algorithm == "SAMME.R" and not hasattr(self.estimator, "predict_proba"):
            raise ValueError(f"SAMME.R needs predict_proba, which {name} does not have.")

    def _round(
        self,
        member: Tree | Learner,
        plan: Plan,
        data: Dataset,
        weights: Floats,
        training: Training | None = None,
    ) -> Round:
        engine, rate, n_classes = self._engine, float(self.learning_rate), data.n_outputs
        if self.algorithm == "SAMME" and isinstance(member, Tree) and not plan.spreads:
            # Each node's class is found once, and not once for each row.
            classes = engine.winners(member.values).astype(np.float32)
            leaves = training.apply(member) if training else engine.apply(member, data.X)
            wrong = classes.take(leaves) != data.targets
            del leaves
            return engine.adaboost_round(wrong, weights, n_classes, rate)
        outputs = self._outputs(member, data.X)
        step = engine.adaboost_round(
            engine.winners(outputs) != data.targets, weights, n_classes, rate
        )
        error, alpha, _, _ = step
        if self.algorithm == "SAMME" or alpha in (0, inf):
            return step
        labels = data.targets.astype(np.intp)
        return error, rate, *engine.real_round(outputs, labels, weights, rate)


def _decision(votes: Floats) -> Floats:
    return votes[:, 1] - votes[:, 0] if votes.shape[1] == 2 else votes


@with_parameters
class AdaBoostRegressor(Regressor, AdaBoost):
    """Drucker's AdaBoost.R2: learners on weighted bootstraps, and their weighted median.

    The default learner is a tree of depth 3. `estimator_errors_`, `estimator_weights_` and
    `normalisers_` hold each round's mean loss ε, α = ½ ln((1 − ε)/ε), and Z.
    """

    loss: Shape = "linear"

    _sampling: ClassVar[Sampling | None] = Sampling(bootstrap=True)
    _own_parameters: ClassVar[dict[str, Parameter]] = {
        "loss": Parameter(
            one_of("linear", "square", "exponential"),
            "How a row's miss, as a share of the largest, becomes its loss.",
        )
    }

    def predict(self, X: Any) -> Floats:
        """The weighted median of the learners' predictions."""
        return self._median(self._predictions(self._encode(X)), self.record_.scales)

    def staged_predict(self, X: Any) -> Iterator[Floats]:
        """`predict` after each round."""
        predictions = self._predictions(self._encode(X))
        for size in range(1, predictions.shape[1]):
            yield self._median(predictions[:, :size], self.estimator_weights_[:size])
        yield self._median(predictions, self.record_.scales)

    def _median(self, predictions: Floats, votes: Any) -> Floats:
        if votes[0] == 0:  # A perfect learner has silenced those before it.
            return predictions[:, -1].copy()
        return self._engine.weighted_median(np.ascontiguousarray(predictions), np.array(votes))

    def _predictions(self, matrix: Matrix) -> Floats:
        """Each learner's prediction, rows by learners."""
        engine, record = self._engine, self.record_
        if record.learners:
            return np.hstack([learner.total(matrix) for learner in record.learners])
        side_by_side = record.derived(
            ("side by side", self.engine),
            lambda: engine.predictor(record.trees, n_groups=len(record.trees)),
        )
        return side_by_side.total(matrix, threads=self._threads)

    def _template(self) -> Any:
        return DecisionTreeRegressor(max_depth=3) if self.estimator is None else self.estimator

    def _round(
        self,
        member: Tree | Learner,
        plan: Plan,
        data: Dataset,
        weights: Floats,
        training: Training | None = None,
    ) -> Round:
        misses = data.targets - self._outputs(member, data.X)[:, 0]
        return self._engine.r2_round(misses, weights, self.loss, float(self.learning_rate))
