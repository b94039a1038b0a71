"""Row weights, and the rows that count."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from plumbtree_accel.arrays import Floats, Indices

SMALLEST_WEIGHT, LARGEST_WEIGHT = 1e-50, 1e50
"""The range of the largest weight, within which products of weights stay finite."""
NEGLIGIBLE = 1e-100
"""A weight under this share of the largest counts as 0."""
LIGHT = 0.05
"""A mean weight under this suggests weights that were scaled to add up to 1."""


def read_weights(given: Any, n_rows: int, name: str) -> tuple[Floats, Indices | None]:
    """The positive weights, and the rows that have them; None if all do."""
    if given is None:
        return np.ones(n_rows), None
    try:
        weights = np.array(given, dtype=np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise ValueError(f"{name} must hold numbers: {error}") from None
    if weights.ndim == 0:
        weights = np.full(n_rows, weights)
    if weights.shape != (n_rows,):
        raise ValueError(f"{name} has the shape {weights.shape}, but there are {n_rows} rows.")
    least, largest = weights.min(), weights.max()
    if not np.isfinite(least) or not np.isfinite(largest):
        raise ValueError(f"{name} contains NaN or infinity.")
    if least < 0:
        raise ValueError(f"{name} contains a negative weight, {least:g}.")
    if largest == 0:
        raise ValueError(f"{name} makes all weights zero; at least one must be non-zero.")
    if not SMALLEST_WEIGHT <= largest <= LARGEST_WEIGHT:
        raise ValueError(
            f"The largest weight under {name} is {largest:g}, outside {SMALLEST_WEIGHT:g} to "
            f"{LARGEST_WEIGHT:g}. Rescale the weights."
        )
    if least >= NEGLIGIBLE * largest:
        return weights, None
    rows = np.flatnonzero(weights >= NEGLIGIBLE * largest)
    return weights[rows], rows


def warn_if_light(weights: Floats, method: str) -> None:
    """For the methods whose limits and penalties are counted in weight."""
    if (mean := weights.mean()) < LIGHT:
        warnings.warn(
            f"The mean row weight is {mean:.3g}. {method} counts a weight of 1 as one row, so it "
            "will underfit. Unless that is meant, divide the weights by their mean.",
            stacklevel=2,
        )


def class_factors(class_weight: Mapping[Any, float], classes: NDArray[Any]) -> tuple[float, ...]:
    """The weight of each class in turn; 1 for one that is not named."""
    labels = classes.tolist()
    strangers = set(class_weight).difference(labels)
    # A fold may lack a class. A stranger beside an unnamed class is more likely a misspelling.
    if strangers and not set(labels) <= set(class_weight):
        raise ValueError(f"class_weight names {strangers.pop()!r}, which is not a class of y.")
    return tuple(float(class_weight.get(label, 1.0)) for label in labels)
