"""What differs between libraries, as plain data. The readers hold what cannot be a number."""

from dataclasses import dataclass
from math import isclose, log


@dataclass(frozen=True)
class Conventions:
    """How closely a library's models follow the reference's rules."""

    library: str
    tolerance: float
    """Relative to the size of the sums at a node."""
    term_error: float = 1e-9
    """The relative rounding in each row's term, which stays when a leaf's terms cancel."""
    cancellation: float = 0.0
    """Of the parent's uncentred sums, for a library that subtracts one child from them."""
    same_ties: bool = False
    """It breaks ties and draws columns as the reference does."""
    midpoints: float | None = None
    """Thresholds are midpoints within the node, to this relative error."""
    counts_rows: bool = True
    """The least size of a leaf is met by true counts of rows."""
    own_subsets: bool = False
    """It tries only some subsets of a category's levels, by rules of its own."""


SINGLE = 2.0**-22
"""Four roundings of a float32. These libraries keep g and h so, and add them up as doubles."""

PLUMBTREE = Conventions("plumbtree", 1e-9, same_ties=True, midpoints=0.0)
SCIKIT_LEARN = Conventions("scikit-learn", 1e-9, cancellation=1e-12, midpoints=1e-15)
SCIKIT_HISTOGRAM = Conventions("scikit-learn", 1e-6, SINGLE, own_subsets=True)
XGBOOST_HIST = Conventions("XGBoost", 2e-5, SINGLE, own_subsets=True)
XGBOOST_EXACT = Conventions("XGBoost", 2e-5, SINGLE, midpoints=2e-7)
LIGHTGBM = Conventions("LightGBM", 1e-5, SINGLE, counts_rows=False, own_subsets=True)

FORMULAS = {
    "structure": "every node but the root has one parent, and tests a column of the table",
    "routing": "a split sends rows the same way in prediction as in training",
    "members": "as many members as were asked for, unless boosting stopped",
    "start": "F₀ = argmin_c Σ w·L(y, c)",
    "count": "the rows that reach the node",
    "weight": "Σ w, or H = Σ w·h in a second-order tree",
    "impurity": "the criterion on the node's rows",
    "value": "class shares, mean or median; the loss's step γ; or −T(G)/(H + λ)",
    "gain": "the node's cost less its children's",
    "split": "no admissible split gains more",
    "cut": "no other cut of the same column gains more",
    "threshold": "midway between neighbouring values, or one of the library's cuts",
    "limits": "a split keeps to the limits on depth, leaves, rows, weight and gain",
    "stop": "a leaf has no split that the rules would make",
    "pruning": "the tree that growing and then pruning leaves",
    "learner": "the estimator that fitting on the member's rows gives",
    "error": "ε = Σ w·loss / Σ w",
    "alpha": "α = ν·½ (ln((1 − ε)/ε) + ln(K − 1)); scikit-learn has no ½",
    "normaliser": "Z = Σ w·exp(−α·y·h(x))",
    "vote": "the member's weight in the model's answer",
    "model": "the whole model",
}
"""Every check, in the order of the report."""


def explanation(check: str, ratio: float, rate: float, n_classes: int) -> str | None:
    """The convention, if any, under which found / expected would come to this ratio."""
    share = (n_classes - 1) / max(n_classes, 1)
    table = [
        ("alpha", 2, "α without the factor ½"),
        ("alpha", 0.5, "α with a further factor ½"),
        ("gain", 0.5, "a gain with the factor ½ of XGBoost's paper"),
        ("impurity", log(2), "entropy in nats, not bits"),
        ("impurity", 0.5, "half the impurity"),
        ("value", rate, "leaves with the learning rate applied once more"),
        ("value", 1 / (rate or 1), "leaves without the learning rate"),
        ("value", -1, "a step along the gradient, not against it"),
        ("value", 0.5, "scores that are half the log-odds, or a Hessian of 2p(1 − p)"),
        ("value", 1 / (share or 1), "leaves without Friedman's factor (K − 1)/K"),
    ]
    fits = (
        words
        for name, factor, words in table
        if name == check and factor != 1 and isclose(ratio, factor, rel_tol=1e-5)
    )
    return next(fits, None)
