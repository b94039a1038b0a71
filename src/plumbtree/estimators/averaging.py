"""What bagging and forests share: members on random samples, their mean, and out-of-bag scores."""

from collections.abc import Generator
from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from plumbtree.engines import engine_named
from plumbtree.inputs.dataset import Dataset
from plumbtree_accel.arrays import Floats, Indices
from plumbtree_accel.tree import Tree

from . import bags
from .base import Classifier, Job, Regressor, training_data, with_parameters
from .cluster import chosen_cluster
from .ensemble import Ensemble
from .growth import cost_pruned, count_of
from .progress import progress
from .record import Plan, Record
from .trees import importances_of


def sample_size(amount: Any, total: int, with_replacement: bool, name: str) -> int:
    """How many of `total` rows or columns each member draws."""
    size = count_of(amount, total)
    if size > total and not with_replacement:
        raise ValueError(f"{name}={amount} is more than the {total} that there are to draw from.")
    return size


@with_parameters
class Sampled(Ensemble):
    """An ensemble whose members are fitted apart, each on a sample of its own."""

    verbose: int = 0
    warm_start: bool = False

    @property
    def estimators_samples_(self) -> list[Indices]:
        """The rows that each member drew, in ascending order. They are drawn afresh each time."""
        return list(bags.drawn_rows(self._engine, self._record))

    @property
    def estimators_features_(self) -> list[Indices]:
        """The columns that each member drew."""
        return list(bags.drawn_features(self._engine, self._record, self.n_features_in_))

    def _extended(self, job: Job, plan: Plan, trees: Any = (), learners: Any = ()) -> Record:
        """The earlier members, if any, and these."""
        earlier = job.earlier or Record(preparation=job.preparation, plans=())
        if (earlier.trees and learners) or (earlier.learners and trees):
            raise ValueError("A warm start cannot change the kind of base estimator.")
        plan = replace(plan, population=bags.population_of(job.data))
        return Record(
            preparation=job.preparation,
            plans=earlier.plans + (plan,) * (len(trees) + len(learners)),
            trees=(*earlier.trees, *trees),
            learners=(*earlier.learners, *learners),
            vote=getattr(self, "voting", "soft"),
        )

    def _mean(self, X: Any) -> Floats:
        totals = self._total(self._encode(X))
        totals /= len(self)
        return totals


@with_parameters
class Averaged(Sampled):
    """A supervised ensemble that answers with its members' mean."""

    oob_score: Any = False
    max_samples: int | float | None = None
    bootstrap: bool = True

    @property
    def feature_importances_(self) -> Floats:
        """The mean of the members' shares of the fall in weighted impurity."""
        return importances_of(self)

    def oob_permutation_importance(self, X: Any, y: Any, sample_weight: Any = None) -> Floats:
        """How much a member's out-of-bag error rises when a column is shuffled, on average.

        Pass the rows that `fit` was given, in order. The error is the share of wrong classes, or
        the mean squared error. Unlike `feature_importances_`, it favours no column of many values.
        """
        data, _ = training_data(self, X, y, sample_weight)
        return bags.permutation_importances(self._engine, self.record_, data, self._threads)

    def _bagged(self, job: Job) -> Record:
        raise NotImplementedError

    def _score_out_of_bag(self, data: Dataset, outputs: Floats, covered: Indices) -> float:
        """Keep the out-of-bag outputs, and score the rows that have any."""
        raise NotImplementedError

    def _learn(self, job: Job) -> Record:
        if self.oob_score and not self.bootstrap:
            raise ValueError("oob_score needs bootstrap=True.")
        for stale in ("oob_score_", "oob_prediction_", "oob_decision_function_"):
            self.__dict__.pop(stale, None)
        record = self._bagged(job)
        if self.oob_score:
            outputs = bags.out_of_bag_outputs(self._engine, record, job.data, self._threads)
            covered = np.flatnonzero(~np.isnan(outputs[:, 0]))
            self.oob_score_ = self._score_out_of_bag(job.data, outputs, covered)
        return record

    def _forest(self, job: Job, plan: Plan, members: range) -> list[Tree]:
        grow = partial(_grown, self.engine, job.data, plan, job.preparation.seed)
        cluster = chosen_cluster(self.n_jobs)
        trees = cluster.members(grow, members) if cluster else grow(members, self._threads)
        with closing(trees):  # So that an interrupt stops the threads at once.
            return list(progress(trees, len(members), self.verbose, "tree"))


def _grown(
    engine_name: str, data: Dataset, plan: Plan, seed: int, members: range, threads: int
) -> Generator[Tree]:
    assert plan.rules
    assert plan.sampling
    engine = engine_named(engine_name)
    # A worker's arrays may be read-only.
    targets, weights = (np.require(v, requirements="W") for v in (data.targets, data.weights))
    with engine.training(
        data.X, data.schema.n_levels, max_bins=plan.max_bins, weights=weights, threads=threads
    ) as training:
        for tree in training.forest(targets, weights, plan.rules, plan.sampling, seed, members):
            yield cost_pruned(engine, tree, plan)


@with_parameters
class AveragedClassifier(Classifier, Averaged):
    """Members vote."""

    voting: str = "soft"

    def predict_proba(self, X: Any) -> Floats:
        """The members' mean probability of each class; under hard voting, its share of votes."""
        shares = self._mean(X)
        return np.minimum(shares, 1.0, out=shares)

    def _score_out_of_bag(self, data: Dataset, outputs: Floats, covered: Indices) -> float:
        from sklearn.metrics import accuracy_score

        self.oob_decision_function_ = data.aligned(np.minimum(outputs, 1.0))
        if not len(covered):
            return np.nan
        metric = self.oob_score if callable(self.oob_score) else accuracy_score
        labels = self.classes_[data.targets[covered].astype(np.intp)]
        return float(metric(labels, self._best_classes(outputs[covered])))


class AveragedRegressor(Regressor, Averaged):
    """Members' numbers are averaged."""

    def predict(self, X: Any) -> Floats:
        """The mean of the members' predictions."""
        return self._mean(X)[:, 0]

    def _score_out_of_bag(self, data: Dataset, outputs: Floats, covered: Indices) -> float:
        from sklearn.metrics import r2_score

        self.oob_prediction_ = data.aligned(outputs[:, 0])
        metric = self.oob_score if callable(self.oob_score) else r2_score
        return float(metric(data.targets[covered], outputs[covered, 0])) if len(covered) else np.nan
