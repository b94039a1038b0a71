"""Each parameter's meaning and allowed values, stated once for both checks and docstrings."""

from collections.abc import Mapping
from math import inf
from typing import NamedTuple

import numpy as np

from .allowed import (
    ESTIMATOR,
    FLAG,
    NONE,
    SHARE,
    Allowed,
    integer,
    is_integer,
    number,
    one_of,
)


class Parameter(NamedTuple):
    """What a parameter may be, and what it does."""

    allowed: Allowed
    meaning: str


CLASS_WEIGHTS = Allowed(
    "a dict from class to a weight of at least 0",
    lambda x: isinstance(x, Mapping) and all(map(number(0).admits, x.values())),
)
GENERATOR = Allowed(
    "a NumPy RandomState or Generator",
    lambda x: isinstance(x, np.random.RandomState | np.random.Generator),
)
COLUMNS = Allowed(
    "a list of names, positions or flags",
    lambda x: not isinstance(x, str) and hasattr(x, "__iter__") and hasattr(x, "__len__"),
)

CLASS_CRITERION = Parameter(
    one_of("gini", "entropy", "log_loss", "misclassification"),
    "The impurity that splits lower. 'log_loss' is another name for 'entropy', in bits.",
)
NUMBER_CRITERION = Parameter(
    one_of("squared_error", "absolute_error", "poisson"),
    "The error that splits lower. Leaves hold the median under 'absolute_error', else the mean.",
)
MEMBER_FEATURES = Parameter(integer(1) | SHARE, "The number or share of columns for each member.")

