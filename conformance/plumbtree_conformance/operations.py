"""What an implementation may offer. It needs only one of these functions, and no base class.

Arguments are plain lists and numbers, passed by position. Classes and levels are 0, 1, 2, …
A function raises `NotImplementedError` for a criterion or a loss that it lacks.
"""

from collections.abc import Sequence
from typing import Protocol

type Codes = list[int]
type Numbers = list[float]
type Rows = list[Numbers]


class Operations(Protocol):
    """An attribute `tolerance` may stand beside the functions, for code in single precision."""

    def entropy(self, labels: Codes, /) -> float:
        """Ent(D) = −Σ p_k log₂ p_k"""

    def joint_entropy(self, values: Codes, labels: Codes, /) -> float:
        """H(X, Y) = −Σ p(x, y) log₂ p(x, y)"""

    def conditional_entropy(self, values: Codes, labels: Codes, /) -> float:
        """H(Y ∣ X) = Σ_v p(v) · Ent(D^v)"""

    def information_gain(self, values: Codes, labels: Codes, /) -> float:
        """Gain(D, a) = Ent(D) − Σ_v p(v) · Ent(D^v)"""

    def intrinsic_value(self, values: Codes, /) -> float:
        """IV(a) = −Σ_v p(v) log₂ p(v)"""

    def gain_ratio(self, values: Codes, labels: Codes, /) -> float:
        """Gain(D, a) / IV(a), for a column with at least two values"""

    def gini(self, labels: Codes, /) -> float:
        """Gini(D) = 1 − Σ p_k²"""

    def gini_index(self, values: Codes, labels: Codes, /) -> float:
        """Σ_v p(v) · Gini(D^v)"""

    def misclassification_rate(self, labels: Codes, /) -> float:
        """1 − max p_k"""

    def squared_error(self, targets: Numbers, /) -> float:
        """Σ (y − ȳ)²"""

    def absolute_error(self, targets: Numbers, /) -> float:
        """Σ abs(y − median)"""

    def best_split(
        self, rows: Rows, targets: Numbers, weights: Numbers, criterion: str, /
    ) -> Sequence[float] | None:
        """[j, s] of the test x_j ≤ s of least weighted impurity, with s at a midpoint"""

    def regression_tree(
        self, rows: Rows, targets: Numbers, max_depth: int, min_samples_split: int, /
    ) -> Numbers:
        """f(x) = Σ c_m · I(x ∈ R_m) of the least-squares tree, on each training row"""

    def importances(self, rows: Rows, labels: Codes, /) -> Numbers:
        """Each column's share of Σ (N_t · Gini(t) − Σ N_child · Gini(child)) in a full tree"""

    def estimated_errors(self, cases: float, errors: float, /) -> float:
        """N · U(e, N) at confidence 0.25, as in J48"""

    def leave_one_out(self, n: int, /) -> Sequence[Sequence[Codes]]:
        """[training rows, test rows] for each fold"""

    def out_of_bag(self, rows: Rows, targets: Numbers, n_trees: int, /) -> tuple[Rows, Rows, float]:
        """Bagged trees: each one's row counts, its predictions, and the out-of-bag squared error"""

    def forest_features(self, rows: Rows, labels: Codes, n_trees: int, /) -> list[Codes]:
        """The columns that each tree tests, in a forest with `max_features=1`"""

    def bias_variance(self, predictions: Numbers, observations: Numbers, /) -> Sequence[float]:
        """[error, bias², variance, noise] at one point"""

    def learner_weight(self, error: float, /) -> float:
        """α = ½ ln((1 − ε) / ε)"""

    def reweight(self, labels: Codes, predictions: Codes, weights: Numbers, /) -> Numbers:
        """D · exp(−α·y·h(x)) / Z, for classes 0 and 1 taken as ∓1"""

    def adaboost(self, labels: Codes, predictions: list[Codes], /) -> Numbers:
        """α of each learner that is kept, where round t's learner gives `predictions[t]`"""

    def residual(self, loss: str, y: float, score: float, /) -> float:
        """r = −∂L/∂F"""

    def initial_score(self, loss: str, targets: Numbers, /) -> float:
        """F_0 = argmin_c Σ L(y, c)"""

    def leaf_value(self, loss: str, targets: Numbers, scores: Numbers, /) -> float:
        """γ = Σ r / Σ h; for absolute error, a median of y − F"""

    def class_leaves(self, labels: Codes, scores: Rows, /) -> Numbers:
        """γ_k = (K − 1)/K · Σ r_k / Σ p_k (1 − p_k), for each of K ≥ 3 classes"""

    def boosted_scores(
        self, loss: str, rows: Rows, targets: Numbers, n_rounds: int, rate: float, max_depth: int, /
    ) -> Numbers:
        """F_0 + ν Σ f_t on each training row, with least-squares splits of the residuals"""

    def leaf_weight(
        self, gradient: float, hessian: float, reg_lambda: float, reg_alpha: float, /
    ) -> float:
        """w* = argmin G·w + ½ (H + λ) w² + α·abs(w)"""

    def structure_score(self, gradient: float, hessian: float, reg_lambda: float, /) -> float:
        """G² / (H + λ)"""

    def newton_stump(
        self, rows: Rows, gradients: Numbers, hessians: Numbers, reg_lambda: float, /
    ) -> Numbers:
        """−G / (H + λ) of each row's leaf, after the split of highest second-order gain"""


FORMULAS: dict[str, str] = {
    name: function.__doc__ for name, function in vars(Operations).items() if name[0] != "_"
}
