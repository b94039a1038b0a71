"""The parameters that shape one tree, and the `Rules` that they come to."""

from dataclasses import replace
from math import ceil, isqrt
from typing import Any

from plumbtree.engines import Engine
from plumbtree.inputs.dataset import Dataset
from plumbtree.inputs.targets import require_counts
from plumbtree_accel.tree import Tree
from plumbtree_reference.rules import Penalty, Rules

from .allowed import is_integer
from .base import with_parameters
from .record import Plan


def count_of(amount: Any, total: int) -> int:
    """A number as it is, or a share of the total, rounded down but at least 1. None is all."""
    if amount is None:
        return total
    return int(amount) if is_integer(amount) else max(int(amount * total), 1)


def least_rows(amount: Any, n_rows: int) -> int:
    """A number of rows as it is, or a share of them, rounded up."""
    return int(amount) if is_integer(amount) else ceil(amount * n_rows)


def optional(limit: Any) -> int | None:
    """A limit as a Python integer, though a grid search may hand over NumPy's."""
    return None if limit is None else int(limit)


def features_per_node(max_features: Any, n_features: int) -> int | None:
    """How many columns a node draws; None if it takes them all in order."""
    if max_features is None:
        return None
    named = {"sqrt": isqrt(n_features), "log2": max(n_features.bit_length() - 1, 1)}
    return min(named.get(max_features) or count_of(max_features, n_features), n_features)


def cost_pruned(engine: Engine, tree: Tree, plan: Plan) -> Tree:
    """The tree after the plan's cost-complexity pruning, if it has any."""
    return engine.prune_by_cost_complexity(tree, plan.ccp_alpha) if plan.ccp_alpha else tree


@with_parameters
class Growth:
    """The limits that every kind of tree has."""

    ccp_alpha: float = 0.0
    max_features: int | float | str | None = None
    min_impurity_decrease: float = 0.0
    min_impurity_split: float = 0.0
    min_samples_leaf: int | float = 1
    max_depth: int | None = None

    def _rules(self, data: Dataset, n_features: int) -> Rules:
        """The rules for a tree that may use `n_features` of the columns."""
        return Rules(
            n_classes=data.n_outputs,
            max_features=features_per_node(self.max_features, n_features),
            max_depth=optional(self.max_depth),
            min_samples_split=max(
                least_rows(getattr(self, "min_samples_split", 2), data.n_rows), 2
            ),
            min_samples_leaf=least_rows(self.min_samples_leaf, data.n_rows),
            min_impurity_split=float(self.min_impurity_split),
            min_impurity_decrease=float(self.min_impurity_decrease),
        )

    def _tree_plan(self, data: Dataset, n_features: int | None = None) -> Plan:
        rules = self._rules(data, n_features or data.schema.n_features)
        max_bins = getattr(self, "max_bins", None) if rules.splitter == "best" else None
        return Plan(rules=rules, max_bins=optional(max_bins), ccp_alpha=float(self.ccp_alpha))


@with_parameters
class CartGrowth(Growth):
    """The limits of a binary tree."""

    max_bins: int | None = None
    category_penalty: float = 1.0
    categorical_split: str = "subset"
    max_leaf_nodes: int | None = None
    min_weight_fraction_leaf: float = 0.0
    min_samples_split: int | float = 2

    def _rules(self, data: Dataset, n_features: int) -> Rules:
        criterion = getattr(self, "criterion", "squared_error")
        if criterion == "poisson":
            require_counts(data.targets)
        choices: dict[str, Any] = {
            "criterion": "entropy" if criterion == "log_loss" else criterion,
            "splitter": getattr(self, "splitter", "best"),
            "categorical_split": self.categorical_split,
            "penalty": Penalty(category_penalty=float(self.category_penalty)),
        }
        return replace(
            super()._rules(data, n_features),
            max_leaf_nodes=optional(self.max_leaf_nodes),
            min_weight_fraction_leaf=float(self.min_weight_fraction_leaf),
            **choices,
        )
