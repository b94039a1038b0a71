"""From encoded rows to those that a fit grows on: class weights, and a validation set."""

from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from plumbtree.engines import Engine
from plumbtree.inputs.dataset import Dataset
from plumbtree.inputs.weights import read_weights
from plumbtree_reference.draws import Purpose, derive

from .record import Preparation


def seed_of(random_state: Any) -> int:
    """An integer is the seed itself. None, a RandomState or a Generator draws one."""
    if isinstance(random_state, int | np.integer):
        return int(random_state)
    if isinstance(random_state, np.random.Generator):
        return int(random_state.integers(2**63))
    return int(check_random_state(random_state).randint(2**63, dtype=np.uint64))


def prepared(engine: Engine, data: Dataset, steps: Preparation) -> tuple[Dataset, Dataset | None]:
    """The rows to grow on, under their effective weights, and those split off for validation."""
    if steps.class_weight is not None:
        if steps.class_weight == "balanced":
            weights = engine.balanced(data.targets, data.weights)
        else:
            weights = data.weights * np.take(steps.class_weight, data.targets.astype(np.intp))
        weights, rows = read_weights(weights, data.n_rows, "class_weight")
        data = replace(data if rows is None else data.take(rows), weights=weights)
    if steps.validation_fraction is None:
        return data, None
    return _held_out(engine, data, steps.validation_fraction, derive(steps.seed, Purpose.SHUFFLE))


def _held_out(engine: Engine, data: Dataset, fraction: float, key: int) -> tuple[Dataset, Dataset]:
    """Hold out rows evenly spaced along a shuffle grouped by class. Each class keeps its first."""
    order = engine.shuffled(np.arange(data.n_rows), key)
    if data.classes is None:
        spare = order[1:]
    else:
        order = order[np.argsort(data.targets[order], kind="stable")]
        spare = order[1:][np.diff(data.targets[order]) == 0]
    size = min(max(round(fraction * data.n_rows), 1), len(spare))
    if size == 0:
        raise ValueError(
            f"No validation set can be split off {data.n_rows} sample(s): every class must keep "
            "a row for training. Pass X_val and y_val."
        )
    held = np.zeros(data.n_rows, dtype=bool)
    held[spare[(2 * np.arange(size) + 1) * len(spare) // (2 * size)]] = True
    return data.take(np.flatnonzero(~held)), data.take(np.flatnonzero(held))