PARAMETERS = {
    "engine": Parameter(
        one_of("accel", "reference"),
        "The compiled engine, or the slow and readable one. Both give the same model.",
    ),
    "n_jobs": Parameter(
        NONE | Allowed("an integer other than 0", lambda x: is_integer(x) and x != 0),
        "Threads. None is every core that the process may use, or one inside a joblib worker. "
        "The model does not depend on it.",
    ),
    "random_state": Parameter(
        NONE | integer(0, 2**64 - 1) | GENERATOR, "The seed of every draw, or where to draw it."
    ),
    "categorical_features": Parameter(
        NONE | COLUMNS,
        "Columns whose numbers are labels. Text, boolean and categorical columns need no mention.",
    ),
    "verbose": Parameter(FLAG | integer(0), "Show a progress bar on standard error."),
    # One tree
    "splitter": Parameter(
        one_of("best", "random"), "Try every split of a column, or one drawn at random."
    ),
    "categorical_split": Parameter(
        one_of("subset", "one_vs_rest"), "Part a category's levels in any two sets, or one off."
    ),
    "max_depth": Parameter(NONE | integer(1), "The most splits between the root and a leaf."),
    "max_leaf_nodes": Parameter(NONE | integer(2), "The most leaves in a tree."),
    "min_samples_split": Parameter(
        integer(2) | SHARE, "The least number or share of rows in a node that is split."
    ),
    "min_samples_leaf": Parameter(
        integer(1) | SHARE, "The least number or share of rows in a leaf."
    ),
    "min_weight_fraction_leaf": Parameter(
        number(0, 0.5, "[]"), "The least share of all the weight in a leaf."
    ),
    "min_impurity_split": Parameter(number(0), "A node with no more impurity than this is a leaf."),
    "min_impurity_decrease": Parameter(
        number(0), "The least fall in impurity for a split, weighted by the node's share of rows."
    ),
    "max_features": Parameter(
        NONE | integer(1) | SHARE | one_of("sqrt", "log2"),
        "The number or share of columns drawn at each node; the first drawn wins a tie. None is "
        "all, which only forests and bagging then draw.",
    ),
    "max_bins": Parameter(
        NONE | integer(2),
        "Merge each numeric column into this many bins. None searches exactly. The random "
        "splitter never bins.",
    ),
    "class_weight": Parameter(
        NONE | one_of("balanced") | CLASS_WEIGHTS,
        "A factor on each class's row weights. 'balanced' gives all classes the same total.",
    ),
    "ccp_alpha": Parameter(number(0), "The price of a leaf in cost-complexity pruning; 0 is none."),
    "pruning": Parameter(
        NONE | one_of("pre", "post"),
        "Prune on a validation set: keep only splits that help, from the top down ('pre'), or "
        "cut subtrees that harm, from the bottom up ('post').",
    ),
    "validation_fraction": Parameter(
        number(0, 1, "()"), "The share of rows split off when validation is on and X_val is absent."
    ),
    "rule": Parameter(
        one_of("j48", "textbook"),
        "C4.5 as shipped, which is Weka's J48, or the bare rule of the best gain ratio.",
    ),
    "confidence": Parameter(
        NONE | number(0, 0.5, "(]"), "CF of pessimistic pruning: less prunes more, None not at all."
    ),
    "subtree_raising": Parameter(FLAG, "Let pruning put a node's largest branch in its place."),
    # Bagging
    "estimator": Parameter(NONE | ESTIMATOR, "The base learner. None is a decision tree."),
    "n_estimators": Parameter(integer(1), "The number of members, or the most rounds of boosting."),
    "bootstrap": Parameter(
        FLAG, "Draw each member's rows with replacement, with the row weights as chances."
    ),
    "bootstrap_features": Parameter(FLAG, "Draw each member's columns with replacement."),
    "max_samples": Parameter(
        NONE | integer(1) | SHARE, "The number or share of rows drawn for each member. None is all."
    ),
    "oob_score": Parameter(
        FLAG | Allowed("a function of (y, predictions)", callable),
        "Score each row by the members that did not see it: accuracy, R², or this function.",
    ),
    "voting": Parameter(
        one_of("soft", "hard"), "Average the members' probabilities, or count their best classes."
    ),
    "warm_start": Parameter(FLAG, "Keep the fitted members and add more, up to n_estimators."),
    "contamination": Parameter(
        one_of("auto") | number(0, 0.5, "(]"),
        "The share of training rows to call outliers. 'auto' cuts at an anomaly score of ½.",
    ),
    # Boosting
    "learning_rate": Parameter(number(0, inf, "()"), "The factor that shrinks each round's step."),
    "algorithm": Parameter(
        one_of("SAMME", "SAMME.R"), "Learners vote with their classes, or their probabilities."
    ),
    "subsample": Parameter(number(0, 1, "(]"), "The share of rows drawn for each round."),
    "alpha": Parameter(number(0, 1, "()"), "The quantile of the 'quantile' and 'huber' losses."),
    "init": Parameter(
        NONE | one_of("zero") | number(-1e100, 1e100, "[]") | ESTIMATOR,
        "F_0: the best constant (None), a given raw score, or another estimator's predictions.",
    ),
    "n_iter_no_change": Parameter(
        NONE | integer(1),
        "Stop when the validation loss has not fallen in this many rounds. None never stops early.",
    ),
    "tol": Parameter(number(0), "The least fall in validation loss that counts."),
    "reg_lambda": Parameter(
        number(0) | NONE,
        "λ, the penalty on the square of each leaf's value. None is 1, or for K > 2 classes "
        "(2/K)² but at least 0.01.",
    ),
    "reg_alpha": Parameter(number(0), "α, the penalty on the size of each leaf's value."),
    "gamma": Parameter(number(0), "γ, the gain that a split must reach to be kept."),
    "min_child_weight": Parameter(number(0), "The least sum of second derivatives in a leaf."),
    "category_smoothing": Parameter(
        number(0), "Added to λ while a category's splits are ranked, so rare levels fit less noise."
    ),
    "category_penalty": Parameter(
        number(0),
        "A subset of levels pays this many times the gain that noise alone would bring. Outside "
        "Newton boosting, only in a column of over 10 levels; 0 is the textbook rule.",
    ),
    "colsample_bytree": Parameter(number(0, 1, "(]"), "The share of columns drawn for each tree."),
    "colsample_bynode": Parameter(
        number(0, 1, "(]"), "The share of a tree's columns drawn at each node."
    ),
    "grow_policy": Parameter(
        one_of("leafwise", "depthwise"), "Spend max_leaf_nodes on the best gain first, or by level."
    ),
    "track_train_score": Parameter(FLAG, "Keep each round's training loss, at some cost in time."),
}
