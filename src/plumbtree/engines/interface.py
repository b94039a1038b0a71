"""The operations that both engines offer. Each is defined by the reference function it names.

Engines trust their input. Targets and weights are contiguous float64 arrays, classes are 0, 1, 2,
…, some weight is positive, and seeds and keys lie in [0, 2⁶⁴).
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any, Literal, Protocol

from plumbtree_accel.arrays import Flags, Floats, Indices, Matrix
from plumbtree_accel.replay import Descent, Lesson, Replay
from plumbtree_accel.tree import Tree
from plumbtree_reference.adaboost_r2 import Shape
from plumbtree_reference.boosting import Boosting
from plumbtree_reference.losses import Loss
from plumbtree_reference.rules import Rules, Sampling

type Round = tuple[float, float, float, Floats]
"""An AdaBoost round's ε, α and Z, and the next weights."""


class Booster(Protocol):
    """Boosting under way. Its whole state is its scores, so it can start from any."""

    @property
    def scores(self) -> Floats:
        """F on the training rows, rows by outputs. The next round may overwrite it."""

    def round(self, index: int) -> list[Tree]:
        """`boosting.boosting_round`, then the scores advance. Leaves hold γ, not yet shrunk."""


class Training(Protocol):
    """A table made ready for growing any number of trees, by one caller at a time."""

    def tree(
        self,
        targets: Floats,
        weights: Floats,
        rules: Rules,
        key: int = 0,
        features: Sequence[int] | None = None,
    ) -> Tree:
        """`grow.grow_tree`."""

    def apply(self, tree: Tree) -> Indices:
        """`tree.leaf_of` for each row of the table, as a node's number."""

    def forest(
        self,
        targets: Floats,
        weights: Floats,
        rules: Rules,
        sampling: Sampling,
        seed: int,
        members: range,
    ) -> Iterator[Tree]:
        """`bagging.forest`, yielding the members in order as they are ready."""

    def booster(self, targets: Floats, weights: Floats, plan: Boosting, scores: Floats) -> Booster:
        """Boosting from a copy of these scores, rows by outputs."""

    def replay(self, tree: Tree, lesson: Lesson, scopes: Indices) -> Replay:
        """Follow a given tree, with `Criterion.leaf` and `grow.best_split` at each node."""


class Predictor(Protocol):
    """Trees made ready to predict. Several threads may call it at once."""

    def total(
        self, X: Matrix, start: Floats | None = None, rows: Indices | None = None, threads: int = 1
    ) -> Floats:
        """start + Σ_t scale_t · `tree.predict`, added in the trees' order, rows by outputs.

        `start` is zero, or has a value for each output, or for each row and output.
        With `rows`, only those rows of X are predicted.
        """


class Explainer(Protocol):
    """A sum of scaled trees, made ready to be explained."""

    @property
    def expected(self) -> Floats:
        """`shapley.expectation` with nothing known, for each output."""

    def shap_values(self, X: Matrix, threads: int = 1) -> Floats:
        """`shapley.shap_values`, rows by columns by outputs."""


class Engine(Protocol):
    """A module with these functions."""

    def training(
        self,
        X: Matrix,
        n_levels: Mapping[int, int],
        *,
        max_bins: int | None = None,
        weights: Floats | None = None,
        threads: int = 1,
    ) -> AbstractContextManager[Training]:
        """Prepare a table. `n_levels` names the categorical columns; `weights` place the bins.

        Bins are for CART's best splitter only. Threads end when the context does.
        """

    def predictor(
        self, trees: Sequence[Tree], scales: Sequence[float] | None = None, n_groups: int = 1
    ) -> Predictor:
        """Prepare trees. Tree t adds to group t mod `n_groups`; groups lie side by side."""

    def explainer(self, trees: Sequence[Tree], scales: Sequence[float], n_groups: int) -> Explainer:
        """Prepare trees, which add up as a predictor's do."""

    def apply(self, tree: Tree, X: Matrix) -> Indices:
        """`tree.leaf_of` for each row, as a node's number."""

    def decision_path(self, tree: Tree, X: Matrix) -> Any:
        """`tree.decision_path`, as a CSR matrix of fractions, rows by nodes."""

    def winners(self, scores: Floats) -> Indices:
        """`ties.first_best` of each row."""

    def prune_by_cost_complexity(self, tree: Tree, ccp_alpha: float) -> Tree:
        """`pruning.prune_by_cost_complexity`."""

    def cost_complexity_path(self, tree: Tree) -> tuple[Floats, Floats]:
        """`pruning.cost_complexity_path`: the alphas, and the impurities."""

    def prune_on_validation(
        self,
        tree: Tree,
        X: Matrix,
        targets: Floats,
        weights: Floats,
        *,
        when: Literal["pre", "post"],
        classes: bool,
    ) -> Tree:
        """`pruning.pre_prune` or `post_prune`, by wrong classes or else by squared error."""

    def draw_rows(self, weights: Floats, sampling: Sampling, key: int) -> Floats:
        """`bagging.draw_rows`."""

    def draw_features(self, n: int, sampling: Sampling, key: int) -> Indices:
        """`bagging.draw_features`."""

    def shuffled(self, items: Indices, key: int) -> Indices:
        """`draws.shuffled`."""

    def balanced(self, labels: Floats, weights: Floats) -> Floats:
        """`bagging.balanced`."""

    def isolation_forest(
        self,
        X: Matrix,
        n_levels: Mapping[int, int],
        weights: Floats,
        sampling: Sampling,
        seed: int,
        members: range,
        threads: int = 1,
    ) -> list[Tree]:
        """`isolation.isolation_forest`."""

    def anomaly_scores(self, mean_path_lengths: Floats, n: int) -> Floats:
        """`isolation.anomaly_score` for each row."""

    def adaboost_round(
        self, wrong: Flags, weights: Floats, n_classes: int, learning_rate: float
    ) -> Round:
        """`adaboost.adaboost_round`."""

    def vote_probabilities(self, votes: Floats) -> Floats:
        """`adaboost.vote_probabilities` of each row."""

    def margins(self, votes: Floats, labels: Indices) -> Floats:
        """`adaboost.margin` of each row."""

    def real_votes(self, probabilities: Floats) -> Floats:
        """`adaboost.real_votes` of each row."""

    def real_round(
        self, probabilities: Floats, labels: Indices, weights: Floats, learning_rate: float
    ) -> tuple[float, Floats]:
        """`adaboost.real_round`."""

    def r2_round(
        self, misses: Floats, weights: Floats, shape: Shape, learning_rate: float
    ) -> Round:
        """`adaboost_r2.r2_round`."""

    def weighted_median(self, predictions: Floats, alphas: Floats) -> Floats:
        """`adaboost_r2.weighted_median` of each row."""

    def initial_scores(self, loss: Loss, targets: Floats, weights: Floats) -> Floats:
        """`Loss.initial_scores`. Every class must have some weight."""

    def descent(self, loss: Loss, targets: Floats, scores: Floats, weights: Floats) -> Descent:
        """`Loss.residual`, `hessian` and `leaf_value`, of the loss `for_round`."""

    def mean_loss(self, loss: Loss, targets: Floats, scores: Floats, weights: Floats) -> float:
        """`boosting.mean_loss`."""

    def response(self, loss: Loss, scores: Floats) -> Floats:
        """`Loss.response` of each row."""
