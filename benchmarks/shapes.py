"""Generated tables of shapes that the usual tables lack."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn import datasets
from tables import Data, split


def classes(rows: int, columns: int, n_classes: int = 2) -> pd.DataFrame:
    informative = min(columns, 12)
    X, y = datasets.make_classification(
        rows,
        columns,
        n_informative=informative,
        n_redundant=0,
        n_classes=n_classes,
        random_state=1,
    )
    return pd.DataFrame(X).add_prefix("x").assign(target=y.astype(str))


def numbers(rows: int, columns: int) -> pd.DataFrame:
    X, y = datasets.make_friedman1(rows, columns, noise=1, random_state=1)
    return pd.DataFrame(X).add_prefix("x").assign(target=y)


def converted(data: Data, convert: Callable[[Any], Any]) -> Data:
    arrays = ({"array": convert(X["array"])} for X in (data.X, data.X_held))
    return replace(data, X=next(arrays), X_held=next(arrays))


def weighted() -> Data:
    data = split(classes(30_000, 20))
    return replace(data, weights=np.random.default_rng(0).lognormal(size=len(data.y)))


def words() -> Data:
    """Counts of words whose frequencies fall off as in text; about 1% are not zero."""
    rng = np.random.default_rng(0)
    counts = rng.poisson(10 / np.arange(10, 3010), (10_000, 3000)).astype(np.float32)
    lead = counts @ rng.normal(size=3000)
    frame = pd.DataFrame(counts).assign(target=lead > np.median(lead))
    return converted(split(frame), sparse.csr_matrix)


def levels() -> Data:
    """Three categories of 200 levels, and a fifth of the numbers missing."""
    frame, rng = numbers(50_000, 10), np.random.default_rng(0)
    coded = {name: (frame[name] * 200).astype(int).astype(str) for name in ("x0", "x3", "x5")}
    gappy = {name: frame[name].mask(rng.random(len(frame)) < 0.2) for name in ("x1", "x4", "x6")}
    return split(frame.assign(**coded, **gappy))


def in_order() -> Data:
    """Every column rises with the row's number."""
    data = split(numbers(40_000, 10))
    order = np.argsort(data.X["array"][:, 3])
    return replace(converted(data, lambda X: np.sort(X, axis=0)), y=data.y[order])


SHAPES: dict[str, Callable[[], Data]] = {
    "200x5": lambda: split(classes(250, 5)),
    "800x5000": lambda: split(classes(1000, 5000)),
    "400000x5": lambda: split(classes(500_000, 5)),
    "100_classes": lambda: split(classes(12_500, 16, 100)),
    "float32": lambda: converted(split(numbers(25_000, 20)), np.float32),
    "weights": weighted,
    "sparse": words,
    "levels_gaps": levels,
    "sorted": in_order,
    "constant": lambda: split(classes(30_000, 5).assign(**{f"c{j}": 1.0 for j in range(45)})),
}


@lru_cache(maxsize=1)
def load_shape(name: str) -> Data:
    return SHAPES[name]()
