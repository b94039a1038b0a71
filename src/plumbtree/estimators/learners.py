"""Any scikit-learn estimator as a member of an ensemble."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import clone
from sklearn.utils import get_tags
from sklearn.utils.validation import has_fit_parameter

from plumbtree.inputs.dataset import Dataset
from plumbtree.inputs.sources import column_of, rows_of
from plumbtree.inputs.weights import class_factors
from plumbtree_accel.arrays import Floats, Indices, Matrix

from .base import Estimator, with_parameters
from .ensemble import Ensemble
from .voting import one_hot

DENSE_LEVELS = 256
"""With more levels than this in all, indicator columns are sparse."""


@dataclass(frozen=True, eq=False)
class Learner:
    """A fitted estimator that reads the encoded matrix and answers as a tree does."""

    estimator: Any
    features: Indices | None
    """Its columns; None for all."""
    n_levels: dict[int, int]
    """Those of its columns that it sees as indicators, one for each level."""
    n_classes: int | None
    by_probability: bool

    def total(
        self, X: Matrix, start: Floats | None = None, rows: Indices | None = None, threads: int = 1
    ) -> Floats:
        """Its probability of each of the ensemble's classes, or its number, added to `start`."""
        table = _table(rows_of(X, rows), self.features, self.n_levels)
        if self.n_classes is None:
            outputs = np.array(self.estimator.predict(table), dtype=np.float64).reshape(-1, 1)
        elif self.by_probability:
            outputs = np.zeros((table.shape[0], self.n_classes))
            outputs[:, self.estimator.classes_] = self.estimator.predict_proba(table)
        else:
            outputs = one_hot(self.estimator.predict(table).astype(np.intp), self.n_classes)
        return outputs if start is None else start + outputs

    def importances(self, n_features: int) -> Floats:
        """Its `feature_importances_` by the ensemble's columns."""
        features = np.arange(n_features) if self.features is None else self.features
        coded = features[list(self.n_levels)]
        owners = [
            np.delete(features, list(self.n_levels)),
            np.repeat(coded, np.array(list(self.n_levels.values()), dtype=np.intp)),
        ]
        values = self.estimator.feature_importances_
        return np.bincount(np.concatenate(owners), values, n_features).astype(np.float64)


@with_parameters
class OverEstimator(Ensemble):
    """An ensemble of clones of one estimator."""

    estimator: Any = field(default=None, kw_only=False)

    def __sklearn_tags__(self) -> Any:
        return with_input_tags(super().__sklearn_tags__(), self.estimator)

    @property
    def estimator_(self) -> Any:
        """The estimator that the members are clones of."""
        _ = self._record
        return self._template()

    def _template(self) -> Any:
        """`estimator`, or the default tree."""
        raise NotImplementedError


def takes_weights(template: Any) -> bool:
    """Whether an estimator's `fit` has `sample_weight`."""
    return bool(has_fit_parameter(template, "sample_weight"))


def fit_learner(
    template: Any,
    data: Dataset,
    weights: Floats,
    key: int,
    *,
    features: Indices | None = None,
    are_counts: bool = False,
    by_probability: bool = False,
) -> Learner:
    """Fit a clone on the rows of positive weight. Counts can stand as repeated rows."""
    rows = np.flatnonzero(weights)
    options = {}
    if takes_weights(template):
        options["sample_weight"] = weights[rows]
    elif are_counts:
        rows = np.repeat(rows, weights[rows].astype(np.intp))
    elif np.ptp(weights[rows]):
        raise ValueError(f"{type(template).__name__} takes no sample_weight, which this fit needs.")
    targets = data.targets[rows] if data.classes is None else data.targets[rows].astype(np.intp)

    estimator = clone(template)
    if data.classes is not None and not np.ptp(targets) and not isinstance(template, Estimator):
        from sklearn.dummy import DummyClassifier

        estimator = DummyClassifier()  # Many classifiers refuse a sample with one class.
    estimator.set_params(**seeds_for(estimator, key), **_coded_class_weights(estimator, data))

    columns = range(data.schema.n_features) if features is None else features.tolist()
    levels = data.schema.levels
    n_levels = {place: len(levels[j]) for place, j in enumerate(columns) if j in levels}
    if isinstance(estimator, Estimator):
        estimator.categorical_features, n_levels = list(n_levels), {}
    estimator.fit(_table(data.X[rows], features, n_levels), targets, **options)
    n_classes = None if data.classes is None else len(data.classes)
    by_probability = by_probability and hasattr(estimator, "predict_proba")
    return Learner(estimator, features, n_levels, n_classes, by_probability)


def check_template(template: Any, task: str | None, name: str = "estimator") -> None:
    """Refuse a base estimator that does not suit its ensemble."""
    if get_tags(template).estimator_type != task:
        raise ValueError(f"The {name!r} parameter must be a {task}. Got {template!r} instead.")
    if isinstance(template, Estimator):
        template._check_parameters()
        if template.categorical_features is not None:
            raise ValueError(f"Set categorical_features on the ensemble, not on its {name}.")


def with_input_tags(tags: Any, template: Any) -> Any:
    """An ensemble takes gaps and sparse input only if its base estimator does."""
    if hasattr(template, "__sklearn_tags__"):
        inputs = get_tags(template).input_tags
        tags.input_tags.allow_nan, tags.input_tags.sparse = inputs.allow_nan, inputs.sparse
    return tags


def seeds_for(estimator: Any, key: int) -> dict[str, int]:
    """Parameters that seed an estimator, and any inside it, from a member's key."""
    return dict.fromkeys(_parameters_named(estimator, "random_state"), key % 2**31)


def _coded_class_weights(estimator: Any, data: Dataset) -> dict[str, dict[int, float]]:
    """Parameters that restate class weights by the codes that a member sees in place of labels."""
    return {
        name: dict(enumerate(class_factors(value, data.classes)))
        for name, value in _parameters_named(estimator, "class_weight").items()
        if isinstance(value, dict) and data.classes is not None
    }


def _parameters_named(estimator: Any, name: str) -> dict[str, Any]:
    return {k: v for k, v in estimator.get_params().items() if k.rpartition("__")[2] == name}


def _table(X: Matrix, features: Indices | None, n_levels: dict[int, int]) -> Matrix:
    """The numeric columns, then an indicator for each level. A gap sets no indicator."""
    X = X if features is None else X[:, features]
    if not n_levels:
        return X
    blocks = [X[:, np.delete(np.arange(X.shape[1]), list(n_levels))].astype(np.float64)]
    for feature, size in n_levels.items():
        codes = column_of(X, feature)
        rows = np.flatnonzero(~np.isnan(codes))
        cells = rows.astype(np.int32), codes[rows].astype(np.int32)
        blocks.append(sparse.csr_array((np.ones(len(rows)), cells), shape=(len(codes), size)))
    if sparse.issparse(X) or sum(n_levels.values()) > DENSE_LEVELS:
        return sparse.hstack(blocks, format="csr")
    return np.hstack([blocks[0], *(block.toarray() for block in blocks[1:])])
