"""A fit done again on the caller's rows, which shows whether they are the rows it had."""

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any

import numpy as np

from plumbtree.engines import Engine, Training
from plumbtree.engines.linked import linked
from plumbtree.engines.reference import rows_of
from plumbtree.estimators.growth import cost_pruned
from plumbtree.estimators.record import Plan
from plumbtree.estimators.trees import members_of
from plumbtree.exports.text import export_text
from plumbtree.exports.wording import Wording, shown
from plumbtree.inputs.dataset import Dataset
from plumbtree.pictures.cards import counted
from plumbtree.pictures.tree import plot_tree
from plumbtree_accel.arrays import Floats
from plumbtree_accel.tree import Tree
from plumbtree_reference.binning import binned
from plumbtree_reference.rules import Rules
from plumbtree_reference.search import Search
from plumbtree_reference.table import Example, Sample, Table
from plumbtree_reference.ties import first_best
from plumbtree_reference.tree import Node

from .document import Block, Cell, Figure, Note

MOST_ROWS = 20
"""The rows of a table."""
DRAWN_DEPTH, DRAWN_LEAVES = 4, 16
AGREEMENT = 1e-9


class WrongDataError(ValueError):
    """The rows given are not those that the model was fitted on."""

    def __init__(self, evidence: str) -> None:
        super().__init__(
            f"These are not the data that the model was fitted on: {evidence}. Pass the X, y and "
            "sample_weight that fit was given, with the rows in the same order. To follow a new "
            "row through the model, set row."
        )


