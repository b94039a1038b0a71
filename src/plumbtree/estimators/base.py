"""What every estimator shares: checked parameters, a fit that is all or nothing, encoded input."""

from contextlib import AbstractContextManager
from dataclasses import dataclass, field, fields, replace
from inspect import cleandoc
from os import PathLike
from textwrap import fill
from typing import Any, ClassVar, Self, dataclass_transform

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.exceptions import NotFittedError

from plumbtree.engines import Engine, Predictor, Training, engine_named
from plumbtree.inputs.dataset import Dataset, first_dataset, later_dataset
from plumbtree.inputs.encoding import encode
from plumbtree.inputs.schema import Schema, target_name
from plumbtree.inputs.weights import class_factors
from plumbtree_accel.arrays import Floats, Matrix

from .parameters import PARAMETERS, Parameter
from .preparation import prepared, seed_of
from .record import Preparation, Record
from .threads import thread_count
from .voting import ensemble_predictor


@dataclass_transform(kw_only_default=True, eq_default=False, field_specifiers=(field,))
def with_parameters[Class: type](cls: Class) -> Class:
    """Make a class's annotated attributes its parameters, and list them in its docstring."""
    dataclass(kw_only=True, eq=False, repr=False)(cls)
    own = getattr(cls, "_own_parameters", {})
    table = {f.name: own.get(f.name) or PARAMETERS[f.name] for f in reversed(fields(cls))}
    entries = [
        f"{name} : {allowed.words}, default={getattr(cls, name)!r}\n"
        + fill(meaning, 88, initial_indent="    ", subsequent_indent="    ")
        for name, (allowed, meaning) in table.items()
    ]
    cls.__doc__ = "\n".join([cleandoc(cls.__doc__ or ""), "", "Parameters", "-" * 10, *entries])
    cls.parameters = table  # type: ignore[attr-defined]
    return cls


@dataclass(frozen=True)
class Job:
    """What one call of `fit` has to work with."""

    data: Dataset
    validation: Dataset | None
    preparation: Preparation
    earlier: Record | None
    """The model to add to, in a warm start."""

    def members(self, n_estimators: int) -> range:
        """The numbers of the members, or rounds, that are still to be fitted."""
        done = len(self.earlier.plans) // self.earlier.n_groups if self.earlier else 0
        if n_estimators < done:
            raise ValueError(
                f"n_estimators={n_estimators} is under the {done} already fitted, and "
                "warm_start=True only adds."
            )
        return range(done, n_estimators)


class Fitted:
    """The attributes that `fit` sets on every estimator. They are not parameters."""

    schema_: Schema
    record_: Record
    classes_: NDArray[Any]


