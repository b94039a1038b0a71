"""Version 1 of `model.json`. Files in use depend on every name here: add, but never rename.

These records mirror some of the library's own on purpose. Those may change; `models.py` then
translates, and the files stay as they are.
"""

from typing import Annotated, Any, Literal

import numpy as np
from msgspec import Meta, Struct

FORMAT, VERSION = "plumbtree", 1

Count = Annotated[int, Meta(ge=1)]
Size = Annotated[int, Meta(ge=1, lt=2**31)]
Amount = Annotated[float, Meta(ge=0)]
Share = Annotated[float, Meta(ge=0, le=1)]


class Part(Struct, forbid_unknown_fields=True):
    """A JSON object with exactly these keys."""


class Column(Part):
    name: str | None
    kind: Literal["number", "category", "time", "duration", "empty"]
    levels: tuple[str | bool | int | float, ...] | None
    had_gaps: bool
    unit: str = ""


class Penalty(Part):
    reg_lambda: Amount
    reg_alpha: Amount
    gamma: Amount
    min_child_weight: Amount
    category_smoothing: Amount
    category_penalty: Amount
    max_step: Amount


class Rules(Part):
    algorithm: Literal["cart", "id3", "c45", "c45_textbook"]
    criterion: Literal[
        "gini",
        "entropy",
        "misclassification",
        "squared_error",
        "absolute_error",
        "poisson",
        "newton",
        "isolation",
    ]
    n_classes: Size
    splitter: Literal["best", "random"]
    categorical_split: Literal["subset", "one_vs_rest"]
    max_features: Count | None
    max_depth: Annotated[int, Meta(ge=0)] | None
    max_leaf_nodes: Count | None
    depth_wise: bool
    min_samples_split: Count
    min_samples_leaf: Count
    min_weight_fraction_leaf: Share
    min_impurity_split: Amount
    min_impurity_decrease: Amount
    confidence: Share | None
    subtree_raising: bool
    penalty: Penalty


class Sampling(Part):
    n_rows: Size | None
    bootstrap: bool
    balance_classes: bool
    n_features: Size | None
    bootstrap_features: bool


class Boosting(Part):
    loss: str
    alpha: Share | None
    learning_rate: Amount


class Population(Part):
    n_rows: Size
    rows: Any
    weights: Any


class Plan(Part):
    """How a run of consecutive members was grown."""

    n_members: Size
    rules: Rules | None
    sampling: Sampling | None
    boosting: Boosting | None
    max_bins: Count | None
    ccp_alpha: Amount
    pruning: Literal["pre", "post"] | None
    population: Population | None


class Trees(Part):
    """Each array holds one tree after another. Indices count from the start of their own tree."""

    node_counts: np.ndarray
    level_counts: np.ndarray
    threshold: np.ndarray
    feature: np.ndarray
    first_child: np.ndarray
    n_children: np.ndarray
    missing: np.ndarray
    first_level: np.ndarray
    n_levels: np.ndarray
    levels: np.ndarray
    values: np.ndarray
    weight: np.ndarray
    impurity: np.ndarray
    n_rows: np.ndarray


class Member(Part):
    """A member that is an estimator of its own."""

    model: Any
    features: Any
    n_classes: Size | None
    by_probability: bool


class Fit(Part):
    columns: list[Column]
    target: str | None
    seed: int
    class_weight: tuple[Amount, ...] | Literal["balanced"] | None
    validation_fraction: Share | None
    plans: list[Plan]
    trees: Trees | None
    members: list[Member]
    scales: tuple[Amount, ...] | None
    vote: Literal["soft", "hard", "real"]
    n_groups: Size
    start: Any
    start_member: Member | None
    attributes: dict[str, Any]
    target_unit: str = ""


class Model(Part):
    estimator: str
    parameters: dict[str, Any]
    fit: Fit | None
