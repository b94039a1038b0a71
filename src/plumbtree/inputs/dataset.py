"""Encoded rows with their targets and weights."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from plumbtree_accel.arrays import Floats, Indices, Matrix

from .encoding import encode_rows, learn
from .schema import Schema
from .sources import source_of
from .targets import known_labels, read_labels, read_numbers, require_few_classes
from .weights import read_weights


@dataclass(frozen=True, eq=False)
class Dataset:
    """What an engine trains on. Every weight is positive."""

    schema: Schema
    classes: NDArray[Any] | None
    X: Matrix
    targets: Floats
    weights: Floats
    rows: Indices | None
    """Each row's position in the caller's table; None if no row was left out."""
    n_given: int
    """The number of rows in the caller's table."""

    @property
    def n_rows(self) -> int:
        """The number of rows that count."""
        return len(self.weights)

    @property
    def n_outputs(self) -> int:
        """The number of classes, or 1."""
        return 1 if self.classes is None else len(self.classes)

    def take(self, rows: Indices) -> Dataset:
        """Some of the rows."""
        parts = self.X[rows], self.targets[rows], self.weights[rows]
        given = rows if self.rows is None else self.rows[rows]
        return Dataset(self.schema, self.classes, *parts, given, self.n_given)

    def aligned(self, values: Floats) -> Floats:
        """Values for these rows, laid out as the caller's rows are, with NaN for the others."""
        if self.rows is None:
            return values
        spread = np.full((self.n_given, *values.shape[1:]), np.nan)
        spread[self.rows] = values
        return spread


def first_dataset(
    X: Any, y: Any, sample_weight: Any, task: str | None, categorical_features: Any
) -> Dataset:
    """Training data, whose rows of positive weight fix the schema and the classes."""
    source = source_of(X)
    weights, rows = read_weights(sample_weight, source.n_rows, "sample_weight")
    schema, matrix = learn(source, rows, categorical_features)
    classes, targets = None, np.zeros(len(weights))
    if task == "classifier":
        classes, targets = read_labels(y, source.n_rows, rows)
        require_few_classes(len(classes))
    elif task == "regressor":
        targets = read_numbers(y, source.n_rows, rows)
    return Dataset(schema, classes, matrix, targets, weights, rows, source.n_rows)


def later_dataset(
    X: Any,
    y: Any,
    sample_weight: Any,
    task: str | None,
    schema: Schema,
    classes: NDArray[Any] | None,
) -> Dataset:
    """Data under a schema and classes that are already fixed."""
    source = source_of(X)
    weights, rows = read_weights(sample_weight, source.n_rows, "sample_weight")
    matrix = encode_rows(schema, source, rows, "the model")
    targets = np.zeros(len(weights))
    if classes is not None:
        targets = known_labels(y, source.n_rows, rows, classes)
    elif task == "regressor":
        targets = read_numbers(y, source.n_rows, rows)
    return Dataset(schema, classes, matrix, targets, weights, rows, source.n_rows)