@dataclass(frozen=True)
class Fit:
    """A fitted model, its training rows, and how much of it to write out."""

    model: Any
    data: Dataset
    held: Dataset | None
    training: Training
    max_depth: int
    max_rounds: int
    exact: bool
    """Whether thresholds are printed in full."""

    @property
    def engine(self) -> Engine:
        """The model's engine."""
        engine: Engine = self.model._engine
        return engine

    @property
    def listed(self) -> list[int]:
        """The training rows that tables show: all of a few, or some from all along many."""
        n = self.data.n_rows
        size = n if n <= MOST_ROWS else MOST_ROWS // 2
        return [i * n // size for i in range(size)]

    def position(self, i: int) -> int:
        """A training row's place in the caller's table."""
        return i if self.data.rows is None else int(self.data.rows[i])

    def target(self, y: float) -> Cell:
        """A class by its name, or a number."""
        return float(y) if self.data.classes is None else shown(self.data.classes[int(y)])

    def row_cells(self, i: int) -> list[Cell]:
        """What a table of training rows begins with: the row's number and its target."""
        return [self.position(i), self.target(self.data.targets[i])]

    def rows_cut(self) -> list[Block]:
        """A note, if a table of training rows lacks some."""
        size, n = len(self.listed), self.data.n_rows
        return [Note(f"Shown: {size} of {n:,} rows, evenly spaced.")] * (size < n)


def cut_note(n_shown: int, total: int, things: str, option: str = "") -> list[Block]:
    """A note, if only the first few of some things are shown."""
    more = f" Raise {option} to see more." if option else ""
    return [Note(f"Shown: the first {n_shown} of {total:,} {things}.{more}")] * (n_shown < total)


def is_tied(shares: Sequence[float]) -> bool:
    """Whether the leading class leads only by coming first."""
    return first_best(shares) != len(shares) - 1 - first_best(shares[::-1])


def trace_of(model: Any, tree: Tree) -> float:
    """The size up to which a boosted tree's value is only the rounding of its residuals."""
    if not isinstance(start := model.record_.start, np.ndarray):
        return 0.0
    spread = 1.0 if hasattr(model, "classes_") else abs(tree.impurity[0]) ** 0.5
    return 1e-14 * float(max(np.abs(start).max(), np.abs(tree.values).max(), spread))


def as_estimator(model: Any, tree: Tree, plan: Plan) -> Any:
    """A tree as an estimator with the model's names, for the exports and pictures."""
    if (traces := (tree.values != 0) & (np.abs(tree.values) <= trace_of(model, tree))).any():
        tree = replace(tree, values=np.where(traces, 0.0, tree.values))
    holder = copy(model)
    holder.record_ = replace(model.record_, trees=(tree,), plans=(plan,))
    return members_of(holder)[0]


def figure(fit: Fit, tree: Tree, plan: Plan, depth: int = DRAWN_DEPTH) -> Figure:
    """The top of a tree, with its nodes' numbers."""
    member = as_estimator(fit.model, tree, plan)
    depth = max(min(depth, DRAWN_DEPTH), 1)
    depths = tree.depths
    while (
        depth > 1 and np.sum((depths == depth) | (tree.is_leaf & (depths < depth))) > DRAWN_LEAVES
    ):
        depth -= 1
    lines = export_text(member, max_depth=depth - 1, exact=fit.exact).splitlines()
    if rest := lines[10 * MOST_ROWS :]:
        lines[10 * MOST_ROWS :] = [f"… and {counted(len(rest), 'more line')}"]
    return Figure(
        plot_tree(member, max_depth=depth, node_ids=True, exact=fit.exact), "\n".join(lines)
    )


@dataclass(frozen=True, eq=False)
class Growing:
    """What one tree grew from. A second-order tree's targets are r/h, under the weights w·h."""

    fit: Fit
    plan: Plan
    tree: Tree
    """The tree in the model."""
    targets: Floats
    weights: Floats
    key: int
    features: list[int]
    hessians: Floats | None = None
    before_gamma: Tree | None = None

    @property
    def rules(self) -> Rules:
        """The plan's rules."""
        assert self.plan.rules
        return self.plan.rules

    @cached_property
    def words(self) -> Wording:
        """The user's names."""
        return Wording(as_estimator(self.fit.model, self.tree, self.plan), exact=self.fit.exact)

    @cached_property
    def search(self) -> Search:
        """The same setting for the reference. Only a small table can afford it."""
        data = self.fit.data
        table = Table(rows_of(data.X), data.schema.n_levels)
        if self.plan.max_bins:
            table = binned(table, self.plan.max_bins, data.weights.tolist())
        return Search(table, self.rules, self.root)

    @cached_property
    def root(self) -> Sample:
        """The rows as the fit saw them, without their columns."""
        h = np.ones(len(self.weights)) if self.hessians is None else self.hessians
        columns = (self.targets * h).tolist(), (self.weights / h).tolist(), h.tolist()
        return [Example((), y, w, hessian) for y, w, hessian in zip(*columns, strict=True) if w]

    def grow(self, rules: Rules) -> Tree:
        """The tree that these rules give."""
        return self.fit.training.tree(self.targets, self.weights, rules, self.key, self.features)

    @cached_property
    def regrown(self) -> Tree:
        """The tree after C4.5's own pruning, and before any other."""
        return self.grow(self.rules)

    @cached_property
    def unpruned(self) -> Tree:
        """The tree as it grew."""
        rules, plan = self.rules, self.plan
        if self.before_gamma:
            return self.before_gamma
        if rules.confidence is not None:
            return self.grow(replace(rules, confidence=None))
        return self.regrown if plan.ccp_alpha or plan.pruning else self.tree

    @cached_property
    def cost_pruned(self) -> Tree:
        """The tree before any pruning on a validation set."""
        return cost_pruned(self.fit.engine, self.regrown, self.plan)

    @cached_property
    def nodes_of(self) -> Callable[[Tree], list[Node]]:
        """A tree as the reference's nodes: the same ones each time."""
        return cache(linked)

    def check(self, name: str) -> None:
        """Refuse rows that do not give the model's tree."""
        require_same(self.tree, self.cost_pruned, name, may_be_pruned=self.plan.pruning is not None)


def require_same(own: Tree, again: Tree, name: str, may_be_pruned: bool = False) -> None:
    """Refuse a tree grown again that differs from the model's in a split, a weight or a value."""
    if own.n_node_samples[0] != again.n_node_samples[0]:
        had, have = (counted(tree.n_node_samples[0], "row") for tree in (own, again))
        raise WrongDataError(f"{name} grew on {had}, but these give it {have}")
    twins = np.arange(own.node_count)
    is_same = np.array_equal(own.levels, again.levels) and all(
        np.array_equal(own.nodes[field], again.nodes[field], equal_nan=True)
        for field in ("feature", "threshold", "first_child", "missing")
    )
    if may_be_pruned:
        for node in np.flatnonzero(~own.is_leaf).tolist():
            if repr(own.split(node)) != repr(again.split(int(twins[node]))):
                break
            twins[own.children(node)] = again.children(int(twins[node]))
        else:
            is_same = True
    if not is_same:
        raise WrongDataError(f"they give {name} other splits")
    for what in "weighted_n_node_samples", "values", "impurity":
        if not agree(getattr(own, what), getattr(again, what)[twins]):
            raise WrongDataError(
                f"they give {name} the same splits, but other figures in its nodes"
            )


def agree(own: Any, again: Any) -> bool:
    """Whether figures differ only by rounding, on the scale of the largest."""
    return bool(np.abs(own - again).max() <= AGREEMENT * np.abs(own).max())
