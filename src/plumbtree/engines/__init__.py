"""The two engines behind one interface. The estimators are written once, over it."""

from . import reference
from .interface import Booster, Engine, Predictor, Training

__all__ = ["Booster", "Engine", "Predictor", "Training", "engine_named"]


def engine_named(name: str) -> Engine:
    """The engine "accel" or "reference"."""
    if name == "reference":
        return reference
    import plumbtree_accel

    return plumbtree_accel
