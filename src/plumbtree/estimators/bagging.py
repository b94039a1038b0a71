"""Bagging over any estimator."""

from dataclasses import field, replace
from functools import partial
from typing import Any, ClassVar

from sklearn.base import clone
from sklearn.utils.parallel import Parallel, delayed

from plumbtree.engines import engine_named
from plumbtree.inputs.dataset import Dataset
from plumbtree_reference.bagging import member_key
from plumbtree_reference.rules import Sampling

from .averaging import Averaged, AveragedClassifier, AveragedRegressor, sample_size
from .base import Estimator, Job, with_parameters
from .cluster import chosen_cluster
from .learners import Learner, OverEstimator, check_template, fit_learner
from .parameters import MEMBER_FEATURES, Parameter
from .progress import progress
from .record import Plan, Record
from .trees import DecisionTreeClassifier, DecisionTreeRegressor, SingleTree, grows_in_engine


@with_parameters
class Bagging(Averaged, OverEstimator):
    """Clones of one estimator, each fitted on random rows and columns."""

    n_estimators: int = field(default=10, kw_only=False)
    bootstrap_features: bool = False
    max_features: int | float = 1.0

    _own_parameters: ClassVar[dict[str, Parameter]] = {"max_features": MEMBER_FEATURES}

    def _template(self) -> Any:
        default = DecisionTreeClassifier if self._task == "classifier" else DecisionTreeRegressor
        template = default() if self.estimator is None else self.estimator
        if isinstance(template, SingleTree) and template.max_features is None:
            # Each node draws its columns' order, or all the members would break their ties alike.
            return clone(template).set_params(max_features=1.0)
        return template

    def _bagged(self, job: Job) -> Record:
        data, template, members = job.data, self._template(), job.members(self.n_estimators)
        check_template(template, self._task)
        width = data.schema.n_features
        sampling = Sampling(
            n_rows=sample_size(self.max_samples, data.n_rows, self.bootstrap, "max_samples"),
            bootstrap=bool(self.bootstrap),
            n_features=sample_size(
                self.max_features, width, self.bootstrap_features, "max_features"
            ),
            bootstrap_features=bool(self.bootstrap_features),
        )
        if grows_in_engine(template):
            plan = replace(template._tree_plan(data, sampling.n_features), sampling=sampling)
            return self._extended(job, plan, trees=self._forest(job, plan, members))
        seed = job.preparation.seed
        fit = partial(_member, template, data, sampling, self.engine, seed)
        if cluster := chosen_cluster(self.n_jobs):
            fitted = cluster.members(lambda numbers, _: map(fit, numbers), members)
        else:
            # Processes for other libraries: some keep one generator, which threads would share.
            prefer = "threads" if isinstance(template, Estimator) else None
            run = Parallel(self._threads, prefer=prefer, return_as="generator")
            fitted = run(map(delayed(fit), members))
        learners = list(progress(fitted, len(members), self.verbose, "member"))
        return self._extended(job, Plan(sampling=sampling), learners=learners)


def _member(
    template: Any, data: Dataset, sampling: Sampling, engine: str, seed: int, index: int
) -> Learner:
    draws, key = engine_named(engine), member_key(seed, index)
    return fit_learner(
        template,
        data,
        draws.draw_rows(data.weights.copy(), sampling, key),  # A worker's copy may be read-only.
        key,
        features=draws.draw_features(data.schema.n_features, sampling, key),
        are_counts=sampling.bootstrap,
        by_probability=True,
    )


@with_parameters
class BaggingClassifier(AveragedClassifier, Bagging):
    """The vote of classifiers fitted on random samples.

    plumbtree's own trees are grown by the engine, as a forest's are. Another library's estimator
    sees each category as indicator columns, and votes with its class if it has no probabilities.
    """


@with_parameters
class BaggingRegressor(AveragedRegressor, Bagging):
    """The mean of regressors fitted on random samples.

    plumbtree's own trees are grown by the engine, as a forest's are. Another library's estimator
    sees each category as indicator columns.
    """
