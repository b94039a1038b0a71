"""The losses of boosting. A row has a target y and scores F: one, or one for each class."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from math import exp, fsum, inf, log, log1p

from .weighting import lower_quantile, mean, quantile, tally, weighted_sum

type Numbers = Sequence[float]

LEAST_HESSIAN = 1e-16
"""The floor under a row's second derivative, so that a Newton step is always finite."""
LARGEST_EXPONENT = 200.0
"""exp is capped here, so that a fit that overshoots stays finite."""


def capped_exp(x: float) -> float:
    """e^x, up to the cap."""
    return exp(min(x, LARGEST_EXPONENT))


def sigmoid(score: float) -> float:
    """σ(F) = 1 / (1 + e^(−F)), written so that it cannot overflow."""
    small = exp(-abs(score))
    return (1.0 if score >= 0 else small) / (1 + small)


def softmax(scores: Numbers) -> list[float]:
    """p_k = e^(F_k) / Σ_j e^(F_j)."""
    top = max(scores)
    terms = [exp(score - top) for score in scores]
    total = fsum(terms)
    return [term / total for term in terms]


def newton_step(residuals: Numbers, hessians: Numbers, weights: Numbers) -> float:
    """Friedman's leaf: γ = Σ w·r / Σ w·h, one Newton step toward argmin_γ Σ w · L(y, F + γ).

    >>> newton_step([0.5, 0.5], [0.25, 0.25], [1, 1])
    2.0
    """
    floored = [max(h, LEAST_HESSIAN) for h in hessians]
    return weighted_sum(residuals, weights) / weighted_sum(floored, weights)


class Loss(ABC):
    """A loss L(y, F), and what boosting asks of it. k picks one of a row's scores."""

    @abstractmethod
    def loss(self, y: float, scores: Numbers) -> float:
        """L(y, F)."""

    @abstractmethod
    def residual(self, y: float, scores: Numbers, k: int) -> float:
        """r = −∂L/∂F_k."""

    def hessian(self, y: float, scores: Numbers, k: int) -> float:
        """h = ∂²L/∂F_k²."""
        return 1.0

    @abstractmethod
    def initial_scores(self, targets: Numbers, weights: Numbers) -> list[float]:
        """F_0 = argmin_c Σ w · L(y, c)."""

    def leaf_value(
        self, targets: Numbers, scores: Sequence[Numbers], weights: Numbers, k: int
    ) -> float:
        """γ = argmin_γ Σ w · L(y, F + γ) over a leaf's rows, or a Newton step toward it."""
        rows = list(zip(targets, scores, strict=True))
        residuals = [self.residual(y, f, k) for y, f in rows]
        return newton_step(residuals, [self.hessian(y, f, k) for y, f in rows], weights)

    def for_round(self, targets: Numbers, scores: Sequence[Numbers], weights: Numbers) -> Loss:
        """The loss to use in the next round. Only Huber's changes."""
        return self

    def response(self, scores: Numbers) -> list[float]:
        """What scores predict: a number, or the probability of each class."""
        return list(scores)


def misses(targets: Numbers, scores: Sequence[Numbers]) -> list[float]:
    """y − F for each row."""
    return [y - f[0] for y, f in zip(targets, scores, strict=True)]


@dataclass(frozen=True)
class SquaredError(Loss):
    """L = ½ (y − F)²;  r = y − F;  F_0 and the leaves are means."""

    def loss(self, y: float, scores: Numbers) -> float:
        return 0.5 * (y - scores[0]) ** 2

    def residual(self, y: float, scores: Numbers, k: int) -> float:
        return y - scores[0]

    def initial_scores(self, targets: Numbers, weights: Numbers) -> list[float]:
        return [mean(targets, weights)]


@dataclass(frozen=True)
class Quantile(Loss):
    """The pinball loss: r = α where y ≥ F, else α − 1;  L = r · (y − F);  leaves are quantiles."""

    alpha: float = 0.9

    def loss(self, y: float, scores: Numbers) -> float:
        return self.residual(y, scores, 0) * (y - scores[0])

    def residual(self, y: float, scores: Numbers, k: int) -> float:
        return self.alpha if y >= scores[0] else self.alpha - 1

    def initial_scores(self, targets: Numbers, weights: Numbers) -> list[float]:
        return [quantile(targets, self.alpha, weights)]

    def leaf_value(
        self, targets: Numbers, scores: Sequence[Numbers], weights: Numbers, k: int
    ) -> float:
        return lower_quantile(misses(targets, scores), self.alpha, weights)


