"""Finding the implementation that a name stands for."""

from inspect import signature
from pathlib import Path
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
    found = _imported(target)
    if isinstance(found, type):
        try:
            signature(found).bind()
        except TypeError as error:
            raise ValueError(f"{target} takes arguments. Name an object made from it.") from error
        found = found()
    elif callable(found) and (name := target.replace(":", ".").rpartition(".")[2]) in FORMULAS:
        found = SimpleNamespace(**{name: found})
    if not any(hasattr(found, operation) for operation in FORMULAS):
        raise ValueError(
            f"{target} offers none of the operations. "
            f"A function must have one of their names: {', '.join(FORMULAS)}."
        )
    return found


def _imported(target: str) -> object:
    if target in BUILT_IN:
        return resolve_name(f"{__name__}.{BUILT_IN[target]}")
    if (path := Path(target.rpartition(":")[0] or target)).suffix == ".py":
        raise ValueError(f"Name a module, not a file: {path.stem}, run from the file's folder.")
    try:
        return resolve_name(target)
    except ModuleNotFoundError as error:
        if error.name != target:
            raise
        raise ValueError(f"{error}. The built-in targets are {', '.join(BUILT_IN)}.") from error
