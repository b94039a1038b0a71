"""Targets: class labels as 0, 1, 2, …, or numbers."""

from typing import Any

import narwhals as nw
import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils.validation import column_or_1d

from plumbtree_accel.arrays import Floats, Indices

from .columns import GAP, Column, from_array, from_series

SMALLEST_TARGET, LARGEST_TARGET = 1e-100, 1e100
"""The range of the largest |y|, within which weighted squares neither overflow nor vanish."""
MAX_CLASSES = 10_000
HAS_GAPS = "Input y contains NaN or another missing value. Drop the rows that have no target."


def read_labels(y: Any, n_rows: int, rows: Indices | None) -> tuple[NDArray[Any], Floats]:
    """The sorted classes among these rows, and each row's position among them."""
    y = _vector(y, n_rows)
    if isinstance(y, np.ndarray) and y.dtype.kind in "biufMm":
        return _numbered(y if rows is None else y[rows])
    column = _column(y).take(rows)
    if column.kind == "number":
        _numbered(column.values)  # It refuses gaps and fractions.
        cells = np.asarray(y) if rows is None else np.asarray(y)[rows]
        if not -(2**63) <= int(cells.min()) <= int(cells.max()) < 2**63:
            raise ValueError("y holds a class number too large for int64. Turn y into text.")
        return _numbered(cells.astype(np.int64))  # Not from the floats, which may have rounded.
    if column.kind != "category":
        raise ValueError(f"Unknown label type: y holds a {column.kind}. Turn it into text.")
    if column.values.min() == GAP:
        raise ValueError(HAS_GAPS)
    seen = np.flatnonzero(np.bincount(column.values)).tolist()
    order = sorted(seen, key=column.labels.__getitem__)
    positions = np.zeros(len(column.labels))
    positions[order] = np.arange(len(order))
    labels = [column.labels[code] for code in order]
    as_objects = isinstance(labels[0], str) and not (
        isinstance(y, np.ndarray) and y.dtype != object
    )
    return np.array(labels, dtype=object if as_objects else None), positions.take(column.values)


def require_few_classes(n_classes: int) -> None:
    """Refuse a target of identifiers. Every node of a tree keeps a weight for every class."""
    if n_classes > MAX_CLASSES:
        raise ValueError(
            f"y has {n_classes:,} classes; the limit is {MAX_CLASSES:,}. If y is a quantity, use "
            "a regressor."
        )


def known_labels(y: Any, n_rows: int, rows: Indices | None, classes: NDArray[Any]) -> Floats:
    """Each row's position among classes that are already fixed."""
    found, codes = read_labels(y, n_rows, rows)
    positions = {label: float(k) for k, label in enumerate(classes.tolist())}
    for label in found.tolist():
        if label not in positions:
            raise ValueError(f"The class {label!r} is not among those that the model is fitted on.")
    return np.array([positions[label] for label in found.tolist()])[codes.astype(np.intp)]


def read_numbers(y: Any, n_rows: int, rows: Indices | None) -> Floats:
    """The targets of a regression."""
    column = _column(_vector(y, n_rows)).take(rows)
    values = column.values
    if column.kind == "category" and not any(isinstance(x, str) for x in column.labels):
        values = np.array([*column.labels, np.nan], dtype=np.float64)[values]
    elif column.kind != "number":
        found = f"text such as {column.labels[0]!r}" if column.labels else f"a {column.kind}"
        raise ValueError(f"A regressor needs numbers in y, but y holds {found}.")
    targets = np.require(values, np.float64, ["C", "A", "W"])
    largest = _largest(targets)
    if largest and not SMALLEST_TARGET <= largest <= LARGEST_TARGET:
        raise ValueError(
            f"The largest |y| is {largest:g}, outside {SMALLEST_TARGET:g} to {LARGEST_TARGET:g}. "
            "Rescale y."
        )
    return targets


def require_counts(targets: Floats) -> None:
    """Refuse targets that the Poisson deviance is not defined for."""
    if targets.min() < 0 or targets.max() == 0:
        raise ValueError("'poisson' needs a y with no negative value and some positive value.")


def _vector(y: Any, n_rows: int) -> Any:
    """A 1-D array, or a narwhals series of text, whose cells need not become Python objects."""
    if y is None:
        raise ValueError("This estimator requires y to be passed, but the target y is None.")
    if sparse.issparse(y):
        raise ValueError("y must be a dense vector, but it is sparse.")
    if not isinstance(y, np.ndarray):
        y = nw.from_native(y, allow_series=True, pass_through=True)
    if not isinstance(y, nw.Series) or y.dtype.is_numeric() or y.dtype.is_temporal():
        array = _array(y)
        if isinstance(y, list | tuple) and array.dtype.kind == "U":
            cells = np.array(y, dtype=object)  # NumPy turns a NaN among words into "nan".
            array = array if set(map(type, cells.flat)) <= {str, np.str_} else cells
        if (
            isinstance(y, list | tuple)
            and array.dtype.kind == "f"
            and np.abs(array).max(initial=0) >= 2**63
        ):
            array = np.array(y, dtype=object)  # NumPy rounds integers that fit no one type.
        if isinstance(y, np.ma.MaskedArray) and y.mask.any():
            raise ValueError(HAS_GAPS)
        y = array if array.ndim == 1 else column_or_1d(array, warn=True)
    if len(y) != n_rows:
        raise ValueError(
            f"X has {n_rows} rows but y has {len(y)}: inconsistent numbers of samples."
        )
    return y


def _array(y: Any) -> NDArray[Any]:
    try:
        array = np.asarray(y)
    except ValueError:
        raise ValueError("y must hold one value for each row, but it holds sequences.") from None
    if array.ndim == 0:
        hint = f" Pass the column itself, as frame[{y!r}]." if isinstance(y, str) else ""
        raise ValueError(f"y must hold one value for each row, but is a {type(y).__name__}.{hint}")
    return array


def _column(y: Any) -> Column:
    return from_series(y, "y") if isinstance(y, nw.Series) else from_array(y, "y")


def _largest(values: NDArray[Any]) -> float:
    largest = max(abs(float(values.min())), abs(float(values.max())))
    if np.isnan(largest):
        raise ValueError(HAS_GAPS)
    if np.isinf(largest):
        raise ValueError("Input y contains infinity.")
    return largest


def _numbered(y: NDArray[Any]) -> tuple[NDArray[Any], Floats]:
    if y.dtype.kind in "Mm":
        if np.isnat(y).any():
            raise ValueError(HAS_GAPS)
    else:
        largest = _largest(y)
        if y.dtype.kind == "f" and (y != np.floor(y)).any():
            raise ValueError(
                "Unknown label type: continuous. A classifier needs classes, but y holds "
                "fractions. Use a regressor, or turn y into text."
            )
        if largest <= len(y) and y.min() >= 0:  # Small integers are counted, not sorted.
            integers = y.astype(np.intp, copy=False)
            seen = np.bincount(integers) > 0
            return np.flatnonzero(seen).astype(y.dtype), np.cumsum(seen, dtype=np.float64).take(
                integers
            ) - 1
    classes = np.unique(y)
    return classes, np.searchsorted(classes, y).astype(np.float64)