@dataclass(frozen=True)
class AbsoluteError(Quantile):
    """L = |y − F|;  r = sign(y − F), with +1 at zero;  leaves are medians."""

    alpha: float = 0.5

    def residual(self, y: float, scores: Numbers, k: int) -> float:
        return 1.0 if y >= scores[0] else -1.0


@dataclass(frozen=True)
class Huber(Loss):
    """L = ½ (y − F)² within δ, and δ (|y − F| − δ/2) beyond;  r = y − F, clipped to ±δ.

    In each round δ is the α-quantile of |y − F|. As in Friedman's paper, F_0 is the median.
    """

    alpha: float = 0.9
    delta: float = inf

    def clipped(self, miss: float) -> float:
        """The miss, held to ±δ."""
        return max(-self.delta, min(miss, self.delta))

    def loss(self, y: float, scores: Numbers) -> float:
        miss = y - scores[0]
        return self.clipped(miss) * (miss - self.clipped(miss) / 2)

    def residual(self, y: float, scores: Numbers, k: int) -> float:
        return self.clipped(y - scores[0])

    def initial_scores(self, targets: Numbers, weights: Numbers) -> list[float]:
        return [quantile(targets, 0.5, weights)]

    def leaf_value(
        self, targets: Numbers, scores: Sequence[Numbers], weights: Numbers, k: int
    ) -> float:
        """The median miss, plus the mean of the clipped distances from it."""
        left = misses(targets, scores)
        median = lower_quantile(left, 0.5, weights)
        return median + mean([self.clipped(miss - median) for miss in left], weights)

    def for_round(self, targets: Numbers, scores: Sequence[Numbers], weights: Numbers) -> Loss:
        sizes = [abs(miss) for miss in misses(targets, scores)]
        return replace(self, delta=lower_quantile(sizes, self.alpha, weights))


@dataclass(frozen=True)
class Poisson(Loss):
    """L = e^F − y·F for a count with mean e^F;  r = y − e^F;  h = e^F."""

    def loss(self, y: float, scores: Numbers) -> float:
        return capped_exp(scores[0]) - y * scores[0]

    def residual(self, y: float, scores: Numbers, k: int) -> float:
        return y - capped_exp(scores[0])

    def hessian(self, y: float, scores: Numbers, k: int) -> float:
        return capped_exp(scores[0])

    def initial_scores(self, targets: Numbers, weights: Numbers) -> list[float]:
        return [log(mean(targets, weights))]

    def leaf_value(
        self, targets: Numbers, scores: Sequence[Numbers], weights: Numbers, k: int
    ) -> float:
        """The exact γ = ln(Σ w·y / Σ w·e^F), held to at least the Newton step of −1 for zeros."""
        expected = [max(capped_exp(f[0]), LEAST_HESSIAN) for f in scores]
        ratio = weighted_sum(targets, weights) / weighted_sum(expected, weights)
        return max(log(ratio), -1.0) if ratio else -1.0

    def response(self, scores: Numbers) -> list[float]:
        return [capped_exp(scores[0])]


def log_odds(labels: Numbers, weights: Numbers) -> float:
    """ln(|D_1| / |D_0|)."""
    sizes = tally(labels, weights)
    return log(sizes[1] / sizes[0])


@dataclass(frozen=True)
class BinomialDeviance(Loss):
    """Log loss for classes 0 and 1, taken as y = ∓1. F is the full log-odds, twice Friedman's.

    L = ln(1 + e^(−yF));  r = y / (1 + e^(yF));  h = |r| (1 − |r|).
    """

    def loss(self, y: float, scores: Numbers) -> float:
        margin = (2 * y - 1) * scores[0]
        return log1p(exp(-abs(margin))) + max(-margin, 0.0)

    def residual(self, y: float, scores: Numbers, k: int) -> float:
        sign = 2 * y - 1
        return sign * sigmoid(-sign * scores[0])

    def hessian(self, y: float, scores: Numbers, k: int) -> float:
        return sigmoid(scores[0]) * sigmoid(-scores[0])

    def initial_scores(self, targets: Numbers, weights: Numbers) -> list[float]:
        return [log_odds(targets, weights)]

    def response(self, scores: Numbers) -> list[float]:
        return [sigmoid(-scores[0]), sigmoid(scores[0])]