@with_parameters
class Estimator(Fitted, BaseEstimator):  # type: ignore[misc]
    """The base of all the estimators."""

    categorical_features: Any = None
    random_state: Any = None
    n_jobs: int | None = None
    engine: str = "accel"

    parameters: ClassVar[dict[str, Parameter]]
    """The meaning and the allowed values of each parameter."""
    _own_parameters: ClassVar[dict[str, Parameter]] = {}
    _task: ClassVar[str | None] = None

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit the model. If that fails or is interrupted, a fitted model stays as it was.

        X is an array, nested lists, a sparse matrix, or a pandas, Polars or Arrow table, with
        text and gaps as they are. A row of weight 0 is as good as absent.
        """
        return self._fit(X, y, sample_weight)

    @property
    def n_features_in_(self) -> int:
        """The number of columns in training."""
        return self.schema_.n_features

    @property
    def n_outputs_(self) -> int:
        """Always 1: there is one target."""
        _ = self._record
        return 1

    @property
    def feature_names_in_(self) -> NDArray[np.object_]:
        """The columns' names, if the training table had any."""
        if self.schema_.names is None:
            raise AttributeError("The model was fitted on a table without column names.")
        return np.array(self.schema_.names, dtype=object)

    @property
    def is_categorical_(self) -> NDArray[np.bool_] | None:
        """Which columns were read as categories, or None if none was."""
        levels = list(self.schema_.levels)
        return np.isin(np.arange(self.n_features_in_), levels) if levels else None

    def shap_values(self, X: Any) -> Floats:
        """Each column's part in each row's raw output: rows by columns, and by outputs if several.

        A row's values and `expected_value_` add up to `predict_proba` for a tree or a bagged
        classifier, `decision_function` for a boosted one, `predict` for a regressor (its logarithm
        under Poisson boosting), and the mean path length for an isolation forest.
        """
        from .attribution import shap_values

        return shap_values(self, X)

    @property
    def expected_value_(self) -> Floats | float:
        """The raw output when no column is known, from which `shap_values` count."""
        from .attribution import expected_value

        return expected_value(self)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the fitted model to a file that `plumbtree.load` reads without running code.

        The write is atomic. A model that holds another library's estimator, or a function or a
        loss of your own, raises TypeError: pickle those.
        """
        from plumbtree.storage.files import save

        save(self, path)

    def __setstate__(self, state: dict[str, Any]) -> None:
        from plumbtree.storage.checks import check_model

        super().__setstate__(state)
        if self.__sklearn_is_fitted__():
            check_model(self)

    def __sklearn_is_fitted__(self) -> bool:
        return "record_" in vars(self)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags

    def _learn(self, job: Job) -> Record:
        """Grow the model, and set any attributes that are particular to it."""
        raise NotImplementedError

    def _class_weight(self) -> Any:
        return getattr(self, "class_weight", None)

    def _validation_fraction(self) -> float | None:
        """The share of rows to split off, unless a validation set is given."""
        return None

    def _check_parameters(self) -> None:
        for name, (allowed, _) in self.parameters.items():
            allowed.require(getattr(self, name), name, type(self).__name__)

    def _fit(self, X: Any, y: Any, sample_weight: Any, held: tuple[Any, ...] = ()) -> Self:
        self._check_parameters()
        is_warm = getattr(self, "warm_start", False) and self.__sklearn_is_fitted__()
        if is_warm:
            data, seed = self._dataset(X, y, sample_weight), self.record_.seed
        else:
            data = first_dataset(X, y, sample_weight, self._task, self.categorical_features)
            seed = seed_of(self.random_state)
        # The work is done on a draft, whose state replaces ours in one assignment at the end.
        draft = object.__new__(type(self))
        draft.__dict__.update((k, v) for k, v in vars(self).items() if is_warm or k[-1] != "_")
        draft.schema_ = replace(data.schema, target=target_name(y) or data.schema.target)
        if data.classes is not None:
            draft.classes_ = data.classes
        draft.record_ = draft._learn(draft._job(data, seed, held))
        self.__dict__ = draft.__dict__
        return self

    def _job(self, data: Dataset, seed: int, held: tuple[Any, ...]) -> Job:
        class_weight = self._class_weight()
        if class_weight is not None and class_weight != "balanced":
            class_weight = class_factors(class_weight, self.classes_)
        is_given = any(part is not None for part in held)
        fraction = None if is_given else self._validation_fraction()
        steps = Preparation(seed=seed, class_weight=class_weight, validation_fraction=fraction)
        training, validation = prepared(self._engine, data, steps)
        if is_given:
            validation = self._validation_set(data, steps, *held)
        return Job(training, validation, steps, vars(self).get("record_"))

    def _validation_set(self, data: Dataset, steps: Preparation, *held: Any) -> Dataset:
        """A given validation set, whose classes are weighed as those of the training set are."""
        if held[0] is None or held[1] is None:
            raise ValueError("A validation set needs X_val and y_val together.")
        if steps.class_weight == "balanced":
            totals = np.bincount(data.targets.astype(np.intp), data.weights)
            steps = replace(steps, class_weight=tuple(totals.mean() / totals))
        try:
            return prepared(self._engine, self._dataset(*held), steps)[0]
        except ValueError as error:
            cause = str(error).replace("sample_weight", "sample_weight_val")
            raise ValueError(f"In the validation set (X_val, y_val): {cause}") from None

    def _dataset(self, X: Any, y: Any, sample_weight: Any) -> Dataset:
        classes = vars(self).get("classes_")
        return later_dataset(X, y, sample_weight, self._task, self.schema_, classes)

    @property
    def _engine(self) -> Engine:
        if not PARAMETERS["engine"].allowed.admits(self.engine):
            self._check_parameters()
        return engine_named(self.engine)

    @property
    def _threads(self) -> int:
        return thread_count(self.n_jobs)

    @property
    def _record(self) -> Record:
        """`record_`, or scikit-learn's error for a model that has none."""
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")
        return self.record_

    def _training(self, data: Dataset, max_bins: int | None) -> AbstractContextManager[Training]:
        n_levels, threads = data.schema.n_levels, self._threads
        return self._engine.training(
            data.X, n_levels, max_bins=max_bins, weights=data.weights, threads=threads
        )

    def _encode(self, X: Any) -> Matrix:
        _ = self._record
        return encode(self.schema_, X, type(self).__name__)

    def _total(self, matrix: Matrix, start: Floats | None = None) -> Floats:
        """start + Σ_t scale_t · vote(member t)."""
        record = self.record_
        predictor: Predictor = record.derived(
            self.engine, lambda: ensemble_predictor(self._engine, record)
        )
        return predictor.total(matrix, start, threads=self._threads)


