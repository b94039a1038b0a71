"""The tables that are learned, each as a raw frame and as an array of numbers."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd
from sklearn import datasets
from sklearn.model_selection import train_test_split

type Form = Literal["array", "frame"]
HELD_OUT = 0.2
SMALL_ROWS, SPLITS = 5000, 10


@dataclass(frozen=True, eq=False)
class Data:
    """The array has categories coded as numbers, and gaps filled with the column's median."""

    X: dict[Form, Any]
    y: Any
    X_held: dict[Form, Any]
    y_held: Any
    n_classes: int
    categories: list[str]
    weights: Any = None
    redrawn: tuple[Data, ...] = ()
    """A small table's other splits. One held-out fifth of it would judge quality by luck."""

    @property
    def is_sparse(self) -> bool:
        return not isinstance(self.X["array"], np.ndarray)


def any_table(data: Data) -> bool:
    return True


def has_classes(data: Data) -> bool:
    return data.n_classes > 0


def has_categories(data: Data) -> bool:
    return bool(data.categories)


def generated(rows: int) -> pd.DataFrame:
    X, y = datasets.make_classification(rows, 28, n_informative=14, flip_y=0.05, random_state=0)
    return pd.DataFrame(X).add_prefix("x").assign(target=y.astype(str))


def friedman(rows: int) -> pd.DataFrame:
    """Friedman's first problem, with one column cut into categories and gaps in another."""
    X, y = datasets.make_friedman1(rows // 4, noise=1, random_state=0)
    frame = pd.DataFrame(X).add_prefix("x").assign(target=y)
    return frame.assign(
        x3=(frame.x3 * 20).astype(int).astype(str), x4=frame.x4.mask(frame.x9 < 0.1)
    )


def digits(rows: int) -> pd.DataFrame:
    return datasets.load_digits(as_frame=True).frame.astype({"target": str}).head(rows)


def sources(folder: Path | None, rows: int) -> dict[str, Callable[[], pd.DataFrame]]:
    """The generated table, with the folder's Parquet files or else with two small tables."""
    if folder is None:
        return {make.__name__: partial(make, rows) for make in (generated, friedman, digits)}
    files = {path.stem: partial(pd.read_parquet, path) for path in sorted(folder.glob("*.parquet"))}
    return {"generated": partial(generated, rows), **files}


@lru_cache(maxsize=3)
def load(name: str, folder: Path | None, rows: int, cells: float) -> Data:
    frame = sources(folder, rows)[name]()
    return split(frame.head(int(min(len(frame), cells / (frame.shape[1] - 1)))))


def split(frame: pd.DataFrame) -> Data:
    """A target of text or booleans, or with two values, holds classes."""
    target = frame.pop("target")
    classes = not pd.api.types.is_numeric_dtype(target) or target.nunique() == 2
    y = pd.factorize(target, sort=True)[0] if classes else target.to_numpy(np.float64)

    categories = list(frame.select_dtypes(exclude="number"))
    frame = frame.astype(dict.fromkeys(categories, "category"))
    coded = frame.assign(**{name: frame[name].cat.codes for name in categories}).astype(np.float64)
    array = coded.fillna(coded.median()).fillna(0).to_numpy()

    def forms(chosen: Any) -> dict[Form, Any]:
        return {"array": np.ascontiguousarray(array[chosen]), "frame": frame.iloc[chosen]}

    def drawn(seed: int) -> Data:
        seen, held = train_test_split(
            np.arange(len(y)),
            test_size=HELD_OUT,
            random_state=seed,
            stratify=y if classes else None,
        )
        n_classes = int(y.max()) + 1 if classes else 0
        return Data(forms(seen), y[seen], forms(held), y[held], n_classes, categories)

    is_small = len(y) < SMALL_ROWS and len(y) > array.shape[1]
    return replace(drawn(0), redrawn=tuple(map(drawn, range(1, SPLITS if is_small else 1))))
