"""The settings that decide which model comes out. Both engines take these same records."""

from dataclasses import dataclass
from math import inf
from typing import Literal

type Algorithm = Literal["cart", "id3", "c45", "c45_textbook"]
type CriterionName = Literal[
    "gini",
    "entropy",
    "misclassification",
    "squared_error",
    "absolute_error",
    "poisson",
    "newton",
    "isolation",
]


@dataclass(frozen=True, kw_only=True)
class Penalty:
    """The regularisation of a second-order tree. Other CART trees read only `category_penalty`."""

    reg_lambda: float = 0.0
    """λ, on the square of each leaf's value."""
    reg_alpha: float = 0.0
    """α, on the size of each leaf's value."""
    gamma: float = 0.0
    """γ, the gain that a split must reach to be kept."""
    min_child_weight: float = 0.0
    """The least sum of Hessians in a child."""
    category_smoothing: float = 0.0
    """Added to λ while the splits of a categorical column are ranked."""
    category_penalty: float = 0.0
    """A subset of levels is charged this many times the gain that noise alone would bring."""
    max_step: float = inf
    """A leaf's value is held to this size. It changes no split."""


@dataclass(frozen=True, kw_only=True)
class Rules:
    """How one tree is grown. The limits have scikit-learn's names and meanings."""

    algorithm: Algorithm = "cart"
    criterion: CriterionName = "gini"
    n_classes: int = 2
    """Read by the criteria for classes only. ID3 and C4.5 need the criterion "entropy"."""
    splitter: Literal["best", "random"] = "best"
    categorical_split: Literal["subset", "one_vs_rest"] = "subset"
    max_features: int | None = None

    max_depth: int | None = None
    max_leaf_nodes: int | None = None
    depth_wise: bool = False
    """Spend `max_leaf_nodes` level by level, and not on the best gain first."""
    min_samples_split: int = 2
    min_samples_leaf: int = 1
    min_weight_fraction_leaf: float = 0.0
    min_impurity_split: float = 0.0
    """A node whose impurity is at or under this floor is a leaf."""
    min_impurity_decrease: float = 0.0
    """The floor on a split's gain, weighted by the node's share of all the rows."""

    confidence: float | None = None
    """C4.5's CF. None leaves out pessimistic pruning."""
    subtree_raising: bool = True
    penalty: Penalty = Penalty()


@dataclass(frozen=True, kw_only=True)
class Sampling:
    """Which rows and columns one member of an ensemble sees. None means as many as there are."""

    n_rows: int | None = None
    bootstrap: bool = False
    balance_classes: bool = False
    """Give each class the same total weight in every member's sample."""
    n_features: int | None = None
    bootstrap_features: bool = False