@with_parameters
class Validated(Estimator):
    """An estimator that can use a validation set."""

    validation_fraction: float = 0.1

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        X_val: Any = None,
        y_val: Any = None,
        sample_weight_val: Any = None,
    ) -> Self:
        """Fit the model. If that fails or is interrupted, a fitted model stays as it was.

        X is an array, nested lists, a sparse matrix, or a pandas, Polars or Arrow table, with
        text and gaps as they are. A row of weight 0 is as good as absent. Pruning and early
        stopping use `X_val` and `y_val`, or else split off `validation_fraction` of the rows.
        """
        return self._fit(X, y, sample_weight, (X_val, y_val, sample_weight_val))


class Classifier(ClassifierMixin):  # type: ignore[misc]
    """Classes from `predict_proba`."""

    _task: ClassVar[str | None] = "classifier"

    @property
    def n_classes_(self) -> int:
        """The number of classes."""
        return len(self.classes_)

    def predict(self, X: Any) -> NDArray[Any]:
        """The most probable class of each row; the first of those that tie."""
        return self._best_classes(self.predict_proba(X))

    def predict_log_proba(self, X: Any) -> Floats:
        """The logarithm of `predict_proba`."""
        with np.errstate(divide="ignore"):
            logarithms: Floats = np.log(self.predict_proba(X))
        return logarithms

    def _best_classes(self, scores: Floats) -> NDArray[Any]:
        classes: NDArray[Any] = self.classes_.take(self._engine.winners(scores))
        return classes


class Regressor(RegressorMixin):  # type: ignore[misc]
    """An estimator of numbers."""

    _task: ClassVar[str | None] = "regressor"


def training_data(
    model: Estimator, X: Any, y: Any = None, sample_weight: Any = None
) -> tuple[Dataset, Dataset | None]:
    """What a model's fit made of these arguments: the rows it grew on, and any it split off.

    Each has the encoded matrix, the targets and the effective weights, as the engine saw them.
    """
    steps = model._record.preparation
    return prepared(model._engine, model._dataset(X, y, sample_weight), steps)


def shares(values: Floats) -> Floats:
    """The values, scaled to add up to 1. All zeros stay zeros."""
    total = values.sum()
    return values / total if total else values
