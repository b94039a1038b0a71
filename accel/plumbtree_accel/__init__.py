"""The fast engine: the reference's algorithms as Cython kernels under thin NumPy drivers.

It takes types and constants from the reference, and never a computation. It trusts its input:
call it through the estimators in `plumbtree`.
"""

from .adaboost import (
    adaboost_round,
    margins,
    r2_round,
    real_round,
    real_votes,
    vote_probabilities,
    weighted_median,
)
from .averages import winners
from .boosting import initial_scores, mean_loss, response
from .growing import training
from .isolation import anomaly_scores, isolation_forest
from .kernels.draws import shuffled
from .prediction import apply, decision_path, predictor
from .pruning import cost_complexity_path, prune_by_cost_complexity, prune_on_validation
from .replay import descent
from .sampling import balanced, draw_features, draw_rows
from .shapley import explainer

__all__ = [
    "adaboost_round",
    "anomaly_scores",
    "apply",
    "balanced",
    "cost_complexity_path",
    "decision_path",
    "descent",
    "draw_features",
    "draw_rows",
    "explainer",
    "initial_scores",
    "isolation_forest",
    "margins",
    "mean_loss",
    "predictor",
    "prune_by_cost_complexity",
    "prune_on_validation",
    "r2_round",
    "real_round",
    "real_votes",
    "response",
    "shuffled",
    "training",
    "vote_probabilities",
    "weighted_median",
    "winners",
]
