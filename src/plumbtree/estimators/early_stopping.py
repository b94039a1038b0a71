"""When the validation losses so far say that boosting should end."""

from collections.abc import Sequence


def has_stalled(losses: Sequence[float], patience: int, tol: float) -> bool:
    """scikit-learn's rule: the last loss beats none of the `patience` before it by `tol`."""
    return len(losses) > patience and losses[-1] + tol >= max(losses[-1 - patience : -1])


def is_past_best(losses: Sequence[float], patience: int, tol: float) -> bool:
    """Whether none of the last `patience` losses beats the best before them by `tol`."""
    return len(losses) > patience and min(losses[-patience:]) + tol >= min(losses[:-patience])