@dataclass(frozen=True)
class Exponential(Loss):
    """AdaBoost's loss, with y = ∓1:  L = h = e^(−yF);  r = y·e^(−yF). F is half the log-odds."""

    def loss(self, y: float, scores: Numbers) -> float:
        return capped_exp(-(2 * y - 1) * scores[0])

    def residual(self, y: float, scores: Numbers, k: int) -> float:
        return (2 * y - 1) * self.loss(y, scores)

    def hessian(self, y: float, scores: Numbers, k: int) -> float:
        return self.loss(y, scores)

    def initial_scores(self, targets: Numbers, weights: Numbers) -> list[float]:
        return [log_odds(targets, weights) / 2]

    def response(self, scores: Numbers) -> list[float]:
        return [sigmoid(-2 * scores[0]), sigmoid(2 * scores[0])]


@dataclass(frozen=True)
class MultinomialDeviance(Loss):
    """Log loss for K classes:  p = softmax(F);  L = −ln p_y;  r_k = I(y = k) − p_k."""

    n_classes: int

    def loss(self, y: float, scores: Numbers) -> float:
        top = max(scores)
        return log(fsum(exp(score - top) for score in scores)) + (top - scores[int(y)])

    def residual(self, y: float, scores: Numbers, k: int) -> float:
        return (y == k) - softmax(scores)[k]

    def hessian(self, y: float, scores: Numbers, k: int) -> float:
        """K/(K − 1) · p_k (1 − p_k). The factor is Friedman's: only K − 1 scores are free."""
        p = softmax(scores)[k]
        return self.n_classes / (self.n_classes - 1) * (p * (1 - p))

    def initial_scores(self, targets: Numbers, weights: Numbers) -> list[float]:
        sizes = tally(targets, weights)
        logs = [log(sizes[k]) for k in range(self.n_classes)]
        centre = mean(logs)
        return [value - centre for value in logs]

    def response(self, scores: Numbers) -> list[float]:
        return softmax(scores)


def line_search(downhill: Callable[[float], float]) -> float:
    """The γ at which a convex loss stops falling; `downhill(γ)` is its negative slope there.

    >>> line_search(lambda step: 3 - step)
    3.0
    """
    start = downhill(0.0)
    if start == 0:
        return 0.0
    sign = 1.0 if start > 0 else -1.0
    near, far = 0.0, 1.0
    while sign * downhill(sign * far) > 0:
        near, far = far, 2 * far
        if far == inf:
            raise ValueError("The loss falls for ever along a line, so it has no best value.")
    while near < (middle := (near + far) / 2) < far:
        near, far = (middle, far) if sign * downhill(sign * middle) > 0 else (near, middle)
    return sign * far


@dataclass(frozen=True)
class Custom(Loss):
    """Any convex loss of one score, from functions of (y, F).

    With a second derivative the leaves are Newton steps; without, they come from a line search.
    accel calls the functions on whole arrays, so they must take those as well as floats.
    """

    function: Callable[[float, float], float]
    negative_gradient: Callable[[float, float], float]
    second_derivative: Callable[[float, float], float] | None = None

    def loss(self, y: float, scores: Numbers) -> float:
        return self.function(y, scores[0])

    def residual(self, y: float, scores: Numbers, k: int) -> float:
        return self.negative_gradient(y, scores[0])

    def hessian(self, y: float, scores: Numbers, k: int) -> float:
        return self.second_derivative(y, scores[0]) if self.second_derivative else 1.0

    def best_step(self, targets: Numbers, scores: Sequence[Numbers], weights: Numbers) -> float:
        """argmin_γ Σ w · L(y, F + γ)."""
        rows = list(zip(targets, scores, strict=True))
        return line_search(
            lambda step: weighted_sum(
                [self.residual(y, [f[0] + step], 0) for y, f in rows], weights
            )
        )

    def initial_scores(self, targets: Numbers, weights: Numbers) -> list[float]:
        return [self.best_step(targets, [[0.0]] * len(targets), weights)]

    def leaf_value(
        self, targets: Numbers, scores: Sequence[Numbers], weights: Numbers, k: int
    ) -> float:
        if self.second_derivative:
            return super().leaf_value(targets, scores, weights, k)
        return self.best_step(targets, scores, weights)
