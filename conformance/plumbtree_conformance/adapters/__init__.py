"""Finding the implementation that a name stands for."""

from pkgutil import resolve_name
from types import SimpleNamespace

from ..operations import FORMULAS

BUILT_IN = {
    "reference": "engines:Reference",
    "accel": "engines:Accel",
    "sklearn": "scikit_learn:ScikitLearn",
    "xgboost": "xgboost:XGBoost",
    "lightgbm": "lightgbm:LightGBM",
}


def implementation_named(target: str) -> object:
    """A built-in adapter, or a `module:object` that is a class, an object or a single function."""
    found = resolve_name(f"{__name__}.{BUILT_IN[target]}" if target in BUILT_IN else target)
    if isinstance(found, type):
        found = found()
    elif callable(found) and (name := target.replace(":", ".").rpartition(".")[2]) in FORMULAS:
        found = SimpleNamespace(**{name: found})
    if not any(hasattr(found, operation) for operation in FORMULAS):
        raise ValueError(f"{target} offers none of the operations: {', '.join(FORMULAS)}.")
    return found
