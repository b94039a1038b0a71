"""Which nodes the reference judges. Its search is quadratic in a node's rows, so it has a budget.

Work is counted in steps, each about one row put to one test. The count needs no clock, so the
same model always gets the same sample.
"""

import numpy as np

from plumbtree.inputs.sources import column_of
from plumbtree_accel.arrays import Indices, Matrix
from plumbtree_accel.replay import NONE, SKIP
from plumbtree_accel.tree import Tree
from plumbtree_reference.rules import Rules

BUDGET = 3_000_000
"""Steps for searches, and as many again for describing nodes and for reading rows."""
STEPS_TO_DESCRIBE, STEPS_TO_READ = 6, 20
ROWS_IN_A_STEP = 10
MOST_CELLS = 5_000_000
"""A larger table would take too long, and too much memory, to turn into lists."""


class ReferenceSample:
    """Trees evenly spaced through the model, and in each a random choice of nodes."""

    def __init__(self, X: Matrix, n_trees: int, n_outputs: int) -> None:
        n_rows, n_features = X.shape
        self._fits = n_rows * n_features <= MOST_CELLS
        size = min(max(BUDGET // (STEPS_TO_READ * n_rows * n_outputs), 1), n_trees) * self._fits
        self._trees = set(np.linspace(0, n_trees - 1, size).round().astype(int).tolist())
        self._left = dict.fromkeys(("describe", "search"), float(BUDGET))
        self._to_come = size
        self._distinct = np.array(
            [len(np.unique(column_of(X, j))) for j in range(n_features * self._fits)]
        )
        self._nodes = self._described = self._searched = 0

    def takes(self, tree: int | None) -> bool:
        """Whether the reference has a part in this tree, or in the model."""
        return self._fits if tree is None else tree in self._trees

    def scopes(
        self, index: int, tree: Tree, sizes: Indices, rules: Rules, scopes: Indices
    ) -> Indices:
        """The scopes, narrowed to the tree's share of the budget."""
        self._nodes += tree.node_count
        chosen = np.full(tree.node_count, SKIP)
        if not self.takes(index):
            return chosen
        distinct = np.sort(self._distinct if rules.splitter == "best" else self._distinct * 0 + 2)
        below = distinct.searchsorted(sizes)
        cuts = np.append(0, distinct.cumsum())[below] + sizes * (len(distinct) - below)
        share = (rules.max_features or len(distinct)) / len(distinct)
        is_open = tree.depths != rules.max_depth
        order = np.random.default_rng(index).permutation(tree.node_count)
        chosen[self._afford("describe", sizes * STEPS_TO_DESCRIBE, order)] = NONE
        searches = (sizes + 2 * STEPS_TO_DESCRIBE) * cuts * share * is_open
        if rules.algorithm != "cart" or (
            rules.criterion == "newton" and rules.penalty.category_penalty
        ):
            # These rules look over all the rows once more for each column.
            searches += is_open * (sizes[0] * len(distinct) / ROWS_IN_A_STEP)
        searched = self._afford("search", searches + sizes * STEPS_TO_DESCRIBE, order)
        chosen[searched] = scopes[searched]
        self._to_come -= 1
        self._described += int(np.count_nonzero(chosen != SKIP))
        self._searched += len(searched)
        return chosen

    def _afford(self, work: str, costs: Indices, order: Indices) -> Indices:
        allowance = self._left[work] / self._to_come
        order = order[costs[order] <= allowance]
        taken: Indices = order[costs[order].cumsum() <= allowance]
        self._left[work] -= float(costs[taken].sum())
        return taken

    def words(self) -> str:
        """What was sampled."""
        if not self._fits:
            return f"Replayed by accel: the table has over {MOST_CELLS:,} cells."
        if self._searched == self._nodes:
            return "Replayed by the reference."
        return (
            f"The reference judged a sample: the numbers at {self._described:,} of "
            f"{self._nodes:,} nodes and the best split at {self._searched:,}, in "
            f"{len(self._trees):,} tree(s). accel replayed the rest."
        )
