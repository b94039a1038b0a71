"""Re-derives a fitted model from its training data: one checker, and a reader for each library."""

from collections.abc import Mapping
from contextlib import closing
from importlib import import_module
from typing import Any, Literal

from .audit import Audit, CannotReplay
from .report import Finding, Report, Tally

__all__ = ["Finding", "Report", "Tally", "verify"]

READERS = {"plumbtree": "own", "xgboost": "xgb", "lightgbm": "lgbm", "sklearn": "scikit"}


def verify(
    model: Any,
    X: Any,
    y: Any = None,
    sample_weight: Any = None,
    *,
    engine: Literal["accel", "reference"] | None = None,
    settings: Mapping[str, Any] | None = None,
) -> Report:
    """Replay a model's training on the data that it was fitted to, node by node.

    The model is plumbtree's, scikit-learn's, XGBoost's or LightGBM's. By default accel replays
    every node, and the reference judges a plumbtree model at as many as it can in a few seconds.
    `engine` leaves it all to one of them. `settings` gives the training parameters of an XGBoost
    model that was loaded from a file, which does not keep them.

    >>> import plumbtree as pt
    >>> X, y = [[1], [2], [4], [5]], [10, 10, 20, 30]
    >>> model = pt.DecisionTreeRegressor().fit(X, y)
    >>> pt.verify(model, X, y).ok, pt.verify(model, X, [10, 11, 20, 30]).ok
    (True, False)
    """
    if engine not in (None, "accel", "reference"):
        raise ValueError(f"engine must be 'accel', 'reference' or None. Got {engine!r} instead.")
    homes = (cls.__module__.partition(".")[0] for cls in type(model).__mro__)
    library = next((home for home in homes if home in READERS), "sklearn")
    if settings is not None and library != "xgboost":
        raise ValueError("settings is for XGBoost models. The others keep their own.")
    reader = import_module(f".{READERS[library]}", __name__)
    with closing(Audit(type(model).__name__, engine)) as audit:
        try:
            reader.read(audit, model, X, y, sample_weight, **(settings or {}))
        except CannotReplay as reason:
            audit.unverifiable("model", 1, str(reason))
        return audit.report()
